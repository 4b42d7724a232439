"""Which row of a table is its header, and which column has which role."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from cpsparql.theory.diagnostics import InputError, listing
from cpsparql.theory.terms import PREFIXES

Roles = Mapping[str, str]  # in the order of a file without a header: each role, and a regex for its column's name
TOP_ROWS = 20  # among which a header is looked for
NUMBER_OR_IRI = re.compile(rf"[+-]?[0-9][0-9.,]*|<?[a-z]+://.*|({'|'.join(PREFIXES)}):\S+")


def role_of(name: str, roles: Roles) -> str | None:
    folded = re.sub(r"[\W_]+", "", name.lower())
    return next((role for role, pattern in roles.items() if re.fullmatch(pattern, folded)), None)


def names_columns(row: Sequence[str], roles: Roles) -> bool:
    """As the first of the roles and another. The title `Book ratings` and the row `bob,Book,like` do not."""
    found = {role_of(cell, roles) for cell in row} - {None}
    return len(found) > 1 and next(iter(roles)) in found


def header_place(top: Sequence[Sequence[str]], roles: Roles) -> int | None:
    """A header has names that we know, or is a first row of words above a column of numbers or IRIs."""
    wordy = [not any(map(NUMBER_OR_IRI.fullmatch, row)) for row in top]
    for place, row in enumerate(top):
        if names_columns(row, roles) and (wordy[place] or not place):
            return place
    if sum(role_of(cell, roles) is not None for cell in top[0]) > 1:
        return 0
    columns = list(zip(*top, strict=True))
    if len(columns) == 1:
        # A film may be called `Date` or `Song`. Only the first two roles head a list, and below a title the second.
        named = [role_of(row[0], roles) for row in top[:3]]
        return next((place for place, role in enumerate(named) if role in list(roles)[bool(place) : 2]), None)
    leads = role_of(top[0][0], roles) == next(iter(roles)) and top[0][0] not in columns[0][1:]
    above = any(cell and all(map(NUMBER_OR_IRI.fullmatch, below)) for cell, *below in columns)
    return 0 if wordy[0] and (leads or above) else None


def places_of(header: Sequence[str] | None, used: list[int], roles: Roles, required: int, name: str) -> dict[str, int]:
    """By name where the header has one that we know. A column that might be a role's is never passed over."""
    places: dict[str, int] = {}
    for n in used if header else ():
        if header and (role := role_of(header[n], roles)) and places.setdefault(role, n) != n:
            both = f"`{header[places[role]]}` and `{header[n]}`"
            raise InputError(f"{name}: {both} could each be the {role}", hint="drop or rename one of them")
    left, open_roles = [n for n in used if n not in places.values()], [role for role in roles if role not in places]
    if header and places:
        left = [n for n in left if header[n]]  # as the row numbers that pandas writes
        needed = [role for role in open_roles if list(roles).index(role) < required]
        unnamed = len(left) > len(needed) and open_roles[len(needed) :][:1] == list(roles)[required:][:1] != []
        if (needed and len(left) > len(needed)) or unnamed:
            names = listing([f"`{header[n]}`" for n in left], "or")
            raise InputError(f"{name}: is {names} the {open_roles[0]}?", hint=f"call it `{open_roles[0]}`, or drop it")
        open_roles = needed
    elif len(left) > len(roles):
        raise InputError(f"{name} has {len(left)} columns", hint=f"add a header that names {listing(list(roles))}")
    places |= dict(zip(open_roles, left, strict=False))
    if missing := [role for role in list(roles)[:required] if role not in places]:
        raise InputError(f"{name} has no column for the {missing[0]}", hint=f"its columns are {listing(list(roles))}")
    return places


def likeliest_places(header: Sequence[str], used: list[int], roles: Roles) -> dict[str, int]:
    """An export of titles has many columns. Of two with one role the first counts, or else the original year."""
    ordered = sorted(used, key=lambda n: (header[n].lower().startswith("original"), -n))
    return {role: n for n in ordered if (role := role_of(header[n], roles))}
