"""Scoring every outcome on Oxigraph: the circuit (`--emit ordering`) against the pairwise query."""

from __future__ import annotations

import time
from collections.abc import Iterator
from statistics import median

from pyoxigraph import QuerySolutions, RdfFormat, Store

import cpsparql
from cpsparql import resources

VARIABLES = 8
TARGET = 1000.0
_REPEATS = 25


def theory(variables: int) -> cpsparql.Theory:
    """Yes/no variables in a binary tree of conditions. Where a parent is `yes`, one child outweighs the other."""
    lines = ["prefix ex: <http://example.org/>", *(f"let x{n} = has ex:p{n}" for n in range(1, variables + 1))]
    lines.append("prefer x1: yes > no")
    for n in range(2, variables + 1):
        sibling = f" irrespective of x{n + 1}" if n % 2 == 0 and n < variables else ""
        lines += [
            f"given x{n // 2} = yes prefer x{n}: yes > no{sibling}",
            f"given x{n // 2} = no prefer x{n}: no > yes",
        ]
    return cpsparql.parse("\n".join(lines))


def _timed(store: Store, query: str) -> tuple[float, list[int]]:
    """From the query's text to its last row."""
    start = time.perf_counter()
    solutions = store.query(query)
    assert isinstance(solutions, QuerySolutions)
    scores = [int(row["score"].value) for row in solutions]
    return time.perf_counter() - start, scores


def run() -> Iterator[tuple[str, float, float, float]]:
    """The pairwise query finds its closure and its outcomes in the store, and is not charged for them."""
    preferences, store = theory(VARIABLES), Store()
    store.load(cpsparql.emit(preferences, "full", outcomes=True), RdfFormat.TURTLE)
    ordering = cpsparql.emit(preferences, "ordering", engine="oxigraph")
    runs = [_timed(store, ordering) for _ in range(_REPEATS)]
    peer, expected = _timed(store, resources.read("queries/pairwise.rq"))
    if len(expected) != 2**VARIABLES or any(scores != expected for _, scores in runs):
        raise AssertionError("the two queries give different scores")
    case = f"ordering of {VARIABLES} yes/no variables on Oxigraph, against the pairwise query"
    yield case, median(seconds for seconds, _ in runs), peer, TARGET
