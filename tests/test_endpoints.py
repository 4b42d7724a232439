"""Rankings from real servers, with their row caps and time limits."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import product

import pytest

import cpsparql
from benchmarks.catalogues import Schema, case
from tests import generate
from tests.oracle import Oracle, Statement, Theory, Variable
from tests.proxy import proxying
from tests.support import EX, EXAMPLES, ROOT, cli, pairs, run_query, store_of

ITEMS, TURTLE = generate.catalogue(seed=3, size=2300)
GIORGIO, BOOKS = EXAMPLES / "giorgio.prefs", EXAMPLES / "books.ttl"
ONE_QUERY, CENSUS, LOCAL = "send one query", "count the items of each profile", "fetch the values"
# True of every item, and minutes of work.
SLOW = "FILTER NOT EXISTS { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i FILTER(CONCAT(STR(?c), STR(?f), STR(?i)) = STR(?item)) }"


def listed(name, path, read, count=3):
    return Variable(name, path, read, {f"ex:v{k}": ("iri", f"v{k}").__eq__ for k in range(count)})


def oracle_of(liked, **more):
    """`liked` has the tiers of `a`, on which the order of `b` depends."""
    variables = [listed("a", "ex:p0", lambda item: item["p0"]), listed("b", "ex:p1", lambda item: item["p1"])]
    statements = [
        Statement("a", liked),
        Statement("b", [["ex:v0"], ["ex:v1"], ["ex:v2"]], condition=[("a", ["ex:v0"], False)]),
        Statement("b", [["ex:v2"], ["ex:v1"]], otherwise=True),
    ]
    return Oracle(Theory(variables, statements, header=generate.HEADER, **more), ITEMS)


DECIDED = oracle_of([["ex:v0"], ["ex:v1"], ["ex:v2"]])
UNDECIDED = oracle_of([["ex:v0", "ex:v1"], ["ex:v2"]], then_by=[(True, "ex:year", lambda item: item["year"])])


def theory_of(oracle):
    return cpsparql.parse(oracle.theory.text)


@pytest.fixture(scope="module")
def graph(virtuoso):
    return virtuoso.load(TURTLE)


@pytest.fixture
def proxy(virtuoso, graph):
    with proxying(f"{virtuoso.url}?default-graph-uri={graph}") as proxy:
        yield proxy


@pytest.fixture(params=["oxigraph", "virtuoso"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(("oracle", "plan"), [(DECIDED, ONE_QUERY), (UNDECIDED, CENSUS)], ids=["decided", "undecided"])
@pytest.mark.parametrize(("limit", "offset"), [(10, 0), (1000, 0), (20, 1500), (10, 2300), (1001, 0), (None, 0)])
def test_a_row_cap_of_1000(virtuoso, graph, oracle, plan, limit, offset):
    with cpsparql.connect(virtuoso.url, graphs=graph) as catalogue:
        ranking = catalogue.rank(theory_of(oracle), limit, offset=offset)
        assert pairs(ranking) == oracle.ranking[offset:][:limit]
        assert ranking.plan.startswith(plan if limit and limit <= 1000 else LOCAL)
        keys = [(score, oracle.tie_key(item)) for item, score in oracle.ranking]
        end = offset + len(ranking)
        assert ranking.more_ties == (keys[end:].count(keys[end - 1]) if ranking else 0)


@pytest.mark.parametrize("seed", [1, 3, 5])
def test_numbers_and_text_are_paged_too(virtuoso, graph, seed):
    theory = cpsparql.parse(generate.accepted(seed, dict(list(ITEMS.items())[:30]), extended=True).theory.text)
    with cpsparql.connect(virtuoso.url, graphs=graph) as catalogue:
        assert pairs(catalogue.rank(theory, None)) == pairs(cpsparql.connect(store_of(TURTLE)).rank(theory, None))


@pytest.mark.parametrize("per", ["", "per ?group"])
def test_literals_and_groups_are_paged_too(virtuoso, per):
    texts = [f"{name} {number}" for name, number in product(generate.NAMES, range(110))]
    data = "".join(f'ex:g{n % 3} ex:label "{text}", "{text}"@en .\n' for n, text in enumerate(texts))
    theory = cpsparql.parse(f"""{EX} rank ?text {per} where {{ ?group ex:label ?text }}
        let english = has {{ FILTER(LANG(?text) = "en") }} prefer english: yes > no""")
    with cpsparql.connect(virtuoso.url, graphs=virtuoso.load(EX + data)) as catalogue:
        groups = [texts[n::3] for n in range(3)] if per else [texts]
        assert pairs(catalogue.rank(theory, None)) == [(t, s) for g in groups for s in (1, 0) for t in sorted(g)]


def test_a_piped_query_that_the_cap_cuts_is_an_error(proxy):
    whole = cli("query", "--endpoint", proxy.url, "--format", "tsv", input=cpsparql.to_sparql(theory_of(DECIDED), 1000))
    assert whole.exit_code == 0 and len(whole.stdout.splitlines()) == 1001
    cut = cli("query", "--endpoint", proxy.url, input=cpsparql.to_sparql(theory_of(DECIDED), None))
    assert (cut.exit_code, cut.stdout) == (2, "") and "cut the result at 1,000 of 2,300 rows" in cut.stderr


def test_a_ranking_that_the_time_limit_cuts_is_found_by_another_plan(proxy):
    def slowly(request):
        query = request.query.replace("?item a ex:Item", f"?item a ex:Item {SLOW}")
        return proxy.forward(request.asking(query=query, timeout="1000") if request.is_ranking else request)

    proxy.answer = slowly
    ranking = cpsparql.connect(proxy.url).rank(theory_of(DECIDED))
    assert pairs(ranking) == DECIDED.ranking[:10]
    assert ranking.plan.startswith(LOCAL) and "stopped the query at its time limit" in ranking.plan


def test_a_time_limit_that_cuts_every_plan_is_an_error(virtuoso, graph, tmp_path):
    (tmp_path / "theory.prefs").write_text(DECIDED.theory.text)
    source = "--endpoint", f"{virtuoso.url}?timeout=1000", "--graph", graph
    result = cli("query", tmp_path / "theory.prefs", *source, "--where", f"?item a ex:Item {SLOW}")
    assert (result.exit_code, result.stdout) == (2, "") and "the result is partial" in result.stderr


GENRES = """
    ex:a a ex:Item ; ex:genre ex:punk . ex:b a ex:Item ; ex:genre ex:rock . ex:c a ex:Item ; ex:genre ex:bebop .
    ex:d a ex:Item ; ex:style ex:oi . ex:e a ex:Item . ex:f a ex:Item ; ex:genre ex:oi .
    ex:oi ex:sub ex:punk . ex:punk ex:sub ex:rock . ex:bebop ex:sub ex:jazz . ex:rock ex:lists ex:e .
    ex:jazz ex:sub ex:swing . ex:swing ex:sub ex:jazz . ex:g a ex:Item ; ex:genre ex:jazz ."""


@pytest.mark.parametrize(
    ("path", "rock", "jazz"),
    [
        ("ex:genre/ex:sub", "a", "c"),
        ("ex:genre/ex:sub?", "ab", "cg"),
        ("ex:genre/ex:sub*", "abf", "cg"),
        ("ex:genre/ex:sub+", "af", "cg"),
        ("(ex:genre|ex:style)/ex:sub*", "abdf", "cg"),
        ("ex:genre/ex:sub/ex:sub", "f", "g"),
        ("^ex:lists|ex:genre", "be", "g"),
        ("!(rdf:type|ex:style)", "b", "g"),
    ],
)
@pytest.mark.parametrize("values", ["", "with rock = ex:rock | ex:metal, jazz = ex:jazz | ex:blues"])
def test_property_paths(connect_to, path, rock, jazz, values):
    order = "rock > jazz" if values else "ex:rock > ex:jazz"
    theory = cpsparql.parse(f"{generate.HEADER} let genre = {path} {values} prefer genre: {order}")
    rest = sorted(set("abcdefg") - set(rock + jazz))
    expected = [(generate.EX + name, score) for score, names in [(2, rock), (1, jazz), (0, rest)] for name in names]
    catalogue = connect_to(GENRES)
    assert pairs(catalogue.rank(theory)) == pairs(catalogue.rank(theory, None)) == expected
    assert run_query(catalogue, cpsparql.to_sparql(theory)) == expected


@pytest.mark.parametrize(("where", "plan"), [("; ex:group ex:g0 ; ex:word 'red'@en", CENSUS), ("", LOCAL)])
@pytest.mark.parametrize("seed", range(2))
def test_15_variables_and_25_statements_are_never_one_query(proxy, seed, where, plan):
    values = {f"ex:p{p}": [f"ex:v{v}" for v in range(6)] for p in range(generate.PROPERTIES)}
    theory = cpsparql.parse(EX + case(seed, Schema(f"?item a ex:Item {where}", values), 15, 25).prefs)
    ranking = cpsparql.connect(proxy.url).rank(theory, 20)
    assert pairs(ranking) == pairs(cpsparql.connect(store_of(TURTLE)).rank(theory, 20)) and len(ranking) == 20
    assert ranking.plan.startswith(plan)
    assert not any("FLOOR" in request.query for request in proxy.requests)


def test_a_census_of_more_values_than_one_number_holds(server):
    data = "".join(f"ex:i{n} ex:p ex:v{n % 110}, ex:v{n * n % 110} ; ex:q ex:v{n % 2} .\n" for n in range(300))
    tiers = " > ".join(f"{{ex:v{n}, ex:v{n + 55}}}" for n in range(55))
    theory = cpsparql.parse(f"""{EX} let p = ex:p let q = ex:q prefer p: {tiers}
        given p in {{ex:v0, ex:v1, ex:v4}} prefer q: ex:v0 > ex:v1""")
    with cpsparql.connect(server.url, graphs=server.load(EX + data)) as catalogue:
        ranking = catalogue.rank(theory, 60)
    assert ranking.plan.startswith(CENSUS)
    assert pairs(ranking) == pairs(cpsparql.connect(store_of(data)).rank(theory, 60))


def program(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "cpsparql", *map(str, arguments)], cwd=ROOT, **options)


def test_compile_piped_into_query(server):
    source = "--endpoint", server.url, "--graph", server.load(BOOKS)
    with program("compile", GIORGIO, "--closed", stdout=subprocess.PIPE) as compiling:
        query = program("query", *source, "--format", "csv", stdin=compiling.stdout, stdout=subprocess.PIPE, text=True)
        header, *rows = query.communicate()[0].splitlines()
    assert (compiling.returncode, query.returncode, header) == (0, 0, "item,score")
    assert [int(row.rpartition(",")[2]) for row in rows[:5]] == [15, 15, 15, 13, 9]  # the thesis's Table 8.1


def test_the_table_is_the_same_as_from_a_file_and_the_plan_goes_beside_it(server):
    with proxying(f"{server.url}?default-graph-uri={server.load(BOOKS)}") as proxy:
        result = cli("query", GIORGIO, "--endpoint", proxy.url, "--limit", 4, "--plan")
    assert result.stdout == cli("query", GIORGIO, "--data", BOOKS, "--limit", 4).stdout != ""
    assert f"# Plan: {ONE_QUERY}, compiled for {type(server).__name__}\n" in result.stderr
    assert all(request.query in result.stderr for request in proxy.requests)


@pytest.mark.parametrize(("preset", "graphs"), [("dbpedia", ["http://dbpedia.org"]), ("Wikidata", None)])
def test_a_preset(oxigraph, monkeypatch, preset, graphs):
    graph = oxigraph.load(BOOKS, "http://dbpedia.org")
    with proxying(oxigraph.url if graphs else f"{oxigraph.url}?default-graph-uri={graph}") as proxy:
        monkeypatch.setenv(f"CPSPARQL_{preset.upper()}_URL", proxy.url)
        assert cli("query", GIORGIO, "--endpoint", preset).stdout == cli("query", GIORGIO, "--data", BOOKS).stdout
        theory = cpsparql.load(GIORGIO)
        assert pairs(cpsparql.connect(preset).rank(theory)) == pairs(cpsparql.connect(BOOKS).rank(theory))
    assert all(request.form.get("default-graph-uri") == graphs for request in proxy.requests)


def test_a_misspelt_preset():
    result = cli("query", GIORGIO, "--endpoint", "dbpeda")
    assert result.exit_code == 2 and "did you mean `dbpedia`?" in result.stderr


def test_default_graphs_are_merged(server):
    first, second = server.load(f"{EX} ex:a a ex:Item . ex:b a ex:Item ."), server.load(f"{EX} ex:b ex:p 1 .")
    theory = cpsparql.parse(f"{generate.HEADER} let p = has ex:p prefer p: yes > no")

    def ranked(*graphs, parameters=""):
        ranking = cpsparql.connect(server.url + parameters, graphs=graphs).rank(theory)
        return [(row.item[-1], row.score) for row in ranking], ranking.notes

    assert (
        ranked(first, second) == ranked(first, parameters=f"?default-graph-uri={second}") == ([("b", 1), ("a", 0)], [])
    )
    assert ranked(first)[0] == [("a", 0), ("b", 0)]
    assert ranked("urn:test:none") == (
        [],
        ["no item meets the requirements", "the endpoint's default graph is empty; `--graph` names another"],
    )


def test_a_piped_query_may_name_its_own_graph(server):
    graph = server.load(EX + "".join(f"ex:i{n} ex:p {n} .\n" for n in range(700)))
    query = f"{EX} SELECT ?item FROM <{graph}> {{ ?item ex:p ?n FILTER(?n >= 50) }} # the end"
    result = cli("query", "--endpoint", server.url, "--format", "csv", input=query)
    assert sorted(result.stdout.split()[1:]) == sorted(f"{generate.EX}i{n}" for n in range(50, 700))


def test_blank_nodes_are_items_only_where_they_keep_their_labels(server):
    theory = cpsparql.parse(f"{generate.HEADER} let p = has ex:p prefer p: yes > no")
    graph = server.load(f"{EX} [] a ex:Item ; ex:p 1 . [] a ex:Item . ex:a a ex:Item ; ex:p 1 .")
    with proxying(f"{server.url}?default-graph-uri={graph}") as proxy:
        ranking = cpsparql.connect(proxy.url).rank(theory)
        assert [(row.item[:2], row.score) for row in ranking] == [("_:", 1), ("ht", 1), ("_:", 0)]
        proxy.spoil(lambda response: replace(response, headers=response.headers | {"server": "nginx"}))
        with pytest.raises(cpsparql.SourceError, match="some items are blank nodes"):
            cpsparql.connect(proxy.url).rank(theory)
        named = cpsparql.connect(proxy.url).rank(theory, where="?item a ex:Item FILTER(!isBlank(?item))")
        assert (pairs(named), named.plan) == ([(generate.EX + "a", 1)], f"{ONE_QUERY}, compiled for every engine")


@pytest.mark.parametrize("oracle", [DECIDED, UNDECIDED], ids=["decided", "undecided"])
def test_a_value_that_no_item_has_is_noted_under_each_plan(proxy, oracle):
    theory = cpsparql.parse(oracle.theory.text.replace("ex:v2", "ex:v22"))
    notes = cpsparql.connect(proxy.url).rank(theory).notes
    assert notes == cpsparql.connect(store_of(TURTLE)).rank(theory).notes and len(notes) == 2


def test_progress_is_told_of_each_page(virtuoso, graph):
    with cpsparql.connect(virtuoso.url, graphs=graph) as catalogue:
        told = []
        catalogue.source.progress = lambda done, total: told.append((done, total))
        catalogue.rank(theory_of(DECIDED), None)
    assert [done for done, total in told if total == len(ITEMS)] == [0, 999, 1998, 2300]


def test_a_terminal_gets_a_progress_bar_and_a_pipe_none(proxy, tmp_path):
    (tmp_path / "theory.prefs").write_text(DECIDED.theory.text)
    arguments = "query", tmp_path / "theory.prefs", "--endpoint", proxy.url, "--limit", 0, "--format", "csv"
    screen, terminal = pty.openpty()
    shown = b""
    with (tmp_path / "out.csv").open("w") as output:
        query = program(*arguments, stdout=output, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    with suppress(OSError):  # Linux ends a terminal's output with an error.
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert query.wait() == 0 and re.search(rb"Fetching values.*%", shown)
    piped = cli(*arguments)
    assert (piped.stdout, piped.stderr) == ((tmp_path / "out.csv").read_text(), "")


def test_a_closed_endpoint_says_so(oxigraph):
    with cpsparql.connect(oxigraph.url, graphs=[oxigraph.load(EX + "ex:a ex:p 1 .")]) as catalogue:
        ranking = catalogue.rank(cpsparql.parse(EX + "let p = ex:p prefer p: 1"))
    with pytest.raises(cpsparql.SourceError, match="is closed"):
        _ = ranking[0].label
