"""`learn`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from cpsparql.cli import options, rated
from cpsparql.syntax.loading import format_of


@click.command(short_help="Learn a theory from a user's ratings.")
@rated.described
@click.option("--user", required=True, metavar="ID", help="Whose theory to learn.")
@click.option("--where", metavar="PATTERN", help="What the theory ranks.  [default: things like the rated items]")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("-o", "--output", type=options.FILE, metavar="PREFS", help="Write the theory here.")
def learn(source: options.SourceOptions, user: str, output: Path | None, **given: Any) -> None:
    """Print a theory that explains a user's RATINGS, with the evidence for each statement.

    \b
    Example:
      cpsparql learn examples/giorgio.csv --data examples/books.ttl --user giorgio
    """
    from cpsparql import recommend

    if output and format_of(output.name) != "prefs":
        raise click.UsageError("the theory and its comments are written as .prefs; `compile --emit lite` gives Turtle")
    options.check_outputs([output], rated.inputs(source, given))
    with rated.arguments(source, given, "Reading") as arguments:
        del arguments["progress"]
        learner = recommend.learner(**arguments)
    learned = learner.learn(user)
    options.write(str(learned), output)
    for message in (*learner.notes, *[learned.summary] * (learned.basis != "own ratings")):
        options.note(message)
