"""`auto`: EASE over ratings and features finds candidates, and a small network orders them by many signals.

Both are fitted to ratings held out of the training data, for the protocol at hand.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import Lists, at, listed, product, top
from cpsparql.recommend.matrices import (
    Dense,
    Matrix,
    batches,
    column_sums,
    dense,
    scaled,
)
from cpsparql.recommend.models import network
from cpsparql.recommend.models.als import Basis
from cpsparql.recommend.models.base import Model, Progress, State, setting, unrated
from cpsparql.recommend.models.ease import gram, precision, regressions
from cpsparql.recommend.models.signals import (
    HEAD,
    NEIGHBOURS,
    Blend,
    factors_of,
    first_scores,
    fit_signals,
    most_rated,
    signals,
)
from cpsparql.recommend.models.similarity import Cosines
from cpsparql.recommend.models.weights import content
from cpsparql.recommend.protocols import ALL_UNRATED, PROTOCOLS, discounts
from cpsparql.recommend.search import search

_FOLDS = 5
_CANDIDATES = 100
_LISTS = 12_000  # that the network learns from; more add little
_FEW_LISTS = 30  # below which it is not trained
_SEARCHED_ITEMS, _SEARCHED_USERS = 1_500, 3_000
_RANGES = {
    "alpha": (1.0, 300.0),
    "ridge": (10.0, 3000.0),
    "growth": (0.01, 4.0),
    "activity": (0, 1.0),
    "rarity": (0, 0.4),
}


def _folds(feedback: Feedback, rng: np.random.Generator) -> Iterator[tuple[Feedback, Feedback]]:
    fold = rng.permutation(feedback.values.nnz) % _FOLDS
    return ((feedback.only(fold != number), feedback.only(fold == number)) for number in range(_FOLDS))


def _tested(held: Matrix, most: int, rng: np.random.Generator) -> Dense:
    """Some of the users who have held ratings."""
    return np.sort(rng.permutation(np.flatnonzero(np.diff(held.indptr)))[:most])


@dataclass
class Auto(Model):
    protocol: str = setting(ALL_UNRATED, choices=PROTOCOLS)
    trials: int = setting(24, most=10_000)
    steps: int = setting(1_200, least=2)

    def bytes_needed(self, data: Dataset) -> float:
        return 8.0 * min(len(data.items), HEAD) ** 2 + 30_000 * len(data.items) + 100 * len(data.feedback.likes)

    def _blend(self, feedback: Feedback, vectors: Matrix, progress: Progress) -> Blend:
        """The search is on the most rated items, where an inverse takes a moment."""
        rng, head = self.rng(), most_rated(feedback, _SEARCHED_ITEMS)
        alike, cases = gram(vectors[head]), []
        for kept, held in _folds(feedback, rng):
            users = _tested(held.liked[:, head], _SEARCHED_USERS, rng)
            cases.append(
                (kept, Feedback(kept.values[users][:, head], kept.threshold, users), held.liked[users][:, head])
            )
            if sum(len(case[1]) for case in cases) * len(head) > _SEARCHED_USERS * _SEARCHED_ITEMS / 2:
                break
        if sum(len(case[1]) for case in cases) < _FEW_LISTS:
            return Blend()

        def gain(settings: dict[str, float]) -> float:
            blend, total = Blend(**settings), 0.0
            for kept, profiles, wanted in cases:
                popularity = column_sums(kept.rated)[head]
                products = gram(blend.by_item(kept)[head]) + np.float32(blend.alpha) * alike
                weights = regressions(precision(products, blend.ridges(popularity)))
                scores = product(scaled(blend.interest(profiles), columns=blend.inputs(popularity)), weights)
                found = top(unrated(scores, profiles), 50)[0]
                hits = np.take_along_axis(dense(wanted), found, axis=1) * (found >= 0)
                total += float((hits @ discounts(found.shape[1]) / np.maximum(np.diff(wanted.indptr), 1) ** 0.5).sum())
            return total

        ranges = _RANGES | ({} if feedback.likes.all() else {"dislike": (0, 1.0)})
        return Blend(**search(gain, ranges, asdict(Blend()), self.trials, self.seed, progress))

    def _lessons(
        self, state: State, kept: Feedback, held: Feedback, most: int, judged: bool
    ) -> Iterator[tuple[Dense, Dense]]:
        """Signals with their labels: of each held rating, or of each user's candidates."""
        users, factors = _tested(held.rated if judged else held.liked, most, self.rng()), factors_of(state)
        for rows in batches(len(users), max(kept.values.shape[1], 50 * _CANDIDATES)):
            profiles, wanted = kept[users[rows]], held[users[rows]]
            if judged:
                yield signals(state, factors, profiles, wanted.rated), wanted.likes.astype(np.float32)
                continue
            columns, values = top(unrated(first_scores(state, profiles), profiles), _CANDIDATES)
            pairs, found = listed(columns, values, kept.values.shape[1]), columns >= 0
            labels = np.where(found, np.take_along_axis(dense(wanted.liked), columns, axis=1), -1)
            rows_of = signals(state, factors, profiles, pairs)
            lists = np.repeat(rows_of[:1], columns.size, axis=0).reshape(*columns.shape, -1)
            lists[found] = rows_of
            yield lists[useful := (labels > 0).any(axis=1)], labels[useful]

    def fit(self, data: Dataset, progress: Progress) -> State:
        feedback, vectors, rng = data.feedback, content(data), self.rng()
        # A large catalogue has lists enough in one fold, and each fold costs an inverse.
        folds = int(np.clip(3e11 / (len(data.items) * min(len(data.items), HEAD) ** 2), 2, _FOLDS))
        folds = min(folds, -(-_LISTS // int(np.count_nonzero(np.diff(feedback.liked.indptr)))))
        work = self.trials + 10 * (folds + 2)
        blend = self._blend(feedback, vectors, lambda done, _: progress(done, work))
        alike = Cosines(vectors).neighbours(NEIGHBOURS)
        judged = self.protocol != ALL_UNRATED and not feedback.likes.all()
        lessons: list[tuple[Dense, Dense]] = []

        for number, (kept, held) in zip(range(folds), _folds(feedback, rng), strict=False):
            lessons += self._lessons(
                fit_signals(kept, vectors, alike, blend, rng), kept, held, 2 * _LISTS // folds, judged
            )
            progress(self.trials + 10 * (number + 1), work)
        state = fit_signals(feedback, vectors, alike, blend, rng)
        progress(work - 10, work)
        if (count := sum(len(labels) for _, labels in lessons)) < _FEW_LISTS:
            return state
        inputs, labels = map(np.concatenate, zip(*lessons, strict=True))
        steps = min(self.steps, max(count // (4 if judged else 2), 2))
        weights = network.train(inputs, labels, network.pointwise if judged else network.listwise, steps, rng)
        return state | {f"network {name}": array for name, array in weights.items()}

    def evidence(self, profiles: Feedback) -> Matrix:
        return profiles.rated

    @cached_property
    def _factors(self) -> Basis:
        return factors_of(self.state)

    def scores_of(self, profiles: Feedback, pairs: Matrix) -> Dense:
        weights = {name[8:]: array for name, array in self.state.items() if name.startswith("network ")}
        if not weights:
            return at(first_scores(self.state, profiles), pairs)
        return network.predict(weights, signals(self.state, self._factors, profiles, pairs))

    def scores(self, profiles: Feedback) -> Dense:
        everything = sparse.csr_array(np.ones(profiles.values.shape, np.float32))
        return self.scores_of(profiles, everything).reshape(profiles.values.shape)

    def lists(self, profiles: Feedback, count: int) -> Lists:
        items, scores = top(self.allowed(first_scores(self.state, profiles), profiles), max(_CANDIDATES, 2 * count))
        for rows in batches(len(profiles), 50 * items.shape[1]):
            pairs = listed(items[rows], scores[rows], len(self.data.items))
            scores[rows][items[rows] >= 0] = self.scores_of(profiles[rows], pairs)
        order = np.lexsort((items, np.where(items >= 0, -scores, np.inf)))[:, :count]
        return Lists(np.take_along_axis(items, order, axis=1), np.take_along_axis(scores, order, axis=1))
