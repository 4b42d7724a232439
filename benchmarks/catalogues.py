"""Generated catalogues, random theories, and the query that a user would write by hand."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import cpsparql
from benchmarks.figures import WORK
from cpsparql.catalogue import Catalogue

EX = "http://example.org/"
_VALUES = 200  # of each property, drawn by Zipf's law
_COUNTS = (0.1, 0.6, 0.2, 0.1)  # the chances of 0, 1, 2 and 3 values
_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
_LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"


@dataclass(frozen=True)
class Schema:
    """What theories may speak of."""

    where: str
    values: Mapping[str, Sequence[str]]  # for each property, its commonest values


GENERATED = Schema(f"?item a <{EX}Item>", {f"<{EX}p{p}>": [f"<{EX}v{p}_{v}>" for v in range(8)] for p in range(8)})


def film_schema(films: Catalogue) -> Schema:
    """Genre, country, language, director, cast, source, series and place of filming."""
    wdt = "http://www.wikidata.org/prop/direct/"
    query = "SELECT ?v {{ ?item {} ?v }} GROUP BY ?v ORDER BY DESC(COUNT(*)) ?v LIMIT 8"
    properties = (f"<{wdt}P{number}>" for number in (136, 495, 364, 57, 161, 144, 179, 915))
    return Schema(f"?item <{wdt}P345> ?id", {p: films.run(query.format(p)).columns[0] for p in properties})


def stored(data: Path) -> Path:
    """A store on disk with the file's triples."""
    folder = WORK / f"store-{data.name.partition('.')[0]}"
    if not folder.exists():
        cpsparql.load_store(data, folder.with_suffix(".part"))
        folder.with_suffix(".part").rename(folder)
    return folder


def written(name: str, lines: Callable[[], Iterable[str]]) -> Path:
    """The file, made from a function that yields its lines unless an earlier run has made it."""
    path = WORK / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".part").open("w") as file:
            file.writelines(lines())
        path.with_suffix(".part").rename(path)
    return path


def item_names(size: int) -> list[str]:
    """The items' IRIs, in no order."""
    return [f"<{EX}item/Work_{number}>" for number in np.random.default_rng(0).permutation(size).tolist()]


def catalogue(size: int) -> Path:
    """N-Triples: a type, a label, one of size / 20 authors, and 0 to 3 skewed values of each of 8 properties."""

    def lines() -> Iterator[str]:
        rng, weights = np.random.default_rng(size), 1 / np.arange(1, _VALUES + 1)
        counts = rng.choice(4, (size, 8), p=_COUNTS).tolist()
        values = iter(rng.choice(_VALUES, size * 24, p=weights / weights.sum()).tolist())
        for number, item in enumerate(item_names(size)):
            yield f'{item} {_TYPE} <{EX}Item> .\n{item} {_LABEL} "Work {number}"@en .\n'
            yield f"{item} <{EX}author> <{EX}author/{number % (size // 20)}> .\n"
            for p, count in enumerate(counts[number]):
                yield from (f"{item} <{EX}p{p}> <{EX}v{p}_{next(values)}> .\n" for _ in range(count))

    return written(f"catalogue-{size}.nt", lines)


@dataclass(frozen=True)
class Case:
    prefs: str
    baseline: str  # BIND(EXISTS) for the first value of each variable, and ORDER BY … LIMIT 10


def case(seed: int, schema: Schema = GENERATED, variables: int = 8, statements: int = 10) -> Case:
    """Conditions name earlier variables and `irrespective of` later ones, so the theory is cuc-acyclic."""
    rng = random.Random(seed)
    properties = rng.sample(list(schema.values) * -(-variables // len(schema.values)), variables)
    values = [rng.sample(schema.values[p], rng.randint(2, 3)) for p in properties]
    lines = [f"rank ?item where {{ {schema.where} }}", *(f"let x{n} = {p}" for n, p in enumerate(properties))]
    counts = [1] * variables
    while sum(counts) < statements:
        counts[rng.choice([n for n in range(1, variables) if counts[n] < 3])] += 1
    for n, count in enumerate(counts):
        parent = rng.randrange(n) if count > 1 or (n and rng.random() < 0.3) else None
        for k in range(count):
            given = "" if parent is None else f"given x{parent} = {[*values[parent], 'other'][k]} "
            chain = " > ".join(rng.sample(values[n], len(values[n])) if k else values[n])
            later = rng.sample(range(n + 1, variables), min(variables - n - 1, rng.choice([0, 0, 1, 2])))
            irrespective = f" irrespective of {', '.join(f'x{m}' for m in later)}" if later else ""
            lines.append(f"{given}prefer x{n}: {chain}{irrespective}")
    binds = (f"BIND(EXISTS {{ ?item {p} {values[n][0]} }} AS ?x{n})" for n, p in enumerate(properties))
    order = " ".join(f"DESC(?x{n})" for n in range(variables))
    baseline = f"SELECT ?item WHERE {{ {schema.where} {' '.join(binds)} }} ORDER BY {order} LIMIT 10"
    return Case("\n".join(lines) + "\n", baseline)
