"""FISMauc (Kabbur, Ning and Karypis, 2013): the similarity of two items is the product of two kinds of factors.

A user's score for i is b_i + n^−α Σ p_j · q_i, over the n liked items j other than i. For a liked item and another one,
the loss is half the square of 1 less the difference of their scores, plus λ/2 times the squares of its parameters.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import compiled, parts, product
from cpsparql.recommend.matrices import Dense, row_of, row_sums, scaled
from cpsparql.recommend.models import pairwise
from cpsparql.recommend.models.base import Model, Progress, State, setting
from cpsparql.theory.diagnostics import InputError


@compiled
def descend(triples: Dense, liked: Any, parameters: Any, alpha: float, rate: float, decay: float) -> None:
    """The triples (u, i, j) come user by user. The p of a user's items move once for all of them, in linear time."""
    (starts, columns, _), (inputs, outputs, biases) = liked, parameters
    width, keep, n = inputs.shape[1], np.float32(1 - rate * decay), 0
    total, moves = np.empty(width, np.float32), np.empty(width, np.float32)
    while n < len(triples):
        user, first = triples[n, 0], n
        own = columns[starts[user] : starts[user + 1]]
        scale, total[:], moves[:] = np.float32(max(len(own) - 1, 1) ** -alpha), 0, 0
        for item in own:
            for f in range(width):
                total[f] += inputs[item, f]
        while n < len(triples) and triples[n, 0] == user:
            i, j = triples[n, 1], triples[n, 2]
            error = np.float32(1) - biases[i] + biases[j]
            for f in range(width):
                error -= scale * (total[f] - inputs[i, f]) * (outputs[i, f] - outputs[j, f])
            step = np.float32(rate) * error
            for f in range(width):
                rest, move = scale * step * (total[f] - inputs[i, f]), scale * step * (outputs[i, f] - outputs[j, f])
                outputs[i, f], outputs[j, f] = keep * outputs[i, f] + rest, keep * outputs[j, f] - rest
                moves[f] += move
                inputs[i, f] -= move  # An item is no input to its own score.
                total[f] -= move
            biases[i], biases[j] = keep * biases[i] + step, keep * biases[j] - step
            n += 1
        shrink = np.float32(keep ** (n - first))
        for item in own:
            for f in range(width):
                inputs[item, f] = shrink * inputs[item, f] + moves[f]


@dataclass
class Fism(Model):
    factors: int = setting(32, least=1, most=10_000, tune=(8, 128))
    alpha: float = setting(0.5, most=1, tune=(0, 1.0))
    epochs: int = setting(40, tune=(5, 100))
    rate: float = setting(0.02, most=10, tune=(0.002, 0.1))
    regularisation: float = setting(0.01, most=0.1, tune=(1e-4, 0.1))

    def bytes_needed(self, data: Dataset) -> float:
        return 8.0 * len(data.items) * self.factors

    def fit(self, data: Dataset, progress: Progress) -> State:
        rng, liked, rivals = self.rng(), data.feedback.liked, pairwise.rivals(data.feedback)
        inputs, outputs = 0.01 * rng.standard_normal((2, len(data.items), self.factors), np.float32)
        parameters = inputs, outputs, np.zeros(len(data.items), np.float32)
        likes = np.column_stack((row_of(liked), liked.indices))
        for epoch in range(self.epochs):
            progress(epoch, self.epochs)
            triples = pairwise.sample(liked, likes, rivals, rng)
            triples = triples[np.argsort(rng.permutation(len(data.users))[triples[:, 0]], kind="stable")]
            descend(triples, parts(liked), parameters, self.alpha, self.rate, self.regularisation)
        if not all(np.abs(array).max() < 1e9 for array in parameters):
            raise InputError("training diverged", hint="lower `rate`")
        return dict(zip(("inputs", "outputs", "biases"), parameters, strict=True))

    def scores(self, profiles: Feedback) -> Dense:
        weights = scaled(profiles.liked, np.maximum(row_sums(profiles.liked), 1) ** -self.alpha)
        return np.asarray(product(weights, self.state["inputs"]) @ self.state["outputs"].T + self.state["biases"])
