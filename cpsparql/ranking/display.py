"""Columns of cells, for a notebook and for pandas."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from decimal import Decimal
from html import escape
from typing import TYPE_CHECKING

from cpsparql.extras import require_extra
from cpsparql.sources.table import decode, text_of
from cpsparql.theory.quantities import quantity

if TYPE_CHECKING:
    from pandas import DataFrame


def html_table(columns: Sequence[tuple[str, list[str]]], numeric: Collection[str], footer: str) -> str:
    def cells(tag: str, texts: Sequence[str]) -> str:
        sides = ("right" if name in numeric else "left" for name, _ in columns)
        # A notebook would read the text between two dollar signs as mathematics.
        shown = (escape(text).replace("$", "<span>$</span>") for text in texts)
        return "".join(f'<{tag} style="text-align:{s}">{text}</{tag}>' for s, text in zip(sides, shown, strict=True))

    head = cells("th", [name for name, _ in columns])
    body = "".join(f"<tr>{cells('td', row)}</tr>\n" for row in zip(*(texts for _, texts in columns), strict=True))
    return f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n</table>\n<p>{escape(footer)}</p>"


def native(cells: Sequence[str], absent: Collection[str] = ()) -> list[object]:
    """Numbers if the whole column has nothing else, and otherwise text. None for what is absent."""
    amounts = {cell: quantity(decode(cell)) for cell in set(cells) if cell and cell not in absent}
    numbers = {cell: amount for cell, amount in amounts.items() if isinstance(amount, Decimal)}
    if not numbers or len(numbers) < len(amounts):
        return list(map({cell: text_of(cell) for cell in set(cells) if cell}.get, cells))
    return list(map({cell: int(x) if x == int(x) else float(x) for cell, x in numbers.items()}.get, cells))


def frame(columns: dict[str, Sequence[object]]) -> DataFrame:
    require_extra("pandas", "a data frame", "pandas")
    import pandas

    return pandas.DataFrame(columns)
