"""`--best` on 4 numeric variables and 1,000,000 items, warm, beside paretoset on the same numbers in an array."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from paretoset import paretoset

import cpsparql
from benchmarks.catalogues import EX, item_names, written
from benchmarks.figures import Figure, medians

SIZE = 1_000_000


def _points(correlated: bool) -> np.ndarray:
    """Anti-correlated points lie near a plane on which the sum is constant, so that the front is large."""
    rng = np.random.default_rng(7)
    points = rng.random((SIZE, 4))
    if correlated:
        points += rng.normal(0.5, 0.05, (SIZE, 1)) - points.mean(axis=1, keepdims=True)
    return (points * 1_000_000).astype(np.int64)


def _figure(name: str, points: np.ndarray, speedup: int) -> Figure:
    def lines() -> Iterator[str]:
        for item, point in zip(item_names(SIZE), points.tolist(), strict=True):
            yield f"{item} {'; '.join(f'<{EX}n{n}> {x}' for n, x in enumerate(point))} .\n"

    books = cpsparql.connect(written(f"points-{name}.ttl", lines))
    text = "\n".join(f"let x{n} = <{EX}n{n}> prefer x{n}: lowest" for n in range(4))

    def ours() -> int:
        return len(books.rank(cpsparql.parse(text), None, best=True))

    def peer() -> int:
        return int(paretoset(points, distinct=False).sum())

    front = ours()
    assert front == peer()
    return Figure(f"{name.capitalize()}, {front:,} best", *medians(ours, peer, repeats=3), speedup)


def run() -> Iterator[Figure]:
    yield _figure("independent", _points(False), 1)
    yield _figure("anti-correlated", _points(True), 2)
