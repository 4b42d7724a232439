"""`train`, `load_model` and `evaluate`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import index
from pathlib import Path

from cpsparql.catalogue import Catalogue
from cpsparql.recommend import saving
from cpsparql.recommend.evaluation.report import Report
from cpsparql.recommend.evaluation.running import Splitting, chosen_metrics, one_of, run
from cpsparql.recommend.evaluation.trials import Rules, tuned, tuning_notes
from cpsparql.recommend.features import FeatureChoice
from cpsparql.recommend.gathering import GivenItems, gather
from cpsparql.recommend.models.base import Progress, quiet
from cpsparql.recommend.models.registry import Recipe, check, fitted
from cpsparql.recommend.protocols import ALL_UNRATED, PROTOCOLS
from cpsparql.recommend.ratings import GivenRatings, Ratings, read_lists, read_ratings
from cpsparql.recommend.recommender import Recommender
from cpsparql.sources.access import Access
from cpsparql.sources.opening import open_source
from cpsparql.theory.diagnostics import InputError


@contextmanager
def _connected(source: object) -> Iterator[Catalogue | None]:
    """A catalogue is its caller's to close."""
    if source is None or isinstance(source, Catalogue):
        yield source
        return
    with Catalogue(open_source([source], Access())) as catalogue:
        yield catalogue


def _choice(features: FeatureChoice | str | Sequence[str] | None) -> FeatureChoice | None:
    if features is None or isinstance(features, FeatureChoice):
        return features
    return FeatureChoice(features) if isinstance(features, str) else FeatureChoice(paths=tuple(features))


def train(
    ratings: GivenRatings,
    source: object = None,
    *,
    items: GivenItems = None,
    model: str = "auto",
    features: FeatureChoice | str | Sequence[str] | None = None,
    threshold: float | None = None,
    protocol: str = ALL_UNRATED,
    tune: int = 0,
    seed: int = 0,
    progress: Progress | None = None,
) -> Recommender:
    """Fit a model, such as `auto` or `als:factors=32`. `source` is a catalogue, or anything that `connect` takes."""
    recipe, rules = Recipe.parse(model), Rules(one_of(protocol, PROTOCOLS, "protocol"), seed=seed, tune=max(tune, 0))
    rules.model(recipe)
    given = read_ratings(ratings)
    with _connected(source) as catalogue:
        gathered = gather([given], catalogue, items, _choice(features), threshold)
    check(rules.model(recipe), gathered.data, recipe.name)
    chosen = tuned(recipe, gathered.data, rules, progress or quiet)
    notes = gathered.notes + tuning_notes(recipe, chosen, rules)
    if rules.protocol != ALL_UNRATED and chosen == recipe and not hasattr(rules.model(recipe), "protocol"):
        notes.append(f"the protocol has no effect on `{recipe}`, which is not tuned")
    return Recommender(recipe.name, fitted(rules.model(chosen), gathered.data, progress or quiet), notes)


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
    features: FeatureChoice | str | Sequence[str] | None = None,
    threshold: float | None = None,
    protocol: str = ALL_UNRATED,
    split: str | None = None,
    test_size: float | None = None,
    folds: int | None = None,
    limit: int = 10,
    metrics: Sequence[str] = (),
    graded: bool = False,
    tune: int = 0,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """Score models, and other tools' `lists`, on the `test` ratings or on a split. By default the model is `auto`."""
    models, metrics = ([each] if isinstance(each, str) else each for each in (models, metrics))
    named = _named_lists(lists)
    recipes = list({str(each): each for each in map(Recipe.parse, models or ["auto"] * (not named))}.values())
    splitting, protocol = Splitting(split, test_size, folds), one_of(protocol, PROTOCOLS, "protocol")
    timed = splitting.checked(test is not None) == "temporal"
    for recipe in recipes:
        Rules(seed=seed).model(recipe)
    if "ndcg" not in chosen_metrics(metrics, with_features=True) and graded and not tune:
        raise InputError("graded gains are for `ndcg`, which is not among the metrics")
    if index(limit) < 1:
        raise InputError("a list has at least one item")
    if named and test is None:
        raise InputError("another tool's lists need the test ratings that they were made for", hint="give `--test`")
    others = {f"{name} (lists)" if name in map(str, recipes) else name: each for name, each in named.items()}
    given = [read_ratings(ratings), *([] if test is None else [read_ratings(test)])]
    with _connected(source) as catalogue:
        gathered = gather(given, catalogue, items, _choice(features), threshold, timed, list(others.values()))
    if graded and (given[-1].value is None or gathered.data.feedback.threshold < 0):
        raise InputError("graded gains need test ratings with values, and a threshold from 0 up")
    rated = all(each.value is not None for each in given)
    chosen = chosen_metrics(metrics, bool(len(gathered.data.features)), rated)
    rules = Rules(protocol, limit, chosen, graded, seed, max(tune, 0))
    return run(gathered, splitting.splits(gathered, seed), recipes, others, rules, (jobs, scheduler), progress or quiet)
