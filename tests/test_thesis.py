"""The thesis's own results, and its book theory on real data."""

import gzip
from collections import defaultdict
from itertools import groupby, product

import pyoxigraph
import pytest

import cpsparql
from cpsparql.theory.terms import PREFIXES, Names
from tests.oracle import Oracle, Statement, Theory, Variable
from tests.support import DBR, EXAMPLES, pairs, run_query, shared, store_of

BOTH_SYNTAXES = pytest.mark.parametrize("name", ["giorgio.prefs", "giorgio.ttl"])
LONG_BOOKS = "?item a dbo:Book ; dbo:numberOfPages ?pages FILTER(?pages > 300)"
FRANCE, UK, CRIME, MEMOIR = (
    f"{DBR}{n}" for n in ("France", "United_Kingdom", "Crime_fiction", "Autobiographical_novel")
)
WD = "http://www.wikidata.org/entity/"


@BOTH_SYNTAXES
def test_table_8_1(name):
    books, theory = cpsparql.connect(EXAMPLES / "books.ttl"), cpsparql.load(EXAMPLES / name)
    table = [
        (DBR + "An_Uncertain_Place", 15),
        (DBR + "Blood_Red_Rivers", 15),
        (DBR + "Requiem_for_a_Fish", 15),
        (DBR + "Tropic_of_Capricorn_(novel)", 13),
        (DBR + "Have_Mercy_on_Us_All", 9),
    ]
    assert pairs(books.rank(theory, 5, closed=True, where=LONG_BOOKS)) == table
    assert run_query(books, cpsparql.to_sparql(theory, 5, closed=True, where=LONG_BOOKS)) == table


@BOTH_SYNTAXES
def test_the_order_of_example_4(name):
    """An item's name is its country, genre, sequel and film."""
    facts = [
        f"ex:{c}{g}{s}{f} dbo:country <{country}> ; dbo:literaryGenre <{genre}>"
        f"{'; dbo:subsequentWork ex:x' * (s == 'y')}{'; dbo:filmVersion ex:x' * (f == 'y')} ."
        for (c, country), (g, genre), s, f in product(
            [("F", FRANCE), ("U", UK)], [("C", CRIME), ("A", MEMOIR)], "yn", "yn"
        )
    ]
    books = cpsparql.connect(store_of("\n".join(facts)))
    ranking = books.rank(cpsparql.load(EXAMPLES / name), None, closed=True, where="?item dbo:country ?c")
    tiers = ["=".join(row.item[-4:] for row in rows) for _, rows in groupby(ranking, lambda row: row.score)]
    assert " ".join(tiers) == "FCnn FAnn=FCny FAny FCyy FAyy=FCyn FAyn UAyy UAyn UAnn UAny UCyy UCyn UCnn UCny"


def facts_of(path):
    facts, names = defaultdict(lambda: defaultdict(list)), Names(PREFIXES.items())
    with gzip.open(path) as file:
        for quad in pyoxigraph.parse(file, pyoxigraph.RdfFormat.N_TRIPLES):
            facts[quad.subject.value][names.iri(quad.predicate.value)].append(quad.object.value)
    return facts


def listed(name, path, *values):
    tests = {f"<{value}>": value.__eq__ for value in values}
    return Variable(name, path, lambda item: item[path], tests)


def has(name, path):
    return Variable(name, f"has {path}", lambda item: item[path], {"yes": bool}, kind="has")


def prefer(variable, *values, given=None, irrespective=()):
    spelled = [f"<{value}>" if ":" in value else value for value in (*values, *(given or ())[1:])]
    condition = [(given[0], spelled[-1:], False)] if given else []
    return Statement(variable, [[value] for value in spelled[: len(values)]], None, condition, False, irrespective)


@pytest.mark.parametrize("closed", [False, True])
def test_the_book_theory_ranks_all_of_dbbook(closed):
    path = shared("data/dbbook/graph.nt.gz")
    variables = [listed("country", "dbo:country", FRANCE, UK), listed("genre", "dbo:literaryGenre", CRIME, MEMOIR)]
    variables += [has("sequel", "dbo:subsequentWork"), has("film", "dbo:filmVersion")]
    statements = [
        prefer("country", FRANCE, UK),
        prefer("genre", MEMOIR, CRIME, given=("country", UK), irrespective=["sequel"]),
        prefer("sequel", "no", "yes", given=("country", FRANCE), irrespective=["genre"]),
        prefer("sequel", "yes", "no", given=("country", UK)),
        prefer("genre", CRIME, MEMOIR, given=("country", FRANCE)),
        prefer("film", "yes", "no", given=("sequel", "yes")),
        prefer("film", "no", "yes", given=("sequel", "no")),
    ]
    items = {iri: facts for iri, facts in facts_of(path).items() if facts["dbo:author"]}
    expected = Oracle(Theory(variables, statements), items, closed).ranking
    assert len(expected) > (5 if closed else 6_000)
    books, theory = cpsparql.connect(path), cpsparql.load(EXAMPLES / "giorgio.prefs")
    assert pairs(books.rank(theory, None, closed=closed, where="?item dbo:author ?a")) == expected
    assert run_query(books, cpsparql.to_sparql(theory, None, closed=closed, where="?item dbo:author ?a")) == expected


def test_a_film_theory_ranks_wikidata_films():
    path = shared("data/wikidata_films/graph.nt.gz")
    comedy, horror, fantasy, france, japan = (WD + q for q in ("Q157443", "Q200092", "Q157394", "Q142", "Q17"))
    theory = Theory(
        [
            listed("genre", "wdt:P136", comedy, horror, fantasy),
            listed("country", "wdt:P495", france, japan),
            has("series", "wdt:P179"),
        ],
        [
            prefer("genre", fantasy, comedy, "others", horror, irrespective=["country"]),
            prefer("country", france, japan),
            prefer("series", "yes", "no", given=("genre", fantasy)),
            prefer("series", "no", "yes", given=("genre", comedy)),
        ],
        header="rank ?item where { ?item wdt:P345 ?id }",
    )
    expected = Oracle(theory, {iri: facts for iri, facts in facts_of(path).items() if facts["wdt:P345"]}).ranking
    assert len(expected) == 40_430
    assert pairs(cpsparql.connect(path).rank(cpsparql.parse(theory.text), None)) == expected


def test_a_cycle_that_needs_two_conditions_is_rejected():
    with pytest.raises(cpsparql.RejectedError, match=r"each outweigh the other, when \w+ = \S+ and \w+ = "):
        cpsparql.check(cpsparql.load(shared("cases/two-conditions.prefs")))
