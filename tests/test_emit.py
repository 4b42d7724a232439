"""The forms of `compile`, each run on real servers."""

import re
import subprocess
import sys

import httpx
import pytest

import cpsparql
from tests import generate, servers
from tests.outcomes import by_value, oracle_scores, rows_of
from tests.support import EX, EXAMPLES, PREFIXES, ROOT, cli, need, pairs, run_query, store_of

GIORGIO = EXAMPLES / "giorgio.prefs"
NOWHERE = "http://127.0.0.1:9/sparql"  # for text that is never run
ITEMS, DATA = generate.catalogue(3)
ROUTES = [("oxigraph", "oxigraph"), ("oxigraph", "virtuoso"), ("virtuoso", "oxigraph"), ("virtuoso", "virtuoso")]


@pytest.fixture(scope="module")
def open_virtuoso(tmp_path_factory):
    """One that takes updates and calls other servers."""
    need(servers.program("virtuoso-t"), "Virtuoso: virtuoso-t on the PATH or in .servers/virtuoso/bin")
    with servers.virtuoso(tmp_path_factory.mktemp("open")) as server:
        rights = ("SPARQL_UPDATE", "select on DB.DBA.SPARQL_SINV_2", "execute on DB.DBA.SPARQL_SINV_IMP")
        server.sql("".join(f'grant {right} to "SPARQL";' for right in rights))
        server.sql("DB.DBA.RDF_DEFAULT_USER_PERMS_SET('nobody', 7);")
        yield server


class Route:
    """A server that runs the text, and a catalogue that it calls."""

    def __init__(self, request, front, catalogue, data):
        self.front = request.getfixturevalue({"virtuoso": "open_virtuoso"}.get(front, front))
        catalogue = request.getfixturevalue(catalogue)
        self.address = {"endpoint": catalogue.url, "graph": catalogue.load(data)}
        if front == "virtuoso":
            # Told nothing, Virtuoso would probe the catalogue with a query that names a public host.
            service = "{endpoint}?default-graph-uri={graph}".format(**self.address)
            dialect = "UNAME'http://www.openlinksw.com/schemas/virtrdf#dialect'"
            self.front.sql(f"jso_triple_add('{service}', {dialect}, '00007fff');")

    def select(self, query):
        headers = {"Accept": "application/sparql-results+json"}
        answer = httpx.post(self.front.url, data={"query": query}, headers=headers, timeout=60)
        assert answer.status_code == 200, answer.text
        return [{name: cell["value"] for name, cell in row.items()} for row in answer.json()["results"]["bindings"]]

    def steps(self, text, skipped=()):
        for step, body in re.findall(r"(?ms)^#### (\w+)\n(.*?)(?=^#### |\Z)", text):
            if step == "select":
                rows = self.select(body)
            elif step not in skipped:
                answer = httpx.post(self.front.update_url, data={"update": body}, timeout=60)
                assert answer.is_success, answer.text
        return rows

    def rows(self, theory, form, **options):
        options |= {"pairwise": True} if form == "pairwise" else {}
        text = cpsparql.emit(theory, form.replace("pairwise", "pipeline"), **self.address, **options)
        return self.select(text) if form == "federated" else self.steps(text)

    def rank(self, theory, form, **options):
        return [(row["item"], int(row["score"])) for row in self.rows(theory, form, **options)]


@pytest.fixture(scope="module", params=ROUTES, ids="-".join)
def route(request):
    return Route(request, *request.param, DATA)


@pytest.fixture(scope="module")
def near(request):
    return Route(request, "oxigraph", "oxigraph", DATA)


def generated(seed):
    oracle = generate.accepted(seed, ITEMS, extended=seed % 2, declared=True, most=4, outcomes=150)
    return oracle, cpsparql.parse(oracle.theory.text)


def test_an_ordering_has_every_outcome_with_its_score(connect_to):
    catalogue = connect_to("ex:a ex:b ex:c .")
    for oracle, theory in map(generated, range(4 if connect_to.kind == "rdflib" else 8)):
        engine = "oxigraph" if connect_to.kind == "embedded" else "any"
        rows = rows_of(catalogue, cpsparql.emit(theory, "ordering", closed=oracle.closed, engine=engine))
        assert by_value(oracle, rows) == oracle_scores(oracle), oracle.theory.text
        assert [int(row[-1]) for row in rows] == sorted(oracle_scores(oracle).values(), reverse=True)


def test_an_ordering_takes_a_window():
    catalogue, theory = cpsparql.connect(store_of("")), cpsparql.load(GIORGIO)
    every = rows_of(catalogue, cpsparql.emit(theory, "ordering"))
    assert len(every) == 36
    assert rows_of(catalogue, cpsparql.emit(theory, "ordering", limit=3, offset=2)) == every[2:5]


@pytest.mark.parametrize("form", ["federated", "pipeline", "pairwise"])
def test_every_pair_of_servers_agrees_with_the_oracle(route, form):
    for seed, limit in [(0, 0), (3, 7)][: 1 if form == "pairwise" else 2]:
        oracle, theory = generated(seed)
        assert route.rank(theory, form, closed=oracle.closed, limit=limit) == oracle.ranking[: limit or None]


@pytest.mark.parametrize("seed", range(20, 44))
def test_generated_theories_agree_with_the_oracle(near, seed):
    oracle, theory = generated(seed)
    options = {"closed": oracle.closed, "engine": "oxigraph" if seed % 3 else "any"}
    assert near.rank(theory, "federated", limit=0, **options) == oracle.ranking
    form = "pairwise" if seed % 4 < 2 else "pipeline"
    assert near.rank(theory, form, limit=9, offset=2, **options) == oracle.ranking[2:11]


@pytest.mark.parametrize("seed", [0, 4])
def test_best_is_the_undominated_items(route, seed):
    oracle, theory = generated(seed)
    levels = oracle.levels()
    expected = [row for row in oracle.ranking if levels[row[0]] == 1]
    options = {"closed": oracle.closed, "best": True, "limit": 0}
    assert run_query(cpsparql.connect(store_of(DATA)), cpsparql.emit(theory, **options)) == expected
    assert route.rank(theory, "federated", **options) == expected


@pytest.mark.parametrize("form", ["federated", "pipeline"])
@pytest.mark.parametrize("optional", [False, True])
def test_each_group_has_its_own_top(route, form, optional):
    oracle, _ = generated(0)
    pattern = "OPTIONAL { ?item ex:group ?g FILTER(?g != ex:g0) }" if optional else "?item ex:group ?g"
    text = oracle.theory.text.replace("where { ?item a ex:Item }", f"per ?g where {{ ?item a ex:Item . {pattern} }}")
    expected = {}
    for item, score in oracle.ranking:
        for group in [g for g in ITEMS[item]["groups"] if not optional or g != "g0"] or [None]:
            expected.setdefault(group and generate.EX + group, []).append((item, score))
    found = {}
    for row in route.rows(cpsparql.parse(text), form, closed=oracle.closed, limit=2):
        found.setdefault(row.get("g"), []).append((row["item"], int(row["score"])))
    assert found == {group: rows[:2] for group, rows in expected.items()}


@pytest.mark.parametrize("form", ["federated", "pipeline"])
@pytest.mark.parametrize("front", ["oxigraph", "virtuoso"])
def test_a_row_cap_gives_the_right_top_or_an_error(request, front, form):
    data = EX + "".join(f"ex:i{n:04} ex:p ex:{'b' if n < 1100 else 'a'} .\n" for n in range(1200))
    route = Route(request, front, "virtuoso", data)
    theory = cpsparql.parse(EX + "let x = ex:p prefer x: ex:a > ex:b")
    assert route.rank(theory, form, limit=2) == [(f"{generate.EX}i1100", 2), (f"{generate.EX}i1101", 2)]
    (row,) = route.rows(theory, form, limit=0)
    assert list(row) == ["error"]
    assert "cut its answer" in row["error"]


@pytest.mark.parametrize(
    "test",
    ["(?n + 1) * 2 = 8", "10 - (?n - 1) = 8", "-(?n + 1) = -4", "12 / (?n * 2) = 2", "2*(1+(?n -1)*(?n))=14"],
)
def test_the_users_brackets_reach_the_catalogue(request, test):
    route = Route(request, "oxigraph", "oxigraph", EX + "".join(f"ex:i{n} ex:n {n} ." for n in range(1, 9)))
    theory = cpsparql.parse(EX + "let x = has ex:n prefer x: yes > no")
    assert route.rank(theory, "federated", where=f"?item ex:n ?n FILTER({test})") == [(f"{generate.EX}i3", 1)]


@pytest.mark.parametrize("front", ["oxigraph", "virtuoso"])
@pytest.mark.parametrize("form", ["federated", "pairwise"])
def test_text_stays_text(request, front, form):
    odd = '"""a\\"} ;\n#### drop\nDROP ALL # \\\\ é"""'
    route = Route(request, front, "oxigraph", f'{EX} ex:odd ex:p {odd} . ex:plain ex:p "a" . ex:out ex:q {odd} .')
    where = f'rank ?key where {{ ?key ex:p ?outcome FILTER(?outcome IN ("a", {odd})) }}'
    theory = cpsparql.parse(f'{EX} {where} let score = ex:p prefer score: {odd} > "a"')
    assert route.rank(theory, form) == [(f"{generate.EX}odd", 2), (f"{generate.EX}plain", 1)]


@pytest.fixture(scope="module")
def books(request):
    return Route(request, "oxigraph", "oxigraph", EXAMPLES / "books.ttl")


def publish(server, turtle):
    return f"{server.store_url}?graph={server.load(turtle)}"


def test_a_pipeline_loads_a_published_graph_and_leaves_nothing(books):
    theory = cpsparql.load(GIORGIO)
    url = publish(books.front, cpsparql.emit(theory, "full", closed=True))
    text = cpsparql.emit(theory, "pipeline", closed=True, limit=5, published=url, pairwise=True, **books.address)
    assert "INSERT DATA" not in text
    assert [row["score"] for row in books.steps(text)] == ["15", "15", "15", "13", "9"]
    graph = re.search("DROP SILENT GRAPH (.*)", text)[1]
    assert books.select(f"SELECT * {{ GRAPH {graph} {{ ?s ?p ?o }} }}") == []


@pytest.mark.parametrize("change", [("yes > no", "no > yes", False), ("", "", True)], ids=["theory", "reading"])
def test_another_published_graph_is_an_error_and_no_ranking(books, change):
    other = cpsparql.parse(GIORGIO.read_text().replace(*change[:2]))
    url = publish(books.front, cpsparql.emit(other, "full", closed=change[2]))
    assert [list(row) for row in books.rows(cpsparql.load(GIORGIO), "pairwise", limit=1, published=url)] == [["error"]]


def test_a_published_graph_serves_other_requirements(books):
    theory, where = cpsparql.load(GIORGIO), "?item dbo:country dbr:United_Kingdom"
    url = publish(books.front, cpsparql.emit(theory, "full"))
    expected = pairs(cpsparql.connect(EXAMPLES / "books.ttl").rank(theory, where=where))
    assert books.rank(theory, "pairwise", published=url, where=where) == expected


def test_a_skipped_step_is_an_error_and_no_ranking(books):
    text = cpsparql.emit(cpsparql.load(GIORGIO), "pipeline", **books.address)
    assert [list(row) for row in books.steps(text, skipped=["insert"])] == [["error"]]


def test_a_preset_is_called_with_its_default_graph(books, monkeypatch):
    books.front.load(EXAMPLES / "books.ttl", "http://dbpedia.org")
    monkeypatch.setenv("CPSPARQL_DBPEDIA_URL", books.front.url)
    query = cli("compile", GIORGIO, "--emit", "federated", "--closed", "--limit", 5).stdout
    assert re.findall("SERVICE <(.*?)>", query) == [f"{books.front.url}?default-graph-uri=http://dbpedia.org"]
    assert [row["score"] for row in books.select(query)] == ["15", "15", "15", "13", "9"]


@pytest.mark.parametrize("form", ["federated", "pipeline", "pairwise"])
def test_a_theory_of_tie_breaks_alone(request, form):
    route = Route(request, "oxigraph", "oxigraph", EX + PREFIXES + "ex:a ex:n 1 . ex:b ex:n 2 .")
    theory = cpsparql.parse(EX + "then by highest ex:n")
    assert route.rank(theory, form) == [(f"{generate.EX}b", 0), (f"{generate.EX}a", 0)]


MANY = "".join(f"let x{n} = has dbo:p{n} prefer x{n}: yes > no\n" for n in range(21))
UNDECLARED = "let n = dbo:n prefer n: highest"


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        (UNDECLARED, ["ordering"], "declare its domain"),
        (UNDECLARED, ["full", "--outcomes"], "declare its domain"),
        (UNDECLARED, ["federated", "--endpoint", NOWHERE], "domain"),
        (UNDECLARED, ["pipeline", "--endpoint", NOWHERE], "declare its domain"),
        ("let n = dbo:n in 0..99999 step 1 prefer n: highest", ["ordering"], "take a larger step"),
        (MANY, ["ordering"], "outcomes to list"),
        (MANY, ["full", "--outcomes"], "outcomes to compare"),
        (MANY, ["pipeline", "--endpoint", NOWHERE], "outcomes to insert"),
        (MANY, ["lite", "--limit", 3], "--limit has no effect"),
        (MANY, ["pipeline", "--best"], "--best has no effect"),
        (MANY, ["federated", "--endpoint", "dbpdia"], "did you mean `dbpedia`"),
        (MANY, ["federated", "--endpoint", "http://127.0.0.1/> { ?s ?p ?o }"], "not a valid"),
        (MANY, ["federated", "--endpoint", "http://me:hunter2@127.0.0.1/"], "has credentials"),
        (MANY, ["federated", "--endpoint", "http://127.0.0.1/?api_key=hunter2"], "has credentials"),
        (MANY, ["pipeline", "--endpoint", NOWHERE, "--published", "full.ttl"], "not a valid"),
    ],
    ids=lambda value: "theory" if value is MANY else None,
)
def test_a_refusal_names_its_cause(tmp_path, text, arguments, cause):
    (tmp_path / "t.prefs").write_text(text)
    done = cli("compile", tmp_path / "t.prefs", "--emit", *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "hunter2" not in done.stderr


def test_a_plain_compile_loads_no_other_form_and_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "cpsparql", "compile", GIORGIO]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"(?m)\| +(\S+)$", done.stderr))
    forms = ["sparql.ordering", "sparql.federation", "sparql.pipeline", "syntax.full_writer", "syntax.closure"]
    assert "cpsparql.sparql.compiler" in loaded
    assert not loaded & {"numpy", "httpx", "rdflib", "owlready2", *(f"cpsparql.{name}" for name in forms)}
