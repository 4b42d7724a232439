"""The ways to read a path as a variable, and those that its numbers and dates allow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

import numpy as np

from cpsparql.ranking.arrays import Ints
from cpsparql.recommend.matrices import Dense, Matrix, ratio, row_of
from cpsparql.theory.listed import point_literal
from cpsparql.theory.model import Grid, NamedValue, Range
from cpsparql.theory.quantities import Moment, Quantity
from cpsparql.theory.scales import Steps
from cpsparql.theory.terms import Iri, Literal

FEW_NUMBERS = 6  # which are listed one by one
_STEPS, _RANKS = 24, 250
_CROWDED = 0.15  # of the distinct numbers on one step
_BANDS = ("very_low", "low", "middling", "high", "very_high")


@dataclass(frozen=True)
class Attribute:
    """With neither values nor steps, it is whether the path has any value."""

    path: str
    values: tuple[Iri | Literal | NamedValue, ...] = ()
    labels: tuple[str, ...] = ()
    steps: int = 0  # the values of an ordered one
    grid: Grid | None = None
    around: Literal | None = None


def numeric(path: str, part: Matrix, given: Sequence[Quantity], gains: Dense) -> Iterator[tuple[Attribute, Dense]]:
    """Attributes with their columns. The part has a row for each example, and a column for each of the quantities."""
    amounts = [Decimal(each.year) if isinstance(each, Moment) else each for each in given]
    seen = sorted(amounts[n] for n in part.indices.tolist())
    low, high = seen[len(seen) // 50], seen[-1 - len(seen) // 50]
    if low == high or not (abs(low) + abs(high) < 10**15 and high - low > Decimal("1e-6")):
        return
    whole, distinct = all(amount == int(amount) for amount in amounts), sorted(set(amounts))
    for most in (_STEPS, _RANKS):
        unit = Decimal(10) ** ((high - low) / most).adjusted()
        step = max(next(unit * n for n in (1, 2, 5, 10, 20) if (high - low) / (unit * n) <= most - 2), Decimal(whole))
        steps = Steps.of(grid := Grid(*map(point_literal, (_floor(low, step), _floor(high, step), step))))
        place_of = {amount: steps.index(amount) or 0 for amount in distinct}
        if not (crowded := np.bincount(list(place_of.values())).max() > max(_CROWDED * len(distinct), 3)):
            break
    if crowded:  # Even steps would tie most items, as with a film's takings. So the domain is left to the data.
        count = min(len(distinct), _RANKS)
        place_of = {amount: n * count // len(distinct) for n, amount in enumerate(distinct)}
    count, places = count if crowded else steps.count, np.array([place_of[amount] for amount in amounts])
    yield Attribute(path, steps=count, grid=None if crowded else grid), _beaten(part, places + 1, count - places)
    if not crowded and count > 3:
        nearness = [max(centre, count - 1 - centre) + 1 - abs(places - centre) for centre in range(1, count - 1)]
        columns = _beaten(part, *nearness)
        centre = 1 + int(np.argmax(ratio(columns @ gains, columns.std(axis=1))))
        around = Attribute(path, (), (), max(centre, count - 1 - centre) + 1, grid, point_literal(steps.point(centre)))
        yield around, columns[[centre - 1] * 2]
    quantiles = (seen[len(seen) * n // 5] for n in range(1, 5))
    cuts = {_floor(x, max(Decimal(10) ** (x.adjusted() - 1), Decimal(whole)) if crowded else step) for x in quantiles}
    if len(distinct) > FEW_NUMBERS and len(cuts := {cut for cut in cuts if cut > seen[0]}) > 1:
        yield _ranges(path, part, amounts, sorted(cuts), whole)


def _floor(amount: Decimal, step: Decimal) -> Decimal:
    return (amount / step).to_integral_value("ROUND_FLOOR") * step


def _beaten(part: Matrix, *orders: Ints) -> Dense:
    """For each order, how many values each example's best one beats."""
    columns = np.zeros((len(orders), part.shape[0]), np.uint8)
    for column, order in zip(columns, orders, strict=True):
        np.maximum.at(column, row_of(part), order[part.indices].astype(np.uint8))
    return columns


def _ranges(
    path: str, part: Matrix, amounts: Sequence[Decimal], cuts: list[Decimal], whole: bool
) -> tuple[Attribute, Dense]:
    ends = [(a, None if b is None else b - whole) for a, b in pairwise([None, *cuts, None])]
    names = {3: _BANDS[1:4], 4: _BANDS[:2] + _BANDS[3:], 5: _BANDS}[len(ends)]
    ranges = [Range(*(None if end is None else point_literal(end) for end in pair)) for pair in ends]
    within = np.array([[(a is None or a <= x) and (b is None or x <= b) for a, b in ends] for x in amounts])
    values = tuple(NamedValue(name, (each,)) for name, each in zip(names, ranges, strict=True))
    return Attribute(path, values, names), np.asarray(part @ within.astype(np.float32)).T > 0
