"""The numbers and dates of the items: an ordered variable's domain and values, and `then by` keys."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cpsparql.ranking.arrays import Arrays, Ints, group, starts_of
from cpsparql.ranking.items import Items
from cpsparql.ranking.numbering import floats, numbering
from cpsparql.ranking.vocabulary import Texts
from cpsparql.sparql.literals import sort_key
from cpsparql.sparql.printer import print_query
from cpsparql.theory.core import Domain
from cpsparql.theory.model import Order, TieBreak

BANDS = 1 << 14


@dataclass(frozen=True)
class Measure:
    """An ordered variable over the rows. Its values are numbered from 0, and `size` stands for `other`."""

    size: int
    beats: dict[Order, Ints]  # for each value, how many it beats, `other` included
    sets: Ints  # for each row, its set of values; a set below `size + 1` holds just that value
    starts: Ints  # where each set starts in `members`
    members: Ints
    rows: Ints  # each usable literal's row (in order), its value, and its place in `cells`
    values: Ints
    places: Ints
    cells: Texts
    bands: Ints  # for each row, its best value under the first order, on a coarse scale that rises to BANDS

    def literals(self, rows: Ints, values: Ints) -> list[str]:
        """The literal that gives each of the rows its value; empty for `other`."""
        known = values < self.size
        found = np.searchsorted(self.rows, rows[known].astype(self.rows.dtype))
        while len(behind := np.flatnonzero(self.values[found] != values[known])):
            found[behind] += 1
        cells = iter(self.cells.take(self.places[found]))
        return [next(cells) if each else "" for each in known.tolist()]


def measure(items: Items, domain: Domain) -> Measure:
    source = domain.variable.source
    key = f"measure {domain.variable.grid} {domain.orders} {print_query(items.values_query(source))} {items.key}"
    beats, *arrays = items.lists.keep(key, lambda: _measure(items, domain))
    sets, starts, members, rows, values, places, bands = arrays
    orders, cells = dict(zip(domain.orders, beats, strict=True)), items.pairs(source).cells
    return Measure(beats.shape[1] - 1, orders, sets, starts, members, rows, values, places, cells, bands)


def _measure(items: Items, domain: Domain) -> Arrays:
    rows, places, pairs = items.values(domain.variable.source)
    used = np.flatnonzero(np.bincount(places))
    value_of = np.full(len(pairs.cells), -1, np.int32)
    value_of[used], beats = numbering(pairs.cells.take(used), domain)
    size, kept = beats.shape[1], np.flatnonzero(value_of[places] >= 0)
    kept = kept[group([(rows[kept], len(items)), (value_of[places[kept]], size)], len(kept)).first]
    rows, places = rows[kept], places[kept]
    values = value_of[places]
    arrays = np.pad(beats + 1, ((0, 0), (0, 1))), *_sets(rows, values, len(items), size), rows, values, places
    bands = np.zeros(len(items), np.uint16)
    np.maximum.at(bands, rows, ((beats[0].astype(np.int64) + 1) * BANDS // (size + 1)).astype(np.uint16)[values])
    return *(array.astype(np.int32, copy=False) for array in arrays), bands


def _sets(rows: Ints, values: Ints, count: int, size: int) -> tuple[Ints, Ints, Ints]:
    """Each row with several values gets a set of its own."""
    counts = np.bincount(rows, minlength=count)
    sets = np.full(count, size, np.intp)
    sets[rows] = values
    several = np.flatnonzero(counts > 1)
    sets[several] = size + 1 + np.arange(len(several))
    starts = starts_of(np.concatenate((np.ones(size + 1, np.intp), counts[several])))
    return sets, starts, np.concatenate((np.arange(size + 1), values[counts[rows] > 1]))


def tie_keys(items: Items, tie: TieBreak) -> NDArray[np.float64]:
    """For each row, a key that is best when lowest, and infinite without a value."""

    def read() -> Arrays:
        rows, places, pairs = items.values(tie.path)
        keys = np.full(len(items), np.inf)
        np.fmin.at(keys, rows, floats(pairs.cells.all(), sort_key)[places] * (-1 if tie.highest else 1))
        return (keys,)

    return items.lists.keep(f"then by {tie} {items.key}", read)[0]
