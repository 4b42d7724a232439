"""The rankings of many theories, as callers see them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cpsparql.ranking.display import frame, native
from cpsparql.ranking.labels import labels_of
from cpsparql.ranking.nearest import Samples
from cpsparql.ranking.result import Ranking
from cpsparql.sources.table import Table, encode
from cpsparql.sparql.algebra import Scope
from cpsparql.theory.diagnostics import CpsparqlError, printable
from cpsparql.theory.terms import Literal

if TYPE_CHECKING:
    from pandas import DataFrame

Columns = Iterable[tuple[str, list[str]]]


@dataclass(frozen=True)
class Batch:
    """Each theory's name is in one of the two, in the order given."""

    rankings: dict[str, Ranking]
    errors: dict[str, CpsparqlError]

    def table(self) -> Table:
        """All the rows, after their theory's name. The variables differ by theory, so their values are left out."""
        tables = {encode(Literal(str(name))): each.table(values=False) for name, each in self.rankings.items()}
        parts = {name: zip(table.variables, table.columns, strict=True) for name, table in tables.items()}
        names, columns = zip(*_stacked(parts, ["item", "score"]), strict=True)
        return Table(names, columns)

    def readable(self) -> list[tuple[str, list[str]]]:
        rankings = list(self.rankings.values())
        cells = list({cell for ranking in rankings for cell in ranking.labelled(values=False)})
        labels = labels_of(rankings[0].source, cells) if rankings else {}
        parts = {str(name): each.readable(values=False, labels=labels) for name, each in self.rankings.items()}
        return _stacked(parts, ["rank", "label", "score", "item"])

    def to_frame(self) -> DataFrame:
        table = self.table()
        return frame({name: native(cells) for name, cells in zip(table.variables, table.columns, strict=True)})

    @property
    def notes(self) -> list[str]:
        samples: Samples = {}
        return [printable(f"{name}: {note}") for name, each in self.rankings.items() for note in each.report(samples)]


def _stacked(parts: Mapping[str, Columns], default: list[str]) -> list[tuple[str, list[str]]]:
    """One part below another. A column that a part lacks is empty there."""
    names: list[str] = []
    stacked: dict[tuple[str, int], list[str]] = {} if parts else {(column, 1): [] for column in default}
    for name, columns in parts.items():
        seen, rows = Counter[str](), 0
        for column, cells in columns:
            seen[column] += 1
            stack, rows = stacked.setdefault((column, seen[column]), []), len(cells)
            stack += [""] * (len(names) - len(stack)) + cells
        names += [name] * rows
    head = Scope(column for column, _ in stacked).fresh("theory").name
    return [
        (head, names),
        *((column, cells + [""] * (len(names) - len(cells))) for (column, _), cells in stacked.items()),
    ]
