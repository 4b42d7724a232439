"""Rank inside an endpoint, where that is safe."""

from __future__ import annotations

from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from cpsparql.ranking.census import integers, take_census
from cpsparql.ranking.labels import BATCH
from cpsparql.ranking.lists import Lists
from cpsparql.ranking.local import Scored, rank_locally
from cpsparql.ranking.ranked import Ranked, Summary
from cpsparql.ranking.request import Request
from cpsparql.sources.source import PLAN, Source, UnansweredError
from cpsparql.sources.table import decode, sendable
from cpsparql.sparql.algebra import Bind, Descending, Select, call
from cpsparql.sparql.census import Census
from cpsparql.sparql.compiler import Compiler
from cpsparql.sparql.engines import Engine
from cpsparql.sparql.matching import Matcher
from cpsparql.sparql.ordered import Stepped
from cpsparql.sparql.printer import print_query
from cpsparql.sparql.scores import SCORE, Scores
from cpsparql.theory.diagnostics import LimitError
from cpsparql.theory.model import ITEM, Value

_SORTED_ROWS = 10_000  # Virtuoso sorts no more for one answer.


def rank_remotely(request: Request, source: Source, engine: Engine) -> Ranked | str:
    """The ranking, or why the endpoint cannot find it."""
    try:
        obstacle = _obstacle(request) or _inexact_ties(request, source, engine)
        return obstacle or _remote(request, source, engine).ranked()
    except (LimitError, UnansweredError) as error:
        return error.diagnostic.reason


def _remote(request: Request, source: Source, engine: Engine) -> _RemoteRanking:
    """The compiled query if it is light, or else a census. Only one of a single stage is ever sent."""
    core, compiler = request.core, None
    try:
        compiler = Compiler(core, engine)
        reason = "one query would try several outcomes for each item" if compiler.outcome.trials else ""
        if compiler.staged:
            compiler, reason = None, f"the score is too much arithmetic for one SELECT on {engine.name}"
    except LimitError as error:
        reason = error.diagnostic.reason
    if reason and not any(domain.orders for domain in core.domains):
        census = Census(core, engine)
        if take_census(census, source, request.offset + (request.limit or 0)):
            plan = f"count the items of each profile, score those here, and ask for the best, because {reason}"
            return _RemoteRanking(request, source, census, plan)
    if not compiler:
        raise LimitError(reason)
    return _RemoteRanking(request, source, compiler, f"send one query, compiled for {engine.name}")


def _obstacle(request: Request) -> str | None:
    core = request.core
    if request.best or request.levels:
        return "dominance would compare all pairs of items in the endpoint"
    if request.advice:
        return "a model breaks the ties"
    if core.theory.requirements.groups:
        return "a limit for each group would compare all pairs in it"
    if request.limit is None or request.limit + request.offset > _SORTED_ROWS:
        return "many rows are wanted"
    undeclared = [domain.name for domain in core.domains if domain.orders and not domain.variable.grid]
    return f"the domain of `{undeclared[0]}` depends on the data" if undeclared else None


def _inexact_ties(request: Request, source: Source, engine: Engine) -> str | None:
    matcher = Matcher(request.core.theory)
    for tie in () if engine.shortest_floats else request.core.theory.tie_breaks:
        lexical = matcher.lexical()
        floats = matcher.passing(tie.path, lexical, lexical.typed("float")).elements
        if len(source.sample(Select([matcher.item], [*matcher.requirements, *floats], limit=1))):
            return f"{engine.name} may not find an xsd:float equal to the same decimal"
    return None


class _RemoteRanking:
    def __init__(self, request: Request, source: Source, compiler: Scores, plan: str) -> None:
        self.request, self.source, self.compiler, self.plan = request, source, compiler, plan
        self.described: list[Scored] = []

    def ranked(self) -> Ranked:
        request = self.request
        PLAN.info("# Plan: %s", self.plan)
        query = self.compiler.ranking(request.limit, request.offset)
        table = self.source.run(print_query(query, request.core.theory.prefixes))
        items = table.column(ITEM)
        if not all(map(sendable, items)):
            raise LimitError("no query can name some of the top items")
        scores, values = self._describe(items)
        if integers(table.column(SCORE.name)) != scores:
            raise UnansweredError("the endpoint's scores do not follow from its own data")
        if len(set(items)) < len(table) or any(a < b for a, b in pairwise(scores)):
            raise UnansweredError("the endpoint's rows are out of order")
        return Ranked(
            [items],
            scores,
            None,
            cache(lambda: self._summary(len(items))),
            lambda: values,
            self._unmatched,
            self.plan,
        )

    def _describe(self, items: list[str]) -> tuple[list[int], list[list[str]]]:
        """Score the top items again from their values, which the table shows anyway."""
        scores: list[int] = []
        values: list[list[str]] = [[] for _ in self.request.core.domains]
        for start in range(0, len(items), BATCH):
            batch = items[start : start + BATCH]
            scored = Scored(self.request.core, Lists(self.source), list(map(decode, batch)))
            self.described.append(scored)
            place_of = {cell: place for place, cell in enumerate(scored.items.cells(scored.rows))}
            if not all(cell in place_of for cell in batch):
                raise UnansweredError("the endpoint ranks items that it does not list")
            places = np.array([place_of[cell] for cell in batch])
            scores += scored.scores(places)
            for column, cells in zip(values, scored.value_cells(places), strict=True):
                column += cells
        return scores, values

    def _summary(self, shown: int) -> Summary:
        """From the sizes of the first sets of tied rows."""
        compiler, end = self.compiler, self.request.offset + shown
        if not shown:
            return Summary([], 0)
        keys, size = [SCORE, *compiler.tie_keys], compiler.matcher.scope.fresh("tied")
        query = Select(
            [*keys, Bind(call("COUNT"), size)],
            [compiler.scored],
            group_by=keys,
            order_by=list(map(Descending, keys)),
            limit=end,
        )
        try:
            table = self.source.run(print_query(query, self.request.core.theory.prefixes))
        except UnansweredError:
            return rank_locally(self.request, Lists(self.source), self.plan).summary()
        ends = list(accumulate(integers(table.column(size.name))))
        if not ends or ends[-1] < end:
            raise UnansweredError("the endpoint's data changed while it was ranked")
        places = np.searchsorted(ends, np.arange(self.request.offset, end), "right")
        return Summary((np.array([0, *ends])[places] + 1).tolist(), ends[places[-1]] - end)

    def _unmatched(self) -> list[tuple[int, Value | None]]:
        """Only the values that no top item has are in doubt, and one witness settles each."""
        core, matcher = self.request.core, self.compiler.matcher
        scored = self.described[:1] or [Scored(core, Lists(self.source), [])]
        doubtful = [(variable, value) for variable, value in scored[0].unmatched()]
        probes: list[tuple[tuple[int, Value | None], Select]] = []
        for variable, value in doubtful:
            domain = core.domains[variable]
            if value is None:
                matches = [Stepped(domain, matcher).match]
            else:
                matches = matcher.observations(domain)[domain.values.index(value)]
            for match in matches:
                probes.append(
                    (
                        (variable, value),
                        Select([matcher.item], [*matcher.requirements, *match.elements], limit=1),
                    )
                )
        answers = self.source.select_each([query for _, query in probes], small=True)
        matched = {key for (key, _), table in zip(probes, answers, strict=True) if len(table)}
        return [key for key in doubtful if key not in matched]
