"""An ordered variable's domain, from the cells that the items have."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpsparql.ranking.arrays import Ints
from cpsparql.sources.table import decode
from cpsparql.theory.core import Domain
from cpsparql.theory.model import Extreme
from cpsparql.theory.quantities import REMEMBERED, Moment, Quantity, quantity
from cpsparql.theory.scales import Scale, Steps, cost, needs_dates
from cpsparql.theory.terms import XSD

_DIGITS = r"[+-]?[0-9]{1,40}(?:\.[0-9]{1,40})?(?:[eE][+-]?[0-9]{1,2})?"
_PLAIN = re.compile(rf'({_DIGITS})|"({_DIGITS})"\^\^<{re.escape(XSD)}(?:double|decimal|integer)>')
_ASCENDING = cost(Extreme(highest=False))


class Numbering(NamedTuple):
    value_of: Ints  # for each cell; -1 if it is no usable number or date
    beats: Ints  # for each of the variable's orders and each value, how many values are worse


def _amount(cell: str) -> Quantity | None:
    return quantity(decode(cell)) if cell else None


def floats(cells: Sequence[str], convert: Callable[[Quantity], float]) -> NDArray[np.float64]:
    """NaN for a cell that is no number or date. `convert` is asked only about those that are not plain numbers."""

    def one(cell: str) -> float:
        if plain := _PLAIN.fullmatch(cell):
            return float(plain[1] or plain[2])
        return np.nan if (amount := _amount(cell)) is None else convert(amount)

    return np.fromiter(map(one, cells), np.float64, len(cells))


def numbering(cells: Sequence[str], domain: Domain) -> Numbering:
    extremes = [order for order in domain.orders if isinstance(order, Extreme)]
    quick = len(extremes) == len(domain.orders) and not domain.variable.grid
    return (quick and _by_floats(cells, extremes)) or _exactly(cells, domain)


def _by_floats(cells: Sequence[str], orders: Sequence[Extreme]) -> Numbering | None:
    """Rounding keeps the order of values, so floats will do unless two values round alike."""
    rounded = floats(cells, lambda amount: float(_ASCENDING(amount)))
    usable = np.flatnonzero(~np.isnan(rounded))
    _, values, counts = np.unique(rounded[usable], return_inverse=True, return_counts=True)
    shared, exact = counts[values] > 1, dict[int, object]()
    for place, value in zip(usable[shared].tolist(), values[shared].tolist(), strict=True):
        amount = _ASCENDING(_amount(cells[place]) or Decimal(0))
        if exact.setdefault(value, amount) != amount:
            return None
    value_of, below = np.full(len(cells), -1, np.int32), np.arange(len(counts))
    value_of[usable] = values
    return Numbering(value_of, np.array([below if order.highest else below[::-1] for order in orders], np.int32))


_remembered_amount = lru_cache(REMEMBERED)(_amount)


def _exactly(cells: Sequence[str], domain: Domain) -> Numbering:
    dates_only = needs_dates(domain.orders)
    usable = {
        place: amount
        for place, amount in enumerate(map(_remembered_amount if len(cells) <= REMEMBERED else _amount, cells))
        if amount is not None and (isinstance(amount, Moment) or not dates_only)
    }
    value_of = np.full(len(cells), -1, np.int32)
    if domain.variable.grid:
        steps = Steps.of(domain.variable.grid)
        scale = steps.scale(domain.orders)
        indices = map(steps.index, usable.values())
        value_of[list(usable)] = [-1 if index is None else scale.value_of[index] for index in indices]
    else:
        scale = Scale.of(list(usable.values()), domain.orders)
        value_of[list(usable)] = scale.value_of
    return Numbering(value_of, np.array([scale.beats[order] for order in domain.orders], np.int32))
