"""`learn`: random theories found again from 100 ratings, and DBbook's Task 2."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

import cpsparql
from benchmarks.figures import SHARED, Figure
from cpsparql import recommend
from cpsparql.recommend.ratings import read_items
from tests.pupils import Pupil
from tests.support import store_of

SEEDS = range(5_000, 5_100)  # The search was tuned on others.


def _recovery(name: str, target: float | None, **options: float) -> Iterator[Figure]:
    shares, times = [], []
    for pupil in (Pupil(seed, **options) for seed in SEEDS):
        source = cpsparql.connect(store_of(pupil.turtle))
        learner, start = recommend.learner(pupil.ratings, source), time.perf_counter()
        theory = learner.learn("u").theory
        times.append(time.perf_counter() - start)
        shares.append(pupil.share_right({row.item: row.score for row in source.rank(theory, None)}))
    yield Figure(f"Pairs ordered rightly, {name}: mean", float(np.mean(shares)), unit="", higher=True, over=target)
    if target:
        reached = float(np.mean(np.array(shares) >= target))
        yield Figure(f"Share of the theories that reach {target} on their own", reached, unit="", higher=True)
        yield Figure(f"One user, {name}, slowest of {len(times)}", max(times), under=1)


def _task_2() -> Iterator[Figure]:
    folder = SHARED / "dbbook"
    source, iris = cpsparql.connect(folder / "graph.nt.gz"), read_items(folder / "items.tsv")
    learner = recommend.learner(folder / "train.tsv", source, items=iris)
    test = pd.read_csv(folder / "test.tsv", sep="\t", dtype=str).sort_values("item", key=lambda ids: ids.astype(int))

    def scored(user: str, items: list[str]) -> list[tuple[str, str, int]]:
        theory = learner.learn(user).theory
        listed = " ".join(f"<{iris[item]}>" for item in items if iris.get(item))
        scores = {row.item: row.score for row in source.rank(theory, None, where=f"VALUES ?item {{ {listed} }}")}
        return [(user, item, scores.get(iris.get(item, ""), 0)) for item in items]

    wanted = test.groupby("user")["item"].agg(list)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rows = [row for own in pool.map(scored, wanted.index, wanted) for row in own]
    lists = {"learned": pd.DataFrame(rows, columns=["user", "item", "score"])}
    options = {"items": iris, "test": folder / "test.tsv", "protocol": "rated-test-items", "limit": 5}
    report = recommend.evaluate(folder / "train.tsv", source, models=["tanimoto"], lists=lists, **options)
    figures = report["learned"]["f1"], report["tanimoto"]["f1"]
    yield Figure("DBbook Task 2, F1@5, beside `tanimoto`", *figures, speedup=1, unit="", higher=True)


def run() -> Iterator[Figure]:
    recommend.learner((warm := Pupil(0)).ratings, store_of(warm.turtle)).learn("u")  # which compiles the loops
    yield from _recovery("noiseless", 0.95)
    yield from _recovery("a tenth wrong", 0.85, wrong=0.1)
    yield from _recovery("ten grades", None, grades=10)
    yield from _recovery("like or dislike", None, grades=2)
    yield from _task_2()
