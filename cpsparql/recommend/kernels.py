"""Loops over rows, compiled by Numba. Each row is independent, so the number of threads changes no result."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from scipy import sparse

from cpsparql.ranking.arrays import Ints, starts_of
from cpsparql.recommend.matrices import Dense, Matrix, batches, row_of

F = TypeVar("F", bound=Callable[..., Any])
_FEW_ROWS = 64


class Lists(NamedTuple):
    """A row of columns for each user, best first. -1 fills a short one."""

    items: Ints
    scores: Dense


def compiled(function: F) -> F:
    """Sums may be reordered, which lets them use vector instructions. Infinities keep their meaning."""
    return cast(F, numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"})(function))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so it needs its own."""
    return ThreadPoolExecutor(threads)


def each_row(kernel: Callable[..., None], rows: int, *arguments: Any) -> None:
    """The kernel takes its first row and the one past its last. Threads of our own are safe beside any others."""
    threads = numba.config.NUMBA_NUM_THREADS
    if rows < _FEW_ROWS or threads == 1:
        kernel(0, rows, *arguments)
        return
    ends = np.linspace(0, rows, 4 * threads + 1).astype(int).tolist()
    list(_pool(threads, os.getpid()).map(lambda span: kernel(*span, *arguments), pairwise(ends)))


def parts(entries: Matrix) -> tuple[Dense, Dense, Dense]:
    """With the same types always, so that each kernel is compiled once."""
    indices, data = entries.indices.astype(np.int32, copy=False), entries.data.astype(np.float32, copy=False)
    return entries.indptr.astype(np.int64, copy=False), indices, data


@compiled
def _top(first: int, last: int, scores: Dense, floor: float, columns: Dense, values: Dense) -> None:
    """Candidates gather in a buffer, which is cut to the best whenever it fills."""
    count = columns.shape[1]
    held, places = np.empty(2 * count + 32, np.float32), np.empty(2 * count + 32, np.int32)
    for row in range(first, last):
        size, least = 0, np.float32(floor)
        own = scores[row]
        for column in range(len(own)):
            if own[column] > least:
                held[size], places[size] = own[column], column
                size += 1
                if size == len(held):
                    least = np.partition(held, size - count)[size - count]
                    ties, size = count - np.sum(held > least), 0
                    for n in range(len(held)):
                        if held[n] > least or (held[n] == least and ties > 0):
                            ties -= held[n] == least
                            held[size], places[size] = held[n], places[n]
                            size += 1
        order = np.argsort(-held[:size], kind="mergesort")[:count]
        columns[row, : len(order)], values[row, : len(order)] = places[order], held[order]


def top(scores: Dense, count: int, floor: float = -np.inf) -> Lists:
    """Each row's highest scores above the floor, and their columns. Of equal ones, the first."""
    shape = len(scores), max(1, min(count, scores.shape[1]))
    columns, values = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
    each_row(_top, len(scores), np.ascontiguousarray(scores, np.float32), floor, columns, values)
    return Lists(columns, values)


def listed(columns: Ints, values: Dense, width: int) -> Matrix:
    """What `top` found, as a matrix."""
    found = columns >= 0
    starts = starts_of(np.count_nonzero(found, axis=1)).astype(np.int32)  # or SciPy widens the columns to match
    return sparse.csr_array((values[found], columns[found], starts), shape=(len(columns), width))


@compiled
def _product(first: int, last: int, left: Any, right: Any, result: Dense) -> None:
    starts, columns, values = right
    for row in range(first, last):
        own = result[row]
        for entry in range(left[0][row], left[0][row + 1]):
            middle, weight = left[1][entry], left[2][entry]
            for n in range(starts[middle], starts[middle + 1]):
                own[np.uint32(columns[n])] += weight * values[n]


@compiled
def _dense_product(first: int, last: int, left: Any, right: Dense, result: Dense) -> None:
    """Four rows of `right` at a time, so that the sum is read and written less often."""
    starts, columns, values = left
    for row in range(first, last):
        entry, end = starts[row], starts[row + 1]
        while entry + 4 <= end:
            a, b = np.uint32(columns[entry]), np.uint32(columns[entry + 1])
            c, d = np.uint32(columns[entry + 2]), np.uint32(columns[entry + 3])
            p, q, r, s = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
            for f in range(right.shape[1]):
                result[row, f] += p * right[a, f] + q * right[b, f] + r * right[c, f] + s * right[d, f]
            entry += 4
        for rest in range(entry, end):
            a, p = np.uint32(columns[rest]), values[rest]
            for f in range(right.shape[1]):
                result[row, f] += p * right[a, f]


def product(left: Matrix, right: Matrix | Dense) -> Dense:
    """As a dense array, so give it a batch of rows."""
    if left.shape[1] != right.shape[0]:  # The kernels trust their indices.
        raise ValueError("the matrices do not fit")
    result = np.zeros((left.shape[0], right.shape[1]), np.float32)
    if isinstance(right, np.ndarray):
        each_row(_dense_product, left.shape[0], parts(left), np.ascontiguousarray(right, np.float32), result)
    else:
        each_row(_product, left.shape[0], parts(left), parts(right), result)
    return result


@compiled
def _sampled(first: int, last: int, left: Any, right: Any, pairs: Any, sums: Dense, peaks: Dense, width: int) -> None:
    starts, columns, values = right
    slots = np.full(width, -1, np.int64)
    for row in range(first, last):
        wanted = pairs[1][pairs[0][row] : pairs[0][row + 1]]
        for n in range(len(wanted)):
            slots[wanted[n]] = pairs[0][row] + n
        for entry in range(left[0][row], left[0][row + 1]):
            middle, weight = left[1][entry], left[2][entry]
            for n in range(starts[middle], starts[middle + 1]):
                slot = slots[np.uint32(columns[n])]
                if slot >= 0:
                    sums[slot] += weight * values[n]
                    peaks[slot] = max(peaks[slot], weight * values[n])
        for n in range(len(wanted)):
            slots[wanted[n]] = -1


def sampled(left: Matrix, right: Matrix, pairs: Matrix) -> tuple[Dense, Dense]:
    """The product at just the stored places of `pairs`, and the largest term of each of those sums."""
    sums, peaks = np.zeros((2, pairs.nnz), np.float32)
    each_row(_sampled, left.shape[0], parts(left), parts(right), parts(pairs), sums, peaks, pairs.shape[1])
    return sums, peaks


def at(scores: Dense, pairs: Matrix) -> Dense:
    return np.asarray(scores[row_of(pairs), pairs.indices])


def strongest(block: Callable[[slice], Dense], rows: int, width: int, count: int, signed: bool = False) -> Matrix:
    """Of a matrix that is worked out some rows at a time: each row's largest positive entries, or largest in size."""
    kept = []
    for some in batches(rows, width):
        values = block(some)
        columns, largest = top(np.abs(values) if signed else values, count, 0)
        kept.append(listed(columns, np.take_along_axis(values, columns, axis=1) if signed else largest, width))
    return sparse.vstack(kept, format="csr")
