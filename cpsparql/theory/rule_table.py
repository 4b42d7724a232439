"""An index of rules by their conditions. A CP-net's table has thousands of rows, of which one holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Generic, TypeVar

from cpsparql.theory.bitsets import bits, union
from cpsparql.theory.guards import Guard

T = TypeVar("T")


class RuleTable(Generic[T]):
    """Rules in different rows never hold together."""

    def __init__(self, rules: Sequence[tuple[Guard, T]]) -> None:
        tests = [{split.variable: split.passing for split in guard.required} for guard, _ in rules]
        # A variable is part of the key if every rule tests it, against sets that are equal or disjoint.
        self._keys: dict[int, dict[int, int]] = {}
        for variable in tests[0] if len(tests) > 1 else ():
            sets = {each.get(variable, 0) for each in tests}
            if 0 not in sets and union(sets) == sum(sets):
                self._keys[variable] = {value: values for values in sets for value in bits(values)}
        self.rows: dict[tuple[int, ...], list[T]] = defaultdict(list)
        for each, (_, rule) in zip(tests, rules, strict=True):
            self.rows[tuple(map(each.__getitem__, self._keys))].append(rule)

    def row(self, outcome: Sequence[int]) -> Sequence[T]:
        """The only rules that may hold for the outcome."""
        return self.rows.get(tuple([sets.get(outcome[variable], 0) for variable, sets in self._keys.items()]), ())
