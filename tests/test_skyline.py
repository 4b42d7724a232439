"""`best` and `levels` against paretoset and moocore, on numbers with ties."""

import moocore
import numpy as np
import pytest
from paretoset import paretoset

import cpsparql
from tests.support import EX, store_of


@pytest.mark.parametrize("seed", range(12))
def test_best_is_the_pareto_set_and_levels_are_its_layers(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([30, 400, 3_000]), rng.integers(2, 6)
    points = rng.integers(0, rng.choice([4, 15, 200]), (rows, width))
    if seed % 3 == 0:  # anti-correlated, so that the front is large
        points[:, 0] = points[:, 1:].sum(axis=1) * -1 + rng.integers(0, 3, rows)
    highest = np.full(width, True) if seed % 3 == 0 else rng.random(width) < 0.5
    facts = (f"ex:i{n} ex:p{v} {x / 2} ." for n, point in enumerate(points.tolist()) for v, x in enumerate(point))
    catalogue = cpsparql.connect(store_of("\n".join(facts)))
    lines = (f"let x{v} = ex:p{v} prefer x{v}: {'highest' if up else 'lowest'}" for v, up in enumerate(highest))
    theory = cpsparql.parse(EX + "\n".join(lines))

    def number(row):
        return int(row.item.rpartition("/i")[2])

    front = paretoset(points, ["max" if up else "min" for up in highest], distinct=False, use_numba=False)
    assert sorted(map(number, catalogue.rank(theory, None, best=True))) == np.flatnonzero(front).tolist()
    ranks = moocore.pareto_rank(points, maximise=highest)
    levels = {number(row): row.level for row in catalogue.rank(theory, None, levels=True)}
    assert levels == dict(enumerate((ranks - ranks.min() + 1).tolist()))


def test_numbers_that_round_to_one_float_stay_apart():
    facts = "ex:a ex:p 9007199254740992 . ex:b ex:p 9007199254740993 . ex:c ex:p 9007199254740993.0 ."
    ranking = cpsparql.connect(store_of(facts)).rank(cpsparql.parse(EX + "let p = ex:p prefer p: highest"), best=True)
    assert [(row.item[-1], row.score) for row in ranking] == [("b", 2), ("c", 2)]
