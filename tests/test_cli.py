"""The commands: streams, exit statuses and formats."""

import csv
import io
import signal
import subprocess
import sys

import pyoxigraph
import pytest
import rdflib

from tests.support import EX, EXAMPLES, cli

GIORGIO, BOOKS = EXAMPLES / "giorgio.prefs", ("--data", EXAMPLES / "books.ttl")
AWKWARD = ['a,"b"', "line\nbreak\r", "tab\t\\", "<&>", "日本𝔸", "", " ", "1", "\x1b[31m"]


def test_the_table():
    result = cli("query", GIORGIO, *BOOKS, "--limit", 2, "--closed")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout == (
        "rank  label               score  country  genre          sequel  film  item\n"
        "   1  An Uncertain Place     15  France   Crime fiction  no      no    dbr:An_Uncertain_Place\n"
        "   1  Blood Red Rivers       15  France   Crime fiction  no      no    dbr:Blood_Red_Rivers\n"
        "1 more item ties with the last row.\n"
    )


def test_compile_pipes_into_query():
    piped = cli("query", *BOOKS, "--format", "csv", input=cli("compile", GIORGIO).stdout).stdout
    direct = cli("query", GIORGIO, *BOOKS, "--format", "csv").stdout
    rows = [[(row["item"], row["score"]) for row in csv.DictReader(io.StringIO(text))] for text in (piped, direct)]
    assert rows[0] == rows[1] and len(rows[0]) == 10


@pytest.mark.parametrize("form", ["csv", "tsv", "json", "xml", "table"])
def test_the_w3c_formats_are_exact(tmp_path, form):
    """Other libraries read each term back. A table lets no text act on the terminal."""
    texts = AWKWARD[:-1] if form == "xml" else AWKWARD
    terms = [pyoxigraph.Literal(text) for text in texts] + [
        pyoxigraph.Literal("é", language="fr"),
        pyoxigraph.Literal(2.5),
    ]
    terms.append(pyoxigraph.NamedNode("http://example.org/a?b=1&c=é"))
    (tmp_path / "d.ttl").write_text(EX + "".join(f"ex:s ex:p {term} .\n" for term in terms))
    (tmp_path / "t.prefs").write_text(
        EX + "rank ?x where { ?s ex:p ?x } let v = has { FILTER(isIRI(?x)) } prefer v: yes > no"
    )
    content = cli(
        "query", tmp_path / "t.prefs", "--data", tmp_path / "d.ttl", "--limit", 0, "--format", form
    ).stdout_bytes
    if form == "table":
        assert content.count(b"\n") == len(terms) + 1 and b"\x1b" not in content and b"\r" not in content
    elif form == "csv":
        rows = list(csv.DictReader(io.StringIO(content.decode(), newline="")))
        assert sorted(row["item"] for row in rows) == sorted(term.value for term in terms)
        assert content.startswith(b"item,score,v\r\n")
    elif form == "xml":  # Oxigraph's reader of this format trims white space.
        rows = rdflib.query.Result.parse(io.BytesIO(content), format="xml")
        assert {(str(row.item), getattr(row.item, "language", None)) for row in rows} == {
            (term.value, getattr(term, "language", None)) for term in terms
        }
    else:
        rows = list(pyoxigraph.parse_query_results(content, pyoxigraph.QueryResultsFormat.from_extension(form)))
        assert {row["item"] for row in rows} == set(terms)
        assert [row["score"] for row in rows[:2]] == [pyoxigraph.Literal(1), pyoxigraph.Literal(0)]


@pytest.mark.parametrize("command", [["check"], ["compile"], ["draw"], ["query", *BOOKS], ["explain", "x", *BOOKS]])
def test_a_rejected_theory_exits_with_1_and_any_other_fault_with_2(tmp_path, command):
    for text, status in (("let p = a prefer p: 1 > 2 > 1", 1), ("let p = a prefer q: 1", 2), (None, 2)):
        path = tmp_path / f"{status}{text is None}.prefs"
        if text:
            path.write_text(text)
        result = cli(command[0], path, *command[1:])
        assert (result.exit_code, result.stdout) == (status, "") and path.name in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([GIORGIO], "give one source"),
        ([GIORGIO, *BOOKS, "--store", "x"], "give one source"),
        ([GIORGIO, "--endpoint", "dbpedai"], "did you mean `dbpedia`"),
        ([GIORGIO, *BOOKS, "--limit", -1], "--limit"),
        ([GIORGIO, *BOOKS, "--token", "x"], "endpoints only"),
        ([GIORGIO, *BOOKS, "--jobs", 2], "for a folder"),
        ([GIORGIO, *BOOKS, "--where", "?item a ?t", "--query-file", EXAMPLES / "films.rq"], "give one of them"),
        ([GIORGIO, *BOOKS, "--show", "author"], "--show:1:1"),
        ([*BOOKS, "--best"], "without PREFS"),
        ([*BOOKS], "there is no SELECT query"),
    ],
)
def test_no_option_is_ignored(arguments, message):
    result = cli("query", *arguments, input="")
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def test_notes_go_to_standard_error():
    result = cli("query", GIORGIO, *BOOKS, "--where", "?item a dbo:Film", "--format", "tsv")
    assert (result.exit_code, result.stderr) == (
        0,
        "note: no item meets the requirements\nnote: no triple has dbo:Film\n",
    )
    assert result.stdout == "?item\t?score\t?country\t?genre\t?sequel\t?film\n"


@pytest.mark.parametrize(
    ("options", "notes"),
    [
        (["--best"], ""),
        (["--best", "--limit", 1], "note: this is 1 of the 2 undominated items; a limit of 0 gives all\n"),
        (["--offset", 6], "note: no item is left after the first 6\n"),
    ],
)
def test_a_note_says_what_the_window_leaves_out(options, notes):
    result = cli("query", EXAMPLES / "appointments.prefs", "--data", EXAMPLES / "appointments.ttl", *options)
    assert (result.exit_code, result.stderr) == (0, notes)


def test_compile_loads_no_numeric_or_http_library():
    command = [sys.executable, "-X", "importtime", "-m", "cpsparql", "compile", GIORGIO]
    imported = {
        line.rpartition("|")[2].strip()
        for line in subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    }
    assert "lark" in imported and not imported & {"numpy", "httpx", "rich", "networkx", "joblib", "rdflib"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["query", GIORGIO, "--data", "URL"],
        ["query", GIORGIO, "--store", "URL"],
        ["query", GIORGIO, *BOOKS, "--query-file", "URL"],
        ["load", "URL", "--store", "new"],
        ["load", BOOKS[1], "--store", "URL"],
    ],
)
def test_a_url_in_place_of_a_path_is_refused_and_not_quoted(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli(*("http://me:secret@127.0.0.1:9/a.ttl" if each == "URL" else each for each in arguments))
    assert result.exit_code == 2 and "not a URL" in result.stderr and "secret" not in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_a_query_that_would_not_end():
    endless = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }"
    script = "import signal, cpsparql.cli; signal.signal(2, signal.default_int_handler); cpsparql.cli.start()"
    command = [sys.executable, "-c", script, "query", *BOOKS, "--plan"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stdin.write(endless)
            process.stdin.close()
            assert process.stderr.readline().strip() == endless
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (2, "error: interrupted\n")
        finally:
            process.kill()


@pytest.mark.parametrize("arguments", [["draw", "--where", "?item a dbo:Book"], ["check", "--timeout", 0]])
def test_an_option_that_needs_a_source_is_refused_without_one(arguments):
    result = cli(*arguments, GIORGIO)
    assert (result.exit_code, result.stdout) == (2, "") and "source" in result.stderr


@pytest.mark.parametrize(("closing", "message"), [(">&-", "standard output is closed"), ("<&-", "give PREFS")])
def test_a_closed_stream_is_reported(closing, message):
    command = ["sh", "-c", f'"$@" {closing}', "sh", sys.executable, "-m", "cpsparql", "query", *BOOKS]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr
