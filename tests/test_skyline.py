"""`best` and `levels` against paretoset and moocore, on numbers with ties."""

import random

import moocore
import numpy as np
import pytest
from paretoset import paretoset

import cpsparql
from tests import generate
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
    assert catalogue.rank(theory, 20, offset=3) == catalogue.rank(theory, None)[3:23]


def test_numbers_that_round_to_one_float_stay_apart():
    facts = "ex:a ex:p 9007199254740992 . ex:b ex:p 9007199254740993 . ex:c ex:p 9007199254740993.0 ."
    ranking = cpsparql.connect(store_of(facts)).rank(cpsparql.parse(EX + "let p = ex:p prefer p: highest"), best=True)
    assert [(row.item[-1], row.score) for row in ranking] == [("b", 2), ("c", 2)]


@pytest.mark.parametrize("seed", range(60))
def test_the_sieve_changes_no_answer(seed, monkeypatch):
    """Small numbers make it run many rounds on few rows, with listed variables, groups and several values."""
    items, turtle = generate.catalogue(seed % 3, 300)
    rng = random.Random(seed)
    lines = [
        generate.HEADER if seed % 4 else f"{EX} rank ?item per ?g where {{ ?item ex:group ?g }}",
        "let a = ex:n0 let b = ex:n1 let y = ex:year let h = has ex:p0 let v = ex:p1 prefer a: highest",
        rng.choice(["prefer b: around 5", "prefer b: lowest", "given h = yes prefer b: lowest"]),
        rng.choice(["prefer y: lowest", "given h = yes prefer y: lowest otherwise prefer y: highest"]),
        rng.choice(
            ["prefer v: ex:v0", "prefer h: no > yes prefer v: {ex:v1, ex:v2}", "priority a > b prefer v: ex:v3"]
        ),
    ]
    catalogue, theory = cpsparql.connect(store_of(turtle)), cpsparql.parse("\n".join(lines))
    options = {"limit": rng.choice([1, 3, 40]), "best": seed % 3 == 0, "closed": seed % 5 == 0, "levels": True}
    whole = catalogue.rank(theory, **options)
    monkeypatch.setattr("cpsparql.ranking.sieve._FEW_ROWS", 5)
    monkeypatch.setattr("cpsparql.ranking.sieve._SAMPLE", 20)
    sieved = catalogue.rank(theory, **options)
    assert (sieved.readable(), sieved.footer) == (whole.readable(), whole.footer) and len(items) > len(whole) > 0
