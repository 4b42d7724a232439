"""Models of two domains: against the thesis's equations, and as a user meets them."""

import json
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import cpsparql
from cpsparql import recommend
from cpsparql.recommend.matrices import dense
from cpsparql.recommend.models import als
from cpsparql.recommend.models.registry import CROSS_MODELS, MODELS, fitted
from tests import equations
from tests.support import EXAMPLES, cli
from tests.tastes import EX, all_scores, domains

FACTORISING = ["sim-mf", "neighbor-mf", "centroid-mf"]
FORMS = [*FACTORISING, "neighbor-mf:normalise=no", "centroid-mf:normalise=no"]
BOTH = domains(5, users=80, newcomers=12, items=40, rated=12, genres=4)
AUTO = "cd-auto:trials=0,steps=100"
NEWCOMERS = range(80, 92)
trained = cache(BOTH.train)


def small(name, seed, coupling):
    settings = f"factors=4,alpha=3,regularisation=0.5,neighbours=5,coupling={coupling}"
    return domains(seed).train(f"{name}{',' if ':' in name else ':'}{settings}").model


def start(model, seed):
    """The likes, S, and factors at random."""
    liked, rng = model.data.feedback.liked, np.random.default_rng(seed)
    return liked, dense(model.related(model.data)), *(rng.standard_normal((n, 4), np.float32) for n in liked.shape)


@pytest.mark.parametrize("coupling", [0.3, 100])
@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("seed", range(3))
def test_the_loss_never_rises(seed, name, coupling):
    model = small(name, seed, coupling)
    liked, s, users, items = start(model, seed)

    def loss(users, items):
        factors = (each.astype(float) for each in (users, items[:16], items[16:]))
        return equations.cross_loss(name.split(":")[0], dense(liked), *factors, s, 3, 0.5, coupling)

    losses = [loss(users, items)]
    for _ in range(8):
        users, items = als.sweep(liked, users, items, 3, 0.5, 3)
        losses.append(loss(users, items))
        for side in model.sides(liked):
            items, users = model.solve((side,), items, users)
            losses.append(loss(users, items))
    sweeps = [loss(*fitted(replace(model, sweeps=n), model.data).state.values()) for n in range(1, 6)]
    for whole in (losses, sweeps):
        assert all(after <= before * (1 + 1e-6) for before, after in pairwise(whole)) and whole[-1] < whole[0]


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("seed", range(3))
def test_the_updates_reach_the_closed_forms(seed, name):
    model = small(name, seed, 2)
    liked, s, users, items = start(model, seed)
    likes = dense(liked)
    assert (s > 0).sum(axis=1).max() == 5
    assert np.allclose(s.sum(axis=1)[s.any(axis=1)], 1) == (name in FACTORISING[1:])
    for _ in range(10):
        users, items = als.sweep(liked, users, items, 3, 0.5, 3)
    np.testing.assert_allclose(users, [equations.als_solution(own, items, 3, 0.5) for own in likes], atol=1e-4)
    for side in model.sides(liked):
        for _ in range(300 if name.startswith("centroid") else 10):
            items, users = model.solve((side,), items, users)
        exact = [
            equations.cross_solution(
                name.split(":")[0], side.is_source, n, own, users, items[:16], items[16:], s, 3, 0.5, 2
            )
            for n, own in enumerate(likes.T[side.rows])
        ]
        np.testing.assert_allclose(items[side.rows], exact, atol=3e-4)


@pytest.mark.parametrize("name", FACTORISING)
def test_without_coupling_it_is_als_on_the_union(name):
    both, settings = domains(1), "factors=4,regularisation=0.5"
    other = both.source.frame()
    union = pd.concat([both.target.frame(), other.assign(item=other["item"] + 16)])
    plain = all_scores(recommend.train(union, model=f"als:{settings}", items={n: f"{EX}i{n}" for n in range(32)}))
    np.testing.assert_allclose(all_scores(both.train(f"{name}:{settings},coupling=0")), plain, atol=1e-5)
    np.testing.assert_allclose(all_scores(both.train(f"cd-als:{settings}")), plain, atol=1e-5)
    assert np.abs(all_scores(both.train(f"{name}:{settings},coupling=1")) - plain).max() > 0.05


def test_related_sums_over_the_liked_items_of_the_source():
    model = trained("related")
    s = dense(model.model.data.related["tf-idf"])
    expected = [[sum(s[j][i] for i in liked) for j in range(40)] for liked in BOTH.source.likes.values()]
    np.testing.assert_allclose(all_scores(model)[:, :40], expected, atol=1e-5)
    assert model.is_personal(liked="source:0") and not model.is_personal(liked=0)


@pytest.mark.parametrize("name", [*CROSS_MODELS, *(f"cd-{name}" for name in MODELS)])
def test_a_newcomer_gets_target_items_of_their_taste_also_from_a_saved_model(name, tmp_path):
    trained(name).save(tmp_path / "model")
    model = recommend.load_model(tmp_path / "model")
    everyone = model.recommend_all(None)
    assert everyone.equals(trained(name).recommend_all(None)) and model.settings == trained(name).settings
    for user in (0, 91):
        own = everyone["item"][everyone["user"] == str(user)]
        assert sorted(map(int, own)) == sorted(set(range(40)) - set(BOTH.target.ratings.get(user, ())))
    assert {row.item for row in model.recommend("nobody", None)} == set(map(str, range(40)))
    if name not in ("cd-popular", "cd-random"):
        assert all(map(model.is_personal, NEWCOMERS))
        found = np.mean([int(r.item) % 4 == user % 4 for user in NEWCOMERS for r in model.recommend(user, 4)])
        assert found > (0.6 if name in CROSS_MODELS else 0.3)  # A quarter of the items are of any one genre.
        rows = model.recommend(liked=["source:1", f"{EX}s5", "s9"], limit=4, why=True)
        assert set() < {item for row in rows for item in row.why.liked} <= {"source:1", "source:5", "source:9"}


@pytest.mark.parametrize("name", FACTORISING)
def test_relatedness_alone_carries_taste_between_domains_with_no_user_in_common(name):
    ratings = BOTH.given["source_ratings"]
    model = BOTH.train(
        f"{name}:factors=4,regularisation=1,coupling=20,sweeps=30",
        source_ratings=ratings.assign(user=ratings["user"] + 1000),
    )
    assert np.mean([int(r.item) % 4 == user % 4 for user in range(1000, 1092) for r in model.recommend(user, 4)]) > 0.8
    assert "0 users rated in both domains; check their ids" in model.notes


def test_an_earlier_reader_would_refuse_the_file_and_a_damaged_one_is_refused(tmp_path):
    trained("cd-als").save(path := tmp_path / "model")
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes())
    assert header["version"] == 1 and header["model"] not in MODELS
    for sources in (80, -1, "3"):
        text = json.dumps(header | {"sources": sources}).encode()
        np.savez(tmp_path / "bad.npz", **arrays | {"header": np.frombuffer(text, np.uint8)})
        with pytest.raises(cpsparql.InputError, match="not a whole"):
            recommend.load_model(tmp_path / "bad.npz")


def test_a_model_of_the_target_alone_is_as_without_the_source():
    both = domains(2, users=40, items=24, rated=10)
    options = {"models": ["als:regularisation=1", "vsm", "ff"], "metrics": "all", "genres": f"<{EX}g>"}
    options["features"] = recommend.FeatureChoice(min_items=3)
    alone = recommend.evaluate(both.target.frame(), **both.target.given, **options)
    beside = both.evaluate(**options | {"models": [*options["models"], "cd-popular", "popular", AUTO, "cd-kahfm"]})
    for name, twin in [*zip(options["models"], options["models"], strict=True), ("cd-popular", "popular")]:
        expected = (beside if name == "cd-popular" else alone)[twin]
        assert beside[name] | {"seconds": 0} == pytest.approx(expected | {"seconds": 0})
    assert beside[AUTO]["rmse"] < beside["popular"]["rmse"] and beside["cd-kahfm"]["robustness@5M"] > 0


def test_a_test_file_may_have_only_newcomers_under_either_protocol():
    test = pd.DataFrame([(user, item, 5 if item % 4 == user % 4 else 1) for user in NEWCOMERS for item in range(36)])
    for protocol in ("all-unrated-items", "rated-test-items"):
        report = BOTH.evaluate(test=test, models=["als", AUTO, "neighbor-mf"], protocol=protocol, tune=2)
        assert min(report[AUTO]["ndcg"], report["neighbor-mf"]["ndcg"]) > report["als"]["ndcg"] + 0.2
    assert "12 of the tested users have likes in the source domain" in report.notes


def frame(*rows):
    return pd.DataFrame(rows, columns=["user", "item", "rating"][: len(rows[0])])


@pytest.mark.parametrize(
    ("target", "source", "threshold", "expected"),
    [
        ([1, 3, 4, 5], [2, 6, 8, 10], None, [1, 3, 4, 5]),
        ([1, 3, 4, 5], [2, 6, 8, 10], 6, [1, 4, 4.5, 5]),
        ([1, 3, 4, 5], None, None, [5, 5, 5, 5]),
        ([1, 3, 4, 5], [0, 1, 1, 0], None, [1, 5, 5, 1]),
        (None, [1, 3, 4, 5], None, [0, 0, 1, 1]),
        ([20, 30, 40, 50], [1, 3, 4, 5], None, [0, 0, 20, 50]),
    ],
)
def test_each_domain_has_its_own_scale(target, source, threshold, expected):
    first, second = (frame(*((1, n, *each[n : n + 1]) for n in range(4))) for each in (target or [], source or []))
    model = recommend.train(first, source_ratings=second, source_threshold=threshold, model="cd-popular")
    assert list(model.model.data.feedback.values.data[4:]) == expected


def test_an_iri_belongs_to_one_domain():
    """One map serves both. Each rates Dracula, and no one rates The Hobbit."""
    items = dict(enumerate(["dbr:Dracula", "dbr:Frankenstein", "dbr:Don_Quixote", "dbr:The_Hobbit", "dbr:On_the_Road"]))
    source = frame((2, 0, 5), (2, 2, 1), (2, 2, 5)).assign(time=[1, 3, 2])
    source = pd.concat([source, frame((2, 4, 5)).assign(time=1)])
    given = {"items": items, "source_items": items, "source_ratings": source, "model": "cd-vsm"}
    model = recommend.train(frame((1, 0), (1, 1)), EXAMPLES / "books.ttl", **given)
    assert model.items == ("0", "1", "source:2", "source:4")
    assert list(model.profile(2).likes) == [False, True] and list(model.profile(liked=[4, 0]).values.indices) == [0, 3]
    assert "left out the source's ratings of 1 item that the target has too" in model.notes
    assert "left out 1 unrated item that both maps have" in model.notes


def test_an_id_may_not_pass_for_one_of_the_source():
    with pytest.raises(cpsparql.InputError, match="starts with `source:`"):
        recommend.train(frame((1, "source:7")), source_ratings=frame((1, 7)))


BOOKS = (EXAMPLES / "ratings.csv", "--data", EXAMPLES / "books.ttl")
FILMS = ("--data", EXAMPLES / "adaptations.ttl", "--source-ratings", EXAMPLES / "viewings.csv")


def test_the_commands(tmp_path):
    assert "24 users rated in both" in cli("train", *BOOKS, *FILMS, "-o", tmp_path / "m").stderr
    assert recommend.load_model(tmp_path / "m").name == "cd-auto"
    result = cli("recommend", tmp_path / "m", "--user", "yara", "--why")
    assert "you liked" in result.stdout and "source:" not in result.stdout and not result.stderr
    result = cli("recommend", tmp_path / "m", "--liked", "Nosferatu", "--why", "--limit", 1)
    assert "you liked Nosferatu; shares Bram Stoker (dbo:author) and Horror fiction" in result.stdout
    (copy := tmp_path / "viewings.csv").write_bytes(FILMS[-1].read_bytes())
    assert "would be overwritten" in cli("train", *BOOKS, *FILMS[:-1], copy, "-o", copy).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*BOOKS, "--model", "sim-mf"], "needs the ratings of a source domain"),
        ([*BOOKS, "--model", "cd-als"], "needs the ratings of a source domain"),
        ([*BOOKS, "--source-threshold", 3], "need its ratings"),
        ([*BOOKS, "--source-items", BOOKS[0]], "need its ratings"),
        ([*BOOKS, *FILMS, "--model", "als"], "use `cd-als`, `sim-mf`"),
        ([*BOOKS, *FILMS, "--model", "cd-sim-mf"], "did you mean `sim-mf`"),
        ([*BOOKS, *FILMS, "--model", "sim-mf:normalise=no"], "no setting `normalise`"),
        ([*BOOKS, *FILMS, "--model", "sim-mf:relatedness=tfidf"], "did you mean `tf-idf`"),
        ([*BOOKS, *FILMS, "--source-threshold", 11], "viewings.csv reaches 11"),
        ([*BOOKS, *FILMS[2:], "--model", "sim-mf"], "no item of the source domain has any"),
        ([BOOKS[0], *FILMS[2:], "--model", "related"], "none is given"),
        ([*BOOKS, "--source-ratings", BOOKS[0]], "the two domains have different items"),
        ([*BOOKS, "--source-ratings", "absent.csv"], "absent.csv"),
    ],
)
@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_bad_input_is_refused(command, arguments, message, tmp_path):
    result = cli(command, *arguments, *(["-o", tmp_path / "m"] if command == "train" else []))
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def test_the_source_never_borrows_the_targets_map():
    for items in (None, {"other": f"{EX}s1"}):
        with pytest.raises(cpsparql.InputError, match="give `--source-items`"):
            BOTH.train("cd-vsm", source_items=items)


@pytest.mark.parametrize("name", ["cd-als", *FACTORISING])
def test_a_ridge_that_leaves_no_taste_is_noted(name):
    for model, alike in ((domains(0).train(name), True), (trained(name), False)):
        assert ("at most two factors" in model.notes[-1]) == alike
