"""CRel-FM (thesis, chapter 9): four recommenders, each over three kinds of vectors. Several models are its cases.

The vectors are the ratings themselves; or the weights of features; or those weights as the factors of a factorisation
machine, trained by BPR.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import product
from cpsparql.recommend.matrices import Dense, Matrix, column_sums, dense, ratio, row_sums, scaled, transposed
from cpsparql.recommend.models import pairwise
from cpsparql.recommend.models.base import Model, Progress, State, quiet, setting
from cpsparql.recommend.models.similarity import Cosines, peers
from cpsparql.recommend.models.weights import WEIGHTINGS, user_weights
from cpsparql.theory.diagnostics import InputError

RECOMMENDERS = ("item-knn", "user-knn", "fm", "vsm")
VECTORS = ("ratings", "initial", "trained")


@dataclass
class CrelFm(Model):
    recommender: str = setting("fm", choices=RECOMMENDERS)
    vectors: str = setting("trained", choices=VECTORS)
    weighting: str = setting("tf-idf", tune=tuple(WEIGHTINGS), choices=tuple(WEIGHTINGS))
    min_items: int = setting(2, least=1)  # that a feature needs to become a factor
    neighbours: int = setting(100, least=1, tune=(10, 500))
    shrink: float = setting(0.0, tune=(0, 50.0))
    factors: int = setting(64, least=1, most=10_000, tune=(16, 256))
    epochs: int = setting(10, tune=(2, 100))
    rate: float = setting(0.05, most=10, tune=(0.005, 0.2))
    regularisation: float = setting(0.0025, most=10, tune=(1e-4, 0.1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.recommender == "vsm" and self.vectors == "ratings":
            raise InputError("`vsm` compares a user with an item by their features", hint="use `initial` or `trained`")

    @property
    def _trains(self) -> bool:
        return self.vectors == "trained" or (self.vectors, self.recommender) == ("ratings", "fm")

    def uses_features(self) -> bool:
        return self.vectors != "ratings"

    def idle(self) -> set[str]:
        idle = set() if self._trains else {"epochs", "rate", "regularisation"}
        idle |= {"factors"} if self.uses_features() or not self._trains else set()
        idle |= set() if self.uses_features() else {"weighting", "min_items"}
        return idle | (set() if self.recommender.endswith("knn") else {"neighbours", "shrink"})

    def width(self) -> int:
        sizes = [len(self.data.items), len(self.data.users) * (self.recommender == "user-knn")]
        return max(*sizes, self.state["users"].shape[1] if "users" in self.state else 0)

    def evidence(self, profiles: Feedback) -> Matrix:
        return self.data.described(profiles.liked) if self.vectors == "initial" else profiles.liked

    def columns(self, data: Dataset) -> Dense:
        """The features that are factors."""
        return np.flatnonzero(column_sums(data.features.matrix) >= self.min_items)

    def weights(self, data: Dataset) -> Matrix:
        return WEIGHTINGS[self.weighting](data.features.matrix[:, self.columns(data)])

    def bytes_needed(self, data: Dataset) -> float:
        size = self.factors if self.vectors == "ratings" else len(self.columns(data))
        neighbours = 24.0 * len(data.items) * min(self.neighbours, len(data.items)) * (self.recommender == "item-knn")
        return 4.0 * (len(data.users) + len(data.items)) * size * self._trains + neighbours

    def trained(self, data: Dataset, weights: Matrix | None, progress: Progress) -> tuple[Dense, Dense, Dense]:
        """The factors of the users and of the items, and the items' biases. Without weights, they start at random."""
        rng, liked = self.rng(), data.feedback.liked
        if weights is None:
            users, items = (0.1 * rng.standard_normal((size, self.factors), np.float32) for size in liked.shape)
        else:
            users, items = dense(user_weights(liked, weights)), dense(weights)
        parameters = users, items, np.zeros(len(items), np.float32)
        rates = self.rate, self.regularisation, self.rate
        pairwise.train(liked, pairwise.rivals(data.feedback), parameters, rates, self.epochs, rng, progress)
        if not all(np.isfinite(array.sum()) for array in parameters):
            raise InputError("training diverged", hint="lower `rate`")
        return parameters

    def fit(self, data: Dataset, progress: Progress) -> State:
        weights = self.weights(data) if self.uses_features() else None
        state: State = {"items": transposed(data.feedback.liked) if weights is None else weights}
        if self._trains:
            state = dict(zip(("users", "items", "biases"), self.trained(data, weights, progress), strict=True))
        if self.recommender == "item-knn":
            nearest = Cosines(state["items"], self.shrink).neighbours(self.neighbours)
            # Equation 7.7 divides by all of an item's neighbours. The baseline over ratings, as usual, does not.
            nearest = scaled(nearest, ratio(1, row_sums(nearest))) if self.uses_features() else nearest
            return {"nearest": transposed(nearest)}
        return state

    @cached_property
    def _weights(self) -> Matrix:
        return self.weights(self.data)

    def _users(self, profiles: Feedback) -> Matrix | Dense:
        if not self._trains:
            return user_weights(profiles.liked, self._weights) if self.uses_features() else profiles.liked
        users = self.state["users"][profiles.users]
        for row in np.flatnonzero(profiles.users < 0).tolist():  # A new user is trained alone, and changes no item.
            liked, own = profiles.liked[[row]], users[row : row + 1]
            own[:] = dense(user_weights(liked, self._weights)) if self.uses_features() else 0
            parameters, rates = (own, self.state["items"], self.state["biases"]), (self.rate, self.regularisation, 0.0)
            pairwise.train(
                liked, pairwise.rivals(self.data.feedback), parameters, rates, self.epochs, self.rng(), quiet
            )
        return users

    @cached_property
    def _cosines(self) -> Cosines:
        if self.recommender == "vsm":
            return Cosines(self.state["items"])
        return Cosines(self.state["users"] if self._trains else self._users(self.data.feedback), self.shrink)

    @cached_property
    def _factors(self) -> Any:
        items = self.state["items"]
        return items.T if self._trains else transposed(items)

    def scores(self, profiles: Feedback) -> Dense:
        if self.recommender == "item-knn":
            return product(profiles.liked, self.state["nearest"])
        users = self._users(profiles)
        if self.recommender == "fm":
            return (
                np.asarray(users @ self._factors + self.state["biases"])
                if self._trains
                else product(users, self._factors)
            )
        cosines = self._cosines.of(users)
        if self.recommender == "vsm":
            return cosines
        nearest = peers(cosines, profiles.users, self.neighbours)
        return product(scaled(nearest, ratio(1, row_sums(nearest))), self.data.feedback.liked)
