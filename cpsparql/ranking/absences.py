"""Why nothing meets the requirements: a property or a class that the data does not have."""

from __future__ import annotations

from collections.abc import Iterator

from cpsparql.ranking.labels import plain_name
from cpsparql.sources.source import Source
from cpsparql.sources.table import decode
from cpsparql.sparql.algebra import Select, Triple
from cpsparql.theory.diagnostics import near_miss, printable
from cpsparql.theory.model import Theory
from cpsparql.theory.patterns import Var
from cpsparql.theory.spelling import Spelling
from cpsparql.theory.terms import TYPE, XSD, Iri

_S, _P, _O = map(Var, "spo")
_ASKED, _NAMES = 10, 10_000


def absences(theory: Theory, source: Source) -> Iterator[str]:
    def found(column: Var, triple: Triple, limit: int = 1) -> list[str]:
        return source.sample(Select([column], [triple], distinct=limit > 1, limit=limit)).columns[0]

    if not found(_S, Triple(_S, _P, _O)):
        yield from ["the endpoint's default graph is empty; `--graph` names another"] * source.remote
        return
    pattern, spelling = theory.requirements.pattern, Spelling(theory.prefixes)
    written = pattern.tokens if pattern else [variable.source for variable in theory.variables]
    iris = [iri for iri in dict.fromkeys(written) if isinstance(iri, Iri) and not iri.value.startswith(XSD)]
    absent = [
        iri
        for iri in iris[:_ASKED]
        if not (found(_S, Triple(_S, iri, _O)) or found(_S, Triple(_S, _P, iri)) or found(_P, Triple(iri, _P, _O)))
    ]
    names: dict[str, Iri] = {}
    if absent and not source.remote:  # An endpoint would have to read all its triples for these.
        cells = found(_P, Triple(_S, _P, _O), _NAMES) + found(_O, Triple(_S, TYPE, _O), _NAMES)
        names = {plain_name(term): term for term in map(decode, sorted(cells)) if isinstance(term, Iri)}
    for iri in absent:
        close = near_miss(plain_name(iri), names, 0.75)
        hint = f"; did you mean {spelling.value(names[close])}?" if close else ""
        yield printable(f"no triple has {spelling.value(iri)}{hint}")
