"""`train`, `recommend` and `evaluate`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from cpsparql.cli import options
from cpsparql.theory.diagnostics import counted

_FILE = click.Path(path_type=Path)
_FEATURES = ("setting", "paths", "hops", "min_items", "max_missing")
_DATA = (
    click.argument("ratings", type=_FILE),
    options.source,
    click.option("--items", type=_FILE, metavar="MAP", help="A table of the items' ids and IRIs."),
    click.option("--threshold", type=float, metavar="R", help="Ratings from R up are likes.  [default: by the scale]"),
    click.option(
        "--features", "setting", metavar="SETTING", help="all (default), categorical, ontological or factual."
    ),
    click.option(
        "--feature", "paths", multiple=True, metavar="PATH", help="Read just this property or path. Repeatable."
    ),
    click.option("--hops", type=int, metavar="N", help="2 adds the features of each feature's value.  [default: 1]"),
    click.option("--min-items", type=int, metavar="N", help="Drop features that fewer than N items have."),
    click.option("--max-missing", type=float, metavar="PERCENT", help="Drop features that more of the items lack."),
    click.option("--protocol", default="all-unrated-items", show_default=True, help="Or rated-test-items."),
    click.option(
        "--tune", type=click.IntRange(min=0), default=0, metavar="TRIALS", help="Search each model's settings."
    ),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True),
)
_MODEL = "A name, with any settings, as in als:factors=32,alpha=5."


def _data(command: options.Command) -> options.Command:
    for option in reversed(_DATA):
        command = option(command)
    return command


@contextmanager
def _arguments(source: options.SourceOptions, given: dict[str, Any], task: str) -> Iterator[dict[str, Any]]:
    """What `train` and `evaluate` share. Models that read no features need no source."""
    from contextlib import nullcontext

    from cpsparql.cli.progress import bar
    from cpsparql.recommend import FeatureChoice

    chosen = {name: value for name in _FEATURES if (value := given.pop(name)) not in (None, ())}
    features = FeatureChoice(**chosen) if chosen else None
    with source.connect() if source.given else nullcontext() as catalogue, bar(task) as progress:
        if catalogue:
            catalogue.source.progress = progress
        yield given | {"source": catalogue, "features": features, "progress": progress}


@click.command()
@_data
@click.option("--model", default="auto", show_default=True, metavar="NAME", help=_MODEL)
@click.option("-o", "--output", required=True, type=_FILE, metavar="MODEL", help="The file to write.")
def train(source: options.SourceOptions, output: Path, **given: Any) -> None:
    """Fit a recommender to RATINGS, with the features that a source has for the items.

    \b
    Example:
      cpsparql train examples/ratings.csv --data examples/books.ttl -o books.model
    """
    from cpsparql import recommend
    from cpsparql.recommend.saving import writable

    _spare(writable(output), given["ratings"], given["items"], *source.data)
    with _arguments(source, given, "Training") as arguments:
        recommender = recommend.train(**arguments)
    recommender.save(output)
    for message in recommender.notes:
        options.note(message)


def _spare(output: Path, *inputs: Path | None) -> None:
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise click.UsageError(f"{output} is one of the inputs, and would be overwritten")


@click.command()
@click.argument("model", type=_FILE)
@click.option("--user", metavar="ID", help="One user. An unknown one gets what is popular.")
@click.option("--all", "everyone", is_flag=True, help="Every user of the training data.")
@click.option(
    "--liked", multiple=True, metavar="ITEM", help="An item's id, IRI or label, as a further like. Repeatable."
)
@options.limit
@click.option("--why", is_flag=True, help="Add the liked items and the features behind each recommendation.")
@options.result_format
def recommend(
    model: Path, user: str | None, everyone: bool, liked: tuple[str, ...], limit: int | None, why: bool, form: str
) -> None:
    """List unrated items, best first.

    \b
    Examples:
      cpsparql recommend books.model --user ada --why
      cpsparql recommend books.model --liked Dracula --liked Frankenstein
      cpsparql recommend books.model --all --format csv
    """
    if everyone == (user is not None or bool(liked)):
        raise click.UsageError("give --user or --liked, or else --all")
    from cpsparql.cli.progress import bar
    from cpsparql.cli.recommendations import everyones, printed, someones
    from cpsparql.recommend import load_model

    recommender, count = load_model(model), 10 if limit is None else limit
    with bar("Recommending") as progress:
        users = recommender.users if everyone else [user]
        columns = (
            everyones(recommender, count, progress)
            if everyone and not why
            else someones(recommender, users, liked, count, why, progress)
        )
    options.write(printed(columns, form))
    if user is not None and user.strip() not in recommender.users.numbers:
        basis = "come from --liked alone" if liked else "are the most liked items"
        options.note(f"the model does not know the user `{user}`, so these {basis}")
    if everyone and (others := len(recommender.impersonal_users())):
        options.note(f"the model can use no rating of {counted(others, 'user')}, so they get the most liked items")
    elif (liked or (user or "").strip() in recommender.users.numbers) and not recommender.is_personal(user, liked):
        options.note("the model can use none of these ratings, so these are the most liked items")


@click.command()
@_data
@click.option("--test", type=_FILE, metavar="FILE", help="The test ratings. Without them, RATINGS is split.")
@click.option("--model", "models", multiple=True, metavar="NAME", help=f"{_MODEL} Repeatable.  [default: auto]")
@click.option(
    "--lists", multiple=True, type=_FILE, metavar="FILE", help="Another tool's user, item, score. Repeatable."
)
@click.option("--split", metavar="KIND", help="random (default), temporal or k-fold.")
@click.option("--test-size", type=float, metavar="SHARE", help="Of each user's ratings.  [default: 0.2]")
@click.option("--folds", type=int, metavar="K", help="For k-fold.  [default: 5]")
@click.option(
    "--limit", type=click.IntRange(min=1), default=10, show_default=True, metavar="N", help="A list's length."
)
@click.option("--metric", "metrics", multiple=True, metavar="NAME", help="A metric, or all. Repeatable.")
@click.option("--graded", is_flag=True, help="In nDCG, a relevant item gains 2^rating - 1, and not 1.")
@click.option("--plot", type=_FILE, metavar="FILE", help="Draw accuracy against diversity, as .svg, .png or .pdf.")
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
    from cpsparql.recommend.evaluation.report import plot_axes
    from cpsparql.recommend.evaluation.running import chosen_metrics
    from cpsparql.recommend.saving import writable

    if plot:
        plot_axes(writable(plot), chosen_metrics(given["metrics"], with_features=True))
    with _arguments(source, given, "Evaluating") as arguments:
        report = recommend.evaluate(**arguments)
    options.write(printed(figures(report), form))
    for message in report.notes:
        options.note(message)
    if report.compared:
        options.note(f"p is from a paired t-test of {report.compared} against the model where that is highest")
    if plot:
        report.plot(plot)
