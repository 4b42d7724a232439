"""Input up to a limit works, and input past it is refused. Oxigraph's stack overflows kill, so these are processes."""

import subprocess
import sys

import pytest

import cpsparql
from benchmarks.compiling import tangled
from cpsparql.theory import limits
from tests.support import EX, EXAMPLES, pairs, run_query, store_of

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
