"""One id, spelled in two ways: a spreadsheet makes 007 into 7 or 7.0, and a browser percent-encodes an IRI."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from cpsparql.recommend.ratings import Ratings, iri_of
from cpsparql.recommend.tables import Column
from cpsparql.theory.diagnostics import InputError, counted, listing
from cpsparql.theory.encodings import decoded

_WHOLE = re.compile(r"([0-9]+)(?:[.,]0+)?|([0-9])(?:[.,]([0-9]+))?[eE]\+?([0-9]{1,2})")


def plain_id(text: str) -> str:
    """What all the spellings of an id have in common."""
    if text.isdecimal() and text.isascii():
        return text.lstrip("0") or "0"
    if match := _WHOLE.fullmatch(text):
        fraction, places = (match[3] or "").rstrip("0"), int(match[4] or 0)
        digits = match[1] or match[2] + fraction.ljust(places, "0")
        return (digits.lstrip("0") or "0") if len(fraction) <= places else text
    return decoded(iri_of(text) or text) if ":" in text else text


def spellings(texts: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for text in texts:
        found.setdefault(plain_id(text), []).append(text)
    return found


def _quoted(texts: Iterable[str]) -> list[str]:
    return [f"`{text[:200]}`" for text in sorted(texts)[:3]]


class Spelled:
    """The ids of users or of items, as the first file to name each spells it."""

    def __init__(self, noun: str, name: str, texts: Iterable[str]) -> None:
        self.noun, self.known = noun, dict.fromkeys(texts, name)
        self.notes: list[str] = []
        if twins := [each for each in spellings(self.known).values() if len(each) > 1]:
            more = f", and so are {len(twins) - 1:,} more such sets" * (len(twins) > 1)
            self.notes.append(f"{listing(_quoted(twins[0]))} are different {noun}s in {name}{more}")

    def adopt(self, name: str, texts: Collection[str]) -> dict[str, str]:
        """Those of another file's ids that are known by another spelling, with that."""
        renamed: dict[str, str] = {}
        if any(text not in self.known for text in texts):
            theirs = spellings(self.known)
            for plain, own in spellings(texts).items():
                new = [text for text in own if text not in self.known]
                if not new or not (unused := [text for text in theirs.get(plain, ()) if text not in own]):
                    continue
                if len(own) > 1 or len(theirs[plain]) > 1:
                    ours, others = listing(_quoted(new), "or"), listing(_quoted(unused), "or")
                    reason = f"the {self.noun} {ours} of {name} may be {others} of {self.known[unused[0]]}"
                    raise InputError(reason, hint="spell ids alike in both; in a spreadsheet, make the column text")
                renamed[new[0]] = unused[0]
        for text, other in list(renamed.items())[:1]:
            cause = "a prefix or percent-encoding" if ":" in text else "leading zeros or a decimal point"
            some = f"matched {counted(len(renamed), self.noun)} of {name} in spite of {cause}"
            self.notes.append(f"{some}: `{text}` is `{other}` of {self.known[other]}")
        self.known |= {text: name for text in texts if text not in renamed and text not in self.known}
        return renamed

    def column(self, name: str, column: Column) -> Column:
        renamed = self.adopt(name, column.texts)
        return replace(column, texts=np.array([renamed.get(text, text) for text in column.texts], object))

    def mapping(self, name: str, iris: dict[str, str]) -> dict[str, str]:
        renamed = self.adopt(name, iris)
        return {renamed.get(item, item): iri for item, iri in iris.items()}


def alike(ratings: Ratings, users: Spelled, items: Spelled) -> Ratings:
    name = ratings.name
    return replace(ratings, user=users.column(name, ratings.user), item=items.column(name, ratings.item))
