"""Set aside, before any scoring, rows that others surely dominate.

With numbers, nearly every row is a profile of its own, and few can matter. A row surely dominates another
if it is in a better band of each plainly ordered variable, and agrees with it on everything else.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cpsparql.ranking.arrays import Bools, Column, Ints, group
from cpsparql.ranking.dominance import Words
from cpsparql.ranking.measures import BANDS, Measure
from cpsparql.ranking.profiles import Feature, columns_of
from cpsparql.theory.core import Core
from cpsparql.theory.guards import ALWAYS

_FEW_ROWS = 1_000
_SAMPLE = 30_000
_MOST_PIVOTS = 1_024
_WORDS_AT_ONCE = 1 << 15


def sieve(core: Core, features: Sequence[Feature], groups: Ints | None, rows: Ints | None, depth: int) -> Ints | None:
    """Some of the rows (None for all), with every one that fewer than `depth` of its group dominate."""
    plain = [
        feature
        for feature, rules in zip(features, core.rules_on, strict=True)
        if isinstance(feature, Measure) and len(feature.beats) == 1 and any(rule.guard == ALWAYS for rule in rules)
    ]
    count = len(rows) if rows is not None else len(plain[0].bands) if plain else 0
    if not plain or count <= _FEW_ROWS or depth > _MOST_PIVOTS // 2:
        return rows
    rest: list[Column] = [] if groups is None else [(groups, int(groups.max()) + 1)]
    rest += columns_of([feature for feature in features if not any(feature is each for each in plain)])
    columns = [feature.bands for feature in plain]
    if rest:
        columns.append(group(rest, len(columns[0])).of)
    kept = _survivors(columns if rows is None else [column[rows] for column in columns], len(plain), depth)
    return kept if rows is None else rows[kept]


def _survivors(columns: list[Ints], ordered: int, depth: int) -> Ints:
    """Round by round, promising rows become pivots, and are kept; those that enough pivots dominate go."""
    rows: Ints | None = None
    kept: list[Ints] = []
    beaten, size = np.zeros(len(columns[0]), np.uint16), 64 * -(-2 * depth // 64)
    while True:
        count, pivots = len(beaten), _pivots(columns, ordered, depth, size)
        beaten += _dominators([column[pivots] for column in columns], columns, ordered)
        alive: Bools = beaten < depth
        kept.append((pivots if rows is None else rows[pivots])[alive[pivots]])
        alive[pivots] = False
        left = np.flatnonzero(alive)
        rows, beaten, columns = left if rows is None else rows[left], beaten[left], [c.take(left) for c in columns]
        if len(rows) <= _FEW_ROWS or len(rows) > 0.9 * count:
            return np.sort(np.concatenate([*kept, rows]))
        size = min(size * (4 if len(rows) * 2 > count else 2), _MOST_PIVOTS)


def _pivots(columns: Sequence[Ints], ordered: int, depth: int, size: int) -> Ints:
    """Of a sample, those that span the largest boxes and that the others do not make needless."""
    step = max(1, len(columns[0]) // _SAMPLE)
    volume = np.prod([(column[::step] + np.float32(1)) / BANDS for column in columns[:ordered]], axis=0)
    wanted = min(size * 4, len(volume), 2 * _MOST_PIVOTS)
    top = np.argpartition(volume, -wanted)[-wanted:]
    top = top[np.argsort(-volume[top])] * step
    sample = [column[top] for column in columns]
    return top[_dominators(sample, sample, ordered) < depth][:size]


def _dominators(pivots: Sequence[Ints], columns: Sequence[Ints], ordered: int) -> Ints:
    """For each row, how many pivots surely dominate it. A table gives a set of pivots, as bits, for each entry."""
    word, bit = np.divmod(np.arange(len(pivots[0]), dtype=np.uint64), np.uint64(64))
    width, lookups = int(word[-1]) + 1, []
    for number, (own, column) in enumerate(zip(pivots, columns, strict=True)):
        edges, places = np.unique(own, return_inverse=True)
        table: Words = np.zeros((len(edges) + 1, width), np.uint64)
        np.bitwise_or.at(table, (places, word), np.uint64(1) << bit)
        if number < ordered:
            table = np.bitwise_or.accumulate(table[::-1])[::-1].copy()
            slots = np.bincount(edges, minlength=BANDS).cumsum()
        else:
            slots = np.full(int(column.max()) + 1, len(edges))
            slots[edges] = np.arange(len(edges))
        # With many rows it pays to save a step on each.
        lookups.append((table.take(slots, axis=0), None) if len(column) > 4 * len(slots) * width else (table, slots))
    counts, length = np.empty(len(columns[0]), np.uint16), _WORDS_AT_ONCE // width
    for start in range(0, len(counts), length):
        parts = (column[start : start + length] for column in columns)
        words, *more = (
            table.take(part if slots is None else slots.take(part), axis=0)
            for part, (table, slots) in zip(parts, lookups, strict=True)
        )
        for each in more:
            words &= each
        ones = np.bitwise_count(words)
        counts[start : start + length] = ones[:, 0] if width == 1 else np.einsum("ij->i", ones, dtype=np.uint16)
    return counts
