"""Embedded Oxigraph: files read into memory, or a caller's own store."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from pathlib import Path

from pyoxigraph import DefaultGraph, QueryResultsFormat, QuerySolutions, Store

from cpsparql.sources.files import read_into
from cpsparql.sources.source import PLAN, Source
from cpsparql.sources.table import Table
from cpsparql.theory.diagnostics import SourceError


class OxigraphSource(Source):
    """All the store's graphs, as one."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def run(self, query: str) -> Table:
        PLAN.info("%s", query)
        try:
            named = list(self.store.named_graphs())
            solutions = self.store.query(query, default_graph=[DefaultGraph(), *named] if named else None)
            if not isinstance(solutions, QuerySolutions):
                raise SourceError("only a SELECT query can be run")
            # Serialising in Rust and splitting is several times faster than iterating over solutions.
            text = (solutions.serialize(format=QueryResultsFormat.TSV) or b"").decode()
        except (SyntaxError, OSError, RuntimeError, ValueError) as error:
            raise SourceError(f"Oxigraph cannot run the query: {error}") from None
        head, _, body = text.partition("\n")
        variables = head.replace("?", "").split()
        cells = (body.replace("\t", "\n") if len(variables) > 1 else body).split("\n")
        cells.pop()
        return Table(variables, [cells[n :: len(variables)] for n in range(len(variables))])


class FileSource(OxigraphSource):
    """The files as they were when they were read."""

    def __init__(self, paths: Iterable[Path]) -> None:
        super().__init__(Store())
        for path in paths:
            read_into(self.store, path)

    def version(self) -> Hashable:
        return 0
