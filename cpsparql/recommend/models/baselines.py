"""The two models that ignore who is asking."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.matrices import Dense, Matrix, matrix
from cpsparql.recommend.models.base import Model, Progress, State


@dataclass
class Popular(Model):
    def fit(self, data: Dataset, progress: Progress) -> State:
        return {}

    def scores(self, profiles: Feedback) -> Dense:
        return np.tile(self.data.popularity, (len(profiles), 1))


@dataclass
class Random(Popular):
    def evidence(self, profiles: Feedback) -> Matrix:
        return matrix(np.arange(len(profiles)), np.zeros(len(profiles), np.intp), 1, profiles.values.shape)

    def scores(self, profiles: Feedback) -> Dense:
        """Each user has an order of their own, whichever batch they come in."""
        generators = (np.random.default_rng([self.seed, user + 1]) for user in profiles.users.tolist())
        return np.stack([each.random(len(self.data.items), np.float32) for each in generators])
