"""What has been read from a source: terms by number, and the answer to each pattern, kept while it is true."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from cpsparql.ranking.arrays import Ints
from cpsparql.sources.source import Source
from cpsparql.sources.table import Table, decode
from cpsparql.sparql.algebra import Select
from cpsparql.sparql.printer import print_query
from cpsparql.theory.quantities import Quantity, quantity

_KEPT_BYTES = 256 << 20


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T", bound=Sized)
Bitmap = NDArray[np.uint8]  # bit n, least first, says whether term n is in the list


class Vocabulary:
    """Numbers cells in the order in which they are first seen."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._cells: list[str] = []

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, cells: Sequence[str]) -> Ints:
        return np.fromiter(map(self._numbers.__getitem__, cells), np.int32, len(cells))

    @property
    def all_cells(self) -> list[str]:
        if len(self._cells) < len(self._numbers):
            self._cells = list(self._numbers)
        return self._cells

    def cells(self, numbers: Ints) -> list[str]:
        return list(map(self.all_cells.__getitem__, numbers.tolist()))


@dataclass(frozen=True)
class Pairs:
    """Terms with their values."""

    terms: Ints
    values: Ints  # places in `cells`
    cells: list[str]

    @property
    def nbytes(self) -> int:
        return self.terms.nbytes + self.values.nbytes + 100 * len(self.cells)

    @cached_property
    def quantities(self) -> list[Quantity | None]:
        return [quantity(decode(cell)) if cell else None for cell in self.cells]


def joined(columns: Sequence[list[str]]) -> list[str]:
    """One cell for each row. No cell has a tab."""
    return columns[0] if len(columns) == 1 else list(map("\t".join, zip(*columns, strict=True)))


class Lists:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.version = source.version()
        self.vocabulary = Vocabulary()
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self._bytes = 0

    @property
    def current(self) -> bool:
        return self.version is not None and self.version == self.source.version()

    def has(self, key: Hashable) -> bool:
        return key in self._kept

    def keep(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The kept result, or a new one, for which those unused longest make room."""
        if key not in self._kept:
            self._kept[key] = result = compute()
            self._bytes += result.nbytes
            while self._bytes > _KEPT_BYTES and len(self._kept) > 1:
                self._bytes -= self._kept.popitem(last=False)[1].nbytes
        kept: T = self._recall(key)
        return kept

    def _recall(self, key: Hashable) -> Any:
        self._kept.move_to_end(key)
        return self._kept[key]

    def bitmaps(self, queries: Sequence[Select], small: bool = False) -> list[Bitmap]:
        """For each query, the set of its rows."""
        texts = [print_query(query) for query in queries]
        found = {text: self._recall(text) for text in texts if self.has(text)}
        missing = {text: query for text, query in zip(texts, queries, strict=True) if text not in found}
        for text, table in zip(missing, self.source.select_each(list(missing.values()), small), strict=True):
            found[text] = self.keep(text, lambda table=table: self._bitmap(table))  # type: ignore[misc]
        return [found[text] for text in texts]

    def _bitmap(self, table: Table) -> Bitmap:
        numbers = self.vocabulary.number(joined(table.columns))
        present = np.zeros(len(self.vocabulary), np.bool_)
        present[numbers] = True
        return np.packbits(present, bitorder="little")

    def pairs(self, query: Select) -> Pairs:
        """The query's last column, for the terms that its others name."""

        def read() -> Pairs:
            *keys, values = self.source.select(query).columns
            distinct = Vocabulary()
            return Pairs(self.vocabulary.number(joined(keys)), distinct.number(values), distinct.all_cells)

        return self.keep(("pairs", print_query(query)), read)
