"""Array helpers that the ranking code shares."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Column = tuple[NDArray[Any], int]  # small numbers, and a bound that they are below
Arrays = tuple[NDArray[Any], ...]
_TABLE = 1 << 12  # entries, which cost nothing to set up


class Groups(NamedTuple):
    of: Ints  # for each row, its group
    first: Ints  # for each group, one of its rows


def group(columns: Iterable[Column], count: int) -> Groups:
    """Group the rows that agree on all the columns. Groups are numbered in the order of their columns."""
    codes: Ints | None = None
    bound, dense = 1, _TABLE + count
    for column, size in columns:
        if size <= 1:
            continue
        # Few of the combinations occur, so renumbering while a table can do it often spares a sort.
        if codes is not None and (bound * size >= 2**62 or bound <= dense < bound * size):
            codes, first = _compact(codes, bound)
            bound = len(first)
            dense *= bound * size <= dense
        bound *= size
        kind = np.uint16 if bound < 2**16 else np.intp
        codes = column if codes is None else np.multiply(codes, size, dtype=kind, casting="unsafe") + _as(column, kind)
    return _compact(np.zeros(count, np.intp) if codes is None else codes, bound)


def _as(column: NDArray[Any], kind: type) -> Ints:
    return column if column.itemsize == 1 else column.astype(kind, copy=False)


def _compact(codes: Ints, bound: int) -> Groups:
    codes, rows = codes.astype(np.intp, copy=False), np.arange(len(codes))
    if bound <= _TABLE + 4 * len(codes):
        table = np.full(bound, -1, np.intp)
        table[codes] = rows
        present = (table >= 0).nonzero()[0]
        first = table[present]
        table[present] = rows[: len(present)]
        return Groups(table.take(codes), first)
    if (shift := len(codes).bit_length()) + bound.bit_length() < 64:  # Sorting numbers is faster than argsort.
        order = np.sort(codes << shift | rows)
        ordered, order = order >> shift, order & (1 << shift) - 1
    else:
        order = np.argsort(codes)
        ordered = codes[order]
    new = np.diff(ordered, prepend=-1) != 0
    rows[order] = np.cumsum(new) - 1
    return Groups(rows, order[new])


def members(mask: int, size: int) -> Bools:
    """A bit set as an array."""
    packed = np.frombuffer(mask.to_bytes(size // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").view(np.bool_)


def starts_of(counts: Ints) -> Ints:
    """Where each of consecutive runs starts, and where the last ends."""
    return np.concatenate(([0], np.cumsum(counts))).astype(np.intp)


def spread(starts: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """For each member of each chosen run: the place of the choice, and the place of the member."""
    counts = starts[chosen + 1] - starts[chosen]
    owner = np.repeat(np.arange(len(chosen)), counts)
    return owner, np.arange(len(owner)) + (starts[chosen] - starts_of(counts)[:-1])[owner]


def sortable(scores: NDArray[Any]) -> Ints:
    """Machine integers in the order of the scores, which may be of any size."""
    return np.unique(scores, return_inverse=True)[1] if scores.dtype == object else scores
