"""Expressions that depend on which statements hold, as decision trees over an outcome's values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from cpsparql.sparql.algebra import Expression
from cpsparql.sparql.arithmetic import Arithmetic, too_large
from cpsparql.theory.core import Rule
from cpsparql.theory.guards import ALWAYS, Guard

T = TypeVar("T")
_CONTEXTS = 5_000
_DEPTH = 100
_State = tuple[tuple[Rule, Guard], ...]


class _Fork(NamedTuple):
    variable: int
    values: int
    then: int
    otherwise: int


class Contexts(Generic[T]):
    """The sets of rules that can hold together, each with what `read` makes of it."""

    def __init__(self, rules: Sequence[Rule], read: Callable[[list[Rule]], T], arithmetic: Arithmetic) -> None:
        self._read, self._arithmetic = read, arithmetic
        self._places: dict[_State, int] = {}
        self._nodes: list[_Fork | int] = []  # a fork, or the place of a reading
        self.readings: list[T] = []
        self._grow(tuple((rule, rule.guard) for rule in rules if rule.guard is not None), 0)

    def _grow(self, state: _State, depth: int) -> int:
        if state not in self._places:
            if len(self._nodes) > _CONTEXTS or depth > _DEPTH:
                raise too_large(self._arithmetic.engine, "its conditions combine in too many ways")
            node: _Fork | int = len(self.readings)
            if undecided := next((guard for _, guard in state if guard != ALWAYS), None):
                variable, passing, failing = undecided.split
                sides = [[(rule, guard.assume(variable, side)) for rule, guard in state] for side in (passing, failing)]
                places = [self._grow(tuple((r, g) for r, g in side if g is not None), depth + 1) for side in sides]
                node = _Fork(variable, passing, *places)
            else:
                self.readings.append(self._read([rule for rule, _ in state]))
            self._places[state] = len(self._nodes)
            self._nodes.append(node)
        return self._places[state]

    def expression(
        self,
        leaf: Callable[[T], Expression],
        choose: Callable[[int, int, Expression, Expression], Expression],
    ) -> Expression:
        results: list[Expression] = []
        for node in self._nodes:
            if isinstance(node, _Fork):
                then, otherwise = results[node.then], results[node.otherwise]
                results.append(then if then == otherwise else choose(node.variable, node.values, then, otherwise))
            else:
                results.append(leaf(self.readings[node]))
        return results[-1]
