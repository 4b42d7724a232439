"""Recommendations and an evaluation's figures, as tables for people and as W3C results."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import isnan

from cpsparql.cli.tables import render
from cpsparql.ranking.formats import WRITERS
from cpsparql.recommend import Recommendation, Recommender, Report
from cpsparql.recommend.evaluation.cold_start import ColdStartReport
from cpsparql.recommend.models.base import Progress, quiet
from cpsparql.sources.table import Table
from cpsparql.theory.terms import quote

Columns = dict[str, list[str] | list[float]]


def everyones(recommender: Recommender, limit: int, progress: Progress | None) -> Columns:
    frame = recommender.recommend_all(limit, progress or quiet)
    return {name: frame[name].tolist() for name in ("user", "item", "score", "label")}


def someones(
    recommender: Recommender,
    users: Sequence[str | None],
    liked: Sequence[str],
    limit: int,
    why: bool,
    progress: Progress | None,
) -> Columns:
    rows: list[Recommendation] = []
    for done, user in enumerate(users):
        if progress and done:
            progress(done, len(users))
        rows += recommender.recommend(user, limit, liked=liked, why=why)
    columns: Columns = {name: [getattr(row, name) for row in rows] for name in ("user", "item", "score", "label")}
    return columns | ({"why": [str(row.why) for row in rows]} if why else {})


def figures(report: Report, form: str) -> Columns:
    """People read profile sizes best across the page, and programs in rows."""
    frame = report.by_size() if isinstance(report, ColdStartReport) and form == "table" else report.to_frame()
    frame = frame.reset_index()
    return {str(name): frame[name].tolist() for name in frame.columns}


def printed(columns: Columns, form: str) -> Iterable[str]:
    """A label is for people, so only a table has one."""

    def cells(values: Sequence[str | float]) -> list[str]:
        if values and isinstance(values[0], str):
            return (
                list(map(str, values))
                if form == "table"
                else list(map({v: quote(str(v)) for v in set(values)}.__getitem__, values))
            )
        if values and isinstance(values[0], int):
            return list(map(str, values))
        # Nine digits tell any two single floats apart, and the exponent makes each an xsd:double.
        spelling = "{:.4f}" if form == "table" else "{:.8e}"
        return ["" if isnan(value) else spelling.format(value) for value in map(float, values)]

    if form == "table":
        numeric = [n for n, values in enumerate(columns.values()) if values and not isinstance(values[0], str)]
        return render([(name, cells(values)) for name, values in columns.items()], numeric)
    kept = {
        name.replace("-", "_").replace("@", "_at_"): cells(values)
        for name, values in columns.items()
        if name != "label"
    }
    return WRITERS[form](Table(list(kept), list(kept.values())))
