"""Why an item has its score, or stands where it does beside another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Literal

import numpy as np

from cpsparql.explaining.lens import Lens
from cpsparql.explaining.naming import Namer
from cpsparql.explaining.sentences import Narrator
from cpsparql.ranking.lists import Lists
from cpsparql.ranking.local import Scored
from cpsparql.sources.table import decode, sendable, text_of
from cpsparql.theory.accept import Accepted
from cpsparql.theory.comparison import compare
from cpsparql.theory.diagnostics import InputError

Verdict = Literal["entailed", "ordered", "ahead", "tied", "unknown"]


@dataclass(frozen=True)
class Explanation:
    """`str` gives the sentences. The tuples have one entry for each item, in the order in which they were named."""

    items: tuple[str, ...]
    scores: tuple[int, ...]
    outcomes: tuple[dict[str, str], ...]
    text: str = field(repr=False)
    verdict: Verdict | None = None  # between two items, whichever is ahead
    ahead: str | None = None  # the item with the higher score
    entailed: bool | None = False  # the first item over the second; None if the search gave up
    deciding: tuple[str, ...] = ()
    chain: tuple[dict[str, str], ...] = ()  # outcomes, from the better item's to the worse one's
    table: Sequence[Sequence[str]] = field(default=(), repr=False)  # of the two items' values, as the text has it

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.text)}</pre>"


def explain(core: Accepted, lists: Lists, names: Sequence[str], budget: int) -> Explanation:
    namer = Namer(core.theory, lists.source)
    cells = list(map(namer.cell, names))
    # An undeclared domain takes all the items. Otherwise these few are enough.
    alone = all(map(sendable, cells)) and all(domain.variable.grid or not domain.orders for domain in core.domains)
    scored = Scored(core, Lists(lists.source), list(map(decode, cells))) if alone else Scored(core, lists)
    places = _places(scored, cells, namer)
    scores = tuple(scored.scores(np.array(places)))
    items, upper = tuple(map(text_of, cells)), int(scores[-1] > scores[0])
    lens = Lens(scored, np.array(places), every_outcome=True)
    narrator = Narrator(lens, cells, scores, namer)
    outcomes = tuple(narrator.named(outcome, n) for n, outcome in enumerate(lens.best))
    if len(cells) == 1:
        return Explanation(items, scores, outcomes, narrator.item())
    if scores[0] == scores[1]:
        return Explanation(items, scores, outcomes, narrator.tied(), "tied", table=narrator.table)

    better, worse = (list(dict.fromkeys([lens.best[n], *lens.outcomes[n]])) for n in (upper, 1 - upper))
    comparison = compare(lens.space, better, worse, budget)
    entailed = None if comparison.dominates and not (comparison.entailed or lens.complete) else comparison.entailed
    verdict: Verdict = "entailed" if entailed else "ordered" if comparison.dominates else "ahead"
    verdict = "unknown" if entailed is None else verdict
    witness = comparison.witnesses[0]
    deciding = lens.space.difference(witness.better, witness.worse).deciding
    steps = [witness.better, *(swap.result for swap in witness.chain)] if entailed else []
    return Explanation(
        items,
        scores,
        outcomes,
        narrator.pair(verdict, upper, comparison, budget),
        verdict,
        items[upper],
        False if upper else entailed,
        tuple(domain.name for n, domain in enumerate(core.domains) if deciding >> n & 1),
        tuple(narrator.named(step, upper if n < len(steps) - 1 else 1 - upper) for n, step in enumerate(steps)),
        narrator.table,
    )


def _places(scored: Scored, cells: Sequence[str], namer: Namer) -> list[int]:
    """Each item's place. Of its places in several groups, the best in a group that the other is in too."""
    numbers = scored.items.lists.vocabulary.number(cells)
    items, groups = (column[scored.rows] for column in scored.items.grouping)
    found = [np.flatnonzero(items == number) for number in numbers]
    for cell, places in zip(cells, found, strict=True):
        if not len(places):
            raise InputError(
                f"{namer.spell(cell)} lacks a listed value of some variable, so the closed reading leaves it out",
                hint="explain it in the open reading",
            )
    if len(shared := np.intersect1d(groups[found[0]], groups[found[-1]])):
        found = [places[np.isin(groups[places], shared)] for places in found]
    first = found[0][np.argmax(scored.order[scored.profiles.of[found[0]]])]
    return [int(places[np.argmax(groups[places] == groups[first])]) for places in found]
