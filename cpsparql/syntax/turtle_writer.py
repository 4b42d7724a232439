"""Write a theory as Turtle in the lite ontology, with our own terms for what that cannot say."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise

from cpsparql.syntax import vocabulary
from cpsparql.theory.model import (
    ITEM,
    NO,
    YES,
    Extreme,
    Order,
    Range,
    Statement,
    Test,
    Theory,
    Value,
    Variable,
    value_key,
)
from cpsparql.theory.patterns import Path, Pattern, path_text
from cpsparql.theory.terms import Iri, Literal, Names, quote

Properties = list[tuple[str, str]]


def write_lite(theory: Theory) -> str:
    writer = TurtleWriter(theory, "cpl", vocabulary.LITE)
    return writer.document(writer.descriptions())


def _inline(properties: Properties) -> str:
    return f"[ {' ; '.join(f'{name} {value}' for name, value in properties)} ]"


class TurtleWriter:
    """Individuals are named after their variables. A generated name has a dot, which no variable's has."""

    def __init__(self, theory: Theory, prefix: str, namespace: str) -> None:
        self.theory, self.cpt = theory, prefix
        self.own = {prefix: namespace, "cps": vocabulary.OWN, "": vocabulary.INDIVIDUALS}
        self.names = Names(pair for pair in theory.prefixes if pair[0] not in self.own and pair[0].isascii())
        self.values: dict[str, dict[Hashable, Value]] = {
            variable.name: {YES: YES, NO: NO} if variable.has else {} for variable in theory.variables
        }
        for name, value, _ in theory.mentions:
            self.values[name].setdefault(value_key(value), value)
        self._numbers = {name: {key: n for n, key in enumerate(keys, 1)} for name, keys in self.values.items()}
        # Filled by `descriptions`: the node of each condition, and the nodes of each statement.
        self.conditions: dict[tuple[Test, ...], str] = {(): ""}
        self.links: list[list[str]] = []
        self._parts: list[tuple[str, Properties]] = []

    def _part(self, properties: Properties) -> str:
        """A node with a name. The OWL API, and so Protégé, may drop the literals of a blank one."""
        self._parts.append((f":the.part{len(self._parts) + 1}", properties))
        return self._parts[-1][0]

    def document(self, descriptions: Iterable[tuple[str, Properties]]) -> str:
        blocks = [
            subject + " " + " ;\n  ".join(f"{name} {value}" for name, value in properties if value) + " ."
            for subject, properties in [*descriptions, *self._parts]
        ]
        prefixes = self.own | dict(sorted(self.names.used.items()))
        return "\n\n".join(["\n".join(f"@prefix {p}: <{iri}> ." for p, iri in prefixes.items()), *blocks]) + "\n"

    def individual(self, name: str) -> str:
        return f":{name}" if name.isascii() else f"<{vocabulary.INDIVIDUALS}{name}>"

    def variables(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.individual, names))

    def value_name(self, variable: str, value: Value) -> str:
        """Empty for a value that the theory does not mention."""
        number = self._numbers[variable].get(value_key(value))
        return f"{variable}.value{number}" if number else ""

    def value_nodes(self, variable: str, values: Iterable[Value]) -> str:
        return self.variables(dict.fromkeys(self.value_name(variable, value) for value in values))

    def descriptions(self) -> Iterator[tuple[str, Properties]]:
        yield self.individual(vocabulary.HEAD), self.head()
        for variable in self.theory.variables:
            yield self.individual(variable.name), self.variable(variable)
            for value in self.values[variable.name].values():
                yield self.value_nodes(variable.name, [value]), self.value(variable, value)
        conditions = self.conditions
        for number, statement in enumerate(self.theory.statements, 1):
            if statement.condition not in conditions:
                conditions[statement.condition] = f":condition.{len(conditions)}"
                yield conditions[statement.condition], self.condition(statement.condition)
            links = dict(self.preferences(f":preference.{number}", statement, conditions[statement.condition]))
            self.links.append(list(links))
            yield from links.items()

    def head(self) -> Properties:
        requirements = self.theory.requirements
        properties = [
            ("a", "cps:Theory"),
            ("cps:formatVersion", str(vocabulary.FORMAT_VERSION)),
            ("cps:item", quote(requirements.item) if requirements.item != ITEM else ""),
            ("cps:per", quote(" ".join(requirements.groups)) if requirements.groups else ""),
            ("cps:where", self.source(requirements.pattern) if requirements.pattern else ""),
        ]
        for priority in self.theory.priorities:
            tiers = [
                ("cps:tier", self._part([("cps:position", str(n)), ("cps:variable", self.variables(tier))]))
                for n, tier in enumerate(priority.tiers, 1)
            ]
            properties.append(("cps:priority", _inline(tiers)))
        for n, tie in enumerate(self.theory.tie_breaks, 1):
            parts = [
                ("cps:position", str(n)),
                *self.order(Extreme(tie.highest)),
                ("cps:path", self.source(tie.path)),
            ]
            properties.append(("cps:thenBy", self._part(parts)))
        return properties

    def source(self, source: Path | Pattern) -> str:
        """In full IRIs, since tools that rewrite Turtle drop the prefixes that only strings use."""
        return quote(source.text(Names()) if isinstance(source, Pattern) else path_text(source, Names()))

    def variable(self, variable: Variable) -> Properties:
        values, source = self.values[variable.name].values(), variable.source
        properties = [
            ("a", f"{self.cpt}:Variable"),
            (f"{self.cpt}:bound", "false" if variable.has else "true"),
            (f"{self.cpt}:variableDomain", self.value_nodes(variable.name, values)),
            ("cps:target", self.names.term(variable.target) if variable.target else ""),
        ]
        if not (values and isinstance(source, Iri)):
            properties.append(("cps:pattern" if isinstance(source, Pattern) else "cps:path", self.source(source)))
        if grid := variable.grid:
            properties += [*self.bounds(grid.low, grid.high), ("cps:step", self.names.term(grid.step))]
        return properties

    def bounds(self, low: Literal | None, high: Literal | None) -> Properties:
        return [(name, self.names.term(end)) for name, end in (("cps:low", low), ("cps:high", high)) if end]

    def value(self, variable: Variable, value: Value) -> Properties:
        properties = [("a", f"{self.cpt}:Value")]
        if isinstance(variable.source, Iri):
            properties.append((f"{self.cpt}:attribute", self.names.term(variable.source)))
        if named := next((named for named in variable.named if named.name == value), None):
            return [*properties, ("cps:name", quote(named.name))] + [
                ("cps:range", self._part(self.bounds(member.low, member.high)))
                if isinstance(member, Range)
                else ("cps:member", self.names.term(member))
                for member in named.members
            ]
        if value in (YES, NO):
            spelled = self.individual(f"{variable.name}.{str(value).title()}")
        else:
            spelled = f"cps:{value}" if isinstance(value, str) else self.names.term(value)
        return [*properties, (f"{self.cpt}:value", spelled)]

    def condition(self, tests: tuple[Test, ...]) -> Properties:
        properties = [("a", f"{self.cpt}:Condition")]
        for test in tests:
            values = self.value_nodes(test.variable, test.values)
            if test.negated or len(test.values) > 1:
                properties.append(("cps:test", _inline([("cps:noneOf" if test.negated else "cps:anyOf", values)])))
            else:
                properties.append((f"{self.cpt}:contains", values))
        return properties

    def order(self, order: Order) -> Properties:
        if isinstance(order, Extreme):
            return [("cps:order", "cps:highest" if order.highest else "cps:lowest")]
        return [("cps:order", "cps:between"), *self.bounds(order.low, order.high)]

    def preferences(self, name: str, statement: Statement, condition: str) -> Iterator[tuple[str, Properties]]:
        cpt, variable = self.cpt, ("cps:variable", self.individual(statement.variable))
        tiers = [self.value_nodes(statement.variable, tier) for tier in statement.chain]
        links = [[(f"{cpt}:prefer", better), (f"{cpt}:over", worse)] for better, worse in pairwise(tiers)]
        if not links:
            links = [
                [
                    variable,
                    *(self.order(statement.order) if statement.order else [(f"{cpt}:prefer", tiers[0])]),
                ]
            ]
        nodes = [name, *(f"{name}.{n}" for n in range(2, len(links) + 1))]
        for node, previous, link in zip(nodes, ["", *nodes], links, strict=False):
            yield (
                node,
                [
                    ("a", f"{cpt}:Preference"),
                    ("cps:continues", previous),
                    (f"{cpt}:given", condition),
                    ("cps:otherwise", "true" * statement.otherwise),
                    *link,
                    (f"{cpt}:irrespectiveOf", self.variables(statement.irrespective)),
                    ("cps:irrespectiveOfAll", "true" * statement.irrespective_of_all),
                ],
            )
