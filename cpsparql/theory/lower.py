"""Lower every form of the language to core statements."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

from cpsparql.theory import limits
from cpsparql.theory.bitsets import mask_of, union
from cpsparql.theory.core import Core, Domain, Rule
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.guards import Cube, Guard, Split
from cpsparql.theory.model import NO, OTHER, OTHERS, YES, Priority, Statement, Theory, Value, value_key


def lower(theory: Theory, closed: bool = False) -> Core:
    return _Lowering(theory, closed).core()


def outranked(priority: Priority, variable: str) -> list[str]:
    """The variables that a `priority` line puts after this one."""
    place = next((n for n, tier in enumerate(priority.tiers) if variable in tier), len(priority.tiers))
    return [name for tier in priority.tiers[place + 1 :] for name in tier]


class _Lowering:
    """Works in the open reading, where `other` is each domain's last value, and closes at the end."""

    def __init__(self, theory: Theory, closed: bool) -> None:
        self.theory, self.closed = theory, closed
        self.index = {variable.name: n for n, variable in enumerate(theory.variables)}
        values: list[dict[Hashable, Value]] = [{YES: YES, NO: NO} if v.has else {} for v in theory.variables]
        for name, value, _ in theory.mentions:
            if value not in (OTHER, OTHERS):
                values[self.index[name]].setdefault(value_key(value), value)
        for variable, listed in zip(theory.variables, values, strict=True):
            limits.require(len(listed), limits.VALUES, f"values of `{variable.name}`", variable.span)
            if not variable.has:
                listed[OTHER] = OTHER
        self.values = [tuple(listed.values()) for listed in values]
        self.numbers = [{key: n for n, key in enumerate(listed)} for listed in values]
        self._masks: dict[tuple[str, tuple[Value, ...]], int] = {}
        self.open = [(1 << len(listed)) - 1 for listed in values]
        self.kept = [
            everything >> 1 if closed and not variable.has else everything
            for variable, everything in zip(theory.variables, self.open, strict=True)
        ]

    def mask(self, variable: str, values: tuple[Value, ...]) -> int:
        if (mask := self._masks.get((variable, values))) is None:
            numbers = self.numbers[self.index[variable]]
            mask = self._masks[variable, values] = mask_of(numbers[value_key(v)] for v in values if v != OTHERS)
        return mask

    def condition(self, statement: Statement) -> Cube:
        passing: dict[int, int] = {}
        for test in statement.condition:
            variable, values = self.index[test.variable], self.mask(test.variable, test.values)
            allowed = passing.get(variable, self.open[variable])
            passing[variable] = allowed & (~values if test.negated else values)
            if not passing[variable]:
                raise InputError(
                    f"this condition never holds: an outcome has exactly one value of `{test.variable}`",
                    test.span,
                    hint=f"for either value write `{test.variable} in {{a, b}}`; "
                    "for both, define a `has` variable for each",
                )
        return tuple(Split(v, values, self.open[v] & ~values) for v, values in sorted(passing.items()))

    def guard(self, written: Guard) -> Guard | None:
        """The guard over the values that the reading keeps, with nothing decided left in it."""
        kept = self.kept
        cubes = [
            tuple(Split(v, passing & kept[v], failing & kept[v]) for v, passing, failing in cube if failing & kept[v])
            for cube in (written.required, *written.excluded)
        ]
        required, *excluded = (cube if all(split.passing for split in cube) else None for cube in cubes)
        return None if required is None or () in excluded else Guard(required, tuple(filter(None, excluded)))

    def core(self) -> Core:
        statements = self.theory.statements
        cubes = [self.condition(statement) for statement in statements]
        givens: dict[str, dict[Cube, None]] = defaultdict(dict)
        for statement, cube in zip(statements, cubes, strict=True):
            if cube:
                givens[statement.variable][cube] = None
        otherwise = {name: Guard((), tuple(givens[name])) for name in self.index}
        guards = [otherwise[s.variable] if s.otherwise else Guard(c) for s, c in zip(statements, cubes, strict=True)]
        named: dict[tuple[str, Guard], int] = defaultdict(int)
        for statement, guard in zip(statements, guards, strict=True):
            named[statement.variable, guard] |= union(self.mask(statement.variable, t) for t in statement.chain)
        rules = [
            self.rule(statement, guard, named[statement.variable, guard])
            for statement, guard in zip(statements, guards, strict=True)
        ]
        return Core(self.theory, self.closed, self.domains(), tuple(rules))

    def rule(self, statement: Statement, written: Guard, named: int) -> Rule:
        name, variable, parents = statement.variable, self.index[statement.variable], written.variables
        tiers = [
            (self.mask(name, tier) | (~named if OTHERS in tier else 0)) & self.kept[variable]
            for tier in statement.chain
        ]
        irrespective = mask_of(self.index[other] for other in statement.irrespective)
        for priority in self.theory.priorities:
            irrespective |= mask_of(self.index[other] for other in outranked(priority, name)) & ~parents
        if statement.irrespective_of_all:
            irrespective |= ((1 << len(self.index)) - 1) & ~parents & ~(1 << variable)
        places_others = any(OTHERS in tier for tier in statement.chain)
        return Rule(statement, variable, parents, self.guard(written), tuple(tiers), places_others, irrespective)

    def domains(self) -> tuple[Domain, ...]:
        domains = [
            Domain(variable, values[: kept.bit_length()], 0, ())
            for variable, values, kept in zip(self.theory.variables, self.values, self.kept, strict=True)
        ]
        for statement in self.theory.statements:
            variable = self.index[statement.variable]
            domain, chain = domains[variable], statement.chain
            if statement.order and statement.order not in domain.orders:
                domains[variable] = replace(domain, orders=(*domain.orders, statement.order))
            place = next((n for n, tier in enumerate(chain) if OTHERS in tier), len(chain))
            if disliked := union(self.mask(statement.variable, tier) for tier in chain[place + 1 :]):
                domains[variable] = replace(domain, disliked=domain.disliked | disliked)
        for domain in domains:
            if not domain.values and not domain.orders:
                raise InputError(
                    f"`{domain.name}` has no listed value, so the closed reading has no outcome",
                    domain.variable.span,
                    hint="list its values with `in {…}`, or use the open reading",
                )
        return tuple(domains)
