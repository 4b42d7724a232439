"""Ordered variables: what `highest`, `lowest`, `around` and `between` make of numbers and dates."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from itertools import accumulate

from cpsparql.theory.model import Extreme, Grid, Near, Order
from cpsparql.theory.quantities import (
    DAY_SECONDS,
    Moment,
    Precision,
    Quantity,
    in_years,
    quantity,
    whole_day,
    whole_year,
)
from cpsparql.theory.terms import Literal

Number = Decimal | Fraction | int
_EXACT = Context(prec=700)  # wide enough for any difference of two doubles


def bound(literal: Literal) -> Quantity:
    """A checked bound. A year means the same with or without its type."""
    amount = quantity(literal)
    assert amount is not None
    is_year = isinstance(amount, Moment) and amount.precision is Precision.YEAR
    return Decimal(amount.year) if is_year and isinstance(amount, Moment) else amount


def as_moment(amount: Quantity) -> Moment:
    return amount if isinstance(amount, Moment) else whole_year(int(amount))


@dataclass(frozen=True, slots=True)
class Interval:
    """Two bounds on one line: numbers (and years), or seconds if either bound is a date."""

    low: Fraction
    high: Fraction
    dated: bool
    whole_days: bool = False

    @classmethod
    def of(cls, low: Literal, high: Literal) -> Interval:
        first, last = bound(low), bound(high)
        if isinstance(first, Decimal) and isinstance(last, Decimal):
            return cls(Fraction(first), Fraction(last), dated=False)
        first, last = as_moment(first), as_moment(last)
        end = last.start + last.days * DAY_SECONDS
        return cls(Fraction(first.start), Fraction(end), dated=True, whole_days=bool(last.days))

    @property
    def empty(self) -> bool:
        return self.low > self.high or (self.whole_days and self.low == self.high)


def family(order: Order) -> Hashable:
    """Two orders agree over the whole number line exactly when their families are equal."""
    if isinstance(order, Extreme):
        return order
    interval = Interval.of(order.low, order.high)
    return interval.dated, interval.whole_days, interval.low + interval.high


def finest(orders: Sequence[Order]) -> Order:
    """Of orders that agree, the one that implies the rest: the narrowest."""
    return max(orders, key=lambda o: Interval.of(o.low, o.high).low if isinstance(o, Near) else 0)


def needs_dates(orders: Sequence[Order]) -> bool:
    return any(isinstance(order, Near) and Interval.of(order.low, order.high).dated for order in orders)


def cost(order: Order) -> Callable[[Quantity], Number]:
    """How bad a value is under the order: the smaller, the better."""
    if isinstance(order, Extreme):
        if order.highest:
            return lambda x: x.copy_negate() if isinstance(x, Decimal) else -in_years(x.start)
        return lambda x: x if isinstance(x, Decimal) else in_years(x.start)
    interval = Interval.of(order.low, order.high)
    low, high, past_high = bound(order.low), bound(order.high), interval.high + 1

    def from_numbers(x: Quantity) -> Number:
        assert isinstance(low, Decimal) and isinstance(high, Decimal)
        if isinstance(x, Decimal):
            return max(_EXACT.subtract(low, x), _EXACT.subtract(x, high), Decimal(0))
        if low <= x.year <= high:
            return 0
        # Measured to the far end of a date, so that 1994 and 1996 are equally far from 1995.
        if x.year < low:
            return interval.low - in_years(x.day * DAY_SECONDS)
        return in_years((x.day + max(x.days, 1)) * DAY_SECONDS) - past_high

    def from_dates(x: Quantity) -> Number:
        assert isinstance(x, Moment)
        start = x.day * DAY_SECONDS if interval.whole_days else x.start
        end = start + DAY_SECONDS * interval.whole_days
        return max(interval.low - start, end - interval.high, Fraction(0))

    return from_dates if interval.dated else from_numbers


@dataclass(frozen=True, slots=True)
class Steps:
    """A declared domain: `count` points from `first`, in numbers or in day numbers."""

    first: Decimal
    step: Decimal
    count: int
    dated: bool

    @classmethod
    def of(cls, grid: Grid) -> Steps:
        step, interval = bound(grid.step), Interval.of(grid.low, grid.high)
        assert isinstance(step, Decimal)
        first, last = bound(grid.low), interval.high
        if interval.dated:
            end = as_moment(bound(grid.high))
            first, last = Decimal(as_moment(first).day), Fraction(end.day + max(end.days, 1) - 1)
        assert isinstance(first, Decimal)
        return cls(first, step, int((last - Fraction(first)) // Fraction(step)) + 1, interval.dated)

    def index(self, amount: Quantity) -> int | None:
        """The step that a value is rounded down and clamped to. Dates count by their year among numbers."""
        if isinstance(amount, Moment):
            amount = Decimal(amount.day if self.dated else amount.year)
        elif self.dated:
            return None
        return min(max(int(_EXACT.divide_int(_EXACT.subtract(amount, self.first), self.step)), 0), self.count - 1)

    def point(self, index: int) -> Quantity:
        number = _EXACT.fma(self.step, index, self.first)
        return whole_day(int(number)) if self.dated else number

    def scale(self, orders: Sequence[Order]) -> Scale:
        return Scale.of(list(map(self.point, range(self.count))), orders)


@dataclass(frozen=True, slots=True)
class Scale:
    """The domain that some orders make of some quantities. Those that all orders treat alike are one."""

    value_of: list[int]  # for each quantity
    size: int
    beats: dict[Order, list[int]]  # for each value, how many values are worse

    @classmethod
    def of(cls, quantities: Sequence[Quantity], orders: Sequence[Order]) -> Scale:
        ranks = [_dense_ranks(list(map(cost(order), quantities))) for order in orders]
        values: dict[tuple[int, ...], int] = {}
        value_of = [values.setdefault(key, len(values)) for key in zip(*ranks, strict=True)]
        beats = {order: _count_worse([key[n] for key in values]) for n, order in enumerate(orders)}
        return cls(value_of, len(values), beats)


def _dense_ranks(costs: list[Number]) -> list[int]:
    ranks, rank, previous = [0] * len(costs), -1, None
    keys: Sequence[Number] | Sequence[tuple[float, Number]] = costs
    if any(type(each) is Fraction for each in costs):  # They compare slowly, and rounding keeps their order.
        keys = [(float(each), each) for each in costs]
    for index in sorted(range(len(costs)), key=keys.__getitem__):
        if keys[index] != previous:
            rank, previous = rank + 1, keys[index]
        ranks[index] = rank
    return ranks


def _count_worse(ranks: list[int]) -> list[int]:
    counts = [0] * len(ranks)
    for rank in ranks:
        counts[rank] += 1
    as_good = list(accumulate(counts))
    return [len(ranks) - as_good[rank] for rank in ranks]
