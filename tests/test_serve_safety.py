"""What `serve` refuses. Every address here is of a listener that the test has started on 127.0.0.1."""

import json
import subprocess
import sys

import pytest

import cpsparql
from tests import proxy, servers
from tests.support import EXAMPLES

THEORY = "let c = dbo:country prefer c: dbr:France"
ITEMS = "SELECT ?item { ?item ?p ?o }"
SERVICES = [
    "SERVICE <URL> { ?s ?p ?o }",
    "sErViCe SILENT <URL> { ?s ?p ?o }",
    "?item ?p ?o.SERVICE<URL>{}",
    "OPTIONAL{?item ?p 1SERVICE<URL>{}}",
    "OPTIONAL{?item ?p trueSERVICE<URL>{}}",
    "SERVICESILENT<URL>{}",
    "SERVICE:sparql{}",
    "SERVICE # a comment\n<URL> {}",
    "# a comment\rSERVICE <URL> {}\n",
    r"\u0053ERVICE <URL> {}",
    r"SER\U00000056ICE <URL> {}",
    "BIND(<URL> AS ?u) SERVICE ?u {}",
    "FILTER EXISTS { { SELECT * { OPTIONAL { SERVICE <URL> {} } } } }",
    "FILTER(0<1)SERVICE:sparql#>\n{}",
    "FILTER(:a<x:b||true)SERVICE:sparql#>\n{}",
    "FILTER(1<'>'||true) SERVICE <URL> {} #'\n",
    'BIND("""a""" AS ?a) SERVICE <URL> {} BIND("""b""" AS ?b)',
    r'BIND("\\" AS ?a) SERVICE <URL> {} #"' + "\n",
]


@pytest.fixture(scope="module")
def _listener():
    with proxy.proxying() as listener:
        listener.answer = lambda request: proxy.Response(404)
        yield listener


@pytest.fixture
def listener(_listener):
    """It must not be called."""
    _listener.requests.clear()
    yield _listener
    assert _listener.requests == []


@pytest.fixture(scope="module")
def relay(oxigraph, tmp_path_factory):
    """Over an endpoint that does call other hosts. `upstream` sees what it is sent."""
    graph = oxigraph.load(EXAMPLES / "books.ttl")
    with proxy.proxying(oxigraph.url) as upstream:
        source = ["--endpoint", upstream.url + "/hidden?key=s3cret", "--graph", graph, "--auth", "ann:passw0rd"]
        with servers.serving(tmp_path_factory.mktemp("relay"), *source) as server:
            server.upstream = upstream
            yield server


@pytest.fixture(params=["served", "relay"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("spelling", SERVICES)
def test_service_is_refused_wherever_it_stands(either, listener, spelling):
    clause = spelling.replace("URL", listener.url)
    prefixes = f"PREFIX : <{listener.url.removesuffix('sparql')}> PREFIX x: <urn:x>\n"
    pattern = f"?item a ?kind . {clause}"
    theories = [
        f"{prefixes} rank ?item where {{ {pattern} }} {THEORY}",
        f"{prefixes} let v = has {{ {pattern} }} prefer v: yes > no",
    ]
    answers = [
        either.ask(f"{prefixes} {form} {{ {pattern} }}")
        for form in ("SELECT *", "ASK", "CONSTRUCT {}", "DESCRIBE ?item")
    ]
    answers.append(either.ask(f"{prefixes} SELECT ?item {{ {pattern} }}", preferences=THEORY))
    for text in theories:
        answers += [either.ask(ITEMS, preferences=text), either.api("explain", text=text, items=["a"])]
        answers += [either.api(job, text=text) for job in ("rank", "properties")]
        answers.append(either.api("values", text=text, path="a"))
        assert either.api("edit", text=text).json()["problem"]
    assert [answer.status_code for answer in answers] == [400] * len(answers)


def test_the_word_alone_is_no_service(either):
    pattern = """?item ?service ?o . # SERVICE <urn:x> {}
      OPTIONAL { ?item service:from <urn:service> ; <urn:a#service> _:service }
      FILTER(STR(?o) != "customer service" && STR(?o) != '''SERVICE <urn:x> {} LOAD FROM define'''@en-service)"""
    query = f"PREFIX service: <urn:service:> SELECT DISTINCT ?item {{ {pattern} }} LIMIT 2"
    for given in ({}, {"preferences": THEORY}):
        assert len(either.ask(query, **given).json()["results"]["bindings"]) == 2


def test_no_address_or_path_in_a_request_is_opened(either, listener, tmp_path):
    (secret := tmp_path / "secret.ttl").write_text('<urn:a> <urn:b> "confidential" .')
    (prefs := tmp_path / "secret.prefs").write_text(THEORY)
    for place in (listener.url, secret.as_uri()):
        entity = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{place}">]><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        uploads = {
            "t.rdf": entity
            + '<rdf:Description rdf:about="urn:a"><rdf:value>&e;</rdf:value></rdf:Description></rdf:RDF>',
            "t.jsonld": f'{{"@context": "{place}", "@id": "urn:a"}}',
            "t.ttl": f"<urn:a> <http://www.w3.org/2002/07/owl#imports> <{place}> .",
            place: "",
        }
        answers = [either.api("upload", name=name, content=content) for name, content in uploads.items()]
        answers += [either.ask(f"SELECT * FROM <{place}> {{ ?s ?p ?o }}"), either.ask(f"DESCRIBE <{place}>")]
        answers += [either.ask(ITEMS, **{"default-graph-uri": place}), either.ask(f"LOAD <{place}>")]
        assert all(answer.status_code < 500 and "confidential" not in answer.text for answer in answers)
    for name in (listener.url, str(prefs)):
        assert either.ask(ITEMS, preferences=name).status_code == 400
    for path in ("static/..%2Fapp.py", f"static/{secret}", "static/%00", "docs", "redoc"):
        assert either.http.get(path).status_code == 404


def test_an_uploaded_service_is_shown_and_not_run(served, listener):
    theory = cpsparql.parse(f"rank ?item where {{ SERVICE <{listener.url}> {{ ?item ?p ?o }} }} {THEORY}")
    text = served.api("upload", name="t.ttl", content=cpsparql.to_turtle(theory)).json()["text"]
    assert "SERVICE is refused" in served.api("rank", text=text).json()["reason"]


@pytest.mark.parametrize(
    "query",
    [
        'define get:soft "soft" SELECT * { ?s ?p ?o }',
        "SELECT * { ?s ?p ?o } define sql:big-data-const 0",
        "SELECT (bif:length('a') AS ?n) {}",
        "PREFIX b: <bif:> SELECT (b:length('a') AS ?n) {}",
        r"SELECT (<\u0062if:length>('a') AS ?n) {}",
        "BASE <sql:> SELECT (<length>('a') AS ?n) {}",
        "SELECT * { ?s ?p ?o . ?o <bif:contains> 'a' }",
        "SELECT (<urn:own:function> # (\n (1) AS ?n) {}",
        "SELECT*FROM<urn:g>{ ?s ?p ?o }",
        "ASKFROM<urn:g>{}",
        "SELECT * { ?s ?p ?o } ; DROP ALL",
    ],
)
def test_an_endpoint_is_sent_only_standard_queries(relay, query):
    relay.upstream.requests.clear()
    assert relay.ask(query).status_code == 400 and relay.upstream.requests == []


@pytest.mark.parametrize(
    "text",
    [
        f"rank ?item where {{ ?item ?p ?o FILTER(<bif:length>(?o)) }} {THEORY}",
        "let v = { ?item ?p ?o BIND(<sql:f>(?o) AS ?value) } prefer v: 1",
        "let v = rdfs:label/<bif:contains> prefer v: 1",
        "then by highest <bif:contains>",
    ],
)
def test_nor_does_a_theory_reach_its_functions(relay, text):
    assert "own functions" in relay.api("rank", text=text).json()["reason"]
    assert "own functions" in relay.api("values", text="", path="^<sql:f>").json()["reason"]


def test_no_client_learns_where_the_endpoint_is(relay):
    echo = b"ann:passw0rd may not use s3cret"
    answers = [relay.http.get("api/start")]
    try:
        for status in (401, 500, 200):
            relay.upstream.answer = lambda request, status=status: proxy.Response(status, echo)
            answers += [
                relay.ask(ITEMS),
                relay.ask("ASK {}"),
                relay.ask("DESCRIBE <urn:a>"),
                relay.api("rank", text=THEORY),
            ]
        assert relay.api("edit", text="let v = a prefer v: dbr:New_value").json()["problem"] is None
    finally:
        relay.upstream.answer = relay.upstream.forward
    assert {answer.status_code for answer in answers[1:]} == {502}
    assert [word for word in ("passw0rd", "s3cret", "hidden", "127.0.0.1") for a in answers if word in a.text] == []


def test_nor_where_the_store_is(tmp_path):
    cpsparql.load_store(EXAMPLES / "films.ttl", store := tmp_path / "films")
    with servers.serving(tmp_path, "--store", store) as server:
        assert server.http.get("api/start").json()["title"] == "films"
        assert server.ask("ASK {}").is_success
        store.rename(tmp_path / "moved")
        for answer in (server.ask("ASK {}"), server.api("rank", text=THEORY)):  # by an old worker, and by a new one
            assert "cannot open the store" in answer.text and str(tmp_path) not in answer.text


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has seccomp")
def test_a_worker_could_not_call_out_even_past_the_guard(listener):
    query = f"SELECT * {{ SERVICE <{listener.url}> {{ ?s ?p ?o }} }}"
    script = "import sys, pyoxigraph, cpsparql.web.sandbox as s; assert s.forbid_sockets()\n"
    script += "list(pyoxigraph.Store().query(sys.argv[1]))"
    assert (
        "Permission denied"
        in subprocess.run([sys.executable, "-c", script, query], capture_output=True, text=True).stderr
    )


def test_hosts(served, tmp_path):
    def status(server, host):
        return server.http.get("api/start", headers={"Host": host}).status_code

    assert served.url.startswith("http://127.0.0.1:")
    assert {status(served, host) for host in ("localhost", "LOCALHOST:80", "127.0.0.1:1", "[::1]:8000")} == {200}
    others = ("other.example", "localhost.other.example", "localhost@other.example", "localhost:1@a", "192.0.2.1", "")
    assert {status(served, host) for host in others} == {403}
    with servers.serving(tmp_path, "--allow-host", "Books.example") as server:
        assert (status(server, "books.example:443"), status(server, "other.example")) == (200, 403)


@pytest.mark.parametrize(
    "foreign", [{"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}]
)
def test_other_sites_get_only_the_page(served, foreign):
    answers = [
        served.http.post("sparql", data={"query": "ASK {}"}, headers=foreign),
        served.http.get("sparql", params={"query": "ASK {}"}, headers=foreign),
        served.http.options("api/rank", headers=foreign | {"Access-Control-Request-Method": "POST"}),
        served.http.get("", headers=foreign),
        served.http.get("api/start", headers={"Origin": served.url[:-1]}),
    ]
    assert [answer.status_code for answer in answers] == [403, 403, 403, 200, 200]
    for answer in answers:
        assert not [name for name in answer.headers if name.startswith("access-control")]
        assert answer.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[",
        b"[" * 100_000,
        b"null",
        b'{"text": 1}',
        b'{"text": "\\ud800"}',
        b'{"\\ud800": 1}',
        b"\xff",
        b'{"text": "", "lmit": 1}',
    ],
    ids=lambda body: repr(body[:20]),
)
def test_bad_json_is_told_why(served, body):
    answer = served.http.post("api/rank", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == 400 and answer.json()["reason"]


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("edit", {"text": "# \ud800"}),
        ("edit", {"text": "", "changes": [{"do": "define", "name": "\udfff", "path": "a"}]}),
        ("upload", {"name": "\ud800.ttl", "content": "x"}),
        ("kinds", {"text": "", "find": "\ud800"}),
    ],
    ids=ascii,
)
def test_half_a_character_is_refused_in_any_field(served, name, body):
    answer = served.http.post(f"api/{name}", content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert answer.status_code == 400 and answer.json()["reason"]
