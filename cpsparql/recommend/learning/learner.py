"""A theory for any user of one data set."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from textwrap import wrap

import numpy as np

from cpsparql.catalogue import Catalogue
from cpsparql.explaining.suggestions import fresh_name
from cpsparql.ranking.labels import described_by, labels_of
from cpsparql.recommend.dataset import Feedback, default_threshold
from cpsparql.recommend.domains import GivenItems
from cpsparql.recommend.features import FeatureChoice
from cpsparql.recommend.gathering import gather
from cpsparql.recommend.learning.annealing import Found, search_expected, search_given
from cpsparql.recommend.learning.attributes import Attributes, Candidates
from cpsparql.recommend.learning.borrowing import Crowd
from cpsparql.recommend.learning.cost import Targets
from cpsparql.recommend.learning.drafting import Draft
from cpsparql.recommend.learning.evidence import Evidence, Tally
from cpsparql.recommend.learning.scope import bystanders, scope
from cpsparql.recommend.ratings import Ratings, read_items
from cpsparql.recommend.tables import id_text
from cpsparql.syntax.loading import parse, with_where
from cpsparql.syntax.prefs_reader import read_path
from cpsparql.syntax.prefs_writer import write_prefs
from cpsparql.theory.diagnostics import InputError, counted, did_you_mean, printable
from cpsparql.theory.model import Theory
from cpsparql.theory.patterns import Path, PathOp
from cpsparql.theory.terms import PREFIXES

_LIKELY = 3  # nats that a theory must save beyond its length, and more for few ratings
_FEW = 30  # ratings, below which no pattern in them is no sign of no taste
_FORESEEN = 1.7  # standard errors, in the mean of two halves
_EXAMPLES = 2_000
_UNRATED = 400  # items that likes are set against, or as many as the likes


@dataclass(frozen=True)
class Learned:
    """`str` gives the `.prefs` file."""

    text: str = field(repr=False)
    basis: str  # `own ratings`, `similar users`, `all users` or `no signal`
    summary: str

    @cached_property
    def theory(self) -> Theory:
        return parse(self.text)

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.text)}</pre>"


class Learner:
    """It holds all that it needs of the source. Threads may share it."""

    def __init__(
        self,
        ratings: Ratings,
        catalogue: Catalogue,
        items: GivenItems,
        choice: FeatureChoice | None,
        where: str | None,
        seed: int,
    ) -> None:
        with_where(Theory((), ()), where)
        values, mapped = ratings.value, None if items is None else read_items(items)
        least = None if values is None else float(values.min())
        gathered = gather([ratings], catalogue, mapped, choice, least)
        self.data, self.seed, self.users = gathered.data, seed, gathered.data.users
        self.notes = [gathered.notes[0].partition(";")[0], *gathered.notes[1:]]
        if not len(self.data.features):
            raise InputError(
                "a theory needs features, and no item has any", hint="check the source and the items' IRIs"
            )
        counting = self.data.feedback.values.data
        self._only_likes, self._liked_from = bool(counting.min() == counting.max() > 0), default_threshold(counting)
        with catalogue.reading(volatile=True):
            where, outside = (where, 0) if where else scope(catalogue.source, self.data, choice is not None)
            self.notes += [f"the theory ranks `{where}`, which leaves out {outside:,} of the items"] * bool(outside)
            self._requirements = with_where(Theory((), ()), where).requirements
            if self._only_likes and len(self.data.items) < _UNRATED + np.diff(self.data.feedback.values.indptr).max():
                others = bystanders(catalogue.source, self._requirements, self.data.iris, 2 * _UNRATED, seed)
                self.data = gather([ratings], catalogue, (mapped or {}) | others or None, choice, least).data
            self._attributes = Attributes(self.data.features)
            steps = {path: _steps(read_path(path, "a feature", PREFIXES)) for path in self._attributes.paths}
            labels = labels_of(catalogue.source, [cell for cells in steps.values() for cell in cells])
        self._labels = {path: " ".join(map(labels.__getitem__, cells)) for path, cells in steps.items()}

    @cached_property
    def _crowd(self) -> Crowd:
        return Crowd(self.data, self._only_likes, self.seed)

    @cached_property
    def _fans(self) -> Crowd:
        """Where people rate mostly what they like, which items they like says more than by how much."""
        feedback = self.data.feedback
        return Crowd(self.data.with_feedback(feedback.only(feedback.values.data >= self._liked_from)), True, self.seed)

    def learn(self, user: object) -> Learned:
        """From the user's own ratings where those are enough, and otherwise with the help of other users'."""
        if (number := self.users.numbers.get(name := self.users.spelled(id_text(user)))) is None:
            raise InputError(f"there is no rating by the user `{name}`", hint=did_you_mean(name, self.users[:5_000]))
        own = self.data.feedback[np.array([number])]
        whose = f"{counted(own.values.nnz, 'like' if self._only_likes else 'rating')} of the user `{name}`"
        learned = self._from_own(own, whose)
        if not learned and (own.values.nnz < _FEW or self._crowd.foresight(number) > _FORESEEN):
            learned = self._from_others(self._crowd, number, whose)
        if not learned and not self._only_likes and own.values.nnz < _FEW and own.values.data.max() >= self._liked_from:
            learned = self._from_others(self._fans, number, whose)
        summary = f"No signal: no property of the items explains the {whose} better than chance, and other users' "
        summary += "ratings are of no help. So this theory states no preference."
        return learned or _learned("no signal", summary, write_prefs(Theory((), (), requirements=self._requirements)))

    def _from_own(self, own: Feedback, whose: str) -> Learned | None:
        rng, described = np.random.default_rng(self.seed), self.data.features.described
        usable = np.flatnonzero(described[own.values.indices])
        only_likes = own.values.data.min() == own.values.data.max() >= self._liked_from
        kept = rng.permutation(usable)[: _EXAMPLES // (1 + only_likes)]
        items, ratings = own.values.indices[kept], own.values.data[kept].astype(float)
        why = "drawn at random" if len(kept) < len(usable) else "the other items have no features"
        part = f"{len(kept):,} of the {whose} ({why})" if len(kept) < own.values.nnz else f"the {whose}"
        tally, kind = Tally("", np.ones(len(items)), ratings), "ratings"
        if only_likes:
            described[own.values.indices] = False
            unrated = rng.permutation(np.flatnonzero(described))[: max(_UNRATED, len(items))]
            order = rng.permutation(len(items) + len(unrated))
            items, ratings = np.append(items, unrated)[order], (order < len(items)).astype(float)
            tally, kind = Tally("", ratings, None), "items, one liked and one not"
            part += f", beside {counted(len(unrated), 'unrated item')}"
        if len(items) < 4 or not np.ptp(ratings):
            return None
        candidates = self._attributes.candidates(items, Targets.given(ratings))
        if not candidates or (found := search_given(candidates, ratings, self.seed)).gain < _LIKELY + 20 / len(items):
            return None
        evidence = Evidence(self._draft(found, candidates), ratings, kind, [tally])
        summary = f"Learned from {part}. {evidence.summary()}"
        return _learned("own ratings", summary, evidence.text(self._requirements))

    def _from_others(self, crowd: Crowd, user: int, whose: str) -> Learned | None:
        if not (borrowed := crowd.borrowed(user)):
            return None
        targets = Targets.expected(borrowed.expected, borrowed.weights, borrowed.worth)
        candidates = self._attributes.candidates(borrowed.items, targets)
        if not candidates or (found := search_expected(candidates, targets, self.seed)).gain <= 0:
            return None
        own, lenders = crowd.given[np.array([user])], crowd.given[borrowed.lenders]
        tallies = [
            Tally.over(name, ratings, borrowed.items, crowd.only_likes)
            for name, ratings in (("own: ", own), ("theirs: ", lenders))
        ]
        evidence = Evidence(self._draft(found, candidates), borrowed.expected, "expected ratings", tallies)
        who = "similar users" if borrowed.similar else "all other users, as similar users tell no more"
        summary = f"Too little can be learned from the {whose}, so this theory leans on {who}. The figures are of "
        summary += f"{counted(len(borrowed.items), 'item')} that the user has rated or is likely to meet"
        summary += f", and `theirs` are those of the {len(lenders):,} most alike. " if borrowed.similar else ". "
        basis = "similar users" if borrowed.similar else "all users"
        return _learned(basis, summary + evidence.summary(), evidence.text(self._requirements))

    def _draft(self, found: Found, candidates: Candidates) -> Draft:
        taken: set[str] = set()
        return Draft(found.sketch, candidates, lambda each: fresh_name(self._labels[each.path], taken))


def _steps(path: Path) -> list[str]:
    """The cells whose labels name the path."""
    if isinstance(path, PathOp):
        return [cell for step in path.operands[: None if path.operator == "/" else 1] for cell in _steps(step)]
    return [described_by(f"<{path.value}>")]


def _learned(basis: str, summary: str, theory: str) -> Learned:
    comment = "".join(f"# {line}\n" for line in wrap(printable(summary), 116))
    return Learned(f"{comment}\n{theory}", basis, summary)
