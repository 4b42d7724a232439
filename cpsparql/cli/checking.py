"""`check`."""

from __future__ import annotations

import click

import cpsparql
from cpsparql.cli import options


@click.command()
@click.argument("prefs")
@options.closed
@options.allow_service
def check(prefs: str, closed: bool, allow_service: bool) -> None:
    """Check a theory, and show it as it will be read.

    \b
    Example:
      cpsparql check examples/giorgio.prefs
    """
    options.write(cpsparql.check(cpsparql.load(prefs, allow_service=allow_service), closed=closed))
