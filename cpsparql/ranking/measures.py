"""The numbers and dates of the items: an ordered variable's domain and values, and `then by` keys."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cpsparql.ranking.arrays import Ints, group, starts_of
from cpsparql.ranking.items import Items
from cpsparql.sparql.literals import sort_key
from cpsparql.theory.core import Domain
from cpsparql.theory.model import Order, TieBreak
from cpsparql.theory.quantities import Moment, Quantity
from cpsparql.theory.scales import Scale, Steps, needs_dates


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
    cells: list[str]

    @property
    def nbytes(self) -> int:
        arrays = (
            self.sets,
            self.starts,
            self.members,
            self.rows,
            self.values,
            self.places,
            *self.beats.values(),
        )
        return sum(array.nbytes for array in arrays)

    def literals(self, rows: Ints, values: Ints) -> list[str]:
        """The literal that gives each of the rows its value; empty for `other`."""
        keys = self.rows * (self.size + 1) + self.values
        found = np.searchsorted(keys, rows * (self.size + 1) + values)
        places = np.append(self.places, -1)[np.where(values < self.size, found, -1)]
        return [self.cells[place] if place >= 0 else "" for place in places.tolist()]


def measure(items: Items, domain: Domain) -> Measure:
    variable = domain.variable
    key = "measure", items.key, variable.source, variable.grid, domain.orders
    return items.lists.keep(key, lambda: _measure(items, domain))


def _measure(items: Items, domain: Domain) -> Measure:
    rows, places, pairs = items.values(domain.variable.source)
    dates_only = needs_dates(domain.orders)
    usable: dict[int, Quantity] = {}
    for place in np.flatnonzero(np.bincount(places)).tolist():
        if (amount := pairs.quantities[place]) is not None and (isinstance(amount, Moment) or not dates_only):
            usable[place] = amount
    value_of = np.full(len(pairs.cells), -1, np.intp)
    if domain.variable.grid:
        steps = Steps.of(domain.variable.grid)
        scale = Scale.of([steps.point(index) for index in range(steps.count)], domain.orders)
        indices = map(steps.index, usable.values())
        value_of[list(usable)] = [-1 if index is None else scale.value_of[index] for index in indices]
    else:
        scale = Scale.of(list(usable.values()), domain.orders)
        value_of[list(usable)] = scale.value_of
    kept = np.flatnonzero(value_of[places] >= 0)
    kept = kept[group([(rows[kept], len(items)), (value_of[places[kept]], scale.size)], len(kept)).first]
    rows, places = rows[kept], places[kept]
    values = value_of[places]
    beats: dict[Order, Ints] = {order: np.array([*counts, -1]) + 1 for order, counts in scale.beats.items()}
    return Measure(scale.size, beats, *_sets(rows, values, len(items), scale.size), rows, values, places, pairs.cells)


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

    def read() -> NDArray[np.float64]:
        rows, places, pairs = items.values(tie.path)
        sign = -1 if tie.highest else 1
        amounts = np.array([np.inf if amount is None else sign * sort_key(amount) for amount in pairs.quantities])
        keys = np.full(len(items), np.inf)
        np.minimum.at(keys, rows, amounts[places])
        return keys

    return items.lists.keep(("then by", items.key, tie), read)
