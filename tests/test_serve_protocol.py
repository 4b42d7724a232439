"""`/sparql`: the protocol, with and without preferences, on every kind of source."""

import json

import pyoxigraph
import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import GET, JSON, POST, POSTDIRECTLY, URLENCODED, SPARQLWrapper

import cpsparql
from tests import proxy, servers
from tests.support import DBR, EXAMPLES, cli, pairs

GIORGIO = (EXAMPLES / "giorgio.prefs").read_text()
DBO = "PREFIX dbo: <http://dbpedia.org/ontology/> "
BOOKS = DBO + "SELECT ?item ?pages WHERE { ?item a dbo:Book ; dbo:numberOfPages ?pages }"
FRENCH = "?item dbo:country <http://dbpedia.org/resource/France>"


@pytest.fixture(scope="module")
def ranked():
    books = cpsparql.connect(EXAMPLES / "books.ttl")
    return pairs(books.rank(cpsparql.parse(GIORGIO), None, where="?item a dbo:Book ; dbo:numberOfPages ?pages"))


def scored(document):
    return [(row["item"]["value"], int(row["score"]["value"])) for row in document["results"]["bindings"]]


@pytest.mark.parametrize(("method", "encoding"), [(GET, URLENCODED), (POST, URLENCODED), (POST, POSTDIRECTLY)])
def test_sparqlwrapper_gets_every_row_ranked(served, ranked, method, encoding):
    client = SPARQLWrapper(served.sparql, returnFormat=JSON)
    client.setMethod(method)
    client.setRequestMethod(encoding)
    client.setQuery(BOOKS)
    client.addParameter("preferences", GIORGIO)
    assert scored(client.queryAndConvert()) == ranked and len(ranked) > 10


@pytest.mark.parametrize(("method", "form"), [("GET", "xml"), ("POST", "json"), ("POST_FORM", "csv"), ("GET", "tsv")])
def test_rdflibs_store_gets_ranked_rows(served, ranked, method, form):
    store = SPARQLStore(served.sparql, returnFormat=form, method=method, params={"preferences": GIORGIO})
    rows = rdflib.Graph(store).query(BOOKS + " LIMIT 5 OFFSET 2")
    assert [(str(row.item), int(row.score)) for row in rows] == ranked[2:7]


@pytest.mark.parametrize("switch", [{}, {"closed": "true"}, {"best": "true"}, {"levels": "true"}])
def test_it_ranks_as_query_file_does(served, tmp_path, switch):
    (tmp_path / "q.rq").write_text(query := BOOKS + " LIMIT 6")
    given = ["--data", EXAMPLES / "books.ttl", "--query-file", tmp_path / "q.rq", *(f"--{name}" for name in switch)]
    printed = cli("query", EXAMPLES / "giorgio.prefs", *given, "--format", "tsv").stdout
    assert served.ask(query, "text/tab-separated-values", preferences=GIORGIO, **switch).text == printed


def test_limit_0_is_no_row(served):
    assert scored(served.ask(BOOKS + " LIMIT 0", preferences=GIORGIO).json()) == []


@pytest.fixture(scope="module", params=["files", "store", "oxigraph", "virtuoso"])
def any_source(request, tmp_path_factory, served):
    folder = tmp_path_factory.mktemp("source")
    if request.param == "files":
        yield served
        return
    if request.param == "store":
        cpsparql.load_store(EXAMPLES / "books.ttl", folder / "store")
        source = ["--store", folder / "store"]
    else:
        upstream = request.getfixturevalue(request.param)
        source = ["--endpoint", upstream.url, "--graph", upstream.load(EXAMPLES / "books.ttl")]
    with servers.serving(folder, *source) as server:
        yield server


def test_every_source_ranks_and_completes(any_source, ranked):
    assert scored(any_source.ask(BOOKS, preferences=GIORGIO).json()) == ranked
    rows = any_source.api("rank", text=GIORGIO, closed=True, limit=4).json()["rows"]
    assert [row["score"] for row in rows] == ["15", "15", "15", "13"]
    assert (
        any_source.api("explain", text=GIORGIO, items=[rows[0]["item"], rows[3]["item"]]).json()["verdict"]
        == "entailed"
    )
    (crime,) = any_source.api("values", text=GIORGIO, variable="genre", find="CRIME f").json()["choices"]
    assert (crime["text"], crime["label"]) == ("dbr:Crime_fiction", "Crime fiction")
    assert any_source.api("kinds", text="").json()["choices"][0]["text"] == "dbo:Book"
    assert any_source.api("properties", text=GIORGIO, find="pages").json()["choices"][0]["kind"] == "number"


def test_every_source_runs_what_the_form_writes(any_source):
    wanted = [
        ("dbo:numberOfPages", "is", "328.0"),
        ("dbo:releaseDate", "is", '"1998"^^xsd:gYear'),
        ("dbo:releaseDate", "after", "-200"),
        ("rdfs:label", "is", '"Blood Red Rivers"'),
    ]
    changes = [{"do": "require", "path": path, "test": test, "value": value} for path, test, value in wanted]
    reading = any_source.api("edit", text="let d = dbo:releaseDate prefer d: highest", changes=changes).json()
    assert reading["form"]["variables"][0]["dated"]
    assert [row["label"] for row in any_source.api("rank", text=reading["text"]).json()["rows"]] == ["Blood Red Rivers"]
    (domain,) = any_source.api("domains", text=reading["text"]).json()["domains"]
    assert domain["definition"] == "let d = dbo:releaseDate in 1998..1998 step 1"


def test_every_source_answers_every_form(any_source):
    data = rdflib.Graph().parse(EXAMPLES / "books.ttl")
    french = set(
        data.triples((None, rdflib.URIRef("http://dbpedia.org/ontology/country"), rdflib.URIRef(DBR + "France")))
    )
    rows = any_source.ask(f'{DBO} SELECT ?item {{ {FRENCH} FILTER("1"^^<{rdflib.XSD.integer}>>0) }} # service').json()
    assert {row["item"]["value"] for row in rows["results"]["bindings"]} == {str(item) for item, _, _ in french}
    assert any_source.ask(f"{DBO} ASK {{ {FRENCH} }}").json()["boolean"] is True
    assert (
        "<boolean>false<"
        in any_source.ask(f"{DBO} ask{{ ?item dbo:nothing 1 }}", "application/sparql-results+xml").text
    )
    assert set(rdflib.Graph().parse(data=any_source.ask(f"{DBO} CONSTRUCT WHERE {{ {FRENCH} }}").text)) == french
    described = any_source.ask(f"DESCRIBE <{DBR}Blood_Red_Rivers>", "application/n-triples").text
    assert '"Blood Red Rivers"@en' in described


def test_an_answer_that_virtuoso_cuts_is_refused(virtuoso, tmp_path):
    graph = virtuoso.load("".join(f"<urn:s{n}> <urn:p> {n} .\n" for n in range(1500)))
    with servers.serving(tmp_path, "--endpoint", virtuoso.url, "--graph", graph) as server:
        assert server.ask("CONSTRUCT WHERE { ?s ?p ?o } LIMIT 900", "application/n-triples").text.count("\n") == 900
        assert server.ask("CONSTRUCT WHERE { ?s ?p ?o }").status_code == 502
        assert "cut the result at 1,000 of 1,500 rows" in server.ask("SELECT * { ?s ?p ?o }").text


def test_so_is_a_graph_that_is_cut_without_a_word(oxigraph, tmp_path):
    graph = oxigraph.load(EXAMPLES / "books.ttl")

    def cut(response):
        triples = [quad.triple for quad in pyoxigraph.parse(response.body, pyoxigraph.RdfFormat.TURTLE)]
        return proxy.Response(body=pyoxigraph.serialize(triples[:50], format=pyoxigraph.RdfFormat.TURTLE))

    with proxy.proxying(oxigraph.url) as capped:
        capped.spoil(cut)
        with servers.serving(tmp_path, "--endpoint", capped.url, "--graph", graph) as server:
            assert server.ask("CONSTRUCT WHERE { ?s ?p ?o } LIMIT 49").is_success
            assert "may have cut the result at 50 triples" in server.ask("CONSTRUCT WHERE { ?s ?p ?o }").text


@pytest.mark.parametrize(
    ("form", "accept", "chosen"),
    [
        ("SELECT *", "", "application/sparql-results+json"),
        ("SELECT *", "text/html, application/xml;q=0.9, */*;q=0.8", "application/xml"),
        ("SELECT *", "text/csv;q=0.5, text/tab-separated-values", "text/tab-separated-values"),
        ("SELECT *", "text/xml", "text/xml"),
        ("CONSTRUCT WHERE", "text/xml", "text/xml"),
        ("SELECT *", "TEXT/*", "text/csv"),
        ("SELECT *", "*/*, application/sparql-results+json;q=0", "application/sparql-results+xml"),
        ("SELECT *", "*/*, text/csv", "text/csv"),
        ("CONSTRUCT WHERE", "application/rdf+xml", "application/rdf+xml"),
        ("CONSTRUCT WHERE", "application/ld+json", "application/ld+json"),
    ],
)
def test_negotiation(served, form, accept, chosen):
    answer = served.ask(f"{DBO} {form} {{ {FRENCH} }}", accept)
    assert answer.headers["content-type"].partition(";")[0] == chosen and answer.headers["vary"] == "Accept"
    assert "Blood_Red_Rivers" in answer.text
    if form != "SELECT *":
        assert list(pyoxigraph.parse(answer.content, pyoxigraph.RdfFormat.from_media_type(chosen)))


@pytest.mark.parametrize("kind", ["--data", "--store"])
def test_datasets(tmp_path, kind):
    (data := tmp_path / "data.trig").write_text("<urn:a> { <urn:s> <urn:p> 1 } <urn:b> { <urn:s> <urn:p> 2 }")
    if kind == "--store":
        cpsparql.load_store(data, data := tmp_path / "store")

    def found(query, **parameters):
        return sorted(server.ask(query, "text/csv", **parameters).text.split()[1:])

    with servers.serving(tmp_path, kind, data) as server:
        assert found("SELECT ?o { ?s ?p ?o }") == ["1", "2"]
        assert found("SELECT ?o FROM <urn:a> { ?s ?p ?o }") == ["1"]
        assert found("SELECT ?o FROM <urn:a> { ?s ?p ?o }", **{"default-graph-uri": "urn:b"}) == ["2"]
        assert found("SELECT ?o { GRAPH ?g { ?s ?p ?o } }", **{"named-graph-uri": "urn:a"}) == ["1"]
        assert server.ask("ASK FROM <urn:a> { ?s ?p 2 }").json()["boolean"] is False


def test_a_store_that_is_loaded_meanwhile_is_read_anew(tmp_path):
    theory = "let n = <urn:p> prefer n: highest"
    (tmp_path / "1.ttl").write_text("<urn:a> <urn:p> 1 .")
    (tmp_path / "2.ttl").write_text(f'<urn:b> <urn:p> 2 . <urn:a> <{rdflib.RDFS.label}> "A" .')
    cpsparql.load_store(tmp_path / "1.ttl", tmp_path / "store")
    with servers.serving(tmp_path, "--store", tmp_path / "store") as server:
        assert [row["label"] for row in server.api("rank", text=theory).json()["rows"]] == ["urn:a"]
        cpsparql.load_store(tmp_path / "2.ttl", tmp_path / "store")
        assert [row["label"] for row in server.api("rank", text=theory).json()["rows"]] == ["urn:b", "A"]


@pytest.mark.parametrize(
    ("given", "status", "words"),
    [
        ({"format": "json"}, 400, "no `query`"),
        ({"query": ["ASK {}", "ASK {}"]}, 400, "more than once"),
        ({"query": "SELECT {"}, 400, "error at 1:"),
        ({"query": "hello"}, 400, "expected a SELECT, ASK"),
        ({"query": BOOKS, "preference": GIORGIO}, 400, "did you mean `preferences`"),
        ({"query": BOOKS, "preferences": ""}, 400, "states no preference"),
        ({"query": BOOKS, "preferences": "prefer x: 1 > 2"}, 400, "preferences:1:8: there is no variable `x`"),
        ({"query": BOOKS, "preferences": GIORGIO + "prefer film: yes > no"}, 400, "rejected"),
        ({"query": "ASK {}", "preferences": GIORGIO}, 400, "expected a SELECT query"),
        ({"query": "SELECT ?s { ?s ?p ?o }", "preferences": GIORGIO}, 400, "do not bind ?item"),
        ({"query": BOOKS, "preferences": GIORGIO, "default-graph-uri": "urn:g"}, 400, "refused with preferences"),
        ({"query": BOOKS, "default-graph-uri": "no IRI"}, 400, "not a valid IRI"),
        ({"query": BOOKS, "closed": "true"}, 400, "goes with `preferences`"),
        ({"query": "INSERT DATA { <urn:a> <urn:b> 1 }"}, 403, "read-only"),
        ({"query": BOOKS, "preferences": GIORGIO, "close": "true"}, 400, "did you mean `closed`"),
        ({"query": BOOKS, "preferences": GIORGIO, "Best": "true"}, 400, "did you mean `best`"),
        ({"query": BOOKS, "default-graph": "urn:g"}, 400, "did you mean `default-graph-uri`"),
        ({"update": "CLEAR ALL"}, 403, "read-only"),
        ({"query": "ASK {} #" + "x" * 1_000_000}, 413, "1,000,000 bytes"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_refusals(served, given, status, words):
    answer = served.http.post("sparql", data=given)
    assert (answer.status_code, answer.headers["content-type"]) == (status, "text/plain; charset=utf-8")
    assert words in answer.text


def test_refusals_of_http(served):
    def post(media_type, content):
        return served.http.post("sparql", content=content, headers={"Content-Type": media_type})

    assert post("application/sparql-update", "CLEAR ALL").status_code == 403
    assert post("text/plain", "ASK {}").status_code == 415
    assert "not UTF-8" in post("application/sparql-query", b'ASK { ?s ?p "\xff" }').text
    assert "not UTF-8" in served.http.get("sparql?query=ASK%7B%7D%23%FF").text
    assert post("application/sparql-query; charset=UTF-8", "\ufeffASK {}").json()["boolean"]
    assert post("application/sparql-query", iter([b" " * 600_000] * 2)).status_code == 413
    assert served.ask("ASK {}", "image/png").status_code == 406
    assert (wrong := served.http.put("sparql")).status_code == 405 and wrong.headers["allow"] == "GET, POST"


def test_openapi_describes_every_route(served):
    document = served.http.get("openapi.json").json()
    jobs = ["edit", "upload", "export", "rank", "explain", "domains", "kinds", "properties", "values"]
    assert set(document["paths"]) == {"/sparql", "/api/start", *(f"/api/{name}" for name in jobs)}
    for name in jobs:
        operation = document["paths"][f"/api/{name}"]["post"]
        assert all("$ref" in json.dumps(part) for part in (operation["requestBody"], *operation["responses"].values()))
    assert "preferences" in [each["name"] for each in document["paths"]["/sparql"]["get"]["parameters"]]


def test_names_of_other_clients_are_let_be(served):
    theirs = dict.fromkeys(["queryLn", "format", "output", "results", "timeout", "infer", "using-graph-uri"], "x")
    assert served.ask("ASK {}", **theirs).json()["boolean"]


@pytest.mark.parametrize(
    ("query", "parameters"),
    [
        (r'SELECT ?item { VALUES ?item { "b\u0001x" } }', {}),
        (r'SELECT ?item { VALUES ?item { "b\u0001x" } }', {"preferences": "then by highest a"}),
        (r'CONSTRUCT { <urn:a> <http://e/p> "b\u0001x" } {}', {}),
        ("CONSTRUCT { <http://e/a> <http://e/1> 1 } {}", {}),
        (f"CONSTRUCT {{ <http://e/a> <{rdflib.RDF}about> 1 }} {{}}", {}),
    ],
)
def test_what_xml_cannot_hold_comes_in_another_format_or_not_at_all(served, query, parameters):
    refused = served.ask(query, "application/xml", **parameters)
    assert refused.status_code == 406 and "accept another format" in refused.text
    other = served.ask(query, "application/xml, application/json;q=0.1", **parameters)
    assert other.status_code == 200 and other.json()


def test_xml_keeps_a_carriage_return(served):
    answer = served.ask(r'CONSTRUCT { <urn:a> <http://e/p> "a\rb" } {}', "application/rdf+xml")
    assert [str(text) for text in rdflib.Graph().parse(data=answer.content, format="xml").objects()] == ["a\rb"]
