"""The results of the cold-start protocol, by the size of the tested users' profiles."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from cpsparql.recommend.evaluation.report import Report, new_figure, save_figure
from cpsparql.recommend.evaluation.trials import Result
from cpsparql.recommend.matrices import Dense
from cpsparql.recommend.models.registry import UNION, Recipe
from cpsparql.theory.diagnostics import InputError

_MARKERS = "osD^vP"
_ACROSS = 2  # panels of a plot


class _AtSize(Report):
    preferred = "mrr"


class ColdStartReport(_AtSize):
    """A model's own figures, and its figures by user, are means over all the sizes."""

    def __init__(
        self,
        results: Mapping[str, Sequence[Result]],
        tested: Sequence[Dense],
        metrics: Sequence[str],
        length: int,
        notes: Sequence[str],
        folds: int,
    ) -> None:
        """The results come by size, and within that by fold."""
        super().__init__(results, tested, metrics, length, notes)
        self._sizes = [
            _AtSize({name: own[n : n + folds] for name, own in results.items()}, tested[:folds], metrics, length, ())
            for n in range(0, len(tested), folds)
        ]
        self.sizes = range(len(self._sizes))

    def at(self, size: int) -> Report:
        """The report for users with so many likes in the target domain."""
        if size not in self.sizes:
            raise InputError(f"the profile sizes are from 0 to {self.sizes[-1]}")
        return self._sizes[size]

    def to_frame(self) -> pd.DataFrame:
        """A row for each model and size. `p` is against the best model at that size."""
        frames = {size: self.at(size).to_frame() for size in self.sizes}
        return pd.concat(frames, names=["size"]).swaplevel().loc[list(self._results)]

    def by_size(self) -> pd.DataFrame:
        """A row for each metric and model, and a column for each size. `p` is for the mean over the sizes."""
        frames, means, tables = [each.to_frame() for each in self._sizes], super().to_frame(), {}
        for metric in self.metrics[:-1]:  # The last is `seconds`.
            columns: dict[int | str, pd.Series[float]] = {size: frames[size][metric] for size in self.sizes}
            columns["mean"] = means[metric]
            if metric == self.compared:
                columns["p"] = means["p"]
            tables[metric] = pd.DataFrame(columns).dropna(subset="mean")
        return pd.concat(tables, names=["metric"]) if tables else means

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Each metric against the size. A model of the target alone is dashed, in the colour of its `cd-` form."""
        if not (metrics := self.metrics[:-1]):
            raise InputError("there is no figure to plot")
        across, down = min(len(metrics), _ACROSS), -(-len(metrics) // _ACROSS)
        figure = new_figure(Path(path), 4.6 * across + 2, max(4.2 * down, 0.23 * len(self._results)))
        table, families = self.by_size(), list(dict.fromkeys(name.removeprefix(UNION) for name in self._results))
        crosses, lines = {name: Recipe.parse(name).model().crosses for name in self._results}, {}
        for number, metric in enumerate(metrics, 1):
            axes = figure.add_subplot(down, across, number)
            for name, row in table.loc[[metric]].droplevel(0).iterrows():
                family = families.index(str(name).removeprefix(UNION))
                style = "--" if any(crosses.values()) and not crosses[str(name)] else "-"
                look = {"color": f"C{family % 10}", "marker": _MARKERS[family // 10 % len(_MARKERS)], "markersize": 3}
                (lines[name],) = axes.plot(self.sizes, row.to_numpy()[: len(self.sizes)], style, linewidth=1.3, **look)
            axes.set(xlabel="likes in the profile", ylabel=metric if "@" in metric else f"{metric}@{self.length}")
            axes.set_xticks(self.sizes[:: 1 + len(self.sizes) // 16])
            axes.grid(alpha=0.3)
        figure.legend(lines.values(), lines, loc="outside right upper", frameon=False, handlelength=3)
        save_figure(figure, Path(path))
