"""Each row's nearest neighbours."""

from __future__ import annotations

import numpy as np

from cpsparql.ranking.arrays import Ints
from cpsparql.recommend.kernels import listed, product, strongest, top
from cpsparql.recommend.matrices import Dense, Matrix, lengths, ratio, transposed


def without_self(block: Dense, first: int) -> Dense:
    """Of the rows of a square matrix from `first` on."""
    np.fill_diagonal(block[:, first:], 0)
    return block


def peers(likeness: Dense, users: Ints, count: int) -> Matrix:
    """From some users' likeness to all, each one's nearest others. A new user has the number -1."""
    known = np.flatnonzero(users >= 0)
    likeness[known, users[known]] = 0
    return listed(*top(likeness, count, 0), likeness.shape[1])


class Cosines:
    """Between any vectors and these. `shrink` is added to the divisor, which discounts short vectors."""

    def __init__(self, vectors: Matrix | Dense, shrink: float = 0) -> None:
        self.vectors, self.shrink, self.lengths = vectors, np.float32(shrink), lengths(vectors)
        self._columns = vectors.T if isinstance(vectors, np.ndarray) else transposed(vectors)

    def of(self, some: Matrix | Dense) -> Dense:
        dots = some @ self._columns if isinstance(some, np.ndarray) else product(some, self._columns)
        if self.shrink:
            dots /= np.outer(lengths(some), self.lengths) + self.shrink
        else:
            dots *= ratio(1, lengths(some)).astype(np.float32)[:, None]
            dots *= ratio(1, self.lengths).astype(np.float32)
        return np.asarray(dots)

    def neighbours(self, count: int) -> Matrix:
        size = len(self.lengths)
        return strongest(lambda rows: without_self(self.of(self.vectors[rows]), rows.start), size, size, count)
