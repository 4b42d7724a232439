"""`query`."""

from __future__ import annotations

import sys

import click

import cpsparql
from cpsparql.cli import options
from cpsparql.syntax.loading import decode, tidy, with_where
from cpsparql.theory import limits
from cpsparql.theory.accept import accept


@click.command()
@click.argument("prefs", required=False)
@options.source
@options.where
@options.closed
@options.limit
@options.offset
@options.best
@click.option("--levels", is_flag=True, help="Add each item's layer of dominance, from 1.")
@click.option("--show", multiple=True, metavar="PATH", help="Add a column with the values of a property. Repeatable.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "tsv", "json", "xml"], case_sensitive=False),
    default="table",
    show_default=True,
    help="A table for people, or a W3C result format.",
)
@options.allow_service
def query(
    prefs: str | None,
    source: options.SourceOptions,
    where: str | None,
    closed: bool,
    limit: int | None,
    offset: int | None,
    best: bool,
    levels: bool,
    show: tuple[str, ...],
    form: str,
    allow_service: bool,
) -> None:
    """Rank the items of a source. Without PREFS, run the SPARQL query on standard input.

    \b
    Examples:
      cpsparql query examples/giorgio.prefs --data examples/books.ttl --limit 5
      cpsparql compile examples/giorgio.prefs | cpsparql query --data examples/books.ttl
    """
    from cpsparql.cli.tables import plain_table, ranking_table
    from cpsparql.ranking.formats import WRITERS

    if prefs is None:
        if any((where, closed, limit is not None, offset, best, levels, show)):
            raise click.UsageError("without PREFS the query runs as it is; give the other options to `compile`")
        text = _standard_input()
        with source.connect() as catalogue:
            table = catalogue.run(text)
        options.write(plain_table(table) if form == "table" else WRITERS[form](table))
        return
    theory = with_where(cpsparql.load(prefs, allow_service=allow_service), where)
    accept(theory, closed)  # before the data is read, which may take long
    with source.connect() as catalogue:
        ranking = catalogue.rank(
            theory,
            10 if limit is None else limit,
            closed=closed,
            best=best,
            levels=levels,
            offset=offset or 0,
            show=show,
        )
        output = ranking_table(ranking) if form == "table" else WRITERS[form](ranking.table())
        notes = ranking.notes
    options.write(output)
    for message in notes:
        options.note(message)


def _standard_input() -> str:
    if sys.stdin.isatty():
        raise click.UsageError("give PREFS, or pipe in a query from `cpsparql compile`")
    content = sys.stdin.buffer.read(limits.THEORY_BYTES + 1)
    limits.require(len(content), limits.THEORY_BYTES, "bytes in a query")
    return tidy(decode(content), "standard input")
