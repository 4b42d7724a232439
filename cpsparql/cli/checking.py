"""`check`."""

from __future__ import annotations

import click

import cpsparql
from cpsparql.cli import options


@click.command()
@click.argument("prefs", type=click.Path(readable=False))
@options.source
@options.where
@options.closed
@options.allow_service
def check(prefs: str, source: options.SourceOptions, where: str | None, closed: bool, allow_service: bool) -> None:
    """Check a theory, and show it as it will be read. With a source, count the matches of each value.

    \b
    Examples:
      cpsparql check examples/giorgio.prefs
      cpsparql check examples/giorgio.prefs --data examples/books.ttl
    """
    theory = options.accepted(prefs, where, closed, allow_service)
    if not source.given:
        options.write(cpsparql.check(theory, closed=closed))
        return
    with source.connect() as catalogue:
        report = catalogue.check(theory, closed=closed)
    options.write(report)
