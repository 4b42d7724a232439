"""Each profile's best outcome and its score: the circuit, read by NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpsparql.ranking.arrays import Column, Ints, group, members
from cpsparql.ranking.outcomes import Expansion, Keep, Outcomes
from cpsparql.ranking.profiles import Profiles, domain_sizes
from cpsparql.theory import limits
from cpsparql.theory.accept import Accepted
from cpsparql.theory.bitsets import union
from cpsparql.theory.circuit import Branch

Scores = NDArray[Any]  # 64-bit integers, or Python's own where those could overflow
_BATCH = 200_000


class _Arrays:
    """The circuit's algebra. For what a partial outcome leaves open it takes the best case, which bounds the score."""

    def __init__(self, outcomes: Outcomes, sizes: Sequence[int], ceilings: Sequence[int], dtype: Any) -> None:
        self.outcomes, self.sizes, self.ceilings, self.dtype = outcomes, sizes, ceilings, dtype

    def constant(self, number: int) -> Any:
        return number

    def weight(self, variable: int) -> Any:
        known = self.outcomes.weights.get(variable)
        return self.ceilings[variable] if known is None else known.astype(self.dtype, copy=False)

    def add(self, left: Any, right: Any) -> Any:
        return left + right

    def multiply(self, left: Any, right: Any) -> Any:
        return left if isinstance(right, int) and right == 1 else left * right

    def choose(self, variable: int, values: int, then: Any, otherwise: Any) -> Any:
        then, otherwise = np.asarray(then, self.dtype), np.asarray(otherwise, self.dtype)
        if variable not in self.outcomes.values:
            return np.maximum(then, otherwise)
        return np.where(members(values, self.sizes[variable])[self.outcomes.values[variable]], then, otherwise)


class Scoring:
    """`scores` and `values` hold each profile's best outcome.

    A profile has several contenders only where it has uncompared values that conditions tell apart.
    Their combinations are searched with bounds, so that they are never all held at once.
    """

    def __init__(self, core: Accepted, profiles: Profiles) -> None:
        self.core, self.profiles = core, profiles
        self.expansion = Expansion(core, profiles)
        self.sizes = domain_sizes(core, profiles.features)
        self._dtype = np.int64 if prod(max(size, 1) for size in self.sizes) < 2**63 else object
        self._ceilings = [size - 1 if rules else 0 for size, rules in zip(self.sizes, core.rules_on, strict=True)]
        self._searched = 0
        self.scores: Scores = np.full(len(profiles), -1, self._dtype)
        self.values: dict[int, Ints] = {}
        self._search(Outcomes.empty(len(profiles)), 0)

    def evaluate(self, outcomes: Outcomes) -> Scores:
        algebra = _Arrays(outcomes, self.sizes, self._ceilings, self._dtype)
        return np.broadcast_to(np.asarray(self.core.circuit.score(algebra, self.sizes), self._dtype), len(outcomes))

    def _search(self, outcomes: Outcomes, start: int) -> None:
        order = self.core.parents_first
        allowed = 2 * len(outcomes) + 2_000 if start == 0 else len(outcomes)
        for depth in range(start, len(order)):
            outcomes = self.expansion.extend(outcomes, order[depth], Keep.CONTENDERS)
            if len(outcomes) > allowed and depth + 1 < len(order):
                outcomes = self._prune(outcomes, depth + 1)
                for first in range(0, len(outcomes), _BATCH):
                    self._search(outcomes.take(slice(first, first + _BATCH)), depth + 1)
                return
        self._record(outcomes)

    def _record(self, outcomes: Outcomes) -> None:
        scores = self.evaluate(outcomes)
        if (
            not self.values
            and len(outcomes) == len(self.scores)
            and (outcomes.profile[1:] > outcomes.profile[:-1]).all()
        ):
            self.scores, self.values = scores.copy(), dict(outcomes.values)
            return
        before = self.scores[outcomes.profile]
        np.maximum.at(self.scores, outcomes.profile, scores)
        # Backwards, so that of equal outcomes the first is written last.
        better = np.flatnonzero((scores > before) & (scores == self.scores[outcomes.profile]))[::-1]
        for variable, values in outcomes.values.items():
            self.values.setdefault(variable, np.zeros(len(self.scores), np.intp))[outcomes.profile[better]] = values[
                better
            ]

    def _prune(self, outcomes: Outcomes, depth: int) -> Outcomes:
        """Drop the partial outcomes that repeat another, or that cannot beat a greedy completion."""
        self._searched += len(outcomes)
        limits.require(
            self._searched // 5 - 20 * len(self.profiles),
            limits.OUTCOME_ROWS,
            "combinations of the items' values to try",
            hint="state preferences between the values that conditions use",
        )
        later = self.core.parents_first[depth:]
        outcomes = outcomes.take(np.sort(group(self._future(outcomes, later), len(outcomes)).first))
        completed = outcomes
        for variable in later:
            completed = self.expansion.extend(completed, variable, Keep.FIRST)
        self._record(completed)
        return outcomes.take(np.flatnonzero(self.evaluate(outcomes) > self.scores[outcomes.profile]))

    def _future(self, outcomes: Outcomes, later: Sequence[int]) -> list[Column]:
        """All of a partial outcome on which its score can still depend."""
        tested = union(rule.parents for variable in later for rule in self.core.rules_on[variable])
        tested |= union(1 << node.variable for node in self.core.circuit.nodes if isinstance(node, Branch))
        columns: list[Column] = [(outcomes.profile, len(self.profiles))]
        for variable, values in outcomes.values.items():
            columns.append((outcomes.weights[variable], self.sizes[variable]))
            if tested >> variable & 1:
                likeness = self.core.likeness[variable]
                columns.append((np.array(list(map(likeness.index, likeness)))[values], self.sizes[variable]))
        return columns
