"""What `auto` knows about a user and an item: several cheap models' opinions, and some counts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cpsparql.ranking.arrays import Ints
from cpsparql.recommend.dataset import Feedback
from cpsparql.recommend.kernels import product, sampled
from cpsparql.recommend.matrices import (
    Dense,
    Matrix,
    column_sums,
    ratio,
    row_of,
    row_sums,
    scaled,
    transposed,
    with_values,
)
from cpsparql.recommend.models.als import Als, Basis
from cpsparql.recommend.models.base import State, quiet
from cpsparql.recommend.models.ease import sparse_regressions
from cpsparql.recommend.models.similarity import Cosines

HEAD = 6_000  # the most rated items, on which EASE regresses every item
NEIGHBOURS = 200
_WEIGHTS = 300
_RANK = 48
_ALS = Als(factors=32, regularisation=30.0, alpha=5.0, sweeps=8)


@dataclass(frozen=True)
class Blend:
    """How EASE weighs its inputs. The defaults are where the search starts."""

    alpha: float = 10.0  # features against ratings
    ridge: float = 150.0
    growth: float = 0.5  # of the ridge, with an item's popularity
    activity: float = 0.75  # how much less each rating of an active user counts
    rarity: float = 0.15  # how much more a rare item in a profile counts
    dislike: float = 0.5  # a dislike still shows an interest

    def interest(self, feedback: Feedback) -> Matrix:
        return with_values(feedback.values, np.where(feedback.likes, 1, self.dislike))

    def by_item(self, feedback: Feedback) -> Matrix:
        sizes = np.diff(feedback.values.indptr)
        relative = np.maximum(sizes, 1) / max(sizes.sum() / max(np.count_nonzero(sizes), 1), 1)
        return transposed(scaled(self.interest(feedback), relative ** (-self.activity / 2)))

    def ridges(self, popularity: Dense) -> Dense:
        return np.asarray(self.ridge + self.growth * popularity, np.float32)

    def inputs(self, popularity: Dense) -> Dense:
        return np.asarray(((popularity + 1) / (popularity.mean() + 1)) ** -self.rarity, np.float32)


def most_rated(feedback: Feedback, count: int) -> Ints:
    return np.sort(np.argsort(-column_sums(feedback.rated), kind="stable")[:count])


def _spectrum(vectors: Matrix, rng: np.random.Generator) -> Dense:
    """The leading directions among the items, by subspace iteration. They link items that share no user."""
    basis, columns = (
        rng.standard_normal((vectors.shape[0], min(_RANK, *vectors.shape)), np.float32),
        transposed(vectors),
    )
    for _ in range(4):
        basis = np.linalg.qr(vectors @ (columns @ basis))[0]
    strengths, turn = np.linalg.eigh(basis.T @ (vectors @ (columns @ basis)))
    return np.asarray(basis @ turn * np.sqrt(np.maximum(strengths, 0)), np.float32)


def fit_signals(feedback: Feedback, content: Matrix, alike: Matrix, blend: Blend, rng: np.random.Generator) -> State:
    """`alike` holds each item's neighbours by content, which no ratings change."""
    by_item, rated, liked = blend.by_item(feedback), column_sums(feedback.rated), column_sums(feedback.liked)
    vectors = sparse.hstack([by_item, content * blend.alpha**0.5], format="csr")
    weights = sparse_regressions(vectors, blend.ridges(rated), most_rated(feedback, HEAD), _WEIGHTS)
    damped = scaled(vectors, (row_sums(with_values(vectors, vectors.data**2)) + 1) ** -0.35)
    usual, scale = liked.sum() / max(rated.sum(), 1), 1 / max(rated.mean(), 1e-9)
    # A user who dislikes much says less against an item.
    leniency = (row_sums(feedback.liked) + 3 * usual) / (row_sums(feedback.rated) + 3)
    surprise = column_sums(with_values(feedback.values, feedback.likes - leniency[row_of(feedback.values)]))
    present, peers = with_values(content, 1), scaled(alike, ratio(1, row_sums(alike)))
    by_feature = (present.T @ surprise) / (present.T @ rated + 20)
    items = [
        np.log(rated * scale + 0.1),
        np.log(liked * scale + 0.1),
        (liked + 3 * usual) / (rated + 3),
        surprise / (rated + 8),
        (alike @ surprise) / (alike @ rated + 3),
        ratio(content @ by_feature, row_sums(content)),
        np.log(peers @ rated * scale + 0.1),
        np.log1p(row_sums(present)),
        rated == 0,
    ]
    ease, together = scaled(weights, blend.inputs(rated)), Cosines(by_item, shrink=2).neighbours(NEIGHBOURS)
    strength = np.float32(0.25 * ease.data.clip(0).sum() / max(alike.sum() + together.sum(), 1e-9))
    return {
        "first": ease + (alike + together) * strength,
        "ease": ease,
        "together": together,
        "alike": alike,
        "factors": _ALS.factorise(feedback.liked, quiet)["items"],
        "spectrum": _spectrum(damped, rng),
        "items": np.column_stack(items).astype(np.float32),
        "opinions": np.array(not feedback.likes.all()),
        "dislike": np.array(blend.dislike),
    }


def _interest(state: State, profiles: Feedback) -> Matrix:
    return Blend(dislike=float(state["dislike"])).interest(profiles)


def first_scores(state: State, profiles: Feedback) -> Dense:
    """Cheap, for every item, to find the candidates. Items outside EASE's head count through their neighbours."""
    interest = _interest(state, profiles)
    scores = product(interest, state["first"])
    scores += 1e-5 * (3 + state["items"][:, 1])
    return scores


def factors_of(state: State) -> Basis:
    """What `signals` needs beside the state, worked out once for all batches."""
    return Basis.of(state["factors"], _ALS.regularisation)


def signals(state: State, factors: Basis, profiles: Feedback, pairs: Matrix) -> Dense:
    """A row for each stored place of `pairs`."""
    columns = [*_signals(state, factors, profiles, pairs), state["items"][pairs.indices]]
    return np.column_stack(columns).astype(np.float32)


def _signals(state: State, factors: Basis, profiles: Feedback, pairs: Matrix) -> Iterator[Dense]:
    user, interest = row_of(pairs), _interest(state, profiles)
    sizes = row_sums(profiles.rated)
    leniency = (row_sums(profiles.liked) + 1) / (sizes + 2)
    opinions = with_values(profiles.values, profiles.likes - leniency[row_of(profiles.values)])
    root = np.sqrt(sizes + 1)[user]
    for name in ("ease", "together", "alike"):
        sums, peaks = sampled(interest, state[name], pairs)
        yield from (_softened(sums / root), _softened(peaks))
        yield np.log(np.maximum(sums, 0) / root + (1e-3 if name == "ease" else 1e-2))
        yield _softened(sampled(opinions, state[name], pairs)[0]) if state["opinions"] else 0 * sums
    spectrum = state["spectrum"]
    directions = ratio(spectrum, np.linalg.norm(spectrum, axis=1, keepdims=True))
    for vectors, weights in ((spectrum, interest), (directions, interest), (directions, opinions)):
        tastes = weights @ vectors / (sizes[:, None] + 1)
        yield _softened(np.einsum("ij,ij->i", tastes[user], vectors[pairs.indices]))
    yield np.einsum("ij,ij->i", _ALS.fold_in(profiles.liked, factors)[user], factors.fixed[pairs.indices])
    mainstream = ratio(profiles.rated @ state["items"][:, 0], sizes)
    yield from (np.log1p(sizes)[user], leniency[user], mainstream[user])


def _softened(values: Dense) -> Dense:
    return np.asarray(np.sign(values) * np.sqrt(np.abs(values)))
