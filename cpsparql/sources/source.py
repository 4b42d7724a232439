"""What ranking needs from any store."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path

from cpsparql.sources.table import Table
from cpsparql.sparql.algebra import Select
from cpsparql.sparql.engines import Engine
from cpsparql.sparql.printer import print_query
from cpsparql.theory.diagnostics import SourceError

PLAN = logging.getLogger("cpsparql.plan")  # how a ranking is found, and each query
Taker = Callable[[Table], None]


class UnansweredError(SourceError):
    """The server is there, but gave no whole answer to this request. Another request may do better."""


class Source(ABC):
    progress: Callable[[int, int], None] | None = None  # is told the rows fetched, and of how many
    remote = False  # Rows are dear, so the requirements and the ranking should run where the data is.
    index_file: Path | None = None  # where lists may be saved for other processes

    @abstractmethod
    def run(self, query: str) -> Table:
        """The whole answer to a SELECT, or a SourceError."""

    def select(self, query: Select) -> Table:
        """The whole answer to a query of ours that has no order, however many rows that is."""
        return self.run(print_query(query))

    def sample(self, query: Select) -> Table:
        """Some of a query's rows, for a hint that may do without the rest."""
        return self.run(print_query(query))

    def select_each(self, queries: Sequence[Select], small: bool = False) -> Iterator[Table]:
        """`small` says that the answers have few rows, so that a round trip is the main cost."""
        return map(self.select, queries)

    def scan(self, query: Select, take: Taker) -> None:
        """As `select`, but the answer may come in parts, so that its cells need not all be held at once."""
        take(self.select(query))

    def scan_each(self, queries: Sequence[Select], take: Taker, small: bool = False) -> Iterator[None]:
        """Yields once each query's answer has been taken."""
        return map(take, self.select_each(queries, small))

    def version(self) -> Hashable | None:
        """Called before each request. Equal for as long as the data is; None if that can change unseen."""
        return None

    @property
    def engine(self) -> Engine | None:
        """The engine to compile for, where ranking should run inside the source."""
        return None

    def close(self) -> None:  # noqa: B027
        """Release connections and files."""
