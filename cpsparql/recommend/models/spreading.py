"""Feature Factorization (thesis, section 5.3): ratings spread from items to their features, and back."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import at, listed, product, top
from cpsparql.recommend.matrices import (
    Dense,
    Matrix,
    batches,
    column_sums,
    matrix,
    ratio,
    row_of,
    row_sums,
    scaled,
    transposed,
    with_values,
)
from cpsparql.recommend.models.base import Model, Progress, State, setting
from cpsparql.recommend.models.biased import Factoriser


class Spread(NamedTuple):
    """Users by features, with the same stored places."""

    relevance: Matrix  # ρ: the share of the user's items that have the feature
    rating: Matrix  # r: the mean of those items' ratings, weighted by their relevance

    @property
    def strength(self) -> Matrix:
        """s = ρ · r"""
        return with_values(self.rating, self.relevance.data * self.rating.data)

    @property
    def strong(self) -> Matrix:
        """s, where it is above the user's mean by more than rounding: Rel⁺."""
        strength = self.strength
        means = ratio(np.bincount(row_of(strength), strength.data, strength.shape[0]), np.diff(strength.indptr))
        above = strength.data > (means + 1e-5 * np.abs(means))[row_of(strength)]
        return with_values(strength, strength.data * above, prune=True)


def with_placeholders(data: Dataset) -> Matrix:
    """An item without features gets one of its own."""
    features = data.features.matrix
    bare = np.flatnonzero(np.diff(features.indptr) == 0)
    return sparse.hstack([features, matrix(bare, np.arange(len(bare)), 1, (len(data.items), len(bare)))], format="csr")


def spread(profiles: Feedback, features: Matrix, holders: Matrix) -> Spread:
    parts = []
    for rows in batches(len(profiles), max(features.shape)):
        rated, values = profiles.rated[rows], profiles.values[rows]
        relevance = scaled((rated @ features).sorted_indices(), ratio(1, row_sums(rated)))
        weights = with_values(rated, at(product(relevance, holders), rated) / row_sums(features)[rated.indices])
        sums = (
            at(product(each, features), relevance) for each in (with_values(rated, weights.data * values.data), weights)
        )
        parts.append((relevance, with_values(relevance, ratio(*sums))))
    return Spread(*(sparse.vstack(each, format="csr") for each in zip(*parts, strict=True)))


@dataclass
class _Spreading(Model):
    needs_features = True

    def fit(self, data: Dataset, progress: Progress) -> State:
        return {}

    def width(self) -> int:
        return int(max(self._features[0].shape))

    def evidence(self, profiles: Feedback) -> Matrix:
        return self.data.described(profiles.rated)

    @cached_property
    def _features(self) -> tuple[Matrix, Matrix]:
        return (features := with_placeholders(self.data)), transposed(features)

    def _spread(self, profiles: Feedback) -> Spread:
        return spread(profiles, *self._features)

    def _sums(self, weights: Matrix) -> Dense:
        """For each item, over its features."""
        return product(weights, self._features[1])


@dataclass
class JaccardFsr(_Spreading):
    def scores(self, profiles: Feedback) -> Dense:
        strong = with_values(self._spread(profiles).strong, 1)
        shared = self._sums(strong)
        return ratio(shared, row_sums(strong)[:, None] + row_sums(self._features[0]) - shared)


@dataclass
class CbFsr(_Spreading):
    def scores(self, profiles: Feedback) -> Dense:
        return self._sums(self._spread(profiles).strong)


@dataclass
class FrsCbf(_Spreading):
    def scores(self, profiles: Feedback) -> Dense:
        strength = self._spread(profiles).strength
        return ratio(self._sums(strength), np.sqrt(self._sums(with_values(strength, strength.data**2))))


@dataclass
class _Factorising(_Spreading):
    factors: int = setting(16, least=1, most=1_000, tune=(4, 64))
    epochs: int = setting(15, tune=(5, 50))
    rate: float = setting(0.5, most=10, tune=(0.05, 2.0))
    regularisation: float = setting(0.005, most=1, tune=(1e-4, 0.05))

    def bytes_needed(self, data: Dataset) -> float:
        entries = float(column_sums(data.feedback.rated) @ np.maximum(row_sums(data.features.matrix), 1))
        return 60 * entries + 8.0 * (len(data.users) + len(data.features)) * self.factors

    @cached_property
    def _factoriser(self) -> Factoriser:
        return Factoriser(self.factors, self.epochs, self.rate, self.regularisation, self.seed)

    @cached_property
    def _scale(self) -> tuple[float, float]:
        """The least rating and the range. Mere likes are the top of a scale from 0."""
        least, most = float(self.data.feedback.values.data.min()), float(self.data.feedback.values.data.max())
        return (least, most - least) if least < most else (0, most or 1)

    def _tables(self, found: Spread) -> dict[str, Matrix]:
        """What is factorised, from 0 to 1."""
        return {"rating": with_values(found.rating, (found.rating.data - self._scale[0]) / self._scale[1])}

    def fit(self, data: Dataset, progress: Progress) -> State:
        tables = self._tables(self._spread(data.feedback))
        return {
            f"{name} {n}": part
            for name in tables
            for n, part in enumerate(self._factoriser.fit(tables[name], progress))
        }

    def _estimates(self, profiles: Feedback, found: Spread) -> dict[str, Dense]:
        return {
            name: self._factoriser.predict(table, profiles.users, *(self.state[f"{name} {n}"] for n in range(3)))
            for name, table in self._tables(found).items()
        }


@dataclass
class HybridFsr(_Factorising):
    lowest: int = setting(100, least=1, tune=(5, 2_000))  # K, the features that count against an item

    def scores(self, profiles: Feedback) -> Dense:
        found = self._spread(profiles)
        estimates = self._estimates(profiles, found)["rating"]
        columns, negated = top(-estimates, self.lowest)
        return np.asarray(self._sums(found.strong) + self._sums(listed(columns, -negated - 1, estimates.shape[1])))


@dataclass
class Ff(_Factorising):
    # Only features rated above these shares of the scale count: α for those met, and β for those estimated.
    alpha: float = setting(0.0, least=-1, most=1, tune=(0, 1.0))
    beta: float = setting(0.6, least=-1, most=1, tune=(0, 1.0))

    def _tables(self, found: Spread) -> dict[str, Matrix]:
        return super()._tables(found) | {"relevance": found.relevance}

    def scores(self, profiles: Feedback) -> Dense:
        found = self._spread(profiles)
        estimates, (least, extent) = self._estimates(profiles, found), self._scale
        weights = estimates["relevance"] * (least + extent * estimates["rating"]) * (estimates["rating"] > self.beta)
        met = self._tables(found)["rating"].data > self.alpha
        weights[row_of(found.rating), found.rating.indices] = found.strength.data * met
        return np.asarray((self._features[0] @ weights.T).T)
