"""A theory lowered to numbered values and core statements: what the checks and both back ends read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from cpsparql.theory.bitsets import bits, closure, mask_of, postorder, union
from cpsparql.theory.guards import Guard
from cpsparql.theory.model import MISSING, NO, OTHER, Order, Statement, Theory, Value, Variable
from cpsparql.theory.rule_table import RuleTable
from cpsparql.theory.scales import finest


@dataclass(frozen=True, eq=False)
class Domain:
    """A variable's values, by number. An ordered variable's are known only with the data."""

    variable: Variable
    values: tuple[Value, ...]
    disliked: int  # the values that some chain puts after `others`
    orders: tuple[Order, ...]

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def everything(self) -> int:
        return (1 << len(self.values)) - 1

    def mask(self, value: Value) -> int:
        """The set that holds just this value; empty if the domain lacks it."""
        return 1 << self.values.index(value) if value in self.values else 0

    @cached_property
    def observed(self) -> int:
        """The values that the data shows. The rest follow when an item has none of these."""
        absent = (NO,) if self.variable.has else (OTHER, MISSING)
        return self.everything & ~union(map(self.mask, absent))

    def matches(self, found: int, has_value: bool) -> int:
        """The values that an item takes, given the observed ones found for it (rules 1 and 6)."""
        if found:
            return found & self.disliked or found
        if self.variable.has:
            return self.mask(NO)
        return (0 if has_value else self.mask(MISSING)) or self.mask(OTHER)


@dataclass(frozen=True, eq=False)
class Rule:
    """One statement, `u : x > x' [W]`, with sets of values in place of u, x and x'."""

    statement: Statement
    variable: int
    parents: int  # U, as written
    guard: Guard | None  # None if it holds for no outcome
    tiers: tuple[int, ...]  # best first
    places_others: bool
    irrespective: int  # W

    def pairs(self) -> Iterable[tuple[int, int]]:
        """Each tier, with all the values that come after it."""
        later = 0
        for tier in reversed(self.tiers):
            if later:
                yield tier, later
            later |= tier


@dataclass(frozen=True, eq=False)
class Core:
    theory: Theory
    closed: bool
    domains: tuple[Domain, ...]
    rules: tuple[Rule, ...]

    @cached_property
    def rules_on(self) -> list[list[Rule]]:
        """For each variable, the rules on it that can hold."""
        rules: list[list[Rule]] = [[] for _ in self.domains]
        for rule in self.rules:
            if rule.guard is not None:
                rules[rule.variable].append(rule)
        return rules

    @cached_property
    def tables(self) -> list[RuleTable[Rule]]:
        return [RuleTable([(rule.guard, rule) for rule in rules if rule.guard]) for rules in self.rules_on]

    @cached_property
    def dependencies(self) -> list[int]:
        """The edges U → {X} ∪ W, which every outcome's graph J has."""
        successors = [0] * len(self.domains)
        for parents, children in {(rule.parents, 1 << rule.variable | rule.irrespective) for rule in self.rules}:
            for parent in bits(parents):
                successors[parent] |= children
        return successors

    @cached_property
    def parents_first(self) -> list[int]:
        """The variables, each after those on which its preferences depend."""
        return postorder([union(rule.parents for rule in rules) for rules in self.rules_on])

    def holding(self, variable: int, outcome: Sequence[int]) -> list[Rule]:
        return [rule for rule in self.tables[variable].row(outcome) if rule.guard and rule.guard.holds(outcome)]

    def importance(self, holding: Iterable[Rule]) -> list[int]:
        """For each variable, those below it in the graph J of an outcome where these rules hold."""
        successors = list(self.dependencies)
        for rule in holding:
            successors[rule.variable] |= rule.irrespective
        return closure(successors)

    def local_order(self, variable: int, holding: Sequence[Rule]) -> list[int]:
        """For each value of a listed variable, the values that it beats where these rules hold."""
        domain = self.domains[variable]
        successors = [0] * len(domain.values)
        last = 0 if any(rule.places_others for rule in holding) else domain.mask(OTHER)
        for rule in holding:
            tiers = [tier for tier in rule.tiers if tier]
            for tier, following in zip(tiers, [*tiers[1:], last], strict=False):
                for value in bits(tier):
                    successors[value] |= following
        return closure(successors)

    @cached_property
    def likeness(self) -> list[list[int]]:
        """For each value of each variable, a number shared by the values that no condition tells apart."""
        guards = [rule.guard for rule in self.rules if rule.guard]
        tests: list[set[int]] = [set() for _ in self.domains]
        for variable, passing, _ in {s for guard in guards for cube in (guard.required, *guard.excluded) for s in cube}:
            tests[variable].add(passing)
        return [
            [mask_of(n for n, test in enumerate(own) if test >> value & 1) for value in range(len(domain.values))]
            for domain, own in zip(self.domains, tests, strict=True)
        ]


def order_of(holding: Iterable[Rule]) -> Order | None:
    """The order of an ordered variable where these rules hold."""
    orders = [rule.statement.order for rule in holding if rule.statement.order]
    return finest(orders) if orders else None


def contenders(matched: int, beats: Sequence[int], likeness: Sequence[int]) -> list[int]:
    """Those of an item's values that can give its best score, the most promising first.

    A beaten value never does, as dominance is strict in the score. Nor does one that beats fewer
    values than another with the same effect on all conditions.
    """
    if not matched & matched - 1:
        return [matched.bit_length() - 1] * bool(matched)
    unbeaten = matched & ~union(beats[value] for value in bits(matched))
    best: dict[int, int] = {}
    for value in sorted(bits(unbeaten), key=lambda value: -beats[value].bit_count()):
        best.setdefault(likeness[value], value)
    return list(best.values())
