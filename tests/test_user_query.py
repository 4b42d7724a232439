"""Ranking the rows of a user's own SELECT, and the other bundled examples."""

import pytest

import cpsparql
from tests.support import EX, EXAMPLES, cli

FILMS, QUERY = cpsparql.load(EXAMPLES / "films.prefs"), (EXAMPLES / "films.rq").read_text()


def names(ranking):
    return [row.item.rpartition("/")[2] for row in ranking]


def test_the_film_site_keeps_its_columns_and_its_limit_counts_films(connect_to):
    ranking = connect_to(EXAMPLES / "films.ttl").rank(FILMS, query=QUERY)
    assert names(ranking) == ["uncles", "lantern2", "uncles2"]
    table = ranking.table()
    assert table.variables[:6] == ["film", "title", "cinema", "time", "item", "score"] and len(table) == 4
    assert [(each["cinema"], each["time"]) for each in ranking[1].solutions] == [
        ("Astra", "20:15"),
        ("Rialto", "21:00"),
    ]


def test_aggregates_and_unbound_columns_are_kept(connect_to):
    query = f"""{EX} SELECT ?film ?first (COUNT(?screening) AS ?score) {{
        ?screening ex:shows ?film OPTIONAL {{ ?film ex:follows ?first }} }} GROUP BY ?film ?first LIMIT 2"""
    ranking = connect_to(EXAMPLES / "films.ttl").rank(FILMS, query=query)
    assert [row.solutions for row in ranking] == [
        [{"film": "http://example.org/uncles", "score": "1"}],
        [{"film": "http://example.org/lantern2", "first": "http://example.org/lantern", "score": "2"}],
    ]
    frame = ranking.to_frame()
    assert (list(frame["score_2"]), list(frame["score"])) == ([1, 2], [39, 36])


@pytest.mark.parametrize(
    ("clauses", "options", "wanted"),
    [
        ("", {}, slice(10)),
        ("offset 2 limit 2", {}, slice(2, 4)),
        ("LIMIT 0", {}, slice(0)),
        ("LIMIT 2 OFFSET 1", {"limit": None}, slice(1, None)),
        ("LIMIT 2 OFFSET 1", {"offset": 0}, slice(2)),
    ],
)
def test_limit_and_offset_apply_after_ranking(connect_to, clauses, options, wanted):
    everything = ["uncles", "lantern2", "uncles2", "lantern", "ferry", "salt", "cellar"]
    ranking = connect_to(EXAMPLES / "films.ttl").rank(FILMS, query=QUERY.replace("LIMIT 3", clauses), **options)
    assert names(ranking) == everything[wanted] and ranking.notes == []


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT ?title { ?film schema:name ?title }", "q.rq:1:1: the requirements do not bind ?film"),
        ("ASK { ?film ?p ?o }", "expected a SELECT query"),
        ("SELECT * FROM <urn:g> { ?film ?p ?o }", "FROM would not apply"),
        ("SELECT * { ?film ?p ?o } } {", "closes nothing"),
        ("SELECT * { ?film ?p ?o } LIMIT many", "this LIMIT cannot be read"),
        ("SELECT * { ?film ?p ?o } limit2", "this LIMIT cannot be read"),
        ("SELECT * {\n?film ?p ?o } LIMIT 2 ;", "q.rq:2:23: this is not a valid SPARQL query"),
        ("SELECT * { ?film ?p ?o } LIMIT 1 LIMIT 2", "q.rq:1:34: this LIMIT cannot be read"),
        ("SELECT * { ?film ?p ?o } OFFSET 1 offset 2", "this OFFSET cannot be read"),
        ("", "there is no SELECT query"),
    ],
)
def test_a_query_that_cannot_be_ranked_is_refused(tmp_path, query, message):
    (tmp_path / "q.rq").write_text(query)
    result = cli("query", EXAMPLES / "films.prefs", "--data", EXAMPLES / "films.ttl", "--query-file", tmp_path / "q.rq")
    assert result.exit_code == 2 and message in result.stderr


def test_order_by_is_not_dropped_in_silence():
    ranking = cpsparql.connect(EXAMPLES / "films.ttl").rank(FILMS, query=QUERY.replace("LIMIT 3", "ORDER BY ?time"))
    assert "ORDER BY" in ranking.notes[0]


def test_the_top_three_books_of_each_author(connect_to):
    ranking = connect_to(EXAMPLES / "books.ttl").rank(cpsparql.load(EXAMPLES / "authors.prefs"), 3)
    dumas = [row.label for row in ranking if row.group["author"].endswith("Dumas")]
    assert dumas == ["The Three Musketeers", "The Count of Monte Cristo", "Twenty Years After"]
    assert sum(row.group["author"].endswith("Vargas") for row in ranking) == 3


def test_the_best_label_of_each_entity(connect_to):
    ranking = connect_to(EXAMPLES / "books.ttl").rank(cpsparql.load(EXAMPLES / "labels.prefs"), 1)
    labels = {row.group["entity"].rpartition("/")[2]: row.item for row in ranking}
    assert len(labels) == len(ranking)
    assert (labels["Blood_Red_Rivers"], labels["Dracula"]) == ("Les Rivières pourpres", "Dracula")


def test_the_best_appointments(connect_to):
    ranking = connect_to(EXAMPLES / "appointments.ttl").rank(cpsparql.load(EXAMPLES / "appointments.prefs"), best=True)
    assert names(ranking) == ["ines_1400", "omar_1900"]
