"""A theory's ranking with a model's advice."""

import csv
import io
import random

import pandas as pd
import pytest

import cpsparql
from cpsparql import recommend
from tests import generate
from tests.support import EXAMPLES, cli, store_of
from tests.tastes import all_scores

BOOKS = EXAMPLES / "books.ttl"
ITEMS, TURTLE = generate.catalogue(3)
KNOWN = sorted(ITEMS)[:30]
MAP = {f"{n}": iri for n, iri in enumerate(KNOWN)} | {"100": KNOWN[0], "101": KNOWN[1]}  # two share an IRI


@pytest.fixture(scope="module")
def model():
    rng = random.Random(0)
    rows = [(f"u{u}", item, rng.randint(1, 5)) for u in range(25) for item in rng.sample(sorted(MAP), 8)]
    return recommend.train(pd.DataFrame(rows), store_of(TURTLE), items=MAP, model="ease")


def expected(oracle, model, user):
    """(item, score, the model's score), by one sort of everything."""
    number = model.users.numbers[user]
    scores = dict(zip(model.items, all_scores(model)[number].tolist(), strict=True))
    rated = {MAP[model.items[n]] for n in model.model.data.feedback.values[[number]].indices}
    advice = {iri: max(scores[item] for item in MAP if MAP[item] == iri) for iri in KNOWN}
    rows = [(iri, score, advice.get(iri)) for iri, score in oracle.ranking if iri not in rated]
    return sorted(rows, key=lambda r: (-r[1], oracle.tie_key(r[0]), r[2] is None, -(r[2] or 0), r[0]))


@pytest.mark.parametrize("seed", range(6))
def test_the_model_only_breaks_ties(seed, model, connect_to):
    oracle, source = generate.accepted(seed, ITEMS, extended=True, most=3), connect_to(TURTLE)
    theory, user = cpsparql.parse(oracle.theory.text), f"u{seed}"
    rows, options = expected(oracle, model, user), {"closed": oracle.closed, "model": model, "user": user}
    for limit in (None, 4):
        assert [(r.item, r.score, r.model_score) for r in source.rank(theory, limit, **options)] == rows[:limit]
    levels = oracle.levels({iri for iri, _, _ in rows})
    assert {row.item: row.level for row in source.rank(theory, None, levels=True, **options)} == levels
    assert [row.item for row in source.rank(theory, None, best=True, **options)] == [
        r[0] for r in rows if levels[r[0]] == 1
    ]
    listed = model.recommend(user, None, prefs=theory, source=source, closed=oracle.closed)
    assert [(MAP[row.item], row.score, row.model_score) for row in listed] == [row for row in rows if row[0] in KNOWN]


def table(done):
    assert done.exit_code == 0, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout)))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("combine") / "books.model"
    ratings = pd.read_csv(EXAMPLES / "ratings.csv", comment="#")
    recommend.train(ratings[~ratings.item.str.contains("Blood")], BOOKS, model="vsm").save(path)
    return path


def test_both_commands_give_one_ranking(saved):
    shared = "--data", BOOKS, "--limit", 0, "--format", "csv"
    query = cli("query", EXAMPLES / "giorgio.prefs", "--model", saved, "--user", "ada", *shared)
    other = cli("recommend", saved, "--prefs", EXAMPLES / "giorgio.prefs", "--user", "ada", *shared)
    assert [(r["item"].rpartition("/")[2], r["score"], r["model_score"]) for r in table(query)] == [
        (r["item"].removeprefix("dbr:").rpartition("/")[2], r["score"], r["model_score"]) for r in table(other)
    ]
    assert len(table(query)) == 19 and "items; the others come last among their ties" in query.stderr
    everyone = table(cli("recommend", saved, "--prefs", EXAMPLES / "giorgio.prefs", "--all", *shared))
    assert [row for row in everyone if row["user"] == "ada"] == table(other)


def test_reasons_new_users_and_mistakes(saved):
    theory = EXAMPLES / "giorgio.prefs"
    done = cli("recommend", saved, "--prefs", theory, "--data", BOOKS, "--liked", "Death on the Nile", "--why")
    assert "you liked Death on the Nile" in done.stdout and "Blood Red Rivers" in done.stdout
    assert "does not know the user" in cli("query", theory, "--data", BOOKS, "--model", saved, "--user", "who").stderr
    for arguments, message in {
        ("query", theory, "--data", BOOKS, "--model", saved): "go together",
        ("query", EXAMPLES / "readers", "--data", BOOKS, "--model", saved, "--user", "ada"): "one theory",
        ("recommend", saved, "--user", "ada", "--prefs", theory): "needs the source",
        ("recommend", saved, "--user", "ada", "--data", BOOKS): "--prefs",
    }.items():
        assert (done := cli(*arguments)).exit_code == 2 and message in done.stderr
    with pytest.raises(cpsparql.InputError, match="no item's IRI"):
        recommend.train(pd.DataFrame([("u", "1"), ("v", "2")]), model="popular").advice("u")


def test_an_unchanging_catalogue_reads_each_list_once():
    store, theory = store_of("ex:a dbo:p 1 ."), cpsparql.parse("let p = dbo:p prefer p: 1")
    catalogue = cpsparql.connect(store)
    with catalogue.unchanging():
        assert len(catalogue.rank(theory)) == 1
        store.clear()
        assert len(catalogue.rank(theory)) == 1
    assert len(catalogue.rank(theory)) == 0
