"""One more hard requirement, for someone who writes no SPARQL."""

from __future__ import annotations

from decimal import Decimal
from itertools import count
from typing import Literal as OneOf

from cpsparql.syntax.drafts import Draft
from cpsparql.syntax.fragments import TOKEN
from cpsparql.syntax.typography import straightened
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.model import Value
from cpsparql.theory.patterns import Path, path_text
from cpsparql.theory.quantities import DATE_TYPES, UNIT_TYPES, Moment, Precision, quantity
from cpsparql.theory.terms import XSD, Literal, Names

Test = OneOf["has", "is", "above", "below", "after", "before"]
# Read from the text, since engines compare years and DBpedia's units wrongly with numbers.
_NUMBER, _YEAR = "{double}(STR({n}))", '{integer}(REPLACE(STR({n}), "^(-?[0-9]+).*$", "$1"))'
_COMPARISONS = {"above": f"{_NUMBER} >", "below": f"{_NUMBER} <", "after": f"{_YEAR} >", "before": f"{_YEAR} <"}


def require(draft: Draft, path: Path, test: Test, value: Value | None) -> Draft:
    """`above` and `below` take a number, and `after` and `before` a year."""
    names, item = Names(draft.parts.prefixes), draft.parts.requirements.item
    start = f"?{item} {path_text(path, names)}"
    taken = {item, *(name for pattern, _ in draft.parts.patterns() for name in pattern.variables)}
    variable = next(f"?n{n}" for n in count(1) if f"n{n}" not in taken)
    if test == "has":
        added = f"{start} []"
    elif value is None or isinstance(value, str):
        raise InputError("this requirement needs a value", hint='write a number, an IRI or a "text" in quotes')
    elif test == "is":
        same = isinstance(value, Literal) and _equality(variable, value, names)
        added = f"{start} {variable} FILTER({same})" if same else f"{start} {names.term(value)}"
    elif isinstance(quantity(value), Decimal):
        casts = {name: names.iri(XSD + name) for name in ("double", "integer")}
        added = f"{start} {variable} FILTER({_COMPARISONS[test].format(n=variable, **casts)} {names.term(value)})"
    else:
        raise InputError(f"{names.term(value)} is not a {'number' if test in ('above', 'below') else 'year'}")
    return draft.requiring(f"{_ended(draft.where)}\n  {added}")


def _equality(n: str, value: Literal, names: Names) -> str | None:
    """Matches by value, as a statement does, in few enough words to read. None if the term itself will do."""
    amount = quantity(value)
    if isinstance(amount, Decimal):
        whole = amount == int(amount) and abs(amount) < 2**63
        cast = names.iri(XSD + ("decimal" if whole and abs(amount) >= 2**53 else "double"))
        number = int(amount) if whole else f"{amount:e}"
        numeric = f'isNumeric({n}) || STRSTARTS(STR(DATATYPE({n})), "{UNIT_TYPES}")'
        return f"IF({numeric}, {cast}(STR({n})) = {number}, false)"
    if amount and amount.precision is not Precision.INSTANT:
        return f'REGEX(STR({n}), "{_dates_in(amount)}") && DATATYPE({n}) IN ({", ".join(map(names.iri, DATE_TYPES))})'
    if amount or value.datatype == XSD + "boolean":
        return f"{n} = {names.term(value)}"
    if value.datatype == XSD + "string":
        return f'STR({n}) = {names.term(value)} && (LANG({n}) != "" || DATATYPE({n}) = {names.iri(value.datatype)})'
    return None


def _dates_in(period: Moment) -> str:
    """A regular expression for the dates that start in a year, a month or a day."""
    month, day = period.month_and_day
    rest = f"(-0?{day}){'?' * (day == 1)}" if period.precision is Precision.DAY else "(-[0-9]+)?"
    rest = f"(-0?{month}{rest}){'?' * (month == day == 1)}" if period.precision is not Precision.YEAR else rest * 2
    return f"^{'-' * (period.year < 0)}0*{abs(period.year)}{rest}(T.*|Z|[+-]..:..)?$"


def _ended(where: str) -> str:
    """The pattern, such that a triple may follow."""
    tokens = [token for token in TOKEN.finditer(straightened(where)) if token.lastgroup != "space"]
    if tokens and tokens[0][0].upper() == "SELECT":
        return f"{{ {where}\n  }}"
    if not tokens or tokens[-1][0] == ".":
        return where
    return f"{where[: tokens[-1].end()]} .{where[tokens[-1].end() :]}"
