"""Labels and other values of a few given terms, for people to read."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from cpsparql.sources.source import Source
from cpsparql.sources.table import decode, sendable, sort_key
from cpsparql.sparql.algebra import Element, Select, Triple, Values
from cpsparql.theory.patterns import Path, Var
from cpsparql.theory.terms import LABEL, PREFIXES, Blank, Iri, Literal, Term

LABELS = (
    LABEL,
    Iri(PREFIXES["skos"] + "prefLabel"),
    Iri(PREFIXES["schema"] + "name"),
    Iri("https://schema.org/name"),
    Iri(PREFIXES["foaf"] + "name"),
    Iri(PREFIXES["dct"] + "title"),
)
BATCH = 500  # rows of one VALUES clause; Virtuoso refuses some thousands
_ASKED_BY_NAME = 20_000  # terms, past which a store at hand gives all its values sooner
_PLAIN = re.compile(r'"([^"\\\s][^"\\]*)"')  # a text without escapes
_TERM, _VALUE = Var("term"), Var("value")


def values_of(source: Source, cells: Iterable[str], path: Path) -> dict[str, list[str]]:
    """For each of the cells that has any, its values along the path, in order."""
    wanted, triple = {cell for cell in cells if cell[:1] in ("<", "_")}, Triple(_TERM, path, _VALUE)
    # Most sources have one or two of the labelling properties, and one question saves many.
    if len(wanted) > 2 * BATCH and isinstance(path, Iri) and not len(source.sample(Select([_TERM], [triple], limit=1))):
        return {}
    wheres: list[list[Element]] = [[triple]]
    if source.remote or (len(wanted) <= _ASKED_BY_NAME and all(map(sendable, wanted))):
        named = [[decode(cell)] for cell in sorted(filter(sendable, wanted))]
        wheres = [[Values([_TERM], named[start : start + BATCH]), triple] for start in range(0, len(named), BATCH)]
    found: dict[str, set[str]] = defaultdict(set)
    for table in source.select_each([Select([_TERM, _VALUE], where, distinct=source.remote) for where in wheres]):
        for term, value in table.rows():
            if term in wanted:
                found[term].add(value)
    return {term: sorted(values, key=sort_key) if len(values) > 1 else list(values) for term, values in found.items()}


def plain_name(term: Term) -> str:
    """What to call a term that has no label."""
    if isinstance(term, Iri):
        name = re.split(r"/resource/(?:Category:)?", term.value)[-1]
        name = name if name != term.value else re.split("[/#]", name.rstrip("/#"))[-1]
        return unquote(name).replace("_", " ")
    return "_:" + term.value if isinstance(term, Blank) else term.value


def labels_of(source: Source, cells: Sequence[str]) -> dict[str, str]:
    """A label for each cell: English or untagged where there is a choice."""

    def preference(literal: Literal) -> int:
        return {"en": 0, "": 1}.get(literal.language, 2 if literal.language.startswith("en-") else 3)

    labels = {"": ""}
    for predicate in LABELS:
        for cell, values in values_of(source, set(cells) - set(labels), predicate).items():
            if len(values) == 1 and (plain := _PLAIN.match(values[0])):
                labels[cell] = plain[1]
            elif texts := [term for term in map(decode, values) if isinstance(term, Literal) and term.value.strip()]:
                labels[cell] = min(texts, key=preference).value
    return {cell: labels[cell] if cell in labels else plain_name(decode(cell)) for cell in cells}


def described_by(cell: str) -> str:
    """What holds a term's label. Wikidata labels a property's entity, and not the predicate."""
    return cell.replace(PREFIXES["wdt"], PREFIXES["wd"])
