"""Delimited text as people save it, and data frames, as named columns of text."""

from __future__ import annotations

import csv
import gzip
import io
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cpsparql.ranking.formats import inert
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, listing, printable
from cpsparql.theory.terms import PREFIXES

Tabular = str | os.PathLike[str] | pd.DataFrame
Roles = Mapping[str, str]  # in the order of a file without a header: each role, and a regex for its column's name
_SEPARATORS = ("\t", "::", ";", ",", "|", " ")
_SAMPLE_CHARACTERS = 50_000
_STRAY_QUOTE = "close or drop the quote that opens the cell"
_TOP_ROWS = 20  # among which a header is looked for
_NUMBER_OR_IRI = re.compile(rf"[+-]?[0-9][0-9.,]*|<?[a-z]+://.*|({'|'.join(PREFIXES)}):\S+")
_COMMENT = re.compile(r'^"?#+(?: (.*))?$', re.MULTILINE)  # `#1` may be an id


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
        name, text, header = str(given), _uncommented(_text(Path(given)), roles), None
        frame, lines = _parse(text, name, roles) if not unnamed or _is_table(text, roles) else _list(text)
    columns = [_column(frame.iloc[:, n]) for n in range(frame.shape[1])]
    filled = [(column.texts != "")[column.codes] for column in columns]
    counts: NDArray[Any] = np.array(filled).reshape(len(columns), len(lines)).sum(axis=0)
    rows = np.flatnonzero(counts)
    if header is None and len(rows):
        rows = rows[np.argmax(counts[rows] > 1) :]  # A title has one cell.
        top = [[str(column.texts[column.codes[row]]) for column in columns] for row in rows[:_TOP_ROWS]]
        if (place := _header_place(top, roles)) is not None:
            header, start, rows = top[place], rows[place], rows[place + 1 :]
            # Files that were joined have the header again.
            rows = rows[np.any([column.codes[rows] != column.codes[start] for column in columns], axis=0)]
        if len(rows) > 1 and _is_total(columns[0], rows):
            rows = rows[:-1]
    if not len(rows):
        raise InputError(f"{name} has no rows")
    used = [n for n, cells in enumerate(filled) if cells[rows].any()]
    named = any(_role_of(cell, roles) for cell in header or ())
    if unnamed and not named:
        places = dict(zip(unnamed[-len(used) :], used, strict=False))
    else:
        places = _places(header, used, roles, required, name)
    if unnamed and unnamed[-1] not in places and len(columns) > 1:
        raise InputError(f"{name} has no {unnamed[-1]}s", hint=f"put them in a column called `{unnamed[-1]}`")
    sheet = Sheet(name, {role: _taken(columns[n], rows) for role, n in places.items()}, lines[rows], named)
    for role in list(roles)[:required]:
        if (empty := sheet.columns[role].texts == "").any():
            raise sheet.fault(role, empty, "")
        if (broken := np.array(["\n" in text for text in sheet.columns[role].texts])).any():
            raise sheet.fault(role, broken, "runs over several lines", _STRAY_QUOTE)
    return sheet


def delimited(rows: Iterable[Sequence[str]], path: Path) -> str:
    """With commas for a `.csv`, and otherwise tabs. An apostrophe, which `read_sheet` drops, keeps a formula text."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="," if path.suffix.lower() == ".csv" else "\t", lineterminator="\n")
    writer.writerows([inert(printable(cell)) for cell in row] for row in rows)
    return text.getvalue()


def _is_table(text: str, roles: Roles) -> bool:
    """Some titles have commas. A table has a header, tabs, or the same separator after an id in most lines."""
    lines = [line for line in text[:_SAMPLE_CHARACTERS].split("\n")[:200] if line.strip(" ,;\t")]
    if any(re.match(r'"?sep=', line) for line in lines[:1]):
        return True
    for separator in _SEPARATORS[:-1]:
        rows = [[cell for cell in row if cell.strip()] for row in _fields(lines, separator)]
        if any(sum(bool(_role_of(cell, roles)) for cell in row) >= min(len(row), 2) > 1 for row in rows[:_TOP_ROWS]):
            return True
        if 2 * sum(len(row) > 1 and (separator == "\t" or " " not in row[0].strip()) for row in rows) > len(rows):
            return True
    return False


def _list(text: str) -> tuple[pd.DataFrame, NDArray[Any]]:
    """A spreadsheet puts a line with a comma in quotes."""
    lines = [line.strip().rstrip(",;") for line in text.split("\n")]
    cells = [line[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*+"', line) else line for line in lines]
    return pd.DataFrame({0: cells}, dtype=object), np.arange(len(cells)) + 1


def _is_total(first: Column, rows: NDArray[Any]) -> bool:
    """A spreadsheet's last row may sum up the others."""
    last = first.codes[rows[-1]]
    return bool(re.fullmatch(r"(?i)(grand )?totals?:?", first.texts[last])) and last not in first.codes[rows[:-1]]


def _text(path: Path) -> str:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read(limits.TABLE_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text", hint="save it as CSV in UTF-8") from None
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    limits.require(len(text), limits.TABLE_CHARACTERS, f"characters in {path}")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text", hint="save it as CSV in UTF-8")
    return text


def _uncommented(text: str, roles: Roles) -> str:
    """A comment that only names columns is a header, as NumPy writes one."""

    def kept(comment: re.Match[str]) -> str:
        words = re.findall(r"\w+", comment[1] or "")
        return comment[1] if len(words) > 1 and all(_role_of(word, roles) for word in words) else ""

    return _COMMENT.sub(kept, text) if "#" in text else text


def _fields(lines: Sequence[str], separator: str) -> list[list[str]]:
    if separator in (" ", "::"):
        return [line.split(separator.strip() or None) for line in lines]
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]


def _starts_table(row: Sequence[str], width: int, roles: Roles) -> bool:
    """A header or a row of data is no title, even if it is short."""
    if len(row) == width or _names_columns(row, roles):
        return True
    if len(row) < 2 or row[0].startswith("#"):
        return False
    return len(row) > width or bool(_NUMBER_OR_IRI.fullmatch(row[0]))


def _parse(text: str, name: str, roles: Roles) -> tuple[pd.DataFrame, NDArray[Any]]:
    """The separator is the first that splits the most lines alike. Lines above the table are passed over."""
    sample = text[:_SAMPLE_CHARACTERS].split("\n")[: -1 if len(text) > _SAMPLE_CHARACTERS else None]
    sample = ["" if re.match(r'"?sep=', line) else line for line in sample]

    def fit(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in _fields(sample, separator) if sum(map(bool, row)) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    separator = max(_SEPARATORS[:-1], key=lambda each: fit(each)[0])
    separator = separator if 2 * fit(separator)[0] >= fit(" ")[0] else " "
    if not (width := fit(separator)[1]):
        raise InputError(f"{name} has no rows of two or more columns", hint="separate columns with commas or tabs")
    rows = _fields(sample, separator)
    skipped = next(n for n, row in enumerate(rows) if _starts_table(row, width, roles))
    body = text.split("\n", skipped)[-1]
    if (size := len(rows[skipped])) < width:
        if any(any(row[size:]) for row in rows[skipped:]):
            reason = f"{name}:{skipped + 1}: {size} columns, where the table has {width}"
            raise InputError(reason, hint="fill every column of the first row, and close any quote")
        body = body.replace("\n", separator * (width - size) + "\n", 1)  # The rows end in a separator.
    if separator == "::":
        body, separator = body.replace("::", "\t"), "\t"
    try:
        frame = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
        )
    except pd.errors.ParserError as error:
        if ragged := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            reason = f"{name}:{int(ragged[2]) + skipped}: {ragged[3]} columns, where the table has {ragged[1]}"
            raise InputError(reason, hint="put quotes around a cell that holds the separator") from None
        raise InputError(f"{name} has a quote that is never closed") from None
    lines = np.arange(len(frame)) + skipped + 1
    if separator == "\t" and '"' in body:  # Most writers of TSV leave a title's quotes as they are.
        for _, cells in frame.items():
            if (swallowed := cells.str.contains(r"\t.*\n|\n.*\t", na=False).to_numpy()).any():
                raise InputError(f"{name}:{lines[swallowed][0]}: a cell takes in the rows below", hint=_STRAY_QUOTE)
    return frame, lines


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


def _role_of(name: str, roles: Roles) -> str | None:
    folded = re.sub(r"[\W_]+", "", name.lower())
    return next((role for role, pattern in roles.items() if re.fullmatch(pattern, folded)), None)


def _names_columns(row: Sequence[str], roles: Roles) -> bool:
    """As the first of the roles and another. The title `Book ratings` and the row `bob,Book,like` do not."""
    found = {_role_of(cell, roles) for cell in row} - {None}
    return len(found) > 1 and next(iter(roles)) in found


def _header_place(top: Sequence[Sequence[str]], roles: Roles) -> int | None:
    """A header has names that we know, or is a first row of words above a column of numbers or IRIs."""
    wordy = [not any(map(_NUMBER_OR_IRI.fullmatch, row)) for row in top]
    for place, row in enumerate(top):
        if _names_columns(row, roles) and (wordy[place] or not place):
            return place
    if sum(_role_of(cell, roles) is not None for cell in top[0]) > 1:
        return 0
    columns = list(zip(*top, strict=True))
    if len(columns) == 1:
        return next((place for place, row in enumerate(top[:3]) if _role_of(row[0], roles)), None)
    leads = _role_of(top[0][0], roles) == next(iter(roles)) and top[0][0] not in columns[0][1:]
    above = any(cell and all(map(_NUMBER_OR_IRI.fullmatch, below)) for cell, *below in columns)
    return 0 if wordy[0] and (leads or above) else None


def _places(header: Sequence[str] | None, used: list[int], roles: Roles, required: int, name: str) -> dict[str, int]:
    """By name where the header has one that we know. A column that might be a role's is never passed over."""
    places: dict[str, int] = {}
    for n in used if header else ():
        if header and (role := _role_of(header[n], roles)) and places.setdefault(role, n) != n:
            both = f"`{header[places[role]]}` and `{header[n]}`"
            raise InputError(f"{name}: {both} could each be the {role}", hint="drop or rename one of them")
    left, open_roles = [n for n in used if n not in places.values()], [role for role in roles if role not in places]
    if header and places:
        left = [n for n in left if header[n]]  # as the row numbers that pandas writes
        needed = [role for role in open_roles if list(roles).index(role) < required]
        unnamed = len(left) > len(needed) and open_roles[len(needed) :][:1] == list(roles)[required:][:1] != []
        if (needed and len(left) > len(needed)) or unnamed:
            names = listing([f"`{header[n]}`" for n in left], "or")
            raise InputError(f"{name}: is {names} the {open_roles[0]}?", hint=f"call it `{open_roles[0]}`, or drop it")
        open_roles = needed
    elif len(left) > len(roles):
        raise InputError(f"{name} has {len(left)} columns", hint=f"add a header that names {listing(list(roles))}")
    places |= dict(zip(open_roles, left, strict=False))
    if missing := [role for role in list(roles)[:required] if role not in places]:
        raise InputError(f"{name} has no column for the {missing[0]}", hint=f"its columns are {listing(list(roles))}")
    return places
