"""A fitted model as callers see it, with their own ids."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cpsparql.catalogue import Catalogue
from cpsparql.ranking.advice import Advice
from cpsparql.ranking.request import Request, Wishes
from cpsparql.ranking.result import Ranking
from cpsparql.recommend import saving
from cpsparql.recommend.arguments import connected
from cpsparql.recommend.combining import Bridge
from cpsparql.recommend.dataset import SOURCE, Feedback
from cpsparql.recommend.lists import popular_for, top_lists
from cpsparql.recommend.matrices import matrix
from cpsparql.recommend.models.base import Model, Progress, quiet
from cpsparql.recommend.ratings import iri_of
from cpsparql.recommend.reasons import Reason, reasons
from cpsparql.recommend.tables import id_text
from cpsparql.sparql.paging import window
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, did_you_mean
from cpsparql.theory.model import Theory


@dataclass(frozen=True)
class Recommendation:
    user: str
    item: str  # as the ratings name it
    score: float  # the model's; under a theory, the theory's
    label: str
    iri: str
    why: Reason | None = None
    model_score: float | None = None  # under a theory


class Recommender:
    def __init__(self, name: str, model: Model, notes: Sequence[str] = ()) -> None:
        self.name, self.model, self.notes = name, model, list(notes)
        self.users, self.items = model.data.users, model.data.items

    def __repr__(self) -> str:
        return f"<Recommender {self.name}: {len(self.users):,} users, {len(self.items):,} items>"

    @property
    def settings(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self.model).items() if name not in self.model.idle()}

    def save(self, path: str | os.PathLike[str]) -> None:
        saving.save(self.name, self.model, Path(path))

    def _name(self, user: object) -> str:
        return "" if user is None else self.users.spelled(id_text(user))

    def _count(self, limit: int | None) -> int:
        return min(window(limit)[0] or len(self.items), self.model.data.targets)

    @cached_property
    def _names(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, names in enumerate(zip(self.model.data.iris, self.model.data.labels, strict=True)):
            for name in {name.casefold() for name in names if name}:
                found.setdefault(name, []).append(number)
        return found

    def _numbers(self, given: object) -> list[int]:
        """By id, or else by IRI or label. Several ids may share an IRI, and are then all meant."""
        name = self.items.spelled(id_text(given))
        for own in (name, SOURCE + name):  # An id of both domains is the target's.
            if own in self.items.numbers:
                return [self.items.numbers[own]]
        numbers = self._names.get(name.casefold()) or self._names.get((iri_of(name) or "").casefold())
        if not numbers:
            hint = did_you_mean(name, self.model.data.labels, "give its id, its IRI or its label")
            raise InputError(f"the model has no item `{name}`", hint=hint)
        if len({self.model.data.iris[number] for number in numbers}) > 1:
            ids = ", ".join(self.items[number] for number in numbers[:5])
            raise InputError(f"{len(numbers)} items are called `{name}`", hint=f"give one's id: {ids}")
        return numbers

    def profile(self, user: object = None, liked: Iterable[object] = ()) -> Feedback:
        """A known user's ratings, or none; with further likes, which make it a new user's."""
        known = self.model.data.feedback
        number = -1 if user is None else self.users.numbers.get(self._name(user), -1)
        several = isinstance(liked, Iterable) and not isinstance(liked, str)
        added = [n for item in (liked if several else [liked]) for n in self._numbers(item)]
        ratings = dict(zip((own := known.values[[number]]).indices, own.data, strict=True)) if number >= 0 else {}
        ratings |= dict.fromkeys(added, known.values.data.max())
        values = matrix(
            np.zeros(len(ratings), np.intp),
            np.array(list(ratings), np.intp),
            list(ratings.values()),
            (1, len(self.items)),
        )
        return Feedback(values, known.threshold, np.array([-1 if added else number]))

    def is_personal(self, user: object = None, liked: Iterable[object] = ()) -> bool:
        """False if the model knows nothing that it can use, and so lists what is popular."""
        return not len(popular_for(self.model, self.profile(user, liked)))

    def impersonal_users(self) -> list[str]:
        """The known users of whom `is_personal` is false."""
        return [self.users[n] for n in popular_for(self.model, self.model.data.feedback).tolist()]

    def notes_on(self, user: object = None, liked: Iterable[object] = ()) -> list[str]:
        """Why the model's order is less personal than it seems."""
        if user is not None and self._name(user) not in self.users.numbers:
            basis = (
                "it goes by the liked items alone"
                if self.is_personal(user, liked)
                else "the most liked items come first"
            )
            return [f"the model does not know the user `{user}`, so {basis}"]
        unused = "the model can use none of these ratings, so the most liked items come first"
        return [unused] * (not self.is_personal(user, liked))

    @cached_property
    def _bridge(self) -> Bridge:
        return Bridge(self.model)

    def advice(self, user: object) -> Advice:
        """What a catalogue's `rank` asks of its `model`."""
        return self._bridge.advice(self.profile(user), self.notes_on(user))

    def _rows(
        self, user: object, profile: Feedback, items: list[int], scores: list[float], why: bool
    ) -> list[Recommendation]:
        data, name = self.model.data, self._name(user)
        limits.require(len(items) * why, limits.EXPLAINED_ITEMS, "recommendations to explain")
        whys: Sequence[Reason | None] = reasons(self.model, profile, items) if why and items else [None] * len(items)
        rows = zip(items, scores, whys, strict=False)
        return [
            Recommendation(name, self.items[n], score, data.labels[n], data.iris[n], each) for n, score, each in rows
        ]

    def recommend(
        self,
        user: object = None,
        limit: int | None = 10,
        *,
        liked: Iterable[object] = (),
        why: bool = False,
        prefs: Theory | None = None,
        source: object = None,
        closed: bool = False,
    ) -> list[Recommendation]:
        """Unrated items, best first, for a known user, for one who `liked` some items, or for an unknown one.

        With a theory as `prefs`, they are its ranking of the `source`, and the model only breaks ties.
        """
        if prefs is not None:
            with connected(source, "a theory") as catalogue:
                return self.preferred(catalogue, Wishes(limit, closed).request(prefs), user, liked, why)[0]
        if source is not None or closed:
            raise InputError("a source and the closed reading are for a theory", hint="give `prefs`")
        profile = self.profile(user, liked)
        items, scores = (row[0].tolist() for row in top_lists(self.model, profile, self._count(limit)))
        return self._rows(user, profile, [item for item in items if item >= 0], scores, why)

    def preferred(
        self, catalogue: Catalogue, request: Request, user: object, liked: Iterable[object], why: bool
    ) -> tuple[list[Recommendation], Ranking]:
        """With the ranking that they are, for its notes."""
        profile, bridge = self.profile(user, liked), self._bridge
        ranking = catalogue.answer(replace(request, advice=bridge.advice(profile, (), only_known=not bridge.open)))
        items = bridge.items(ranking.ranked.keys[-1])
        known = list(dict.fromkeys(item for item in items if item >= 0))  # With groups, an item may come twice.
        rows = dict(zip(known, self._rows(user, profile, known, [0] * len(known), why), strict=True))
        name = self._name(user)
        return [
            replace(
                rows.get(item) or Recommendation(name, row.item, 0, row.label, row.item),
                score=row.score,
                model_score=row.model_score,
            )
            for item, row in zip(items, ranking, strict=True)
        ], ranking

    def recommend_all(self, limit: int | None = 10, progress: Progress = quiet) -> pd.DataFrame:
        """The columns `user`, `item`, `score` and `label`, for every known user, best first."""
        data, count = self.model.data, self._count(limit)
        limits.require(
            len(self.users) * count, limits.RECOMMENDED_ROWS, "recommendations at once", hint="lower the limit"
        )
        lists = top_lists(self.model, data.feedback, count, progress)
        found = np.nonzero(lists.items >= 0)
        users, items, labels = (np.array(texts, object) for texts in (self.users, self.items, data.labels))
        chosen = lists.items[found]
        return pd.DataFrame(
            {"user": users[found[0]], "item": items[chosen], "score": lists.scores[found], "label": labels[chosen]}
        )
