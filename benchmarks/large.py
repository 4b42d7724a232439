"""`auto` on 100,000 users, 50,000 items and 5,000,000 generated ratings, as whole commands."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.catalogues import EX, written
from benchmarks.figures import WORK, Figure

USERS, ITEMS, RATINGS, TOPICS = 100_000, 50_000, 5_000_000, 500


def _ratings() -> Iterator[str]:
    """A user has three topics. Within a topic, and among users, activity is skewed."""
    rng = np.random.default_rng(0)
    activity = rng.lognormal(0, 1, USERS)
    users = np.concatenate((np.arange(USERS), rng.choice(USERS, 2 * RATINGS, p=activity / activity.sum())))
    tastes = (TOPICS * rng.random((USERS, 3)) ** 2).astype(int)
    topics = np.where(
        rng.random(len(users)) < 0.8, tastes[users, rng.integers(0, 3, len(users))], rng.integers(0, TOPICS, len(users))
    )
    keys = users * ITEMS + topics + TOPICS * (ITEMS // TOPICS * rng.random(len(users)) ** 3).astype(int)
    keys = keys[np.sort(np.unique(keys, return_index=True)[1])[:RATINGS]]
    assert len(keys) == RATINGS
    yield from (f"{key // ITEMS},{EX}{key % ITEMS}\n" for key in keys.tolist())


def _features() -> Iterator[str]:
    rng = np.random.default_rng(1)
    for item in range(ITEMS):
        values = [f"topic{item % TOPICS}", f"author{item // 5}", *(f"tag{int(20_000 * x**4)}" for x in rng.random(12))]
        yield from (f"<{EX}{item}> <{EX}{value[:3]}> <{EX}{value}> .\n" for value in values)


def _measured(name: str, *arguments: object) -> Iterator[Figure]:
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "cpsparql", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    yield Figure(name, time.perf_counter() - start)
    yield Figure(
        f"{name}, peak memory", usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), under=8, unit="GB"
    )


def run() -> Iterator[Figure]:
    ratings, features, model = written("large.csv", _ratings), written("large.nt", _features), WORK / "large.model"
    yield from _measured("`train`", "train", ratings, "--data", features, "-o", model)
    yield from _measured("`recommend --all`", "recommend", model, "--all", "--format", "csv")
    yield from _measured("`recommend --user`", "recommend", model, "--user", 0)
