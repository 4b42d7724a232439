"""Dominance under Theorem 2 between many outcomes at once, 64 rivals to a machine word.

A rival dominates an outcome when they differ, and each variable on which the rival is neither equal
nor better lies below one on which it is better.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpsparql.ranking.arrays import Bools, Ints, members
from cpsparql.ranking.measures import Measure
from cpsparql.ranking.outcomes import Expansion, Outcomes
from cpsparql.theory.bitsets import bits
from cpsparql.theory.core import order_of

Words = NDArray[np.uint64]  # the last axis is a set of rivals
_Lookup = Callable[[Ints], Words]


def pack(flags: Bools) -> Words:
    padded = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 64), np.bool_)
    padded[..., : flags.shape[-1]] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view("<u8")


def _by_slot(keys: Ints, size: int, compare: Callable[[Any, Any], Bools]) -> _Lookup:
    """Compares numbers below `size` with the rivals' keys. Numbers between two keys all compare alike."""
    edges = np.unique(np.concatenate(([0], keys, keys + 1)))
    table = pack(compare(edges[:, None], keys))
    slots: list[Ints] = []

    def lookup(numbers: Ints) -> Words:
        if not slots and len(numbers) * 16 > size:
            slots.append(np.repeat(np.arange(len(edges), dtype=np.uint16), np.diff(edges, append=size + 1)))
        return table.take(slots[0].take(numbers) if slots else np.searchsorted(edges, numbers, "right") - 1, axis=0)

    return lookup


def equal_to(keys: Ints, size: int) -> _Lookup:
    return _by_slot(keys, size, np.equal)


class Rivals:
    def __init__(self, expansion: Expansion, rivals: Outcomes) -> None:
        self._expansion, self._rivals = expansion, rivals
        core, features = expansion.core, expansion.profiles.features
        self._same: list[_Lookup] = []
        self._better: list[list[_Lookup]] = []
        for variable, feature in enumerate(features):
            size = feature.size + 1 if isinstance(feature, Measure) else len(feature.domain.values)
            self._same.append(equal_to(rivals.values[variable], size))
            self._better.append(
                self._ordered(variable, feature) if isinstance(feature, Measure) else [self._listed(variable, size)]
            )
        context, holding = expansion.contexts([r for rules in core.rules_on for r in rules if r.irrespective], rivals)
        above = np.zeros((len(features), len(features), len(holding)), np.bool_)
        for number, rules in enumerate(holding):
            for upper, below in enumerate(core.importance(rules)):
                above[list(bits(below)), upper, number] = True
        # For each variable, those above it, each with the rivals for which it is (None for all).
        self._above = [
            [(upper, None if where.all() else pack(where[context])) for upper, where in enumerate(row) if where.any()]
            for row in above
        ]

    def _listed(self, variable: int, size: int) -> _Lookup:
        context, holding = self._expansion.contexts(self._expansion.core.rules_on[variable], self._rivals)
        cases, case_of = np.unique(context * size + self._rivals.values[variable], return_inverse=True)
        orders = [self._expansion.local_order(variable, rules) for rules in holding]
        beaten = np.array([members(orders[case // size][case % size], size) for case in cases.tolist()])
        table = pack(beaten[case_of].T)
        return lambda values: table.take(values, axis=0)

    def _ordered(self, variable: int, feature: Measure) -> list[_Lookup]:
        context, holding = self._expansion.contexts(self._expansion.core.rules_on[variable], self._rivals)
        orders = list(map(order_of, holding))

        def under(beats: Ints, applies: Bools) -> _Lookup:
            lookup = _by_slot(np.where(applies, beats[self._rivals.values[variable]], 0), len(beats), np.less)
            return lambda values: lookup(beats.take(values))

        return [
            under(feature.beats[order], np.array([each == order for each in orders])[context])
            for order in set(filter(None, orders))
        ]

    def dominating(self, outcomes: Outcomes) -> Words:
        """For each outcome, the rivals that dominate it."""
        nobody = np.zeros((len(outcomes), -(-len(self._rivals) // 64)), np.uint64)
        better = []
        for variable, lookups in enumerate(self._better):
            found = [lookup(outcomes.values[variable]) for lookup in lookups] or [nobody]
            better.append(found[0] if len(found) == 1 else np.bitwise_or.reduce(found))
        result = nobody.copy()
        for words in better:
            result |= words
        for variable, same in enumerate(self._same):
            excused = same(outcomes.values[variable])
            excused |= better[variable]
            for upper, where in self._above[variable]:
                excused |= better[upper] if where is None else better[upper] & where
            result &= excused
        return result
