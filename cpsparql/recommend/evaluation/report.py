"""The results of an evaluation: a table, paired t-tests and a plot."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from cpsparql.extras import require_extra
from cpsparql.recommend.evaluation.metrics import ACCURACY, DIVERSITY
from cpsparql.recommend.evaluation.trials import Result
from cpsparql.recommend.matrices import Dense
from cpsparql.theory.diagnostics import InputError, did_you_mean, listing

PLOTS = (".svg", ".png", ".pdf")


def paired_t_test(first: Dense, second: Dense) -> float:
    """The two-sided p-value."""
    differences = np.asarray(first, float) - second
    if len(differences) < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error)) if error else 0.0


def require_plot(path: Path) -> None:
    """Checked before the models are fitted."""
    if path.suffix.lower() not in PLOTS:
        raise InputError(f"the name of a plot ends in {listing(PLOTS, 'or')}")
    require_extra("recommend", "a plot", "matplotlib")


def new_figure(path: Path, width: float, height: float) -> Any:
    require_plot(path)
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Any, path: Path) -> None:
    try:
        figure.savefig(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def plot_axes(metrics: Sequence[str]) -> tuple[str, str]:
    across, up = (next((name for name in names if name in metrics), "") for names in (DIVERSITY, ACCURACY))
    if not (across and up):
        raise InputError(
            "a plot needs a metric of accuracy and one of diversity", hint="add `ndcg` and `item-coverage`"
        )
    return across, up


class Report:
    """With several folds, a figure is the mean of the folds', and a test pairs each user's mean."""

    preferred = "ndcg"  # for tests

    def __init__(
        self,
        results: Mapping[str, Sequence[Result]],
        tested: Sequence[Dense],
        metrics: Sequence[str],
        length: int,
        notes: Sequence[str],
    ) -> None:
        self._results, self._tested, self.length, self.notes = results, np.concatenate(tested), length, list(notes)
        self.notes += dict.fromkeys(
            f"{name}: {note}" for name, folds in results.items() for fold in folds for note in fold.notes
        )
        found = dict.fromkeys(key for folds in results.values() for key in folds[0].values)
        self.metrics = [key for name in (*metrics, "seconds") for key in found if key.partition("@")[0] == name]

    def __getitem__(self, model: str) -> dict[str, float]:
        """A model's figures, by metric."""
        folds = self._results[model]
        return {
            key: float(np.mean([np.mean(fold.values[key]) for fold in folds]))
            for key in self.metrics
            if key in folds[0].values
        }

    def by_user(self, model: str, metric: str) -> Dense:
        if not isinstance(self._results[model][0].values.get(metric), np.ndarray):
            raise InputError(f"`{metric}` has no value for each user", hint=did_you_mean(metric, self.metrics))
        users = np.unique(self._tested, return_inverse=True)[1]
        values = np.concatenate([np.asarray(fold.values[metric]) for fold in self._results[model]])
        return np.asarray(np.bincount(users, values) / np.bincount(users))

    @property
    def compared(self) -> str | None:
        """The metric by which `to_frame` tests: the preferred, or else the first that has a value for each user."""
        values = next(iter(self._results.values()))[0].values
        usable = [key for key in (self.preferred, *self.metrics) if isinstance(values.get(key), np.ndarray)]
        return usable[0] if usable and len(self._results) > 1 else None

    def p_value(self, first: str, second: str, metric: str | None = None) -> float:
        metric = metric or self.preferred
        return paired_t_test(self.by_user(first, metric), self.by_user(second, metric))

    def to_frame(self) -> pd.DataFrame:
        """A row for each model. `p` is from a paired t-test against the one with the highest mean."""
        frame = pd.DataFrame([self[name] for name in self._results], list(self._results), self.metrics)
        if metric := self.compared:
            best = str(frame[metric].idxmax())
            frame["p"] = [np.nan if name == best else self.p_value(name, best, metric) for name in self._results]
        return frame.rename_axis("model")

    def __repr__(self) -> str:
        return self.to_frame().to_string(float_format="{:.4f}".format, na_rep="")

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(float_format="{:.4f}".format, na_rep="")

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Accuracy against diversity, a point for each model."""
        across, up = plot_axes(self.metrics)
        figure = new_figure(Path(path), 7, 4.5)
        axes = figure.subplots()
        for name in self._results:
            axes.scatter(*(point := (self[name][across], self[name][up])), color="tab:blue")
            axes.annotate(name, point, xytext=(5, 4), textcoords="offset points", parse_math=False)
        axes.set(xlabel=f"{across}@{self.length}", ylabel=f"{up}@{self.length}")
        axes.margins(0.15)
        axes.grid(alpha=0.3)
        save_figure(figure, Path(path))
