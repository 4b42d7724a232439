"""The properties and values that the items have, as lines to paste into a theory."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple, overload

from cpsparql.ranking.labels import LABELS, plain_name
from cpsparql.syntax.grammar import KEYWORDS
from cpsparql.theory.diagnostics import counted, printable
from cpsparql.theory.patterns import path_text
from cpsparql.theory.quantities import quantity
from cpsparql.theory.spelling import Spelling
from cpsparql.theory.terms import PREFIXES, Iri, Literal
from cpsparql.theory.validate import RESERVED

_UNFIT = {*RESERVED, *KEYWORDS, "a", "yes", "no"}


class Common(NamedTuple):
    value: Iri | Literal
    label: str
    items: int


@dataclass(frozen=True)
class Suggestion:
    property: Iri
    label: str
    items: int  # that have the property; after a search, the most that have one of the values found
    values: tuple[Common, ...]  # commonest first


@dataclass(frozen=True)
class Suggestions(Sequence[Suggestion]):
    """`str` gives a theory to edit."""

    properties: tuple[Suggestion, ...]
    total: int  # items that match
    examined: int  # those of them that were counted
    left_out: bool  # whether there are more properties or values
    rank: str  # the line that says what is ranked
    find: str | None = None

    def __len__(self) -> int:
        return len(self.properties)

    @overload
    def __getitem__(self, index: int) -> Suggestion: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Suggestion]: ...
    def __getitem__(self, index: int | slice) -> Suggestion | Sequence[Suggestion]:
        return self.properties[index]

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self._lines())

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"

    def _lines(self) -> Iterator[str]:
        yield f"# {counted(self.total, 'item')} {'matches' if self.total == 1 else 'match'}."
        if self.examined < self.total:
            yield f"# The counts are of the first {self.examined:,} that the source lists. `--sample 0` counts all."
        if self.properties:
            yield "# Values stand commonest first: keep those that you care about, in your own order."
        elif self.find is not None and self.total:
            yield printable(f'# None has a value called like "{self.find}".')
        yield from filter(None, [self.rank] * bool(self.properties))
        taken: set[str] = set()
        for suggestion in self.properties:
            yield from ("", *self._suggestion(suggestion, fresh_name(suggestion.label, taken)))
        if self.left_out:
            yield from ("", f"# There are more {'properties' if self.find is None else 'values'}: raise `--limit`.")

    def _suggestion(self, suggestion: Suggestion, name: str) -> Iterator[str]:
        spelling, values = Spelling(PREFIXES.items()), suggestion.values
        path = path_text(suggestion.property, spelling)
        coverage = f"{counted(suggestion.items, 'item')} ({100 * suggestion.items // self.examined}%)"
        examples = printable(", ".join(value.label[:40] for value in values[:3]))
        if self.find is not None:
            yield f"let {name} = {path}"
        elif values and all(quantity(value.value) is not None for value in values):
            yield f"let {name} = {path}  # {coverage}; such as {examples}"
            yield f"prefer {name}: highest"
            return
        elif not values or suggestion.property in LABELS or (values[0].items == 1 and self.examined > 1):
            yield f"let {name} = has {path}  # {coverage}" + f"; such as {examples}" * bool(values)
            yield f"prefer {name}: yes > no"
            return
        else:
            yield f"let {name} = {path}  # {coverage}"
        yield f"prefer {name}:"
        spelled = [spelling.value(value.value) for value in values]
        width = min(max(map(len, spelled)), 50)
        for number, (text, value) in enumerate(zip(spelled, values, strict=True)):
            label = f"{value.label}: " * (value.label != plain_name(value.value))
            yield f"  {'>' if number else ' '} {text:<{width}}  # {printable(label)}{counted(value.items, 'item')}"


def fresh_name(label: str, taken: set[str]) -> str:
    """A name for a variable. It is added to `taken`, which is in lower case."""
    words = re.findall(r"[^\W_]+", label)[:4] or ["property"]
    stem = name = "_".join(["p"] * (not words[0][0].isalpha()) + words)
    number = 1
    while name.lower() in taken or name.lower() in _UNFIT:
        name = f"{stem}_{(number := number + 1)}"
    taken.add(name.lower())
    return name
