"""The thesis's four steps: load the full graph, insert its outcomes' scores, select items by them, drop it."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import pyoxigraph

from cpsparql import resources
from cpsparql.sparql.algebra import Bind, Element, Expression, Group, Scope, Select, Triple, call, cast
from cpsparql.sparql.compiler import Compiler
from cpsparql.sparql.engines import Engine
from cpsparql.sparql.federation import Federation
from cpsparql.sparql.ordering import EveryOutcome
from cpsparql.sparql.outcomes import Outcome
from cpsparql.sparql.printer import print_query
from cpsparql.sparql.scores import SCORE
from cpsparql.sparql.updates import Drop, Insert, Load, Update, print_update
from cpsparql.syntax.full_writer import digest, scoring_digest, value_names, write_full
from cpsparql.syntax.queries import read_query
from cpsparql.syntax.rdf_terms import term_of
from cpsparql.syntax.turtle_writer import TurtleWriter
from cpsparql.syntax.vocabulary import FULL, HEAD, INDIVIDUALS, OWN
from cpsparql.theory import limits
from cpsparql.theory.accept import Accepted
from cpsparql.theory.diagnostics import Span
from cpsparql.theory.listed import count_outcomes, listed
from cpsparql.theory.patterns import Var
from cpsparql.theory.terms import TYPE, Blank, Iri, Literal

_TRIPLES = 500  # of one INSERT DATA; Virtuoso refuses much longer ones
_VOCABULARIES = {"cpt": FULL, "cps": OWN}
_HAS_SCORE = Iri(FULL + "hasScore")
_KEY, _HAS_VALUE, _OUTCOME, _DIGEST = (Iri(OWN + name) for name in ("key", "hasValue", "Outcome", "digest"))
_FAULT = "the catalogue cut its answer (ask for fewer items), or this theory's graph was not loaded and scored"


class Request(NamedTuple):
    step: str
    operation: Update | Select


def _key(outcome: Outcome, ordered: Container[int]) -> Expression:
    """An outcome as one number. Of an ordered variable's value, only its weight counts for the score."""
    key: Expression = 0
    for variable, size in enumerate(outcome.sizes):
        digit = outcome.weight(variable) if variable in ordered else outcome.of_value(variable, lambda _, value: value)
        key = outcome.add(outcome.multiply(key, size), digit)
    return outcome.arithmetic.named(key, "values")


class _Keyed(Compiler):
    """Also gives the key of each item's best outcome, which it carries as the score's last digit."""

    def __init__(self, core: Accepted, engine: Engine, outcomes: int) -> None:
        self._base = outcomes
        super().__init__(core, engine)
        packed, self.key = map(self.matcher.scope.fresh, ("packed", "key"))
        kept = [*self.matcher.keys, *self.tie_keys]
        score = cast("integer", call("FLOOR", call("/", packed, outcomes)))
        rest = cast("integer", call("-", packed, call("*", outcomes, SCORE)))
        inner = Select([*kept, Bind(SCORE, packed)], [self.scored])
        self.scored = Select([*kept, SCORE, self.key], [inner, Bind(score, SCORE), Bind(rest, self.key)])

    def maximand(self) -> Expression:
        outcome = self.outcome
        shifted = outcome.multiply(super().maximand(), self._base)
        return self.arithmetic.named(outcome.add(shifted, _key(outcome, outcome.stepped)), "score_and_key")


class Pipeline:
    def __init__(self, core: Accepted, engine: Engine, pairwise: bool) -> None:
        self.core, self.listed, self.engine, self.pairwise = core, listed(core), engine, pairwise
        most = limits.PAIRED_OUTCOMES if pairwise else limits.STORED_OUTCOMES
        self.outcomes = count_outcomes(self.listed, most, "outcomes to insert", "`--emit federated` needs none")
        self.prefixes = (dict(core.theory.prefixes) | _VOCABULARIES | {"": INDIVIDUALS}).items()
        self.writer = TurtleWriter(core.theory, "cpt", FULL)
        # Named after the theory, so that two people's pipelines can share a server.
        self.graph = Iri("urn:cpsparql:graph:" + digest(core.theory, core.closed))

    def text(self, catalogue: Iri, published: Iri | None, limit: int | None, offset: int) -> str:
        """Each request follows a line `#### step`. No other line starts so."""
        select = self.select(catalogue, limit, offset)
        requests = [
            *(Request("load", update) for update in self.load(published)),
            *(Request("insert", update) for update in self.insert()),
            Request("select", select),
            Request("drop", Drop(self.graph)),
        ]
        return "\n".join(f"#### {step}\n{self._print(operation)}" for step, operation in requests)

    def _print(self, operation: Update | Select) -> str:
        if isinstance(operation, Select):
            return print_query(operation, self.prefixes)
        # Data is written in full: Oxigraph misreads a prefixed name with two dots, as many of ours have.
        is_data = isinstance(operation, Insert) and not operation.where
        return print_update(operation, _VOCABULARIES.items() if is_data else self.prefixes)

    def load(self, published: Iri | None) -> Iterator[Update]:
        yield Drop(self.graph)
        if published:
            yield Load(self.graph, published)
            return
        triples = list(_ground(write_full(self.core)))
        for start in range(0, len(triples), _TRIPLES):
            yield Insert(self.graph, triples[start : start + _TRIPLES])

    def insert(self) -> Iterator[Update]:
        node, key = Var("outcome"), Var("key")
        outcome = EveryOutcome(self.listed, self.engine, Scope([node.name, key.name, SCORE.name]))
        nodes = [[Iri(INDIVIDUALS + name) for name in value_names(self.writer, d)] for d in self.listed.domains]
        results = {} if self.pairwise else {SCORE: outcome.arithmetic.named(outcome.score(), "dominated")}
        results[key] = _key(outcome, [n for n, domain in enumerate(self.core.domains) if domain.orders])
        number = outcome.scope.fresh("number")
        results[number] = _key(outcome, ())
        name = Bind(call("IRI", call("CONCAT", INDIVIDUALS + "outcome.", call("STR", number))), node)
        facts = [Triple(node, TYPE, _OUTCOME), Triple(node, _KEY, key)]
        facts += [Triple(node, _HAS_VALUE, column) for column in outcome.columns]
        scored = Triple(node, _HAS_SCORE, SCORE)
        # Another theory's graph gets no outcomes, and so no ranking.
        loaded = Triple(Iri(INDIVIDUALS + HEAD), _DIGEST, Literal(scoring_digest(self.core)))
        where = [*outcome.rows(nodes, results), name, loaded]
        yield Insert(self.graph, facts if self.pairwise else [*facts, scored], where)
        if self.pairwise:
            query = read_query(Span.whole("pairwise.rq", resources.read("queries/pairwise.rq")), {})
            yield Insert(self.graph, [scored], [query.pattern])

    def select(self, catalogue: Iri, limit: int | None, offset: int) -> Select:
        """The catalogue sends its top items with their outcomes' keys, and the graph has their scores."""
        compiler = _Keyed(self.core, self.engine, self.outcomes)
        federation, node = Federation(compiler, catalogue, limit, offset), compiler.matcher.scope.fresh("outcome")
        remote = federation.remote([*compiler.matcher.keys, compiler.key])
        stored = Group([Triple(node, _KEY, compiler.key), Triple(node, _HAS_SCORE, SCORE)], "GRAPH", self.graph)
        rows: Sequence[Element] = [
            federation.service(remote),
            # In a plain join, Virtuoso calls the catalogue once for each outcome.
            Group([Select([compiler.key, SCORE], [stored], distinct=True)], "OPTIONAL"),
        ]
        return federation.checked(remote, rows, _FAULT)


def _ground(turtle: str) -> Iterator[Triple]:
    """The triples, with names for blank nodes, which Virtuoso refuses in INSERT DATA."""
    names: dict[Blank, Iri] = {}

    def ground(term: object) -> Iri | Literal:
        ours = term_of(term)
        if isinstance(ours, Blank):
            return names.setdefault(ours, Iri(f"{INDIVIDUALS}node.{len(names) + 1}"))
        return ours

    for quad in pyoxigraph.parse(turtle, pyoxigraph.RdfFormat.TURTLE):
        yield Triple(Iri(ground(quad.subject).value), Iri(quad.predicate.value), ground(quad.object))
