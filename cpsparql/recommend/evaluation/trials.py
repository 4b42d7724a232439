"""One model, or one tool's lists, on one split."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from cpsparql.ranking.arrays import Ints
from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.evaluation.metrics import METRICS, Judged
from cpsparql.recommend.evaluation.prediction import ERRORS, errors, predicted
from cpsparql.recommend.evaluation.semantics import SEMANTICS, semantics
from cpsparql.recommend.evaluation.splits import Split, hold_out
from cpsparql.recommend.kernels import Lists
from cpsparql.recommend.lists import ordered, pair_scores, top_lists
from cpsparql.recommend.matrices import Dense, keys_of, row_of
from cpsparql.recommend.models.base import Model, Progress, quiet
from cpsparql.recommend.models.crel import CrelFm
from cpsparql.recommend.models.registry import Recipe, check, fitted
from cpsparql.recommend.protocols import ALL_UNRATED
from cpsparql.recommend.search import search
from cpsparql.theory.diagnostics import CpsparqlError, InputError


@dataclass(frozen=True)
class Rules:
    """What every trial of an evaluation shares."""

    protocol: str = ALL_UNRATED
    length: int = 10
    metrics: Sequence[str] = ("ndcg",)
    graded: bool = False
    seed: int = 0
    tune: int = 0  # trials of a search for each model's settings

    def model(self, recipe: Recipe) -> Model:
        return recipe.model(seed=self.seed, protocol=self.protocol)

    def tested(self, test: Feedback) -> Ints:
        """Among all the unrated items, a user with no relevant one can tell no list from another."""
        return np.flatnonzero(np.diff((test.liked if self.protocol == ALL_UNRATED else test.rated).indptr))


@dataclass(frozen=True)
class Result:
    values: dict[str, Dense | float]  # an array has an entry for each tested user
    notes: list[str] = field(default_factory=list)


def _measured(rules: Rules, data: Dataset, test: Feedback, lists: Lists) -> dict[str, Dense | float]:
    users = rules.tested(test)
    judged = Judged(data, data.feedback[users], test[users], lists.items, rules.length, rules.graded)
    return {name: METRICS[name](judged) for name in rules.metrics if name in METRICS}


def _lists(rules: Rules, model: Model, test: Feedback, progress: Progress) -> Lists:
    users = rules.tested(test)
    profiles, pairs = model.data.feedback[users], test.rated[users]
    if rules.protocol == ALL_UNRATED:
        return top_lists(model, profiles, rules.length, progress)
    return ordered(
        row_of(pairs), pairs.indices, pair_scores(model, profiles, pairs, progress), len(users), rules.length
    )


def measure(
    rules: Rules, model: Model, test: Feedback, progress: Progress = quiet, target: Dataset | None = None
) -> dict[str, Dense | float]:
    """A model of two domains is judged in the `target`, as any other is."""
    return _measured(rules, target or model.data, test, _lists(rules, model, test, progress))


def tuned(
    recipe: Recipe,
    data: Dataset,
    rules: Rules,
    progress: Progress = quiet,
    validation: Sequence[Split] = (),
    metric: str = "ndcg",
) -> Recipe:
    """For the metric on the validation splits, or else on a fifth of the training data. What the user has set stays."""
    model = rules.model(recipe)
    ranges = {name: ends for name, ends in model.tunable().items() if name not in recipe.given}
    if not (rules.tune and ranges):
        return recipe
    splits = validation or [hold_out(data.feedback, 0.2, rules.seed)]
    if not all(held.likes.any() and kept.likes.any() for kept, held in splits):
        raise InputError("there are too few ratings to hold some out for tuning")
    cases, judge = [(data.with_feedback(kept), held) for kept, held in splits], replace(rules, metrics=[metric])

    def score(trial: Model, inner: Dataset, held: Feedback) -> float:
        check(trial, inner, recipe.name)
        return float(np.mean(measure(judge, fitted(trial, inner), held, target=inner)[metric]))

    def gain(settings: dict[str, object]) -> float:
        try:
            return float(np.mean([score(rules.model(recipe.with_settings(settings)), *case) for case in cases]))
        except CpsparqlError:  # Settings that diverge or do not fit are just bad ones.
            return -1

    found = search(gain, ranges, asdict(model), rules.tune, rules.seed, progress)
    return recipe.with_settings({name: float(f"{v:.3g}") if isinstance(v, float) else v for name, v in found.items()})


def tuning_notes(recipe: Recipe, chosen: Recipe, rules: Rules) -> list[str]:
    return [f"tuned to {chosen}" if chosen != recipe else f"`{recipe}` has no open setting to tune"] * bool(rules.tune)


def try_model(recipe: Recipe, data: Dataset, test: Feedback, rules: Rules, progress: Progress = quiet) -> Result:
    def stage(number: int) -> Progress:
        return lambda done, total: progress(number * total + done, 3 * total)

    chosen, start = tuned(recipe, data, rules, stage(0)), time.perf_counter()
    model = fitted(rules.model(chosen), data, stage(1))
    seconds = time.perf_counter() - start
    values = measure(rules, model, test, stage(2), data)
    if set(ERRORS) & set(rules.metrics):
        values |= errors(predicted(model, rules.model(chosen), data, test), test.values.data)
    if set(SEMANTICS) & set(rules.metrics) and isinstance(model, CrelFm) and model.vectors == "trained":
        values |= semantics(model, model.data, "robustness" in rules.metrics)
    return Result(values | {"seconds": seconds}, tuning_notes(recipe, chosen, rules) + model.warnings())


def try_lists(users: Ints, items: Ints, given: Dense | None, data: Dataset, test: Feedback, rules: Rules) -> Result:
    """Another tool's pairs, scored or best first. Those that the protocol does not allow are left out, and counted."""
    scores = -np.arange(len(users)) if given is None else given
    keys = users.astype(np.int64) * len(data.items) + items
    first = np.lexsort((-scores, keys))
    first = np.sort(first[np.diff(keys[first], prepend=-1) != 0])
    keys, users, items, scores, notes = keys[first], users[first], items[first], scores[first], []
    rated = data.feedback.rated if rules.protocol == ALL_UNRATED else test.rated
    allowed = np.isin(keys, keys_of(rated), invert=rules.protocol == ALL_UNRATED)
    if dropped := np.count_nonzero(~allowed):
        kind = "had rated in training" if rules.protocol == ALL_UNRATED else "has not rated in the test"
        notes.append(f"left out {dropped:,} of its items, which their user {kind}")
    lists = ordered(users[allowed], items[allowed], scores[allowed], len(data.users), rules.length)
    lists = Lists(*(part[rules.tested(test)] for part in lists))
    if without := np.count_nonzero(lists.items[:, 0] < 0):
        notes.append(f"{without:,} of the {len(lists.items):,} tested users have no list, and count as 0")
    values = _measured(rules, data, test, lists)
    if set(ERRORS) & set(rules.metrics):
        wanted, order = keys_of(test.rated), np.argsort(keys)
        if given is not None and np.isin(wanted, keys).all():
            values |= errors(scores[order[np.searchsorted(keys[order], wanted)]], test.values.data)
        else:
            notes.append("it has no MAE or RMSE, as it does not score every test rating")
    return Result(values, notes)
