"""Many users, and every other kind of request, on 100,000 items in a store whose values have been read."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

import cpsparql
from benchmarks.catalogues import EX, GENERATED, case, catalogue, stored, written
from benchmarks.figures import CPSPARQL, WORK, Figure, medians, process, seconds
from benchmarks.scale import BARE_ON_STORE
from cpsparql.sources.store import INDEX

SIZE, SEED = 100_000, 1000
FORMS = ("table", "csv", "tsv", "json", "xml")


def _many() -> Iterator[Figure]:
    (WORK / "users").mkdir(parents=True, exist_ok=True)
    for seed in range(SEED, SEED + 1000):
        written(f"users/{seed}.prefs", lambda seed=seed: [case(seed).prefs])
    books = cpsparql.connect(catalogue(SIZE))
    yield Figure("1,000 theories, library, nothing read", seconds(lambda: books.rank_many(WORK / "users")), under=10)
    folder = stored(catalogue(SIZE))
    (folder / INDEX).unlink(missing_ok=True)
    command = process(CPSPARQL, "query", WORK / "users", "--store", folder, "--format", "csv")
    yield Figure("1,000 theories, `query --store`, nothing read", seconds(command), under=10)


def _several_values() -> Figure:
    """No statement compares the three values, and the next variable's preference tells them apart."""
    lines = [f"let x{n} = <{EX}p{n}> in {{1, 2, 3}}" for n in range(12)]
    lines += [f"given x{n} = {v} prefer x{n + 1}: {v} > others" for n in range(11) for v in (1, 2, 3)]
    facts = (f"<{EX}item{item}> <{EX}p{n}> 1, 2, 3 .\n" for item in range(1000) for n in range(12))
    books, theory = cpsparql.connect(written("several.ttl", lambda: facts)), cpsparql.parse("\n".join(lines))
    return Figure("1,000 items with 3 values on each of 12 variables", seconds(lambda: books.rank(theory)), under=1)


def run() -> Iterator[Figure]:
    yield from _many()
    yield _several_values()
    folder, each = stored(catalogue(SIZE)), case(SEED)
    prefs = written(f"case-{SEED}.prefs", lambda: [each.prefs])
    grouped = re.sub("^.*", f"rank ?item per ?author where {{ ?item <{EX}author> ?author }}", each.prefs)
    per = written(f"case-{SEED}-per.prefs", lambda: [grouped])
    requests = {
        **{f"--limit 0 --format {form}": ("query", prefs, "--limit", 0, "--format", form) for form in FORMS},
        "per, top 3 of 5,000 groups": ("query", per, "--limit", 3, "--format", "csv"),
        "--levels --limit 0": ("query", prefs, "--levels", "--limit", 0, "--format", "csv"),
        "explain A B": ("explain", prefs, "Work 1", "Work 2"),
        "check": ("check", prefs),
        "suggest": ("suggest", "--where", GENERATED.where),
        "suggest --find": ("suggest", "--where", GENERATED.where, "--find", "v3_17"),
    }
    (bare,) = medians(process(sys.executable, "-c", BARE_ON_STORE, folder, each.baseline), repeats=3)
    for name, arguments in requests.items():
        yield Figure(f"`{name}`", *medians(process(CPSPARQL, *arguments, "--store", folder), repeats=3), bare)
