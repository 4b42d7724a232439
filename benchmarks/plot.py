"""The plot of docs/performance.md."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from benchmarks.figures import WORK

_LINES = (
    ("hand-written ORDER BY", "grey"),
    ("cpsparql, first ranking", "tab:blue"),
    ("cpsparql, new theory", "tab:red"),
)


def plot(sizes: Sequence[int], times: Mapping[str, Mapping[int, Sequence[float]]]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    for axes, (place, by_size) in zip(figure.subplots(1, len(times), sharey=True), times.items(), strict=True):
        for column, (label, colour) in enumerate(_LINES):
            axes.loglog(sizes, [by_size[size][column] for size in sizes], "o-", label=label, color=colour)
        axes.set(title=f"Oxigraph {place}", xlabel="items")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.yaxis.set_major_formatter("{x:g} s")
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    figure.axes[0].legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "cpsparql"}):
        figure.savefig(WORK / "scale.svg", metadata={"Date": None, "Creator": None})
