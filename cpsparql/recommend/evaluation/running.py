"""Try several models, and other tools' lists, on the same splits."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from cpsparql.ranking.workers import Workers, workers
from cpsparql.recommend.dataset import Dataset
from cpsparql.recommend.evaluation.cold_start import ColdStartReport
from cpsparql.recommend.evaluation.report import Report
from cpsparql.recommend.evaluation.semantics import SEMANTICS
from cpsparql.recommend.evaluation.splits import ColdStart, Split
from cpsparql.recommend.evaluation.trials import Result, Rules, try_lists, try_model, tuned, tuning_notes
from cpsparql.recommend.gathering import Gathered
from cpsparql.recommend.models.base import Progress, quiet
from cpsparql.recommend.models.registry import Recipe, check
from cpsparql.recommend.protocols import ALL_UNRATED
from cpsparql.recommend.ratings import Ratings
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, counted, listing

T = TypeVar("T")
Splits = list[Split] | ColdStart
Job = tuple[Dataset, Splits, Rules]  # what all tasks share


def _try(job: Job, task: tuple[Recipe, int], progress: Progress) -> Result:
    (data, splits, rules), (recipe, number) = job, task
    training, test = splits[number]
    return try_model(recipe, data.with_feedback(training), test, rules, progress)


def _tune(job: Job, recipe: Recipe, progress: Progress) -> Recipe:
    data, splits, rules = job
    return tuned(recipe, data, rules, progress, list(splits), ColdStartReport.preferred)


def _in_turn(work: Callable[[Job, Any, Progress], T], progress: Progress, job: Job, tasks: Sequence[Any]) -> list[T]:
    def step(number: int, part: int, whole: int) -> None:
        progress(number * whole + part, len(tasks) * whole)

    return [work(job, task, partial(step, number)) for number, task in enumerate(tasks)]


def _each(
    pool: Workers, work: Callable[[Job, Any, Progress], T], job: Job, tasks: Sequence[Any], progress: Progress
) -> list[T]:
    """Only work in this process can tell its progress within a task."""
    return pool.map(partial(_in_turn, work, progress if pool.parallel is None else quiet), job, tasks, progress)


def run(
    gathered: Gathered,
    splits: Splits,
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
    with workers(len(recipes) * len(splits), *parallel) as pool:
        chosen = recipes
        if isinstance(splits, ColdStart) and rules.tune:  # once, for all sizes
            chosen = _each(pool, _tune, (data, splits.for_tuning(), rules), recipes, progress)
            for recipe, found in zip(recipes, chosen, strict=True):
                notes += [f"{recipe}: {note}" for note in tuning_notes(recipe, found, rules)]
            rules = replace(rules, tune=0)
        # Split by split, so that each worker's share has slow models and quick ones.
        tasks = [(recipe, n) for n in range(len(splits)) for recipe in chosen]
        done = _each(pool, _try, (data, splits, rules), tasks, progress)
    results = {str(recipe): done[n :: len(recipes)] for n, recipe in enumerate(recipes)}
    for name, given in lists.items():
        users, items = data.users.of_column(given.user), data.items.of_column(given.item)
        results[name] = [try_lists(users, items, given.value, data, splits[0][1], rules)]
    everyone = np.unique(np.concatenate(tested))
    notes.append(f"tested on {counted(len(everyone), 'user')}, with lists of {rules.length}")
    if new := np.count_nonzero(np.diff(data.feedback.values.indptr)[everyone] == 0):
        model = "a model of the target alone" if data.union else "a model"
        notes.append(f"no training rating for {new:,} of them, to whom {model} gives the most liked items")
    if data.union:
        both = np.count_nonzero(np.diff(data.union.feedback.liked[:, data.targets :].indptr)[everyone])
        notes.append(f"{both:,} of the tested users have likes in the source domain")
    measured = {key.partition("@")[0] for folds in results.values() for key in folds[0].values}
    if unmeasured := [f"`{name}`" for name in SEMANTICS if name in rules.metrics and name not in measured]:
        notes.append(f"no {listing(unmeasured, 'or')}, as no model has the trained vectors of `kahfm` or `crel-fm`")
    if isinstance(splits, ColdStart):
        return ColdStartReport(results, tested, rules.metrics, rules.length, notes, splits.folds)
    return Report(results, tested, rules.metrics, rules.length, notes)
