"""`compile`."""

from __future__ import annotations

import click

import cpsparql
from cpsparql.cli import options
from cpsparql.sparql.engines import ENGINES
from cpsparql.syntax.loading import with_where


@click.command("compile")
@click.argument("prefs")
@click.option(
    "--emit",
    type=click.Choice(["query", "prefs", "lite"], case_sensitive=False),
    default="query",
    show_default=True,
    help="What to print.",
)
@options.where
@options.closed
@options.limit
@options.offset
@click.option(
    "--engine",
    type=click.Choice(list(ENGINES), case_sensitive=False),
    default="any",
    show_default=True,
    help="The engine that will run the query.",
)
@options.allow_service
def compile_(
    prefs: str,
    emit: str,
    where: str | None,
    closed: bool,
    limit: int | None,
    offset: int | None,
    engine: str,
    allow_service: bool,
) -> None:
    """Print a theory as one SPARQL 1.1 query, or in another syntax.

    \b
    Examples:
      cpsparql compile examples/giorgio.prefs --limit 5
      cpsparql compile examples/giorgio.prefs --emit lite
    """
    theory = with_where(cpsparql.load(prefs, allow_service=allow_service), where)
    if emit == "query":
        options.write(
            cpsparql.to_sparql(theory, 10 if limit is None else limit, closed=closed, offset=offset or 0, engine=engine)
        )
    else:
        cpsparql.check(theory, closed=closed)
        options.write((cpsparql.to_prefs if emit == "prefs" else cpsparql.to_turtle)(theory))
