"""Titles linked to entities."""

import pandas as pd
import pytest

import cpsparql
from benchmarks.linking import dbbook_titles
from cpsparql import recommend
from cpsparql.recommend.linking.keys import key
from cpsparql.recommend.linking.titles import read_titles
from cpsparql.recommend.ratings import read_items
from tests.support import DBR, EXAMPLES, cli, shared, store_of

FILMS = """
dbr:The_Matrix a dbo:Film ; rdfs:label "The Matrix"@en, "Matrix"@de .
dbr:The_Matrix_Reloaded a dbo:Film ; rdfs:label "The Matrix Reloaded"@en .
dbr:The_Matrix_2 dbo:wikiPageRedirects dbr:The_Matrix_Reloaded ; rdfs:label "Matrix II"@en .
<http://dbpedia.org/resource/Heat_(1995_film)> a dbo:Film ; rdfs:label "Heat (1995 film)"@en ;
  dbo:director dbr:Michael_Mann .
<http://dbpedia.org/resource/Heat_(1972_film)> a dbo:Film ; rdfs:label "Heat (1972 film)"@en .
<http://dbpedia.org/resource/Heat_(novel)> a dbo:Book ; rdfs:label "Heat (novel)"@en .
<http://dbpedia.org/resource/Am%C3%A9lie> a dbo:Film .
wd:Q1 wdt:P31 dbo:Film ; rdfs:label "Pride & Prejudice"@en ; wdt:P577 "2005-09-16"^^xsd:date .
ex:1984 a dbo:Film .
"""
HEATS = DBR + "Heat_(1972_film)", DBR + "Heat_(1995_film)"


def test_labels_redirects_years_and_doubts(connect_to):
    sure = {
        "matrix, the (1999)": DBR + "The_Matrix",
        "MATRIX": DBR + "The_Matrix",
        "the matrix 2": DBR + "The_Matrix_Reloaded",
        "Matrix: II": DBR + "The_Matrix_Reloaded",
        "Heat (1996)": HEATS[1],
        "heat 1972 film": HEATS[0],
        "AMELIE": DBR + "Am%C3%A9lie",
        "Pride and Prejudice (2005)": "http://www.wikidata.org/entity/Q1",
    }
    doubtful = {
        "Heat": (HEATS, "several have this title"),
        "Pride and Prejudice (1940)": (("http://www.wikidata.org/entity/Q1",), "the year differs"),
        "The Matrix Reloded": ((DBR + "The_Matrix_Reloaded",), "the title differs"),
        "The Heat": (HEATS, "the title differs"),
    }
    links = recommend.link([*sure, *doubtful, "1984", '") } DROP ALL #'], connect_to(FILMS), "dbo:Film")
    assert dict(links) == sure
    assert {m.title: (m.candidates[: len(doubtful[m.title][0])], m.doubt) for m in links.doubtful} == doubtful
    assert [match.title for match in links.unmatched] == ["1984", '") } DROP ALL #']


def test_a_creator_or_a_pattern_tells_namesakes_apart():
    titles = pd.DataFrame({"id": [1, 2], "title": ["Heat"] * 2, "director": ["Mann, Michael", ""]})
    assert dict(recommend.link(titles, store_of(FILMS), "dbo:Film")) == {"1": HEATS[1]}
    assert dict(recommend.link(["Heat"], store_of(FILMS), where="?item a dbo:Book")) == {"Heat": DBR + "Heat_(novel)"}


def test_a_lone_namesake_that_is_contradicted_is_doubtful():
    books = store_of("""<http://dbpedia.org/resource/Twilight_(Wiesel_novel)> a dbo:Book ; dbo:author dbr:Elie_Wiesel .
        dbr:Emma a dbo:Book ; wdt:P50 wd:Q36322 .""")
    rows = {
        ("Twilight", "Stephenie Meyer"): "the author or director differs",
        ("Twilight (Meyer novel)", ""): "the words in brackets differ",
        ("Twilight (film)", ""): "the words in brackets differ",
        ("Twilight (book)", ""): None,
        ("Twilight (Night, #9)", "E. Wiesel"): None,
        ("Emma", "Jane Austen"): None,
    }
    titles = pd.DataFrame([(n, *row) for n, row in enumerate(rows)], columns=["id", "title", "author"])
    links = recommend.link(titles, books, "dbo:Book")
    doubts = {match.item: match.doubt for match in links.doubtful}
    assert [doubts.get(str(n)) for n in range(len(rows))] == list(rows.values()) and len(links) == 3


def test_without_a_class_a_redirect_is_no_entity():
    assert dict(recommend.link(["Matrix II"], store_of(FILMS))) == {"Matrix II": DBR + "The_Matrix_Reloaded"}
    assert not recommend.link(["Matrix"], store_of(FILMS), language="en")


@pytest.mark.parametrize(
    "spellings",
    [
        ("Don't Look Now", "DONT LOOK NOW", "don’t look now!", "Don t Look-Now"),
        ("The Hobbit: Part 1", "Hobbit, The: Part 1"),
        ("Les Misérables", "miserables, les", "LES MISE\u0301RABLES"),
        ("Straße & Œuvre", "STRASSE and oeuvre"),
    ],
)
def test_spellings_share_a_key(spellings):
    assert len(set(map(key, spellings))) == 1


def test_other_titles_do_not():
    titles = ["C", "C++", "C#", "?", "!", "がき", "かき", "काम", "कम", "Sand", "S", "Rocky II", "Rocky III"]
    assert len(set(map(key, titles))) == len(titles)


@pytest.mark.parametrize(
    "text",
    [
        'id,title\n1,Emma\n2,"I, Robot"\n',
        "\ufeffMy shelf\r\n\r\nTitle;ISBN;Shelf\r\nEmma;1;a\r\nI, Robot;2;b\r\n;;\r\n",
        "1\tEmma\n2\tI, Robot\n",
        "1::Emma::Romance\n2::I, Robot::Science fiction\n",
        'movieId,title,genres\n1,Emma,a|b\n2,"I, Robot",c\n',
    ],
)
def test_tables_as_people_save_them(text, tmp_path):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert [(t.item, t.title) for t in read_titles(tmp_path / "t.csv")] == [("1", "Emma"), ("2", "I, Robot")]


@pytest.mark.parametrize(
    "text",
    [
        "Emma\nI, Robot\n1984\n",
        'Title\r\nEmma\r\n"I, Robot"\r\n\r\n1984\r\nEmma\r\n',
        'title,author\nEmma,Austen\n"I, Robot",Asimov\n1984,Orwell\n',
    ],
)
def test_without_ids_a_title_is_its_own(text, tmp_path):
    (tmp_path / "t.txt").write_bytes(text.encode())
    assert [(t.item, t.title) for t in read_titles(tmp_path / "t.txt")] == [
        (t, t) for t in ("Emma", "I, Robot", "1984")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Book Id,Title,Author,ISBN,Year Published,Original Publication Year,Date Read\n1,Dune,Herbert,5,2006,1965,2020",
        "Const,Date Rated,Title,Original Title,Year,Release Date,Directors\n1,2020,Dune,Düne,1965,1966-01-01,Herbert",
        "Date,Name,Year,Letterboxd URI,Rating,Director\n2021-03-04,Dune,1965,1,4,Herbert",
    ],
)
def test_exports_with_many_columns(text, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    assert [(t.item, t.title, t.year, t.creator) for t in read_titles(tmp_path / "t.csv")] == [
        ("1", "Dune", 1965, "Herbert")
    ]


@pytest.mark.parametrize("name", ["map.tsv", "map.csv"])
def test_the_map_is_read_back_and_runs_no_formula(name, tmp_path):
    titles = {"=1+1": "Dune", '007, "x"': "Dracula", "-1": "Frankenstein"}
    links = recommend.link(titles, EXAMPLES / "books.ttl", "dbo:Book")
    (tmp_path / name).write_text(links.text(name))
    assert "\n'=1+1" in links.text(name) and "\n-1" in links.text(name)
    assert read_items(tmp_path / name) == dict(links) and set(links) == set(titles)


def test_the_command(tmp_path):
    arguments = "link", EXAMPLES / "titles.csv", "--data", EXAMPLES / "books.ttl", "--class"
    done = cli(*arguments, "dbo:Book")
    assert done.stdout.startswith(f"item\tiri\n1\t{DBR}Dune_(novel)\n") and "Frankenstein" not in done.stdout
    assert '6, "Frankenstien": the title differs: dbr:Frankenstein' in done.stderr
    assert cli(*arguments, "dbo:Book", "--doubtful", tmp_path / "d.csv").stdout == done.stdout
    assert read_items(tmp_path / "d.csv") == {"6": DBR + "Frankenstein", "7": ""}
    assert "no entity of that kind" in cli(*arguments, "dbo:Film").stderr
    assert (
        "would be overwritten" in cli(*arguments, "dbo:Book", "-o", tmp_path / "a", "--doubtful", tmp_path / "a").stderr
    )


def test_an_endpoint_needs_a_class(oxigraph):
    with pytest.raises(cpsparql.InputError, match="too many labels"):
        recommend.link(["Emma"], oxigraph.url)


def test_dbbook():
    folder = shared("data/dbbook")
    truth, titles = dbbook_titles(folder)
    links = recommend.link(titles, [folder / "graph.nt.gz", folder / "titles.nt.gz"])
    right = sum(iri == truth[item] for item, iri in links.items())
    assert right >= 0.95 * len(truth) and len(links) - right < 0.01 * len(truth)
