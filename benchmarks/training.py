"""Training beside implicit, at equal accuracy on lastfm's validation ratings, and beside a loop in NumPy."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import cpsparql
from benchmarks.figures import SHARED, Figure, medians, seconds
from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.evaluation.trials import Rules, measure
from cpsparql.recommend.gathering import gather
from cpsparql.recommend.matrices import Dense, dense, row_of
from cpsparql.recommend.models import pairwise
from cpsparql.recommend.models.base import Model, Progress, State
from cpsparql.recommend.models.registry import Recipe, fitted
from cpsparql.recommend.models.weights import user_weights
from cpsparql.recommend.ratings import read_ratings
from tests.equations import bpr_step


def _data(name: str, *files: str) -> tuple[Dataset, list[Feedback]]:
    folder = SHARED / name
    found = gather(
        [read_ratings(folder / file) for file in files], cpsparql.connect(folder / "graph.nt.gz"), folder / "items.tsv"
    )
    return found.data, found.others


@dataclass
class _Implicit(Model):
    """One of implicit's models, behind our interface, so that one evaluator judges both."""

    def using(self, peer: Any) -> _Implicit:
        self.peer = peer
        return self

    def fit(self, data: Dataset, progress: Progress) -> State:
        with threadpool_limits(1, "blas"), warnings.catch_warnings(action="ignore"):
            model = self.peer()
            model.fit(sparse.csr_matrix(data.feedback.liked), show_progress=False)
        return {"users": model.user_factors, "items": model.item_factors}

    def scores(self, profiles: Feedback) -> Dense:
        return self.state["users"][profiles.users] @ self.state["items"].T


def _beside(name: str, ours: str, peer: Any, data: Dataset, valid: Feedback) -> Iterator[Figure]:
    models = Recipe.parse(ours).model(), _Implicit().using(peer)
    gains = [float(np.mean(measure(Rules(), fitted(model, data), valid)["ndcg"])) for model in models]
    yield Figure(f"`{name}`, time", *medians(*(lambda model=model: fitted(model, data) for model in models)), 1)
    yield Figure(f"`{name}`, nDCG@10", *gains, unit="", higher=True)


def _kahfm() -> Figure:
    data, _ = _data("fb_books", "train.tsv")
    model, liked = Recipe("kahfm").model(), data.feedback.liked
    weights = model.weights(data)  # type: ignore[attr-defined]
    likes, rng = np.column_stack((row_of(liked), liked.indices)), np.random.default_rng(0)
    triples = np.concatenate([pairwise.sample(liked, likes, np.unique(liked.indices), rng) for _ in range(3)])
    ours, peer = (
        (dense(user_weights(liked, weights)), dense(weights), np.zeros(len(data.items), np.float32)) for _ in range(2)
    )

    def loop() -> None:
        for triple in triples.tolist():
            bpr_step(*peer, *triple, 0.05, 0.0025)

    times = medians(lambda: pairwise.descend(triples, *ours, 0.05, 0.0025, 0.05), loop)
    assert np.allclose(ours[1], peer[1], atol=1e-3)
    return Figure(f"`kahfm`, {len(triples):,} updates of {weights.shape[1]:,} factors", *times, 5)


def run() -> Iterator[Figure]:
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.cpu.bpr import BayesianPersonalizedRanking

    yield _kahfm()
    data, (valid,) = _data("lastfm", "train.tsv", "valid.tsv")
    yield from _beside(
        "als",
        "als:factors=64,regularisation=50,alpha=10,sweeps=12",
        lambda: AlternatingLeastSquares(64, regularization=50, alpha=11, iterations=12, random_state=0),
        data,
        valid,
    )
    yield from _beside(
        "bpr", "bpr", lambda: BayesianPersonalizedRanking(64, 0.01, 0.001, iterations=100, random_state=0), data, valid
    )
    books, _ = _data("dbbook", "train.tsv")
    yield Figure("`auto` on dbbook", seconds(lambda: fitted(Recipe("auto").model(), books)), under=60)
