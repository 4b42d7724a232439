"""The thesis's simulated users (8.8.2) on Virtuoso: the top 100 of 40,430 films after each of 10 preferences.

The peer is the thesis's own published time, on other hardware and other data. Its users draw values uniformly, so
nearly all their values are rare. Users who draw them as often as films have them ask for far more work.
"""

from __future__ import annotations

import gzip
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import mean, quantiles
from tempfile import TemporaryDirectory

import cpsparql
from benchmarks.figures import SHARED, Figure, seconds
from cpsparql.catalogue import Catalogue
from tests import servers

FILMS = SHARED / "wikidata_films" / "graph.nt.gz"
USERS, PREFERENCES, TOP = 40, 10, 100
THESIS_MEAN, THESIS_P95 = 29.0, 130.0  # seconds, at 10 preferences
_HEADER = "rank ?item where { ?item wdt:P345 ?imdb }"

Pool = Mapping[str, Sequence[str]]  # for each property, the values to draw from


def values_of_films() -> Pool:
    """Each value as often as a film has it."""
    values = defaultdict(list)
    with gzip.open(FILMS, "rt", encoding="utf-8") as lines:
        for _, predicate, value, *_ in map(str.split, lines):
            if value.startswith("<"):
                values[predicate.rpartition("/")[2][:-1]].append(value)
    return values


def _statement(rng: random.Random, pool: Pool) -> tuple[str, list[str]]:
    """A simple, a conditional or a relative preference, with the properties that it names."""
    subject, parent, lesser = rng.sample(sorted(pool), 3)
    liked = disliked = rng.choice(pool[subject])
    while disliked == liked:
        disliked = rng.choice(pool[subject])
    text, names = f"prefer {subject}: {liked} > {disliked}", [subject]
    if rng.random() < 0.5:
        text, names = f"given {parent} = {rng.choice(pool[parent])} {text}", [*names, parent]
    if rng.random() < 0.5:
        text, names = f"{text} irrespective of {lesser}", [*names, lesser]
    return text, names


def theories(seed: int, pool: Pool) -> Iterator[str]:
    """One user's theory after each new preference. One that makes a cycle is drawn again."""
    rng, statements, names = random.Random(seed), list[str](), set[str]()
    while len(statements) < PREFERENCES:
        statement, named = _statement(rng, pool)
        variables = [f"let {name} = wdt:{name}" for name in sorted(names.union(named))]
        text = "\n".join([_HEADER, *variables, *statements, statement])
        try:
            cpsparql.check(cpsparql.parse(text))
        except (cpsparql.RejectedError, cpsparql.InputError):
            continue
        statements.append(statement)
        names.update(named)
        yield text


def _top(films: Catalogue, text: str) -> None:
    assert len(films.rank(cpsparql.parse(text), TOP)) == TOP


def _p95(times: Sequence[float]) -> float:
    return quantiles(times, n=20, method="inclusive")[-1]


def measure(films: Catalogue) -> Iterator[Figure]:
    by_frequency = values_of_films()
    uniform = {name: sorted(set(values)) for name, values in by_frequency.items()}
    for name, pool in ("uniform values", uniform), ("values by frequency", by_frequency):
        users = [[seconds(partial(_top, films, text)) for text in theories(seed, pool)] for seed in range(USERS)]
        last = [times[-1] for times in users]
        yield Figure(f"{name}: 95th percentile, 1 to 10 preferences", _p95([t for ts in users for t in ts]), under=1)
        yield Figure(f"{name}: 95th percentile, 10 preferences", _p95(last), THESIS_P95, under=1)
        yield Figure(f"{name}: mean, 10 preferences", mean(last), THESIS_MEAN)


def run() -> Iterator[Figure]:
    with (
        TemporaryDirectory() as folder,
        servers.virtuoso(Path(folder)) as server,
        cpsparql.connect(server.url, graphs=[server.load(FILMS)]) as films,
    ):
        yield from measure(films)
