"""Splits, metrics and reports; and the published figures."""

import csv
import io
import json
import random
from math import sqrt

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import cpsparql
from cpsparql import recommend
from cpsparql.recommend.evaluation.metrics import METRICS
from cpsparql.recommend.evaluation.splits import hold_out, k_fold
from cpsparql.recommend.matrices import dense
from cpsparql.recommend.models.base import quiet
from tests import equations, servers
from tests.support import EXAMPLES, cli, shared
from tests.tastes import EX, world

TASTES = world(3, users=80, items=48, rated=14, genres=4)
BOOKS = (EXAMPLES / "ratings.csv", "--data", EXAMPLES / "books.ttl")


def evaluate(**options):
    return recommend.evaluate(TASTES.frame(), **TASTES.given | options)


@pytest.mark.parametrize("protocol", ["all-unrated-items", "rated-test-items"])
@pytest.mark.parametrize("seed", range(6))
def test_each_metric_follows_its_equation(seed, protocol):
    """The lists are another tool's: some are short or absent, and some have items that the protocol forbids."""
    tastes, rng = world(seed, users=20), random.Random(seed)
    unrated = {u: [i for i in tastes.features if i not in rated] for u, rated in tastes.ratings.items()}
    test = {u: {i: rng.randint(2, 5) for i in rng.sample(free, rng.randint(0, 7))} for u, free in unrated.items()}
    given = {u: rng.sample(range(16), rng.choice([0, 2, 9, 16])) for u in test}
    scored = pd.DataFrame([(u, i, -k) for u, items in given.items() for k, i in enumerate(items)]).sample(
        frac=1, random_state=0
    )
    options = {"protocol": protocol, "limit": 5, "metrics": list(METRICS), "graded": bool(seed % 2)}
    options["genres"] = [f"<{EX}g>", f"<{EX}t>"]
    report = recommend.evaluate(
        tastes.frame(), test=tastes.frame(test), lists={"tool": scored}, **options, **tastes.given
    )
    among_all = protocol == "all-unrated-items"
    tested = [u for u, rated in test.items() if (max(rated.values(), default=0) >= 4 if among_all else rated)]
    lists = {u: [i for i in given[u] if i in (unrated if among_all else test)[u]][:5] for u in tested}
    expected = equations.metrics(lists, tastes.ratings, test, tastes.features, 4, 5, seed % 2)
    assert report["tool"] == pytest.approx(expected, abs=1e-5)
    assert any("tool: left out" in note for note in report.notes)


def test_a_model_is_judged_as_its_own_lists_are():
    training, test = TASTES.frame().iloc[::2], TASTES.frame().iloc[1::2]
    lists = recommend.train(training, model="kahfm", **TASTES.given).recommend_all()
    report = recommend.evaluate(
        training, test=test, models=["kahfm"], lists={"kahfm": lists[["user", "item", "score"]]}, **TASTES.given
    )
    assert report["kahfm (lists)"] == {name: value for name, value in report["kahfm"].items() if name != "seconds"}


def test_errors_of_predicted_ratings():
    test = pd.DataFrame([(0, 47, 5), (1, 47, 2)])
    report = evaluate(
        test=test, lists={"a": pd.DataFrame([(1, 47, 4), (0, 47, 4.5)]), "b": test[:1]}, metrics="mae,rmse"
    )
    assert report["a"] == pytest.approx({"mae": 1.25, "rmse": sqrt(2.125)}) and report["b"] == {}
    report = evaluate(models=["als:factors=4", "random"], metrics=["mae", "rmse"])
    assert report["als:factors=4"]["mae"] < report["als:factors=4"]["rmse"] < 0.95 * report["random"]["rmse"]


def test_splits_part_each_users_ratings():
    feedback = TASTES.train("popular").model.data.feedback
    whole, sizes = dense(feedback.values), np.diff(feedback.values.indptr)
    kept, held = hold_out(feedback, 0.25, 0)
    assert (dense(kept.values + held.values) == whole).all()
    assert (np.diff(held.values.indptr) == np.floor(sizes / 4 + 0.5)).all()
    assert (dense(hold_out(feedback, 0.25, 1)[1].values) != dense(held.values)).any()
    assert (np.diff(hold_out(feedback, 0.99, 0)[0].values.indptr) == 1).all()
    folds = k_fold(feedback, 3, 0)
    assert (sum(dense(test.values) for _, test in folds) == whole).all()
    assert all(
        (dense(a.values + b.values) == whole).all() and (abs(np.diff(b.values.indptr) - sizes / 3) < 1).all()
        for a, b in folds
    )


def test_a_temporal_split_tests_the_latest():
    """Each user's last rating is of the one item that all the others like."""
    rows = [(user, item, 5, f"2024-01-{day:02}") for user in range(6) for item, day in ((9, 20), (10 + user, 3))]
    rows += [(user, 9, 5, "2024-01-01") for user in (7, 8)]
    report = recommend.evaluate(pd.DataFrame(rows), models="popular", split="temporal", test_size=0.5, limit=1)
    assert report["popular"]["precision"] == 1


def test_the_test_ratings_never_reach_a_model():
    training, test = TASTES.frame().iloc[::2], TASTES.frame().iloc[1::2]
    reports = [
        recommend.evaluate(training, test=each, models=["auto", "ease"], tune=4, metrics=["gini"], **TASTES.given)
        for each in (test.assign(rating=5), test.assign(rating=5, item=47))
    ]
    assert all(reports[0][name]["gini"] == reports[1][name]["gini"] for name in ("auto", "ease"))
    both = recommend.evaluate(training, test=TASTES.frame(), models="popular")
    assert f"left out {len(training)} test ratings" in " ".join(both.notes)


def test_tuning_gains_on_held_out_training_ratings_and_keeps_what_was_set():
    start, tuned = (TASTES.train("als:sweeps=5,alpha=1", tune=trials) for trials in (0, 12))
    assert (tuned.settings["sweeps"], tuned.settings["alpha"]) == (5, 1) and tuned.notes[-1].startswith("tuned to als:")
    before, after = evaluate(models=["als:sweeps=5,alpha=1", tuned.notes[-1].split()[-1]]).to_frame()["ndcg"]
    assert after > before and start.settings != tuned.settings


def test_t_tests_pair_each_users_mean_over_the_folds():
    report = evaluate(models=["vsm", "popular"], folds=3)
    first, second = (report.by_user(name, "ndcg") for name in ("vsm", "popular"))
    assert len(first) == 80 and report.to_frame()["p"]["popular"] == pytest.approx(ttest_rel(first, second).pvalue)
    assert report.p_value("vsm", "vsm") == 1 and np.isnan(report.to_frame()["p"]["vsm"])


def test_sweeps_give_the_same_on_processes_and_on_a_cluster():
    def figures(**where):
        return evaluate(models=["als", "vsm"], folds=2, tune=3, **where).to_frame().drop(columns="seconds")

    with servers.dask_cluster() as cluster:
        for other in (figures(jobs=2), figures(scheduler=cluster.scheduler_address)):
            pd.testing.assert_frame_equal(other, figures(), atol=1e-6)


def test_semantic_accuracy_and_robustness():
    training, test = TASTES.frame().iloc[::2], TASTES.frame().iloc[1::2]
    name, options = "kahfm:epochs=30,min_items=1", TASTES.given
    report = recommend.evaluate(
        training, test=test, models=[name, "als"], metrics=["semantic-accuracy", "robustness"], **options
    )
    model = recommend.train(training, model=name, **options).model
    weights = model.weights(model.data)
    own = {item: set(np.flatnonzero(row)) for item, row in enumerate(dense(weights)) if row.any()}
    factors, forgetful = model.trained(model.data, weights, quiet)[1], weights.tolil()
    strongest = {item: max(features, key=factors[item].__getitem__) for item, features in own.items()}
    for item, feature in strongest.items():
        forgetful[item, feature] = 0
    again = model.trained(model.data, forgetful.tocsr(), quiet)[1]
    for n in (1, 2, 5):
        tops = [
            {i: {f for f in own[i] if sum(each[i] >= each[i, f]) <= n * len(own[i])} for i in own}
            for each in (factors, again)
        ]
        assert report[name][f"semantic-accuracy@{n}M"] == pytest.approx(
            np.mean([len(tops[0][i] & own[i]) / len(own[i]) for i in own])
        )
        assert report[name][f"robustness@{n}M"] == pytest.approx(np.mean([strongest[i] in tops[1][i] for i in own]))
    assert list(report["als"]) == ["seconds"]


def test_the_commands(tmp_path):
    model = tmp_path / "books.model"
    assert "36 of those items found features" in cli("train", *BOOKS, "-o", model).stderr
    rows = list(csv.DictReader(io.StringIO(cli("recommend", model, "--all", "--limit", 2, "--format", "csv").stdout)))
    expected = recommend.load_model(model).recommend_all(2)
    assert list(rows[0]) == ["user", "item", "score"] and [row["item"] for row in rows] == list(expected["item"])
    assert [np.float32(row["score"]) for row in rows] == list(expected["score"])
    (first, *_) = json.loads(cli("recommend", model, "--user", "ada", "--why", "--format", "json").stdout)["results"][
        "bindings"
    ]
    assert (
        first["item"]["value"] == rows[0]["item"] and first["score"]["datatype"].endswith("double") and "why" in first
    )
    assert "does not know the user `zed`" in cli("recommend", model, "--user", "zed").stderr
    assert "did you mean `Dracula`" in cli("recommend", model, "--liked", "Drakula").stderr
    result = cli(
        "evaluate",
        *BOOKS,
        "--model",
        "vsm",
        "--model",
        "bpr",
        "--metric",
        "all",
        "--format",
        "csv",
        "--plot",
        tmp_path / "p.svg",
    )
    figures = pd.read_csv(io.StringIO(result.stdout), index_col="model")
    assert (
        figures.shape == (2, 19) and figures["ndcg"].between(0, 1).all() and "<svg" in (tmp_path / "p.svg").read_text()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--metric", "ndgc"], "did you mean `ndcg`"),
        (["--split", "temporal"], "needs a time"),
        (["--split", "random", "--folds", 3], "is for `k-fold`"),
        (["--test", BOOKS[0], "--test-size", 0.3], "but not both"),
        (["--test", BOOKS[0]], "no relevant rating to test on"),
        (["--lists", BOOKS[0]], "give `--test`"),
        (["--plot", "p.gif"], "ends in .svg"),
        (["--plot", "p.svg", "--metric", "ndcg"], "one of diversity"),
        (["--graded", "--metric", "recall"], "are for `ndcg`"),
        (["--graded", "--threshold", -1], "a threshold from 0 up"),
        (["--threshold", 1e300], "is a number below"),
        (["--folds", 0], "2 to 100 folds"),
        (["--protocol", "rated"], "there is no protocol"),
    ],
)
def test_no_option_is_ignored(arguments, message):
    result = cli("evaluate", *BOOKS, *arguments)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def public(name, **options):
    folder = shared(f"data/{name}")
    return recommend.evaluate(
        folder / "train.tsv", folder / "graph.nt.gz", items=folder / "items.tsv", test=folder / "test.tsv", **options
    )


def test_the_published_lists_get_the_published_figures():
    published = {
        "MostPop": 0.0787,
        "KaHFM": 0.0843,
        "BPRMF": 0.0945,
        "LightGCN": 0.0969,
        "KGIN": 0.1023,
        "ItemKNN": 0.1039,
        "KGTORE": 0.1188,
    }
    report = public(
        "fb_books",
        models=["auto"],
        lists=[shared(f"data/fb_books/published_top10/{name}.tsv.gz") for name in published],
    )
    assert {name: round(report[name]["ndcg"], 4) for name in published} == published
    assert report["auto"]["ndcg"] >= 0.138


def test_dbbook_task_2():
    task = {"protocol": "rated-test-items", "limit": 5}
    papers = public("dbbook", models="tanimoto", features=["dct:subject", "dbo:author"], **task)
    ours = public("dbbook", models=["tanimoto", "auto"], **task)
    assert [papers["tanimoto"]["f1"], ours["tanimoto"]["f1"]] == pytest.approx([0.5331] * 2, abs=0.005)
    assert ours["auto"]["f1"] >= 0.57


def test_lists_of_other_items_are_refused():
    with pytest.raises(cpsparql.InputError, match="has none of the items"):
        evaluate(test=TASTES.frame(), lists={"x": pd.DataFrame([(0, "other", 1)])})


TRAINING = pd.DataFrame([(1, "a", 5), (2, "a", 4), (2, "b", 5), (3, "c", 1)], columns=["user", "item", "rating"])
TEST = pd.DataFrame([(1, "b", 1), (1, "c", 5)], columns=TRAINING.columns)
LIKES = ["user", "item"]


def small(training=TRAINING, test=TEST, **options):
    return recommend.evaluate(training, test=test, **{"models": "popular"} | options)


def test_where_training_has_only_likes_a_poor_test_rating_is_not_relevant():
    assert small(TRAINING[LIKES])["popular"]["precision"] == 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": TEST[LIKES], "metrics": "rmse"}, "only likes"),
        ({"training": TRAINING[LIKES], "metrics": "mae"}, "only likes"),
        ({"test": TEST[LIKES], "graded": True}, "need test ratings with values"),
        ({"training": TRAINING[LIKES], "test": TEST[LIKES], "threshold": 4}, "a threshold needs ratings"),
        ({"lists": TEST}, "in a dictionary by name"),
    ],
)
def test_a_figure_that_would_mean_nothing_is_refused(options, message):
    with pytest.raises(cpsparql.InputError, match=message):
        small(**options)


def test_errors_are_only_of_real_ratings_and_scores():
    assert "mae" not in small(test=TEST[LIKES], metrics="all").metrics
    report = small(
        lists={"scored": TEST, "rows": TEST[LIKES], "ranked": TEST[LIKES].assign(rank=[2, 1])}, metrics="all"
    )
    assert [report[name].get("mae") for name in ("scored", "rows", "ranked")] == [0, None, None]
    assert [report[name]["mrr"] for name in ("scored", "rows", "ranked")] == [1, 0.5, 1]


def test_another_tools_lists_add_no_candidates():
    training, test = (
        pd.DataFrame([(1, "dbr:Dracula"), (2, "dbr:Dune_(novel)")]),
        pd.DataFrame([(1, "dbr:Dune_(novel)")]),
    )
    lists = {"x": pd.DataFrame([(1, "dbr:Dracula"), (1, "dbr:Frankenstein")])}
    assert small(training, test, source=BOOKS[2], models="vsm", lists=lists)["vsm"]["ndcg"] == 1


def test_notes_say_what_had_no_effect():
    notes = "\n".join(small(test=TEST.assign(user=9), tune=2, metrics="all").notes)
    assert "no training rating for 1 of them" in notes and "`popular` has no open setting" in notes
    assert "no `semantic-accuracy` or `robustness`" in notes
    features = ["dbo:autor", "<http://dbpedia.org/ontology/author>"]
    model = recommend.train(BOOKS[0], BOOKS[2], model="vsm", features=features, protocol="rated-test-items")
    assert model.notes[2:] == [
        "no item has a feature along `dbo:autor`",
        "the protocol has no effect on `vsm`, which is not tuned",
    ]
    stray = recommend.train(TRAINING.assign(rating=[5, 4, 55, 1]), model="popular")
    assert stray.notes[0].endswith("they run from 1 to 55, and all are likes")


def test_notes_say_whose_list_is_not_their_own(tmp_path):
    model = recommend.train(TRAINING.assign(item=[7, 7, 8, 9]), model="item-knn")
    model.save(path := tmp_path / "m")
    assert model.impersonal_users() == ["3"] and model.recommend(liked=7)[0].item == "8"
    assert "no rating of 1 user" in cli("recommend", path, "--all", "--why").stderr
    assert "by the liked items alone" in cli("recommend", path, "--user", "zed", "--liked", 7).stderr
    assert "none of these ratings" in cli("recommend", path, "--user", 3).stderr


def test_lists_too_long_to_hold_are_refused():
    likes = pd.DataFrame({"user": np.arange(40_000) // 2, "item": np.arange(40_000)})
    with pytest.raises(cpsparql.CpsparqlError, match="recommendations at once"):
        recommend.evaluate(likes, models="popular", test_size=0.5, limit=10**9)
