"""What every model promises."""

import json
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

import cpsparql
from cpsparql import recommend
from cpsparql.recommend.models.registry import MODELS
from tests.support import ROOT
from tests.tastes import EX, world

TASTES = world(7, users=90, items=60, rated=12, genres=4)
NAMES = [
    *MODELS,
    "tanimoto:pool=12",
    "ease:alpha=5,ridge=20",
    "crel-fm:recommender=user-knn",
    "auto:protocol=rated-test-items",
]
COLLABORATIVE = {"popular", "random", "item-knn", "user-knn", "inn", "unn", "fism", "bpr", "als", "ease"}
every_model = pytest.mark.parametrize("name", NAMES)
trained = cache(TASTES.train)


def items(rows):
    return [int(row.item) for row in rows]


@every_model
def test_it_is_repeatable_whatever_the_order_of_the_rows(name):
    shuffled = recommend.train(TASTES.frame().sample(frac=1, random_state=1), model=name, **TASTES.given)
    assert shuffled.recommend_all().equals(trained(name).recommend_all())


@pytest.mark.parametrize("name", ["auto", "random", "bpr", "als", "kahfm", "ff"])
def test_the_seed_matters(name):
    assert not TASTES.train(name, seed=1).recommend_all().equals(trained(name).recommend_all())


@every_model
def test_lists_hold_every_unrated_item_once_best_first(name):
    everyone = trained(name).recommend_all(None)
    for user in (0, 41, 89):
        own, alone = everyone[everyone["user"] == str(user)], trained(name).recommend(user, None)
        assert (
            sorted(map(int, own["item"])) == sorted(items(alone)) == sorted(set(range(60)) - set(TASTES.ratings[user]))
        )
        assert own["score"].is_monotonic_decreasing and np.isfinite(own["score"]).all()
        np.testing.assert_allclose(own["score"], [row.score for row in alone], atol=1e-4)
        assert len(trained(name).recommend(user, 5)) == 5


@every_model
def test_an_unknown_user_gets_what_is_popular(name):
    rows = trained(name).recommend("nobody", 5)
    counts = sorted((sum(item in liked for liked in TASTES.likes.values()) for item in range(60)), reverse=True)
    assert len(rows) == 5 and (name == "random" or [row.score for row in rows] == counts[:5])
    assert trained(name).is_personal("nobody") == (name == "random") and trained(name).is_personal(0)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("popular", "random", "tanimoto:pool=12")])
def test_it_finds_the_taste_of_known_users_and_of_new_ones(name):
    """A quarter of the items are of any one genre."""
    everyone = trained(name).recommend_all(4)
    assert (everyone["user"].astype(int) % 4 == everyone["item"].astype(int) % 4).mean() > 0.35
    found = [
        (genre, item)
        for genre in range(4)
        for item in items(trained(name).recommend(liked=range(genre, 16, 4), limit=5))
    ]
    assert np.mean([item % 4 == genre for genre, item in found]) > 0.4
    assert not any(item < 16 and item % 4 == genre for genre, item in found)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in COLLABORATIVE and "user-knn" not in name])
def test_an_unrated_item_is_reached_through_its_features(name):
    everyone = trained(name).recommend_all(None)
    new = everyone[everyone["item"] == "59"]
    fans = new["user"].astype(int) % 4 == 59 % 4
    assert new["score"][fans].mean() > new["score"][~fans].mean()


@every_model
def test_a_saved_model_gives_the_same_lists_and_reasons(name, tmp_path, monkeypatch):
    trained(name).save(tmp_path / "model")
    monkeypatch.setattr(pickle, "load", None)
    again = recommend.load_model(tmp_path / "model")
    assert again.recommend_all().equals(trained(name).recommend_all()) and again.settings == trained(name).settings
    rows = again.recommend(3, 3, liked=[f"{EX}i0"], why=True)
    assert rows == trained(name).recommend(3, 3, liked=[0], why=True)
    for row in rows:
        assert {int(item) for item in row.why.liked} <= TASTES.likes[3] | {0}
        shared = TASTES.features[int(row.item)] & set().union(*(TASTES.features[int(item)] for item in row.why.liked))
        assert {label for _, label in row.why.features} <= shared
    assert any(row.why.liked for row in rows) == (name not in ("popular", "random"))
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@every_model
@pytest.mark.parametrize("rows", [[(1, 0, 5)], [(1, 0, 5), (1, 1, 5), (2, 0, 1)]])
def test_the_least_data_is_enough(name, rows):
    model = recommend.train(pd.DataFrame(rows), model=name, **TASTES.given)
    assert len(model.recommend(1, 3, why=True)) == len(model.recommend(2, 3)) == 3


def test_a_reason_names_the_liked_item_and_the_feature():
    tastes = world(1)
    tastes.features |= {0: {"gX", "tRare"}, 15: {"tRare"}}
    (row,) = (row for row in tastes.train("vsm").recommend(liked=[0, 1], limit=None, why=True) if row.item == "15")
    assert str(row.why) == f"you liked i0; shares tRare (<{EX}t>)"


def test_a_model_that_cannot_fit_says_so_before_it_starts():
    ratings = pd.DataFrame({"user": np.arange(400_000) % 1000, "item": np.arange(400_000)})
    with pytest.raises(cpsparql.LimitError, match=r"`ease` needs about 640\.0 GB"):
        recommend.train(ratings, model="ease")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("kahmf", "did you mean `kahfm`"),
        ("als:factor=3", "did you mean `factors`"),
        ("als:factors=2.5", "a whole number"),
        ("als:alpha=nan", "`alpha` is from 0"),
        ("als:3", "cannot read the settings"),
        ("vsm:epochs=3", "`epochs` has no effect"),
        ("kahfm:recommender=fm", "use `crel-fm`"),
        ("crel-fm:recommender=vsm,vectors=ratings", "by their features"),
        ("bpr:rate=10,regularisation=10", "diverged"),
        ("fism:rate=10", "diverged"),
    ],
)
def test_a_bad_setting_is_refused(name, message):
    with pytest.raises(cpsparql.InputError, match=message):
        TASTES.train(name)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    trained("als").save(path := tmp_path / "model")

    def full(file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", full)
    with pytest.raises(cpsparql.InputError, match="No space left"):
        trained("ease").save(path)
    assert recommend.load_model(path).name == "als" and list(tmp_path.iterdir()) == [path]


def test_a_file_that_is_no_whole_model_is_refused(tmp_path):
    trained("als").save(path := tmp_path / "model")
    whole = path.read_bytes()
    flipped = whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:]
    for content in (b"", b"user,item\n", whole[:-50], flipped, pickle.dumps({"a": 1})):
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(cpsparql.InputError, match="is not a whole cpsparql model"):
            recommend.load_model(tmp_path / "bad")
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes()) | {"version": 2}
    np.savez(tmp_path / "later.npz", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(cpsparql.InputError, match="saved by a later cpsparql"):
        recommend.load_model(tmp_path / "later.npz")


@pytest.mark.parametrize(
    ("name", "known", "new"),
    [
        ("auto", ("dbr:Solaris_(novel)", -0.1483), ("dbr:Frankenstein", -0.2221)),
        ("als", ("dbr:From_the_Earth_to_the_Moon", 0.6031), ("dbr:Dune_(novel)", 0.5519)),
    ],
)
def test_a_model_saved_before_there_were_domains_gives_the_lists_that_it_gave(name, known, new):
    """The files are of the examples' ratings, and were compressed afterwards."""
    model = recommend.load_model(ROOT / "tests" / "saved" / f"{name}.npz")
    rows = model.recommend("ada", 1) + model.recommend(liked="Dracula", limit=1, why=True)
    assert [(row.item, row.score) for row in rows] == [(item, pytest.approx(x, abs=2e-4)) for item, x in (known, new)]
    assert model.name == name and len(model.recommend_all(None)) == 24 * 36 - 169 and rows[1].why.liked
