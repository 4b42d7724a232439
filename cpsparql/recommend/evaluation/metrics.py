"""How good lists are (thesis, section 3.6). Most metrics have a value for each user, and are their mean."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import entr

from cpsparql.ranking.arrays import Ints
from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.evaluation.genres import binomial_diversity
from cpsparql.recommend.kernels import listed
from cpsparql.recommend.matrices import (
    Dense,
    Matrix,
    batches,
    column_sums,
    keys_of,
    lengths,
    ratio,
    row_of,
    row_sums,
    scaled,
    unit_rows,
    with_values,
)
from cpsparql.recommend.protocols import discounts


def looked_up(entries: Matrix, items: Ints) -> Dense:
    """For a row of items for each user, the stored values; 0 where there is none, or no item."""
    keys = keys_of(entries)
    wanted = np.arange(len(items))[:, None] * entries.shape[1] + items
    places = np.searchsorted(keys, wanted)
    return np.where((np.append(keys, -1)[places] == wanted) & (items >= 0), np.append(entries.data, 0)[places], 0)


@dataclass(frozen=True)
class Judged:
    """The lists of the tested users, with their training and their test ratings."""

    data: Dataset  # the training data, of all users
    profiles: Feedback
    test: Feedback
    items: Ints
    length: int  # N, which a list may fall short of
    graded: bool = False

    @cached_property
    def present(self) -> Dense:
        return np.asarray(self.items >= 0)

    @cached_property
    def hits(self) -> Dense:
        return looked_up(self.test.liked, self.items)

    @cached_property
    def relevant(self) -> Dense:
        return np.asarray(np.diff(self.test.liked.indptr))

    @cached_property
    def discounts(self) -> Dense:
        return discounts(self.items.shape[1])

    @cached_property
    def seen(self) -> Dense:
        return column_sums(self.data.feedback.rated).astype(float)

    @cached_property
    def users(self) -> int:
        return int(np.count_nonzero(np.diff(self.data.feedback.values.indptr)))

    @cached_property
    def shares(self) -> Dense:
        """Of the places in all lists, for each item that could have one."""
        counts = np.bincount(self.items[self.present], minlength=len(self.data.items))
        return ratio(counts[self.data.recommendable | (counts > 0)].astype(float), counts.sum())

    def precision(self) -> Dense:
        return np.asarray(self.hits.sum(axis=1) / self.length)

    def recall(self) -> Dense:
        return ratio(self.hits.sum(axis=1), self.relevant)

    def f1(self) -> float:
        """Of the two means, as the ESWC 2014 challenge has it."""
        precision, recall = self.precision().mean(), self.recall().mean()
        return float(ratio(2 * precision * recall, precision + recall))

    def ndcg(self) -> Dense:
        values = self.test.values
        gains = 2 ** np.minimum(values.data, 100) - 1 if self.graded else 1
        gains_of = with_values(values, gains * self.test.likes, prune=True)
        users = row_of(gains_of)
        ideal, places = (
            gains_of.data[np.lexsort((-gains_of.data, users))],
            np.arange(len(users)) - gains_of.indptr[users],
        )
        best = np.bincount(users, ideal / np.log2(places + 2) * (places < self.length), len(self.items))
        return ratio(looked_up(gains_of, self.items) @ self.discounts, best)

    def mrr(self) -> Dense:
        return np.asarray((self.hits / np.arange(1, self.items.shape[1] + 1)).max(axis=1))

    def _expected(self, novelty: Dense) -> Dense:
        """Over the relevant items, by the discounts of the places that are filled."""
        return ratio((self.hits * novelty[self.items]) @ self.discounts, self.present @ self.discounts)

    def epc(self) -> Dense:
        return self._expected(1 - self.seen / self.users)

    def efd(self) -> Dense:
        """An item that no one has seen counts as the rarest that someone has."""
        return self._expected(-np.log2(np.maximum(self.seen, self.seen[self.seen > 0].min()) / self.seen.sum()))

    def ebn(self) -> Dense:
        return np.asarray((entr(self.data.popularity / self.users)[self.items] * self.present).sum(axis=1) / np.log(2))

    def item_coverage(self) -> float:
        return float(np.count_nonzero(self.shares) / len(self.shares))

    def user_coverage(self) -> float:
        return float(self.present.any(axis=1).mean())

    def gini(self) -> float:
        size = len(self.shares)
        return float((2 * np.arange(1, size + 1) - size - 1) @ np.sort(self.shares) / max(size - 1, 1))

    def entropy(self) -> float:
        return float(entr(self.shares).sum() / np.log(2))

    @cached_property
    def lists(self) -> Matrix:
        return listed(self.items, self.present.astype(np.float32), len(self.data.items))

    def binomial_diversity(self) -> Dense:
        return binomial_diversity(self.lists, self.profiles.liked, self.data.popularity, self.data.genres)

    def ild(self) -> Dense:
        """The mean cosine distance between two items of a list. The sum of all cosines is one vector's square."""
        vectors, sizes, lists = unit_rows(self.data.features.matrix), self.present.sum(axis=1), self.lists
        squares = np.concatenate(
            [lengths(lists[rows] @ vectors) ** 2 for rows in batches(len(sizes), 200 * self.items.shape[1])]
        )
        pairs = sizes * (sizes - 1.0)
        return ratio(pairs - squares + lists @ (np.diff(vectors.indptr) > 0), pairs)

    def err_ia(self) -> Dense:
        """A topic is a feature, as likely as its share among the user's liked items. A relevant item satisfies half."""
        features, found = self.data.features.matrix, np.zeros(len(self.items))
        some = np.flatnonzero(self.hits.any(axis=1))
        for rows in (some[each] for each in batches(len(some), 2_000)):
            topics = self.profiles.liked[rows] @ features
            unmet = scaled(topics, ratio(1, row_sums(topics)))
            for place in np.flatnonzero(self.hits[rows].any(axis=0)).tolist():
                met = unmet.multiply(scaled(features[self.items[rows, place]], self.hits[rows, place] / 2))
                found[rows] += row_sums(met) / (place + 1)
                unmet = unmet - met
        return found


ACCURACY = ("ndcg", "f1", "precision", "recall", "mrr")
NOVELTY = ("epc", "efd", "ebn")
BINOMIAL = "binomial-diversity"
DIVERSITY = ("ild", BINOMIAL, "item-coverage", "entropy", "gini", "err-ia", "user-coverage")
BY_FEATURES = ("ild", "err-ia")
METRICS: dict[str, Callable[[Judged], Dense | float]] = {
    name: getattr(Judged, name.replace("-", "_")) for name in (*ACCURACY, *NOVELTY, *DIVERSITY)
}
