"""`train`, `load_model` and `evaluate`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import index
from pathlib import Path

from cpsparql.recommend import saving
from cpsparql.recommend.arguments import GivenFeatures, feature_choice, perhaps_connected
from cpsparql.recommend.domains import GivenItems, SourceRatings
from cpsparql.recommend.evaluation.choices import Splitting, chosen_metrics, named_metrics, one_of
from cpsparql.recommend.evaluation.genres import read_genres
from cpsparql.recommend.evaluation.metrics import BINOMIAL
from cpsparql.recommend.evaluation.report import Report
from cpsparql.recommend.evaluation.running import run
from cpsparql.recommend.evaluation.splits import COLD_START
from cpsparql.recommend.evaluation.trials import Rules, tuned, tuning_notes
from cpsparql.recommend.gathering import gather
from cpsparql.recommend.models.base import Progress, quiet
from cpsparql.recommend.models.registry import UNION, Recipe, check, check_domains, fitted
from cpsparql.recommend.protocols import ALL_UNRATED, PROTOCOLS
from cpsparql.recommend.ratings import GivenRatings, Ratings, read_lists, read_ratings
from cpsparql.recommend.recommender import Recommender
from cpsparql.recommend.relatedness.measures import with_relatedness
from cpsparql.theory.diagnostics import InputError


def _source_ratings(ratings: GivenRatings | None, items: GivenItems, threshold: float | None) -> SourceRatings | None:
    if ratings is None and not (items is None and threshold is None):
        raise InputError("a source domain's map and threshold need its ratings", hint="give `--source-ratings`")
    return None if ratings is None else SourceRatings(read_ratings(ratings), items, threshold)


def _default_model(source_ratings: object) -> str:
    return "auto" if source_ratings is None else UNION + "auto"


def train(
    ratings: GivenRatings,
    source: object = None,
    *,
    items: GivenItems = None,
    model: str | None = None,
    features: GivenFeatures = None,
    threshold: float | None = None,
    source_ratings: GivenRatings | None = None,
    source_items: GivenItems = None,
    source_threshold: float | None = None,
    protocol: str = ALL_UNRATED,
    tune: int = 0,
    seed: int = 0,
    progress: Progress | None = None,
) -> Recommender:
    """Fit a model, such as `auto` or `als:factors=32`. `source` is a catalogue, or anything that `connect` takes.

    `source_ratings` are those of a second domain. The default model is `auto`, or with those `cd-auto`.
    """
    recipe = Recipe.parse(_default_model(source_ratings) if model is None else model)
    rules = Rules(one_of(protocol, PROTOCOLS, "protocol"), seed=seed, tune=max(tune, 0))
    check_domains([recipe], source_ratings is not None, source is not None)
    rules.model(recipe)
    given, other = read_ratings(ratings), _source_ratings(source_ratings, source_items, source_threshold)
    with perhaps_connected(source) as catalogue:
        gathered = gather([given], catalogue, items, feature_choice(features), threshold, source_ratings=other)
        gathered = with_relatedness(gathered, catalogue, [recipe], bool(rules.tune))
    check(rules.model(recipe), gathered.data, recipe.name)
    chosen = tuned(recipe, gathered.data, rules, progress or quiet)
    notes = gathered.notes + tuning_notes(recipe, chosen, rules)
    if rules.protocol != ALL_UNRATED and chosen == recipe and not hasattr(rules.model(recipe), "protocol"):
        notes.append(f"the protocol has no effect on `{recipe}`, which is not tuned")
    found = fitted(rules.model(chosen), gathered.data, progress or quiet)
    return Recommender(recipe.name, found, notes + found.warnings())


def load_model(path: str | os.PathLike[str]) -> Recommender:
    return Recommender(*saving.load(Path(path)))


def _named_lists(lists: Mapping[str, GivenRatings] | Sequence[str | os.PathLike[str]]) -> dict[str, Ratings]:
    if isinstance(lists, Mapping):
        return {name: read_lists(given) for name, given in lists.items()}
    if not isinstance(lists, str | os.PathLike | Sequence):
        raise InputError("give lists as files, or in a dictionary by name", hint='as in `lists={"theirs": frame}`')
    paths = [lists] if isinstance(lists, str | os.PathLike) else list(lists)
    stems = [Path(Path(path).name.removesuffix(".gz")).stem for path in paths]
    return {
        stem if stems.count(stem) == 1 else str(path): read_lists(path) for stem, path in zip(stems, paths, strict=True)
    }


def evaluate(
    ratings: GivenRatings,
    source: object = None,
    *,
    items: GivenItems = None,
    test: GivenRatings | None = None,
    models: Sequence[str] = (),
    lists: Mapping[str, GivenRatings] | Sequence[str | os.PathLike[str]] = (),
    features: GivenFeatures = None,
    threshold: float | None = None,
    source_ratings: GivenRatings | None = None,
    source_items: GivenItems = None,
    source_threshold: float | None = None,
    protocol: str = ALL_UNRATED,
    split: str | None = None,
    test_size: float | None = None,
    folds: int | None = None,
    profile_size: int | None = None,
    limit: int = 10,
    metrics: Sequence[str] = (),
    genres: Sequence[str] = (),
    graded: bool = False,
    tune: int = 0,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Score models, and other tools' `lists`, on the `test` ratings or on a split. The default model is as in `train`.

    With the split `cold-start`, the report is a `ColdStartReport`.
    """
    models, metrics, genres = ([each] if isinstance(each, str) else each for each in (models, metrics, genres))
    named = _named_lists(lists)
    models = models or [_default_model(source_ratings)] * (not named)
    recipes = list({str(each): each for each in map(Recipe.parse, models)}.values())
    splitting, protocol = Splitting(split, test_size, folds, profile_size), one_of(protocol, PROTOCOLS, "protocol")
    kind = splitting.checked(test is not None, protocol)
    check_domains(recipes, source_ratings is not None, source is not None)
    for recipe in recipes:
        Rules(seed=seed).model(recipe)
    possible = chosen_metrics(metrics, with_features=True, cold=kind == COLD_START)
    if "ndcg" not in possible and graded and not (tune and kind != COLD_START):
        raise InputError("graded gains are for `ndcg`, which is not among the metrics")
    if genres and BINOMIAL not in possible:
        raise InputError(f"genres are for `{BINOMIAL}`, which is not among the metrics")
    if index(limit) < 1:
        raise InputError("a list has at least one item")
    if named and test is None:
        raise InputError("another tool's lists need the test ratings that they were made for", hint="give `--test`")
    others = {f"{name} (lists)" if name in map(str, recipes) else name: each for name, each in named.items()}
    given = [read_ratings(ratings), *([] if test is None else [read_ratings(test)])]
    other, timed = _source_ratings(source_ratings, source_items, source_threshold), kind == "temporal"
    with perhaps_connected(source) as catalogue:
        gathered = gather(
            given, catalogue, items, feature_choice(features), threshold, timed, list(others.values()), other
        )
        splits = splitting.splits(gathered, seed)
        if BINOMIAL in possible:
            needed = bool(genres) or BINOMIAL in named_metrics(metrics)
            found = read_genres(catalogue, gathered.data.iris, genres, needed)
            gathered.notes.extend([f"no `{BINOMIAL}`, as no item has a genre"] * (found is None))
            gathered = replace(gathered, data=replace(gathered.data, genres=found))
        gathered = with_relatedness(gathered, catalogue, recipes, tune > 0)
    if graded and (given[-1].value is None or gathered.data.feedback.threshold < 0):
        raise InputError("graded gains need test ratings with values, and a threshold from 0 up")
    rated = all(each.value is not None for each in given)
    chosen = chosen_metrics(metrics, bool(len(gathered.data.features)), rated, kind == COLD_START)
    chosen = [name for name in chosen if name != BINOMIAL or gathered.data.genres is not None]
    rules = Rules(protocol, limit, chosen, graded, seed, max(tune, 0))
    return run(gathered, splits, recipes, others, rules, (jobs, scheduler), progress or quiet)
