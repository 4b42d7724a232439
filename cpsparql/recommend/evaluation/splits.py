"""Hold some of each user's ratings out for testing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cpsparql.ranking.arrays import Bools, Ints
from cpsparql.recommend.dataset import Feedback
from cpsparql.recommend.matrices import Dense, row_of
from cpsparql.theory.diagnostics import InputError, counted

COLD_START = "cold-start"
SPLITS = ("random", "temporal", "k-fold", COLD_START)
Split = tuple[Feedback, Feedback]  # for training, and for testing


def _places(feedback: Feedback, keys: Dense) -> tuple[Ints, Ints]:
    """For each rating, its place among its user's by the keys, and how many those are."""
    users, starts = row_of(feedback.values), feedback.values.indptr
    places = np.empty(len(users), np.intp)
    places[np.lexsort((keys, users))] = np.arange(len(users)) - starts[users]
    return places, np.diff(starts)[users]


def hold_out(feedback: Feedback, share: float, seed: int, times: Dense | None = None) -> Split:
    """That share of each user's ratings, at random or the latest. At least one is left for training."""
    shuffled = np.random.default_rng(seed).permutation(feedback.values.nnz)
    places, sizes = _places(feedback, shuffled if times is None else np.argsort(np.lexsort((shuffled, times))))
    held = places >= np.maximum(sizes - np.floor(share * sizes + 0.5), 1)
    return feedback.only(~held), feedback.only(held)


def k_fold(feedback: Feedback, folds: int, seed: int) -> list[Split]:
    """Each user's ratings are dealt out in turn, from a fold chosen at random."""
    rng = np.random.default_rng(seed)
    places, _ = _places(feedback, rng.permutation(feedback.values.nnz))
    fold = (places + rng.integers(0, folds, len(feedback))[row_of(feedback.values)]) % folds
    return [(feedback.only(fold != number), feedback.only(fold == number)) for number in range(folds)]


@dataclass(frozen=True)
class ColdStart:
    """The thesis's protocol (section 6.4.2): a split for each profile size and fold of users, made when asked for.

    A tested user's likes are shuffled once. A profile is the first of them. Of those past the largest profile, a third
    are for validation and the rest for testing, at every size.
    """

    feedback: Feedback
    largest: int  # profile size
    folds: int
    fold: Ints  # for each rating, its user's; -1 for a user with too few likes, who is always trained on
    places: Ints  # for each rating, its place among its user's, where the dislikes come last
    validation: Bools
    test: Bools
    sizes: Ints  # for each rating, its user's profile size in tuning

    @classmethod
    def of(cls, feedback: Feedback, largest: int, folds: int, seed: int) -> ColdStart:
        rng, users, likes = np.random.default_rng(seed), row_of(feedback.values), np.diff(feedback.liked.indptr)
        if len(tested := rng.permutation(np.flatnonzero(likes >= largest + 2))) < folds:
            raise InputError(
                f"{folds} folds need as many users with {largest + 2:,} likes or more, and the ratings have "
                + counted(len(tested), "such user"),
                hint="lower `--profile-size` or `--folds`",
            )
        turn = np.full(len(feedback), -1)
        turn[tested] = np.arange(len(tested))
        turn, likes = turn[users], likes[users]
        places, _ = _places(feedback, rng.permutation(len(users)) + len(users) * ~feedback.likes)
        held = (turn >= 0) & feedback.likes & (places >= largest)
        validation = held & (places - largest < np.maximum((likes - largest) // 3, 1))
        fold, sizes = np.where(turn >= 0, turn % folds, -1), turn // folds % (largest + 1)
        return cls(feedback, largest, folds, fold, places, validation, held & ~validation, sizes)

    def __len__(self) -> int:
        return (self.largest + 1) * self.folds

    def __getitem__(self, number: int) -> Split:
        """By size, and within that by fold."""
        size, fold = divmod(range(len(self))[number], self.folds)
        own = self.fold == fold
        return self.feedback.only(~own | (self.places < size)), self.feedback.only(own & self.test)

    def __iter__(self) -> Iterator[Split]:
        return map(self.__getitem__, range(len(self)))

    def for_tuning(self) -> list[Split]:
        """Each fold's validation likes, with all sizes among its users. No one's test likes are in either part."""
        only, within = self.feedback.only, self.places < self.sizes
        return [
            (only(np.where(self.fold == fold, within, ~self.test)), only((self.fold == fold) & self.validation))
            for fold in range(self.folds)
        ]
