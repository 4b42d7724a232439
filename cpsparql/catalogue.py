"""What `connect` returns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import TYPE_CHECKING, Self

from cpsparql.ranking.advice import Adviser
from cpsparql.ranking.lists import Lists
from cpsparql.ranking.local import Scored
from cpsparql.ranking.plans import rank
from cpsparql.ranking.request import Limit, Request, Wishes
from cpsparql.ranking.result import Ranking
from cpsparql.sources.source import Source
from cpsparql.sources.table import Table
from cpsparql.sparql.paging import window
from cpsparql.syntax.loading import with_where
from cpsparql.syntax.queries import check_depth, outline
from cpsparql.syntax.reading import show_reading
from cpsparql.theory import limits
from cpsparql.theory.accept import accept
from cpsparql.theory.diagnostics import InputError, Span
from cpsparql.theory.model import Theory

if TYPE_CHECKING:  # Ranking alone does not pay for importing these.
    from cpsparql.explaining.explanation import Explanation
    from cpsparql.explaining.suggestions import Suggestions
    from cpsparql.ranking.batch import Theories
    from cpsparql.ranking.rankings import Batch


class Catalogue:
    """The items of one source. Threads may share it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._lists: Lists | None = None
        self._held: Lists | None = None
        self._lock = RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._lists = None
        self.source.close()

    @contextmanager
    def reading(self, volatile: bool = False) -> Iterator[Lists]:
        """What has been read, if the source can vouch that it has not changed since."""
        with self._lock:
            if self._held and not volatile:
                yield self._held
                return
            if volatile:
                self.source.version()
                yield Lists(self.source)
                return
            lists = self._lists if self._lists and self._lists.current else Lists(self.source, lasting=True)
            self._lists = None if lists.version is None else lists
            yield lists
            lists.save()

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """Within it each list is read once, even from a source that cannot vouch that it has not changed."""
        with self.reading() as self._held:
            try:
                yield
            finally:
                self._held = None

    def run(self, query: str) -> Table:
        """The whole answer to a SELECT query, as it is written."""
        check_depth(outline(Span.whole("the query", query)).body)
        with self.reading(volatile=True):
            return self.source.run(query)

    def rank(
        self,
        theory: Theory,
        limit: Limit = ...,
        *,
        closed: bool = False,
        where: str | None = None,
        query: str | None = None,
        best: bool = False,
        levels: bool = False,
        offset: int | None = None,
        show: Sequence[str] = (),
        model: Adviser | None = None,
        user: object = None,
    ) -> Ranking:
        """The items by score, best first: 10 of them, or `limit`, or all if that is None or 0.

        `query` is a SELECT whose rows are ranked. Its LIMIT and OFFSET count items, and are the defaults.
        A recommender as `model` breaks the theory's ties for a `user`, whose rated items are left out.
        """
        if (model is None) != (user is None) or not (model is None or hasattr(model, "advice")):
            raise InputError("give a model together with a user", hint="a model comes from `train` or `load_model`")
        wishes = Wishes(limit, closed, where, query, best, levels, offset, show)
        return self.answer(wishes.request(theory, None if model is None else model.advice(user)))

    def answer(self, request: Request) -> Ranking:
        with self.reading(request.core.theory.volatile) as lists:
            return Ranking(request, rank(request, lists), self.source)

    def rank_many(
        self,
        theories: Theories,
        limit: Limit = ...,
        *,
        closed: bool = False,
        where: str | None = None,
        query: str | None = None,
        best: bool = False,
        levels: bool = False,
        offset: int | None = None,
        show: Sequence[str] = (),
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Batch:
        """Rank by each theory of a folder, a list or a mapping, reading the data once. A bad one stops no other.

        The work goes to `jobs` processes, by default as many as pay, or to the Dask cluster at `scheduler`.
        """
        from cpsparql.ranking.batch import rank_many

        wishes = Wishes(limit, closed, where, query, best, levels, offset, show)
        return rank_many(theories, wishes, self.reading, jobs, scheduler)

    def explain(
        self,
        theory: Theory,
        item: str,
        other: str | None = None,
        *,
        closed: bool = False,
        where: str | None = None,
        budget: int = limits.SWAPS,
    ) -> Explanation:
        """Why an item has its score, or how it stands to another. Name each by IRI, prefixed name or label."""
        from cpsparql.explaining.explanation import explain

        core = accept(with_where(theory, where), closed)
        with self.reading(core.theory.volatile) as lists:
            return explain(core, lists, [str(item)] if other is None else [str(item), str(other)], budget)

    def check(self, theory: Theory, *, closed: bool = False, where: str | None = None) -> str:
        """The theory as it will be read, and how many items match each value."""
        from cpsparql.explaining.matches import count_matches

        core = accept(with_where(theory, where), closed)
        with self.reading(core.theory.volatile) as lists:
            return f"{show_reading(core)}\n{count_matches(core, lists)}"

    def draw(
        self,
        theory: Theory,
        outcomes: int = 10,
        *,
        format: str = "mermaid",
        closed: bool = False,
        where: str | None = None,
    ) -> str:
        """The order among the best outcomes that items have, as `mermaid` or `dot` text."""
        from cpsparql.explaining.diagrams import write
        from cpsparql.explaining.held import held_picture

        core = accept(with_where(theory, where), closed)
        with self.reading(core.theory.volatile) as lists:
            return write(held_picture(Scored(core, lists), outcomes), format)

    def suggest(
        self,
        where: str | None = None,
        *,
        find: str | None = None,
        limit: int | None = 20,
        sample: int | None = limits.SURVEYED_ITEMS,
    ) -> Suggestions:
        """The items' properties by coverage, with their commonest values; or the values called like `find`."""
        from cpsparql.explaining.survey import Survey

        (limit, _), (sample, _) = window(limit), window(sample)
        with self.reading(volatile=True):
            survey = Survey(self.source, where)
            return survey.properties(limit, sample) if find is None else survey.find(find, limit)
