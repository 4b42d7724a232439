"""A caller's owlready2 world, with all that a reasoner has added to it."""

from __future__ import annotations

import io
import sqlite3
from collections.abc import Hashable
from typing import Any

from pyoxigraph import RdfFormat, Store

from cpsparql import resources
from cpsparql.sources.oxigraph import OxigraphSource
from cpsparql.theory.diagnostics import SourceError


class WorldSource(OxigraphSource):
    """A copy in Oxigraph, made anew whenever the world has changed. owlready2's own SPARQL is only a subset."""

    def __init__(self, world: Any) -> None:
        super().__init__(Store())
        self.world = world
        self._copied: Hashable = None

    def version(self) -> Hashable:
        """SQLite counts this connection's changes and others' commits. A rollback only ends a transaction."""
        database = self.world.graph.db
        try:
            return database.total_changes, database.in_transaction, database.execute("PRAGMA data_version").fetchone()
        except sqlite3.Error as error:
            raise SourceError(f"cannot read the owlready2 world: {error}") from None

    def _current(self) -> Store:
        if (version := self.version()) != self._copied:
            self.store, self._copied = self._copy(), version
        return self.store

    def _copy(self) -> Store:
        saved, store = io.BytesIO(), Store()
        try:
            self.world.save(saved, format="ntriples")
            # owlready2 escapes no carriage return, and checks no IRI.
            store.load(saved.getvalue().replace(b"\r", b"\\r"), RdfFormat.N_TRIPLES, lenient=True)
        except (SyntaxError, sqlite3.Error) as error:
            raise SourceError(f"cannot read the owlready2 world: {error}") from None
        store.update(resources.read("queries/owlready.ru"))
        return store
