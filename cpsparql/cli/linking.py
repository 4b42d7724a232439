"""`link`."""

from __future__ import annotations

from pathlib import Path

import click

from cpsparql.cli import options
from cpsparql.theory.diagnostics import listing, printable
from cpsparql.theory.spelling import Spelling
from cpsparql.theory.terms import PREFIXES


@click.command(short_help="Find the IRIs of titles.")
@click.argument("titles", type=options.FILE)
@options.source
@click.option("--class", "classes", multiple=True, metavar="IRI", help="The entities' class, as dbo:Book. Repeatable.")
@click.option("--where", metavar="PATTERN", help="A SPARQL graph pattern that binds ?item to the entities.")
@click.option("--language", metavar="TAG", help="Read only labels in this language.  [default: all, English first]")
@click.option("-o", "--output", type=options.FILE, metavar="MAP", help="Write the map here, as .tsv or .csv.")
@click.option("--doubtful", type=options.FILE, metavar="FILE", help="List the doubtful and unmatched titles here.")
def link(
    titles: Path,
    source: options.SourceOptions,
    classes: tuple[str, ...],
    where: str | None,
    language: str | None,
    output: Path | None,
    doubtful: Path | None,
) -> None:
    """Find the IRI of each title, and write the map that --items takes. A doubtful match is listed, not guessed.

    TITLES is a table of ids and titles, perhaps with years and authors, or has a title on each line.

    \b
    Example:
      cpsparql link examples/titles.csv --data examples/books.ttl --class dbo:Book -o items.tsv
    """
    from cpsparql import recommend

    options.check_outputs([output, doubtful], [titles, *source.data])
    with source.connect() as catalogue:
        links = recommend.link(titles, catalogue, classes, where=where, language=language)
    options.write(links.text(output or ""), output)
    if doubtful:
        options.write(links.doubts(doubtful), doubtful)
    spelling = Spelling(PREFIXES.items())
    for match in () if doubtful else (*links.doubtful, *links.unmatched):
        title = f"{match.item}, " * (match.item != match.title) + f'"{match.title}"'
        candidates = listing(list(map(spelling.name, match.candidates)), "or")
        click.echo(
            printable(f"doubtful: {title}: {match.doubt}: {candidates}" if candidates else f"no match: {title}"),
            err=True,
        )
    options.note(links.summary)
