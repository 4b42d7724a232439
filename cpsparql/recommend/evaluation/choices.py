"""The metrics and the split that a user asks for, checked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import index

import numpy as np

from cpsparql.recommend.dataset import Feedback
from cpsparql.recommend.evaluation.metrics import BINOMIAL, BY_FEATURES, METRICS
from cpsparql.recommend.evaluation.prediction import ERRORS
from cpsparql.recommend.evaluation.semantics import SEMANTICS
from cpsparql.recommend.evaluation.splits import COLD_START, SPLITS, ColdStart, Split, hold_out, k_fold
from cpsparql.recommend.gathering import Gathered
from cpsparql.recommend.matrices import keys_of
from cpsparql.recommend.protocols import ALL_UNRATED
from cpsparql.theory.diagnostics import InputError, counted, did_you_mean, listing

EVERY_METRIC = (*METRICS, *ERRORS, *SEMANTICS)
DEFAULT_METRICS = ("precision", "recall", "f1", "ndcg", "mrr", "epc", "item-coverage", "gini", "ild")
COLD_METRICS = ("mrr", BINOMIAL)
_LARGEST_PROFILE = 100


def one_of(word: str, known: Sequence[str], kind: str) -> str:
    if (folded := word.strip().lower().replace("_", "-")) not in known:
        raise InputError(f"there is no {kind} `{word}`", hint=did_you_mean(word, known, f"use {listing(known, 'or')}"))
    return folded


def named_metrics(names: Sequence[str]) -> list[str]:
    return [one_of(word, (*EVERY_METRIC, "all"), "metric") for name in names for word in name.split(",")]


def chosen_metrics(
    names: Sequence[str], with_features: bool, with_values: bool = True, cold: bool = False
) -> list[str]:
    words, with_values = named_metrics(names), with_values and not cold
    if not with_features and (needy := [word for word in words if word in (*BY_FEATURES, *SEMANTICS)]):
        raise InputError(f"`{needy[0]}` needs features, and no item has any")
    if not with_values and (needy := [word for word in words if word in ERRORS]):
        these = f"`{COLD_START}` tests" if cold else "these are"
        raise InputError(f"`{needy[0]}` needs training and test ratings with values, and {these} only likes")
    chosen = EVERY_METRIC if "all" in words else words or (COLD_METRICS if cold else DEFAULT_METRICS)
    impossible = BY_FEATURES * (not with_features) + ERRORS * (not with_values)
    return [name for name in dict.fromkeys(chosen) if name not in impossible]


@dataclass(frozen=True)
class Splitting:
    """None stands for what the user left open."""

    kind: str | None = None
    test_size: float | None = None
    folds: int | None = None
    profile_size: int | None = None

    def checked(self, has_test: bool, protocol: str = ALL_UNRATED) -> str:
        if has_test and self != Splitting():
            raise InputError("give test ratings or a way to split, but not both")
        kind = one_of(self.kind or ("random" if self.folds is None else "k-fold"), SPLITS, "split")
        if (self.test_size if kind in ("k-fold", COLD_START) else self.folds) is not None:
            raise InputError(f"a number of folds is for `k-fold` and `{COLD_START}`, and a test size is for the others")
        if not (self.test_size is None or 0 < self.test_size < 1) or not (self.folds is None or 2 <= self.folds <= 100):
            raise InputError("a test size is between 0 and 1, and there are 2 to 100 folds")
        if self.profile_size is not None and kind != COLD_START:
            raise InputError(f"a profile size is for `{COLD_START}`", hint=f"add `--split {COLD_START}`")
        if not 0 <= index(self.profile_size or 0) <= _LARGEST_PROFILE:
            raise InputError(f"a profile size is from 0 to {_LARGEST_PROFILE}")
        if kind == COLD_START and protocol != ALL_UNRATED:
            raise InputError(f"`{COLD_START}` tests only likes, so it ranks `{ALL_UNRATED}`")
        return kind

    def splits(self, gathered: Gathered, seed: int) -> list[Split] | ColdStart:
        feedback, kind = gathered.data.feedback, self.checked(bool(gathered.others))
        if gathered.others:
            return [(feedback, _unseen(gathered.others[0], feedback, gathered.notes))]
        if kind == COLD_START:
            return ColdStart.of(feedback, 10 if self.profile_size is None else self.profile_size, self.folds or 5, seed)
        if kind == "k-fold":
            return k_fold(feedback, self.folds or 5, seed)
        if kind == "temporal" and gathered.times is None:
            raise InputError("a temporal split needs a time for each rating", hint="add a column `timestamp`")
        return [hold_out(feedback, self.test_size or 0.2, seed, gathered.times if kind == "temporal" else None)]


def _unseen(test: Feedback, training: Feedback, notes: list[str]) -> Feedback:
    """A rating that a model has been trained on tests nothing."""
    if (seen := np.isin(keys_of(test.values), keys_of(training.values))).any():
        notes.append(f"left out {counted(int(seen.sum()), 'test rating')} of items that the user has rated in training")
    return test.only(~seen)
