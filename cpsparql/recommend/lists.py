"""From scores to lists. Of items with equal scores, the one that comes first by id comes first."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from cpsparql.ranking.arrays import Ints
from cpsparql.recommend.dataset import Feedback
from cpsparql.recommend.kernels import Lists, top
from cpsparql.recommend.matrices import Dense, Matrix, batches, row_of, widened
from cpsparql.recommend.models.base import Model, Progress, quiet


def _batches(model: Model, count: int) -> Iterator[slice]:
    return batches(count, model.width())


def popular_for(model: Model, profiles: Feedback) -> Dense:
    """The users of whom the model knows nothing that it can use, and who get what is popular."""
    return np.flatnonzero(np.diff(model.evidence(profiles).indptr) == 0)


def top_lists(model: Model, profiles: Feedback, count: int, progress: Progress = quiet) -> Lists:
    """Of all the items that each user has not rated."""
    data = model.data
    count = min(count, len(data.items))
    found = Lists(np.empty((len(profiles), count), np.int32), np.empty((len(profiles), count), np.float32))
    for rows in _batches(model, len(profiles)):
        progress(rows.start, len(profiles))
        found.items[rows], found.scores[rows] = model.lists(some := profiles[rows], count)
        if len(unknown := popular_for(model, some)):
            popular = model.allowed(np.tile(data.popularity, (len(unknown), 1)), some[unknown])
            found.items[rows][unknown], found.scores[rows][unknown] = top(popular, count)
    return found


def pair_scores(
    model: Model, profiles: Feedback, pairs: Matrix, progress: Progress = quiet, fall_back: bool = True
) -> Dense:
    """For the stored places of `pairs`, which may lack the columns of a source domain."""
    scores, pairs = np.zeros(pairs.nnz, np.float32), widened(pairs, len(model.data.items))
    for rows in _batches(model, len(profiles)):
        progress(rows.start, len(profiles))
        some, wanted = profiles[rows], pairs[rows]
        unknown = np.isin(row_of(wanted), popular_for(model, some)) & fall_back
        own = np.where(unknown, model.data.popularity[wanted.indices], model.scores_of(some, wanted))
        scores[pairs.indptr[rows.start] : pairs.indptr[rows.stop]] = own
    return scores


def ordered(users: Ints, items: Ints, scores: Dense, rows: int, count: int) -> Lists:
    """The lists that some scored pairs make. Of equal scores, the pair that is given first comes first."""
    order = np.lexsort((-scores, users))
    places = np.arange(len(order)) - np.searchsorted(users[order], users[order])
    order, places = order[places < count], places[places < count]
    width = int(places.max(initial=0)) + 1
    found = Lists(np.full((rows, width), -1, np.int32), np.zeros((rows, width), np.float32))
    found.items[users[order], places], found.scores[users[order], places] = items[order], scores[order]
    return found
