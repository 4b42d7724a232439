"""Try several models, and other tools' lists, on the same splits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cpsparql.ranking.workers import workers
from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.evaluation.metrics import BY_FEATURES, METRICS
from cpsparql.recommend.evaluation.prediction import ERRORS
from cpsparql.recommend.evaluation.report import Report
from cpsparql.recommend.evaluation.semantics import SEMANTICS
from cpsparql.recommend.evaluation.splits import SPLITS, Split, hold_out, k_fold
from cpsparql.recommend.evaluation.trials import Result, Rules, try_lists, try_model
from cpsparql.recommend.gathering import Gathered
from cpsparql.recommend.matrices import keys_of
from cpsparql.recommend.models.base import Progress
from cpsparql.recommend.models.registry import Recipe, check
from cpsparql.recommend.protocols import ALL_UNRATED
from cpsparql.recommend.ratings import Ratings
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, counted, did_you_mean, listing

EVERY_METRIC = (*METRICS, *ERRORS, *SEMANTICS)
DEFAULT_METRICS = ("precision", "recall", "f1", "ndcg", "mrr", "epc", "item-coverage", "gini", "ild")


def one_of(word: str, known: Sequence[str], kind: str) -> str:
    if (folded := word.strip().lower().replace("_", "-")) not in known:
        raise InputError(f"there is no {kind} `{word}`", hint=did_you_mean(word, known, f"use {listing(known, 'or')}"))
    return folded


def chosen_metrics(names: Sequence[str], with_features: bool, with_values: bool = True) -> list[str]:
    words = [one_of(word, (*EVERY_METRIC, "all"), "metric") for name in names for word in name.split(",")]
    if not with_features and (needy := [word for word in words if word in (*BY_FEATURES, *SEMANTICS)]):
        raise InputError(f"`{needy[0]}` needs features, and no item has any")
    if not with_values and (needy := [word for word in words if word in ERRORS]):
        raise InputError(f"`{needy[0]}` needs training and test ratings with values, and these are only likes")
    chosen = EVERY_METRIC if "all" in words else words or DEFAULT_METRICS
    impossible = BY_FEATURES * (not with_features) + ERRORS * (not with_values)
    return [name for name in dict.fromkeys(chosen) if name not in impossible]


@dataclass(frozen=True)
class Splitting:
    """None stands for what the user left open."""

    kind: str | None = None
    test_size: float | None = None
    folds: int | None = None

    def checked(self, has_test: bool) -> str:
        if has_test and self != Splitting():
            raise InputError("give test ratings or a way to split, but not both")
        kind = one_of(self.kind or ("random" if self.folds is None else "k-fold"), SPLITS, "split")
        if (self.test_size if kind == "k-fold" else self.folds) is not None:
            raise InputError("a number of folds is for `k-fold`, and a test size is for the other splits")
        if not (self.test_size is None or 0 < self.test_size < 1) or not (self.folds is None or 2 <= self.folds <= 100):
            raise InputError("a test size is between 0 and 1, and there are 2 to 100 folds")
        return kind

    def splits(self, gathered: Gathered, seed: int) -> list[Split]:
        feedback, kind = gathered.data.feedback, self.checked(bool(gathered.others))
        if gathered.others:
            return [(feedback, _unseen(gathered.others[0], feedback, gathered.notes))]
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


def _try_models(shared: tuple[Dataset, list[Split], Rules], tasks: Sequence[tuple[Recipe, int]]) -> list[Result]:
    data, splits, rules = shared
    return [try_model(recipe, data.with_feedback(splits[n][0]), splits[n][1], rules) for recipe, n in tasks]


def run(
    gathered: Gathered,
    splits: list[Split],
    recipes: Sequence[Recipe],
    lists: Mapping[str, Ratings],
    rules: Rules,
    parallel: tuple[int | None, str | None],
    progress: Progress,
) -> Report:
    data, notes = gathered.data, list(gathered.notes)
    if not all(test.likes.any() and training.likes.any() for training, test in splits):
        raise InputError(
            "there is no relevant rating to test on, or none to train on",
            hint="check the ids and the threshold, and that there are ratings enough for the split",
        )
    tested = [rules.tested(test) for _, test in splits]
    if recipes and rules.protocol == ALL_UNRATED:
        places = max(map(len, tested)) * min(rules.length, len(data.items))
        limits.require(places, limits.RECOMMENDED_ROWS, "recommendations at once", hint="lower the limit")
    for recipe in recipes:
        check(rules.model(recipe), data, recipe.name)
    tasks = [(recipe, n) for recipe in recipes for n in range(len(splits))]
    done: list[Result] = []
    with workers(len(tasks), *parallel) as pool:
        if pool.parallel is None:
            for number, (recipe, n) in enumerate(tasks):

                def step(part: int, whole: int, number: int = number) -> None:
                    progress(number * whole + part, len(tasks) * whole)

                done.append(try_model(recipe, data.with_feedback(splits[n][0]), splits[n][1], rules, step))
        else:
            done = pool.map(_try_models, (data, splits, rules), tasks, progress)
    results = {str(recipe): done[n * len(splits) : (n + 1) * len(splits)] for n, recipe in enumerate(recipes)}
    for name, given in lists.items():
        users, items = data.users.of_column(given.user), data.items.of_column(given.item)
        results[name] = [try_lists(users, items, given.value, data, splits[0][1], rules)]
    everyone = np.unique(np.concatenate(tested))
    notes.append(f"tested on {counted(len(everyone), 'user')}, with lists of {rules.length}")
    if new := np.count_nonzero(np.diff(data.feedback.values.indptr)[everyone] == 0):
        notes.append(f"no training rating for {new:,} of them, to whom a model gives the most liked items")
    measured = {key.partition("@")[0] for folds in results.values() for key in folds[0].values}
    if unmeasured := [f"`{name}`" for name in SEMANTICS if name in rules.metrics and name not in measured]:
        notes.append(f"no {listing(unmeasured, 'or')}, as no model has the trained vectors of `kahfm` or `crel-fm`")
    return Report(results, tested, rules.metrics, rules.length, notes)
