"""The rows to rank: the items that meet the requirements, once in each of their groups."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpsparql.ranking.arrays import Bools, Ints, spread, starts_of
from cpsparql.ranking.lists import Bitmap, Lists, Pairs, Vocabulary
from cpsparql.sources.table import sort_key
from cpsparql.sparql.algebra import Element, Select, Values
from cpsparql.sparql.matching import Match, Matcher
from cpsparql.sparql.printer import print_query
from cpsparql.theory.patterns import Path, Pattern
from cpsparql.theory.terms import Term


@dataclass(frozen=True)
class Grouping:
    items: Ints  # for each row, its item's number in the vocabulary
    of: Ints  # for each row, its group; groups are numbered in the order of their text

    @property
    def nbytes(self) -> int:
        return self.items.nbytes + self.of.nbytes


def text_order(cells: Sequence[str]) -> Ints:
    """For each cell, its place among them by IRI or text."""
    keys = [cell[1:-1] if cell[:2] == "<h" and "\t" not in cell else _row_key(cell) for cell in cells]
    places = np.empty(len(cells), np.intp)
    places[sorted(range(len(cells)), key=keys.__getitem__)] = np.arange(len(cells))
    return places


def _row_key(cells: str) -> str:
    return "\0\0\0".join(map(sort_key, cells.split("\t")))


class Items:
    def __init__(self, lists: Lists, matcher: Matcher, only: Sequence[Term] | None = None) -> None:
        """With `only`, just these items are read."""
        self.lists, self.matcher = lists, matcher
        self._few = only is not None
        self._only: list[Element] = [] if only is None else [Values([matcher.item], [[term] for term in only])]
        queries = [
            Select(matcher.keys, [*self._only, *where], distinct=lists.source.remote) for where in matcher.alternatives
        ]
        self.key: Hashable = tuple(map(print_query, queries))
        self.numbers = lists.keep(("items", self.key), lambda: _union(lists.bitmaps(queries, self._few)))
        self._leading = not len(self.numbers) or self.numbers[-1] == len(self.numbers) - 1

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def grouping(self) -> Grouping:
        def read() -> Grouping:
            vocabulary, groups = self.lists.vocabulary, Vocabulary()
            parts = [cell.rpartition("\t") for cell in vocabulary.cells(self.numbers)]
            of = groups.number([part[0] for part in parts])
            return Grouping(vocabulary.number([part[2] for part in parts]), text_order(groups.all_cells)[of])

        if not self.matcher.groups:
            return Grouping(self.numbers, np.zeros(len(self), np.intp))
        return self.lists.keep(("groups", self.key), read)

    def cells(self, rows: Ints) -> list[str]:
        return self.lists.vocabulary.cells(self.grouping.items[rows] if self.matcher.groups else self.numbers[rows])

    def text_order(self, rows: Ints) -> Ints:
        """Numbers in the order of the rows' items. The order of all is worked out once it is worth keeping."""
        key = "text order", self.key
        if len(rows) * 4 < len(self) and not self.lists.has(key):
            return text_order(self.cells(rows))
        return self.lists.keep(key, lambda: text_order(self.cells(np.arange(len(self)))))[rows]

    def key_columns(self, rows: Ints) -> list[list[str]]:
        """The cells of the groups' variables and of the item."""
        cells = self.lists.vocabulary.cells(self.numbers[rows])
        if not self.matcher.groups:
            return [cells]
        split = [cell.split("\t") for cell in cells]
        return [[row[n] for row in split] for n in range(len(self.matcher.keys))]

    def query(self, source: Path | Pattern, match: Match, values: bool = False) -> Select:
        """A store at hand gives the whole list, which then serves any requirements."""
        matcher, remote = self.matcher, self.lists.source.remote
        joined = match.dependent or (remote and not self._only and not matcher.implies_requirements(source))
        columns = [*(matcher.keys if match.dependent else [matcher.item]), *([matcher.value] * values)]
        return Select(
            columns,
            [*self._only, *(matcher.requirements if joined else ()), *match.elements],
            distinct=remote,
        )

    def _terms(self, match: Match) -> Ints:
        return self.grouping.items if self.matcher.groups and not match.dependent else self.numbers

    def flags(self, asked: Sequence[tuple[Path | Pattern, Sequence[Match]]]) -> list[Bools]:
        """For each of those asked, the rows for which one of its matches holds."""
        if self.matcher.groups:
            _ = self.grouping  # Its items are numbered before the lists are sized.
        bitmaps = iter(
            self.lists.bitmaps([self.query(source, match) for source, matches in asked for match in matches], self._few)
        )
        flags = []
        for _source, matches in asked:
            found = [self._rows_in(next(bitmaps), self._terms(match)) for match in matches]
            flags.append(found[0] if len(found) == 1 else np.logical_or.reduce(found))
        return flags

    def _rows_in(self, bitmap: Bitmap, terms: Ints) -> Bools:
        leading = self._leading and terms is self.numbers
        size = len(terms) if leading else len(self.lists.vocabulary)
        present = np.unpackbits(bitmap, count=size, bitorder="little") if len(bitmap) else np.zeros(size, np.uint8)
        return (present if leading else present[terms]).view(np.bool_)

    def values(self, source: Path | Pattern) -> tuple[Ints, Ints, Pairs]:
        """Each value of each row: the row (in order), and the value's place in the cells of the pairs."""
        match = self.matcher.values(source)
        terms = self._terms(match)
        pairs = self.lists.pairs(self.query(source, match, values=True))
        starts = starts_of(np.bincount(pairs.terms, minlength=len(self.lists.vocabulary)))
        rows, places = spread(starts, terms)
        return rows, pairs.values[np.argsort(pairs.terms, kind="stable")][places], pairs


def _union(bitmaps: Sequence[Bitmap]) -> Ints:
    total = np.zeros(max(map(len, bitmaps)), np.uint8)
    for bitmap in bitmaps:
        total[: len(bitmap)] |= bitmap
    return np.flatnonzero(np.unpackbits(total, bitorder="little").view(np.bool_))
