"""A table of titles, or a list with one on each line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import pandas as pd

from cpsparql.recommend.linking.keys import year_in
from cpsparql.recommend.ratings import ITEM_COLUMN
from cpsparql.recommend.tables import Tabular, id_text, read_sheet
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError

GivenTitles = Tabular | Mapping[Any, str] | Iterable[str]
_ROLES = {
    "item": f"{ITEM_COLUMN}|id|t?const|letterboxduri",
    "title": r"(book|movie|film|item|song|track|primary)?(title|name|label)s?",
    "year": r"(original)?(release|publication|start)?year(ofpublication|published)?"
    "|(release|publication)(date|d)|published",
    "creator": r"(book)?(author|director|creator|writer)s?",
}


@dataclass(frozen=True)
class Title:
    item: str
    title: str
    year: int | None = None
    creator: str = ""


def read_titles(given: GivenTitles) -> list[Title]:
    """Without a column of ids, a title is its own id."""
    if isinstance(given, Mapping):
        given = pd.DataFrame({"item": list(map(id_text, given)), "title": list(given.values())})
    elif not isinstance(given, str | PathLike | pd.DataFrame):
        given = pd.DataFrame({"title": list(given)})
    sheet = read_sheet(given, _ROLES, required=0, unnamed=("item", "title"))
    cells = {role: column.cells().tolist() for role, column in sheet.columns.items()}
    titles, none = cells.get("title") or cells["item"], [""] * len(sheet.lines)
    limits.require(len(titles), limits.TITLES, f"titles in {sheet.name}")
    found: dict[str, Title] = {}
    rows = zip(
        sheet.lines, cells.get("item", titles), titles, cells.get("year", none), cells.get("creator", none), strict=True
    )
    for line, item, title, date, creator in rows:
        limits.require(len(title), limits.TITLE_CHARACTERS, f"characters in the title at {sheet.name}:{line}")
        if not item:
            raise InputError(f"{sheet.name}:{line}: the {'item' if title else 'title'} is missing")
        year = int(digits[0]) if (digits := re.search(r"\b[12][0-9]{3}\b", date)) else year_in(title)
        if found.setdefault(item, row := Title(item, title, year, creator)) != row:
            hint = "keep one of its rows" if "item" in cells else "add a column `item` with the ratings' ids"
            raise InputError(f"{sheet.name}:{line}: `{item}` is in the table twice, with other details", hint=hint)
    return list(found.values())
