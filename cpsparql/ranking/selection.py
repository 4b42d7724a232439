"""The first rows in the order of rule 7, found without sorting them all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpsparql.ranking.arrays import Column, Ints, group

Key = NDArray[Any]  # best when lowest


@dataclass(frozen=True)
class Selection:
    places: Ints  # of the chosen candidates, best first
    ranks: Ints  # from 1 in each group; tied rows share one
    more_ties: int  # candidates left out that tie with the last chosen row (of any group)


def leaders(keys: Sequence[Key], count: int) -> tuple[Ints, Ints]:
    """Those that are surely among the first `count`, and those that tie for the remaining places."""
    sure: list[Ints] = []
    tied: Ints = np.arange(len(keys[0]))
    for number, key in enumerate(keys):
        if len(tied) <= count:
            break
        key = key[tied] if number else key
        threshold = np.partition(key, count - 1)[count - 1]
        sure.append(tied[key < threshold])
        tied, count = tied[key == threshold], count - len(sure[-1])
    return np.concatenate([*sure, tied[:0]]), tied


def select(
    keys: Sequence[Key], groups: Ints | None, text: Callable[[Ints, int | None], Ints], limit: int | None, offset: int
) -> Selection:
    """`text` gives the order of some candidates by IRI or text, at least for so many of the first."""
    end = len(keys[0]) if limit is None else min(offset + limit, len(keys[0]))
    places: Ints = np.arange(len(keys[0]))
    unsorted_ties = 0
    if groups is None and 0 < end < len(places):
        sure, tied = leaders(keys, end)
        if (wanted := end - len(sure)) < len(tied):
            unsorted_ties, tied = len(tied) - wanted, tied[np.argpartition(text(tied, wanted), wanted - 1)[:wanted]]
        places = np.concatenate((sure, tied))
    elif groups is not None and end < len(places):
        places = _group_leaders(keys[0], groups, end)
    columns = [key[places] for key in ([] if groups is None else [groups]) + list(keys)]
    order = _sorted([*columns, text(places, None)])
    places, columns = places[order], [column[order] for column in columns]
    position = np.arange(len(places))
    group_start = _run_starts(columns[: groups is not None], position)
    tie_start = _run_starts(columns, position)
    within = position - group_start
    chosen = (within >= offset) & (within < end)
    more_ties = np.count_nonzero((within >= end) & (tie_start - group_start < end))
    return Selection(
        places[chosen],
        (tie_start - group_start + 1)[chosen],
        int(more_ties + unsorted_ties) if chosen.any() else 0,
    )


def _group_leaders(key: Key, groups: Ints, count: int) -> Ints:
    """Those that fewer than `count` of their group are ahead of by the key."""
    order = _sorted([groups, key])
    position, columns = np.arange(len(order)), [groups[order], key[order]]
    return order[_run_starts(columns, position) - _run_starts(columns[:1], position) < count]


def _sorted(keys: Sequence[Key]) -> Ints:
    """The order of the rows by the first key, then by the second, and so on."""
    if len(keys[0]) < 1_000:
        return np.lexsort(keys[::-1])

    def column(key: Key) -> Column:
        if key.dtype.kind == "f" or int(key.max()) - int(key.min()) >= 2**31:
            key = np.unique(key, return_inverse=True)[1]
        return key - key.min(), int(key.max() - key.min()) + 1

    rows = len(keys[0])
    return group([*map(column, keys), (np.arange(rows), rows)], rows).first


def _run_starts(columns: Sequence[Key], position: Ints) -> Ints:
    """For each of sorted rows, where the run of those that agree with it begins."""
    changes = np.zeros(len(position), np.bool_)
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return np.maximum.accumulate(np.where(changes, position, 0))
