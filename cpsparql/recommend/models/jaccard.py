"""Nearest neighbours by the Jaccard index of likes: UNN and INN of the thesis's section 6.4.3."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import product
from cpsparql.recommend.matrices import Dense, Matrix, ratio, row_of, row_sums, transposed, with_values
from cpsparql.recommend.models.base import Model, Progress, State, setting
from cpsparql.recommend.models.similarity import peers


@dataclass
class JaccardItemKnn(Model):
    """Every other item is a neighbour."""

    def bytes_needed(self, data: Dataset) -> float:
        pairs = float((row_sums(data.feedback.liked).astype(float) ** 2).sum())
        return 32 * min(pairs, len(data.items) ** 2)

    def fit(self, data: Dataset, progress: Progress) -> State:
        both, fans = transposed(data.feedback.liked) @ data.feedback.liked, data.popularity
        rows = row_of(both)
        index = both.data / (fans[rows] + fans[both.indices] - both.data)
        return {"nearest": with_values(both, index * (rows != both.indices), prune=True)}

    def scores(self, profiles: Feedback) -> Dense:
        return product(profiles.liked, self.state["nearest"])


@dataclass
class JaccardUserKnn(Model):
    neighbours: int = setting(100, least=1, tune=(10, 500))

    def fit(self, data: Dataset, progress: Progress) -> State:
        return {}

    def width(self) -> int:
        return max(len(self.data.items), len(self.data.users))

    @cached_property
    def _fans(self) -> Matrix:
        return transposed(self.data.feedback.liked)

    def scores(self, profiles: Feedback) -> Dense:
        liked, both = self.data.feedback.liked, product(profiles.liked, self._fans)
        index = ratio(both, np.add.outer(row_sums(profiles.liked), row_sums(liked)) - both)
        return product(peers(index, profiles.users, self.neighbours), liked)
