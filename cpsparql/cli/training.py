"""`train` and `evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from cpsparql.cli import options, rated
from cpsparql.cli.completing import among

_fitting = options.together(
    rated.data,
    click.option("--source-ratings", type=options.FILE, metavar="FILE", help="The users' ratings in another domain."),
    click.option("--source-items", type=options.FILE, metavar="MAP", help="As --items, for that domain."),
    click.option("--source-threshold", type=float, metavar="R", help="As --threshold, for that domain."),
    click.option(
        "--protocol",
        shell_complete=among("protocols", "PROTOCOLS"),
        default="all-unrated-items",
        show_default=True,
        help="Or rated-test-items.",
    ),
    click.option(
        "--tune", type=click.IntRange(min=0), default=0, metavar="TRIALS", help="Search each model's settings."
    ),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True),
)
_MODELS = among("models.registry", "by_name")
_MODEL = "A name, with any settings, as in als:factors=32,alpha=5."
_DEFAULT = "[default: auto, or cd-auto with --source-ratings]"


@click.command(short_help="Fit a recommender to ratings and the items' features.")
@_fitting
@click.option("--model", metavar="NAME", shell_complete=_MODELS, help=f"{_MODEL}  {_DEFAULT}")
@click.option("-o", "--output", required=True, type=options.FILE, metavar="MODEL", help="The file to write.")
def train(source: options.SourceOptions, output: Path, **given: Any) -> None:
    """Fit a recommender to RATINGS, with the features that a source has for the items.

    \b
    Example:
      cpsparql train examples/ratings.csv --data examples/books.ttl -o books.model
    """
    from cpsparql import recommend

    options.check_outputs([output], rated.inputs(source, given))
    with rated.arguments(source, given, "Training") as arguments:
        recommender = recommend.train(**arguments)
    recommender.save(output)
    for message in recommender.notes:
        options.note(message)


@click.command(short_help="Compare recommenders on held-out ratings.")
@_fitting
@click.option("--test", type=options.FILE, metavar="FILE", help="The test ratings. Without them, RATINGS is split.")
@click.option(
    "--model", "models", multiple=True, metavar="NAME", shell_complete=_MODELS, help=f"{_MODEL} Repeatable.  {_DEFAULT}"
)
@click.option(
    "--lists", multiple=True, type=options.FILE, metavar="FILE", help="Another tool's user, item, score. Repeatable."
)
@click.option(
    "--split",
    metavar="KIND",
    shell_complete=among("evaluation.splits", "SPLITS"),
    help="random (default), temporal, k-fold or cold-start.",
)
@click.option("--test-size", type=float, metavar="SHARE", help="Of each user's ratings.  [default: 0.2]")
@click.option("--folds", type=int, metavar="K", help="For k-fold and cold-start.  [default: 5]")
@click.option("--profile-size", type=int, metavar="N", help="For cold-start: try 0 to N likes.  [default: 10]")
@click.option(
    "--limit", type=click.IntRange(min=1), default=10, show_default=True, metavar="N", help="A list's length."
)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    shell_complete=among("evaluation.choices", "EVERY_METRIC"),
    help="A metric, or all. Repeatable.",
)
@click.option(
    "--genre", "genres", multiple=True, metavar="PATH", help="The items' genres, for binomial-diversity. Repeatable."
)
@click.option("--graded", is_flag=True, help="In nDCG, a relevant item gains 2^rating - 1, and not 1.")
@click.option("--plot", type=options.FILE, metavar="FILE", help="Draw the figures, as .svg, .png or .pdf.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Fit so many models at once.")
@click.option("--scheduler", metavar="ADDRESS", help="Fit them on this Dask cluster.")
@options.result_format
def evaluate(source: options.SourceOptions, plot: Path | None, form: str, **given: Any) -> None:
    """Compare recommenders, and other tools' lists, on held-out ratings.

    \b
    Example:
      cpsparql evaluate examples/ratings.csv --data examples/books.ttl --model auto --model popular
    """
    from cpsparql import recommend
    from cpsparql.cli.recommendations import figures, printed
    from cpsparql.recommend.evaluation.choices import chosen_metrics, one_of
    from cpsparql.recommend.evaluation.report import plot_axes, require_plot
    from cpsparql.recommend.evaluation.splits import COLD_START, SPLITS

    if plot:
        options.check_outputs([plot], rated.inputs(source, given))
        require_plot(plot)
        if not given["split"] or one_of(given["split"], SPLITS, "split") != COLD_START:
            plot_axes(chosen_metrics(given["metrics"], with_features=True))
    with rated.arguments(source, given, "Evaluating") as arguments:
        report = recommend.evaluate(**arguments)
    options.write(printed(figures(report, form), form))
    for message in report.notes:
        options.note(message)
    if report.compared:
        options.note(f"p is from a paired t-test of {report.compared} against the model where that is highest")
    if plot:
        report.plot(plot)
