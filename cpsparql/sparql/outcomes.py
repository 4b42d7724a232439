"""An item's best outcome as expressions: the inputs of the circuit, and the back end that reads it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import combinations
from math import prod

from cpsparql.sparql.algebra import Expression, Values
from cpsparql.sparql.arithmetic import Arithmetic, too_large
from cpsparql.sparql.deciding import Contexts
from cpsparql.sparql.matching import ANY_VALUE, Matcher
from cpsparql.sparql.observing import Observer
from cpsparql.sparql.ordered import Stepped
from cpsparql.theory.accept import Accepted
from cpsparql.theory.bitsets import bits
from cpsparql.theory.core import Domain, order_of
from cpsparql.theory.model import MISSING, OTHER, Order, Value
from cpsparql.theory.terms import Iri

_TRIALS = 5_000  # rows for one item, where several of its values must be tried


def value_name(domain: Domain, number: int) -> str:
    """A hint for the name of a SPARQL variable."""
    value: Value = "any" if number == ANY_VALUE else domain.values[number]
    text = value if isinstance(value, str) else value.value
    return f"{domain.name}_{re.split('[#/:]', text)[-1] if isinstance(value, Iri) else text}"


class Flags:
    """Which values of a listed variable an item takes, by rules 1 and 6."""

    def __init__(self, domain: Domain, observer: Observer) -> None:
        self.domain, self.arithmetic = domain, observer.arithmetic
        self.found = {
            number: observer.flag(domain.variable.source, matches, value_name(domain, number))
            for number, matches in observer.matcher.observations(domain).items()
        }

    def first(self, preferred: Sequence[int], result: Callable[[int], Expression]) -> Expression:
        """`result` of the first of the values that the item takes."""
        domain, select = self.domain, self.arithmetic.select

        def fallback(has_value: bool) -> Expression:
            taken = domain.matches(0, has_value)
            return result(taken.bit_length() - 1 if taken else preferred[-1])  # Such items are left out.

        expression = select(self.found.get(ANY_VALUE, 1), fallback(True), fallback(False))
        observed = [value for value in preferred if domain.observed >> value & 1]
        observed.sort(key=lambda value: not domain.disliked >> value & 1)
        for value in reversed(observed):
            expression = select(self.found[value], result(value), expression)
        return expression

    def takes(self, value: int) -> Expression:
        domain, arithmetic = self.domain, self.arithmetic
        if not domain.observed >> value & 1:
            fallen_to = self.first(range(len(domain.values)), lambda taken: int(taken == value))
            return arithmetic.select(self.takes_any, fallen_to, 0)
        overruling = (
            [] if domain.disliked >> value & 1 else [self.found[v] for v in bits(domain.disliked & domain.observed)]
        )
        return arithmetic.select(arithmetic.any(overruling), 0, self.found[value])

    @property
    def takes_any(self) -> Expression:
        if self.domain.variable.has or self.domain.mask(OTHER):
            return 1
        flags = [self.found[value] for value in bits(self.domain.observed)]
        if self.domain.mask(MISSING):
            flags.append(self.arithmetic.select(self.found[ANY_VALUE], 0, 1))
        return self.arithmetic.any(flags)


Pick = Callable[[Sequence[int], Callable[[int], Expression]], Expression]


class Outcome:
    """The circuit's algebra over SPARQL expressions. A subclass says how each variable gets its value."""

    def __init__(self, core: Accepted, arithmetic: Arithmetic) -> None:
        self.core, self.arithmetic = core, arithmetic
        self.constant, self.add, self.multiply = arithmetic.constant, arithmetic.add, arithmetic.multiply
        self.sizes = [len(domain.values) for domain in core.domains]
        self.picks: dict[int, Pick] = {}
        self.weights: dict[int, Expression] = {}
        self._orders: dict[int, Contexts[list[int]]] = {}
        self._tests: dict[tuple[int, int], Expression] = {}

    def local_orders(self, variable: int) -> Contexts[list[int]]:
        if variable not in self._orders:
            self._orders[variable] = Contexts(
                self.core.rules_on[variable],
                lambda rules: self.core.local_order(variable, rules),
                self.arithmetic,
            )
        return self._orders[variable]

    def of_value(self, variable: int, result: Callable[[list[int], int], Expression]) -> Expression:
        """`result` of the local order and the value, for the value that the outcome has."""

        def leaf(beats: list[int]) -> Expression:
            preferred = sorted(range(len(beats)), key=lambda value: -beats[value].bit_count())
            return self.picks[variable](preferred, lambda value: result(beats, value))

        return self.local_orders(variable).expression(leaf, self.choose)

    def weight(self, variable: int) -> Expression:
        if variable not in self.weights:
            self.weights[variable] = self.of_value(variable, lambda beats, value: beats[value].bit_count())
        return self.arithmetic.named(self.weights[variable], f"{self.core.domains[variable].name}_beats")

    def choose(self, variable: int, values: int, then: Expression, otherwise: Expression) -> Expression:
        domain = self.core.domains[variable]
        if values & 1 << len(domain.values) - 1:  # One flag serves a test and its negation.
            values, then, otherwise = domain.everything & ~values, otherwise, then
        if (variable, values) not in self._tests:
            test = self.of_value(variable, lambda _, value: values >> value & 1)
            name = "_or_".join(value_name(domain, value) for value in bits(values))
            self._tests[variable, values] = self.arithmetic.named(test, f"given_{name}")
        return self.arithmetic.select(self._tests[variable, values], then, otherwise)

    def one_hot(self, flags: Sequence[Expression]) -> Pick:
        """For a variable of whose flags exactly one is set."""

        def pick(_: Sequence[int], result: Callable[[int], Expression]) -> Expression:
            results = [result(value) for value in range(len(flags))]
            if all(isinstance(each, int) for each in results) and not self.arithmetic.engine.branches:
                total: Expression = 0
                for flag, each in zip(flags, results, strict=True):
                    total = self.add(total, self.multiply(each, flag))
                return results[0] if len(set(results)) == 1 else total
            expression = results[-1]
            for flag, each in zip(flags[-2::-1], results[-2::-1], strict=True):
                expression = self.arithmetic.select(flag, each, expression)
            return expression

        return pick

    def ordered_weight(self, variable: int, beaten: dict[Order, Expression]) -> None:
        orders = Contexts(self.core.rules_on[variable], order_of, self.arithmetic)
        self.weights[variable] = orders.expression(lambda order: beaten[order] if order else 0, self.choose)

    def score(self) -> Expression:
        engine = self.arithmetic.engine
        if prod(self.sizes) > engine.largest_integer:
            raise too_large(engine, f"its scores may pass 2^{(engine.largest_integer + 1).bit_length() - 1}")
        for variable in self.core.parents_first:  # so that the query reads in this order
            self.weight(variable)
        return self.core.circuit.score(self, self.sizes)


class BestOutcome(Outcome):
    """Takes an item's best value where the local order decides, and tries each of them where it does not."""

    def __init__(self, core: Accepted, matcher: Matcher, observer: Observer, every: bool = False) -> None:
        """With `every`, all values that no other beats are tried, and not just those that can score best."""
        super().__init__(core, observer.arithmetic)
        self._every = every
        self.trials: list[tuple[Values, list[Expression]]] = []  # the values to try, and whether the item has each
        self.conditions: list[Expression] = []
        self.flags = {n: Flags(domain, observer) for n, domain in enumerate(core.domains) if not domain.orders}
        self.stepped = {n: Stepped(domain, matcher) for n, domain in enumerate(core.domains) if domain.orders}
        rows = 1
        for variable in core.parents_first:
            domain = core.domains[variable]
            if variable in self.stepped:
                self._ordered(variable, observer)
                continue
            self.conditions.append(self.arithmetic.named(self.flags[variable].takes_any, f"{domain.name}_listed"))
            if self._undecided(variable):
                rows *= len(domain.values)
                self._try_each(variable, matcher)
            else:
                self.picks[variable] = self.flags[variable].first
        if rows > _TRIALS:
            raise too_large(self.arithmetic.engine, f"it would try {rows:,} combinations of values for each item")
        self.conditions = [condition for condition in self.conditions if condition != 1]

    def _undecided(self, variable: int) -> bool:
        """Whether an item can have two values that are not compared, and that conditions tell apart."""
        domain = self.core.domains[variable]
        likeness = range(len(domain.values)) if self._every else self.core.likeness[variable]
        rivals = [
            (a, b)
            for a, b in combinations(bits(domain.observed), 2)
            if likeness[a] != likeness[b] and domain.disliked >> a & 1 == domain.disliked >> b & 1
        ]
        orders = self.local_orders(variable).readings
        return any(not (beats[a] >> b | beats[b] >> a) & 1 for beats in orders for a, b in rivals)

    def _try_each(self, variable: int, matcher: Matcher) -> None:
        domain = self.core.domains[variable]
        numbers = range(len(domain.values))
        tried = [matcher.scope.fresh(f"try_{value_name(domain, number)}") for number in numbers]
        values = Values(tried, [[int(row == column) for column in numbers] for row in numbers])
        self.picks[variable] = self.one_hot(tried)
        named, takes = self.arithmetic.named, self.flags[variable].takes
        self.trials.append((values, [named(takes(n), f"takes_{value_name(domain, n)}") for n in numbers]))

    def _ordered(self, variable: int, observer: Observer) -> None:
        domain, stepped, closed = self.core.domains[variable], self.stepped[variable], self.core.closed
        # One more than the values beaten: `other` is beaten too, and 0 is left to mean no value.
        lookups = {
            f"{domain.name}_order{n}": stepped.lookup(stepped.scale.beats[o], 1) for n, o in enumerate(domain.orders, 1)
        }
        totals = observer.greatest([stepped.rows], lookups, 0)
        self.sizes[variable] = stepped.scale.size + (not closed)
        self.ordered_weight(variable, {o: self.add(t, -closed) for o, t in zip(domain.orders, totals, strict=True)})
        if closed:
            self.conditions.append(totals[0])
