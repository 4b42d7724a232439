"""Write a theory as Turtle in the full ontology: what is stated, its plain statements, and their closure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from itertools import count, pairwise, product

from pyoxigraph import Quad, RdfFormat, Store

from cpsparql.syntax import vocabulary
from cpsparql.syntax.closure import HINT, close
from cpsparql.syntax.rdf_terms import term_of
from cpsparql.syntax.turtle_writer import Properties, TurtleWriter, write_lite
from cpsparql.theory import limits
from cpsparql.theory.accept import Accepted
from cpsparql.theory.bitsets import bits
from cpsparql.theory.core import Domain
from cpsparql.theory.listed import count_outcomes, listed
from cpsparql.theory.model import Requirements, Theory
from cpsparql.theory.plain import Lowered, Plain, is_simple, plain_statements
from cpsparql.theory.terms import Iri, quote

_Facts = dict[str, dict[str, list[str]]]  # by subject and property


def write_full(core: Accepted, outcomes: bool = False) -> str:
    """With `outcomes`, it also lists each outcome for the pairwise query."""
    return FullGraph(listed(core)).turtle(outcomes)


def digest(theory: Theory, closed: bool) -> str:
    return sha256(f"{closed}{write_lite(replace(theory, prefixes=()))}".encode()).hexdigest()[:16]


def scoring_digest(core: Accepted) -> str:
    """Of all that the outcomes' scores depend on."""
    return digest(replace(core.theory, requirements=Requirements(), tie_breaks=()), core.closed)


def value_names(writer: TurtleWriter, domain: Domain) -> list[str]:
    """The name of each value's node. An ordered variable without a declared domain has none."""
    names = (
        writer.value_name(domain.name, value) or f"{domain.name}.{value if isinstance(value, str) else f'step{n}'}"
        for n, value in enumerate(domain.values, 1)
    )
    return [] if domain.orders else list(names)


class FullGraph:
    """Nodes by their Turtle names, in the order in which they are written."""

    def __init__(self, core: Accepted) -> None:
        self.core, self.writer = core, TurtleWriter(core.theory, "cpt", vocabulary.FULL)
        self.nodes: dict[str, Properties] = dict(self.writer.descriptions())
        self.variables = [self.writer.individual(domain.name) for domain in core.domains]
        self.values = [list(map(self.writer.individual, value_names(self.writer, d))) for d in core.domains]
        self.conditions = {
            frozenset(self.writer.value_nodes(test.variable, test.values) for test in tests): name
            for tests, name in reversed(self.writer.conditions.items())
            if all(map(is_simple, tests))
        }
        self._numbers = {kind: count(1) for kind in ("plain", "implied", "importance", "outcome")}
        self._numbers["condition"] = count(len(self.writer.conditions))

    def turtle(self, outcomes: bool = False) -> str:
        if outcomes:
            count_outcomes(self.core, limits.PAIRED_OUTCOMES, "outcomes to compare in pairs", "use `--emit ordering`")
        self._lower()
        store = Store()
        store.load(self.writer.document(self.nodes.items()), RdfFormat.TURTLE)
        self._add_closure(self._grouped(close(store)))
        for values in product(*self.values) if outcomes else ():
            self._add("outcome", [("a", "cps:Outcome"), ("cps:hasValue", ", ".join(values))])
        text = self.writer.document(self.nodes.items())
        limits.require(len(text.encode()), limits.THEORY_BYTES, "bytes in a full graph", hint=HINT)
        return text

    def _add(self, kind: str, properties: Properties) -> str:
        name = f":{kind}.{next(self._numbers[kind])}"
        self.nodes[name] = properties
        return name

    def _condition(self, values: list[str]) -> str:
        """One node for each set of values."""
        if (key := frozenset(values)) not in self.conditions:
            properties = [("a", "cpt:Condition, cps:Derived"), ("cpt:contains", ", ".join(values))]
            self.conditions[key] = self._add("condition", properties)
        return self.conditions[key]

    def _lower(self) -> None:
        lowered = plain_statements(self.core)
        pairs = sum(a.bit_count() * b.bit_count() for rule in self.core.rules for a, b in rule.pairs())
        limits.require(pairs, limits.DERIVED_FACTS, "pairs of values in a full graph", hint=HINT)
        self.nodes[self.writer.individual(vocabulary.HEAD)] += [
            ("cps:closed", str(self.core.closed).lower()),
            ("cps:digest", quote(scoring_digest(self.core))),
        ]
        for variable, domain in enumerate(self.core.domains):
            self._add_values(variable, domain)
        for each, links in zip(lowered, self.writer.links, strict=True):
            self._add_lowered(each, links)

    def _add_values(self, variable: int, domain: Domain) -> None:
        unstated = {n: v for n, v in zip(self.values[variable], domain.values, strict=False) if n not in self.nodes}
        self.nodes[self.variables[variable]].append(("cpt:variableDomain", ", ".join(unstated)))
        for node, value in unstated.items():
            self.nodes[node] = [("a", "cpt:Value, cps:Derived"), *self.writer.value(domain.variable, value)[1:]]

    def _add_lowered(self, lowered: Lowered, links: list[str]) -> None:
        rule = lowered.rule
        for link in [] if lowered.as_written else links:
            self.nodes[link].append(("cps:lowered", "true"))
        for parent in bits(lowered.hidden_parents):
            children = _some(self.variables, 1 << rule.variable | rule.irrespective)
            self.nodes[self.variables[parent]].append(("cps:parentOf", children))
        for plain in lowered.statements:
            self._add_plain(rule.variable, plain, links[0])

    def _add_plain(self, variable: int, plain: Plain, origin: str) -> None:
        condition = self._condition([self.values[tested][value] for tested, value in plain.condition])
        tiers = [_some(self.values[variable], tier) for tier in plain.tiers]
        links = [[("cpt:prefer", better), ("cpt:over", worse)] for better, worse in pairwise(tiers)]
        previous = ""
        for link in links or [[("cps:variable", self.variables[variable])]]:
            head = [("a", "cpt:Preference, cps:Derived"), ("cps:loweredFrom", origin), ("cps:continues", previous)]
            free = ("cpt:irrespectiveOf", _some(self.variables, plain.irrespective))
            previous = self._add("plain", [*head, ("cpt:given", condition), *link, free])

    def _grouped(self, quads: Iterable[Quad]) -> _Facts:
        def spelled(term: object) -> str:
            iri = term_of(term).value
            local = iri.removeprefix(vocabulary.INDIVIDUALS)
            return self.writer.individual(local) if local != iri else vocabulary.short_name(Iri(iri)) or iri

        facts: _Facts = defaultdict(lambda: defaultdict(list))
        for quad in quads:
            facts[spelled(quad.subject)][spelled(quad.predicate)].append(spelled(quad.object))
        return facts

    def _add_closure(self, facts: _Facts) -> None:
        """The rules name their nodes by hashes. Here they are sorted and numbered, and equal ones merged."""
        places = {node: place for place, node in enumerate(self.nodes)}
        names = list(self.nodes)
        contents = {name: sorted(map(places.__getitem__, values)) for values, name in self.conditions.items()}

        def objects(node: str, name: str) -> tuple[int, ...]:
            found = facts[node][name]
            if name in ("cpt:given", "cpt:hasCondition") and found:
                return tuple(contents.get(found[0]) or objects(found[0], "cpt:contains"))
            return tuple(sorted(map(places.__getitem__, found)))

        def spell(members: Iterable[int]) -> list[str]:
            return [names[place] for place in members]

        instances: dict[tuple[tuple[int, ...], ...], str] = {}
        for variable in self.variables:
            found = facts[variable]["cpt:conditionallyMoreImportantThan"]
            keys = sorted({(objects(n, "cpt:hasCondition"), objects(n, "cpt:hasLessImportantVariable")) for n in found})
            for condition, lower in (key for key in keys if key not in instances):
                instances[condition, lower] = self._add_instance(spell(condition), spell(lower))
            self.nodes[variable] += [
                ("cpt:moreImportantThan", ", ".join(spell(objects(variable, "cpt:moreImportantThan")))),
                ("cpt:conditionallyMoreImportantThan", ", ".join(instances[key] for key in keys)),
            ]
        implied = [node for node in list(facts) if facts[node]["cpt:prefer"]]
        for parts in sorted({tuple(objects(node, name) for name in _STATEMENT) for node in implied}):
            self._add_implied(map(spell, parts))

    def _add_instance(self, condition: list[str], lower: list[str]) -> str:
        parts = [("cpt:hasCondition", self._condition(condition)), ("cpt:hasLessImportantVariable", lower[0])]
        return self._add("importance", [("a", "cpt:InstanceOfRelativeImportance"), *parts])

    def _add_implied(self, parts: Iterator[list[str]]) -> None:
        better, worse, condition, free = parts
        properties = [("a", "cpt:Preference, cps:Derived, cps:Implied"), ("cpt:given", self._condition(condition))]
        properties += [("cpt:prefer", ", ".join(better)), ("cpt:over", ", ".join(worse))]
        self._add("implied", [*properties, ("cpt:irrespectiveOf", ", ".join(free))])


_STATEMENT = ("cpt:prefer", "cpt:over", "cpt:given", "cpt:irrespectiveOf")


def _some(nodes: list[str], mask: int) -> str:
    return ", ".join(nodes[n] for n in bits(mask))
