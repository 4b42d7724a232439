"""Bayesian personalised ranking: the one trainer of `bpr`, `kahfm` and `crel-fm`.

For a user u, a liked item i and another item j, the loss is −ln σ(w_i − w_j + v_u · (v_i − v_j)), plus λ/2 times the
squares of the parameters in it.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from cpsparql.recommend.dataset import Feedback
from cpsparql.recommend.kernels import compiled, parts
from cpsparql.recommend.matrices import Dense, Matrix, column_sums, row_of
from cpsparql.recommend.models.base import Progress


@compiled
def descend(
    triples: Dense, users: Dense, items: Dense, biases: Dense, rate: float, decay: float, item_rate: float
) -> None:
    """One step of gradient descent for each triple (u, i, j) in turn."""
    keep, item_keep = np.float32(1 - rate * decay), np.float32(1 - item_rate * decay)
    for n in range(len(triples)):
        i, j = triples[n, 1], triples[n, 2]
        user, liked, other = users[triples[n, 0]], items[i], items[j]
        margin = biases[i] - biases[j]
        for f in range(len(user)):
            margin += user[f] * (liked[f] - other[f])
        slope = np.float32(1) / (np.float32(1) + np.exp(margin))
        step, item_step = np.float32(rate) * slope, np.float32(item_rate) * slope
        for f in range(len(user)):
            own, first, second = user[f], liked[f], other[f]
            user[f] = keep * own + step * (first - second)
            liked[f] = item_keep * first + item_step * own
            other[f] = item_keep * second - item_step * own
        biases[i], biases[j] = item_keep * biases[i] + item_step, item_keep * biases[j] - item_step


@compiled
def _unliked(triples: Dense, liked: Any) -> Dense:
    starts, columns, _ = liked
    kept = np.empty(len(triples), np.bool_)
    for n in range(len(triples)):
        place, end, other = starts[triples[n, 0]], starts[triples[n, 0] + 1], triples[n, 2]
        size = end - place
        while size > 1:
            half = size >> 1
            place += half * (columns[place + half] <= other)
            size -= half
        kept[n] = columns[place] != other
    return kept


def rivals(feedback: Feedback) -> Dense:
    """An item that no one has rated is not one that users passed over."""
    return np.flatnonzero(column_sums(feedback.rated)).astype(np.int32)


def sample(liked: Matrix, likes: Dense, others: Dense, rng: np.random.Generator) -> Dense:
    """About one triple for each like, drawn uniformly. `likes` holds each one's user and item."""
    triples = np.empty((len(likes), 3), np.int32)
    triples[:, :2] = likes.take(rng.integers(0, len(likes), len(likes)), axis=0)
    triples[:, 2] = others.take(rng.integers(0, len(others), len(likes)))
    return triples.compress(_unliked(triples, parts(liked)), axis=0)


def train(
    liked: Matrix,
    others: Dense,
    parameters: tuple[Dense, Dense, Dense],
    rates: tuple[float, float, float],
    epochs: int,
    rng: np.random.Generator,
    progress: Progress,
) -> None:
    """Changes the parameters: the users' factors, the items' and their biases. `rates` is as for `descend`."""
    likes = np.column_stack((row_of(liked), liked.indices))
    for epoch in range(epochs):
        progress(epoch, epochs)
        descend(sample(liked, likes, others, rng), *parameters, *rates)
