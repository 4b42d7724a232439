"""Embedded Oxigraph: files read into memory, or a caller's own store."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice, repeat
from pathlib import Path
from typing import IO, Any, NamedTuple

from pyoxigraph import NamedNode, QueryResultsFormat, QuerySolutions, RdfFormat, Store

from cpsparql.sources.files import bases, read_into
from cpsparql.sources.skipping import OnSkipped
from cpsparql.sources.source import PLAN, Source, Taker
from cpsparql.sources.table import Table
from cpsparql.sparql.algebra import Select
from cpsparql.sparql.printer import print_query
from cpsparql.syntax.queries import names_its_graphs
from cpsparql.theory.diagnostics import SourceError

_PART_BYTES = 1 << 18
_THREADS = 4

Format = QueryResultsFormat | RdfFormat


class Dataset(NamedTuple):
    default: list[NamedNode]
    named: list[NamedNode]


def _parts(content: bytes) -> Iterator[Table]:
    """Serialising as TSV and splitting that is several times faster than iterating over solutions."""
    start = content.index(b"\n") + 1
    variables = content[:start].decode().replace("?", "").split()
    width = len(variables)
    while True:
        end = content.find(b"\n", start + _PART_BYTES) + 1 or len(content)
        text = content[start:end].decode()
        cells = (text.replace("\t", "\n") if width > 1 else text).split("\n")
        yield Table(variables, [cells[n:-1:width] for n in range(width)])
        if (start := end) == len(content):
            return


def _has_named_graphs(store: Store) -> bool:
    return next(store.named_graphs(), None) is not None


class OxigraphSource(Source):
    """All the store's graphs, as one."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def _current(self) -> Store:
        return self.store

    def _needs_union(self, store: Store, query: str) -> bool:
        """Oxigraph's union would override a query's own FROM."""
        return _has_named_graphs(store) and not names_its_graphs(query)

    def _answer(self, store: Store, query: str) -> bytes:
        PLAN.info("%s", query)
        try:
            solutions = store.query(query, use_default_graph_as_union=self._needs_union(store, query))
            try:
                if not isinstance(solutions, QuerySolutions):
                    raise SourceError("only a SELECT query can be run")
                return solutions.serialize(format=QueryResultsFormat.TSV) or b"\n"
            finally:
                del solutions  # A traceback would carry it to another thread, where Oxigraph forbids it.
        except (SyntaxError, OSError, RuntimeError, ValueError) as error:
            raise self._failure(error) from None

    def export(self, query: str, form: Format, output: IO[bytes], dataset: Dataset | None = None) -> None:
        """Write the answer to a query of any form. The `dataset` replaces the query's own."""
        PLAN.info("%s", query)
        store = self._current()
        graphs: dict[str, Any] = {"use_default_graph_as_union": self._needs_union(store, query)}
        if dataset:
            graphs = {"default_graph": dataset.default, "named_graphs": dataset.named}
        try:
            store.query(query, **graphs).serialize(output, form)  # type: ignore[arg-type]
        except (SyntaxError, OSError, RuntimeError, ValueError) as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> SourceError:
        return SourceError(f"Oxigraph cannot run the query: {error}")

    def run(self, query: str) -> Table:
        parts = _parts(self._answer(self._current(), query))
        table = next(parts)
        for part in parts:
            for column, more in zip(table.columns, part.columns, strict=True):
                column += more
        return table

    def scan(self, query: Select, take: Taker) -> None:
        for part in _parts(self._answer(self._current(), print_query(query))):
            take(part)

    def scan_each(self, queries: Sequence[Select], take: Taker, small: bool = False) -> Iterator[None]:
        """Oxigraph lets go of the interpreter while it works, so a few queries run ahead on other cores."""
        if small or len(queries) < 2:
            yield from map(self.scan, queries, repeat(take))
            return
        from concurrent.futures import ThreadPoolExecutor

        store, threads = self._current(), min(_THREADS, os.cpu_count() or 1)
        pool = ThreadPoolExecutor(threads)
        try:
            started = (pool.submit(self._answer, store, print_query(query)) for query in queries)
            ahead = deque(islice(started, 4 * threads))
            while ahead:
                for part in _parts(ahead.popleft().result()):
                    take(part)
                ahead.extend(islice(started, 1))
                yield
        finally:
            pool.shutdown(cancel_futures=True)


def _already_told(_: Warning) -> None:
    """The process that first read the files has said what it skipped."""


class FileSource(OxigraphSource):
    """The files as they were when they were read."""

    def __init__(self, paths: Iterable[Path], on_skipped: OnSkipped = None, anonymous: bool = False) -> None:
        super().__init__(Store())
        self.paths, self._skipping, self._anonymous = list(paths), bool(on_skipped), anonymous
        for path, base in zip(self.paths, bases(self.paths, anonymous), strict=True):
            read_into(self.store, path, base, on_skipped)
        nothing = next(iter(self.store), None) is None
        self.empty = [path for path in self.paths if nothing or (path.is_file() and not path.stat().st_size)]
        if _has_named_graphs(self.store):  # Oxigraph's union gives a triple once for each graph that has it.
            self.store.update("INSERT { ?s ?p ?o } WHERE { GRAPH ?g { ?s ?p ?o } }")

    def __reduce__(self) -> tuple[object, ...]:
        return FileSource, (self.paths, _already_told if self._skipping else None, self._anonymous)

    def _needs_union(self, store: Store, query: str) -> bool:
        return False

    def version(self) -> Hashable:
        return 0
