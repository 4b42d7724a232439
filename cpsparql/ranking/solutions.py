"""The rows of a user's own SELECT that belong to the ranked items."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from cpsparql.ranking.labels import BATCH
from cpsparql.sources.source import Source
from cpsparql.sources.table import Table, decode, sendable, sort_key
from cpsparql.sparql.algebra import Element, Filter, Select, call
from cpsparql.sparql.matching import Matcher
from cpsparql.theory.model import Theory
from cpsparql.theory.terms import Iri


def solutions(theory: Theory, source: Source, keys: Sequence[Sequence[str]]) -> tuple[list[int], Table]:
    """The rows in the order of the ranking, whose key columns are given; and each one's place in it."""
    assert theory.requirements.pattern
    matcher, names = Matcher(theory), theory.requirements.pattern.binds
    columns = list(dict.fromkeys([*map(matcher.variable, names), *matcher.keys]))
    key_columns, items = [columns.index(key) for key in matcher.keys], sorted(set(keys[-1]))
    iris = [term for cell in items[: BATCH + 1] if sendable(cell) and isinstance(term := decode(cell), Iri)]
    only: list[Element] = [Filter(call("IN", matcher.item, *iris))] if len(iris) == len(items) <= BATCH else []
    found: dict[tuple[str, ...], list[tuple[str, ...]]] = defaultdict(list)
    wanted = list(zip(*keys, strict=True))
    chosen = set(wanted)

    def take(table: Table) -> None:
        for key, row in zip(zip(*(table.columns[n] for n in key_columns), strict=True), table.rows(), strict=True):
            if key in chosen:
                found[key].append(row[: len(names)])

    if wanted:
        source.scan(Select(columns, [*matcher.requirements, *only]), take)
    places, rows = [], []
    for place, key in enumerate(wanted):
        own = found[key] if len(found[key]) < 2 else sorted(found[key], key=lambda row: list(map(sort_key, row)))
        # Data that has changed since, or a query such as one with RAND(), may leave an item no row.
        rows += own or [("",) * len(names)]
        places += [place] * (len(own) or 1)
    return places, Table.of_rows(names, rows)
