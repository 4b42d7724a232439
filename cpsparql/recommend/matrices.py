"""Sparse matrices, and what the models do with them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cpsparql.ranking.arrays import Ints

Matrix: TypeAlias = Any  # a scipy.sparse.csr_array of float32, whose stubs cannot follow its arithmetic
Dense = NDArray[Any]
_CELLS_AT_ONCE = 1 << 23


def matrix(rows: Ints, columns: Ints, values: Any, shape: tuple[int, int]) -> Matrix:
    """Zeros among the values are kept, and repeated places are summed."""
    data = np.broadcast_to(np.asarray(values, np.float32), len(rows))
    return sparse.csr_array((data, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def with_values(pattern: Matrix, values: Any, prune: bool = False) -> Matrix:
    data = np.array(np.broadcast_to(values, pattern.nnz), np.float32)
    if not prune:
        return sparse.csr_array((data, pattern.indices, pattern.indptr), shape=pattern.shape)
    kept = data != 0
    starts = np.concatenate(([0], np.cumsum(kept)))[pattern.indptr].astype(pattern.indptr.dtype)
    return sparse.csr_array((data[kept], pattern.indices[kept], starts), shape=pattern.shape)


def widened(entries: Matrix, width: int) -> Matrix:
    """With empty columns after its own."""
    return sparse.csr_array((entries.data, entries.indices, entries.indptr), shape=(entries.shape[0], width))


def largest(entries: Matrix, count: int) -> Matrix:
    """Each row's `count` largest entries, of positive ones. Of equal ones, the first stored."""
    if np.diff(entries.indptr).max(initial=0) <= count:
        return entries
    rows = row_of(entries)
    # The bits of positive floats are in their order, and one key sorts much sooner than two.
    order = np.argsort((rows.astype(np.int64) << 32) - entries.data.view(np.int32), kind="stable")
    kept = np.empty(entries.nnz, bool)
    kept[order] = np.arange(entries.nnz) - entries.indptr[rows] < count
    return with_values(entries, entries.data * kept, prune=True)


def row_of(entries: Matrix) -> Ints:
    """For each stored entry, its row."""
    return np.repeat(np.arange(entries.shape[0], dtype=np.int32), np.diff(entries.indptr))


def keys_of(entries: Matrix) -> Ints:
    """For each stored entry, its row times the width, plus its column."""
    return np.asarray(row_of(entries).astype(np.int64) * entries.shape[1] + entries.indices)


def row_sums(entries: Matrix) -> Dense:
    return np.asarray(entries.sum(axis=1), np.float32)


def column_sums(entries: Matrix) -> Dense:
    return np.bincount(entries.indices, entries.data, entries.shape[1]).astype(np.float32)


def ratio(top: Any, bottom: Any) -> Dense:
    """Zero where the divisor is."""
    top, bottom = np.broadcast_arrays(top, bottom)
    result = np.zeros(top.shape, np.result_type(top, np.float32))
    np.divide(top, bottom, out=result, where=bottom != 0)
    return result


def scaled(entries: Matrix, rows: Dense | None = None, columns: Dense | None = None) -> Matrix:
    values = entries.data if rows is None else entries.data * rows[row_of(entries)]
    return with_values(entries, values if columns is None else values * columns[entries.indices])


def lengths(vectors: Matrix | Dense) -> Dense:
    if isinstance(vectors, np.ndarray):
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))
    return np.sqrt(row_sums(with_values(vectors, vectors.data**2)))


def unit_rows(vectors: Matrix) -> Matrix:
    return scaled(vectors, ratio(1, lengths(vectors)))


def transposed(entries: Matrix) -> Matrix:
    return entries.T.tocsr()


def dense(values: Matrix | Dense) -> Dense:
    return values if isinstance(values, np.ndarray) else np.asarray(values.toarray())


def batches(count: int, width: int) -> Iterator[slice]:
    """Rows, so many at a time that a dense array of this width stays small."""
    size = max(1, _CELLS_AT_ONCE // max(width, 1))
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def midranks(values: Dense) -> Dense:
    """From 0 to 1. Equal values share the middle of their places."""
    _, places, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - sizes / 2)[places] / len(values))
