"""The patterns that say which items there are, and which have a value. Both back ends send these."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from cpsparql.sparql.algebra import Element, Filter, Group, Scope, Triple, Values, any_of, call, chained
from cpsparql.sparql.literals import Lexical
from cpsparql.theory.bitsets import bits
from cpsparql.theory.core import Domain
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.model import ITEM, MISSING, VALUE, Range, Theory, Variable
from cpsparql.theory.patterns import Path, Pattern, Var, first_steps, may_be_empty
from cpsparql.theory.terms import Iri, Literal

ANY_VALUE = -1  # in place of a value's number: the item has some value
RESULT_COLUMNS = (ITEM, "score", "level")


@dataclass(frozen=True)
class Match:
    """A pattern about an item. A dependent one reads the variables of the requirements, so it follows them."""

    elements: tuple[Element, ...]
    dependent: bool = False


class Matcher:
    """The user's variables keep their names, but for the ranked one, which is always ?item."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        requirements = theory.requirements
        written = {name for pattern, _ in theory.patterns() for name in pattern.variables}
        self.scope = Scope([*written - {VALUE}, *RESULT_COLUMNS])
        shared = requirements.pattern.variables if requirements.pattern else set()
        self._value_is_shared = VALUE in shared or VALUE in requirements.keys
        self.value = self.scope.fresh(VALUE)
        clashing = sorted((written & set(RESULT_COLUMNS)) | ({VALUE} if self._value_is_shared else set()))
        self.renamed = {name: self.scope.fresh(name).name for name in clashing} | {requirements.item: ITEM}
        self.item = Var(ITEM)
        self.groups = [self.variable(name) for name in requirements.groups]
        self.keys = [*self.groups, self.item]
        self._any = self.scope.fresh("any")

    def variable(self, name: str) -> Var:
        return Var(self.renamed.get(name, name))

    @cached_property
    def alternatives(self) -> list[list[Element]]:
        """An item is whatever meets one of these."""
        if pattern := self.theory.requirements.pattern:
            where: list[Element] = [Group([pattern.renamed(lambda name: self.variable(name).name)])]
            # A row that binds no item is no item. One that binds no group's variable is in a group of such.
            maybe = {"OPTIONAL", "UNION", "BIND", "UNDEF", "AS"}.intersection(str(t).upper() for t in pattern.tokens)
            return [[Group([*where, Filter(call("BOUND", self.item))])] if maybe else where]
        steps: list[Path] = []
        for source in [v.source for v in self.theory.variables] or [t.path for t in self.theory.tie_breaks]:
            steps += (
                source.properties_of(self.theory.requirements.item)
                if isinstance(source, Pattern)
                else first_steps(source)
            )
        if not steps:
            raise InputError("the theory does not say what to rank", hint="add `rank ?item where { … }`")
        return [[Triple(self.item, step, self._any)] for step in dict.fromkeys(steps)]

    @property
    def requirements(self) -> list[Element]:
        return any_of(self.alternatives)

    def implies_requirements(self, source: Path | Pattern) -> bool:
        """Whether whatever has a value here is an item."""
        if self.theory.requirements.pattern or isinstance(source, Pattern) or may_be_empty(source):
            return False
        return all([Triple(self.item, step, self._any)] in self.alternatives for step in first_steps(source))

    def values(self, source: Path | Pattern, yes_no: bool = False) -> Match:
        """Binds `self.value` to each value of the item."""
        if not isinstance(source, Pattern):
            return Match((Triple(self.item, source, self.value),))

        def rename(name: str) -> str:
            return self.value.name if name == VALUE and not yes_no else self.variable(name).name

        pattern = source.renamed(rename)
        return Match((pattern,) if yes_no else (pattern, Filter(call("BOUND", self.value))), dependent=True)

    def one_of(self, variable: Variable, members: tuple[Iri | Literal | Range, ...]) -> list[Match]:
        """The item has one of the members exactly if one of these matches."""
        source, lexical = variable.source, Lexical(self.value)
        iris = [member for member in members if isinstance(member, Iri)]
        tests = [
            lexical.within(member) if isinstance(member, Range) else lexical.equals(member)
            for member in members
            if not isinstance(member, Iri)
        ]
        values, matches = self.values(source), []
        if iris and isinstance(source, Pattern):
            tests.insert(0, call("IN", self.value, *iris))
        elif len(iris) == 1 and not isinstance(source, Pattern):
            matches.append(Match((Triple(self.item, source, iris[0]),)))
        elif iris:
            matches.append(Match((Values([self.value], [[iri] for iri in iris]), *values.elements)))
        if tests:
            matches.append(Match((*values.elements, Filter(chained("||", tests))), values.dependent))
        return matches

    def observations(self, domain: Domain) -> dict[int, list[Match]]:
        """What to ask the data about a listed variable, by the number of the value that each shows."""
        variable = domain.variable
        if variable.has:
            if variable.target:
                return {0: self.one_of(variable, (variable.target,))}
            return {0: [self.values(variable.source, yes_no=True)]}
        named = {named.name: named.members for named in variable.named}
        observations = {}
        for number in bits(domain.observed):
            value = domain.values[number]
            observations[number] = self.one_of(variable, named[value] if isinstance(value, str) else (value,))
        if domain.mask(MISSING):
            observations[ANY_VALUE] = [self.values(variable.source)]
        return observations
