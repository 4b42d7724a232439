"""Tables for people. Text from the data is shown and never obeyed."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Collection, Iterator, Sequence

import click
from rich.cells import cell_len, set_cell_size

from cpsparql.cli.options import Styled
from cpsparql.ranking.result import NUMERIC
from cpsparql.sources.table import Table, text_of
from cpsparql.theory.diagnostics import printable

_WIDEST = 200
_NARROWEST = 12


def _width(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _fit(text: str, width: int, right: bool) -> str:
    if (own := _width(text)) > width:
        return set_cell_size(text, width - 1) + "…"
    return " " * (width - own) + text if right else text + " " * (width - own)


def render(
    columns: Sequence[tuple[str, list[str]]], numeric: Collection[int] = (), spare: int | None = None
) -> Iterator[str]:
    """On a terminal that is too narrow, the `spare` column goes, and then the widest are cut."""
    texts = [{cell: printable(cell) for cell in {name, *cells}} for name, cells in columns]
    widths = {n: max(map(_width, text.values())) for n, text in enumerate(texts)}
    widths |= {n: min(width, _WIDEST) for n, width in widths.items() if n not in numeric and sys.stdout.isatty()}
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns + 2
        if spare is not None and sum(widths.values()) + 2 * len(widths) > room:
            del widths[spare]
        while sum(widths.values()) + 2 * len(widths) > room and (
            wide := [n for n in widths if n not in numeric and widths[n] > _NARROWEST]
        ):
            widths[max(wide, key=widths.__getitem__)] -= 1
    fitted = {
        n: {cell: _fit(text, width, n in numeric) for cell, text in texts[n].items()} for n, width in widths.items()
    }
    header = "  ".join(fitted[n][columns[n][0]] for n in widths).rstrip()
    yield Styled(click.style(header, bold=True) + "\n") if sys.stdout.isatty() else header + "\n"
    rows = zip(*(map(fitted[n].__getitem__, columns[n][1]) for n in widths), strict=True)
    yield "".join([line.rstrip() + "\n" for line in map("  ".join, rows)])


def plain_table(table: Table) -> Iterator[str]:
    columns = [(name, list(map(text_of, cells))) for name, cells in zip(table.variables, table.columns, strict=True)]
    return render(columns, [n for n, cells in enumerate(table.columns) if all(map(str.isdigit, cells))])


def ranking_table(columns: Sequence[tuple[str, list[str]]], footer: str = "") -> list[str]:
    numeric = [n for n, (name, _) in enumerate(columns) if name in NUMERIC]
    lines = list(render(columns, numeric, spare=max(n for n, (name, _) in enumerate(columns) if name == "item")))
    return [*lines, footer + "\n"] if footer else lines
