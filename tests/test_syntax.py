"""The `.prefs` language as people type it."""

import contextlib
import random

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpsparql
from cpsparql.theory.bitsets import bits, closure
from cpsparql.theory.terms import XSD, Iri, Literal, quote
from tests.support import DBR, EX, EXAMPLES, pairs, run_query, store_of

GIORGIO = (EXAMPLES / "giorgio.prefs").read_text()
COPIED = ["Tropic_of_Capricorn_(novel)", "Victoria,_British_Columbia", "Sammy_Davis_Jr.", "St_Paul's_Cathedral"]
COPIED += ["Côte_d'Ivoire", "Either/Or", "AC%2FDC", "M*A*S*H", "Who?", "R&B", "2001:_A_Space_Odyssey"]


def chain(text):
    return cpsparql.parse(f"let v = dbo:p prefer v: {text}").statements[0].chain


@pytest.mark.parametrize("name", COPIED)
def test_names_are_taken_as_dbpedia_spells_them(name):
    value, z = Iri(DBR + name), Iri(DBR + "Z")
    assert chain(f"dbr:{name} > dbr:Z") == ((value,), (z,))
    assert chain(f"{{dbr:{name},dbr:Z}}") == chain(f"{{ dbr:{name}, dbr:Z }}# why") == ((value, z),)
    theory = cpsparql.parse(f"let v = dbo:p prefer v: dbr:{name} > dbr:Z")
    assert cpsparql.parse(cpsparql.to_prefs(theory)) == theory
    books = cpsparql.connect(store_of(f"ex:a dbo:p <{value.value}> ."))
    assert run_query(books, cpsparql.to_sparql(theory)) == pairs(books.rank(theory)) == [("http://example.org/a", 2)]


def test_literals():
    assert chain("1 > -2.5 > 1e3 > true > \"a\"@EN > 'b'^^xsd:token > 1995-06-30") == tuple(
        (literal,)
        for literal in (
            *(Literal(text, XSD + kind) for text, kind in [("1", "integer"), ("-2.5", "decimal"), ("1e3", "double")]),
            *(Literal("true", XSD + "boolean"), Literal.tagged("a", "en"), Literal("b", XSD + "token")),
            Literal("1995-06-30", XSD + "date"),
        )
    )


def test_a_slash_is_an_operator_only_before_another_step():
    text = "let dbo = dbo:Work/runtime let b = dbo:Work/runtime/^dbo:x? prefer dbo: 1 prefer b: 1"
    query = cpsparql.to_sparql(cpsparql.parse(text))
    assert "<http://dbpedia.org/ontology/Work/runtime>/^dbo:x?" in query


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("prefer", "PREFER").replace("given", "Given").replace("yes", "YES"),
        lambda text: text.replace(" > d", "\n>\td").replace(" = ", "\u00a0=\u00a0"),
        lambda text: "@prefix my: <http://dbpedia.org/resource/> .\n" + text.replace("dbr:", "my:"),
    ],
)
def test_the_way_a_file_is_typed_changes_nothing(change):
    assert cpsparql.parse(change(GIORGIO)) == cpsparql.parse(GIORGIO)


@given(st.text(st.characters(exclude_categories=["Cs"]), max_size=12))
def test_any_text_stays_text(text):
    theory = cpsparql.parse(f"{EX} let v = ex:p prefer v: {quote(text)} > ex:z")
    assert theory.statements[0].chain[0] == (Literal(text),)
    assert cpsparql.parse(cpsparql.to_turtle(theory), "ttl").statements == theory.statements
    books = cpsparql.connect(store_of(f"ex:a ex:p {quote(text)} . ex:b ex:p {quote(text + 'x')} ."))
    expected = [("http://example.org/a", 2), ("http://example.org/b", 0)]
    assert run_query(books, cpsparql.to_sparql(theory)) == pairs(books.rank(theory)) == expected


@pytest.mark.parametrize("name", ["giorgio.prefs", "films.prefs", "appointments.prefs", "authors.prefs", "giorgio.ttl"])
def test_no_damage_to_a_theory_ends_in_a_traceback(name):
    whole, rng, accepted = (EXAMPLES / name).read_text(), random.Random(name), 0
    pieces = [*whole.split(), *"{}()<>\"'\\#?^|/,.;:=@\0", "..", " 1e999 ", " others ", " missing ", " in "]
    for _ in range(300):
        start = rng.randrange(len(whole))
        text = whole[:start] + rng.choice(["", *pieces]) + whole[start + rng.choice([0, 1, 5, 30]) :]
        with contextlib.suppress(cpsparql.CpsparqlError):
            theory = cpsparql.parse(text, name.partition(".")[2])
            assert cpsparql.check(theory).startswith("Accepted")
            accepted += 1
            cpsparql.connect(store_of("")).run(cpsparql.to_sparql(theory))
    assert 10 < accepted < 290


@pytest.mark.parametrize(
    "where",
    [
        "?item a ?t } UNION { ?item ?p ?o",
        "?item a ?t } LIMIT 1 #",
        "?item a ?t }; DROP ALL; {",
        "PREFIX a: <b> ?item a ?t",
        "",
    ],
)
def test_where_is_one_graph_pattern(where):
    with pytest.raises(cpsparql.InputError):
        cpsparql.to_sparql(cpsparql.parse(GIORGIO), where=where)


@given(st.lists(st.integers(0, 255), min_size=8, max_size=8))
def test_closure_agrees_with_networkx(successors):
    graph = networkx.DiGraph((tail, head) for tail, heads in enumerate(successors) for head in bits(heads))
    edges = {(tail, head) for tail, heads in enumerate(closure(successors)) for head in bits(heads)}
    assert edges == set(networkx.transitive_closure(graph).edges)


@pytest.mark.parametrize("space", "\xa0\u2028\u3000")
def test_an_iri_may_hold_any_space_but_the_plain_ones(space):
    iri = f"http://example.org/a{space}b#c"
    theory = cpsparql.parse(f"rank ?x where {{ ?x a <{iri}> }} let v = <{iri}> prefer v: <{iri}> > others")
    assert theory.statements[0].chain[0][0].value == iri
    assert cpsparql.parse(cpsparql.to_prefs(theory)) == theory


@pytest.mark.parametrize("form", ["query", "prefs", "lite", "full", "ordering", "federated", "pipeline"])
def test_requirements_alone_are_a_theory(form):
    theory = cpsparql.parse("rank ?item where { ?item a dbo:Book }")
    assert cpsparql.parse(cpsparql.to_turtle(theory), "ttl") == theory
    assert cpsparql.emit(
        theory, form, **({"endpoint": "http://example.org/"} if form in ("federated", "pipeline") else {})
    )
