"""The rules, the full graphs that they derive, and the pairwise query that reads those."""

from collections import defaultdict
from itertools import product

import pytest
import rdflib
from pyoxigraph import RdfFormat, Store

import cpsparql
from cpsparql import resources
from cpsparql.syntax.closure import close
from cpsparql.syntax.vocabulary import FULL, OWN
from tests import generate
from tests.outcomes import by_value, oracle_scores, rows_of
from tests.support import DBR, EX, EXAMPLES, cli, pairs

PAIRWISE = resources.read("queries/pairwise.rq")
PROLOGUE = f"PREFIX cpt: <{FULL}> PREFIX cps: <{OWN}> "
ITEMS, DATA = generate.catalogue(3)


def full_graph(theory, **options):
    store = Store()
    store.load(cpsparql.emit(theory, "full", **options), RdfFormat.TURTLE)
    return store


def generated(seed, outcomes=150):
    oracle = generate.accepted(seed, ITEMS, extended=seed % 2, declared=True, outcomes=outcomes)
    return oracle, cpsparql.parse(oracle.theory.text)


def objects(store, subject, name):
    return [row[0] for row in store.query(f"{PROLOGUE} SELECT ?o {{ {subject} {name} ?o }}")]


def short(node):
    return node.value.rpartition("#")[2]


def values(store, node, path):
    """As `variable=value`, whatever the nodes are called."""
    rows = store.query(f"{PROLOGUE} SELECT ?x ?v {{ {node} {path} [ ^cpt:variableDomain ?x ; cpt:value ?v ] }}")
    return " ".join(sorted(f"{short(x)}={short(v).rpartition('/')[2].rpartition('.')[2]}" for x, v in rows))


def importance(store):
    """(upper, lower, condition)"""
    always = store.query(PROLOGUE + "SELECT ?a ?b { ?a cpt:moreImportantThan ?b }")
    sometimes = store.query(
        PROLOGUE + "SELECT ?a ?b ?c { ?a cpt:conditionallyMoreImportantThan "
        "[ a cpt:InstanceOfRelativeImportance ; cpt:hasLessImportantVariable ?b ; cpt:hasCondition ?c ] }"
    )
    facts = [(short(a), short(b), "") for a, b in always]
    return sorted(facts + [(short(a), short(b), values(store, c, "cpt:contains")) for a, b, c in sometimes])


def statements(store, kind="cpt:Preference"):
    """(condition, better, worse, W)"""
    return sorted(
        (
            *(values(store, node, path) for path in ("cpt:given/cpt:contains", "cpt:prefer", "cpt:over")),
            " ".join(sorted(map(short, objects(store, node, "cpt:irrespectiveOf")))),
        )
        for node in objects(store, kind, "^a")
    )


def pairwise_scores(store, rows):
    return sorted((int(score), values(store, f"<{outcome}>", "cps:hasValue")) for outcome, score in rows)


@pytest.mark.parametrize("name", ["giorgio.prefs", "giorgio.ttl"])
def test_the_book_theory_has_the_facts_of_listing_8_1(name):
    store = full_graph(cpsparql.load(EXAMPLES / name), closed=True)
    france, uk = "country=France", "country=United_Kingdom"
    crime, memoir = "genre=Crime_fiction", "genre=Autobiographical_novel"
    assert importance(store) == [
        ("country", "film", ""),
        ("country", "genre", ""),
        ("country", "sequel", ""),
        ("genre", "film", uk),
        ("genre", "sequel", uk),
        ("sequel", "film", ""),
        ("sequel", "genre", france),
    ]
    assert statements(store) == [
        ("", france, uk, ""),
        (france, crime, memoir, ""),
        (france, "sequel=No", "sequel=Yes", "genre"),
        (uk, memoir, crime, "sequel"),
        (uk, "sequel=Yes", "sequel=No", ""),
        ("sequel=No", "film=No", "film=Yes", ""),
        ("sequel=Yes", "film=Yes", "film=No", ""),
    ]
    variables = store.query(PROLOGUE + "SELECT ?p ?b { [] cpt:bound ?b ; cpt:variableDomain/cpt:attribute ?p }")
    assert sorted((p.value.rpartition("/")[2], b.value) for p, b in variables) == sorted(
        [("country", "true"), ("literaryGenre", "true"), ("subsequentWork", "false"), ("filmVersion", "false")] * 2
    )
    assert len(objects(store, "cpt:Condition", "^a")) == 4


def yes_no(names):
    return EX + "".join(f"let {name} = has ex:{name}\n" for name in names)


def test_conditions_join_along_a_path_unless_they_clash():
    text = """
        given p = yes prefer a: yes > no irrespective of b
        given q = yes prefer b: yes > no irrespective of c
        given r = yes prefer c: yes > no irrespective of d
        given p = no  prefer d: yes > no irrespective of e"""
    facts = importance(full_graph(cpsparql.parse(yes_no("pqrabcde") + text)))
    assert [fact for fact in facts if fact[0] == "a"] == [
        ("a", "b", "p=Yes"),
        ("a", "c", "p=Yes q=Yes"),
        ("a", "d", "p=Yes q=Yes r=Yes"),
    ]
    assert ("b", "e", "p=No q=Yes r=Yes") in facts


def test_statements_join_their_conditions_and_keep_the_common_part_of_w():
    text = """let x = ex:x
        given p = yes prefer x: ex:a > ex:b irrespective of v, w
        given q = yes prefer x: ex:b > ex:c irrespective of w
        given p = no  prefer x: ex:c > ex:d"""
    assert statements(full_graph(cpsparql.parse(yes_no("pqvw") + text), closed=True), "cps:Implied") == [
        ("p=No q=Yes", "x=b", "x=d", ""),
        ("p=Yes q=Yes", "x=a", "x=c", "w"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_full_graph_is_a_fixpoint_and_holds_the_graph_of_each_outcome(seed):
    oracle, theory = generated(seed)
    store = full_graph(theory, closed=oracle.closed, outcomes=True)
    derived = defaultdict(set)
    edges = """SELECT ?outcome ?a ?b { ?outcome a cps:Outcome . { ?a cpt:moreImportantThan ?b } UNION {
        ?outcome a cps:Outcome .
        ?a cpt:conditionallyMoreImportantThan [ cpt:hasLessImportantVariable ?b ; cpt:hasCondition ?c ]
        FILTER NOT EXISTS { ?c cpt:contains ?value FILTER NOT EXISTS { ?outcome cps:hasValue ?value } } } }"""
    for outcome, upper, lower in store.query(PROLOGUE + edges):
        derived[outcome].add((short(upper), short(lower)))
    graphs = [sorted(derived[outcome]) for outcome in objects(store, "cps:Outcome", "^a")]
    assert sorted(graphs) == sorted(sorted(oracle.graph(outcome)) for outcome in oracle.outcomes)

    def said():
        """Without the nodes' names, which the writer has changed."""
        each = [(u, product(x.split(), y.split()), w) for u, x, y, w in statements(store)]
        return set(importance(store)), {(u, pair, w) for u, compared, w in each for pair in compared}

    before = said()
    close(store)
    assert said() == before
    assert close(store) == []


@pytest.mark.parametrize("seed", range(40))
def test_the_pairwise_query_agrees_with_the_circuit_and_the_oracle(seed):
    oracle, theory = generated(seed)
    catalogue = cpsparql.connect(store := full_graph(theory, closed=oracle.closed, outcomes=True))
    paired = dict(rows_of(catalogue, PAIRWISE))
    ordering = rows_of(catalogue, cpsparql.emit(theory, "ordering", closed=oracle.closed))
    assert by_value(oracle, ordering) == oracle_scores(oracle)
    assert by_value(oracle, described(store, oracle, paired)) == oracle_scores(oracle)


def described(store, oracle, scores):
    """The pairwise query's answer as the rows of an ordering."""
    query = """SELECT ?outcome ?variable ?value { ?outcome cps:hasValue ?node . ?variable cpt:variableDomain ?node .
        ?node cpt:value|cps:name ?value }"""
    cells = {}
    for outcome, variable, value in store.query(PROLOGUE + query):
        ours = value.value.startswith("urn:cpsparql:")
        cells[outcome.value, short(variable)] = short(value).rpartition(".")[2].lower() if ours else value.value
    return [(*(cells[outcome, name] for name in oracle.names), score) for outcome, score in scores.items()]


@pytest.mark.parametrize("seed", range(6))
def test_the_pairwise_query_runs_on_virtuoso(seed, virtuoso):
    oracle, theory = generated(seed)
    turtle = cpsparql.emit(theory, "full", closed=oracle.closed, outcomes=True)
    store = full_graph(theory, closed=oracle.closed, outcomes=True)
    with cpsparql.connect(virtuoso.url, graphs=[virtuoso.load(turtle)]) as catalogue:
        paired = dict(rows_of(catalogue, PAIRWISE))
    assert by_value(oracle, described(store, oracle, paired)) == oracle_scores(oracle)


# One IRI starts with another, and two properties share their values.
ALIKE = cpsparql.parse(EX + "let a = ex:p let b = ex:q prefer a: ex:x > ex:xy irrespective of b prefer b: ex:xy > ex:x")
ALIKE_SCORES = [(0, "a=xy b=x"), (1, "a=xy b=xy"), (2, "a=x b=x"), (3, "a=x b=xy")]


def test_the_pairwise_query_tells_like_values_apart_and_keeps_the_worst_outcome():
    store = full_graph(ALIKE, closed=True, outcomes=True)
    assert pairwise_scores(store, rows_of(cpsparql.connect(store), PAIRWISE)) == ALIKE_SCORES


def test_the_pairwise_query_needs_no_order_of_triples_and_no_one_engine():
    store, graph = full_graph(ALIKE, closed=True, outcomes=True), rdflib.Graph()
    graph.parse(data="".join(sorted((f"{quad.triple} .\n" for quad in store), reverse=True)), format="turtle")
    assert pairwise_scores(store, graph.query(PAIRWISE)) == ALIKE_SCORES


@pytest.mark.parametrize("seed", range(30))
def test_a_full_file_reads_back_to_the_same_ranking(seed, catalogue):
    oracle = generate.accepted(seed, ITEMS, extended=seed % 3)
    theory = cpsparql.parse(oracle.theory.text)
    for form in ("lite", "full"):
        again = cpsparql.parse(cpsparql.emit(theory, form, closed=oracle.closed), "ttl")
        assert pairs(catalogue.rank(again, None, closed=oracle.closed)) == oracle.ranking
    # So a pipeline that is compiled from a published graph can load that same graph.
    assert cpsparql.emit(again, "full", closed=oracle.closed) == cpsparql.emit(theory, "full", closed=oracle.closed)


@pytest.fixture(scope="module")
def catalogue():
    store = Store()
    store.load(DATA, RdfFormat.TURTLE)
    return cpsparql.connect(store)


def test_derived_facts_in_a_file_are_derived_again(tmp_path):
    """In the thesis's style: individuals in the ontology's namespace, and its lower-case class."""
    turtle = cpsparql.emit(cpsparql.load(EXAMPLES / "giorgio.prefs"), "full", closed=True, outcomes=True)
    turtle = turtle.replace("<urn:cpsparql:theory#>", f"<{FULL}>").replace("cpt:InstanceOf", "cpt:instanceOf")
    (tmp_path / "full.ttl").write_text(turtle + ":film cpt:moreImportantThan :country .\n")
    done = cli(
        "query", tmp_path / "full.ttl", "--data", EXAMPLES / "books.ttl", "--closed", "--limit=5", "--format=csv"
    )
    rows = [line.split(",") for line in done.stdout.splitlines() if line.startswith(DBR)]
    assert [int(row[1]) for row in rows] == [15, 15, 15, 13, 9]


def test_a_closure_that_is_too_large_is_refused():
    chain = " > ".join(f"ex:v{n}" for n in range(700))
    with pytest.raises(cpsparql.LimitError, match="--emit lite"):
        cpsparql.emit(cpsparql.parse(f"{EX} let x = ex:x prefer x: {chain}"), "full")
