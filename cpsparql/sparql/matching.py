"""The patterns that say which items there are, and which have a value. Both back ends send these."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property

from cpsparql.sparql.algebra import (
    Bind,
    Element,
    Expression,
    Filter,
    Group,
    Scope,
    Select,
    Triple,
    Values,
    any_of,
    call,
    chained,
)
from cpsparql.sparql.literals import Lexical
from cpsparql.theory.bitsets import bits
from cpsparql.theory.core import Domain
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.model import ITEM, MISSING, VALUE, Range, Theory, Variable
from cpsparql.theory.patterns import Path, Pattern, Var, first_steps, may_be_empty
from cpsparql.theory.terms import Iri, Literal

ANY_VALUE = -1  # in place of a value's number: the item has some value
NO_GROUP = Iri("urn:cpsparql:no-group")
RESULT_COLUMNS = (ITEM, "score", "level")


@dataclass(frozen=True)
class Match:
    """A pattern about an item. A dependent one reads the variables of the requirements, so it follows them."""

    elements: tuple[Element, ...]
    dependent: bool = False


def _bound(variable: Var) -> Filter:
    """Virtuoso's compiler fails on a bare BOUND that it can prove true."""
    return Filter(call("IF", call("BOUND", variable), 1, 0))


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
        self.group_columns = [self.variable(name) for name in requirements.groups]
        # Items without a group make up one group. Left unbound, its variable would join with every other.
        self._optional = bool(requirements.pattern and requirements.pattern.may_leave_unbound)
        self.groups = [self.scope.fresh(f"{g.name}_key") if self._optional else g for g in self.group_columns]
        self.keys = [*self.groups, self.item]
        self._any = self.scope.fresh("any")
        self._helper = cache(self.scope.fresh)  # Each match is a group of its own, so they share these names.

    def lexical(self) -> Lexical:
        return Lexical(self.value, self._helper)

    def passing(self, source: Path | Pattern, lexical: Lexical, test: Expression) -> Match:
        """The values that pass a test, which `lexical` has made."""
        values = self.values(source)
        return Match((values.elements[0], *lexical.binds, Filter(test)), values.dependent)

    def measured(self, source: Path | Pattern, lexical: Lexical, test: Expression, measure: Bind) -> Select:
        """The keys of each item, with the measure of each of its values that pass the test.

        Virtuoso would unfold each BIND into every use of it, and so read one date dozens of times. DISTINCT stops it.
        """
        checks = [bind for bind in lexical.binds if bind.variable in lexical.checked]
        fields = [bind for bind in lexical.binds if bind.variable in lexical.fields]
        rest = [bind for bind in lexical.binds if bind not in checks + fields]
        kept = [*self.keys, self.value, *lexical.checked]
        rows = Select(kept, [*self.requirements, self.values(source).elements[0], *checks, Filter(test)], distinct=True)
        if rest:
            rows, fields = Select([*kept, *lexical.fields], [rows, *fields], distinct=True), []
        return Select([*self.keys, measure.variable], [rows, *fields, *rest, measure], distinct=True)

    def variable(self, name: str) -> Var:
        return Var(self.renamed.get(name, name))

    @cached_property
    def alternatives(self) -> list[list[Element]]:
        """An item is whatever meets one of these."""
        if pattern := self.theory.requirements.pattern:
            where: list[Element] = [Group([pattern.renamed(lambda name: self.variable(name).name)])]
            keys = [
                Bind(call("COALESCE", g, NO_GROUP), key) for g, key in zip(self.group_columns, self.groups, strict=True)
            ]
            return [[Group([*where, *keys, _bound(self.item)])] if self._optional else where]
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
        return Match((pattern,) if yes_no else (pattern, _bound(self.value)), dependent=True)

    def one_of(self, variable: Variable, members: tuple[Iri | Literal | Range, ...]) -> list[Match]:
        """The item has one of the members exactly if one of these matches."""
        source, lexical = variable.source, self.lexical()
        iris = [member for member in members if isinstance(member, Iri)]
        tests = [
            lexical.within(member) if isinstance(member, Range) else lexical.equals(member)
            for member in members
            if not isinstance(member, Iri)
        ]
        values, matches = self.values(source), []
        if iris and isinstance(source, Pattern):
            # By text, because Virtuoso's compiler fails on `=` with a variable that a BIND has renamed.
            texts = (call("STR", iri) for iri in iris)
            tests.insert(0, call("&&", call("isIRI", self.value), call("IN", lexical.text, *texts)))
        elif len(iris) == 1 and not isinstance(source, Pattern):
            matches.append(Match((Triple(self.item, source, iris[0]),)))
        elif iris:
            matches.append(Match((Values([self.value], [[iri] for iri in iris]), *values.elements)))
        if tests:
            matches.append(self.passing(source, lexical, chained("||", tests)))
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
