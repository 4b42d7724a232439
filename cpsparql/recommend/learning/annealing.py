"""The search for the sketch that saves most beyond its own length, by simulated annealing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cpsparql.recommend.learning.attributes import Candidates
from cpsparql.recommend.learning.changes import change
from cpsparql.recommend.learning.cost import Prices, Targets, length, room_for, saving
from cpsparql.recommend.learning.sketch import VARIABLE, VARIABLES, Facts, Reading, Sketch, inner, read
from cpsparql.recommend.matrices import Dense

_GRAPHS = 8
_RUNS, _STEPS = 4, 15_000
_FIRST_EXAMPLES = 200  # on which the runs find a start
_MOST_EXPECTED = 100  # nats that expected ratings may gain; past that, every whim of the prediction would pay
_WORK = 4_000_000  # steps times examples, in a last run


class Found(NamedTuple):
    gain: float  # in nats
    sketch: Sketch


@inner
def _anneal(
    sketches: Dense,
    facts: Facts,
    targets: Targets,
    prices: Prices,
    proposals: Dense,
    reading: Reading,
    room: Dense,
    heats: Dense,
    seed: int,
) -> float:
    """Takes one step at each heat. The sketches start alike, and the first ends as the best."""
    np.random.seed(seed)
    best, current, trial = sketches[0], sketches[1], sketches[2]
    now = most = -np.inf
    for heat in heats:
        for v in range(VARIABLES):
            trial[v] = current[v]
        for _ in range((1 + (np.random.random() < 0.15)) * (now > -np.inf)):
            change(trial, facts, proposals)
        outcomes = read(trial, facts, reading, np.int64(_GRAPHS))  # type: ignore[arg-type]
        if not outcomes:
            continue
        gain = saving(reading.scores, outcomes, targets, room) - length(trial, prices, reading)
        if gain >= now + heat * np.log(1 - np.random.random()):
            current, trial, now = trial, current, gain
        if gain > most:
            most = gain
            for v in range(VARIABLES):
                best[v] = current[v]
    return float(most)


def _run(start: Sketch, candidates: Candidates, targets: Targets, heats: Dense, seed: int) -> Found:
    """On as many of the first examples as there are targets."""
    count, sketches = len(targets.weights), np.tile(start, (3, 1))
    facts = candidates.facts._replace(held=np.ascontiguousarray(candidates.facts.held[:, :count]))
    tables = candidates.prices, candidates.proposals, Reading.of(count), room_for(count)
    return Found(_anneal(sketches, facts, targets, *tables, heats, seed % 2**32), sketches[0])


def _settled(start: Sketch, candidates: Candidates, targets: Targets, steps: int, seed: int) -> Found:
    """It ends cold, which drops whatever saves less than it costs."""
    return _run(start, candidates, targets, np.append(np.geomspace(1, 0.1, steps), np.zeros(steps // 4)), seed)


def search_given(candidates: Candidates, ratings: Dense, seed: int) -> Found:
    """The ratings come in random order."""
    first = ratings[:_FIRST_EXAMPLES] if np.ptp(ratings[:_FIRST_EXAMPLES]) else ratings
    steps = min(_STEPS, 200 * len(ratings), _WORK // len(first))
    targets, empty, heats = Targets.given(first), np.zeros(VARIABLES, VARIABLE), np.geomspace(3, 0.5, steps)
    runs = (_run(empty, candidates, targets, heats, seed * (_RUNS + 1) + n + 1) for n in range(_RUNS))
    start = max(runs, key=lambda found: found.gain).sketch
    return _settled(start, candidates, Targets.given(ratings), min(steps, _WORK // len(ratings)), seed)


def search_expected(candidates: Candidates, targets: Targets, seed: int) -> Found:
    """Expected ratings are smooth, so that one short run does as well as several."""
    found = _settled(np.zeros(VARIABLES, VARIABLE), candidates, targets, 4_000, seed)
    if found.gain < 1.5 * _MOST_EXPECTED:
        return found
    modest = targets._replace(worth=targets.worth * _MOST_EXPECTED / found.gain)
    return _run(found.sketch, candidates, modest, np.append(np.geomspace(3, 0.1, 4_000), np.zeros(1_000)), seed)
