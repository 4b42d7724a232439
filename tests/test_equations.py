"""Each model against a literal transcription of its equations, and each gradient against its loss."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from scipy import sparse
from scipy.special import log_softmax

from cpsparql.recommend import kernels
from cpsparql.recommend.matrices import dense, largest, transposed
from cpsparql.recommend.models import als, biased, ease, fism, heterec, network
from cpsparql.recommend.models import pairwise as bpr
from cpsparql.recommend.models.weights import content
from tests import equations
from tests.tastes import all_scores, world

pytestmark = pytest.mark.parametrize("seed", range(3))


def agrees(recommender, tastes, score):
    expected = [[score(user, item) for item in tastes.features] for user in tastes.ratings]
    np.testing.assert_allclose(all_scores(recommender), expected, rtol=2e-4, atol=2e-5)
    return np.ptp(expected) > 0


def slope(loss, array):
    """The gradient, by central differences."""
    found = np.zeros(array.shape)
    for place in np.ndindex(array.shape):
        array[place] += 1e-6
        above = loss()
        array[place] -= 2e-6
        found[place] = (above - loss()) / 2e-6
        array[place] += 1e-6
    return found


def test_tanimoto_and_its_diversified_list(seed):
    tastes = world(seed)
    features, likes = tastes.features, tastes.likes

    def score(user, item):
        return equations.tanimoto(likes[user], set(tastes.ratings[user]) - likes[user], features, item)

    assert agrees(tastes.train("tanimoto"), tastes, score)
    diverse = tastes.train("tanimoto:pool=7")
    for user, rated in tastes.ratings.items():
        known = [
            i for i in features if i not in rated and (features[i] or any(i in r for r in tastes.ratings.values()))
        ]
        pool = sorted(known, key=lambda item: -score(user, item))[:7]
        kept = sorted(pool, key=lambda a: -sum(not features[a] & features[b] for b in pool if b != a))[:3]
        assert [int(row.item) for row in diverse.recommend(user, 3)] == [item for item in pool if item in kept]


@pytest.mark.parametrize("name", ["jaccard-fsr", "cb-fsr", "frs-cbf"])
def test_feature_spreading(seed, name):
    tastes, equation = world(seed), getattr(equations, name.replace("-", "_"))
    features = {item: own or {f"placeholder {item}"} for item, own in tastes.features.items()}
    assert agrees(tastes.train(name), tastes, lambda user, item: equation(tastes.ratings[user], features, item))


def estimates(recommender, table, user):
    names = [value[20:-1] for value in recommender.model.data.features.values] + ["placeholder"]
    users, features, mean = (recommender.model.state[f"{table} {n}"] for n in range(3))
    return {name: equations.mf_estimate(users[user], row, mean) for name, row in zip(names, features, strict=True)}


def test_factorised_feature_spreading(seed):
    tastes = world(seed)
    features = {item: own or {"placeholder"} for item, own in tastes.features.items()}
    hybrid, ff = tastes.train("hybrid-fsr:lowest=3"), tastes.train("ff:alpha=0.55,beta=0.7")

    def ff_score(user, item):
        ratings = {f: 1 + 4 * value for f, value in estimates(ff, "rating", user).items()}
        return equations.ff(tastes.ratings[user], features, item, estimates(ff, "relevance", user), ratings, 3.2, 3.8)

    assert agrees(
        hybrid,
        tastes,
        lambda u, i: equations.hybrid_fsr(tastes.ratings[u], features, i, estimates(hybrid, "rating", u), 3),
    )
    assert agrees(ff, tastes, ff_score)
    close = tastes.train("ff:epochs=400,regularisation=0.0001")
    for user, rated in tastes.ratings.items():
        relevance, rating = equations.spread(rated, features)
        assert all(abs(1 + 4 * estimates(close, "rating", user)[f] - rating[f]) < 0.3 for f in rating)
        assert all(abs(estimates(close, "relevance", user)[f] - relevance[f]) < 0.1 for f in rating)


def test_a_step_of_biased_factorisation_follows_its_loss(seed):
    user, feature = np.random.default_rng(seed).normal(0, 0.5, (2, 5))
    expected = [
        each - 0.1 * slope(lambda: equations.mf_loss(user, feature, 0.3, 0.9, 0.2), each) for each in (user, feature)
    ]
    ours = [each[None].astype(np.float32) for each in (user, feature)]
    biased.descend(np.zeros((1, 2), np.int32), np.float32([0.9]), *ours, 0.3, 0.1, 0.2, 0.1)
    np.testing.assert_allclose(np.concatenate(ours), expected, atol=1e-6)


def test_a_step_of_bpr_follows_its_loss(seed):
    rng = np.random.default_rng(seed)
    start = [rng.normal(0, 0.5, shape) for shape in ((1, 6), (2, 6), 2)]
    expected = [a - 0.1 * slope(lambda: equations.bpr_loss(start[0][0], *start[1], start[2], 0.2), a) for a in start]
    ours = [each.astype(np.float32) for each in start]
    bpr.descend(np.int32([[0, 0, 1]]), *ours, 0.1, 0.2, 0.1)
    equations.bpr_step(*start, 0, 0, 1, 0.1, 0.2)
    for mine, literal, wanted in zip(ours, start, expected, strict=True):
        np.testing.assert_allclose([mine, literal], [wanted, wanted], atol=1e-6)


def as_vectors(rows):
    return {number: dict(enumerate(row.tolist())) for number, row in enumerate(rows)}


@pytest.mark.parametrize(
    ("recommender", "vectors", "weighting"),
    [
        *product(["item-knn", "user-knn", "fm"], ["ratings"], [None]),
        *product(["item-knn", "user-knn", "fm", "vsm"], ["initial", "trained"], ["tf-idf", "bm25"]),
    ],
)
def test_the_grid_of_crel_fm(seed, recommender, vectors, weighting):
    """Every neighbour is kept among ratings and initial weights, where rounding would break ties."""
    tastes, count = world(seed), 4 if vectors == "trained" else 99
    likes, trains = tastes.likes, vectors == "trained" or (vectors, recommender) == ("ratings", "fm")
    settings = [f"recommender={recommender},vectors={vectors}", *["epochs=3"] * trains]
    settings += [f"weighting={weighting},min_items=1"] * (vectors != "ratings")
    settings += [f"neighbours={count},shrink=0.5"] * recommender.endswith("knn")
    fitted = tastes.train("crel-fm:" + ",".join(settings))
    items = {item: {user: 1 for user in likes if item in likes[user]} for item in tastes.features}
    users, biases = {user: dict.fromkeys(liked, 1) for user, liked in likes.items()}, np.zeros(len(items))
    if vectors != "ratings":
        items = getattr(equations, weighting.replace("-", "_"))(tastes.features)
        users = {user: equations.user_vector(liked, items) for user, liked in likes.items()}
    if trains:
        rng, liked = np.random.default_rng(0), fitted.model.data.feedback.liked
        names = sorted(set().union(*tastes.features.values()))
        if vectors == "ratings":
            start = [0.1 * rng.standard_normal((size, 64), np.float32).astype(float) for size in liked.shape]
        else:
            start = [
                np.array([[each.get(f, 0) for f in names] for each in side.values()], float) for side in (users, items)
            ]
        rated = np.unique([item for each in tastes.ratings.values() for item in each])
        for _ in range(3):
            for u, i, j in bpr.sample(liked, np.argwhere(dense(liked)), rated, rng):
                assert i in likes[u] and j not in likes[u]
                equations.bpr_step(*start, biases, u, i, j, 0.05, 0.0025)
        users, items = map(as_vectors, start)
    score = {
        "item-knn": lambda u, i: equations.item_knn(likes[u], items, i, count, 0.5, vectors != "ratings"),
        "user-knn": lambda u, i: equations.user_knn(likes, users, u, i, count, 0.5),
        "fm": lambda u, i: biases[i] + equations.dot(users[u], items[i]),
        "vsm": lambda u, i: equations.cosine(users[u], items[i]),
    }
    assert agrees(fitted, tastes, score[recommender])


def test_kahfm_is_a_case_of_crel_fm(seed):
    tastes = world(seed)
    kahfm, case = map(tastes.train, ("kahfm", "crel-fm:recommender=item-knn,vectors=trained,weighting=tf-idf"))
    assert (all_scores(kahfm) == all_scores(case)).all()
    assert (dense(case.model.state["nearest"]) != 0).any()


def test_als_lowers_its_loss_and_reaches_the_closed_form(seed):
    model, rng = world(seed).train("als:factors=5,alpha=7,regularisation=0.5").model, np.random.default_rng(seed)
    liked = model.data.feedback.liked
    users, items = (rng.standard_normal((size, 5), np.float32) for size in liked.shape)
    losses = [equations.als_loss(dense(liked), users, items, 7, 0.5)]
    for _ in range(8):
        users, items = als.sweep(liked, users, items, 7, 0.5, 3)
        losses.append(equations.als_loss(dense(liked), users, items, 7, 0.5))
        items, users = als.sweep(transposed(liked), items, users, 7, 0.5, 3)
        losses.append(equations.als_loss(dense(liked), users, items, 7, 0.5))
    assert all(after < before for before, after in pairwise(losses))
    factors = model.state["items"].astype(float)
    exact = [factors @ equations.als_solution(likes, factors, 7, 0.5) for likes in dense(liked)]
    new = replace(model.data.feedback, users=np.full(liked.shape[0], -1))
    np.testing.assert_allclose(model.scores(new), exact, atol=1e-3)


@pytest.mark.parametrize("alpha", [0, 3])
def test_ease_is_a_ridge_regression_for_each_item(seed, alpha):
    tastes = world(seed)
    fitted = tastes.train(f"ease:ridge=2,alpha={alpha}")
    liked = dense(fitted.model.data.feedback.liked).astype(float)
    columns, everything = np.vstack([liked, alpha**0.5 * dense(content(fitted.model.data)).T]), np.arange(16)
    weights = [
        equations.ridge_regression(columns, item, everything[everything != item], np.full(16, 2)) for item in everything
    ]
    assert agrees(fitted, tastes, lambda user, item: liked[user] @ weights[item])


def test_the_sparse_regressions_of_auto(seed):
    rng = np.random.default_rng(seed)
    columns, ridges, head = rng.random((40, 700)).round(), rng.uniform(1, 9, 700), np.sort(rng.choice(700, 600, False))
    found = dense(ease.sparse_regressions(sparse.csr_array(columns.T.astype(np.float32)), ridges, head, 50))
    for item in (*head[[0, 300, 599]], *np.setdiff1d(np.arange(700), head)[:3]):
        weights = equations.ridge_regression(columns, item, head[head != item], ridges)
        kept = found[:, item] != 0
        np.testing.assert_allclose(found[kept, item], weights[kept], atol=2e-4)
        assert kept.sum() == 50 and np.abs(weights[~kept]).max() < np.abs(weights[kept]).min() + 4e-4


@pytest.mark.parametrize("kind", ["listwise", "pointwise"])
def test_the_gradients_of_the_network_of_auto(seed, kind):
    rng = np.random.default_rng(seed)
    weights = {
        "inner": rng.normal(size=(3, 4)),
        "bias": rng.normal(size=4),
        "outer": rng.normal(size=4),
        "direct": rng.normal(size=3),
    }
    labels = np.array([[1.0, 0, 1, -1], [0, 1, 0, 0]]) if kind == "listwise" else np.array([1.0, 0, 0, 1, 1])
    signals = rng.normal(size=(*labels.shape, 3))

    def loss():
        scores = (
            np.maximum(signals @ weights["inner"] + weights["bias"], 0) @ weights["outer"] + signals @ weights["direct"]
        )
        if kind == "pointwise":
            return np.mean(np.logaddexp(0, scores) - labels * scores)
        return -np.mean(
            [log_softmax(s[own >= 0])[own[own >= 0] > 0].mean() for s, own in zip(scores, labels, strict=True)]
        )

    for name, gradient in network.gradients(weights, signals, labels, getattr(network, kind)).items():
        np.testing.assert_allclose(gradient, slope(loss, weights[name]), atol=1e-6)


def test_the_kernels_agree_with_numpy(seed):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random((150, 400)) < 0.3, -np.inf, rng.integers(-3, 9 ** (seed + 1), (150, 400))).astype(
        np.float32
    )
    scores[0, 5:] = -np.inf
    for count in (1, 7, 60, 999):
        order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
        assert (
            kernels.top(scores, count)[0] == np.where(np.take_along_axis(scores, order, 1) > -np.inf, order, -1)
        ).all()
    left, right, pairs = (
        sparse.random_array(shape, density=0.2, format="csr", dtype=np.float32, rng=rng)
        for shape in ((90, 30), (30, 50), (90, 50))
    )
    terms = dense(left)[:, :, None] * dense(right)
    np.testing.assert_allclose(kernels.product(left, right), terms.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(
        kernels.sampled(left, right, pairs), [kernels.at(f(terms, axis=1), pairs) for f in (np.sum, np.max)], rtol=1e-5
    )


def test_jaccard_neighbours(seed):
    tastes = world(seed)
    likes = tastes.likes
    fans = {item: {user for user in likes if item in likes[user]} for item in tastes.features}

    def inn(user, item):
        return sum(equations.jaccard(fans[item], fans[other]) for other in likes[user] - {item})

    def unn(user, item):
        others = {other: equations.jaccard(likes[user], likes[other]) for other in likes if other != user}
        return sum(index for other, index in equations.strongest(others, 4).items() if item in likes[other])

    assert agrees(tastes.train("inn"), tastes, inn) and agrees(tastes.train("unn:neighbours=4"), tastes, unn)


def test_fism_scores_and_steps_down_its_loss(seed):
    tastes, rng = world(seed), np.random.default_rng(seed)
    fitted = tastes.train("fism:factors=3,alpha=0.7")
    assert agrees(
        fitted, tastes, lambda u, i: equations.fism_score(tastes.likes[u], i, *fitted.model.state.values(), 0.7)
    )
    triples = [(u, i, 15) for u in (2, 0) for i in sorted(tastes.likes[u])[:2]]
    parameters = [rng.normal(0, 0.5, shape) for shape in ((16, 3), (16, 3), 16)]

    def loss():
        total = 0
        for u, i, j in triples:
            first, second = (equations.fism_score(tastes.likes[u], n, *parameters, 0.7, without=i) for n in (i, j))
            used = [parameters[0][sorted(tastes.likes[u])], *(each[[i, j]] for each in parameters[1:])]
            total += (1 - first + second) ** 2 / 2 + 0.3 / 2 * sum((each**2).sum() for each in used)
        return total

    moved = tuple(each.astype(np.float32) for each in parameters)
    fism.descend(np.array(triples, np.int32), kernels.parts(fitted.model.data.feedback.liked), moved, 0.7, 2e-4, 0.3)
    for before, after in zip(parameters, moved, strict=True):
        np.testing.assert_allclose((before - after) / 2e-4, slope(loss, before), atol=0.02)


def test_heterec_factorises_the_diffused_likes_and_weighs_them_by_bpr(seed):
    tastes = world(seed)
    fitted = tastes.train("heterec:factors=16,sweeps=150")
    fans = [{user for user, liked in tastes.likes.items() if item in liked} for item in range(16)]
    nodes = [fans, *([{f for f in tastes.features[item] if f[0] == path} for item in range(16)] for path in "tg")]
    similar = np.array([[[equations.path_sim(a, b) for b in each] for a in each] for each in nodes])
    found = [dense(heterec.path_sim(through, 16)) for through in fitted.model.meta_paths(fitted.model.data)]
    np.testing.assert_allclose(found, similar, atol=1e-6)
    # With as many factors as items, the factorisation loses next to nothing.
    exact = dense(fitted.model.data.feedback.liked) @ np.tensordot(fitted.model.state["weights"], similar, 1)
    np.testing.assert_allclose(all_scores(fitted), exact, atol=0.03 * np.ptp(exact))
    margins = np.random.default_rng(seed).normal(0.3, 1, (50, 3))
    weights = heterec.bpr_weights(margins).astype(float)
    gradient = slope(lambda: np.log1p(np.exp(-margins @ weights)).mean() + 1e-3 / 2 * weights @ weights, weights)
    assert weights.min() >= 0 and gradient.min() > -1e-4 and np.abs(gradient[weights > 0]).max() < 1e-4


def test_the_largest_entries_and_a_product_with_a_dense_matrix(seed):
    rng = np.random.default_rng(seed)
    values = (rng.integers(0, 9, (70, 30)) * (rng.random((70, 30)) < rng.random((70, 1))) / 7).astype(np.float32)
    entries, right = sparse.csr_array(values), rng.normal(size=(30, 5))
    for row, found in zip(values, dense(largest(entries, 4)), strict=True):
        kept = equations.strongest(dict(enumerate(row)), 4)
        assert list(found) == [kept.get(n, 0) for n in range(30)]
    np.testing.assert_allclose(kernels.product(entries, right), values @ right, atol=1e-5)
