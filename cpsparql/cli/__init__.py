"""The command line: parse a request, call the library, render."""

from __future__ import annotations

import gc
import os
import sys
from typing import Any

import click

from cpsparql.cli.checking import check
from cpsparql.cli.compiling import compile_
from cpsparql.cli.explaining import draw, explain, suggest
from cpsparql.cli.learning import learn
from cpsparql.cli.linking import link
from cpsparql.cli.loading import load
from cpsparql.cli.ranking import query
from cpsparql.cli.recommending import recommend
from cpsparql.cli.serving import serve
from cpsparql.cli.training import evaluate, train
from cpsparql.theory.diagnostics import CpsparqlError, RejectedError
from cpsparql.version import VERSION


class _Commands(click.Group):
    """The exit status is 0 when done, 1 when the theory is rejected, and 2 when anything else failed."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            if sys.stdout is None:
                raise CpsparqlError("standard output is closed")
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except CpsparqlError as error:
            rejected = isinstance(error, RejectedError)
            click.echo(str(error) if rejected or error.diagnostic.spans else f"error: {error}", err=True)
            ctx.exit(1 if rejected else 2)
        except BrokenPipeError:  # The reader has all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(0)
        except (OSError, MemoryError, KeyboardInterrupt) as error:
            cause = "out of memory" if isinstance(error, MemoryError) else str(error) or "interrupted"
            click.echo(f"error: {cause}", err=True)
            ctx.exit(2)


@click.group(
    cls=_Commands,
    commands=[check, compile_, query, load, explain, draw, suggest, serve, train, recommend, evaluate, learn, link],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION, prog_name="cpsparql")
def main() -> None:
    """Rank Linked Data by what a person prefers.

    \b
    Example:
      cpsparql query examples/giorgio.prefs --data examples/books.ttl
    """


def start() -> None:
    """The program. Freeing a store in memory takes a fifth as long as loading it, so that is left to the system."""
    unfreed: list[object] = []
    unfreed.append(unfreed)
    gc.freeze()
    main(prog_name="cpsparql", obj=unfreed)
