"""From a file as people save it to rows of cells, each with its line."""

from __future__ import annotations

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cpsparql.recommend.headers import NUMBER_OR_IRI, TOP_ROWS, Roles, names_columns, role_of
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError

STRAY_QUOTE = "close or drop the quote that opens the cell"
_SEPARATORS = ("\t", "::", ";", ",", "|", " ")
_SAMPLE_CHARACTERS = 50_000
_COMMENT = re.compile(r'^"?#+(?: (.*))?$', re.MULTILINE)  # `#1` may be an id
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_MARK = re.compile(r"^[ \t]*([-–*•·◦▪\uf0b7]|[0-9]{1,7}[.)])[ \t]+", re.MULTILINE)
_ID = re.compile(r"[^\sA-Z]+|\S*[0-9_/]\S*")
_THOUSANDS = re.compile(r"[0-9]{1,3}(,000)+\b")


def read_cells(path: Path, roles: Roles, perhaps_list: bool) -> tuple[pd.DataFrame, NDArray[Any]]:
    text = _uncommented(_text(path), roles)
    text = _unlisted(text) if perhaps_list else text
    if "```" in text:
        text = _FENCE.sub("", text)
    if not text or text.isspace():
        raise InputError(f"{path} has no rows")
    return _list(text) if perhaps_list and not _is_table(text, str(path), roles) else _parse(text, str(path), roles)


def _unlisted(text: str) -> str:
    """Without the bullets or the running numbers of a word processor's list."""
    marks = _MARK.findall(text)
    numbers = [int(mark[:-1]) for mark in marks if mark[0].isdigit()]
    listed = 2 * len(marks) > len(re.findall(r"(?m)^.*\S", text)) and numbers == list(range(1, len(numbers) + 1))
    return _MARK.sub("", text) if listed else text


def _is_table(text: str, name: str, roles: Roles) -> bool:
    """Titles have commas and semicolons too. A table has a header, tabs, or an id and a separator in every line."""
    lines = [line.strip() for line in text[:_SAMPLE_CHARACTERS].split("\n")[:200] if line.strip(" ,;\t")]
    if any(re.match(r'"?sep=', line) for line in lines[:1]):
        return True
    if not lines or (re.fullmatch(r"[\w ]+", lines[0]) and role_of(lines[0], roles) == "title"):
        return False
    unclear = ""
    for separator in _SEPARATORS[:-1]:
        rows = [[cell for cell in row if cell.strip()] for row in _fields(lines, separator)]
        if any(sum(bool(role_of(cell, roles)) for cell in row) >= min(len(row), 2) > 1 for row in rows[:TOP_ROWS]):
            return True
        split = [(line, row[0].strip()) for line, row in zip(lines, rows, strict=True) if len(row) > 1]
        if 2 * len(split) <= len(rows):
            continue
        ids = sum(bool(_ID.fullmatch(first)) and not _THOUSANDS.match(line) for line, first in split)
        # Prose has a space after its commas, and a program writes none.
        tight = sum(" " not in first and not line.startswith(f"{first}{separator} ") for line, first in split)
        numbered = sum(bool(re.search("[0-9]", first)) and not _THOUSANDS.match(line) for line, first in split)
        if separator == "\t" or (ids >= len(split) - (len(split) > 2) and 2 * max(tight, numbered) > len(rows)):
            return True
        if tight == len(rows) > sum(bool(_THOUSANDS.match(line)) for line in lines):
            unclear = separator
    if unclear:
        hint = f"add a header: `item{unclear}title`, `title{unclear}author` or `title`"
        raise InputError(f"{name}: `{lines[0][:80]}` may be an id and a title, or one title", hint=hint)
    return False


def _list(text: str) -> tuple[pd.DataFrame, NDArray[Any]]:
    """A spreadsheet puts a line with a comma in quotes."""
    lines = [line.strip().rstrip(",;") for line in text.split("\n")]
    cells = [line[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*+"', line) else line for line in lines]
    return pd.DataFrame({0: cells}, dtype=object), np.arange(len(cells)) + 1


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
    return text.replace("\n\ufeff", "\n")  # Files that were joined each had a byte-order mark.


def _uncommented(text: str, roles: Roles) -> str:
    """A comment that only names columns is a header, as NumPy writes one."""

    def kept(comment: re.Match[str]) -> str:
        words = re.findall(r"\w+", comment[1] or "")
        return comment[1] if len(words) > 1 and all(role_of(word, roles) for word in words) else ""

    return _COMMENT.sub(kept, text) if "#" in text else text


def _fields(lines: Sequence[str], separator: str) -> list[list[str]]:
    if separator in (" ", "::"):
        return [line.split(separator.strip() or None) for line in lines]
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]


def _starts_table(row: Sequence[str], width: int, roles: Roles) -> bool:
    """A header or a row of data is no title, even if it is short."""
    if len(row) == width or names_columns(row, roles):
        return True
    if len(row) < 2 or row[0].startswith("#"):
        return False
    return len(row) > width or bool(NUMBER_OR_IRI.fullmatch(row[0]))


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
            hint = "fill every column of the first row, and close any quote"
            raise InputError(reason, hint=hint + "; between commas, write 4,5 as 4.5" * (separator == ","))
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
                raise InputError(f"{name}:{lines[swallowed][0]}: a cell takes in the rows below", hint=STRAY_QUOTE)
    return frame, lines
