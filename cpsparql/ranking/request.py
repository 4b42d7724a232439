"""What a caller wants of a ranking."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from types import EllipsisType

from cpsparql.ranking.advice import Advice
from cpsparql.sparql.paging import ALL_ROWS, window
from cpsparql.syntax.loading import tidy, with_pattern, with_where
from cpsparql.syntax.prefs_reader import read_path
from cpsparql.syntax.queries import UserQuery, read_query
from cpsparql.theory.accept import Accepted, accept
from cpsparql.theory.diagnostics import InputError, Span
from cpsparql.theory.model import Theory
from cpsparql.theory.patterns import Path

Limit = int | EllipsisType | None  # `...` for the default


@dataclass(frozen=True)
class Request:
    core: Accepted
    limit: int | None = None  # for each group
    offset: int = 0
    best: bool = False
    levels: bool = False
    show: tuple[Path, ...] = ()
    query: UserQuery | None = None  # whose rows are ranked
    advice: Advice | None = None


@dataclass(frozen=True)
class Wishes:
    """The options of a ranking as the caller gave them, which any theory may be ranked with."""

    limit: Limit = ...
    closed: bool = False
    where: str | None = None
    query: str | None = None
    best: bool = False
    levels: bool = False
    offset: int | None = None
    show: Sequence[str] = ()
    query_name: str = "the query"

    def request(self, theory: Theory, advice: Advice | None = None) -> Request:
        prefixes, query = dict(theory.prefixes), None
        limit, offset = window(10 if self.limit is ... else self.limit, self.offset or 0)
        if self.query is not None:
            if self.where is not None:
                raise InputError("a pattern and a query would both replace the requirements", hint="give one of them")
            query = read_query(Span.whole(self.query_name, tidy(self.query, self.query_name)), prefixes)
            theory = with_pattern(theory, query.pattern, query.span)
            limit = min(query.limit, ALL_ROWS) if self.limit is ... and query.limit is not None else limit
            offset = min(query.offset, ALL_ROWS) if self.offset is None else offset
        show = [self.show] if isinstance(self.show, str) else self.show
        paths = tuple(read_path(path, "--show", prefixes) for path in show)
        core = accept(with_where(theory, self.where), self.closed)
        return Request(core, limit, offset, self.best, self.levels, paths, query, advice)
