"""Delimited text as people save it, and data frames, as named columns of text."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cpsparql.ranking.formats import inert
from cpsparql.recommend.headers import TOP_ROWS, Roles, header_place, likeliest_places, places_of, role_of
from cpsparql.recommend.separating import STRAY_QUOTE, read_cells
from cpsparql.theory.diagnostics import InputError, printable

Tabular = str | os.PathLike[str] | pd.DataFrame


@dataclass(frozen=True)
class Column:
    """Few of a column's cells differ, so each distinct one is read once."""

    texts: NDArray[np.object_]
    codes: NDArray[Any]

    def cells(self) -> NDArray[np.object_]:
        return self.texts.take(self.codes)


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: dict[str, Column]
    lines: NDArray[Any]  # of each row in the file
    named: bool  # whether a header says what the columns are

    def fault(self, role: str, bad: NDArray[np.bool_], reason: str, hint: str = "") -> InputError:
        """About the first row whose text is one of the bad."""
        column = self.columns[role]
        row = int(np.argmax(bad[column.codes]))
        text = column.texts[column.codes[row]]
        subject = f"the {role} `{text[:80]}` {reason}" if text else f"the {role} is missing"
        return InputError(f"{self.name}:{self.lines[row]}: {subject}", hint=hint)


def read_sheet(given: Tabular, roles: Roles, required: int, unnamed: Sequence[str] = ()) -> Sheet:
    """The first `required` roles must have a column, with no empty cell.

    With `unnamed`, the table is one of titles: it may have a single column, and without a header it starts with those.
    """
    if isinstance(given, pd.DataFrame):
        name, frame, lines = "the data frame", given, np.arange(len(given))
        header = [str(each) for each in given.columns]
    else:
        name, header = str(given), None
        frame, lines = read_cells(Path(given), roles, perhaps_list=bool(unnamed))
    columns = [_column(frame.iloc[:, n]) for n in range(frame.shape[1])]
    filled = [(column.texts != "")[column.codes] for column in columns]
    counts: NDArray[Any] = np.array(filled).reshape(len(columns), len(lines)).sum(axis=0)
    rows = np.flatnonzero(counts)
    if header is None and len(rows):
        rows = rows[np.argmax(counts[rows] > 1) :]  # A title has one cell.
        top = [[str(column.texts[column.codes[row]]) for column in columns] for row in rows[:TOP_ROWS]]
        if (place := header_place(top, roles)) is not None:
            header, start, rows = top[place], rows[place], rows[place + 1 :]
            # Files that were joined have the header again.
            rows = rows[np.any([column.codes[rows] != column.codes[start] for column in columns], axis=0)]
        if len(rows) > 1 and _is_total(columns[0], rows):
            rows = rows[:-1]
    if not len(rows):
        raise InputError(f"{name} has no rows")
    used = [n for n, cells in enumerate(filled) if cells[rows].any()]
    named = any(role_of(cell, roles) for cell in header or ())
    if unnamed and not named:
        places = dict(zip(unnamed[-len(used) :], used, strict=False))
    elif unnamed and header:
        places = likeliest_places(header, used, roles)
    else:
        places = places_of(header, used, roles, required, name)
    if unnamed and unnamed[-1] not in places and (len(columns) > 1 or unnamed[0] not in places):
        raise InputError(f"{name} has no {unnamed[-1]}s", hint=f"put them in a column called `{unnamed[-1]}`")
    sheet = Sheet(name, {role: _taken(columns[n], rows) for role, n in places.items()}, lines[rows], named)
    for role in list(roles)[:required]:
        if (empty := sheet.columns[role].texts == "").any():
            raise sheet.fault(role, empty, "")
        if (broken := np.array(["\n" in text for text in sheet.columns[role].texts])).any():
            raise sheet.fault(role, broken, "runs over several lines", STRAY_QUOTE)
    for role in sheet.columns.keys() & {"user", "item"}:
        if (rounded := np.array(["+" in text and _is_rounded(text) for text in sheet.columns[role].texts])).any():
            raise sheet.fault(role, rounded, "has lost digits in a spreadsheet", "import the column as text")
    return sheet


def delimited(rows: Iterable[Sequence[str]], path: Path) -> str:
    """With commas for a `.csv`, and otherwise tabs. An apostrophe, which `read_sheet` drops, keeps a formula text."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="," if path.suffix.lower() == ".csv" else "\t", lineterminator="\n")
    writer.writerows([inert(printable(cell)) for cell in row] for row in rows)
    return text.getvalue()


def _is_rounded(text: str) -> bool:
    """As a spreadsheet shows a number of twelve digits or more, such as an ISBN."""
    match = re.fullmatch(r"[1-9](?:[.,]([0-9]+))?E\+([0-9]{2})", text)
    return bool(match and int(match[2]) > max(10, len(match[1] or "")))


def _is_total(first: Column, rows: NDArray[Any]) -> bool:
    """A spreadsheet's last row may sum up the others."""
    last = first.codes[rows[-1]]
    return bool(re.fullmatch(r"(?i)(grand )?totals?:?", first.texts[last])) and last not in first.codes[rows[:-1]]


def id_text(value: object) -> str:
    """A whole number is the same id whatever its type."""
    text = str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()
    return text[1:] if text[:1] == "'" and inert(text[1:]) == text else text


def _column(series: pd.Series[Any]) -> Column:
    codes, distinct = pd.factorize(series)
    merged, texts = pd.factorize(np.array([*map(id_text, distinct.tolist()), ""], object))
    return Column(texts, merged[codes])


def _taken(column: Column, rows: NDArray[Any]) -> Column:
    codes, kept = pd.factorize(column.codes[rows])
    return Column(column.texts[kept], codes)
