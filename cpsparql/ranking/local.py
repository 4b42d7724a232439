"""Rank here: read the lists from the source, and score them with NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cpsparql.ranking.advice import Advice, Advised
from cpsparql.ranking.arrays import Ints, group, sortable
from cpsparql.ranking.lists import Lists
from cpsparql.ranking.measures import Measure, tie_keys
from cpsparql.ranking.profiles import Profiles, in_closed_reading, read_features, read_items, unmatched
from cpsparql.ranking.ranked import Ranked, Summary
from cpsparql.ranking.request import Request
from cpsparql.ranking.scoring import Scoring
from cpsparql.ranking.selection import select
from cpsparql.ranking.sieve import sieve
from cpsparql.ranking.skyline import Candidates
from cpsparql.sources.table import encode
from cpsparql.theory.accept import Accepted
from cpsparql.theory.model import OTHER, Value
from cpsparql.theory.terms import Literal, Term


def value_cell(value: Value) -> str:
    return encode(Literal(value) if isinstance(value, str) else value)


class Scored:
    """Every item that the reading keeps, with its best outcome. A place is an index into `rows`."""

    def __init__(
        self,
        core: Accepted,
        lists: Lists,
        only: Sequence[Term] | None = None,
        depth: int = 0,
        advice: Advice | None = None,
    ) -> None:
        """With a `depth`, items that so many others dominate may be left out."""
        self.core = core
        self.items, self.features = read_features(core, lists, only)
        count = len(self.items)
        self.advised = Advised(advice, self.items) if advice else None
        tests = [in_closed_reading(self.features, count)] if core.closed else []
        tests += [self.advised.kept] if self.advised else []
        kept: Ints | None = np.flatnonzero(np.logical_and.reduce(tests)) if tests else None
        self.groups = self.items.grouping.of if self.items.matcher.groups else None
        kept = sieve(core, self.features, self.groups, kept, depth) if depth else kept
        self.rows: Ints = np.arange(count) if kept is None else kept
        self.profiles = Profiles(self.features, kept, count)
        self.scoring = Scoring(core, self.profiles)

    @cached_property
    def order(self) -> Ints:
        """For each profile, a machine integer in the order of its score."""
        return sortable(self.scoring.scores)

    def scores(self, places: Ints) -> list[int]:
        scores: list[int] = self.scoring.scores[self.profiles.of[places]].tolist()
        return scores

    def value_cells(self, places: Ints) -> list[list[str]]:
        columns = []
        for variable, feature in enumerate(self.features):
            values = self.scoring.values[variable][self.profiles.of[places]]
            if isinstance(feature, Measure):
                columns.append([cell or value_cell(OTHER) for cell in feature.literals(self.rows[places], values)])
            else:
                cells = list(map(value_cell, feature.domain.values))
                columns.append(list(map(cells.__getitem__, values.tolist())))
        return columns

    def unmatched(self) -> list[tuple[int, Value | None]]:
        return unmatched(self.features)

    def groups_of(self, places: Ints) -> Ints:
        return np.zeros(len(places), np.int32) if self.groups is None else self.groups[self.rows[places]]

    def candidates(self, places: Ints) -> tuple[Candidates, Ints]:
        """The distinct profiles of each group among the places, and each place's own."""
        profiles, groups = self.profiles.of[places], self.groups_of(places)
        of, first = group([(groups, int(groups.max(initial=0)) + 1), (profiles, len(self.profiles))], len(places))
        return Candidates(self.scoring.expansion, profiles[first], groups[first], self.order[profiles[first]]), of


def read_lists(core: Accepted, lists: Lists) -> None:
    """Read all that `rank_locally` will need of the source."""
    items = read_items(core, lists)[0]
    if items.matcher.groups:
        _ = items.grouping
    measured = [domain.variable.source for domain in core.domains if domain.orders]
    for source in (*measured, *(tie.path for tie in core.theory.tie_breaks)):
        items.pairs(source)


def rank_locally(request: Request, lists: Lists, plan: str) -> Ranked:
    depth = 1 if request.best else request.offset + request.limit if request.limit else 0
    scored = Scored(request.core, lists, depth=depth, advice=request.advice)
    items, places = scored.items, _contending(scored, request)
    rows, order = scored.rows[places], scored.order[scored.profiles.of[places]]
    keys = [-order, *(tie_keys(items, tie)[rows] for tie in request.core.theory.tie_breaks)]
    advised = scored.advised.scores(rows) if scored.advised else None
    keys += [] if advised is None else [np.where(np.isnan(advised), np.inf, -advised)]
    groups = None if scored.groups is None else scored.groups[rows]
    selection = select(keys, groups, lambda some, n: items.text_order(rows[some], n), request.limit, request.offset)
    chosen = places[selection.places]
    summary = Summary(selection.ranks.tolist(), selection.more_ties)
    levels = _levels(scored, chosen) if request.levels else None
    keys_shown = items.key_columns(scored.rows[chosen])
    return Ranked(
        keys_shown,
        scored.scores(chosen),
        levels,
        lambda: summary,
        lambda: scored.value_cells(chosen),
        scored.unmatched,
        plan,
        len(places) if request.best else 0,
        None if advised is None else advised[selection.places].tolist(),
        scored.advised.notes if scored.advised else (),
    )


def _contending(scored: Scored, request: Request) -> Ints:
    """The places that may be chosen, or tie with one that is."""
    if request.limit == 0:
        return np.arange(0)
    if request.best:
        candidates, of = scored.candidates(np.arange(len(scored.rows)))
        return np.flatnonzero(candidates.best()[of])
    end = request.offset + (request.limit or len(scored.order))
    if scored.groups is not None or end >= len(scored.order):
        return np.arange(len(scored.rows))
    # Each profile has a row, so the first profiles have enough.
    return np.flatnonzero((scored.order >= np.partition(scored.order, -end)[-end]).take(scored.profiles.of))


def _levels(scored: Scored, chosen: Ints) -> list[int]:
    """Only rows with a higher score bear on a row's level."""
    if not len(chosen):
        return []
    order, groups = scored.order[scored.profiles.of], scored.groups_of(np.arange(len(scored.rows)))
    lowest = np.full(int(groups.max()) + 1, order.max())
    np.minimum.at(lowest, groups[chosen], order[chosen])
    places = np.flatnonzero(order >= lowest[groups])
    candidates, of = scored.candidates(places)
    levels: list[int] = candidates.levels()[of][np.searchsorted(places, chosen)].tolist()
    return levels
