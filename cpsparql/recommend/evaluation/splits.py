"""Hold some of each user's ratings out for testing."""

from __future__ import annotations

import numpy as np

from cpsparql.ranking.arrays import Ints
from cpsparql.recommend.dataset import Feedback
from cpsparql.recommend.matrices import Dense, row_of

SPLITS = ("random", "temporal", "k-fold")
Split = tuple[Feedback, Feedback]  # for training, and for testing


def _places(feedback: Feedback, keys: Dense) -> tuple[Ints, Ints]:
    """For each rating, its place among its user's by the keys, and how many those are."""
    users, starts = row_of(feedback.values), feedback.values.indptr
    places = np.empty(len(users), np.intp)
    places[np.lexsort((keys, users))] = np.arange(len(users)) - starts[users]
    return places, np.diff(starts)[users]


def hold_out(feedback: Feedback, share: float, seed: int, times: Dense | None = None) -> Split:
    """That share of each user's ratings, at random or the latest. At least one is left for training."""
    shuffled = np.random.default_rng(seed).permutation(feedback.values.nnz)
    places, sizes = _places(feedback, shuffled if times is None else np.argsort(np.lexsort((shuffled, times))))
    held = places >= np.maximum(sizes - np.floor(share * sizes + 0.5), 1)
    return feedback.only(~held), feedback.only(held)


def k_fold(feedback: Feedback, folds: int, seed: int) -> list[Split]:
    """Each user's ratings are dealt out in turn, from a fold chosen at random."""
    rng = np.random.default_rng(seed)
    places, _ = _places(feedback, rng.permutation(feedback.values.nnz))
    fold = (places + rng.integers(0, folds, len(feedback))[row_of(feedback.values)]) % folds
    return [(feedback.only(fold != number), feedback.only(fold == number)) for number in range(folds)]
