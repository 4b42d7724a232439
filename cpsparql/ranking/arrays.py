"""Array helpers that the ranking code shares."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Column = tuple[NDArray[Any], int]  # small numbers, and a bound that they are below


class Groups(NamedTuple):
    of: Ints  # for each row, its group
    first: Ints  # for each group, one of its rows


def group(columns: Iterable[Column], count: int) -> Groups:
    """Group the rows that agree on all the columns."""
    codes: Ints = np.zeros(count, np.intp)
    bound = 1
    for column, size in columns:
        if bound * size >= 2**62:
            codes, first = _compact(codes, bound)
            bound = len(first)
        if size > 1:
            codes = (
                column.astype(np.intp) if bound == 1 else np.add(np.multiply(codes, size, out=codes), column, out=codes)
            )
            bound *= size
    return _compact(codes, bound)


def _compact(codes: Ints, bound: int) -> Groups:
    if bound > 8 * len(codes) + 4096:
        order = np.argsort(codes)
        new = np.diff(codes[order], prepend=-1) != 0
        of = np.empty(len(codes), np.intp)
        of[order] = np.cumsum(new) - 1
        return Groups(of, order[new])
    table = np.full(bound, -1, np.int32)
    table[codes] = np.arange(len(codes), dtype=np.int32)
    present = np.flatnonzero(table >= 0)
    first = table[present].astype(np.intp)
    table[present] = np.arange(len(present), dtype=np.int32)
    return Groups(table[codes].astype(np.intp), first)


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
