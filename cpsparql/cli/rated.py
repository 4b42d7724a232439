"""The options of the commands that read ratings with their items' features."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from cpsparql.cli import options
from cpsparql.cli.completing import among

_FEATURES = ("setting", "paths", "hops", "min_items", "max_missing")
described = options.together(
    click.argument("ratings", type=options.FILE),
    options.source,
    click.option("--items", type=options.FILE, metavar="MAP", help="A table of the items' ids and IRIs."),
    click.option(
        "--features",
        "setting",
        metavar="SETTING",
        shell_complete=among("features", "SETTINGS"),
        help="all (default), categorical, ontological or factual.",
    ),
    click.option(
        "--feature", "paths", multiple=True, metavar="PATH", help="Read just this property or path. Repeatable."
    ),
    click.option("--hops", type=int, metavar="N", help="2 adds the features of each feature's value.  [default: 1]"),
    click.option("--min-items", type=int, metavar="N", help="Drop features that fewer than N items have."),
    click.option("--max-missing", type=float, metavar="PERCENT", help="Drop features that more of the items lack."),
)
data = options.together(
    described,
    click.option("--threshold", type=float, metavar="R", help="Ratings from R up are likes.  [default: by the scale]"),
)


@contextmanager
def arguments(source: options.SourceOptions, given: dict[str, Any], task: str) -> Iterator[dict[str, Any]]:
    """The options as the library's keywords. Models that read no features need no source."""
    from cpsparql.cli.interrupts import interruptible
    from cpsparql.cli.progress import bar
    from cpsparql.recommend import FeatureChoice

    chosen = {name: value for name in _FEATURES if (value := given.pop(name)) not in (None, ())}
    features = FeatureChoice(**chosen) if chosen else None
    with source.connect() if source.given else interruptible() as catalogue, bar(task) as progress:
        if catalogue:
            catalogue.source.progress = progress
        yield given | {"source": catalogue, "features": features, "progress": progress}


def inputs(source: options.SourceOptions, given: dict[str, Any]) -> list[Path]:
    return [*source.data, *(value for value in given.values() if isinstance(value, Path))]
