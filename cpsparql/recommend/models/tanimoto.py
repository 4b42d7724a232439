"""Ampazis and Emmanouilidis (ESWC 2014): a user is the features of the liked items, less those of the disliked."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import Lists, product, top
from cpsparql.recommend.matrices import Dense, Matrix, dense, lengths, ratio, row_sums, transposed
from cpsparql.recommend.models.base import Model, Progress, State, setting


@dataclass
class Tanimoto(Model):
    needs_features = True
    pool: int = setting(0, most=2_000)  # if above a list's length, the list is the most diverse of so many

    def fit(self, data: Dataset, progress: Progress) -> State:
        return {}

    def evidence(self, profiles: Feedback) -> Matrix:
        return self.data.described(profiles.rated)

    @cached_property
    def _holders(self) -> Matrix:
        return transposed(self.data.features.matrix)

    def scores(self, profiles: Feedback) -> Dense:
        features = self.data.features.matrix
        users = profiles.signed @ features
        shared = product(users, self._holders)
        return ratio(shared, np.rint(lengths(users) ** 2)[:, None] + row_sums(features) - shared)

    def lists(self, profiles: Feedback, count: int) -> Lists:
        """Of the pool, the items that most often share no feature with the others."""
        if self.pool <= count:
            return super().lists(profiles, count)
        scores = self.allowed(self.scores(profiles), profiles)
        diverse = np.full_like(scores, -np.inf)
        for user, columns in enumerate(top(scores, self.pool)[0]):
            vectors = self.data.features.matrix[pool := columns[columns >= 0]]
            apart = dense(vectors @ vectors.T) == 0
            kept = pool[np.argsort(np.diag(apart) - apart.sum(axis=1), kind="stable")[:count]]
            diverse[user, kept] = scores[user, kept]
        return top(diverse, count)
