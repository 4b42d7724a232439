"""Recommendations and an evaluation's figures, as tables for people and as W3C results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import nan
from typing import Any

from cpsparql.cli.tables import render
from cpsparql.ranking.formats import WRITERS, float_cells
from cpsparql.ranking.result import MODEL_SCORE
from cpsparql.recommend import Recommendation, Recommender, Report
from cpsparql.recommend.evaluation.cold_start import ColdStartReport
from cpsparql.recommend.models.base import Progress, quiet
from cpsparql.sources.table import Table
from cpsparql.theory import limits
from cpsparql.theory.terms import quote

Columns = dict[str, list[str] | list[float]]


def everyones(recommender: Recommender, limit: int, progress: Progress | None) -> Columns:
    frame = recommender.recommend_all(limit, progress or quiet)
    return {name: frame[name].tolist() for name in ("user", "item", "score", "label")}


def someones(
    rows_of: Callable[[str | None], list[Recommendation]],
    users: Sequence[str | None],
    names: Sequence[str],
    progress: Progress | None,
) -> Columns:
    rows: list[Recommendation] = []
    for done, user in enumerate(users):
        if progress and done:
            progress(done, len(users))
        rows += rows_of(user)
        limits.require(len(rows), limits.RECOMMENDED_ROWS, "recommendations at once", hint="lower the limit")
    columns: dict[str, list[Any]] = {name: [getattr(row, name) for row in rows] for name in names}
    spellings: dict[str, Callable[[Any], Any]] = {
        "why": lambda why: str(why or ""),
        MODEL_SCORE: lambda score: nan if score is None else score,
    }
    return columns | {name: list(map(spellings[name], columns[name])) for name in spellings if name in columns}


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
        return float_cells(map(float, values), rounded=form == "table")

    if form == "table":
        numeric = [n for n, values in enumerate(columns.values()) if values and not isinstance(values[0], str)]
        return render([(name, cells(values)) for name, values in columns.items()], numeric)
    kept = {
        name.replace("-", "_").replace("@", "_at_"): cells(values)
        for name, values in columns.items()
        if name != "label"
    }
    return WRITERS[form](Table(list(kept), list(kept.values())))
