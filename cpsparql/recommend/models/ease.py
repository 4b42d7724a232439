"""EASE (Steck, 2019): each item is a ridge regression on all the others, and one inverse solves them all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from cpsparql.ranking.arrays import Ints
from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import product, strongest
from cpsparql.recommend.matrices import Dense, Matrix, matrix, row_of, transposed
from cpsparql.recommend.models.base import Model, Progress, State, setting
from cpsparql.recommend.models.similarity import without_self
from cpsparql.recommend.models.weights import content
from cpsparql.theory.diagnostics import InputError


def gram(vectors: Matrix) -> Dense:
    return product(vectors, transposed(vectors))


def precision(products: Dense, ridge: Dense | float) -> Dense:
    """The inverse of a Gram matrix with a ridge, in its place."""
    products[np.diag_indices_from(products)] += ridge
    factor, failed = lapack.spotrf(products.T, overwrite_a=True, clean=True)
    if failed:
        raise InputError("the ridge is too small for these ratings", hint="raise it")
    lower: Dense = lapack.spotri(factor, overwrite_c=True)[0].T
    for start in range(0, len(lower), 512):
        rows = slice(start, start + 512)
        lower[:start, rows] = lower[rows, :start].T
        lower[rows, rows] += np.tril(lower[rows, rows], -1).T
    return lower


def regressions(inverse: Dense) -> Dense:
    """From the precision, in its place: column j holds the weights that predict item j."""
    inverse /= -np.diag(inverse).copy()
    return without_self(inverse, 0)


def sparse_regressions(vectors: Matrix, ridge: Dense, head: Ints, count: int) -> Matrix:
    """Every item on the items of the head alone, with each one's `count` largest weights."""
    tail, size = np.setdiff1d(np.arange(vectors.shape[0]), head), len(head)
    inverse, columns = precision(gram(vectors[head]), ridge[head]), transposed(vectors[head])
    scale = -1 / np.diag(inverse)[:, None]
    parts = [strongest(lambda rows: without_self(inverse[rows] * scale[rows], rows.start), size, size, count, True)]
    if len(tail):
        parts.append(
            strongest(lambda rows: product(vectors[tail[rows]], columns) @ inverse, len(tail), size, count, True)
        )
    found = sparse.vstack(parts, format="csr")
    return matrix(head[found.indices], np.concatenate((head, tail))[row_of(found)], found.data, (vectors.shape[0],) * 2)


@dataclass
class Ease(Model):
    ridge: float = setting(200.0, least=1e-3, tune=(5.0, 3000.0))
    alpha: float = setting(0.0)  # the weight of the features beside the ratings

    def uses_features(self) -> bool:
        return self.alpha > 0

    def bytes_needed(self, data: Dataset) -> float:
        return 4.0 * len(data.items) ** 2

    def fit(self, data: Dataset, progress: Progress) -> State:
        described = [content(data) * self.alpha**0.5] if self.alpha else []
        vectors = sparse.hstack([transposed(data.feedback.liked), *described], format="csr")
        return {"weights": regressions(precision(gram(vectors), self.ridge))}

    def scores(self, profiles: Feedback) -> Dense:
        return product(profiles.liked, self.state["weights"])
