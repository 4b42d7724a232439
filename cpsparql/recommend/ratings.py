"""Who rated what, from a file, a data frame or a matrix; and which IRI each item has."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from cpsparql.recommend.tables import Column, Sheet, Tabular, id_text, read_sheet
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.terms import PREFIXES

Floats = NDArray[np.floating[Any]]
_USER = r"(dbbook)?(user|customer|reader|member)s?(id|name)?|uid"
ITEM_COLUMN = r"(dbbook)?(item|movie|book|film|artist|product|song|track)s?(id)?|iid|isbn"
_IRI = r"(dbpedia|item|entity)?(iri|uri|url)|dbpedia|entity|resource"
RATING_ROLES = {
    "user": _USER,
    "item": f"{ITEM_COLUMN}|{_IRI}",
    "rating": r"(book|binary)?(rating|rate|score)s?|stars|liked?|value|weight|plays|(play)?count|label|prediction",
    "time": r"timestamp|time|date|datetime|ts|(rated|created)(at|on)",
}
_WORDS = dict.fromkeys(("true", "yes", "like", "liked"), "1")
_WORDS |= dict.fromkeys(("false", "no", "dislike", "disliked"), "0")
LARGEST = 1e15  # The models square ratings, in single floats.
_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("us")  # Nanoseconds reach back only to 1677.
_EARLIEST = 5e8  # 1985, in seconds


@dataclass(frozen=True)
class Ratings:
    """Rows as they were given. `value` is None where the rows are just likes."""

    name: str
    user: Column
    item: Column
    value: Floats | None = None
    sheet: Sheet | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.user.codes)

    def times(self) -> Floats | None:
        """Read only when asked for, so that an ambiguous date stops no one who has no use for it."""
        return _times(self.sheet) if self.sheet and "time" in self.sheet.columns else None


GivenRatings = Ratings | Tabular | sparse.sparray | sparse.spmatrix


def read_ratings(given: GivenRatings, roles: Mapping[str, str] = RATING_ROLES) -> Ratings:
    if isinstance(given, Ratings):
        return given
    if isinstance(given, sparse.sparray | sparse.spmatrix):
        return _of_matrix(sparse.coo_array(given))  # type: ignore[call-overload]
    if not isinstance(given, str | os.PathLike | pd.DataFrame):
        raise InputError(
            f"cannot read ratings from {type(given).__name__}", hint="give a file, a data frame or a matrix"
        )
    sheet = read_sheet(given, roles, required=2)
    ratings = Ratings(sheet.name, sheet.columns["user"], sheet.columns["item"], sheet=sheet)
    if not sheet.named:
        _refuse_doubts(sheet)
    if "rating" not in sheet.columns:
        return ratings
    values = numbers(sheet, "rating")
    if not sheet.named and values.min() > _EARLIEST:
        raise sheet.fault("rating", np.ones(len(values), bool), "may be a time", "add a header, such as user,item,time")
    return replace(ratings, value=values)


def _refuse_doubts(sheet: Sheet) -> None:
    """Of a table without a header."""
    users, items, times = sheet.columns["user"], sheet.columns["item"], sheet.columns.get("time")
    if times and {"", "0", "00", "5", "25", "50", "75"} >= set(times.texts) > {"", "0", "00"} & set(times.texts):
        hint = "write 4.5, or add a header: user,item,rating,time"
        raise sheet.fault(
            "time", np.isin(times.texts, ["5", "25", "50", "75"]), "may be the decimals of the rating", hint
        )
    lone = " " in users.texts[0] and np.count_nonzero(users.codes == 0) == 1
    if lone and len(items.texts) > 2 and not _surely_iri(items.texts[0]) and all(map(_surely_iri, items.texts[1:])):
        raise sheet.fault("user", users.texts == users.texts[0], "may be a title", "put a header below it: user,item")


def read_lists(given: GivenRatings) -> Ratings:
    """Scores, or else no values and rows that are best first."""
    ratings = read_ratings(
        given, {key: RATING_ROLES[key] for key in ("user", "item", "rating")} | {"rank": "rank|position"}
    )
    if (sheet := ratings.sheet) is None:
        return ratings
    if ratings.value is None and "rank" in sheet.columns:
        order = np.argsort(numbers(sheet, "rank"), kind="stable")
        user, item = (Column(each.texts, each.codes[order]) for each in (ratings.user, ratings.item))
        return Ratings(ratings.name, user, item)
    if ratings.value is not None and not sheet.named and "rank" not in sheet.columns:
        places = pd.Series(ratings.value).groupby(ratings.user.codes).cumcount().to_numpy()
        if places.any() and any((ratings.value == places + first).all() for first in (0, 1)):
            hint = "add a header: user,item,rank or user,item,score"
            raise InputError(f"{sheet.name}: the third column may be a rank or a score", hint=hint)
    return ratings


def _of_matrix(matrix: sparse.coo_array[Any, Any]) -> Ratings:
    """Rows are users and columns are items, with their numbers as ids. A stored zero is a rating."""
    if matrix.ndim != 2 or not matrix.nnz or not (np.abs(matrix.data) < LARGEST).all():
        raise InputError("a matrix of ratings needs users by items, some ratings, and none that is NaN or huge")
    users, items = (np.array(list(map(str, range(size))), object) for size in matrix.shape)
    return Ratings("the matrix", Column(users, matrix.row), Column(items, matrix.col), matrix.data.astype(float))


def _numeric(texts: NDArray[np.object_]) -> Floats:
    return np.array(pd.to_numeric(pd.Series(texts), errors="coerce"), float)


def numbers(sheet: Sheet, role: str) -> Floats:
    column = sheet.columns[role]
    values = _numeric(column.texts)
    for place in np.flatnonzero(np.isnan(values)).tolist():
        text = _WORDS.get(column.texts[place].lower(), column.texts[place]).replace("−", "-")
        # 4,5 is a decimal, but 1,234 may be a count.
        if re.fullmatch(r"-?[0-9]+(,([0-9]{1,2}|[0-9]{4,}))?|0,[0-9]+", text):
            values[place] = float(text.replace(",", "."))
    hint = "write it as 4 or 4.5, with no mark between thousands"
    if (bad := np.isnan(values)).any():
        raise sheet.fault(role, bad, "is not a number", hint)
    if (bad := np.abs(values) >= LARGEST).any():
        raise sheet.fault(role, bad, "is too large", f"scale them to below {LARGEST:g}")
    # Among counts such as 17 and 850, 1.234 is likely one too.
    dotted = np.array(["." in text for text in column.texts])
    grouped = (re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", text) for text in column.texts[dotted])
    if dotted.any() and 10 < values[~dotted].max(initial=0) < 1_000 and all(grouped):
        raise sheet.fault(role, dotted, "may be a count or a decimal", hint)
    return np.asarray(values[column.codes])


def _times(sheet: Sheet) -> Floats:
    column = sheet.columns["time"]
    if not np.isnan(values := _numeric(column.texts)).any():
        return np.asarray(values[column.codes])
    texts = pd.Series(column.texts)
    dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    if dates.isna().any():
        parts = texts.str.extract(r"^([0-9]{1,2})[-./]([0-9]{1,2})[-./]").astype(float)
        day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
        if day_first == month_first and (unclear := (parts[0] != parts[1]) & parts[0].notna()).any():
            raise sheet.fault("time", unclear.to_numpy(), "may have its day or its month first", "write 2024-01-31")
        with warnings.catch_warnings(action="ignore"):
            spelled = pd.to_datetime(texts, format="mixed", dayfirst=bool(day_first), utc=True, errors="coerce")
        dates = dates.dt.as_unit("us").fillna(spelled.dt.as_unit("us"))
    if dates.isna().any():
        raise sheet.fault("time", dates.isna().to_numpy(), "is not a date", "write 2024-01-31, or seconds")
    return np.asarray((dates.dt.as_unit("us") - _EPOCH).dt.total_seconds(), float).take(column.codes)


def iri_of(text: str) -> str | None:
    """The IRI that an id spells, bare, in angle brackets or with a predeclared prefix."""
    prefix, _, local = text.partition(":")
    if prefix in PREFIXES and local and "\n" not in local and "\t" not in local:
        return PREFIXES[prefix] + local
    return match[1] if (match := re.fullmatch(r"<?([A-Za-z][A-Za-z0-9+.-]*:[^\s<>]+)>?", text)) else None


def _surely_iri(text: str) -> bool:
    """A title such as `Re:Zero` is one only by its form."""
    return "://" in text or text.partition(":")[0] in (*PREFIXES, "urn")


def read_items(given: Tabular | Mapping[Any, str]) -> dict[str, str]:
    """Each item's IRI by its id. An item whose IRI is left empty has no features."""
    if isinstance(given, Mapping):
        given = pd.DataFrame({"item": list(map(id_text, given)), "iri": list(given.values())})
    sheet = read_sheet(given, {"item": f"{ITEM_COLUMN}|id", "iri": _IRI, "title": "title|name|label"}, required=1)
    # Published maps have a title between the id and the IRI, often with no header.
    roles = [role for role in ("iri", "title") if role in sheet.columns]
    role = max(roles, key=lambda each: sum(map(_surely_iri, sheet.columns[each].texts)), default=None)
    if role is None:
        raise InputError(f"{sheet.name} has no column of IRIs", hint="its columns are item and iri")
    column = sheet.columns[role]
    iris = np.array([iri_of(text) or "" for text in column.texts], object)
    if (bad := (iris == "") & (column.texts != "")).any():
        raise sheet.fault(role, bad, "is not an IRI", "write it in full, as in http://dbpedia.org/resource/Dracula")
    found: dict[str, str] = {}
    for line, item, iri in zip(sheet.lines, sheet.columns["item"].cells(), iris[column.codes], strict=True):
        found[item] = found.get(item) or iri
        if iri not in ("", found[item]):
            raise InputError(f"{sheet.name}:{line}: the item `{item}` has two IRIs", hint="keep one of its rows")
    return found
