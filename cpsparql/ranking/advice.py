"""What a recommender adds to a ranking: which items to leave out, and an order among those that the theory ties."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cpsparql.ranking.arrays import Bools, Ints
from cpsparql.ranking.items import Items


@dataclass(frozen=True)
class Advice:
    """For one user. A place is an index into `cells`."""

    cells: Sequence[str]  # of the items that the model knows
    rated: Ints  # places
    scores: Callable[[Ints], NDArray[np.float64]]  # of distinct places, in order; NaN where the model has none
    notes: Sequence[str] = ()
    only_known: bool = False


class Adviser(Protocol):
    def advice(self, user: object) -> Advice: ...


class Advised:
    """The advice, by the rows of some items."""

    def __init__(self, advice: Advice, items: Items) -> None:
        terms, vocabulary = items.grouping.items, items.lists.vocabulary
        place_of = np.full(len(vocabulary) + 1, -1, np.int32)
        place_of[vocabulary.find(advice.cells)] = np.arange(len(advice.cells))
        self.advice, self.places = advice, place_of[terms]

    @property
    def kept(self) -> Bools:
        return np.asarray(
            ~np.isin(self.places, self.advice.rated) & ((self.places >= 0) | (not self.advice.only_known))
        )

    @property
    def notes(self) -> tuple[str, ...]:
        unknown, notes = int((self.places < 0).sum()), tuple(self.advice.notes)
        if not unknown:
            return notes
        fate = "have no id, and are left out" if self.advice.only_known else "come last among their ties"
        return (
            *notes,
            f"the model knows {len(self.places) - unknown:,} of the {len(self.places):,} items; the others {fate}",
        )

    def scores(self, rows: Ints) -> NDArray[np.float64]:
        places, found = self.places[rows], np.full(len(rows), np.nan)
        distinct, each = np.unique(places[places >= 0], return_inverse=True)
        found[places >= 0] = self.advice.scores(distinct)[each] if len(distinct) else 0
        return found
