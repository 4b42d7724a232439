"""What other people's ratings say about someone who has given few.

Three signals predict a rating: how everyone rates the item, how similar users do, and how the user rates items like it.
Their weights are fitted to held-out ratings, and if those show no signal then nothing is borrowed.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from cpsparql.ranking.arrays import Ints
from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.evaluation.splits import k_fold
from cpsparql.recommend.matrices import (
    Dense,
    Matrix,
    batches,
    column_sums,
    dense,
    matrix,
    midranks,
    ratio,
    row_of,
    row_sums,
    scaled,
    unit_rows,
    with_values,
)
from cpsparql.recommend.models.weights import idf

_HELD = 3_000  # ratings that the weights are fitted to
_WORK = 1e9  # products that this may take
_CERTAIN = 3.2  # standard errors, as three signals are tried
_PRIOR = 8  # ratings at the mean, added to each item's
_POOL = 400
_WORTH = 60, 1_500  # enough for a statement or two, and no more than a short theory takes


@dataclass(frozen=True)
class Borrowed:
    """Items that stand for those that the user may meet, with the ratings to expect."""

    items: Ints
    weights: Dense
    expected: Dense
    worth: float
    lenders: Ints  # the users whose ratings count
    similar: bool  # whether those are chosen for their likeness, or are everyone


class _Signals:
    def __init__(self, feedback: Feedback, content: Matrix, only_likes: bool) -> None:
        self.feedback, self.content, self.only_likes = feedback, content, only_likes
        self.opinions, self.raters = self.centred(feedback), column_sums(feedback.rated)
        self.sizes, self.totals = np.sqrt(row_sums(feedback.rated) + 1), column_sums(self.opinions)

    def centred(self, profiles: Feedback, own: Feedback | None = None) -> Matrix:
        """Less each user's usual rating, as `own` shows it."""
        if self.only_likes:
            return profiles.rated
        own, mean = own or profiles, self.feedback.values.data.mean()
        usual = (row_sums(own.values) + 2 * mean) / (np.diff(own.values.indptr) + 2)
        return with_values(profiles.values, profiles.values.data - usual[row_of(profiles.values)])

    def of(self, profiles: Feedback) -> tuple[Dense, Dense]:
        """The signals by items by profiles; and how alike each user and each profile are."""
        own, places = dense(self.centred(profiles)).T, (profiles.users, np.arange(len(profiles)))
        alike = self.content @ (self.content.T @ own) / np.sqrt(row_sums(profiles.rated) + 1)
        likeness = self.opinions @ (alike + own) / self.sizes[:, None]
        likeness[places] = 0
        everyone = self.totals[:, None] - dense(self.opinions[profiles.users]).T
        damping = (np.sqrt if self.only_likes else np.asarray)(self.raters[:, None] + _PRIOR)
        return np.stack((everyone / damping, self.opinions.T @ likeness / damping, alike)), likeness


class Crowd:
    def __init__(self, data: Dataset, only_likes: bool, seed: int) -> None:
        self.given, self.only_likes = data.feedback, only_likes
        # By their ranks, so that one count of plays in the thousands does not drown the rest.
        ranks = with_values(data.feedback.values, midranks(data.feedback.values.data))
        data = data.with_feedback(replace(data.feedback, values=ranks))
        self.data, self.seed, features = data, seed, data.features.matrix
        content = unit_rows(scaled(features, columns=idf(features)))[:, np.flatnonzero(column_sums(features) > 1)]
        self.signals = _Signals(data.feedback, content, only_likes)

    def _cases(self, signals: _Signals, held: Feedback, users: Ints) -> Dense:
        """The signals of held ratings, with those in the last column. A like is set against a random item."""
        profiles, wanted = signals.feedback[users], held[users]
        found, _ = signals.of(profiles)
        rows, items, values = row_of(wanted.values), wanted.values.indices, signals.centred(wanted, profiles).data
        if signals.only_likes:
            others = np.random.default_rng(self.seed).choice(np.flatnonzero(self.data.recommendable), len(rows))
            new = dense(profiles.rated + wanted.rated)[rows, others] == 0
            rows, items = np.append(rows, rows[new]), np.append(items, others[new])
            values = np.append(values, np.zeros(new.sum()))
        cases = np.column_stack((found[:, items, rows].T, values))
        means = ratio(
            matrix(rows, np.arange(len(rows)), 1, (len(users), len(rows))) @ cases, np.bincount(rows)[:, None]
        )
        # Only the order among one user's items matters. Each user's first case follows from the others.
        return np.asarray((cases - means[rows])[np.delete(np.arange(len(rows)), np.unique(rows, return_index=True)[1])])

    @cached_property
    def _fit(self) -> tuple[Dense, float]:
        """The signals' weights, and how many independent ratings their predictions are worth."""
        feedback, content, parts = self.data.feedback, self.signals.content, [np.zeros((0, 4))]
        affordable = max(int(_WORK / (feedback.values.nnz + content.nnz) / 2), 20)
        for kept, held in k_fold(feedback, 3, self.seed):
            counts, wanted = np.diff(held.values.indptr) - (not self.only_likes), _HELD - sum(map(len, parts))
            users = np.random.default_rng(self.seed).permutation(np.flatnonzero(counts > 0))[:affordable]
            users = users[: np.searchsorted(np.cumsum(np.minimum(counts[users], 20)), wanted)]
            if len(users) and kept.values.nnz:
                signals, affordable = _Signals(kept, content, self.only_likes), affordable - len(users)
                width = 4 * max(*feedback.values.shape, content.shape[1])
                parts += [self._cases(signals, held, users[rows]) for rows in batches(len(users), width)]
        cases = np.concatenate(parts).astype(float)
        if len(cases) < 10 or not cases[:, -1].any():
            return np.zeros(3), 0
        weights, residual = nnls(cases[:, :-1], cases[:, -1])
        explained = 1 - residual**2 / (cases[:, -1] ** 2).sum()
        certain = len(cases) * explained > _CERTAIN**2
        return weights * certain, float(np.clip(explained * feedback.values.nnz, *_WORTH))

    def foresight(self, user: int) -> float:
        """In standard errors, how well each half of the user's ratings is predicted from the other."""
        feedback, agreement = self.data.feedback, []
        own = np.flatnonzero(row_of(feedback.values) == user)
        half = np.zeros(feedback.values.nnz, np.bool_)
        half[np.random.default_rng(self.seed).permutation(own)[::2]] = True
        for held in (half, ~half & (row_of(feedback.values) == user)):
            signals = _Signals(feedback.only(~held), self.signals.content, self.only_likes)
            cases = self._cases(signals, feedback.only(held), np.array([user]))
            expected, given = cases[:, :-1] @ self._fit[0], cases[:, -1]
            agreement.append(
                ratio(expected @ given * len(given) ** 0.5, np.linalg.norm(expected) * np.linalg.norm(given))
            )
        return float(np.mean(agreement))

    def borrowed(self, user: int) -> Borrowed | None:
        (weights, worth), signals = self._fit, self.signals
        if not weights[:2].any():
            return None
        profile = self.data.feedback[np.array([user])]
        found, likeness = signals.of(profile)
        expected, similar = weights @ found[:, :, 0], bool(weights[1] and (likeness > 0).any())
        lenders = np.setdiff1d(np.flatnonzero(signals.sizes > 1), user)
        if similar:  # Those who hold half of all the likeness, or ten.
            order = np.argsort(-likeness[:, 0], kind="stable")
            held = np.cumsum(np.maximum(likeness[order, 0], 0))
            lenders = order[: max(np.searchsorted(held, held[-1] / 2) + 1, min(10, np.count_nonzero(likeness > 0)))]
        exposure = self._exposure(profile)
        # Where only likes are known, the few items that are expected to be liked must not be sampled away.
        size = exposure * (1 + abs(expected - exposure @ expected) / (np.sqrt(exposure @ expected**2) or 1))
        chances = _chances(size, _POOL)
        drawn = np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0) > 0
        own = profile.values.indices[:_POOL]
        drawn[own], chances[own] = True, 1
        items = np.flatnonzero(drawn)
        if np.count_nonzero(exposure[items]) < 2 or np.ptp(expected[items][exposure[items] > 0]) < 1e-9:
            return None
        return Borrowed(items, exposure[items] / chances[items], expected[items], worth, lenders, similar)

    def _exposure(self, profile: Feedback) -> Dense:
        """How likely each item is to be weighed: those that the raters of the same items rate, and those alike."""
        signals, rated, own = self.signals, self.data.feedback.rated, dense(profile.rated)[0]
        ways = [(1.0, self.data.recommendable)]
        if not signals.only_likes:
            near = rated.T @ (rated @ (own / np.sqrt(signals.raters + 1)))
            ways = [(1, near), (0.3, (signals.content @ (signals.content.T @ own)) ** 2), (0.3, signals.raters)]
        total = np.sum([share * ratio(way * (own == 0), way @ (1.0 - own)) for share, way in ways], axis=0, dtype=float)
        return ratio(total, total.sum())


def _chances(sizes: Dense, count: int) -> Dense:
    """Of being among about so many, in proportion to the sizes but never above 1."""
    falling = -np.sort(-sizes[sizes > 0])
    if len(falling) <= count:
        return (sizes > 0).astype(float)
    rests = np.cumsum(falling[::-1])[::-1][:count]
    return np.asarray(np.minimum(sizes * ((count - np.arange(count)) / rests).max(), 1))
