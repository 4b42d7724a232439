"""Ratings from a model's scores, for MAE and RMSE. The models rank, so their scores are on no scale of their own."""

from __future__ import annotations

import numpy as np

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.evaluation.splits import hold_out
from cpsparql.recommend.lists import pair_scores
from cpsparql.recommend.matrices import Dense, Matrix, row_of
from cpsparql.recommend.models.base import Model
from cpsparql.recommend.models.registry import fitted

ERRORS = ("mae", "rmse")
_PRIOR = 5  # ratings at the mean, added to each user's and each item's


def _inputs(model: Model, feedback: Feedback, pairs: Matrix) -> Dense:
    users, items, (user_count, item_count) = row_of(feedback.values), feedback.values.indices, feedback.values.shape
    errors = feedback.values.data - feedback.values.data.mean()
    by_item = np.bincount(items, errors, item_count) / (np.bincount(items, minlength=item_count) + _PRIOR)
    by_user = np.bincount(users, errors - by_item[items], user_count) / (np.diff(feedback.values.indptr) + _PRIOR)
    scores = pair_scores(model, model.data.feedback, pairs, fall_back=False)
    standard = (scores - scores.mean()) / (scores.std() or 1)
    return np.column_stack((np.ones(pairs.nnz), by_user[row_of(pairs)], by_item[pairs.indices], standard))


def predicted(model: Model, unfitted: Model, data: Dataset, test: Feedback) -> Dense:
    """A line through the user's bias, the item's bias and the score, fitted to held-out training ratings."""
    kept, held = hold_out(data.feedback, 0.2, model.seed)
    line = np.array([data.feedback.values.data.mean(), 1, 1, 0])
    if held.values.nnz > 10 * len(line) and kept.likes.any():
        inputs = _inputs(fitted(unfitted, data.with_feedback(kept)), kept, held.rated)
        line = np.linalg.lstsq(inputs, held.values.data)[0]
    given = data.feedback.values.data
    return np.asarray(np.clip(_inputs(model, data.feedback, test.rated) @ line, given.min(), given.max()))


def errors(predictions: Dense, ratings: Dense) -> dict[str, float]:
    return {
        "mae": float(np.abs(predictions - ratings).mean()),
        "rmse": float(np.sqrt(((predictions - ratings) ** 2).mean())),
    }
