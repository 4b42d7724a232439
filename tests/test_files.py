"""Theories, dumps and ids as word processors, Protégé and spreadsheets leave them."""

import gzip
import os
import pickle
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest

import cpsparql
from cpsparql import recommend
from cpsparql.recommend.dataset import Ids
from cpsparql.recommend.linking.titles import read_titles
from cpsparql.recommend.ratings import read_items, read_ratings
from cpsparql.syntax.drafts import Draft
from tests.support import DBR, EXAMPLES, ROOT, cli, pairs, store_of

BOOKS = EXAMPLES / "books.ttl"
LET = "let v = dbo:p "
RANK = " prefer v: 1 rank ?item where "


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    ("typeset", "plain"),
    [
        ("prefer v: “a # b”@en > ‘St Paul’s’ > „c“ > «\xa0d\xa0»", 'prefer v: "a # b"@en > "St Paul’s" > "c" > "d"'),
        ("prefer\xa0v:\u202fdbr:A\u200b\xa0>\u200b dbr:B\ufeff", "prefer v: dbr:A > dbr:B"),
        ("with a = –5…−1.5 prefer v: a", "with a = -5..-1.5 prefer v: a"),
        ("let w = a given w ≠ 1 prefer v: 1", "let w = a given w != 1 prefer v: 1"),
        ("# one\u2028prefer v: 1 # two\vprefer v: 2", "prefer v: 1 prefer v: 2"),
        (
            RANK + "{\xa0?item a ?t FILTER(?t ≠ “}#”@en || ?t ≥ –3) }",
            RANK + '{ ?item a ?t FILTER(?t != "}#"@en || ?t >= -3) }',
        ),
    ],
)
def test_a_word_processor_changes_no_theory(typeset, plain):
    assert str(cpsparql.parse(LET + typeset)) == str(cpsparql.parse(LET + plain))
    assert str(Draft(LET + typeset).renamed("v", "x").theory) == str(Draft(LET + plain).renamed("v", "x").theory)


@pytest.mark.parametrize("value", ["dbr:St_Paul’s", "dbr:1914–18", "dbr:“Heroes”", '"“a”\xa0–5…"', "<urn:‘a’\xa0>"])
def test_names_strings_and_iris_keep_their_marks(value):
    theory = cpsparql.parse(f"{LET}prefer v: {value}")
    assert f"prefer v: {value}\n" in str(theory) and str(cpsparql.parse(cpsparql.to_turtle(theory), "ttl")) == str(
        theory
    )


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("pre\xadfer v: 1", "soft hyphen"),
        ("with a = 100–200 prefer v: a", "two dots"),
        ('prefer v: "a” > "b"', "is read as one string"),
        (RANK + "{ ?item a dbr:1914–18 }", "as a full IRI"),
        (RANK + "{ ?item a dbr:St_Paul’s }", "as a full IRI"),
    ],
)
def test_an_unclear_mark_is_named(text, hint):
    with pytest.raises(cpsparql.InputError, match=hint):
        cpsparql.parse(LET + text)


def test_turtle_and_queries_may_be_typeset():
    text, books = (EXAMPLES / "giorgio.ttl").read_text(), cpsparql.connect(BOOKS)
    theory = cpsparql.parse(text.replace('"?item', "“?item").replace(')" .', ")” .").replace(" ; ", "\xa0; "), "ttl")
    assert str(theory) == str(cpsparql.parse(text, "ttl"))
    query = "SELECT\xa0?item { ?item rdfs:label ?l FILTER(?l IN (“Dracula”@en, “(#”)) }\xa0LIMIT 5"
    assert [row.item for row in books.rank(theory, query=query)] == [DBR + "Dracula"]


def test_protege_calls_turtle_owl(tmp_path):
    """The theory is examples/giorgio.ttl, as the OWL API saved it."""
    theory = cpsparql.load(ROOT / "tests/saved/giorgio.owl")
    data = saved(tmp_path, "books.owl", BOOKS.read_text())
    expected = cpsparql.connect(BOOKS).rank(cpsparql.load(EXAMPLES / "giorgio.ttl"), None)
    assert pairs(cpsparql.connect(data).rank(theory, None)) == pairs(expected)


@pytest.mark.parametrize(
    "text",
    [
        "Prefix(:=<urn:a#>)\nOntology()",
        "Prefix: : <urn:a#>\nOntology: <urn:a>",
        '<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#" ontologyIRI="urn:a"/>',
    ],
)
def test_owl_that_is_not_rdf_is_named(tmp_path, text):
    for read in (cpsparql.load, cpsparql.connect):
        with pytest.raises(cpsparql.CpsparqlError, match="which is not RDF: save it as Turtle"):
            read(saved(tmp_path, "a.owl", text))


def objects(catalogue):
    return sorted(catalogue.run("SELECT ?o { ?s ?p ?o }").columns[0])


def test_invalid_lines_are_named_or_skipped_and_counted(tmp_path):
    bad = {3: "<urn:a b>", 2_000: "<urn:100%>", 2_001: "<urn:x>y>", 4_000: "<urn:open", 4_002: '"open'}
    lines = [f"_:a <urn:p> {bad.get(n, f'<urn:{n}>')} .\r\n" for n in range(1, 5_001)]
    (dump := tmp_path / "dump.nt.gz").write_bytes(gzip.compress("".join(lines).encode()))
    refused = cli("load", dump, "--store", tmp_path / "new" / "store")
    assert refused.exit_code == 2 and "dump.nt.gz:3:" in refused.stderr and "--skip-invalid" in refused.stderr
    assert not (tmp_path / "new").exists()
    done = cli("load", dump, "--store", tmp_path / "store", "--skip-invalid")
    assert "skipped 5 invalid lines" in done.stderr and "line 2001" in done.stderr and "only in part" in done.stderr
    with pytest.warns(cpsparql.SkippedWarning, match="line 3: ") as caught:
        catalogue = cpsparql.connect(dump, skip_invalid=True)
    expected = sorted(f"<urn:{n}>" for n in range(1, 5_001) if n not in bad)
    assert objects(catalogue) == objects(cpsparql.connect(tmp_path / "store")) == expected
    assert caught[0].message.count == 5 and len(catalogue.run("SELECT DISTINCT ?s { ?s ?p ?o }")) == 1
    assert len(pickle.loads(pickle.dumps(catalogue.source)).store) == len(expected)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ttl", "<urn:a> <urn:p> <urn:1>, <urn:a b> ;\n <urn:q> <urn:2> ."),
        ("a.jsonld", '{"@id": "urn:a", "urn:p": [{"@id": "urn:1"}, {"@id": "urn:a b"}, {"@id": "urn:2"}]}'),
        (
            "a.rdf",
            '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description r:about="urn:a">'
            + "".join(f'<r:value r:resource="urn:{name}"/>' for name in ("1", "a b", "2"))
            + "</r:Description></r:RDF>",
        ),
    ],
    ids=["ttl", "jsonld", "rdf"],
)
def test_only_the_invalid_triple_of_a_statement_is_skipped(tmp_path, name, text):
    done = cli("query", "--data", saved(tmp_path, name, text), "--skip-invalid", input="SELECT ?o { ?s ?p ?o }")
    assert sorted(done.stdout.split()) == ["o", "urn:1", "urn:2"] and "skipped 1 invalid triple" in done.stderr
    for command in (("query", "--data"), ("load", "--store", tmp_path / "store")):
        strict = cli(*command, tmp_path / name, input="SELECT ?o { ?s ?p ?o }")
        assert strict.exit_code == 2 and "--skip-invalid" in strict.stderr


def test_json_ld_may_have_keys_that_its_context_does_not_map(tmp_path):
    text = '{"@context": {"p": "urn:p", "gone": null}, "@id": "a", "p": 1, "gone": 2, "note": "x", "@type": "T"}'
    assert len(cpsparql.connect(saved(tmp_path, "a.jsonld", text)).run("SELECT * { ?s ?p ?o }")) == 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.nt", "<urn:a> <urn:p> <urn:1> .\n<urn:a> <urn:p> <ur", "a.nt:2:19: the file is cut short"),
        ("a.nt", "@prefix : <urn:> .\n:a :p 1 .\n", "nothing in .* is valid N-Triples"),
        ("a.ttl", "<urn:a> <urn:p> 1 .\n<urn:a> <urn:p>", "a.ttl:2:"),
    ],
)
def test_a_broken_file_is_not_skipped(tmp_path, name, text, message):
    (folder := tmp_path / "store").mkdir()
    with pytest.raises(cpsparql.SourceError, match=message):
        cpsparql.load_store(saved(tmp_path, name, text), folder, skip_invalid=True)
    assert list(folder.iterdir()) == []


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_killed_first_load_is_no_store(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.nt")
    command = [sys.executable, "-m", "cpsparql", "load", pipe, "--store", folder := tmp_path / "store"]
    with subprocess.Popen(command) as loader, open(pipe, "w"):
        loader.kill()
        loader.wait()
    with pytest.raises(cpsparql.SourceError, match="has not finished"):
        cpsparql.connect(folder)
    cpsparql.load_store(saved(tmp_path, "a.nt", "<urn:a> <urn:p> <urn:1> ."), folder)
    assert objects(cpsparql.connect(folder)) == ["<urn:1>"]


def test_an_empty_data_file_is_named(tmp_path):
    done = cli("query", EXAMPLES / "giorgio.prefs", "--data", BOOKS, "--data", saved(tmp_path, "none.ttl", ""))
    assert done.exit_code == 0 and done.stderr.count("has no triples") == 1


def frame(*rows):
    return pd.DataFrame([row.split() for row in rows], columns=["user", "item"])


@pytest.mark.parametrize(("rated", "mapped"), [("007", "7"), ("7", "007"), ("12.0", "12"), ("12", "1.20E+01")])
def test_a_map_fits_ids_that_a_spreadsheet_changed(rated, mapped):
    model = recommend.train(frame(f"1 {rated}"), BOOKS, items={mapped: "dbr:Dracula"}, model="vsm")
    assert (list(model.items), model.model.data.labels) == ([rated], ["Dracula"])
    assert f"`{mapped}` is `{rated}`" in model.notes[-1]


def test_tests_and_lists_fit_them_too():
    training = frame("01 001", "02 001", "02 002", "03 dbr:A_(b)")
    test, lists = frame("1.0 2", f"2 {DBR}A_%28b%29", "2 " + DBR + "A_%28b%29"), frame("1 2.0", "2.0 dbr:A_(b)")
    report = recommend.evaluate(training, test=test, lists={"theirs": lists}, limit=1, metrics="precision")
    assert report.to_frame().iloc[0, 0] == 1 and any("1 repeated rating" in note for note in report.notes)


def test_ids_that_could_be_either_are_refused_or_kept_apart(tmp_path):
    with pytest.raises(cpsparql.InputError, match="the item `7` of the map may be `007` or `07`"):
        recommend.train(frame("1 07", "1 007"), BOOKS, items={7: "dbr:Dracula"}, model="vsm")
    assert "`007` and `7` are different items" in recommend.train(frame("1 7", "1 007"), model="popular").notes[-1]
    with pytest.raises(cpsparql.InputError, match=r"r\.csv:2: the item `9.78014E\+12` has lost digits"):
        read_ratings(saved(tmp_path, "r.csv", "1,5\n1,9.78014E+12\n"))
    assert list(map(Ids(["007", "08", "8.0"]).spelled, ["7", "8", "9"])) == ["007", "8", "9"]


def test_other_percent_encoding_is_named(connect_to):
    source = connect_to(f"<{DBR}Côte_(x)> ex:p 1 . <{DBR}A%2C_b> ex:p 1 . dbr:C ex:p 1 .")
    rows = "1 dbr:C%C3%B4te_%28x%29", "1 dbr:A,_b", "1 dbr:Absent_(x)"
    model = recommend.train(frame(*rows, "1 dbr:C"), source, model="vsm")
    assert f"2 items with other percent-encoding: <{DBR}A,_b> is <{DBR}A%2C_b> there" in model.notes[-1]
    with pytest.raises(cpsparql.InputError, match=r"no item found features; .* percent-encoding"):
        recommend.train(frame(*rows), source, model="vsm")


@pytest.mark.parametrize(
    "titles",
    [
        ["I, Robot", "Hobbit, The", "Matrix, The"],
        ["Alien: Covenant", "Dune: Part Two", "2001: A Space Odyssey"],
        ["Frankenstein; or, The Modern Prometheus", "Walden; or, Life in the Woods"],
        ["20,000 Leagues Under the Sea", "10,000 BC"],
        ["Steins;Gate", "Chaos;Head", "Dune"],
        ["hobbit, the", "i, robot"],
        ["Girl, Interrupted"],
        ["Dune", "Date", "Song"],
    ],
)
def test_a_list_of_titles_is_no_table(tmp_path, titles):
    for header in ("", "Title\n"):
        assert [each.title for each in read_titles(saved(tmp_path, "t.txt", header + "\n".join(titles)))] == titles


def test_a_table_of_titles_needs_no_header_unless_it_is_unclear(tmp_path):
    for text in ("1, Emma\n2, Dune\n", "emma,Emma\ndune,Dune\n", "tt01;Emma\ntt02;Dune\n", "A\tEmma\nB\tDune"):
        assert [each.title for each in read_titles(saved(tmp_path, "t.txt", text))] == ["Emma", "Dune"]
    with pytest.raises(cpsparql.InputError, match="may be an id and a title, or one title"):
        read_titles(saved(tmp_path, "t.txt", "Steins;Gate\nChaos;Head\n"))


def test_a_table_may_be_fenced(tmp_path):
    assert read_items(saved(tmp_path, "m.csv", "```csv\nitem,iri\n1,dbr:A\n```\n")) == {"1": DBR + "A"}


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
@pytest.mark.parametrize("form", ["csv", "json", "table"])
def test_only_a_pipe_gets_control_characters(tmp_path, form):
    data = saved(tmp_path, "a.ttl", r'<urn:a> <urn:p> "=1\u001B[2J\u009B\u0007\rx" .')
    arguments, query = ["query", "--data", data, "--format", form], b"SELECT ?o { ?s ?p ?o }"
    assert ("\x9b" in cli(*arguments, input=query).stdout) == (form != "table")
    ours, theirs = os.openpty()
    subprocess.run([sys.executable, "-m", "cpsparql", *arguments], input=query, stdout=theirs, check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    text = shown.decode().replace("\x1b[1mo\x1b[0m", "o").replace("\r\n", "")
    assert "=1" in text and "[2J" in text and text.isprintable()


def test_no_literal_of_a_written_theory_hangs_on_a_blank_node():
    """The OWL API drops those of properties that the file does not declare."""
    theory = cpsparql.parse(f"{LET}with a = 1..2 let w = a prefer v: a priority v > w then by lowest dbo:a/dbo:b")
    store = cpsparql.connect(store_of(cpsparql.to_turtle(theory)))
    nodes = store.run("SELECT ?s { ?s ?p ?o FILTER(isLiteral(?o)) }").columns[0]
    assert nodes and all(node.startswith("<") for node in nodes)


def test_commands_name_another_spelling(tmp_path):
    books = cpsparql.connect(store_of(f"<{DBR}A_(b)> dbo:p <{DBR}Paul's>, <{DBR}C%2C_d> ."))
    theory = cpsparql.parse(LET + "prefer v: dbr:Paul’s > dbr:C,_d")
    assert [note.rpartition(" only in ")[2] for note in books.rank(theory).notes] == [
        "a curly apostrophe",
        "percent-encoding",
    ]
    with pytest.raises(cpsparql.InputError, match=r"dbr:A_\(b\), which differs only in percent-encoding"):
        books.explain(theory, "dbr:A_%28b%29")
    model = recommend.train(frame("007 01", "8 02", "8 03"), model="popular")
    assert [(row.user, row.item) for row in model.recommend(7, liked=["2.0"])] == [("007", "03")]
    saved(tmp_path, "a\x9b.prefs", "".join(f"let v{n} = a " for n in range(201)) + "prefer v0: 1")
    assert "error: a\ufffd: more than" in cli("query", tmp_path, "--data", BOOKS).stderr
