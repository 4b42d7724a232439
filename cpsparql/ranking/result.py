"""A ranking as callers see it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, starmap
from math import isnan
from typing import TYPE_CHECKING, TypeVar, overload

from cpsparql.ranking.absences import absences
from cpsparql.ranking.formats import float_cells
from cpsparql.ranking.labels import labels_of, values_of
from cpsparql.ranking.nearest import Reporter, Samples, Unmatched
from cpsparql.ranking.ranked import Ranked, Summary
from cpsparql.ranking.request import Request
from cpsparql.ranking.solutions import solutions
from cpsparql.sources.source import Source
from cpsparql.sources.table import Table, decode, encode, text_of
from cpsparql.sparql.algebra import Scope, Select
from cpsparql.sparql.matching import NO_GROUP, RESULT_COLUMNS, Matcher
from cpsparql.theory.model import OTHER
from cpsparql.theory.patterns import path_text
from cpsparql.theory.spelling import Spelling
from cpsparql.theory.terms import Blank, Literal, Names

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")
MODEL_SCORE = "model_score"
NUMERIC = ("rank", "score", "level", MODEL_SCORE)
_NOTEBOOK_ROWS = 50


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
    def model_score(self) -> float | None:
        """None without a model, and for an item that the model has no score for."""
        scores = self._ranking.ranked.model_scores
        return None if scores is None or isnan(scores[self._place]) else scores[self._place]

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

    @property
    def solutions(self) -> list[dict[str, str]]:
        """The item's rows in the user's own query, without the variables that they leave unbound."""
        places, columns = self._ranking.solutions
        rows = range(bisect_left(places, self._place), bisect_right(places, self._place)) if columns else ()
        return [{name: text_of(cells[row]) for name, cells in columns.items() if cells[row]} for row in rows]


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
        return self._unmatched({})

    def _unmatched(self, samples: Samples) -> list[Unmatched]:
        found = self.ranked.unmatched()
        return list(starmap(Reporter(self.request.core, self.source, samples).report, found)) if found else []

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
        return self.report({})

    def report(self, samples: Samples) -> list[str]:
        empty = not self and self.request.limit != 0
        if empty and not self._any_item():
            return ["no item meets the requirements", *absences(self.request.core.theory, self.source)]
        notes = [*map(str, self._unmatched(samples)), *self.ranked.advice_notes]
        if empty and self.request.offset:
            notes.append(f"no item is left after the first {self.request.offset:,}")
        elif empty and self.request.advice:
            notes.append("no unrated item is left to rank" + " in the closed reading" * self.request.core.closed)
        elif empty:
            notes.append("every item lacks a listed value of some variable, so the closed reading leaves all out")
        elif len(self) < (undominated := self.ranked.undominated):
            notes.append(f"this is {len(self):,} of the {undominated:,} undominated items; a limit of 0 gives all")
        if self.request.query and self.request.query.ordered:
            notes.append("the ranking takes the place of the query's ORDER BY; `then by` in the theory breaks ties")
        return notes

    def _any_item(self) -> bool:
        matcher = Matcher(self.request.core.theory)
        return bool(len(self.source.sample(Select([matcher.item], matcher.requirements, limit=1))))

    @property
    def footer(self) -> str:
        count = self.more_ties
        row = "the last row of their group" if self.groups else "the last row"
        return f"{count:,} more {'item ties' if count == 1 else 'items tie'} with {row}." if count else ""

    @cached_property
    def solutions(self) -> tuple[Sequence[int], dict[str, list[str]]]:
        """The rows of the user's own query: the place of each in the ranking, and their columns."""
        if not self.request.query:
            return range(len(self)), {}
        places, table = solutions(self.request.core.theory, self.source, self.ranked.keys)
        return places, dict(zip(table.variables, table.columns, strict=True))

    def _spread(self, cells: list[T]) -> list[T]:
        """An item's cell, for each row that it has in the user's query."""
        return [cells[place] for place in self.solutions[0]] if self.request.query else cells

    def _own(self) -> dict[str, list[str]]:
        """The query's columns, but for those that tell the ranked rows apart."""
        keys = self.request.core.theory.requirements.keys
        return {name: cells for name, cells in self.solutions[1].items() if name not in keys}

    def labelled(self, values: bool = True) -> set[str]:
        """The cells that `readable` shows by their labels."""
        columns = [*self.groups.values(), self.ranked.keys[-1], *self._own().values()]
        columns += [*(self.values.values() if values else ()), *chain.from_iterable(self.shown.values())]
        return set(chain.from_iterable(columns))

    def readable(self, values: bool = True, labels: Mapping[str, str] | None = None) -> list[tuple[str, list[str]]]:
        """Named columns for people, with labels in place of IRIs."""
        ranked, spelling = self.ranked, Spelling(self.request.core.theory.prefixes)
        label = (labels or labels_of(self.source, list(self.labelled(values)))).__getitem__
        first = [
            *((name, list(map(label, cells))) for name, cells in self.groups.items()),
            ("rank", list(map(str, self.summary.ranks))),
            ("label", list(map(label, ranked.keys[-1]))),
            ("score", list(map(str, ranked.scores))),
            *([] if ranked.levels is None else [("level", list(map(str, ranked.levels)))]),
            *([] if ranked.model_scores is None else [(MODEL_SCORE, float_cells(ranked.model_scores, rounded=True))]),
        ]
        last = [
            *((name, list(map(label, cells))) for name, cells in (self.values.items() if values else ())),
            *((name, [", ".join(map(label, cells)) for cells in lists]) for name, lists in self.shown.items()),
            ("item", [spelled(cell, spelling) for cell in ranked.keys[-1]]),
        ]
        return [
            *((name, self._spread(cells)) for name, cells in first),
            *((name, list(map(label, cells))) for name, cells in self._own().items()),
            *((name, self._spread(cells)) for name, cells in last),
        ]

    def table(self, values: bool = True) -> Table:
        """As a SPARQL result: the user's query's columns, groups, item, score, level, variables, and `show`."""
        ranked, matcher = self.ranked, Matcher(self.request.core.theory)
        columns = self.groups | {"item": ranked.keys[-1], "score": list(map(str, ranked.scores))}
        if ranked.levels is not None:
            columns["level"] = list(map(str, ranked.levels))
        if ranked.model_scores is not None:
            taken = Scope([*self.solutions[1], *columns])
            columns[taken.fresh(MODEL_SCORE).name] = float_cells(ranked.model_scores)
        # A column of the user's gives way only if it is named like one of ours and means something else.
        own = {matcher.variable(n).name if n in columns else n: cells for n, cells in self.solutions[1].items()}
        scope = Scope([*own, *columns, *RESULT_COLUMNS])
        columns |= {scope.fresh(name).name: cells for name, cells in (self.values.items() if values else ())}
        for name, shown in self.shown.items():
            columns[scope.fresh(name.rpartition(":")[2]).name] = list(map(one_cell, shown))
        columns = own | {name: self._spread(cells) for name, cells in columns.items()}
        return Table(list(columns), list(columns.values()))

    def to_frame(self) -> DataFrame:
        """The columns of `table` as text and numbers, after the rank and the label."""
        from cpsparql.ranking.display import frame, native

        table, other = self.table(), [encode(Literal(OTHER))]
        scope = Scope(table.variables)
        columns: dict[str, Sequence[object]] = {
            scope.fresh("rank").name: self._spread(self.summary.ranks),
            scope.fresh("label").name: self._spread([self.labels[cell] for cell in self.ranked.keys[-1]]),
        }
        columns |= {name: native(cells, other) for name, cells in zip(table.variables, table.columns, strict=True)}
        return frame(columns | {"score": self._spread(self.ranked.scores)})

    def _repr_html_(self) -> str:
        from cpsparql.ranking.display import html_table

        head = Ranking(self.request, self.ranked.head(_NOTEBOOK_ROWS), self.source)
        cut = [f"The first {len(head)} of {len(self):,} rows."] * (len(head) < len(self))
        return html_table(head.readable(), NUMERIC, " ".join([*cut, self.footer, *self.notes]).strip())


def spelled(cell: str, spelling: Spelling) -> str:
    if cell[:2] == "<h":
        return spelling.name(cell[1:-1])
    return cell if isinstance(term := decode(cell), Blank) else spelling.value(term)


def one_cell(cells: list[str]) -> str:
    """An item appears once, so several values become one text."""
    return cells[0] if len(cells) == 1 else encode(Literal(" | ".join(map(text_of, cells)))) if cells else ""
