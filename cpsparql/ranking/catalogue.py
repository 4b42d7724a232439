"""What `connect` returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Self

from cpsparql.ranking.lists import Lists
from cpsparql.ranking.plans import rank
from cpsparql.ranking.request import Request
from cpsparql.ranking.result import Ranking
from cpsparql.sources.source import Source
from cpsparql.sources.table import Table
from cpsparql.sparql.paging import window
from cpsparql.syntax.loading import with_where
from cpsparql.syntax.prefs_reader import read_path
from cpsparql.syntax.queries import outline
from cpsparql.theory.accept import accept
from cpsparql.theory.diagnostics import Span
from cpsparql.theory.model import Theory


class Catalogue:
    """The items of one source. Threads may share it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._lists: Lists | None = None
        self._lock = RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.source.close()

    @contextmanager
    def reading(self, volatile: bool = False) -> Iterator[Lists]:
        """What has been read, if the source can vouch that it has not changed since."""
        with self._lock:
            if volatile:
                self.source.version()
                yield Lists(self.source)
                return
            lists = self._lists if self._lists and self._lists.current else Lists(self.source, lasting=True)
            self._lists = None if lists.version is None else lists
            yield lists
            lists.save()

    def run(self, query: str) -> Table:
        """The whole answer to a SELECT query, as it is written."""
        outline(Span.whole("the query", query))
        with self.reading(volatile=True):
            return self.source.run(query)

    def rank(
        self,
        theory: Theory,
        limit: int | None = 10,
        *,
        closed: bool = False,
        where: str | None = None,
        best: bool = False,
        levels: bool = False,
        offset: int = 0,
        show: Iterable[str] = (),
    ) -> Ranking:
        """The items by score, best first; `limit` of them, or all if it is None or 0."""
        paths = tuple(
            read_path(path, "--show", dict(theory.prefixes)) for path in ([show] if isinstance(show, str) else show)
        )
        request = Request(accept(with_where(theory, where), closed), *window(limit, offset), best, levels, paths)
        with self.reading(request.core.theory.volatile) as lists:
            return Ranking(request, rank(request, lists), self.source)
