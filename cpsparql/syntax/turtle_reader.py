"""Read a theory from RDF in the lite or the full ontology."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from pyoxigraph import RdfFormat

from cpsparql.syntax import vocabulary
from cpsparql.syntax.fragments import read_pattern
from cpsparql.syntax.prefs_reader import read_path
from cpsparql.syntax.triples import Fact, Triples, local_name
from cpsparql.syntax.vocabulary import short_name
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, Span, did_you_mean
from cpsparql.theory.model import (
    ITEM,
    MISSING,
    NO,
    OTHER,
    OTHERS,
    YES,
    Extreme,
    Grid,
    NamedValue,
    Near,
    Order,
    Priority,
    Range,
    Requirements,
    Statement,
    Test,
    Theory,
    TieBreak,
    Value,
    Variable,
    value_key,
)
from cpsparql.theory.patterns import Path, Pattern
from cpsparql.theory.terms import PREFIXES, Blank, Iri, Literal, Term
from cpsparql.theory.validate import validate

T = TypeVar("T")
_SPECIAL = {f"cps:{name}": name for name in (OTHER, OTHERS, MISSING)}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_NOT_NAMES = re.compile(r"(?i)prefer|given|let|otherwise|irrespective|all")


def read_rdf(text: str, name: str, rdf_format: RdfFormat = RdfFormat.TURTLE) -> Theory:
    whole = Span.whole(name, text)
    return validate(_Reader(Triples(whole, rdf_format)).theory(whole))


class _Reader:
    def __init__(self, triples: Triples) -> None:
        self.graph = triples
        self.prefixes = PREFIXES | triples.prefixes
        self.variables: dict[Term, str] = {}
        self.values: dict[Term, tuple[str, Value]] = {}

    def theory(self, whole: Span) -> Theory:
        graph = self.graph
        heads = graph.members("cps:Theory", "cps:formatVersion", "cps:where", "cps:priority", "cps:thenBy")
        if len(heads) > 1:
            raise InputError("a file holds one theory", *(graph.spans[head] for head in heads))
        head = heads[0] if heads else Blank("")
        version = graph.optional(head, "cps:formatVersion")
        if version and version.object.value != str(vocabulary.FORMAT_VERSION):
            raise InputError("this version of the format is unknown", version.span, hint="upgrade cpsparql")
        nodes = graph.members("cpt:Variable", "cpt:variableDomain")
        limits.require(len(nodes), limits.VARIABLES, "variables")
        variables = list(map(self.variable, nodes))
        theory = Theory(
            (),
            tuple(self.statements()),
            tuple(self.priority(fact) for fact in graph.every(head, "cps:priority")),
            tuple(map(self.tie_break, self.in_order(head, "cps:thenBy"))),
            self.requirements(head),
            tuple(self.prefixes.items()),
        )
        if theory.unfinished:
            hint = f"a preference has `prefer` and `over` from <{vocabulary.LITE}>"
            raise InputError("this theory states no preference", whole.at(0, 0), hint=hint)
        for condition in graph.derived_objects:
            graph.every(condition, "cpt:contains")
        graph.check_all_read()
        named = {(name, value_key(value)) for name, value, _ in theory.mentions}
        variables = [
            replace(v, listed=tuple(x for x in v.listed if (v.name, value_key(x)) not in named)) for v in variables
        ]
        return replace(theory, variables=tuple(variables))

    def requirements(self, head: Term) -> Requirements:
        where, item, per = (self.graph.optional(head, f"cps:{name}") for name in ("where", "item", "per"))
        names = [fact.object.value.replace("?", " ").split() if fact else [] for fact in (item, per)]
        if (item and len(names[0]) != 1) or (per and not where) or not re.fullmatch(r"\w*", "".join(names[0])):
            hint = "`item` is the name of one variable, and `per` needs a `where`"
            raise InputError("these requirements are incomplete", self.graph.spans[head], hint=hint)
        pattern, span = (self.pattern(where), where.span) if where else (None, None)
        return Requirements(pattern, names[0][0] if item else ITEM, tuple(names[1]), span)

    def embedded(self, fact: Fact, read: Callable[[str, str], T]) -> T:
        """Read a path or a pattern from a string, with errors that point into the file."""
        try:
            return read(fact.object.value, "")
        except InputError as error:
            fault = error.diagnostic
            word = "".join(span.text[span.start : span.end] for span in fault.spans[:1])
            raise InputError(f"in `{fact.name[4:]}`: {fault.reason}", fact.span.find(word), hint=fault.hint) from None

    def pattern(self, fact: Fact) -> Pattern:
        return self.embedded(fact, lambda text, name: read_pattern(Span.whole(name, text), self.prefixes))

    def path(self, fact: Fact) -> Path:
        if isinstance(fact.object, Iri):
            return fact.object
        if fact.name == "cpt:attribute":
            raise InputError("an `attribute` is the IRI of a property", fact.span)
        return self.embedded(fact, lambda text, name: read_path(text, name, self.prefixes))

    def flag(self, node: Term, name: str, default: bool = False) -> bool:
        fact = self.graph.optional(node, name)
        if fact and fact.object.value.lower() not in _BOOLEANS:
            raise InputError(f"`{name[4:]}` is true or false", fact.span)
        return _BOOLEANS[fact.object.value.lower()] if fact else default

    def term(self, fact: Fact) -> Iri | Literal:
        if isinstance(fact.object, Blank):
            raise InputError("a blank node matches nothing in the data", fact.span, hint="use an IRI or a literal")
        return fact.object

    def literal(self, fact: Fact) -> Literal:
        if not isinstance(fact.object, Literal):
            raise InputError(f"`{fact.name[4:]}` is a number or a date", fact.span)
        return fact.object

    def name(self, node: Term, default: str) -> str:
        """A name that `.prefs` can spell too."""
        fact = self.graph.optional(node, "cps:name")
        name = re.sub(r"[^\w-]", "_", fact.object.value if fact else default)
        return name if re.match(r"[^\W\d]", name) and not _NOT_NAMES.fullmatch(name) else "_" + name

    def variable(self, node: Term) -> Variable:
        graph, span = self.graph, self.graph.spans[node]
        domain = graph.every(node, "cpt:variableDomain")
        source = self.source(node, domain)
        name = self.name(node, local_name(source if isinstance(node, Blank) and isinstance(source, Iri) else node))
        while name in self.variables.values():
            name += "_"
        self.variables[node] = name
        variable = Variable(name, source, has=not self.flag(node, "cpt:bound", default=True), span=span)
        if variable.has and (target := graph.optional(node, "cps:target")):
            variable = replace(variable, target=self.term(target))
        if not variable.has and graph.optional(node, "cps:step"):
            bounds = (self.literal(graph.one(node, f"cps:{part}")) for part in ("low", "high", "step"))
            variable = replace(variable, grid=Grid(*bounds))
        limits.require(len(domain) - len(_SPECIAL), limits.VALUES, f"values of `{name}`", span)
        for fact in domain:
            if fact.object in self.values:
                raise InputError(f"{graph.show(fact.object)} is a value of two variables", fact.span)
            variable = self.with_value(variable, fact.object)
        return variable

    def source(self, node: Term, domain: list[Fact]) -> Path | Pattern:
        graph = self.graph
        for fact in domain:
            if fact.object not in graph.facts:
                spelled, known = graph.show(fact.object), graph.members("cpt:Value", "cpt:value")
                hint = did_you_mean(spelled, map(graph.show, known), "give it an `attribute` and a `value`")
                raise InputError(f"{spelled} is not described", fact.span.find(spelled), hint=hint)
        facts = [attribute for fact in domain for attribute in graph.every(fact.object, "cpt:attribute")]
        sources: dict[Path | Pattern, Fact] = {self.path(f): f for f in facts + graph.every(node, "cps:path")}
        sources |= {self.pattern(fact): fact for fact in graph.every(node, "cps:pattern")}
        if len(sources) != 1:
            raise InputError(
                f"{graph.show(node)} reads {'several properties' if sources else 'no property'}",
                *([fact.span for fact in sources.values()] or [graph.spans[node]]),
                hint="give all the values of a variable the same `attribute`",
            )
        return next(iter(sources))

    def with_value(self, variable: Variable, node: Term) -> Variable:
        graph = self.graph
        members: list[Iri | Literal | Range] = [self.term(fact) for fact in graph.every(node, "cps:member")]
        for fact in graph.every(node, "cps:range"):
            low, high = (graph.optional(fact.object, f"cps:{end}") for end in ("low", "high"))
            if not low and not high:
                raise InputError("a range has a `low` or a `high`", fact.span)
            members.append(Range(*(self.literal(end) if end else None for end in (low, high))))
        if members and not variable.has:
            named = NamedValue(self.name(node, local_name(node)), tuple(members))
            self.values[node] = variable.name, named.name
            return replace(variable, named=(*variable.named, named))
        fact = graph.one(node, "cpt:value")
        value: Value = _SPECIAL.get(short_name(fact.object)) or self.term(fact)
        if variable.has and not isinstance(value, str):
            value = self.yes_or_no(fact)
        self.values[node] = variable.name, value
        return variable if value in (YES, NO, OTHER, OTHERS) else replace(variable, listed=(*variable.listed, value))

    def yes_or_no(self, fact: Fact) -> str:
        text = fact.object.value
        if isinstance(fact.object, Literal) and text.lower() in _BOOLEANS:
            return YES if _BOOLEANS[text.lower()] else NO
        if ending := re.search(r"Yes$|No$|(?<![A-Za-z])(?i:yes|no)$", text):
            return ending[0].lower()
        raise InputError(
            "a `bound false` variable's values end in Yes or No, or are booleans",
            fact.span,
            hint="to compare actual values, write `bound true`",
        )

    def lookup(self, fact: Fact, known: dict[Term, T], what: str) -> T:
        if fact.object not in known:
            spelled = self.graph.show(fact.object)
            hint = did_you_mean(spelled, map(self.graph.show, known))
            raise InputError(f"{spelled} is not {what}", fact.span.find(spelled), hint=hint)
        return known[fact.object]

    def values_of(self, facts: list[Fact]) -> tuple[str, tuple[Value, ...]]:
        """The values that the facts point at, and their one variable."""
        found = [self.lookup(fact, self.values, "in any variable's `variableDomain`") for fact in facts]
        if len(names := sorted({name for name, _ in found})) > 1:
            raise InputError(f"these are values of both `{names[0]}` and `{names[1]}`", *(f.span for f in facts))
        return names[0], tuple(value for _, value in found)

    def condition(self, given: Fact) -> list[Test]:
        graph, tests = self.graph, []
        self.lookup(given, self.conditions, "a condition")
        for fact in graph.every(given.object, "cpt:contains", "cps:test"):
            if fact.name == "cpt:contains":
                tests.append(Test(*self.values_of([fact]), span=fact.span))
                continue
            parts = {
                negated: graph.every(fact.object, f"cps:{name}") for negated, name in enumerate(("anyOf", "noneOf"))
            }
            if not any(parts.values()):
                raise InputError("a `test` has `anyOf` or `noneOf`", fact.span)
            tests += [Test(*self.values_of(facts), bool(n), fact.span) for n, facts in parts.items() if facts]
        return tests

    def statements(self) -> list[Statement]:
        """A chain is several preferences, each of which `continues` the one before."""
        graph = self.graph
        self.conditions = dict.fromkeys(graph.members("cpt:Condition", "cpt:contains", "cps:test"))
        links = {n: self.statement(n) for n in graph.members("cpt:Preference", "cpt:prefer", "cpt:over")}
        following: dict[Term, Term] = {}
        for node, link in links.items():
            if fact := graph.optional(node, "cps:continues"):
                before = self.lookup(fact, links, "a preference")
                fits = len(before.chain) == len(link.chain) == 2 and set(before.chain[1]) == set(link.chain[0])
                if not fits or _frame(before) != _frame(link) or following.setdefault(fact.object, node) != node:
                    hint = "it starts where the other ends, with the same `given` and `irrespectiveOf`"
                    raise InputError("this preference does not continue the other", fact.span, before.span, hint=hint)
        statements, later = [], set(following.values())
        for node in [node for node in links if node not in later]:
            statement = links[node]
            while node in following:
                node = following.pop(node)
                statement = replace(statement, chain=statement.chain + links[node].chain[1:])
            statements.append(statement)
        if following:
            raise InputError("`continues` goes round in a circle", *(links[node].span for node in following))
        return statements

    def statement(self, node: Term) -> Statement:
        graph, span = self.graph, self.graph.spans[node]
        if graph.optional(node, "cps:order"):
            name = self.lookup(graph.one(node, "cps:variable"), self.variables, "a variable")
            statement = Statement(name, order=self.order(node))
        else:
            better, worse = graph.every(node, "cpt:prefer"), graph.every(node, "cpt:over")
            # A lone value is preferred to `other` alone, and says so by naming its variable.
            lone = not worse and graph.optional(node, "cps:variable")
            if not better or not (worse or lone):
                raise InputError(f"{graph.show(node)} has no `{'over' if better else 'prefer'}`", span)
            name, values = self.values_of(better + worse)
            statement = Statement(name, tuple(filter(None, (values[: len(better)], values[len(better) :]))))
        condition = tuple(test for fact in graph.every(node, "cpt:given") for test in self.condition(fact))
        everything = self.flag(node, "cps:irrespectiveOfAll")
        others = [] if everything else graph.every(node, "cpt:irrespectiveOf")
        return replace(
            statement,
            condition=condition,
            otherwise=not condition and self.flag(node, "cps:otherwise"),
            irrespective=tuple(self.lookup(fact, self.variables, "a variable") for fact in others),
            irrespective_of_all=everything,
            span=span,
        )

    def order(self, node: Term, kinds: tuple[str, ...] = ("highest", "lowest", "between")) -> Order:
        fact = self.graph.one(node, "cps:order")
        kind = self.lookup(fact, {Iri(vocabulary.OWN + kind): kind for kind in kinds}, "an order")
        if kind == "between":
            return Near(*(self.literal(self.graph.one(node, f"cps:{end}")) for end in ("low", "high")))
        return Extreme(kind == "highest")

    def in_order(self, node: Term, name: str) -> list[Term]:
        places: dict[int, Term] = {}
        for fact in self.graph.every(node, name):
            place = self.graph.one(fact.object, "cps:position")
            if not re.fullmatch("[0-9]{1,9}", place.object.value) or int(place.object.value) in places:
                raise InputError("each `position` is a different whole number", place.span)
            places[int(place.object.value)] = fact.object
        return [places[place] for place in sorted(places)]

    def priority(self, fact: Fact) -> Priority:
        tiers = [self.graph.every(tier, "cps:variable") for tier in self.in_order(fact.object, "cps:tier")]
        if len(tiers) < 2 or not all(tiers):
            raise InputError("a `priority` has two or more tiers, each with a `variable`", fact.span)
        names = (tuple(self.lookup(member, self.variables, "a variable") for member in tier) for tier in tiers)
        return Priority(tuple(names), fact.span)

    def tie_break(self, node: Term) -> TieBreak:
        highest = self.order(node, ("highest", "lowest")) == Extreme(True)
        return TieBreak(self.path(self.graph.one(node, "cps:path")), highest, self.graph.spans[node])


def _frame(statement: Statement) -> object:
    """All that the links of one chain share, whatever the order of their triples."""
    tests = {(test.variable, frozenset(test.values), test.negated) for test in statement.condition}
    return (
        statement.variable,
        tests,
        statement.otherwise,
        set(statement.irrespective),
        statement.irrespective_of_all,
    )
