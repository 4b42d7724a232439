"""`load`."""

from __future__ import annotations

from pathlib import Path

import click

from cpsparql.cli import options
from cpsparql.theory.diagnostics import counted, printable


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--store", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The store's folder.")
@options.skip_invalid
def load(files: tuple[Path, ...], store: Path, skip_invalid: bool) -> None:
    """Add RDF files to a store on disk, which is made if need be. All of them are added, or none.

    \b
    Example:
      cpsparql load examples/books.ttl --store books
    """
    from cpsparql.cli.interrupts import interruptible
    from cpsparql.cli.progress import bar
    from cpsparql.sources.store import load_files

    skipped: list[Warning] = []
    with interruptible(), bar("Loading") as progress:
        empty = load_files(files, store, progress, skipped.append if skip_invalid else None)
    options.note_gaps(skipped, empty)
    partly = f", {len(skipped):,} of them only in part" if len(files) > 1 else ", but only in part"
    click.echo(printable(f"Loaded {counted(len(files), 'file')} into {store}{partly * bool(skipped)}."), err=True)
