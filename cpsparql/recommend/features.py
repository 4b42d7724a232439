"""What the knowledge graph says about each item: a feature is a path and a value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from cpsparql.ranking.arrays import Bools, Ints
from cpsparql.ranking.labels import BATCH, LABELS, labels_of
from cpsparql.ranking.lists import joined
from cpsparql.ranking.vocabulary import Vocabulary
from cpsparql.recommend.matrices import Dense, Matrix, column_sums, matrix, with_values
from cpsparql.sources.source import Source
from cpsparql.sources.table import Table, decode, encode, sendable
from cpsparql.sparql.algebra import Element, Filter, Select, Triple, Values, call
from cpsparql.syntax.prefs_reader import read_path
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, did_you_mean, listing
from cpsparql.theory.model import ITEM, VALUE
from cpsparql.theory.patterns import Path, Var, path_text
from cpsparql.theory.terms import PREFIXES, TYPE, Iri, Names

SETTINGS = ("all", "categorical", "ontological", "factual")
_ITEM, _PROPERTY, _VALUE = Var(ITEM), Var("property"), Var(VALUE)


def _iris(names: str) -> tuple[Iri, ...]:
    return tuple(Iri(PREFIXES[prefix] + local) for prefix, _, local in (name.partition(":") for name in names.split()))


_CATEGORICAL = _iris("dct:subject")
_ONTOLOGICAL = (*_CATEGORICAL, TYPE, *_iris("dbo:genre"))
NOISE = (
    *_iris("owl:sameAs dbo:thumbnail foaf:depiction foaf:isPrimaryTopicOf"),  # the thesis's list
    Iri("http://www.w3.org/ns/prov#wasDerivedFrom"),
    *LABELS,  # Texts describe an item, and no two share them.
    *_iris("rdfs:comment dbo:abstract"),
)


@dataclass(frozen=True)
class FeatureChoice:
    """Which features to read. `paths` take the place of a setting."""

    setting: str = "all"
    paths: Sequence[str] = ()
    hops: int = 1
    min_items: int = 1
    max_missing: float = 100.0  # percent of the items that may lack a feature
    option: str = field(default="--feature", repr=False, compare=False)  # what a message calls a faulty path

    def __post_init__(self) -> None:
        if self.setting not in SETTINGS:
            hint = did_you_mean(self.setting, SETTINGS, f"use {listing(SETTINGS, 'or')}")
            raise InputError(f"there is no feature setting `{self.setting}`", hint=hint)
        if self.paths and self.setting != "all":
            raise InputError("give a feature setting or paths, but not both")
        if self.hops not in (1, 2) or self.min_items < 1 or not 0 <= self.max_missing <= 100:
            raise InputError("hops are 1 or 2, the least number of items is from 1, and a percentage is 0 to 100")

    def keeps(self, counts: Dense, items: int) -> Bools:
        """Of features that so many of the items have."""
        return np.asarray((counts >= self.min_items) & (100 * (items - counts) <= self.max_missing * items))


@dataclass(frozen=True)
class Features:
    """Paths are SPARQL, values are cells, and both are in the order of their text on every source."""

    matrix: Matrix  # items by features, 0 or 1
    paths: Sequence[str]
    values: Sequence[str]
    labels: Sequence[str]  # of the values; empty for those that occur only once

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def described(self) -> Bools:
        """For each item, whether it has any feature."""
        return np.asarray(np.diff(self.matrix.indptr) > 0)

    @cached_property
    def by_path(self) -> tuple[list[str], Ints]:
        """The distinct paths, and each feature's place among them."""
        places = (paths := Vocabulary()).number(self.paths)
        return paths.all_cells, places

    def having(self, items: Ints | Bools) -> Matrix:
        """For each of the items, how many values it has along each distinct path."""
        paths, places = self.by_path
        return self.matrix[items] @ matrix(np.arange(len(self)), places, 1, (len(self), len(paths)))

    def of_rows(self, items: slice, choice: FeatureChoice) -> Features:
        """As if no other items had been read."""
        some = self.matrix[items]
        kept = np.flatnonzero(choice.keeps(column_sums(some), some.shape[0])).tolist()
        paths, values, labels = ([texts[n] for n in kept] for texts in (self.paths, self.values, self.labels))
        return Features(some[:, kept].sorted_indices(), paths, values, labels)


def fact_queries(
    cells: Sequence[str], path: Path | None, excluded: Sequence[Iri], inward: bool = False
) -> Iterator[Select]:
    """For each cell, its values along the path, or else its properties and values. `inward` has it as the object."""
    ends = (_VALUE, _ITEM) if inward else (_ITEM, _VALUE)
    where: list[Element] = [Triple(ends[0], path or _PROPERTY, ends[1])]
    where += [] if path else [Filter(call("!", call("IN", _PROPERTY, *excluded)))]
    for start in range(0, len(cells), BATCH):
        subjects = Values([_ITEM], [[decode(cell)] for cell in cells[start : start + BATCH]])
        yield Select([_ITEM, *[_PROPERTY] * (not path), _VALUE], [subjects, *where], distinct=True)


def _paths(choice: FeatureChoice) -> list[Path]:
    return [read_path(text, choice.option, PREFIXES) for text in choice.paths]


def unused_paths(choice: FeatureChoice, features: Features) -> list[str]:
    """The chosen paths that gave no feature, as a misspelled one does."""
    used, names = set(features.paths), Names(PREFIXES.items())
    return [text for text, path in zip(choice.paths, _paths(choice), strict=True) if path_text(path, names) not in used]


def _facts(source: Source, cells: Sequence[str], choice: FeatureChoice) -> tuple[Matrix, list[tuple[str, str]]]:
    """Of each of the distinct cells, by (path, value)."""
    chosen: Sequence[Path | None] = _paths(choice)
    chosen = chosen or {"categorical": _CATEGORICAL, "ontological": _ONTOLOGICAL}.get(choice.setting, [None])
    excluded = NOISE + _ONTOLOGICAL * (choice.setting == "factual")
    row_of, known, names = {cell: n for n, cell in enumerate(cells)}, Vocabulary(), Names(PREFIXES.items())
    rows: list[Ints] = [np.zeros(0, np.intp)]
    columns: list[Ints] = [np.zeros(0, np.intp)]
    for path in chosen:

        def take(table: Table, path: Path | None = path) -> None:
            properties = [path_text(path, names)] * len(table) if path else table.columns[1]
            rows.append(np.fromiter(map(row_of.__getitem__, table.columns[0]), np.intp, len(table)))
            columns.append(known.number(joined([properties, table.columns[-1]])))

        for _ in source.scan_each(list(fact_queries(list(filter(sendable, cells)), path, excluded)), take):
            limits.require(sum(map(len, rows)), limits.FEATURE_FACTS, "facts about the items", hint="choose fewer")
    pairs = [cell.partition("\t")[::2] for cell in known.all_cells]
    if chosen == [None]:
        spelled = {cell: path_text(Iri(cell[1:-1]), names) for cell in {path for path, _ in pairs}}
        pairs = [(spelled[path], value) for path, value in pairs]
    return matrix(np.concatenate(rows), np.concatenate(columns), 1, (len(cells), len(pairs))), pairs


def _second_hop(
    source: Source, first: Matrix, pairs: list[tuple[str, str]]
) -> Iterator[tuple[Matrix, list[tuple[str, str]]]]:
    """For each first path, the features that go one property further."""
    middles, by_path = Vocabulary(), dict[str, list[int]]()
    for number, (path, value) in enumerate(pairs):
        by_path.setdefault(path, []).extend([number] * (value[0] == "<"))
    places = {path: middles.number([pairs[n][1] for n in numbers]) for path, numbers in by_path.items()}
    second, further = _facts(source, middles.all_cells, FeatureChoice())
    steps = 0.0
    for path, numbers in by_path.items():
        left, right = first[:, numbers], second[places[path]]
        steps += float(column_sums(left) @ np.diff(right.indptr))
        limits.require(int(steps), limits.FEATURE_FACTS, "facts two hops from the items", hint="name paths instead")
        reached = left @ right
        used = np.unique(reached.indices)
        head = f"({path})" if "|" in path else path
        yield reached[:, used], [(f"{head}/{further[n][0]}", further[n][1]) for n in used.tolist()]


def read_features(source: Source, iris: Sequence[str], choice: FeatureChoice) -> Features:
    """For items with these IRIs. Several may share one, and an empty one has no features."""
    subjects = Vocabulary()
    rows = subjects.number([encode(Iri(iri)) if iri else "" for iri in iris])
    parts = [_facts(source, subjects.all_cells, choice)]
    parts += _second_hop(source, *parts[0]) if choice.hops == 2 else ()
    pairs = [pair for _, each in parts for pair in each]
    whole = with_values(sparse.hstack([each for each, _ in parts], format="csr"), 1)[rows]
    counts = column_sums(whole)
    common = choice.keeps(counts, len(rows))
    # A blank node's name changes from one answer to the next, and a path may be found twice.
    distinct = {pairs[n]: n for n in np.flatnonzero(common).tolist() if pairs[n][1][0] != "_"}
    kept = [distinct[pair] for pair in sorted(distinct)]
    found = whole[:, kept].sorted_indices()
    paths, values = [pairs[n][0] for n in kept], [pairs[n][1] for n in kept]
    terms = Vocabulary()
    shared = np.bincount(terms.number(values), counts[kept]) > 1
    labels = labels_of(source, terms.cells(np.flatnonzero(shared)))
    return Features(found, paths, values, [labels.get(value, "") for value in values])
