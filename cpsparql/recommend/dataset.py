"""Ratings and features by number: what a model is fitted to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from cpsparql.ranking.arrays import Bools, Ints
from cpsparql.recommend.features import Features
from cpsparql.recommend.identity import plain_id, spellings
from cpsparql.recommend.matrices import Dense, Matrix, column_sums, matrix, row_of, with_values
from cpsparql.recommend.tables import Column

SOURCE = "source:"  # before the id of an item of the source domain, which a target item may have too


class Ids(tuple[str, ...]):
    """Ids in an order that does not depend on that of the rows: numbers by value, and then texts."""

    @classmethod
    def of(cls, *parts: Iterable[str]) -> Ids:
        distinct = {each for part in parts for each in part}
        return cls(sorted(distinct, key=lambda text: (len(text) if text.isdecimal() else np.inf, text)))

    @cached_property
    def numbers(self) -> Mapping[str, int]:
        return {text: number for number, text in enumerate(self)}

    @cached_property
    def _spellings(self) -> Mapping[str, list[str]]:
        return spellings(self)

    def spelled(self, text: str) -> str:
        """The one id that the text is another spelling of, as 7 is of 007; or else the text."""
        found = [] if text in self.numbers else self._spellings.get(plain_id(text), [])
        return found[0] if len(found) == 1 else text

    def find(self, texts: Iterable[str]) -> Ints:
        """-1 for an unknown id."""
        return np.array([self.numbers.get(text, -1) for text in texts], np.intp)

    def of_column(self, column: Column) -> Ints:
        return np.asarray(self.find(map(self.spelled, column.texts))[column.codes])


@dataclass(frozen=True)
class Feedback:
    """Some users' ratings of all the items. A stored zero is a rating."""

    values: Matrix
    threshold: float  # from which a rating is a like
    users: Ints  # for each row, the user's number in training; -1 for a new one

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: slice | Ints) -> Feedback:
        return Feedback(self.values[rows], self.threshold, self.users[rows])

    @cached_property
    def likes(self) -> Bools:
        """For each stored rating."""
        return np.asarray(self.values.data >= np.float32(self.threshold))

    @cached_property
    def rated(self) -> Matrix:
        return with_values(self.values, 1)

    @cached_property
    def liked(self) -> Matrix:
        return self.rated if self.likes.all() else with_values(self.values, self.likes, prune=True)

    @cached_property
    def signed(self) -> Matrix:
        return with_values(self.values, np.where(self.likes, 1, -1))

    def only(self, kept: Bools) -> Feedback:
        """With just some of the stored ratings."""
        values = self.values
        return replace(self, values=matrix(row_of(values)[kept], values.indices[kept], values.data[kept], values.shape))


def default_threshold(values: Dense) -> float:
    """The upper of two grades; 4 of 5 or 8 of 10, as in the thesis; and anything above 0 among counts."""
    grades = np.unique(values)
    if len(grades) == 1 and grades[0] > 0:
        return float(grades[0])
    if len(grades) <= 2:
        return float(grades[-1]) if grades[-1] > 0 else 1.0
    if grades[-1] <= 1:
        return 0.5
    if grades[-1] <= 10:
        return float(min(4 if grades[-1] <= 5 else 8, grades[-1]))
    return float(grades[grades > 0][0])


@dataclass(frozen=True)
class Dataset:
    """Of one domain, or of the union of two, where the target's items come first."""

    users: Ids
    items: Ids
    iris: Sequence[str]  # of the items; empty for one that has none
    labels: Sequence[str]
    features: Features
    feedback: Feedback
    genres: Matrix | None = None  # items by genres, if a metric needs them
    union: Dataset | None = None  # with a source domain, of which `joined` takes all but the target's ratings
    sources: int = 0  # in a union, the number of the source's items
    related: Mapping[str, Matrix] = field(default_factory=dict)  # in a union: targets by sources, for each measure

    def with_feedback(self, feedback: Feedback) -> Dataset:
        return replace(self, feedback=feedback)

    @property
    def targets(self) -> int:
        """The number of the items that are not a source domain's."""
        return len(self.items) - self.sources

    @cached_property
    def joined(self) -> Dataset:
        """These ratings and all those of the source domain, if there is one."""
        if self.union is None:
            return self
        both = [self.feedback.values, self.union.feedback.values[:, self.targets :]]
        return self.union.with_feedback(replace(self.feedback, values=sparse.hstack(both, format="csr")))

    @cached_property
    def popularity(self) -> Dense:
        """For each item, how many like it."""
        return column_sums(self.feedback.liked)

    @cached_property
    def recommendable(self) -> Bools:
        """The target's items of which something is known."""
        known = (column_sums(self.feedback.rated) > 0) | self.features.described
        return np.asarray(known & (np.arange(len(known)) < self.targets))

    def described(self, ratings: Matrix) -> Matrix:
        """Those of the ratings whose items have features."""
        return with_values(ratings, self.features.described[ratings.indices], prune=True)
