"""The chosen rows of a ranking, in columns, whichever plan found them."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from cpsparql.theory.model import Value


@dataclass(frozen=True)
class Summary:
    """What a table says beside its rows."""

    ranks: list[int]
    more_ties: int


@dataclass(frozen=True)
class Ranked:
    """The parts that an endpoint would need further queries for are functions."""

    keys: list[list[str]]  # the cells of each group variable, and then of the item
    scores: list[int]
    levels: list[int] | None
    summary: Callable[[], Summary]
    values: Callable[[], list[list[str]]]  # for each variable, the cell of its value in each row's best outcome
    unmatched: Callable[[], list[tuple[int, Value | None]]]  # by variable; None if it has no usable value at all
    plan: str
    undominated: int = 0  # with `best`, how many there are before the limit and the offset
    model_scores: list[float] | None = None  # NaN for an item that the model has no score for
    advice_notes: tuple[str, ...] = ()

    def settled(self) -> Ranked:
        """With every part worked out, so that it holds on to no arrays and can be sent to another process."""
        summary, values, unmatched = self.summary(), self.values(), self.unmatched()
        return replace(self, summary=partial(copy, summary), values=values.copy, unmatched=unmatched.copy)

    def head(self, count: int) -> Ranked:
        return replace(
            self,
            keys=[cells[:count] for cells in self.keys],
            scores=self.scores[:count],
            levels=self.levels and self.levels[:count],
            model_scores=self.model_scores and self.model_scores[:count],
            summary=lambda: Summary(self.summary().ranks[:count], 0),
            values=lambda: [cells[:count] for cells in self.values()],
        )
