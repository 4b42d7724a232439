"""The cold-start protocol, its report and its command."""

import io
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import cpsparql
from cpsparql import recommend
from cpsparql.recommend.evaluation import trials
from cpsparql.recommend.evaluation.splits import ColdStart
from tests import equations
from tests.support import EXAMPLES, cli
from tests.tastes import EX, domains, world

BOTH = domains(4, users=60, items=64, rated=18, genres=4)
OPTIONS = {"split": "cold-start", "profile_size": 3, "folds": 3, "genres": f"<{EX}g>"}
MODELS = ["popular", "als:regularisation=5", "neighbor-mf:regularisation=5"]
BOOKS = (EXAMPLES / "ratings.csv", "--data", EXAMPLES / "books.ttl")
COLD = (*BOOKS, "--split", "cold-start", "--profile-size", 2)
FILMS = ("--data", EXAMPLES / "adaptations.ttl", "--source-ratings", EXAMPLES / "viewings.csv")


def pairs(feedback):
    return set(zip(*(each.tolist() for each in feedback.values.tocoo().coords), strict=True))


def of(user, some):
    return {item for other, item in some if other == user}


@cache
def report():
    return BOTH.evaluate(models=MODELS, **OPTIONS)


@pytest.mark.parametrize("seed", range(3))
def test_the_splits_are_the_thesiss(seed):
    tastes = world(seed, users=70, items=90, rated=22)
    feedback = tastes.train("popular").model.data.feedback
    splits, everything = ColdStart.of(feedback, 10, 5, seed), pairs(feedback)
    eligible = {user for user, liked in tastes.likes.items() if len(liked) >= 12}
    tests = [pairs(splits[fold][1]) for fold in range(5)]
    folds = [{user for user, _ in test} for test in tests]
    assert len(splits) == len(list(splits)) == 55 and 10 < len(eligible) < 70
    assert sorted(user for fold in folds for user in fold) == sorted(eligible) and np.ptp(list(map(len, folds))) <= 1
    for fold, (users, (tuning, validation)) in enumerate(zip(folds, splits.for_tuning(), strict=True)):
        before, validation = set(), pairs(validation)
        for size in range(11):
            training, test = map(pairs, splits[5 * size + fold])
            assert test == tests[fold] and before <= training
            assert {p for p in training if p[0] not in users} == {p for p in everything if p[0] not in users}
            assert {len(of(user, training)) for user in users} == {size}
            before = training
        for user in users:
            parts = [of(user, part) for part in (training, validation, test)]
            assert all(parts) and sorted(item for part in parts for item in part) == sorted(tastes.likes[user])
        assert pairs(tuning).isdisjoint(validation.union(*tests)) and {user for user, _ in validation} == users
        assert len({len(of(user, pairs(tuning))) for user in users}) == min(len(users), 11)


def test_the_figures_are_those_of_models_trained_on_each_split():
    feedback = BOTH.target.train("popular").model.data.feedback
    splits, genres = (
        ColdStart.of(feedback, 3, 3, 0),
        {item: {item % 4} - {2 * (item == 62) or -1} for item in range(64)},
    )
    for size in (0, 2):
        figures = []
        for training, test in (map(pairs, splits[3 * size + fold]) for fold in range(3)):
            rows = [(user, item, BOTH.target.ratings[user][item]) for user, item in training]
            likes = [(user, item) for user, item, rating in rows if rating >= 4]
            model, own = recommend.train(pd.DataFrame(rows), model=MODELS[2], **BOTH.given), []
            for user in {user for user, _ in test}:
                items = [int(row.item) for row in model.recommend(user)]
                mrr = next((1 / n for n, item in enumerate(items, 1) if (user, item) in test), 0)
                own.append((mrr, equations.binomial_diversity(items, of(user, likes), [i for _, i in likes], genres)))
            figures.append(np.mean(own, axis=0))
        found = report().at(size)[MODELS[2]]
        assert [found["mrr"], found["binomial-diversity"]] == pytest.approx(np.mean(figures, axis=0), abs=1e-5)


def test_the_report():
    long, wide, (popular, alone, both) = report().to_frame(), report().by_size(), MODELS
    assert list(long.index) == [(name, size) for name in MODELS for size in range(4)]
    assert list(long) == ["mrr", "binomial-diversity", "seconds", "p"] and list(wide) == [0, 1, 2, 3, "mean", "p"]
    assert long["mrr"][alone, 0] == long["mrr"][popular, 0] < long["mrr"][both, 0] - 0.1
    assert wide[2]["mrr", both] == long["mrr"][both, 2] == report().at(2)[both]["mrr"]
    assert report()[both]["mrr"] == pytest.approx(long["mrr"][both].mean()) == wide["mean"]["mrr", both]
    means = [np.mean([report().at(n).by_user(name, "mrr") for n in range(4)], axis=0) for name in (popular, both)]
    assert wide["p"]["mrr", popular] == pytest.approx(ttest_rel(*means).pvalue, rel=1e-3)
    with pytest.raises(cpsparql.InputError, match="from 0 to 3"):
        report().at(4)


def test_tuning_sees_no_test_like_and_is_done_once(monkeypatch):
    seen, measure = [], trials.measure

    def watched(rules, model, test, progress=trials.quiet, target=None):
        seen.append((pairs(target.feedback), pairs(test), model.coupling))
        return measure(rules, model, test, progress, target)

    monkeypatch.setattr(trials, "measure", watched)
    notes = BOTH.evaluate(models="centroid-mf:factors=4", tune=3, **OPTIONS).notes
    tuning, testing = seen[:9], seen[9:]
    tests = set().union(*(test for _, test, _ in testing))
    assert len(testing) == 12 and all(tests.isdisjoint(training | held) for training, held, _ in tuning)
    (coupling,) = {coupling for *_, coupling in testing}
    assert sum("tuned to" in note and f"coupling={coupling}" in note for note in notes) == 1


def test_processes_give_the_same():
    one, two = (BOTH.evaluate(models=MODELS[1:], tune=2, jobs=jobs, **OPTIONS).by_size() for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, atol=1e-6)


def test_the_command_in_each_format(tmp_path):
    command = ("evaluate", *COLD, *FILMS, "--model", "inn", "--model", "cd-inn")
    table = cli(*command, "--plot", tmp_path / "p.svg").stdout.splitlines()
    assert table[0].split() == ["metric", "model", "0", "1", "2", "mean", "p"] and len(table) == 5
    assert "likes in the profile" in (tmp_path / "p.svg").read_text()
    rows = pd.read_csv(io.StringIO(cli(*command, "--format", "csv").stdout))
    assert list(rows) == ["model", "size", "mrr", "binomial_diversity", "seconds", "p"]
    assert table[2].split()[2:5] == [f"{value:.4f}" for value in rows["mrr"][3:]]
    last = json.loads(cli(*command, "--format", "json").stdout)["results"]["bindings"][-1]
    assert last["size"]["value"] == "2" and last["size"]["datatype"].endswith("integer")
    assert cli(*command, "--format", "xml").stdout.count("<result>") == 6
    assert len(cli(*command, "--format", "tsv").stdout.splitlines()) == 7


def test_one_domain_without_genres_has_mrr_alone(tmp_path):
    result = cli("evaluate", BOOKS[0], *COLD[3:], "--model", "inn", "--plot", tmp_path / "p.png")
    assert len(result.stdout.splitlines()) == 2 and "no `binomial-diversity`" in result.stderr
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*BOOKS, "--split", "cold-start"], "5 folds need as many users with 12 likes or more"),
        ([*BOOKS, "--profile-size", 2], "is for `cold-start`"),
        ([*COLD[:-1], -1], "from 0 to 100"),
        ([*COLD, "--test-size", 0.2], "a test size is for the others"),
        ([*COLD, "--test", BOOKS[0]], "but not both"),
        ([*COLD, "--protocol", "rated-test-items"], "tests only likes"),
        ([*COLD, "--metric", "rmse"], "tests only likes"),
        ([*COLD, "--graded", "--tune", 2], "are for `ndcg`"),
        ([*COLD, "--plot", "p.gif"], "ends in .svg"),
        ([*COLD, "--genre", "dbo:genr"], "no item has a genre along `dbo:genr`"),
        ([*COLD, "--genre", "dbo:genre/"], "--genre"),
        ([*BOOKS, "--genre", "dbo:literaryGenre"], "not among the metrics"),
        ([BOOKS[0], "--metric", "binomial-diversity"], "genres are read from a source"),
        ([BOOKS[0], "--data", EXAMPLES / "films.ttl", "--metric", "binomial-diversity"], "no item has a genre"),
    ],
)
def test_no_option_is_ignored(arguments, message):
    result = cli("evaluate", *arguments)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr
