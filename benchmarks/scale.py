"""The top 10 by 8 variables and 10 statements, beside a hand-written ORDER BY in pyoxigraph."""

from __future__ import annotations

import sys
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pyoxigraph

import cpsparql
from benchmarks.catalogues import GENERATED, Case, Schema, case, catalogue, film_schema, stored, written
from benchmarks.figures import CPSPARQL, FILMS, Figure, medians, process, seconds
from benchmarks.plot import plot
from cpsparql.catalogue import Catalogue
from cpsparql.sources.store import INDEX

SIZES = (10_000, 100_000, 1_000_000)
SEEDS = range(1000, 1005)  # The code was tuned on others.
_BARE = "import sys, pyoxigraph\n{}\nfor row in store.query(sys.argv[2]): print(row[0])"
BARE_ON_STORE = _BARE.format("store = pyoxigraph.Store.read_only(sys.argv[1])")
_LOAD = _BARE.format("store = pyoxigraph.Store(); store.bulk_load(path=sys.argv[1])")


def _rank(books: Catalogue, each: Case) -> float:
    return seconds(lambda: list(books.rank(cpsparql.parse(each.prefs))))


def _library(books: Catalogue, schema: Schema) -> tuple[float, float, float]:
    """The baseline, a first ranking, and a new theory over values that have been read."""
    store: pyoxigraph.Store = books.source.store  # type: ignore[attr-defined]
    cases, rounds = [case(seed, schema) for seed in SEEDS], []
    for each in cases:
        if books.source.index_file:
            books.source.index_file.unlink(missing_ok=True)
        baseline = seconds(lambda each=each: list(store.query(each.baseline)))
        rounds.append((baseline, _rank(Catalogue(books.source), each)))
    everything = (f"let x{n} = {p} prefer x{n}: {' > '.join(v)}" for n, (p, v) in enumerate(schema.values.items()))
    books.rank(cpsparql.parse(f"rank ?item where {{ {schema.where} }} {' '.join(everything)}"))
    baseline, first = map(median, zip(*rounds, strict=True))
    return baseline, first, median(_rank(books, case(seed, schema)) for seed in range(SEEDS[0], SEEDS[0] + 50))


def _memory(books: Catalogue) -> int:
    theory = cpsparql.parse(case(SEEDS[0]).prefs)
    tracemalloc.start()
    Catalogue(books.source).rank(theory)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _prefs(seed: int) -> Path:
    return written(f"case-{seed}.prefs", lambda: [case(seed).prefs])


def _commands() -> Iterator[Figure]:
    folder, rounds = stored(catalogue(SIZES[-1])), []
    for seed in SEEDS[:3]:
        (folder / INDEX).unlink(missing_ok=True)
        ours = process(CPSPARQL, "query", _prefs(seed), "--store", folder)
        rounds.append(
            medians(process(sys.executable, "-c", BARE_ON_STORE, folder, case(seed).baseline), ours, ours, repeats=1)
        )
    bare, first, again = map(median, zip(*rounds, strict=True))
    yield Figure("`query --store`, 1,000,000 items", first, bare, 2)
    yield Figure("`query --store`, 1,000,000 items, values asked for before", again, bare, 10)
    data, seed = catalogue(100_000), SEEDS[0]
    bare_script = process(sys.executable, "-c", _LOAD, data, case(seed).baseline)
    yield Figure(
        "`query --data`, 100,000 items",
        *medians(process(CPSPARQL, "query", _prefs(seed), "--data", data), bare_script),
        1,
    )


def run() -> Iterator[Figure]:
    times: dict[str, dict[int, tuple[float, float, float]]] = {"in memory": {}, "on disk": {}}
    for size in (0, *SIZES):
        data, name = (catalogue(size), f"{size:,} items") if size else (FILMS, "films")
        for place, source in (("in memory", data), ("on disk", stored(data))):
            with cpsparql.connect(source) as books:
                baseline, first, warm = times[place][size] = _library(books, GENERATED if size else film_schema(books))
                yield Figure(f"First ranking, {name} {place}", first, baseline, 2)
                yield Figure(f"New theory, {name} {place}", warm, baseline, 100, 0.1 if size == SIZES[-1] else None)
                if size == SIZES[-1] and place == "in memory":
                    yield Figure(f"Peak memory for an item, {name}", _memory(books) / size, under=300, unit="B")
            del books
    for place, by_size in times.items():
        for column, name in ((1, "first ranking"), (2, "new theory")):
            growth = max(by_size[10 * size][column] / by_size[size][column] for size in SIZES[:-1])
            yield Figure(f"Cost of ten times the items, {name} {place}", growth, under=12, unit="×")
    plot(SIZES, times)
    yield from _commands()
