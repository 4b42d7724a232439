"""Biased matrix factorisation of a sparse table of users by features (thesis, equations 5.7 to 5.11).

An entry is predicted as σ(w_0 + w_u + w_f + v_u · v_f), on a scale of 0 to 1. Its loss is half its squared error,
plus λ/2 times the squares of w_u, w_f, v_u and v_f.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from cpsparql.recommend.kernels import compiled
from cpsparql.recommend.matrices import Dense, Matrix, row_of
from cpsparql.recommend.models.base import Progress, quiet


@compiled
def descend(
    entries: Dense,
    values: Dense,
    users: Dense,
    features: Dense,
    mean: float,
    rate: float,
    decay: float,
    feature_rate: float,
) -> None:
    """One step for each entry (u, f) in turn. The first column of the parameters is the bias."""
    for n in range(len(entries)):
        user, feature = users[entries[n, 0]], features[entries[n, 1]]
        total = np.float32(mean) + user[0] + feature[0]
        for k in range(1, len(user)):
            total += user[k] * feature[k]
        predicted = 1 / (1 + np.exp(-total))
        slope = (values[n] - predicted) * predicted * (1 - predicted)
        step, keep = np.float32(rate * slope), np.float32(1 - rate * decay)
        other_step, other_keep = np.float32(feature_rate * slope), np.float32(1 - feature_rate * decay)
        user[0], feature[0] = keep * user[0] + step, other_keep * feature[0] + other_step
        for k in range(1, len(user)):
            user[k], feature[k] = keep * user[k] + step * feature[k], other_keep * feature[k] + other_step * user[k]


@dataclass(frozen=True)
class Factoriser:
    factors: int
    epochs: int
    rate: float
    regularisation: float
    seed: int

    def _train(
        self, table: Matrix, users: Dense, features: Dense, mean: float, rate: float, progress: Progress
    ) -> None:
        entries, rng = np.column_stack((row_of(table), table.indices)), np.random.default_rng(self.seed)
        for epoch in range(self.epochs):
            progress(epoch, self.epochs)
            order = rng.permutation(table.nnz)
            descend(entries[order], table.data[order], users, features, mean, self.rate, self.regularisation, rate)

    def fit(self, table: Matrix, progress: Progress) -> tuple[Dense, Dense, Dense]:
        """The parameters of the users and of the features, and w_0."""
        rng, mean = np.random.default_rng(self.seed), float(logit(np.clip(table.data.mean(), 0.01, 0.99)))
        users, features = (0.1 * rng.standard_normal((size, 1 + self.factors), np.float32) for size in table.shape)
        users[:, 0] = features[:, 0] = 0
        self._train(table, users, features, mean, self.rate, progress)
        return users, features, np.array(mean)

    def predict(self, table: Matrix, numbers: Dense, users: Dense, features: Dense, mean: Dense) -> Dense:
        """Whole rows, for users with these entries and numbers. A new user is trained alone."""
        own = users[numbers]
        for row in np.flatnonzero(numbers < 0).tolist():
            own[row] = 0
            self._train(table[[row]], own[row : row + 1], features, float(mean), 0.0, quiet)
        totals = own[:, 1:] @ features[:, 1:].T
        totals += own[:, :1] + np.float32(mean)
        totals += features[:, 0]
        return np.asarray(expit(totals, out=totals))
