"""All that a source calls the entities of a class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from cpsparql.explaining.choices import KIND_PROPERTIES
from cpsparql.ranking.labels import LABELS, plain_name
from cpsparql.sources.source import Source
from cpsparql.sources.table import decode, sendable
from cpsparql.sparql.algebra import Element, Filter, Select, Triple, any_of, call, chained
from cpsparql.sparql.matching import Matcher
from cpsparql.syntax.loading import with_where
from cpsparql.syntax.prefs_reader import read_value
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.model import Theory
from cpsparql.theory.patterns import Var
from cpsparql.theory.terms import PREFIXES, Iri, Literal

_MEMBER_OF = *KIND_PROPERTIES, Iri(PREFIXES["dbo"] + "type")
_REDIRECTS, _ALTERNATIVE = Iri(PREFIXES["dbo"] + "wikiPageRedirects"), Iri(PREFIXES["skos"] + "altLabel")
Named = list[tuple[str, str]]  # an entity's cell, and a name


@dataclass(frozen=True)
class Names:
    own: Named  # labels in the chosen language or in none, and the titles in Wikipedia's IRIs
    further: Named  # labels in other languages, alternative ones, and those of redirects


@dataclass(frozen=True)
class Kind:
    """Which entities a title may mean."""

    matcher: Matcher
    members: list[Element]  # empty for all that have a label

    @classmethod
    def of(cls, classes: Sequence[str], where: str | None) -> Kind:
        matcher = Matcher(with_where(Theory((), ()), where))
        typed = [[Triple(matcher.item, path, _class(each))] for each in classes for path in _MEMBER_OF]
        return cls(matcher, [*(any_of(typed) if typed else ()), *(matcher.requirements if where else ())])


def _class(text: str) -> Iri:
    if not isinstance(
        term := read_value(f"<{text}>" if "://" in text and text[0] != "<" else text, "--class", PREFIXES), Iri
    ):
        raise InputError(f"the class `{text}` is not an IRI", hint="write it as in dbo:Book or wd:Q11424")
    return term


def read_names(source: Source, kind: Kind, language: str | None) -> Names:
    """With a `language`, labels in others are not read. Without one, English comes first."""
    item, members = kind.matcher.item, kind.members
    label, alias = map(kind.matcher.scope.fresh, ("label", "alias"))
    if source.remote and not members:
        raise InputError("an endpoint has too many labels to read them all", hint="give `--class` or `--where`")
    tag, rows = call("LANG", label), 0
    tests = [Filter(chained("||", [call("=", tag, ""), call("LANGMATCHES", tag, language)]))] if language else []

    def pairs(column: Var, *where: Element) -> Named:
        nonlocal rows
        table = source.select(Select([item, column], [*members, *where], distinct=True))
        limits.require(rows := rows + len(table), limits.NAMES, "labels", hint="give a class, or a `--language`")
        return list(zip(*table.columns, strict=True))

    names, first = Names([], []), (language or "en").lower()
    for predicate in (*LABELS, _ALTERNATIVE):
        for cell, text in pairs(label, Triple(item, predicate, label), *tests):
            if isinstance(term := decode(text), Literal):
                own = predicate != _ALTERNATIVE and f"{term.language}-".startswith(("-", f"{first}-"))
                (names.own if own else names.further).append((cell, term.value))
    labelled = {cell for cell, _ in (*names.own, *names.further)}
    entities = set(source.select(Select([item], members, distinct=True)).columns[0]) if members else labelled
    redirects = pairs(alias, Triple(alias, _REDIRECTS, item))
    names.further.extend((cell, plain_name(decode(page))) for cell, page in redirects if "/resource/" in page)
    for cell, text in pairs(label, Triple(alias, _REDIRECTS, item), Triple(alias, LABELS[0], label), *tests):
        names.further.append((cell, decode(text).value))
    for cell in sorted(entities):  # An IRI that ends in a number says nothing, and may be the title of another work.
        if "/resource/" in cell or (cell not in labelled and not plain_name(decode(cell))[-1:].isdigit()):
            names.own.append((cell, plain_name(decode(cell))))
    pages = {page for cell, page in redirects if page != cell}
    usable = {
        cell for cell in {*entities, *(cell for cell, _ in redirects)} - pages if cell[0] == "<" and sendable(cell)
    }
    if not usable:
        hint = (
            "check the class, or leave it out if the data has none"
            if members
            else "give `--class`, or data with labels"
        )
        raise InputError(f"the source has no entity {'of that kind' if members else 'with a label'}", hint=hint)
    return Names(
        *([pair for pair in part if pair[0] in usable and pair[1].strip()] for part in (names.own, names.further))
    )
