"""What a learned variable may read: a path's values, whether it has any, ranges of its numbers, or their order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

import numpy as np

from cpsparql.ranking.arrays import Bools, Ints, starts_of
from cpsparql.recommend.features import Features
from cpsparql.recommend.learning.cost import Prices, Targets
from cpsparql.recommend.learning.sketch import Facts
from cpsparql.recommend.matrices import Dense, Matrix, column_sums, dense, matrix, row_of
from cpsparql.sources.table import decode, sendable
from cpsparql.theory.listed import point_literal
from cpsparql.theory.model import Grid, NamedValue, Range, value_key
from cpsparql.theory.quantities import Moment, quantity
from cpsparql.theory.scales import Steps
from cpsparql.theory.terms import Blank, Iri, Literal

_COLUMNS = 300  # that a search chooses among
_PROPOSALS = 2_000
_LONGEST = 100  # characters of a text that someone would list as a value
_FEW_NUMBERS = 6  # which are listed one by one
_STEPS = 24
_BANDS = ("very_low", "low", "middling", "high", "very_high")


@dataclass(frozen=True)
class Attribute:
    """With neither values nor a grid, it is whether the path has any value."""

    path: str
    values: tuple[Iri | Literal | NamedValue, ...] = ()
    labels: tuple[str, ...] = ()
    grid: Grid | None = None


@dataclass(frozen=True)
class Candidates:
    attributes: list[Attribute]
    facts: Facts
    prices: Prices
    proposals: Dense


class Attributes:
    """Of the items of a data set. Each choice of examples has its own most promising ones."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self.paths, self._path_of = np.unique(np.array(features.paths, object), return_inverse=True)

    @cached_property
    def _shared(self) -> Dense:
        """A value that one item alone has says nothing about any other."""
        return np.asarray(column_sums(self.features.matrix) > 1)

    def candidates(self, items: Ints, targets: Targets) -> Candidates | None:
        rows = self.features.matrix[items]
        used = np.unique(rows.indices)
        rows, path_of = rows[:, used], self._path_of[used]
        any_value = rows @ matrix(np.arange(len(used)), path_of, 1, (len(used), len(self.paths)))
        promise = _promise(rows, targets) * self._shared[used]
        chosen = np.zeros(len(used), np.bool_)
        chosen[np.argsort(-promise, kind="stable")[: min(_COLUMNS, np.count_nonzero(promise))]] = True
        found: list[tuple[Attribute, Dense, float]] = []  # with its columns, and the weight of all the path's values
        for path in np.unique(path_of).tolist():
            own, name = np.flatnonzero(path_of == path), str(self.paths[path])
            part, cells = rows[:, own], [self.features.values[n] for n in used[own].tolist()]
            amounts = {n: x for n, cell in enumerate(cells) if cell[0] != "<" and (x := _amount(cell)) is not None}
            total = float(targets.weights @ part.sum(axis=1))
            if len(set(amounts.values())) > 2:
                found += [(*each, 1.0) for each in _numeric(name, part[:, list(amounts)], list(amounts.values()))]
            listable = chosen[own]
            listable[list(amounts)] = len(set(amounts.values())) <= _FEW_NUMBERS
            if listed := self._listed(name, part, used[own], listable):
                found.append((*listed, total))
            if 1 < (has := dense(any_value[:, [path]]).T > 0).sum() < len(items) - 1:
                found.append((Attribute(name), has, float(targets.weights @ has[0])))
        return _tabled(found, targets) if found else None

    def _listed(self, path: str, part: Matrix, features: Ints, chosen: Bools) -> tuple[Attribute, Dense] | None:
        """A number is one value however it is spelled, and so is a text in whichever language."""
        merged: dict[object, list[int]] = defaultdict(list)
        terms: dict[int, Iri | Literal] = {}
        for place, feature in enumerate(features.tolist()):
            cell = self.features.values[feature]
            if (chosen[place] or cell[0] != "<") and sendable(cell) and not isinstance(term := decode(cell), Blank):
                terms[place] = Literal(term.value) if isinstance(term, Literal) and term.language else term
                merged[value_key(terms[place])] += [place] * (cell[0] == "<" or len(term.value) <= _LONGEST)
        if not (groups := [places for places in merged.values() if chosen[places].any()]):
            return None
        owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        held = dense(part @ matrix(np.concatenate(groups), owners, 1, (len(features), len(groups)))).T > 0
        labels = tuple(self.features.labels[features[places[0]]] for places in groups)
        return Attribute(path, tuple(terms[places[0]] for places in groups), labels), held


def _amount(cell: str) -> Decimal | None:
    amount = quantity(decode(cell))
    return Decimal(amount.year) if isinstance(amount, Moment) else amount


def _promise(columns: Matrix | Dense, targets: Targets) -> Dense:
    """What a value seems to tell by itself; or may tell under a condition, if it is common."""
    share, examples = columns.T @ targets.weights, (columns > 0).sum(axis=0)
    spread = np.sqrt(np.maximum(share * (1 - share), 1e-12))
    least = 2 if len(targets.slips) else 1
    return np.asarray((abs(columns.T @ targets.gains) / spread + spread / 4) * (examples >= least) * (share < 1 - 1e-6))


def _numeric(path: str, part: Matrix, amounts: Sequence[Decimal]) -> Iterator[tuple[Attribute, Dense]]:
    """A declared domain of round steps, so that the theory compiles; and five ranges of those steps."""
    seen = sorted(amounts[n] for n in part.indices.tolist())
    low, high = seen[len(seen) // 50], seen[-1 - len(seen) // 50]
    whole = all(amount == int(amount) for amount in amounts)
    if low == high or not (abs(low) + abs(high) < 10**15 and high - low > Decimal("1e-6")):
        return
    unit = Decimal(10) ** ((high - low) / _STEPS).adjusted()
    step = max(next(unit * n for n in (1, 2, 5, 10, 20) if (high - low) / (unit * n) <= _STEPS - 2), Decimal(whole))
    first, last = ((end / step).to_integral_value("ROUND_FLOOR") * step for end in (low, high))
    grid = Grid(*map(point_literal, (first, last, step)))
    steps = Steps.of(grid)
    places = np.array([steps.index(amount) for amount in amounts])[part.indices]
    orders = np.zeros((2, part.shape[0]), np.uint8)
    np.maximum.at(orders[0], row_of(part), (places + 1).astype(np.uint8))
    np.maximum.at(orders[1], row_of(part), (steps.count - places).astype(np.uint8))
    yield Attribute(path, grid=grid), orders
    cuts = sorted({first + step * int(n) for n in np.quantile(places, [0.2, 0.4, 0.6, 0.8], method="lower") if n})
    if len(set(amounts)) <= _FEW_NUMBERS or len(cuts) < 2:
        return
    ends = [(a, None if b is None else b - whole) for a, b in pairwise([None, *cuts, None])]
    names = {3: _BANDS[1:4], 4: _BANDS[:2] + _BANDS[3:], 5: _BANDS}[len(ends)]
    ranges = [Range(*(None if end is None else point_literal(end) for end in pair)) for pair in ends]
    within = np.array([[(a is None or a <= x) and (b is None or x <= b) for a, b in ends] for x in amounts])
    values = tuple(NamedValue(name, (each,)) for name, each in zip(names, ranges, strict=True))
    yield Attribute(path, values, names), np.asarray(part @ within.astype(np.float32)).T > 0


def _tabled(found: Sequence[tuple[Attribute, Dense, float]], targets: Targets) -> Candidates:
    """A value costs less the more common it is among its path's values."""
    attributes = [attribute for attribute, _, _ in found]
    held = np.concatenate([columns for _, columns, _ in found]).astype(np.uint8)
    sizes = np.array([len(columns) for _, columns, _ in found])
    steps = np.array([Steps.of(each.grid).count if each.grid else 0 for each in attributes], np.int32)
    owner = np.repeat(np.arange(len(found)), sizes)
    ordered, shares = steps[owner] > 0, (held > 0) @ targets.weights
    totals = np.array([total for _, _, total in found])
    columns = np.where(ordered, 0, np.log(np.maximum(totals[owner] / np.maximum(shares, 1e-12), 1)))
    promise = _promise(held.T / np.maximum(steps[owner], 1), targets) ** 2 + 1e-9
    by_attribute = np.bincount(owner, promise)
    chance = promise / promise.sum() + promise / by_attribute[owner] / len(found)
    drawn = np.searchsorted(np.cumsum(chance), (np.arange(_PROPOSALS) + 0.5) * chance.sum() / _PROPOSALS)
    prices = Prices(float(np.log(len(found) + 1)), columns)
    facts = Facts(np.ascontiguousarray(held), starts_of(sizes), steps)
    proposals = np.column_stack((owner, np.where(ordered, facts.starts[owner], np.arange(len(owner)))))[drawn]
    return Candidates(attributes, facts, prices, proposals)
