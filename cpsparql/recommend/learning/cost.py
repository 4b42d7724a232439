"""How many nats a sketch takes to write down, and how many it saves in writing down the ratings."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cpsparql.recommend.learning.sketch import VARIABLES, Reading, Sketch, end_of, inner, size_of
from cpsparql.recommend.matrices import Dense, midranks

_CONDITION, _LEVEL, _EDGE, _CONDITIONAL_EDGE, _THRESHOLD = 2.0, 0.5, 0.3, 1.5, 2.0  # nats
_NEAR, _FAR = 3, 4  # a slip to the next grade, and to any other
_SECOND = 0.4  # how much the worse code counts; without it the search stalls where one takes over from the other
_GRADES = 12
_DIGIT = 7  # bits of a score in one pass of the sort


class Prices(NamedTuple):
    attribute: float
    columns: Dense


class Targets(NamedTuple):
    weights: Dense  # of the examples; they sum to 1
    gains: Dense  # each weight times the standardised rating
    worth: float  # in independent ratings
    floor: float  # of the unexplained variance: a rating on few grades has only so much to tell
    grades: Dense  # of the examples, from 0
    slips: Dense  # by a grade and the one that was due; empty for ratings that are only expected
    entropy: float  # of a grade

    @classmethod
    def expected(cls, ratings: Dense, weights: Dense, worth: float) -> Targets:
        weights = weights / weights.sum(dtype=float)
        centred, none = ratings - weights @ ratings, np.zeros((0, 0), np.int32)
        return cls(
            weights, weights * centred / np.sqrt(weights @ centred**2), float(worth), 0.0, none.ravel(), none, 0.0
        )

    @classmethod
    def given(cls, ratings: Dense) -> Targets:
        """Only their order counts."""
        count, (_, places, sizes) = len(ratings), np.unique(ratings, return_inverse=True, return_counts=True)
        before, entropy = np.cumsum(sizes) - sizes, _entropy(sizes)
        # A few dislikes among many likes are worth less than as many ratings that spread evenly.
        ranks = cls.expected(midranks(ratings), np.ones(count), count * min(1, 1.5 * entropy))
        floor = float(np.exp(-2 * count * entropy / ranks.worth))
        coarse = (before * _GRADES // count)[places] if len(sizes) > _GRADES else places
        _, grades, sizes = np.unique(coarse, return_inverse=True, return_counts=True)
        apart = abs(np.arange(len(sizes))[:, None] - np.arange(len(sizes)))
        slips = np.where((apart == 1) & (len(sizes) > 2), _NEAR, _FAR * (apart > 0)).astype(np.int32)
        return ranks._replace(
            floor=floor,
            grades=grades.astype(np.int32),
            slips=slips,
            entropy=_entropy(sizes),
        )


def _entropy(sizes: Dense) -> float:
    return float(-(sizes / sizes.sum()) @ np.log(sizes / sizes.sum()))


@inner
def length(sketch: Sketch, prices: Prices, reading: Reading) -> float:
    total = 0.0
    for v in range(VARIABLES):
        own, some, every = sketch[v], 0, -1
        if not own.rows:
            continue
        total += prices.attribute + _CONDITION * (own.rows - 1)
        for k in range(1, end_of(own.domain)):
            total += prices.columns[own.column[k]] if own.domain >> k & 1 else 0
        for r in range(own.rows):
            levels = 0
            for k in range(end_of(own.domain)):
                levels |= (own.domain >> k & 1) << own.level[r, k]
            total += _LEVEL * (size_of(own.domain) - 1) * np.log(size_of(levels))
            if reading.stated[v] >> r & 1:
                some, every = some | own.irrespective[r], every & own.irrespective[r]
        total += _EDGE * size_of(some) + _CONDITIONAL_EDGE * size_of(some & ~every)
    return total


def room_for(examples: int) -> Dense:
    """Two rows for an order, one for the sort's counts, and one for `_slips`."""
    return np.zeros((4, max(examples, 1 << _DIGIT)), np.int32)


@inner
def _sorted(scores: Dense, outcomes: int, room: Dense) -> int:
    """A radix sort. Returns the row that holds the examples by score."""
    side, shift, last = 0, 0, (1 << _DIGIT) - 1
    for n in range(len(scores)):
        room[0, n] = n
    while outcomes >> shift:
        for digit in range(last + 1):
            room[2, digit] = 0
        for n in range(len(scores)):
            room[2, scores[n] >> shift & last] += 1
        start = 0
        for digit in range(min(last, outcomes >> shift) + 1):
            room[2, digit], start = start, start + room[2, digit]
        for n in range(len(scores)):
            example = np.uint32(room[side, n])
            digit = scores[example] >> shift & last
            room[1 - side, np.uint32(room[2, digit])] = example
            room[2, digit] += 1
        side, shift = 1 - side, shift + _DIGIT
    return side


@inner
def _slips(scores: Dense, order: Dense, targets: Targets, least: Dense) -> float:
    """The fewest ratings that are off, if the grade never falls as the score rises."""
    grades, slips = targets.grades, targets.slips
    for grade in range(len(slips)):
        least[grade] = 0  # so far, if the last example was due no more than this grade
    for n in range(len(scores)):
        for grade in range(len(slips)):
            least[grade] += slips[grades[order[n]], grade]
        if n + 1 == len(scores) or scores[order[n + 1]] != scores[order[n]]:
            for grade in range(1, len(slips)):
                least[grade] = min(least[grade], least[grade - 1])
    return float(least[len(slips) - 1] / _FAR)


@inner
def saving(scores: Dense, outcomes: int, targets: Targets, room: Dense) -> float:
    """By two codes: for ratings that scatter about the order, and for those that keep to it but for slips.

    Ratings that are only expected are spread over every rank, so there a tie is a loss.
    """
    order, count, others = room[_sorted(scores, outcomes, room)], len(scores), len(targets.slips) - 1
    agreement, spread, behind, weight, gain = 0.0, 1.0, 0.0, 0.0, 0.0
    for n in range(count):
        example = np.uint32(order[n])
        weight, gain = weight + targets.weights[example], gain + targets.gains[example]
        if n + 1 == count or scores[order[n + 1]] != scores[example]:
            agreement, spread = agreement + gain * (behind + weight / 2), spread - weight**3 * (others > 0)
            behind, weight, gain = behind + weight, 0.0, 0.0
    correlation = min(max(agreement * np.sqrt(12 / max(spread, 1e-6)), 0), 1 - 1e-9)
    scatter = -targets.worth / 2 * np.log(1 - correlation**2 * (1 - targets.floor))
    if others < 1 or correlation < 0.5:
        return float(scatter)
    wrong = _slips(scores, order, targets, room[3])
    share = (wrong + 1) / (count + 2)
    code = others * _THRESHOLD - wrong * np.log(share / others) - (count - wrong) * np.log(1 - share)
    exact = max(count * targets.entropy - code, 0)
    return float(max(scatter, exact) + _SECOND * min(scatter, exact))
