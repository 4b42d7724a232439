"""Find what a source calls the IRIs of which it knows nothing."""

from __future__ import annotations

from collections.abc import Iterable

from cpsparql.sources.source import Source
from cpsparql.sources.table import sendable
from cpsparql.sparql.algebra import Select, Triple, Values
from cpsparql.theory.encodings import other_encodings
from cpsparql.theory.patterns import Var
from cpsparql.theory.terms import Iri

_ASKED = 2_000
_AT_ONCE = 200


def encoded_otherwise(source: Source, iris: Iterable[str]) -> dict[str, str]:
    """For those that it describes with other percent-encoding, its IRI. Of very many, only the first are tried."""
    meant: dict[str, str] = {}
    for iri in iris:
        meant |= {other: iri for other in other_encodings(iri) if sendable(f"<{other}>")}
        if len(meant) >= _ASKED:
            break
    item, rows = Var("item"), [[Iri(other)] for other in meant]
    described = Triple(item, Var("property"), Var("value"))
    queries = [
        Select([item], [Values([item], rows[start : start + _AT_ONCE]), described], distinct=True)
        for start in range(0, len(rows), _AT_ONCE)
    ]
    found = sorted(cell[1:-1] for table in source.select_each(queries, small=True) for cell in table.columns[0])
    return {meant[other]: other for other in found if other in meant}
