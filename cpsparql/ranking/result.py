"""A ranking as callers see it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import overload

from cpsparql.ranking.labels import labels_of, values_of
from cpsparql.ranking.nearest import Reporter, Unmatched
from cpsparql.ranking.ranked import Ranked, Summary
from cpsparql.ranking.request import Request
from cpsparql.sources.source import Source
from cpsparql.sources.table import Table, decode, encode
from cpsparql.sparql.algebra import Scope, Select
from cpsparql.sparql.matching import NO_GROUP, RESULT_COLUMNS, Matcher
from cpsparql.theory.patterns import path_text
from cpsparql.theory.spelling import Spelling
from cpsparql.theory.terms import Blank, Literal, Names


def text_of(cell: str) -> str:
    """An IRI, a literal's text or `_:label`; empty if unbound."""
    if not cell:
        return ""
    term = decode(cell)
    return cell if isinstance(term, Blank) else term.value


@dataclass(frozen=True, slots=True)
class Row:
    item: str
    score: int
    _ranking: Ranking = field(repr=False, compare=False)
    _place: int = field(repr=False, compare=False)

    @property
    def rank(self) -> int:
        """From 1, in its group. Tied rows share a rank."""
        return self._ranking.summary.ranks[self._place]

    @property
    def level(self) -> int | None:
        levels = self._ranking.ranked.levels
        return None if levels is None else levels[self._place]

    @property
    def label(self) -> str:
        return self._ranking.labels[self._ranking.ranked.keys[-1][self._place]]

    @property
    def group(self) -> dict[str, str]:
        return {name: text_of(cells[self._place]) for name, cells in self._ranking.groups.items()}

    @property
    def values(self) -> dict[str, str]:
        """The value of each variable in the item's best outcome."""
        return {name: text_of(cells[self._place]) for name, cells in self._ranking.values.items()}

    @property
    def shown(self) -> dict[str, list[str]]:
        """The item's values along each path that `show` named."""
        return {name: list(map(text_of, cells[self._place])) for name, cells in self._ranking.shown.items()}


class Ranking(Sequence[Row]):
    """Rows, best first. Labels and hints are read from the source when they are first asked for."""

    def __init__(self, request: Request, ranked: Ranked, source: Source) -> None:
        self.request, self.ranked, self.source = request, ranked, source

    def __len__(self) -> int:
        return len(self.ranked.scores)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        places = range(len(self))[index]
        return self._row(places) if isinstance(places, int) else list(map(self._row, places))

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ranking | list) and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"Ranking([{', '.join([*map(repr, self[:10]), *['…'] * (len(self) > 10)])}])"

    def _row(self, place: int) -> Row:
        return Row(text_of(self.ranked.keys[-1][place]), self.ranked.scores[place], self, place)

    @cached_property
    def summary(self) -> Summary:
        return self.ranked.summary()

    @property
    def more_ties(self) -> int:
        """How many rows beyond the limit tie with the last one."""
        return self.summary.more_ties

    @property
    def plan(self) -> str:
        return self.ranked.plan

    @cached_property
    def unmatched(self) -> list[Unmatched]:
        """The listed values that match no item, each with the nearest one that does."""
        reporter = Reporter(self.request.core, self.source)
        return [reporter.report(variable, value) for variable, value in self.ranked.unmatched()]

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        columns, none = Matcher(self.request.core.theory).group_columns, encode(NO_GROUP)
        return {
            g.name: [c if c != none else "" for c in cells] for g, cells in zip(columns, self.ranked.keys, strict=False)
        }

    @cached_property
    def values(self) -> dict[str, list[str]]:
        return dict(zip((domain.name for domain in self.request.core.domains), self.ranked.values(), strict=True))

    @cached_property
    def shown(self) -> dict[str, list[list[str]]]:
        names, items = Names(self.request.core.theory.prefixes), self.ranked.keys[-1]
        found = {path_text(path, names): values_of(self.source, items, path) for path in self.request.show}
        return {name: [values.get(item, []) for item in items] for name, values in found.items()}

    @cached_property
    def labels(self) -> dict[str, str]:
        """For the cell of each item."""
        return labels_of(self.source, self.ranked.keys[-1])

    @property
    def notes(self) -> list[str]:
        """What the user should know beside the rows."""
        if not self and not self.request.offset and not self._any_item():
            return ["no item meets the requirements"]
        notes = list(map(str, self.unmatched))
        if not self and not self.request.offset:
            notes.append("every item lacks a listed value of some variable, so the closed reading leaves all out")
        return notes

    def _any_item(self) -> bool:
        matcher = Matcher(self.request.core.theory)
        return bool(len(self.source.sample(Select([matcher.item], matcher.requirements, limit=1))))

    @property
    def footer(self) -> str:
        count = self.more_ties
        row = "the last row of their group" if self.groups else "the last row"
        return f"{count:,} more {'item ties' if count == 1 else 'items tie'} with {row}." if count else ""

    def readable(self) -> list[tuple[str, list[str]]]:
        """Named columns for people, with labels in place of IRIs."""
        ranked, spelling = self.ranked, Spelling(self.request.core.theory.prefixes)
        others = {cell for cells in (*self.groups.values(), *self.values.values()) for cell in cells}
        others |= {cell for lists in self.shown.values() for cells in lists for cell in cells}
        label = (labels_of(self.source, list(others)) | self.labels).__getitem__
        return [
            *((name, list(map(label, cells))) for name, cells in self.groups.items()),
            ("rank", list(map(str, self.summary.ranks))),
            ("label", list(map(label, ranked.keys[-1]))),
            ("score", list(map(str, ranked.scores))),
            *([] if ranked.levels is None else [("level", list(map(str, ranked.levels)))]),
            *((name, list(map(label, cells))) for name, cells in self.values.items()),
            *((name, [", ".join(map(label, cells)) for cells in lists]) for name, lists in self.shown.items()),
            (
                "item",
                [
                    spelling.value(term) if not isinstance(term := decode(cell), Blank) else cell
                    for cell in ranked.keys[-1]
                ],
            ),
        ]

    def table(self) -> Table:
        """The ranking as a SPARQL result: groups, item, score, level, each variable, and what `show` named."""
        ranked = self.ranked
        columns = self.groups | {"item": ranked.keys[-1], "score": list(map(str, ranked.scores))}
        if ranked.levels is not None:
            columns["level"] = list(map(str, ranked.levels))
        scope = Scope([*columns, *RESULT_COLUMNS])
        columns |= {scope.fresh(name).name: cells for name, cells in self.values.items()}
        for name, values in self.shown.items():
            columns[scope.fresh(name.rpartition(":")[2]).name] = list(map(one_cell, values))
        return Table(list(columns), list(columns.values()))


def one_cell(cells: list[str]) -> str:
    """An item appears once, so several values become one text."""
    return cells[0] if len(cells) == 1 else encode(Literal(" | ".join(map(text_of, cells)))) if cells else ""
