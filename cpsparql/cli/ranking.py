"""`query`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import cpsparql
from cpsparql.cli import options
from cpsparql.syntax.loading import decode, read_text, tidy
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import printable

if TYPE_CHECKING:
    from cpsparql.ranking.advice import Advice
    from cpsparql.ranking.request import Request, Wishes


@click.command(short_help="Rank the items of a source by a theory.")
@click.argument("prefs", type=click.Path(readable=False), required=False)
@options.source
@options.where
@click.option("--query-file", metavar="FILE", help="Rank the rows of this SELECT, and keep its columns.")
@options.closed
@options.limit
@options.offset
@options.best
@click.option("--levels", is_flag=True, help="Add each item's layer of dominance, from 1.")
@click.option("--show", multiple=True, metavar="PATH", help="Add a column with the values of a property. Repeatable.")
@click.option("--model", type=options.FILE, metavar="MODEL", help="Break ties by this recommender's scores for --user.")
@click.option("--user", metavar="ID", help="A user of the model, whose rated items are left out.")
@options.result_format
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="For a folder: how many processes.")
@click.option("--scheduler", metavar="ADDRESS", help="For a folder: the scheduler of a Dask cluster.")
@options.allow_service
def query(
    prefs: str | None,
    source: options.SourceOptions,
    form: str,
    jobs: int | None,
    scheduler: str | None,
    allow_service: bool,
    model: Path | None,
    user: str | None,
    **given: Any,
) -> None:
    """Rank the items of a source by a theory, or by each theory in a folder.

    Without PREFS, run the SPARQL query on standard input.

    \b
    Examples:
      cpsparql query examples/giorgio.prefs --data examples/books.ttl --limit 5
      cpsparql query examples/readers --data examples/books.ttl --format csv
      cpsparql query examples/giorgio.prefs --data examples/books.ttl --model books.model --user ada
      cpsparql compile examples/giorgio.prefs | cpsparql query --data examples/books.ttl
    """
    if (model is None) != (user is None) or (model and (prefs is None or os.path.isdir(prefs))):
        raise click.UsageError("--model and --user go together, and with one theory")
    if prefs is not None and os.path.isdir(prefs):
        _rank_folder(prefs, source, _wishes(**given), form, jobs, scheduler)
    elif jobs or scheduler:
        raise click.UsageError("--jobs and --scheduler are for a folder of theories")
    elif prefs is not None:
        # Checked before the data is read, which may take long.
        theory, wishes = cpsparql.load(prefs, allow_service=allow_service), _wishes(**given)
        _rank(wishes.request(theory, _advice(model, user) if model else None), source, form)
    elif any(value is not None and value is not False and value != () for value in given.values()):
        raise click.UsageError("without PREFS the query runs as it is; give the other options to `compile`")
    else:
        _run(_standard_input(), source, form)


def _wishes(limit: int | None, query_file: str | None, **given: Any) -> Wishes:
    from cpsparql.ranking.request import Wishes

    text = None if query_file is None else read_text(query_file)
    return Wishes(... if limit is None else limit, query=text, query_name=query_file or "", **given)


def _advice(model: Path, user: str | None) -> Advice:
    from cpsparql.recommend import load_model

    return load_model(model).advice(user)


def _rank(request: Request, source: options.SourceOptions, form: str) -> None:
    from cpsparql.cli.tables import ranking_table
    from cpsparql.ranking.formats import WRITERS

    with source.connect() as catalogue:
        ranking = catalogue.answer(request)
        output = (
            ranking_table(ranking.readable(), ranking.footer) if form == "table" else WRITERS[form](ranking.table())
        )
        notes = ranking.notes
    options.write(output)
    for message in notes:
        options.note(message)


def _rank_folder(
    folder: str, source: options.SourceOptions, wishes: Wishes, form: str, jobs: int | None, scheduler: str | None
) -> None:
    from cpsparql.cli.tables import ranking_table
    from cpsparql.ranking.batch import named, rank_many
    from cpsparql.ranking.formats import WRITERS

    theories = named(folder)
    with source.connect() as catalogue:
        batch = rank_many(theories, wishes, catalogue.reading, jobs, scheduler)
        output = ranking_table(batch.readable()) if form == "table" else WRITERS[form](batch.table())
        notes = batch.notes
    options.write(output)
    for message in notes:
        options.note(message)
    for name, error in batch.errors.items():
        click.echo(error if error.diagnostic.spans else f"error: {printable(name)}: {error}", err=True)
    if batch.errors:
        click.echo(f"error: {len(batch.errors):,} of {len(theories):,} theories were not ranked", err=True)
        sys.exit(1 if all(isinstance(error, cpsparql.RejectedError) for error in batch.errors.values()) else 2)


def _run(text: str, source: options.SourceOptions, form: str) -> None:
    from cpsparql.cli.tables import plain_table
    from cpsparql.ranking.formats import WRITERS

    with source.connect() as catalogue:
        table = catalogue.run(text)
    options.write(plain_table(table) if form == "table" else WRITERS[form](table))


def _standard_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise click.UsageError("give PREFS, or pipe in a query from `cpsparql compile`")
    content = sys.stdin.buffer.read(limits.THEORY_BYTES + 1)
    limits.require(len(content), limits.THEORY_BYTES, "bytes in a query")
    return tidy(decode(content), "standard input")
