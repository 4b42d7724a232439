"""Values, conditions and chains in the words of the `.prefs` language."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from cpsparql.theory.bitsets import bits
from cpsparql.theory.core import Domain
from cpsparql.theory.model import OTHER, Chain, Extreme, Order, Test, Value
from cpsparql.theory.terms import INVISIBLE, Iri, Names

# Names with a comma are written as DBpedia has them, `Victoria,_British_Columbia`, or else in full.
_VALUE_LOCAL = re.compile(rf"""(?:[^\s<>{{}}|#",\\{INVISIBLE}]|,(?=_[^=]*$))*""")


class Spelling(Names):
    def value(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        return self.name(value.value) if isinstance(value, Iri) else self.term(value)

    def name(self, iri: str) -> str:
        return self.iri(iri, _VALUE_LOCAL)

    def values(self, values: Iterable[Value]) -> str:
        spelled = [self.value(value) for value in values]
        return spelled[0] if len(spelled) == 1 else "{" + ", ".join(spelled) + "}"

    def chain(self, chain: Chain) -> str:
        return " > ".join(map(self.values, chain))

    def order(self, order: Order) -> str:
        if isinstance(order, Extreme):
            return "highest" if order.highest else "lowest"
        if order.low == order.high:
            return f"around {self.term(order.low)}"
        return f"between {self.term(order.low)} and {self.term(order.high)}"

    def condition(self, tests: Iterable[Test]) -> str:
        def spell(test: Test) -> str:
            operator = ("!=", "not in") if test.negated else ("=", "in")
            return f"{test.variable} {operator[len(test.values) > 1]} {self.values(test.values)}"

        return " and ".join(map(spell, tests))

    def context(self, domains: tuple[Domain, ...], context: Mapping[int, int]) -> str:
        """Sets of values as a condition, negated where that avoids `other`."""
        tests = []
        for variable, mask in context.items():
            domain = domains[variable]
            negated = bool(mask & domain.mask(OTHER)) and mask.bit_count() > 1
            if mask != domain.everything:
                shown = domain.everything & ~mask if negated else mask
                tests.append(Test(domain.name, tuple(domain.values[n] for n in bits(shown)), negated))
        return self.condition(tests)
