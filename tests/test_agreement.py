"""On generated theories and items, the brute-force oracle, the NumPy path and the compiled query agree."""

import random

import pytest
import rdflib

import cpsparql
from tests import generate
from tests.oracle import Oracle
from tests.support import pairs, run_query, store_of

ITEMS, TURTLE = generate.catalogue(1)


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    """One catalogue serves all the theories, so what it keeps is tested too."""
    path = tmp_path_factory.mktemp("agreement") / "items.ttl"
    path.write_text(TURTLE)
    return cpsparql.connect(path)


@pytest.mark.parametrize("seed", range(120))
def test_core_forms(books, seed):
    oracle = generate.accepted(seed, ITEMS)
    theory, closed = cpsparql.parse(oracle.theory.text), oracle.closed
    assert pairs(books.rank(theory, None, closed=closed)) == oracle.ranking
    for engine in ("any", "oxigraph"):
        assert run_query(books, cpsparql.to_sparql(theory, None, closed=closed, engine=engine)) == oracle.ranking


@pytest.mark.parametrize("seed", range(6))
def test_the_compiled_query_runs_on_rdflib(seed):
    oracle = generate.accepted(seed, ITEMS)
    query = cpsparql.to_sparql(cpsparql.parse(oracle.theory.text), None, closed=oracle.closed)
    rows = rdflib.Graph().parse(data=TURTLE, format="turtle").query(query)
    assert [(str(row.item), int(row.score)) for row in rows] == oracle.ranking


@pytest.mark.parametrize("seed", range(200, 320))
def test_extended_forms_windows_and_layers(books, seed):
    oracle, rng = generate.accepted(seed, ITEMS, extended=True), random.Random(seed)
    theory, closed, expected = cpsparql.parse(oracle.theory.text), oracle.closed, oracle.ranking
    limit, offset = rng.randint(1, 12), rng.choice([0, 0, 3, 39])
    window = books.rank(theory, limit, closed=closed, offset=offset, levels=True)
    assert pairs(window) == expected[offset : offset + limit]

    keys, levels = [(score, oracle.tie_key(item)) for item, score in expected], oracle.levels()
    assert [row.rank for row in window] == [keys.index(key) + 1 for key in keys[offset : offset + limit]]
    assert window.more_ties == (keys[offset + limit :].count(keys[offset + len(window) - 1]) if window else 0)
    assert [row.level for row in window] == [levels[row.item] for row in window]
    assert pairs(books.rank(theory, None, closed=closed, best=True)) == [r for r in expected if levels[r[0]] == 1]


@pytest.mark.parametrize("seed", range(400, 440))
def test_each_group_has_its_own_ranking(books, seed):
    oracle = generate.accepted(seed, ITEMS, extended=True)
    text = oracle.theory.text.replace("?item where { ?item a ex:Item", "?item per ?g where { ?item ex:group ?g")
    ranking = books.rank(cpsparql.parse(text), 3, closed=oracle.closed, levels=True)
    expected = []
    for group in ("g0", "g1", "gé"):
        levels = oracle.levels({iri for iri, item in ITEMS.items() if group in item["groups"]})
        expected += [(generate.EX + group, *row, levels[row[0]]) for row in oracle.ranking if row[0] in levels][:3]
    assert [(row.group["g"], row.item, row.score, row.level) for row in ranking] == expected


@pytest.mark.parametrize("seed", range(500, 540))
def test_both_syntaxes_keep_the_ranking(books, seed):
    oracle = generate.accepted(seed, ITEMS, extended=True)
    turtle = cpsparql.to_turtle(cpsparql.parse(oracle.theory.text))
    theory = cpsparql.parse(cpsparql.to_prefs(cpsparql.parse(turtle, "ttl")))
    assert pairs(books.rank(theory, None, closed=oracle.closed)) == oracle.ranking


@pytest.mark.parametrize("seed", range(600, 606))
def test_thousands_of_items_take_the_paths_for_large_arrays(seed, monkeypatch):
    monkeypatch.setattr("cpsparql.ranking.items._ROWS_AT_ONCE", 100)
    monkeypatch.setattr("cpsparql.sources.oxigraph._PART_BYTES", 100)
    items, turtle = generate.catalogue(seed, 2_500)
    oracle = generate.accepted(seed, items, extended=True, most=3, outcomes=200)
    books, theory = cpsparql.connect(store_of(turtle)), cpsparql.parse(oracle.theory.text)
    for limit in (None, 7, 1_200):
        assert pairs(books.rank(theory, limit, closed=oracle.closed)) == oracle.ranking[:limit]
    text = oracle.theory.text.replace("?item where { ?item a ex:Item", "?item per ?g where { ?item ex:group ?g")
    assert pairs(books.rank(cpsparql.parse(text), 5, closed=oracle.closed)) == [
        row for g in ("g0", "g1", "gé") for row in [r for r in oracle.ranking if g in items[r[0]]["groups"]][:5]
    ]


def test_the_check_agrees_with_brute_force():
    verdicts = []
    for seed in range(700):
        rng = random.Random(seed)
        theory, closed = generate.theory(rng, extended=seed % 2, most=4), rng.random() < 0.3
        try:
            accepted = cpsparql.check(cpsparql.parse(theory.text), closed=closed).startswith("Accepted")
        except cpsparql.RejectedError:
            accepted = False
        except cpsparql.InputError as error:
            assert "has no listed value" in str(error)
            continue
        assert accepted == Oracle(theory, ITEMS, closed).cuc_acyclic(), theory.text
        verdicts.append(accepted)
    assert min(verdicts.count(True), verdicts.count(False)) > 100
