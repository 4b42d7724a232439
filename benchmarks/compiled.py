"""The compiled query beside a hand-written ORDER BY on the same engine: 8 variables, 10 statements, 100,000 items."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyoxigraph

import cpsparql
from benchmarks.catalogues import case, catalogue
from benchmarks.figures import Figure, medians
from cpsparql.catalogue import Catalogue
from tests import servers

ITEMS, THEORIES = 100_000, 5
TARGET = 1 / 1.5


def measure(name: str, source: Catalogue, engine: str) -> Figure:
    """The mean over the theories."""
    ours = baseline = 0.0
    for theory in map(case, range(THEORIES)):
        query = cpsparql.to_sparql(cpsparql.parse(theory.prefs), engine=engine)
        times = medians(partial(source.run, query), partial(source.run, theory.baseline), repeats=3)
        ours, baseline = ours + times[0] / THEORIES, baseline + times[1] / THEORIES
    return Figure(f"{name}, `--engine {engine}`", ours, baseline, speedup=TARGET)


def run() -> Iterator[Figure]:
    data, store = catalogue(ITEMS), pyoxigraph.Store()
    store.bulk_load(path=data)
    for engine in "oxigraph", "any":
        yield measure("Oxigraph", cpsparql.connect(store), engine)
    with (
        TemporaryDirectory() as folder,
        servers.virtuoso(Path(folder)) as server,
        cpsparql.connect(server.url, graphs=[server.load(data)]) as source,
    ):
        yield measure("Virtuoso", source, "any")
