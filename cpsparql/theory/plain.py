"""A core as plain statements, which is all that the thesis's ontology, rules and ordering query know.

A plain condition asks for one value of each of its variables, and a plain W is written out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cpsparql.theory import limits
from cpsparql.theory.bitsets import bits, mask_of
from cpsparql.theory.core import Core, Rule
from cpsparql.theory.guards import ALWAYS, Guard
from cpsparql.theory.model import OTHER, Test

Assignment = tuple[tuple[int, int], ...]  # variables, each with a value
_HINT = "a full graph spells out sets, `!=` and `otherwise` value by value; `--emit lite` does not"


class Plain(NamedTuple):
    condition: Assignment
    tiers: tuple[int, ...]  # With fewer than two, it only says that its variable outweighs W.
    irrespective: int


class Lowered(NamedTuple):
    """What one rule comes to."""

    rule: Rule
    as_written: bool  # Its statement is plain, so `statements` only adds to it.
    statements: list[Plain]
    hidden_parents: int  # those of U that no plain condition shows, and that outweigh X and W all the same


def is_simple(test: Test) -> bool:
    return len(test.values) == 1 and not test.negated


def plain_statements(core: Core) -> list[Lowered]:
    lowering = _Lowering(core)
    return [lowering.lowered(rule) for rule in core.rules]


class _Lowering:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.placing = [[rule.guard for rule in rules if rule.places_others] for rules in core.rules_on]
        self.links = self.steps = 0

    def lowered(self, rule: Rule) -> Lowered:
        tiers = tuple(filter(None, rule.tiers))
        if self.is_plain(rule):
            return Lowered(rule, True, self.other_last(rule, tiers), 0)
        says_something = len(tiers) > 1 or rule.irrespective
        own = self.each(rule.guard, [], tiers, rule.irrespective) if says_something else []
        shown = mask_of(variable for plain in own for variable, _ in plain.condition)
        return Lowered(rule, False, own + self.other_last(rule, tiers), rule.parents & ~shown)

    def is_plain(self, rule: Rule) -> bool:
        statement = rule.statement
        free = {self.core.domains[variable].name for variable in bits(rule.irrespective)}
        richer = statement.otherwise or rule.places_others or free != set(statement.irrespective)
        simple = all(map(is_simple, statement.condition))
        return len(statement.chain) > 1 and rule.guard is not None and simple and not richer

    def other_last(self, rule: Rule, tiers: Sequence[int]) -> list[Plain]:
        """`other` is below a statement's values, but not where any statement places `others`."""
        other = self.core.domains[rule.variable].mask(OTHER)
        if not other or not tiers or rule.places_others:
            return []
        return self.each(rule.guard, self.placing[rule.variable], (tiers[-1], other), 0)

    def each(self, guard: Guard | None, unless: list[Guard | None], tiers: tuple[int, ...], free: int) -> list[Plain]:
        statements = []
        for condition in self.assignments(guard, unless):
            self.links += max(len(tiers) - 1, 1)
            limits.require(self.links, limits.PLAIN_STATEMENTS, "plain statements", hint=_HINT)
            statements.append(Plain(tuple(sorted(condition)), tiers, free))
        return statements

    def assignments(self, guard: Guard | None, unless: list[Guard | None]) -> Iterator[Assignment]:
        """Disjoint conditions that cover the outcomes where the guard holds and none of `unless` does."""
        if guard is None or ALWAYS in unless:
            return
        rivals = [rival for rival in unless if rival is not None]
        if guard == ALWAYS and not rivals:
            yield ()
            return
        variable, passing, failing = (rivals[0] if guard == ALWAYS else guard).split
        for value in bits(passing if guard.required else passing | failing):
            self.steps += sum(1 + len(each.excluded) for each in (guard, *rivals))
            limits.require(self.steps, limits.RULE_STEPS, "steps in spelling out conditions", hint=_HINT)
            left = [rival.assume(variable, 1 << value) for rival in rivals]
            for rest in self.assignments(guard.assume(variable, 1 << value), left):
                yield (variable, value), *rest
