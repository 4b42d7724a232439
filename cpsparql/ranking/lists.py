"""What has been read from a source: terms by number, and the answer to each pattern, kept while it is true."""

from __future__ import annotations

from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpsparql.ranking.arrays import Arrays, Ints
from cpsparql.ranking.vocabulary import Texts, Vocabulary
from cpsparql.sources.source import Source
from cpsparql.sources.table import Table
from cpsparql.sparql.algebra import Select, Triple
from cpsparql.sparql.printer import print_query
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import SourceError
from cpsparql.theory.patterns import Var
from cpsparql.theory.terms import Iri

if TYPE_CHECKING:
    from cpsparql.ranking.index import Index

Bitmap = NDArray[np.uint8]  # bit n, least first, says whether term n is in the list
_NONE: Ints = np.zeros(0, np.int32)


class Pairs(NamedTuple):
    """Terms with their values."""

    terms: Ints
    values: Ints  # places in `cells`
    cells: Texts


def joined(columns: Sequence[list[str]]) -> list[str]:
    """One cell for each row. No cell has a tab."""
    return columns[0] if len(columns) == 1 else list(map("\t".join, zip(*columns, strict=True)))


def _key(query: Select) -> str:
    """Most lists are of one triple, for which printing the query would cost more than unpacking its answer."""
    match query.where:
        case [Triple(Var() as item, Iri(predicate), Iri(value))] if [item] == query.columns:
            return f"{predicate} {value}"
    return print_query(query)


def _size(arrays: Arrays) -> int:
    return 1_000 + sum(array.nbytes for array in arrays)


class _Unreachable(Source):
    def __init__(self, remote: bool) -> None:
        self.remote = remote

    def run(self, query: str) -> Table:
        raise SourceError("a worker was not sent all the values that it needs")


class Lists:
    """A key is a text that says all on which its arrays depend, besides the data."""

    def __init__(self, source: Source, lasting: bool = False) -> None:
        """Only `lasting` lists serve more than one request."""
        self.source = source
        self.version = source.version() if lasting else None
        self._index: Index | None = None
        if self.version is not None and source.index_file:
            from cpsparql.ranking.index import Index

            self._index = Index(source.index_file, self.version)
        self.vocabulary = self._index.vocabulary if self._index else Vocabulary()
        self._pinned: dict[str, Arrays] = {}  # never let go
        self._gathering = False
        self.spent: Counter[str] = Counter()  # work done for want of a key's arrays
        self._kept: OrderedDict[str, Arrays] = OrderedDict()
        self._unsaved: set[str] = set()
        self._bytes = 0

    @property
    def current(self) -> bool:
        small = len(self.vocabulary) <= limits.KEPT_TERMS
        return small and self.version is not None and self.version == self.source.version()

    def recall(self, key: str) -> Arrays | None:
        arrays = self._kept.get(key) or self._pinned.get(key) or (self._index and self._index.get(key))
        return self._hold(key, arrays) if arrays else None

    def keep(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        return self.recall(key) or self._add(key, compute())

    def _add(self, key: str, arrays: Arrays) -> Arrays:
        self._unsaved.add(key)
        return self._hold(key, arrays)

    def _hold(self, key: str, arrays: Arrays) -> Arrays:
        """Those unused longest make room."""
        if self._gathering:
            self._pinned[key] = arrays
        if key in self._kept:
            self._kept.move_to_end(key)
            return arrays
        self._kept[key] = arrays
        self._bytes += _size(arrays)
        while self._bytes > limits.KEPT_BYTES and len(self._kept) > 1:
            oldest, dropped = self._kept.popitem(last=False)
            self._bytes -= _size(dropped)
            self._unsaved.discard(oldest)
        return arrays

    @contextmanager
    def gathering(self) -> Iterator[Lists]:
        """Yields lists that come to hold all that is used here meanwhile, and can be sent to another process."""
        gathered = Lists(_Unreachable(self.source.remote))
        gathered.vocabulary, self._pinned, self._gathering = self.vocabulary, gathered._pinned, True
        try:
            yield gathered
        finally:
            self._pinned, self._gathering = {}, False

    def save(self) -> None:
        if self._index and self._unsaved:
            self._index.put({key: arrays for key, arrays in self._kept.items() if key in self._unsaved})
        self._unsaved.clear()

    def bitmaps(self, queries: Sequence[Select], small: bool = False) -> list[Bitmap]:
        """For each query, the set of its rows."""
        texts = list(map(_key, queries))
        found: dict[str, Any] = {text: self.recall(text) for text in texts}
        missing = {text: query for text, query in zip(texts, queries, strict=True) if not found[text]}
        parts: list[Ints] = [_NONE]

        def take(table: Table) -> None:
            parts.append(self.vocabulary.number(joined(table.columns)))

        for text, _ in zip(missing, self.source.scan_each(list(missing.values()), take, small), strict=True):
            present = np.zeros(len(self.vocabulary), np.bool_)
            while parts:
                present[parts.pop()] = True
            found[text] = self._add(text, (np.packbits(present, bitorder="little"),))
        return [found[text][0] for text in texts]

    def pairs(self, query: Select) -> Pairs:
        """The query's last column, for the terms that its others name."""

        def read() -> Arrays:
            terms, values, distinct = [_NONE], [_NONE], Vocabulary()

            def take(table: Table) -> None:
                terms.append(self.vocabulary.number(joined(table.columns[:-1])))
                values.append(distinct.number(table.columns[-1]))

            self.source.scan(query, take)
            return np.concatenate(terms), np.concatenate(values), *distinct.packed().arrays

        terms, values, *cells = self.keep("pairs " + print_query(query), read)
        return Pairs(terms, values, Texts(*cells))
