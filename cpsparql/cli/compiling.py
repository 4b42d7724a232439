"""`compile`."""

from __future__ import annotations

from typing import Any

import click

import cpsparql
from cpsparql.cli import options
from cpsparql.emitting import FORMS, check_options
from cpsparql.sparql.engines import ENGINES


@click.command("compile")
@click.argument("prefs", type=click.Path(readable=False))
@click.option(
    "--emit",
    "form",
    type=click.Choice(list(FORMS), case_sensitive=False),
    default="query",
    show_default=True,
    help="What to print.",
)
@options.where
@options.closed
@options.limit
@options.offset
@options.best
@click.option(
    "--engine",
    type=click.Choice(list(ENGINES), case_sensitive=False),
    help="The engine that will run the query.  [default: any]",
)
@click.option("--endpoint", metavar="URL", help="The catalogue behind SERVICE: a URL, dbpedia (default) or wikidata.")
@click.option("--graph", multiple=True, metavar="IRI", help="A default graph of that catalogue. Repeatable.")
@click.option("--published", metavar="URL", help="A pipeline LOADs the theory's full graph from here.")
@click.option("--pairwise", is_flag=True, help="A pipeline scores outcomes pair by pair, as the thesis does.")
@click.option("--outcomes", is_flag=True, help="A full graph lists its outcomes, for the pairwise query.")
@options.allow_service
def compile_(prefs: str, form: str, closed: bool, allow_service: bool, **given: Any) -> None:
    """Print a theory as one SPARQL 1.1 query, or in another form.

    \b
    Forms:
      query      one SELECT that ranks the items
      prefs      the theory as a .prefs file
      lite       the theory as Turtle
      full       that Turtle, with all that follows from it
      ordering   one SELECT that scores the outcomes (all, unless --limit)
      federated  the ranking, with the catalogue behind SERVICE
      pipeline   requests that load, insert, select and drop

    \b
    Examples:
      cpsparql compile examples/giorgio.prefs --limit 5
      cpsparql compile examples/giorgio.prefs --emit lite
      cpsparql compile examples/giorgio.prefs --emit federated --endpoint dbpedia
    """
    try:
        check_options(form, "--", **given)
    except cpsparql.InputError as error:
        raise click.UsageError(str(error)) from None
    options.write(cpsparql.emit(cpsparql.load(prefs, allow_service=allow_service), form, closed=closed, **given))
