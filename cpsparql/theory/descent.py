"""Outcomes in the order of their scores, without listing them all: a search under the circuit's bounds."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from operator import add, mul

from cpsparql.theory import limits
from cpsparql.theory.circuit import Circuit
from cpsparql.theory.outcomes import Outcome, Space

_OPEN = -1


class _Bound:
    """The circuit's algebra for one partial outcome. For what that leaves open it takes the best case."""

    add, multiply = staticmethod(add), staticmethod(mul)

    def __init__(self, outcome: Outcome, weights: Outcome) -> None:
        self.outcome, self.weights = outcome, weights

    def constant(self, number: int) -> int:
        return number

    def weight(self, variable: int) -> int:
        return self.weights[variable]

    def choose(self, variable: int, values: int, then: int, otherwise: int) -> int:
        if self.outcome[variable] == _OPEN:
            return max(then, otherwise)
        return then if values >> self.outcome[variable] & 1 else otherwise


def by_score(space: Space, circuit: Circuit) -> Iterator[tuple[Outcome, int]]:
    order, sizes = space.core.parents_first, space.sizes
    ceilings = tuple(size - 1 if rules else 0 for size, rules in zip(sizes, space.core.rules_on, strict=True))
    heap = [(0, len(order), (_OPEN,) * len(order), ceilings)]
    while heap:
        bound, left, outcome, weights = heapq.heappop(heap)
        if not left:
            yield outcome, -bound
            continue
        limits.require(len(heap) * len(circuit.nodes), limits.OUTCOME_ROWS, "steps to find the top outcomes")
        variable = order[-left]
        for value, beaten in enumerate(space.local(variable, outcome).beats):
            known = (*outcome[:variable], value, *outcome[variable + 1 :])
            own = (*weights[:variable], beaten.bit_count(), *weights[variable + 1 :])
            heapq.heappush(heap, (-circuit.score(_Bound(known, own), sizes), left - 1, known, own))
