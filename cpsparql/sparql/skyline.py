"""The undominated items as a query (rule 8).

Items that match the same values share a profile, and profiles are compared in place of items.
"""

from __future__ import annotations

from collections.abc import Sequence

from cpsparql.sparql.algebra import Bind, Call, Element, Expression, Group, Select, call, cast
from cpsparql.sparql.arithmetic import Arithmetic, Program
from cpsparql.sparql.deciding import Contexts
from cpsparql.sparql.matching import Matcher
from cpsparql.sparql.observing import Observer
from cpsparql.sparql.outcomes import BestOutcome
from cpsparql.theory.accept import Accepted
from cpsparql.theory.bitsets import bits
from cpsparql.theory.core import order_of
from cpsparql.theory.model import Order
from cpsparql.theory.patterns import Var

_Column = tuple[int, Order | None]  # a variable's value, or how many values that beats under an order


class Skyline:
    """`profile` and `values` are read from the item's row; `undominated` then finds the profiles to keep."""

    def __init__(self, core: Accepted, matcher: Matcher, observer: Observer, outcome: BestOutcome) -> None:
        self.core, self.matcher, self._outcome = core, matcher, outcome
        self.values = [
            outcome.arithmetic.named(outcome.of_value(n, lambda _, value: value), f"{core.domains[n].name}_value")
            for n in outcome.flags
        ]
        parts: list[Expression] = [call("STR", word) for word in observer.words]
        for variable, stepped in outcome.stepped.items():
            name, size = core.domains[variable].name, stepped.scale.size
            ends = {f"{name}_last": stepped.lookup(range(size), 1), f"{name}_first": stepped.lookup(range(size, 0, -1))}
            last, first = observer.greatest([stepped.rows], ends, 0)
            # An item with several values is a profile of its own.
            own = call("CONCAT", call("STR", matcher.item), call("COALESCE", call("LANG", matcher.item), ""))
            parts.append(call("IF", call(">", call("+", last, first), size + 1), own, call("STR", last)))
        self.profile = call("CONCAT", "", *(piece for part in parts for piece in (part, " ")))

    def undominated(
        self, rows: Sequence[Element], groups: Sequence[Var], profile: Var, values: Sequence[Expression]
    ) -> Select:
        fresh = self.matcher.scope.fresh
        # rdflib's arithmetic gives decimals, and its IN takes none for an integer.
        columns: dict[_Column, Expression] = {
            (n, None): cast("integer", value) for n, value in zip(self._outcome.flags, values, strict=True)
        }
        where: list[Element] = [Group(rows)]
        for variable in self._outcome.stepped:
            where.append(self._steps(variable, columns))
        sides = [{key: fresh(f"{side}_{self.core.domains[key[0]].name}") for key in columns} for side in ("a", "b")]
        rival, owner, lost = map(fresh, ("rival", "owner", "lost"))
        engine = self._outcome.arithmetic.engine
        outcomes = [
            Select([*groups, Bind(profile, who), *map(Bind, columns.values(), side.values())], where, distinct=True)
            for who, side in zip((rival, owner), sides, strict=True)
        ]
        arithmetic, pair, beaten = Arithmetic(engine), [*groups, owner, rival], fresh("beaten")
        program = Program(arithmetic, self.matcher.scope, [_Dominance(self.core, arithmetic, *sides).flag()])
        each = [*pair, *sides[1].values()]
        compared = program.after(
            list(map(engine.fenced, outcomes)), each, "Whether outcome a dominates outcome b, by Theorem 2"
        )
        by_outcome = Select([*each, Bind(call("MAX", program.results[0]), beaten)], compared, group_by=each)
        by_rival = Select([*pair, Bind(call("MIN", beaten), lost)], [by_outcome], group_by=pair)
        unbeaten = call("=", call("MAX", lost), 0)
        return Select([*groups, Bind(owner, profile)], [by_rival], group_by=[*groups, owner], having=unbeaten)

    def _steps(self, variable: int, columns: dict[_Column, Expression]) -> Element:
        """Each value of an ordered variable, counted from 1; `other` is 0."""
        matcher, stepped = self.matcher, self._outcome.stepped[variable]
        tables: dict[Order | None, Sequence[int]] = {None: range(stepped.scale.size)}
        tables.update(stepped.scale.beats.items())
        binds = [Bind(stepped.lookup(table, 1), matcher.scope.fresh("step")) for table in tables.values()]
        for order, bind in zip(tables, binds, strict=True):
            columns[variable, order] = call("COALESCE", bind.variable, 0)
        where: list[Element] = [stepped.rows, *binds]
        keys = matcher.keys
        return Group([Select([*keys, *(bind.variable for bind in binds)], where, distinct=True)], "OPTIONAL")


class _Dominance:
    def __init__(self, core: Accepted, arithmetic: Arithmetic, a: dict[_Column, Var], b: dict[_Column, Var]) -> None:
        self.core, self.arithmetic, self.a, self.b = core, arithmetic, a, b

    def _flag(self, operator: str, *operands: Expression) -> Call:
        """Not by a cast, which rdflib cannot do on a boolean."""
        return self.arithmetic.make("IF", self.arithmetic.make(operator, *operands), 1, 0)

    def _among(self, value: Var, values: int) -> Expression:
        numbers = list(bits(values))
        return self._flag("IN" if len(numbers) > 1 else "=", value, *numbers) if numbers else 0

    def _choose(self, variable: int, values: int, then: Expression, otherwise: Expression) -> Expression:
        return self.arithmetic.select(self._among(self.a[variable, None], values), then, otherwise)

    def _better(self, variable: int) -> Expression:
        core, rules = self.core, self.core.rules_on[variable]

        def listed(beats: list[int]) -> Expression:
            result: Expression = 0
            for value, beaten in enumerate(beats):
                result = self._choose(variable, 1 << value, self._among(self.b[variable, None], beaten), result)
            return result

        def ordered(order: Order | None) -> Expression:
            return self._flag(">", self.a[variable, order], self.b[variable, order]) if order else 0

        if core.domains[variable].orders:
            better = Contexts(rules, order_of, self.arithmetic).expression(ordered, self._choose)
        else:
            orders = Contexts(rules, lambda holding: core.local_order(variable, holding), self.arithmetic)
            better = orders.expression(listed, self._choose)
        return self.arithmetic.named(better, f"better_{core.domains[variable].name}")

    def flag(self) -> Expression:
        arithmetic, variables = self.arithmetic, range(len(self.core.domains))
        better = list(map(self._better, variables))

        def dominates(below: list[int]) -> Expression:
            result = arithmetic.any(better)
            for variable in variables:
                same = self._flag("=", self.a[variable, None], self.b[variable, None])
                uppers = [better[upper] for upper in variables if upper == variable or below[upper] >> variable & 1]
                result = arithmetic.select(arithmetic.any([same, *uppers]), result, 0)
            return result

        rules = [rule for rule in self.core.rules if rule.irrespective]
        return Contexts(rules, self.core.importance, arithmetic).expression(dominates, self._choose)
