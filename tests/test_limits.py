"""Input up to a limit works, and input past it is refused. Oxigraph's stack overflows kill, so these are processes."""

import json
import subprocess
import sys

import pytest

import cpsparql
from benchmarks.compiling import tangled
from cpsparql.theory import limits
from cpsparql.web import limits as web_limits
from tests.support import EX, EXAMPLES, ROOT, pairs, run_query, store_of

PREFER = "let v = dbo:country prefer v: dbr:France"
PATTERNS = {
    "triples": lambda n: "?item a ?t . " * n,
    "unions": lambda n: " UNION ".join(["{ ?item a ?t }"] * n),
    "optionals": lambda n: "?item a ?t " + "OPTIONAL { ?item dbo:country ?c } " * n,
    "binds": lambda n: "?item a ?t " + "".join(f"BIND(1 AS ?b{k}) " for k in range(n)),
    "sums": lambda n: f"?item a ?t FILTER(1{' + 1' * n} > 0)",
    "alternatives": lambda n: f"?item a{'|a' * n} ?t",
    "members": lambda n: f"?item a ?t FILTER(?t NOT IN (1{', 1' * n}))",
}


def run(*arguments, input=None):
    command = [sys.executable, "-m", "cpsparql", "query", *arguments, "--data", EXAMPLES / "books.ttl"]
    return subprocess.run(command, capture_output=True, text=True, input=input, timeout=120)


@pytest.mark.parametrize("kind", PATTERNS)
def test_a_pattern_is_ranked_or_refused(tmp_path, kind):
    for size, statuses in ((limits.PATTERN_PARTS // 10, {0}), (limits.PATTERN_PARTS - 9, {0, 2}), (20_000, {0, 2})):
        (tmp_path / "t.prefs").write_text(f"rank ?item where {{ {PATTERNS[kind](size)} }} {PREFER}")
        done = run(tmp_path / "t.prefs")
        assert done.returncode in statuses and (done.returncode == 0 or "which is the limit" in done.stderr)


@pytest.mark.parametrize("kind", PATTERNS)
def test_a_huge_query_on_standard_input_is_run_or_refused(kind):
    done = run(input=f"PREFIX dbo: <urn:x> SELECT ?item {{ {PATTERNS[kind](50_000)} }}")
    assert done.returncode == 0 or (done.returncode == 2 and "which is the limit" in done.stderr)


@pytest.mark.parametrize(
    "text",
    [
        f"let v = {'(' * 5000}a{')?' * 5000} prefer v: 1",
        f"rank ?item where {'{' * 5000} ?item a ?t {'}' * 5000} {PREFER}",
        "".join(f"let v{n} = a " for n in range(limits.VARIABLES + 1)) + "prefer v0: 1",
        "let v = a prefer v: " + " > ".join(map(str, range(limits.VALUES + 1))),
        "let v = a in 0..1 step 0.0000001 prefer v: lowest",
        " " * (limits.THEORY_BYTES + 1),
    ],
    ids=["path", "braces", "variables", "values", "steps", "bytes"],
)
def test_past_a_limit_is_a_refusal(text):
    with pytest.raises(cpsparql.LimitError, match="which is the limit"):
        cpsparql.check(cpsparql.parse(text))


def test_a_circuit_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "CIRCUIT_NODES", 5_000)
    with pytest.raises(cpsparql.LimitError, match="5,000 nodes in the circuit"):
        cpsparql.connect(store_of("")).rank(cpsparql.parse(tangled(0, 60, 150)))


@pytest.mark.parametrize("count", [47, 49, 120, 1_000])
def test_a_long_chain(count):
    theory = cpsparql.parse(EX + "let v = ex:p prefer v: " + " > ".join(f"ex:v{n}" for n in range(count)))
    books = cpsparql.connect(store_of(" ".join(f"ex:i{n} ex:p ex:v{n}, ex:v{n + 3} ." for n in range(count))))
    expected = [(f"http://example.org/i{n}", count - n) for n in range(count)]
    assert pairs(books.rank(theory, None)) == expected
    for engine in ("any", "oxigraph") if count < 1_000 else ():
        assert run_query(books, cpsparql.to_sparql(theory, None, engine=engine)) == expected


RDF = '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:e:">{}</r:RDF>'
FILES = {
    "terms.nt": (128, lambda n: f"<urn:a> <urn:p> {'<<( <urn:a> <urn:p> ' * n}<urn:o>{' )>>' * n} ."),
    "objects.jsonld": (128, lambda n: '{"urn:p":' * n + "1" + "}" * n),
    "context.jsonld": (
        128,
        lambda n: json.dumps({"@context": {f"t{k}": f"t{k + 1}:/" for k in range(n)} | {f"t{n}": "urn:/"}, "t0": 1}),
    ),
    "elements.rdf": (999, lambda n: RDF.format("<A><p>" * n + "1" + "</p></A>" * n)),
    "entities.rdf": (
        4,
        lambda n: (
            f'<!DOCTYPE r [<!ENTITY e0 "{"a" * 10}">'
            + "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(n))
            + "]>"
            + RDF.format("<A><p>&e0;</p></A>")
        ),
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_rdf_is_read_up_to_its_limits_and_refused_past_them(tmp_path, name):
    (size, text), path = FILES[name], tmp_path / name
    path.write_text(text(size))
    assert len(cpsparql.connect(path).run("SELECT * { ?s ?p ?o }"))
    path.write_text(text(size + 1))
    for read in (cpsparql.connect, cpsparql.load):
        with pytest.raises(cpsparql.LimitError, match="which is the limit"):
            read(path)


def test_blank_nodes_and_collections_nest_freely_but_a_term_is_bounded(tmp_path):
    (path := tmp_path / "a.ttl").write_text(f"<urn:a> <urn:p> {'[ <urn:p> (' * 10_000} 1 {')]' * 10_000} .")
    assert len(cpsparql.connect(path).run("SELECT ?s { ?s <urn:p> ?o }")) == 10_001
    path.write_text(f'<urn:a> <urn:p> "{"x" * (limits.TERM_BYTES + 1)}" .')
    for read in (cpsparql.connect, cpsparql.load):
        with pytest.raises(cpsparql.LimitError, match="bytes in one term"):
            read(path)


def test_the_page_states_every_limit():
    page = (ROOT / "docs/limits.md").read_text()
    numbers = {name: n for module in (limits, web_limits) for name, n in vars(module).items() if name.isupper()}
    spellings = {name: (f" {int(n):,} ", f" {int(n) >> 20:,} MiB") for name, n in numbers.items()}
    assert [name for name, each in spellings.items() if not any(text in page for text in each)] == []


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("prefer v: 1 " * 50_000, "statements"),
        ("prefer v: 1" + " > 1" * 200_000, "words and marks"),
        ("rank ?item where " + "{" * 600_000, "nested brackets"),
        ("rank ?item where { VALUES ?item { " + "1 " * 1_000 + "} }", "spaces in SPARQL"),
    ],
    ids=["statements", "chain", "braces", "values"],
)
def test_a_long_theory_is_refused_before_the_rest_is_read(monkeypatch, text, what):
    monkeypatch.setattr(limits, "STATEMENTS", 100)
    monkeypatch.setattr(limits, "TOKENS", 1_000)
    with pytest.raises(cpsparql.LimitError, match=what):
        cpsparql.parse(text + " ?" * (what != "spaces in SPARQL"))


def test_a_long_theory_is_read_as_a_short_one():
    padding = "#" * 600_000 + "\n"
    assert str(cpsparql.parse(padding + PREFER)) == str(cpsparql.parse(PREFER))
    with pytest.raises(cpsparql.InputError, match=r":2:\d+: expected a value"):
        cpsparql.parse(padding + PREFER + " >")
