"""The rows to rank: the items that meet the requirements, once in each of their groups."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from heapq import nsmallest
from typing import NamedTuple

import numpy as np

from cpsparql.ranking.arrays import Bools, Ints, spread, starts_of
from cpsparql.ranking.lists import Bitmap, Lists, Pairs
from cpsparql.ranking.vocabulary import Vocabulary
from cpsparql.sources.table import sort_key
from cpsparql.sparql.algebra import Element, Select, Values
from cpsparql.sparql.matching import Match, Matcher
from cpsparql.sparql.printer import print_query
from cpsparql.theory.patterns import Path, Pattern
from cpsparql.theory.terms import Term

Asked = Sequence[tuple[Path | Pattern, Sequence[Match]]]
_FEW_ROWS = 200
_ROWS_AT_ONCE = 50_000


class Grouping(NamedTuple):
    items: Ints  # for each row, its item's number in the vocabulary
    of: Ints  # for each row, its group; groups are numbered in the order of their text


def text_order(cells: Sequence[str], count: int | None = None) -> Ints:
    """For each cell, its place among them by IRI or text. Past the first `count`, all may share a place."""
    keys = [cell[1:-1] if cell[:2] == "<h" and "\t" not in cell else _row_key(cell) for cell in cells]
    order = nsmallest(len(cells) if count is None else count, range(len(cells)), key=keys.__getitem__)
    places = np.full(len(cells), len(order), np.int32)
    places[order] = np.arange(len(order))
    return places


def _row_key(cells: str) -> str:
    return "\0\0\0".join(map(sort_key, cells.split("\t")))


class Items:
    def __init__(self, lists: Lists, matcher: Matcher, asked: Asked, only: Sequence[Term] | None = None) -> None:
        """Reads the items, and in the same go the lists that are asked for. With `only`, just of these items."""
        self.lists, self.matcher, self._asked = lists, matcher, asked
        self._only: list[Element] = [] if only is None else [Values([matcher.item], [[term] for term in only])]
        queries = [
            Select(matcher.keys, [*self._only, *where], distinct=lists.source.remote) for where in matcher.alternatives
        ]
        self.key = "".join(map(print_query, queries))
        wanted = [self.query(source, match) for source, matches in asked for match in matches]
        bitmaps = lists.bitmaps([*queries, *wanted], small=only is not None)
        self._all, self._bitmaps = _union(bitmaps[: len(queries)]), bitmaps[len(queries) :]
        self._count = int(np.bitwise_count(self._all).sum())
        whole, rest = divmod(self._count, 8)
        # Items are read first, so as a rule they have the first numbers, and a row is its item's number.
        self._leading = bool((self._all[:whole] == 255).all() and (not rest or self._all[whole] == (1 << rest) - 1))

    def __len__(self) -> int:
        return self._count

    @cached_property
    def numbers(self) -> Ints:
        """For each row, its number in the vocabulary."""
        return np.flatnonzero(np.unpackbits(self._all, bitorder="little").view(np.bool_))

    @cached_property
    def grouping(self) -> Grouping:
        def read() -> Grouping:
            vocabulary, groups = self.lists.vocabulary, Vocabulary()
            items, of = np.empty((2, len(self)), np.int32)
            for start in range(0, len(self), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                parts = [cell.rpartition("\t") for cell in vocabulary.cells(self.numbers[rows])]
                of[rows] = groups.number([part[0] for part in parts])
                items[rows] = vocabulary.number([part[2] for part in parts])
            return Grouping(items, text_order(groups.all_cells)[of])

        if not self.matcher.groups:
            return Grouping(self.numbers, np.zeros(len(self), np.int32))
        return Grouping(*self.lists.keep("groups " + self.key, read))

    def _row_cells(self, rows: Ints) -> list[str]:
        return self.lists.vocabulary.cells(rows if self._leading else self.numbers[rows])

    def cells(self, rows: Ints) -> list[str]:
        return self.lists.vocabulary.cells(self.grouping.items[rows]) if self.matcher.groups else self._row_cells(rows)

    def text_order(self, rows: Ints, count: int | None = None) -> Ints:
        """Numbers in the order of the rows' items, at least for the first `count`.

        The order of all the items is worked out, and kept, once single requests have cost as much.
        """
        key = "text order " + self.key
        if len(rows) > _FEW_ROWS and not self.lists.recall(key):
            self.lists.spent[key] += len(rows) * (4 if count is None else 1)
        if len(rows) <= _FEW_ROWS or (self.lists.spent[key] <= 2 * len(self) and not self.lists.recall(key)):
            return self._order_of(rows, count)
        return self.lists.keep(key, lambda: (self._order_of(np.arange(len(self)), None),))[0][rows]

    def _order_of(self, rows: Ints, count: int | None) -> Ints:
        if count is None or len(rows) <= max(_ROWS_AT_ONCE, 8 * count) or 2 * count > _ROWS_AT_ONCE:
            return text_order(self.cells(rows), count)
        # A part at a time, to save memory; only the first of each part can be among the first of all.
        parts = np.array_split(rows, -(-len(rows) // _ROWS_AT_ONCE))
        first = np.concatenate([text_order(self.cells(part), count) for part in parts]) < count
        places = np.full(len(rows), count, np.int32)
        places[first] = text_order(self.cells(rows[first]), count)
        return places

    def key_columns(self, rows: Ints) -> list[list[str]]:
        """The cells of the groups' variables and of the item."""
        cells = self._row_cells(rows)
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

    def flags(self) -> list[Bools]:
        """For each of those asked, the rows for which one of its matches holds."""
        bitmaps, flags = iter(self._bitmaps), []
        for _source, matches in self._asked:
            found = [self._rows_in(next(bitmaps), match) for match in matches]
            flags.append(found[0] if len(found) == 1 else np.logical_or.reduce(found))
        return flags

    def _rows_in(self, bitmap: Bitmap, match: Match) -> Bools:
        if self._leading and (match.dependent or not self.matcher.groups):
            return _unpacked(bitmap, len(self))
        terms = self._terms(match)  # This may number further terms.
        return _unpacked(bitmap, len(self.lists.vocabulary)).take(terms)

    def values_query(self, source: Path | Pattern) -> Select:
        return self.query(source, self.matcher.values(source), values=True)

    def pairs(self, source: Path | Pattern) -> Pairs:
        return self.lists.pairs(self.values_query(source))

    def values(self, source: Path | Pattern) -> tuple[Ints, Ints, Pairs]:
        """Each value of each row: the row (in order), and the value's place in the cells of the pairs."""
        terms, pairs = self._terms(self.matcher.values(source)), self.pairs(source)
        starts = starts_of(np.bincount(pairs.terms, minlength=len(self.lists.vocabulary)))
        rows, places = spread(starts, terms)
        return rows, pairs.values[np.argsort(pairs.terms, kind="stable")][places], pairs


def _union(bitmaps: Sequence[Bitmap]) -> Bitmap:
    total = np.zeros(max(map(len, bitmaps)), np.uint8)
    for bitmap in bitmaps:
        total[: len(bitmap)] |= bitmap
    return total


def _unpacked(bitmap: Bitmap, size: int) -> Bools:
    present = np.unpackbits(bitmap, count=size, bitorder="little") if len(bitmap) else np.zeros(size, np.uint8)
    return present.view(np.bool_)
