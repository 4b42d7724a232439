"""Embedded Oxigraph: files read into memory, or a caller's own store."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from pyoxigraph import DefaultGraph, QueryResultsFormat, QuerySolutions, Store

from cpsparql.sources.files import read_into
from cpsparql.sources.source import PLAN, Source, Taker
from cpsparql.sources.table import Table
from cpsparql.sparql.algebra import Select
from cpsparql.sparql.printer import print_query
from cpsparql.theory.diagnostics import SourceError

_PART_BYTES = 1 << 18


class _Rows:
    """A file for Oxigraph to write TSV to. That is several times faster than iterating over solutions."""

    def __init__(self, variables: list[str], take: Taker) -> None:
        self._variables, self._take = variables, take
        self._pending = bytearray()
        self._header = True

    def write(self, content: bytes) -> int:
        self._pending += content
        if len(self._pending) > _PART_BYTES and b"\n" in content:
            self.flush()
        return len(content)

    def flush(self) -> None:
        end, width = self._pending.rfind(b"\n") + 1, len(self._variables)
        if end:
            text = self._pending[:end].decode()
            del self._pending[:end]
            cells = (text.replace("\t", "\n") if width > 1 else text).split("\n")
            first, self._header = width * self._header, False
            self._take(Table(self._variables, [cells[first + n : -1 : width] for n in range(width)]))


class OxigraphSource(Source):
    """All the store's graphs, as one."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def _stream(self, query: str, take: Taker) -> None:
        PLAN.info("%s", query)
        try:
            named = list(self.store.named_graphs())
            solutions = self.store.query(query, default_graph=[DefaultGraph(), *named] if named else None)
            if not isinstance(solutions, QuerySolutions):
                raise SourceError("only a SELECT query can be run")
            rows = _Rows([variable.value for variable in solutions.variables], take)
            solutions.serialize(rows, QueryResultsFormat.TSV)  # type: ignore[arg-type]
            rows.flush()
        except (SyntaxError, OSError, RuntimeError, ValueError) as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> SourceError:
        return SourceError(f"Oxigraph cannot run the query: {error}")

    def run(self, query: str) -> Table:
        parts: list[Table] = []
        self._stream(query, parts.append)
        for part in parts[1:]:
            for column, more in zip(parts[0].columns, part.columns, strict=True):
                column += more
        return parts[0]

    def scan(self, query: Select, take: Taker) -> None:
        self._stream(print_query(query), take)

    def scan_each(self, queries: Sequence[Select], take: Taker, small: bool = False) -> Iterator[None]:
        for query in queries:
            self.scan(query, take)
            yield


class FileSource(OxigraphSource):
    """The files as they were when they were read."""

    def __init__(self, paths: Iterable[Path]) -> None:
        super().__init__(Store())
        for path in paths:
            read_into(self.store, path)

    def version(self) -> Hashable:
        return 0
