"""The interface of every model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from math import isfinite
from typing import Any, ClassVar, Self

import numpy as np

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import Lists, at, top
from cpsparql.recommend.matrices import Dense, Matrix, row_of
from cpsparql.theory.diagnostics import InputError, did_you_mean, listing

Progress = Callable[[int, int], None]  # is told the work done, and the work in all
State = dict[str, Matrix | Dense]


def quiet(done: int, total: int) -> None:
    """Progress that no one watches."""


def setting(
    default: Any, least: float = 0, most: float = 1e9, tune: tuple[Any, ...] = (), choices: tuple[str, ...] = ()
) -> Any:
    """A field of a model. `tune` is the range that a search tries, on a log scale if it starts above 0."""
    return field(default=default, metadata={"least": least, "most": most, "tune": tune, "choices": choices})


@dataclass
class Model(ABC):
    """The fields are the settings. All that `fit` learns is in `state`, as arrays, which is what gets saved."""

    needs_features: ClassVar[bool] = False
    needs_source: ClassVar[bool] = False
    seed: int = setting(0, most=2**32 - 1)

    def __post_init__(self) -> None:
        self.state: State = {}
        self.data: Dataset
        self.crosses = self.needs_source  # whether it is fitted to the union of two domains
        for each in fields(self):
            value, rule = getattr(self, each.name), each.metadata
            if rule["choices"] and value not in rule["choices"]:
                hint = did_you_mean(str(value), rule["choices"], f"use {listing(rule['choices'], 'or')}")
                raise InputError(f"`{value}` is no choice for `{each.name}`", hint=hint)
            if not rule["choices"] and not (isfinite(value) and rule["least"] <= value <= rule["most"]):
                raise InputError(f"`{each.name}` is from {rule['least']:,g} to {rule['most']:,g}, not {value}")

    @classmethod
    def configured(cls, settings: Mapping[str, object]) -> Self:
        """Settings may be text, as on a command line."""
        kinds: dict[str, Any] = {each.name: type(each.default) for each in fields(cls)}
        typed = {}
        for given, value in settings.items():
            if (name := given.replace("-", "_")) not in kinds:
                raise InputError(
                    f"there is no setting `{given}`",
                    hint=did_you_mean(name, kinds, f"there are {listing(list(kinds))}"),
                )
            try:
                typed[name] = kinds[name](str(value))
            except ValueError:
                raise InputError(f"`{given}` is a {'whole ' * (kinds[name] is int)}number, not `{value}`") from None
        return cls(**typed)

    def idle(self) -> set[str]:
        """The settings that have no effect, given the others."""
        return set()

    def tunable(self) -> dict[str, tuple[Any, ...]]:
        ranges = {each.name: each.metadata["tune"] for each in fields(self) if each.name not in self.idle()}
        return {name: ends for name, ends in ranges.items() if ends}

    def uses_features(self) -> bool:
        return self.needs_features

    def input(self, data: Dataset) -> Dataset:
        """What it is fitted to."""
        return data.joined if self.crosses else data

    def bytes_needed(self, data: Dataset) -> float:
        """About how much memory fitting takes, beyond the data and a few batches."""
        return 0

    def width(self) -> int:
        """Of the widest dense array that scoring a batch makes."""
        return len(self.data.items)

    def evidence(self, profiles: Feedback) -> Matrix:
        """The ratings that the model reads. A user with none gets what is popular."""
        return profiles.liked

    def warnings(self) -> list[str]:
        """What its user should know, once it is fitted."""
        return []

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @abstractmethod
    def fit(self, data: Dataset, progress: Progress) -> State: ...

    @abstractmethod
    def scores(self, profiles: Feedback) -> Dense:
        """For a batch of users, known or new, a score for each item. Higher is better."""

    def scores_of(self, profiles: Feedback, pairs: Matrix) -> Dense:
        """For just the stored places of `pairs`."""
        return at(self.scores(profiles), pairs)

    def lists(self, profiles: Feedback, count: int) -> Lists:
        return top(self.allowed(self.scores(profiles), profiles), count)

    def allowed(self, scores: Dense, profiles: Feedback) -> Dense:
        """In place, with -inf for what a user has rated and for the items that are not recommendable."""
        scores[:, np.flatnonzero(~self.data.recommendable)] = -np.inf
        return unrated(scores, profiles)


def unrated(scores: Dense, profiles: Feedback) -> Dense:
    """In place, with -inf for what a user has rated."""
    scores[row_of(profiles.rated), profiles.rated.indices] = -np.inf
    return scores
