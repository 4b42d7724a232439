"""A model's advice to a ranking. It knows items by id, and a ranking by IRI; several ids may share one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from cpsparql.ranking.advice import Advice
from cpsparql.ranking.arrays import Ints, spread, starts_of
from cpsparql.ranking.vocabulary import Vocabulary
from cpsparql.recommend.dataset import Feedback
from cpsparql.recommend.lists import pair_scores
from cpsparql.recommend.matrices import Dense, matrix
from cpsparql.recommend.models.base import Model
from cpsparql.recommend.ratings import iri_of
from cpsparql.theory.diagnostics import InputError


class Bridge:
    def __init__(self, model: Model) -> None:
        self.model, self._cells, data = model, Vocabulary(), model.data
        named = np.flatnonzero([bool(iri) for iri in data.iris])
        if not len(named):
            raise InputError("the model knows no item's IRI", hint="train it with `--items`, a table of ids and IRIs")
        self._place_of = np.full(len(data.items), -1)
        self._place_of[named] = places = self._cells.number([f"<{data.iris[n]}>" for n in named.tolist()])
        self._members, self._starts = named[np.argsort(places, kind="stable")], starts_of(np.bincount(places))
        # Where the ratings name items by their IRIs, any item has an id.
        self.open = all(iri_of(data.items[n]) == data.iris[n] for n in named[named < data.targets].tolist())

    def _scores(self, profile: Feedback, places: Ints) -> Dense:
        """For each of the distinct places, the highest score of its items, or NaN."""
        owners, members = spread(self._starts, places)
        items, data = self._members[members], self.model.data
        scores, order = np.full(len(items), np.nan), np.argsort(items)
        order = order[data.recommendable[items[order]]]
        if len(order):
            pairs = matrix(np.zeros(len(order), np.intp), items[order], 1, profile.values.shape)
            scores[order] = pair_scores(self.model, profile, pairs)
        return np.fmax.reduceat(scores, starts_of(np.bincount(owners))[:-1])

    def advice(self, profile: Feedback, notes: Sequence[str], only_known: bool = False) -> Advice:
        """The items of a source domain are left out, as the rated ones are."""
        rated = np.append(self._place_of[profile.values.indices], self._place_of[self.model.data.targets :])
        cells = self._cells.all_cells
        return Advice(cells, rated[rated >= 0], partial(self._scores, profile), notes, only_known)

    def items(self, cells: Sequence[str]) -> list[int]:
        """For each cell, the number of the first item with its IRI; -1 if the model has none."""
        places = self._cells.find(cells)
        return list(np.where(places >= 0, self._members[self._starts[np.maximum(places, 0)]], -1).tolist())
