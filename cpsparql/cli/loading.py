"""`load`."""

from __future__ import annotations

from pathlib import Path

import click

import cpsparql
from cpsparql.cli import options
from cpsparql.theory.diagnostics import counted


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--store", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The store's folder.")
def load(files: tuple[Path, ...], store: Path) -> None:
    """Add RDF files to a store on disk, which is made if need be. All of them are added, or none.

    \b
    Example:
      cpsparql load examples/books.ttl --store books
    """
    from cpsparql.cli.interrupts import interruptible
    from cpsparql.cli.progress import bar

    with interruptible(), bar("Loading") as progress:
        empty = cpsparql.load_store(files, store, progress=progress)
    for path in empty:
        options.note(f"{path} has no triples")
    click.echo(f"Loaded {counted(len(files), 'file')} into {store}.", err=True)
