"""Cross-domain training beside `cd-als`; `python -m benchmarks.cold_start` makes the tables of docs/cross-domain.md."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd

import cpsparql
from benchmarks.figures import CPSPARQL, SHARED, WORK, Figure, medians, process
from cpsparql.catalogue import Catalogue
from cpsparql.recommend import evaluate, train
from cpsparql.recommend.domains import SourceRatings
from cpsparql.recommend.evaluation.cold_start import ColdStartReport
from cpsparql.recommend.evaluation.splits import ColdStart
from cpsparql.recommend.evaluation.trials import Rules, try_model
from cpsparql.recommend.features import FeatureChoice, read_features
from cpsparql.recommend.gathering import Gathered, gather
from cpsparql.recommend.models.cross import MEASURES
from cpsparql.recommend.models.registry import Recipe, fitted
from cpsparql.recommend.ratings import read_items, read_ratings
from cpsparql.recommend.relatedness.measures import with_relatedness

BOOKS = SHARED / "dbbook"
GRAPH = BOOKS / "graph.nt.gz"
CROSS = ("sim-mf", "neighbor-mf", "centroid-mf")
BASELINES = ("unn", "inn", "als", "bpr", "fism", "heterec")
LINKED = [measure for measure in MEASURES if measure != "esa"]  # The stand-in has no abstracts.
TRIALS = 20


def stand_in() -> dict[str, Any]:
    """DBbook's science fiction and fantasy as the source domain, and its other books as the target."""
    iris = read_items(BOOKS / "items.tsv")
    with cpsparql.connect(GRAPH) as catalogue:
        choice = FeatureChoice(paths=("dbo:literaryGenre", "dbp:genre"))
        genres = read_features(catalogue.source, list(iris.values()), choice)
    chosen = np.array([bool(re.search("science.fiction|fantasy", value, re.IGNORECASE)) for value in genres.values])
    speculative = np.array(list(iris))[genres.matrix @ chosen > 0]
    ratings = pd.concat([pd.read_csv(BOOKS / name, sep="\t", dtype=str) for name in ("train.tsv", "test.tsv")])
    is_source = ratings["item"].isin(speculative)
    return {"ratings": ratings[~is_source], "source_ratings": ratings[is_source], "items": iris, "source_items": iris}


def generated(users: int, items: int, likes: int = 20) -> Path:
    """Two domains of so many items each. An item has five values by Zipf's law, and a user's likes are near a taste."""
    folder, rng = WORK / f"domains-{users}-{items}", np.random.default_rng(0)
    if not (folder / "graph.nt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        user, tastes, lines = np.repeat(np.arange(users), likes), rng.integers(0, items, users), []
        for domain in ("target", "source"):
            item = (tastes[user] + rng.zipf(1.2, len(user))) % items
            iris = np.array([f"urn:{domain}:{n}" for n in range(items)], object)
            pd.DataFrame({"user": user, "item": iris[item]}).to_csv(folder / f"{domain}.csv", index=False)
            values = np.column_stack((np.arange(items) // 10, rng.zipf(1.3, (items, 5)) % items))
            lines += [f"<{iris[n]}> <urn:p:{p}> <urn:v:{p}:{value}> .\n" for (n, p), value in np.ndenumerate(values)]
        (folder / "graph.nt").write_text("".join(lines))
    return folder


def _gathered(given: dict[str, Any], catalogue: Catalogue) -> Gathered:
    other = SourceRatings(read_ratings(given["source_ratings"]), given.get("source_items"))
    gathered = gather([read_ratings(given["ratings"])], catalogue, given.get("items"), source_ratings=other)
    return with_relatedness(gathered, catalogue, [Recipe(name) for name in CROSS])


def _parts(case: str, given: dict[str, Any], graph: Path, measures: list[str]) -> Iterator[Figure]:
    """With the data read: each beside the fit of ALS to the same union."""
    gathered = _gathered(given, catalogue := cpsparql.connect(graph))

    def fit(name: str) -> None:
        fitted(Recipe(name).model(), gathered.data)

    def relate(measure: str) -> None:
        with_relatedness(gathered, catalogue, [Recipe(CROSS[0], {"relatedness": measure})])

    works = {name: partial(fit, name) for name in ("cd-als", *CROSS)} | {m: partial(relate, m) for m in measures}
    times = dict(zip(works, medians(*works.values()), strict=True))
    for name in CROSS:
        yield Figure(f"{case}: `{name}`, the fit alone", times[name], times["cd-als"], 0.5)
    for measure in measures:
        yield Figure(f"{case}: `{measure}` alone", times[measure], times["cd-als"])
    for name in CROSS:
        yield Figure(f"{case}: `{name}` with `{MEASURES[0]}`", times[name] + times[MEASURES[0]], times["cd-als"], 0.5)


def run() -> Iterator[Figure]:
    given, catalogue = stand_in(), cpsparql.connect(GRAPH)
    yield from _parts("Stand-in", given, GRAPH, LINKED)
    models = ["cd-als", *(f"centroid-mf:relatedness={measure}" for measure in LINKED)]
    peer, *ours = medians(*(partial(train, source=catalogue, model=model, **given) for model in models))
    for measure, time in zip(LINKED, ours, strict=True):
        yield Figure(f"Stand-in: all of `train`, `centroid-mf` with `{measure}`", time, peer, 0.5)
    for users, items in ((1_000, 500), (100_000, 30_000)):
        folder, case = generated(users, items), f"{users:,} users, 2 × {items:,} items"
        files = {"ratings": folder / "target.csv", "source_ratings": folder / "source.csv"}
        if users > 1_000:
            yield from _parts(case, files, folder / "graph.nt", [MEASURES[0]])
        command = (CPSPARQL, "train", files["ratings"], "--source-ratings", files["source_ratings"])
        command += ("--data", folder / "graph.nt", "-o", folder / "model", "--model")
        peer, *ours = medians(*(process(*command, model) for model in ("cd-als", *CROSS)), repeats=3)
        for name, time in zip(CROSS, ours, strict=True):
            yield Figure(f"{case}: the command, `{name}`", time, peer, 0.5)


def defaults() -> None:
    """The MRR of the validation likes, with no tuning."""
    data, rules = _gathered(stand_in(), cpsparql.connect(GRAPH)).data, Rules(metrics=["mrr"])
    splits = ColdStart.of(data.feedback, 10, 5, 0).for_tuning()
    for name in ("cd-als", *CROSS, "cd-auto"):
        results = [try_model(Recipe(name), data.with_feedback(kept), held, rules) for kept, held in splits]
        print(f"{name}: {np.mean([np.mean(each.values['mrr']) for each in results]):.3f}")


def tables(models: list[str]) -> None:
    """Every setting is tuned on the validation likes."""
    report = evaluate(source=GRAPH, models=models, split="cold-start", tune=TRIALS, jobs=2, **stand_in())
    assert isinstance(report, ColdStartReport)
    WORK.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        report.plot(WORK / "cold-start.svg")
    for metric, rows in report.by_size().groupby("metric", sort=False):
        table = rows.droplevel("metric")
        table = pd.concat(
            [table.iloc[:, :6], table.iloc[:, 6:11].mean(axis=1).rename("6–10"), table.iloc[:, 11:]], axis=1
        )
        table = table.dropna(axis=1, how="all")
        print(f"\n| `{metric}` | {' | '.join(map(str, table))} |\n| --- |{' ---: |' * table.shape[1]}")
        for name, row in table.iterrows():
            cells = ("" if np.isnan(value) else f"{value:.3f}" if value >= 5e-4 else "<0.001" for value in row)
            print(f"| `{name}` | {' | '.join(cells)} |")
    print("", *report.notes, sep="\n")


if __name__ == "__main__":
    everything = ["popular", *BASELINES, *(f"cd-{name}" for name in BASELINES), *CROSS]
    tables(sys.argv[1:] or [*everything, *(f"related:relatedness={measure}" for measure in LINKED)])
    if not sys.argv[1:]:
        defaults()
