"""`explain`, `draw` and `suggest`."""

from __future__ import annotations

import click

import cpsparql
from cpsparql.cli import options
from cpsparql.theory import limits


@click.command()
@click.argument("prefs", type=click.Path(readable=False))
@click.argument("item")
@click.argument("other", metavar="[ITEM]", required=False)
@options.source
@options.where
@options.closed
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    default=limits.SWAPS,
    show_default=True,
    metavar="STEPS",
    help="Where the search for a chain of swaps gives up.",
)
@options.allow_service
def explain(
    prefs: str,
    item: str,
    other: str | None,
    source: options.SourceOptions,
    where: str | None,
    closed: bool,
    budget: int,
    allow_service: bool,
) -> None:
    """Say why an item has its score, or how two items compare. An ITEM is an IRI, a prefixed name or a label.

    \b
    Examples:
      cpsparql explain examples/giorgio.prefs dbr:Blood_Red_Rivers --data examples/books.ttl
      cpsparql explain examples/giorgio.prefs "Blood Red Rivers" "Have Mercy on Us All" --data examples/books.ttl
    """
    theory = options.accepted(prefs, where, closed, allow_service)
    with source.connect() as catalogue:
        explanation = catalogue.explain(theory, item, other, closed=closed, budget=budget)
    options.write(str(explanation))


@click.command(short_help="Draw a theory, or the order among its top outcomes.")
@click.argument("prefs", type=click.Path(readable=False))
@options.source
@click.option("--outcomes", type=click.IntRange(min=1), metavar="K", help="Draw the order among the top K outcomes.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["mermaid", "dot"], case_sensitive=False),
    default="mermaid",
    show_default=True,
)
@options.where
@options.closed
@options.allow_service
def draw(
    prefs: str,
    source: options.SourceOptions,
    outcomes: int | None,
    form: str,
    where: str | None,
    closed: bool,
    allow_service: bool,
) -> None:
    """Draw a theory's dependencies and importance, or the order among its top outcomes.

    With a source, the outcomes are the best that its items have.

    \b
    Examples:
      cpsparql draw examples/giorgio.prefs
      cpsparql draw examples/giorgio.prefs --outcomes 8 --closed --format dot
      cpsparql draw examples/giorgio.prefs --data examples/books.ttl
    """
    if where is not None and not source.given:
        raise click.UsageError("--where chooses among items, so it needs a source")
    theory = options.accepted(prefs, where, closed, allow_service)
    if not source.given:
        options.write(cpsparql.draw(theory, outcomes, format=form, closed=closed))
        return
    with source.connect() as catalogue:
        picture = catalogue.draw(theory, outcomes or 10, format=form, closed=closed)
    options.write(picture)


@click.command(short_help="List the items' properties and commonest values.")
@options.source
@click.option("--where", metavar="PATTERN", help="A SPARQL graph pattern that binds ?item.  [default: every subject]")
@click.option("--find", metavar="TEXT", help="List the values that have this text in their label or name.")
@click.option(
    "--limit", type=click.IntRange(min=0), default=20, show_default=True, metavar="K", help="How many; 0 for all."
)
@click.option(
    "--sample",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"Count the properties of at most N items; 0 for all.  [default: {limits.SURVEYED_ITEMS}]",
)
def suggest(source: options.SourceOptions, where: str | None, find: str | None, limit: int, sample: int | None) -> None:
    """List the items' properties and commonest values, as lines to paste into a theory.

    \b
    Examples:
      cpsparql suggest --data examples/books.ttl --where '?item a dbo:Book'
      cpsparql suggest --data examples/books.ttl --find crime
    """
    if find is not None and sample is not None:
        raise click.UsageError("--find looks at every item, so it takes no --sample")
    with source.connect() as catalogue:
        found = catalogue.suggest(
            where, find=find, limit=limit, sample=limits.SURVEYED_ITEMS if sample is None else sample
        )
    options.write(str(found))
