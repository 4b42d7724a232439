"""One contract for every source: the oracle's items, scores and order, from `rank` and from the compiled query."""

import re
from collections import defaultdict
from functools import cache

import pyoxigraph
import pytest
from SPARQLWrapper import JSON, POST, SPARQLWrapper

import cpsparql
from cpsparql.sources.table import decode
from tests import generate, servers
from tests.oracle import Oracle, Statement, Theory, Variable
from tests.support import DBR, EX, pairs, run_query, shared

# The data has years, timestamps typed as years, unit types, and text among numbers.
ITEMS, TURTLE = generate.catalogue(seed=1, size=30)
# The oracle knows no dates, but over a declared domain of years a date is its year.
DATED = re.sub(r'([13579]> ex:year "[0-9]{4})"\^\^xsd:gYear', r'\1-01-01"^^xsd:date', TURTLE)
GROUPS = ["g0", "g1", "gé"]
PER_GROUP = "rank ?item per ?group where { ?item a ex:Item ; ex:group ?group }"
SOME_GROUPS = PER_GROUP.replace("; ex:group ?group", "OPTIONAL { ?item ex:group ?group FILTER(?group != ex:g0) }")


@cache
def case(seed, declared=False, most=5):
    """Even seeds have core theories, and odd ones extended."""
    oracle = generate.accepted(seed, ITEMS, extended=seed % 2 == 1, declared=declared, most=most, outcomes=300)
    return oracle, cpsparql.parse(oracle.theory.text)


def grouped(oracle, requirements):
    return cpsparql.parse(oracle.theory.text.replace(generate.HEADER.splitlines()[1], requirements))


def in_groups(oracle, rows, members=lambda item: item["groups"], groups=GROUPS):
    """(group, item, score), where `rows` chooses among the ranked members of one group."""
    among = {g: [row for row in oracle.ranking if g in members(oracle.items[row[0]])] for g in groups}
    return [(g and generate.EX + g, *row) for g in groups for row in rows(among[g])]


def undominated(oracle, rows):
    levels = oracle.levels(dict(rows))
    return [row for row in rows if levels[row[0]] == 1]


def triples(ranking):
    return [(row.group["group"], row.item, row.score) for row in ranking]


def run_grouped(catalogue, query):
    table = catalogue.run(query)
    assert list(table.variables) == ["group", "item", "score"]
    return [(g and decode(g).value, decode(item).value, int(decode(score).value)) for g, item, score in table.rows()]


@pytest.fixture(scope="module")
def catalogue(connect_to):
    return connect_to(TURTLE)


@pytest.fixture(scope="module")
def dated(connect_to):
    return connect_to(DATED)


@pytest.mark.parametrize("seed", range(12))
def test_a_ranking_and_a_window_of_it(catalogue, seed):
    oracle, theory = case(seed)
    assert pairs(catalogue.rank(theory, None, closed=oracle.closed)) == oracle.ranking
    window = catalogue.rank(theory, 7, closed=oracle.closed, offset=seed % 3)
    assert pairs(window) == oracle.ranking[seed % 3 :][:7]
    keys = [(score, oracle.tie_key(item)) for item, score in oracle.ranking]
    assert [row.rank for row in window] == [keys.index(key) + 1 for key in keys[seed % 3 :][:7]]
    assert window.more_ties == (keys[seed % 3 + 7 :].count(keys[seed % 3 :][:7][-1]) if window else 0)
    # A wrong answer of the endpoint's would be mended by ranking here, and so go unseen.
    assert "the endpoint's" not in window.plan and "answered" not in window.plan


@pytest.mark.parametrize("seed", range(12, 18))
def test_best_and_levels(catalogue, seed):
    oracle, theory = case(seed)
    levels = oracle.levels()
    ranking = catalogue.rank(theory, None, closed=oracle.closed, levels=True)
    assert [(row.item, row.score, row.level) for row in ranking] == [(*row, levels[row[0]]) for row in oracle.ranking]
    assert pairs(catalogue.rank(theory, None, closed=oracle.closed, best=True)) == undominated(oracle, oracle.ranking)


@pytest.mark.parametrize("seed", range(18, 22))
def test_each_group_has_its_own_ranking(catalogue, seed):
    oracle, _ = case(seed)
    theory = grouped(oracle, PER_GROUP)
    assert triples(catalogue.rank(theory, 3, closed=oracle.closed, offset=1)) == in_groups(oracle, lambda r: r[1:4])
    best = catalogue.rank(theory, None, closed=oracle.closed, best=True)
    assert triples(best) == in_groups(oracle, lambda rows: undominated(oracle, rows))


def few(connect_to, seeds, on_rdflib):
    """rdflib takes seconds for one compiled query."""
    return on_rdflib if connect_to.kind == "rdflib" else seeds


def engines(connect_to):
    return {"embedded": ["any", "oxigraph"], "oxigraph": ["oxigraph"]}.get(connect_to.kind, ["any"])


def test_the_data_has_every_awkward_spelling():
    for spelling in ('"^^xsd:date', '[0-9]{4}"^^xsd:gYear', ':00"^^xsd:gYear', generate.UNIT, 'ex:n[01] "(long|7)"'):
        assert re.search(spelling.replace("^", r"\^"), DATED)


def test_the_compiled_query(dated, connect_to):
    for seed in few(connect_to, [*range(22, 34), 129], [24, 25, 27, 29]):
        oracle, theory = case(seed, declared=True)
        assert pairs(dated.rank(theory, None, closed=oracle.closed)) == oracle.ranking, seed
        for engine in engines(connect_to):
            query = cpsparql.to_sparql(theory, 20, offset=seed % 2, closed=oracle.closed, engine=engine)
            assert run_query(dated, query) == oracle.ranking[seed % 2 :][:20], seed


def test_the_compiled_query_for_the_best(catalogue, connect_to):
    for seed in few(connect_to, [34, 35, 36, 37, 38, 123], [36]):
        oracle, theory = case(seed, declared=True, most=3)
        for engine in engines(connect_to):
            query = cpsparql.to_sparql(theory, None, closed=oracle.closed, best=True, engine=engine)
            assert run_query(catalogue, query) == undominated(oracle, oracle.ranking), seed


def test_the_compiled_query_for_the_top_of_each_group(catalogue, connect_to):
    for seed in few(connect_to, range(40, 44), [40]):
        oracle, _ = case(seed, declared=True, most=3)
        for engine in engines(connect_to):
            query = cpsparql.to_sparql(grouped(oracle, PER_GROUP), 3, offset=1, closed=oracle.closed, engine=engine)
            assert run_grouped(catalogue, query) == in_groups(oracle, lambda rows: rows[1:4]), seed


def test_the_first_of_the_best_of_each_group_is_right_or_refused(catalogue, connect_to):
    oracle, _ = case(123, declared=True, most=3)
    theory = grouped(oracle, PER_GROUP)
    with pytest.raises(cpsparql.LimitError, match="too many subqueries; try `--limit 0`"):
        cpsparql.to_sparql(theory, 2, best=True)
    if connect_to.kind == "virtuoso":  # It plans that theory for seconds, even without the limit.
        oracle, _ = case(118, declared=True, most=3)
        theory = grouped(oracle, PER_GROUP)
    for engine, limit in {"virtuoso": [("any", None)], "rdflib": []}.get(connect_to.kind, [("oxigraph", 2)]):
        query = cpsparql.to_sparql(theory, limit, closed=oracle.closed, best=True, engine=engine)
        assert run_grouped(catalogue, query) == in_groups(oracle, lambda rows, k=limit: undominated(oracle, rows)[:k])


def test_items_without_a_group_make_up_one(catalogue, connect_to):
    for seed in few(connect_to, [102, 123], [102]):
        oracle, _ = case(seed, declared=True, most=3)
        theory = grouped(oracle, SOME_GROUPS)
        expected = in_groups(oracle, lambda r: r[:3], lambda i: set(i["groups"]) - {"g0"} or {""}, ["g1", "gé", ""])
        assert triples(catalogue.rank(theory, 3, closed=oracle.closed)) == expected
        assert run_grouped(catalogue, cpsparql.to_sparql(theory, 3, closed=oracle.closed)) == expected


@pytest.mark.parametrize("order", ["highest", "lowest"])
@pytest.mark.parametrize("name", ["n0", "year"])
def test_then_by_alone(dated, name, order):
    then_by = [(order == "highest", f"ex:{name}", lambda item: item[name])]
    oracle = Oracle(Theory([], [], then_by=then_by, header=generate.HEADER), ITEMS)
    theory = cpsparql.parse(oracle.theory.text)
    assert pairs(dated.rank(theory, 25)) == oracle.ranking[:25]
    assert run_query(dated, cpsparql.to_sparql(theory, 25)) == oracle.ranking[:25]


def test_literals_as_items(connect_to):
    labels = connect_to("""
        ex:rome rdfs:label "Rome"@en, "Roma"@it, "Rom"@de .
        ex:oslo rdfs:label "Oslo"@no, "Oslo"@en, "Christiania"@en .
        ex:köln rdfs:label "Köln"@de, "Keulen"@nl, "Cologne" .""")
    theory = cpsparql.parse(f"""{EX} rank ?label per ?group where {{ ?group rdfs:label ?label }}
        let language = {{ BIND(LANG(?label) AS ?value) }} prefer language: "it" > "en" > others > "nl" """)
    rows = [("köln", "Cologne", 1), ("köln", "Köln", 1), ("oslo", "Christiania", 2), ("oslo", "Oslo", 2)]
    expected = [(generate.EX + group, *row) for group, *row in [*rows, ("rome", "Roma", 3), ("rome", "Rome", 2)]]
    assert triples(labels.rank(theory, 2)) == expected
    assert run_grouped(labels, cpsparql.to_sparql(theory, 2)) == expected
    ungrouped = cpsparql.parse("""rank ?label where { ?any rdfs:label ?label }
        let short = has { FILTER(STRLEN(?label) < 5) } prefer short: yes > no""")
    shortest = [("Köln", 1), ("Oslo", 1), ("Oslo", 1), ("Rom", 1), ("Roma", 1), ("Rome", 1), ("Christiania", 0)]
    assert pairs(labels.rank(ungrouped, 7)) == shortest
    assert run_query(labels, cpsparql.to_sparql(ungrouped, 7)) == shortest


@cache
def books():
    """Real data, with its several values and its mis-decoded names."""
    path, subjects = shared("data/dbbook/graph.nt.gz"), defaultdict(lambda: defaultdict(list))
    for triple in pyoxigraph.parse(servers.content(path), pyoxigraph.RdfFormat.N_TRIPLES):
        name = triple.predicate.value.removeprefix("http://dbpedia.org/ontology/")
        subjects[triple.subject.value][name].append(triple.object.value)

    def variable(name, *values):
        tests = {f"dbr:{value}": (DBR + value).__eq__ for value in values} or {"yes": bool}
        definition, kind = (f"dbo:{name}", "listed") if values else (f"has dbo:{name}", "has")
        return Variable(name, definition, lambda book: book[name], tests, kind=kind)

    variables = [
        variable("literaryGenre", "Science_fiction", "Fantasy", "Novel"),
        variable("mediaType", "Hardcover", "Paperback"),
        variable("subsequentWork"),
    ]
    fantasy = [("literaryGenre", ["dbr:Fantasy"], False)]
    statements = [
        Statement("literaryGenre", [["dbr:Science_fiction", "dbr:Fantasy"], ["dbr:Novel"]], irrespective=["mediaType"]),
        Statement("mediaType", [["dbr:Paperback"], ["dbr:Hardcover"]]),
        Statement("subsequentWork", [["yes"], ["no"]], condition=fantasy),
        Statement("subsequentWork", [["no"], ["yes"]], otherwise=True),
    ]
    items = {iri: book for iri, book in subjects.items() if book["author"]}
    return path, Oracle(Theory(variables, statements, header="rank ?item where { ?item dbo:author ?author }"), items)


def test_dbbook(connect_to):
    path, oracle = books()
    catalogue, theory = connect_to(path), cpsparql.parse(oracle.theory.text)
    assert len(oracle.ranking) > 5000
    assert pairs(catalogue.rank(theory, None)) == oracle.ranking
    assert pairs(catalogue.rank(theory, 400)) == oracle.ranking[:400]
    author = f"{DBR}Stephen_King" if connect_to.kind == "rdflib" else None
    query = cpsparql.to_sparql(theory, 400, where=author and f"?item dbo:author <{author}>")
    expected = [row for row in oracle.ranking if not author or author in oracle.items[row[0]]["author"]][:400]
    assert run_query(catalogue, query) == expected and len(expected) > 20


@pytest.fixture(scope="module", params=["oxigraph", "virtuoso"])
def wrapper(request):
    server = request.getfixturevalue(request.param)
    return SPARQLWrapper(server.url, defaultGraph=server.load(TURTLE))


@pytest.mark.parametrize("seed", [24, 25])
def test_sparqlwrapper(wrapper, seed):
    oracle, theory = case(seed, declared=True)
    with cpsparql.connect(wrapper) as catalogue:
        assert pairs(catalogue.rank(theory, closed=oracle.closed)) == oracle.ranking[:10]
    wrapper.setMethod(POST)
    wrapper.setReturnFormat(JSON)
    wrapper.setQuery(cpsparql.to_sparql(theory, closed=oracle.closed))
    rows = wrapper.queryAndConvert()["results"]["bindings"]
    assert [(row["item"]["value"], int(row["score"]["value"])) for row in rows] == oracle.ranking[:10]
