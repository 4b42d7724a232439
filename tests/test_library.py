"""`connect` and `rank`, as programs call them."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pyoxigraph
import pytest
import rdflib

import cpsparql
from cpsparql.syntax.rdf_terms import FORMATS
from cpsparql.theory.terms import LABEL
from tests.support import DBR, EX, EXAMPLES, pairs, run_query, store_of

GIORGIO = cpsparql.load(EXAMPLES / "giorgio.prefs")
BOOKS = cpsparql.connect(EXAMPLES / "books.ttl")
ORDER = cpsparql.parse(EX + "let p = ex:p prefer p: 2 > 1")


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"], ids=["plain", "marked"])
@pytest.mark.parametrize("suffix", ["", ".GZ"])
@pytest.mark.parametrize("extension", FORMATS)
def test_every_rdf_syntax(tmp_path, extension, suffix, mark):
    content = mark + pyoxigraph.serialize(pyoxigraph.parse(path=EXAMPLES / "books.ttl"), format=FORMATS[extension])
    (path := tmp_path / f"books.{extension}{suffix}").write_bytes(gzip.compress(content) if suffix else content)
    assert cpsparql.connect(path).rank(GIORGIO, None) == BOOKS.rank(GIORGIO, None)


def test_several_files_and_named_graphs_are_one_catalogue(tmp_path):
    (tmp_path / "a.trig").write_text(EX + "ex:g { ex:a ex:p 1 } ex:h { ex:a ex:p 1 . ex:b ex:p 2 }")
    (tmp_path / "b.ttl").write_text(EX + "ex:c ex:p 3 .")
    ranking = cpsparql.connect([tmp_path / "a.trig", tmp_path / "b.ttl"]).rank(ORDER)
    assert [(row.item[-1], row.score) for row in ranking] == [("b", 2), ("a", 1), ("c", 0)]


def test_a_triple_in_several_graphs_of_the_files_counts_once(tmp_path):
    (tmp_path / "a.trig").write_text(EX + "ex:a ex:p 1 . ex:g { ex:a ex:p 1 } ex:h { ex:a ex:p 1 . ex:b ex:p 1, 2 }")
    catalogue = cpsparql.connect(tmp_path / "a.trig")
    counting = cpsparql.parse(
        EX + "rank ?item where { ?item ex:p 1 } prefer n: highest "
        "let n = { SELECT ?item (COUNT(*) AS ?value) { ?item ex:p ?p } GROUP BY ?item }"
    )
    assert [(row.item[-1], row.values["n"]) for row in catalogue.rank(counting)] == [("b", "2"), ("a", "1")]
    assert [row.item[-1] for row in catalogue.rank(ORDER, where="GRAPH ex:g { ?item ex:p ?p }")] == ["a"]


@pytest.mark.parametrize("kind", ["file", "store"])
def test_a_query_that_names_its_graphs_reads_only_those(tmp_path, kind):
    (path := tmp_path / "a.trig").write_text(EX + "ex:a ex:p 1 . ex:g { ex:b ex:p 2 } ex:h { ex:c ex:p 3 }")
    cpsparql.load_store(path, tmp_path / "store")
    catalogue = cpsparql.connect(path if kind == "file" else tmp_path / "store")
    assert catalogue.run(EX + "SELECT ?p from ex:g { ?item ex:p ?p }").columns == [["2"]]
    assert catalogue.run(EX + "SELECT ?from { ?item ex:p ?from } ORDER BY ?from").columns == [["1", "2", "3"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ttl", b"<urn:a> <urn:b> <urn:c> .\n<urn:a> dbo:b 1 .", "a.ttl:2:9: .*\nhint: declare it: @prefix dbo:"),
        ("a.nt.gz", gzip.compress(b"<urn:a> <urn:b> <urn:c> .\n" * 99, mtime=0)[:-9], "cannot read .*ended before"),
        ("a.nt.gz", b"<urn:a> <urn:b> <urn:c> .", "Not a gzipped file"),
        ("a.ttl", "<urn:a> <urn:b> 1 .".encode("utf-16"), "is UTF-16"),
        ("a.rdf", b'<RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#">\n<Bag/>', "a.rdf:2:7: the XML is cut"),
        ("a.rdf", b'<?xml version="1.0" encoding="Big5"?><a/>', "not UTF-8"),
        ("a.jsonld", b'{"@context": "context.jsonld"}', "put the context in the file"),
        ("a.tll", b"", "did you mean `.ttl`"),
    ],
)
def test_data_that_cannot_be_read_whole_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(cpsparql.SourceError, match=message):
        cpsparql.connect(tmp_path / name)


def test_rdf_xml_that_is_cut_between_tags_is_no_theory_and_loads_nothing(tmp_path):
    text = pyoxigraph.serialize(pyoxigraph.parse(path=EXAMPLES / "giorgio.ttl"), format=FORMATS["rdf"]).decode()
    assert pairs(BOOKS.rank(cpsparql.parse(text, "rdf"), 1, closed=True))[0][1] == 15
    (path := tmp_path / "cut.rdf").write_text(text.rpartition("</")[0])
    with pytest.raises(cpsparql.InputError, match="cut short"):
        cpsparql.load(path)
    with pytest.raises(cpsparql.SourceError, match="cut short"):
        cpsparql.load_store(path, tmp_path / "store")
    assert len(pyoxigraph.Store(tmp_path / "store")) == 0


def test_a_caller_who_changes_the_store_gets_no_stale_answer():
    store, graph = store_of("ex:a ex:p 1 ."), rdflib.Graph().parse(data=EX + "ex:a ex:p 1 .")
    for each in (store, graph):
        catalogue = cpsparql.connect(each)
        assert [row.score for row in catalogue.rank(ORDER)] == [1]
        each.update(EX + "DELETE DATA { ex:a ex:p 1 }; INSERT DATA { ex:a ex:p 2 }")  # of the same size
        assert [row.score for row in catalogue.rank(ORDER)] == [2]


def test_scores_past_64_bits_are_exact():
    """Under a strict priority, a score is the item's values read as a binary number."""
    names, numbers = [f"x{n}" for n in range(90)], [2**90 - 1, 2**89 + 1, 2**89, 2**64 + 1, 2**63, 5]
    lines = [f"let {x} = has ex:{x} prefer {x}: yes > no" for x in names]
    theory = cpsparql.parse(EX + "\n".join(lines) + "\npriority " + " > ".join(reversed(names)))
    facts = (f"ex:i{k} ex:x{n} 1 ." for k, number in enumerate(numbers) for n in range(90) if number >> n & 1)
    catalogue = cpsparql.connect(store_of(" ".join(facts)))
    ranking = catalogue.rank(theory, levels=True)
    assert [(row.score, row.level) for row in ranking] == list(zip(numbers, range(1, 7), strict=True))
    assert ranking.table().columns[1] == list(map(str, numbers)) and list(ranking.to_frame()["score"]) == numbers
    assert catalogue.explain(theory, "ex:i1", "ex:i2").entailed
    with pytest.raises(cpsparql.LimitError, match="cannot rank this theory safely"):
        cpsparql.to_sparql(theory, engine="oxigraph")


def test_three_values_on_each_of_twelve_variables():
    """Each value earns the most only beside the same value of the variable before it."""
    lines = [f"let x{n} = ex:p{n} in {{1, 2, 3}}" for n in range(12)]
    lines += [f"given x{n} = {v} prefer x{n + 1}: {v} > others" for n in range(11) for v in (1, 2, 3)]
    facts = [f"ex:all ex:p{n} 1, 2, 3 . ex:same ex:p{n} 2 . ex:mixed ex:p{n} {n % 2 + 1} ." for n in range(12)]
    ranking = cpsparql.connect(store_of(" ".join(facts))).rank(cpsparql.parse(EX + "\n".join(lines)))
    assert [row.score for row in ranking] == [4**11 - 1, 4**11 - 1, 0]


def test_a_row_tells_all_that_the_table_shows():
    ranking = BOOKS.rank(GIORGIO, 2, show=["dbo:author", "rdfs:label"])
    row = ranking[1]
    assert (row.item, row.score, row.rank, row.label) == (DBR + "Blood_Red_Rivers", 35, 1, "Blood Red Rivers")
    assert row.values == {"country": DBR + "France", "genre": DBR + "Crime_fiction", "sequel": "no", "film": "no"}
    assert row.shown["rdfs:label"] == ["Blood Red Rivers", "Les Rivières pourpres"]
    assert (type(row.item), type(row.score), ranking.more_ties) == (str, int, 1)


def test_a_value_that_matches_nothing_is_reported_with_the_nearest():
    text = (
        "let g = dbo:literaryGenre let a = dbo:autor prefer g: dbr:crime_fiction > dbr:Science_fiction prefer a: dbr:X"
    )
    assert BOOKS.rank(cpsparql.parse(text)).notes == [
        "no item has g = dbr:crime_fiction; the nearest value is dbr:Crime_fiction",
        "no item has a = dbr:X; none has dbo:autor, and the nearest property is dbo:author",
    ]


def test_blank_nodes_are_items_too():
    books = cpsparql.connect(store_of('[] ex:p 1 ; rdfs:label "One" . [] ex:p 2 ; rdfs:label "Two" .'))
    assert [row.label for row in books.rank(ORDER)] == ["Two", "One"]
    assert [score for _, score in run_query(books, cpsparql.to_sparql(ORDER))] == [2, 1]
    assert books.explain(ORDER, "Two", "One").entailed


def test_threads_may_share_a_catalogue():
    theories = [cpsparql.load(path) for path in (EXAMPLES / "readers").iterdir()] * 8
    fresh = cpsparql.connect(EXAMPLES / "books.ttl")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda theory: pairs(fresh.rank(theory)), theories)) == [
            pairs(BOOKS.rank(t)) for t in theories
        ]


def test_a_data_frame_has_numbers_where_the_data_has():
    frame = BOOKS.rank(cpsparql.load(EXAMPLES / "readers/bruno.prefs"), 2, levels=True, show="dbo:author").to_frame()
    assert list(frame.columns) == ["rank", "label", "item", "score", "level", "genre", "pages", "author"]
    assert frame.loc[0, ["label", "score", "genre"]].tolist() == ["Frankenstein", 53, "other"]
    assert frame["pages"].tolist() == [280, 208]
    assert len(BOOKS.rank(GIORGIO, offset=99).to_frame()) == 0


def test_a_notebook_shows_text_as_text_and_says_what_it_leaves_out():
    facts = "".join(f'ex:i{n} ex:p 2 ; rdfs:label "<script>$x$" .' for n in range(70))
    html = cpsparql.connect(store_of(facts)).rank(ORDER, 60)._repr_html_()
    assert html.count("<tr>") == 51 and "<script>" not in html and "$x$" not in html
    assert "The first 50 of 60 rows. 10 more items tie with the last row." in html
    assert "Accepted: 4 variables" in GIORGIO._repr_html_() and "dbr:France &gt; dbr" in GIORGIO._repr_html_()
    assert "rejected" in cpsparql.parse("let p = a prefer p: 1 > 2 > 1")._repr_html_()


@pytest.mark.parametrize(
    "call", [lambda: BOOKS.rank(GIORGIO, -1), lambda: cpsparql.connect(), lambda: cpsparql.connect(3)]
)
def test_a_bad_argument_is_an_input_error(call):
    with pytest.raises(cpsparql.InputError):
        call()


def test_an_item_whose_iri_is_invalid_is_still_ranked_and_labelled():
    store = pyoxigraph.Store()
    facts = (
        f'<http://x/100%> <http://example.org/p> 2 ; <{LABEL.value}> "All" . <http://x/b> <http://example.org/p> 1 .'
    )
    store.load(facts, pyoxigraph.RdfFormat.TURTLE, lenient=True)
    assert [row.label for row in cpsparql.connect(store).rank(ORDER)] == ["All", "b"]
    assert cpsparql.connect(store).explain(ORDER, "All", "b").entailed
