"""Single outcomes: their local orders, their graph, and dominance between two under Theorem 2."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

from cpsparql.theory.bitsets import bits, mask_of, union
from cpsparql.theory.core import Core, Rule, order_of
from cpsparql.theory.guards import ALWAYS
from cpsparql.theory.model import Order

Outcome = tuple[int, ...]
# For each order of an ordered variable, how many values each value beats. `other`, if there is one, beats none.
Weights = Mapping[Order, Sequence[int]]


class Local(NamedTuple):
    """What holds for one variable in one outcome."""

    rules: list[Rule]
    beats: list[int]  # for each value, the set of those below it


@dataclass(frozen=True)
class Difference:
    """Sets of variables, on which a first outcome and a second differ."""

    all: int
    deciding: int  # those that no other of them outweighs, Θ′
    better: int  # those on which the first is better in its own local order

    @property
    def dominates(self) -> bool:
        return bool(self.all) and not self.deciding & ~self.better


def _projection(variables: int) -> Callable[[Outcome], Any]:
    return itemgetter(*bits(variables)) if variables else lambda _: None


class Space:
    """The outcomes of a theory, with what has been worked out about them."""

    def __init__(self, core: Core, ordered: Mapping[int, Weights] | None = None) -> None:
        self.core, self.ordered = core, ordered or {}
        self.sizes = [len(domain.values) for domain in core.domains]
        for variable, weights in self.ordered.items():
            self.sizes[variable] = len(next(iter(weights.values())))
        self._parents = [_projection(union(rule.parents for rule in rules)) for rules in core.rules_on]
        self._locals: list[dict[Any, Local]] = [{} for _ in core.domains]
        self._important = [rule for rules in core.rules_on for rule in rules if rule.irrespective]
        self._conditions = _projection(union(rule.parents for rule in self._important if rule.guard != ALWAYS))
        self._graphs: dict[Any, list[int]] = {}
        self.ever_below = core.importance(self._important)

    def local(self, variable: int, outcome: Outcome) -> Local:
        key = self._parents[variable](outcome)
        if (local := self._locals[variable].get(key)) is None:
            rules = self.core.holding(variable, outcome)
            if variable in self.ordered:
                beats = self.under(variable, order_of(rules))
            else:
                beats = self.core.local_order(variable, rules)
            local = self._locals[variable][key] = Local(rules, beats)
        return local

    def under(self, variable: int, order: Order | None) -> list[int]:
        if order is None:
            return [0] * self.sizes[variable]
        weights, seen = self.ordered[variable][order], 0
        lighter: dict[int, int] = {}
        for value in sorted(range(len(weights)), key=weights.__getitem__):
            lighter.setdefault(weights[value], seen)
            seen |= 1 << value
        return [lighter[weight] for weight in weights]

    def stated(self, rule: Rule, value: int) -> int:
        """The values that the statement itself puts below this one."""
        if rule.statement.order:
            other = 0 if self.core.closed else 1 << self.sizes[rule.variable] - 1
            return self.under(rule.variable, rule.statement.order)[value] & ~other
        return union(later for tier, later in rule.pairs() if tier >> value & 1)

    def below(self, outcome: Outcome) -> list[int]:
        """For each variable, those that it outweighs in this outcome."""
        key = self._conditions(outcome)
        if (graph := self._graphs.get(key)) is None:
            holding = (rule for rule in self._important if rule.guard and rule.guard.holds(outcome))
            graph = self._graphs[key] = self.core.importance(holding)
        return graph

    def difference(self, first: Outcome, second: Outcome) -> Difference:
        differing = [n for n, value in enumerate(first) if value != second[n]]
        below = self.below(first)
        better = mask_of(n for n in differing if self.local(n, first).beats[first[n]] >> second[n] & 1)
        return Difference(mask_of(differing), mask_of(differing) & ~union(below[n] for n in differing), better)
