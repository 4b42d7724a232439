"""Ask a source which properties and values its items have."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from heapq import nlargest
from urllib.parse import quote

from cpsparql.explaining.suggestions import Common, Suggestion, Suggestions
from cpsparql.ranking.labels import BATCH, LABELS, described_by, labels_of
from cpsparql.sources.source import Source
from cpsparql.sources.table import decode, sendable, sort_key
from cpsparql.sparql.algebra import (
    Bind,
    Call,
    Descending,
    Element,
    Filter,
    Select,
    Triple,
    Union,
    Values,
    call,
    chained,
)
from cpsparql.sparql.matching import Matcher
from cpsparql.sparql.paging import ALL_ROWS
from cpsparql.sparql.printer import print_query
from cpsparql.syntax.loading import tidy, with_where
from cpsparql.syntax.prefs_writer import write_prefs
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.model import Theory, value_key
from cpsparql.theory.patterns import Path, Pattern, Var
from cpsparql.theory.terms import Blank, Iri, Literal

Counts = list[tuple[list[str], int]]
_VALUES = 5  # shown for each property


class Survey:
    def __init__(self, source: Source, where: str | Theory | None) -> None:
        """The items are those that meet a pattern, or a theory's requirements; without either, every subject."""
        theory = where if isinstance(where, Theory) else with_where(Theory((), ()), where)
        self.source, self.rank = source, write_prefs(Theory((), (), requirements=theory.requirements)).strip()
        self._matcher = matcher = Matcher(theory)
        self.item, self.value, fresh = matcher.item, matcher.value, matcher.scope.fresh
        self.property, self.label, self.count = map(fresh, ("property", "label", "items"))
        self.requirements = matcher.requirements if theory.requirements.pattern else []
        anything = self.requirements or [Triple(self.item, fresh("any"), fresh("any"))]
        self.items = Select([self.item], anything, distinct=True)

    @cached_property
    def total(self) -> int:
        return sum(count for _, count in self._counts([], [self.items], None))

    def _tally(self, keys: Sequence[Var], where: Sequence[Element], limit: int | None) -> Counts:
        """Combinations of the keys, with the number of items that have each: all, or an endpoint's commonest."""
        columns: list[Var | Bind] = [*keys, Bind(Call("COUNT", (self.item,), distinct=True), self.count)]
        query = Select(columns, where, group_by=keys)
        if keys and self.source.remote:  # Oxigraph takes ten times as long to sort them as to count them.
            # By text, because it can also abort when it sorts literals of mixed types.
            query = replace(query, order_by=[Descending(self.count), *(call("STR", key) for key in keys)], limit=limit)
        table = self.source.run(print_query(query))
        numbers = {cell: int(decode(cell).value) for cell in set(table.column(self.count.name)) if cell}
        rows = zip(*(table.column(each.name) for each in (*keys, self.count)), strict=True)
        return [(cells, numbers[count]) for *cells, count in rows if count and all(cells)]

    def _counts(self, keys: Sequence[Var], where: Sequence[Element], limit: int | None) -> Counts:
        return _commonest(self._tally(keys, where, limit), limit)

    def _by_value(self, counts: Counts, where: Sequence[Element], limit: int) -> Counts:
        """The commonest values, with all the spellings of a number or a date counted as one."""
        spellings: dict[object, Counts] = defaultdict(list)
        for row in counts:
            cell = row[0][0]
            typed = cell[-1] == ">" if cell[0] == '"' else cell[0] != "<"  # Most cells are not, and need no reading.
            if typed and isinstance(term := decode(cell), Literal):
                spellings[value_key(term)].append(row)
        alike = [_commonest(rows, None) for rows in spellings.values() if len(rows) > 1]
        if not alike:
            return _commonest(counts, limit)
        # An item may have several of the spellings, so their counts cannot be added.
        first = {cell: rows[0][0][0] for rows in alike for (cell,), _ in rows}
        texts = sorted({decode(cell).value for cell in first})
        only = [Filter(call("IN", call("STR", self.value), *texts))] * (self.source.remote and len(texts) <= BATCH)
        holders: dict[str | None, set[str]] = defaultdict(set)
        for item, cell in self.source.select(Select([self.item, self.value], [*where, *only], distinct=True)).rows():
            holders[first.get(cell)].add(item)
        merged = [(cells, max(count, len(holders[cells[0]]))) for (cells, count), *_ in alike]
        return _commonest([*merged, *(row for row in counts if row[0][0] not in first)], limit)

    def _common_values(self, items: Sequence[Element], properties: Sequence[str]) -> dict[str, Counts]:
        """A store at hand counts them all in one pass. An endpoint would send too many rows."""
        wheres = {cell: self._having(cell, items) for cell in properties}
        found: dict[str, Counts] = defaultdict(list)
        if self.source.remote:
            found |= {cell: self._tally([self.value], where, _VALUES) for cell, where in wheres.items()}
        else:
            anything = [*items, Triple(self.item, self.property, self.value)]
            for (cell, value), count in self._tally([self.property, self.value], anything, None):
                found[cell].append(([value], count))
        return {cell: self._by_value(found[cell], where, _VALUES) for cell, where in wheres.items()}

    def _having(self, cell: str, items: Sequence[Element]) -> list[Element]:
        return [*items, Triple(self.item, Iri(cell[1:-1]), self.value)]

    def properties(self, limit: int | None, sample: int | None) -> Suggestions:
        examined = min(self.total, sample or self.total)
        items: list[Element] = [replace(self.items, limit=examined)] if examined < self.total else [self.items]
        items = items if self.requirements or examined < self.total else []
        covered = self._counts(
            [self.property], [*items, Triple(self.item, self.property, self.value)], limit and limit + 1
        )
        coverage = {cell: count for (cell,), count in covered[:limit] if sendable(cell)}
        found = {cell: (coverage[cell], counts) for cell, counts in self._common_values(items, list(coverage)).items()}
        return Suggestions(self._labelled(found), self.total, examined, len(covered) > len(covered[:limit]), self.rank)

    def values(self, source: Path | Pattern, limit: int, text: str = "") -> tuple[tuple[Common, ...], bool]:
        """The commonest values of one path, of those called like the text; and whether there are more."""
        where = [*self.requirements, *self._matcher.values(source).elements]
        chosen = self._called(text, where) if text else []
        counts = [] if chosen is None else self._tally([self.value], [*chosen, *where], limit + 1)
        counts = self._by_value(counts, where, limit + 1)
        labels = labels_of(self.source, [cell for (cell,), _ in counts])
        return _common(counts[:limit], labels), len(counts) > limit

    def _called(self, text: str, where: Sequence[Element]) -> list[Element] | None:
        """Binds the values with the text in a label, in the last part of their IRI, or in themselves. None if none."""
        own, folded = call("LCASE", call("STR", self.value)), call("LCASE", text)
        spellings = dict.fromkeys(each.lower() for each in (text.replace(" ", "_"), quote(text.replace(" ", "_"))))
        name = call("REPLACE", own, "^.*[/#](category:)?", "")
        named = chained(
            "||", (call("&&", *(call("CONTAINS", part, each) for part in (own, name))) for each in spellings)
        )
        short = call("&&", call("CONTAINS", own, folded), call("<=", call("STRLEN", own), limits.LISTED_CHARACTERS))
        test = call(
            "||", call("&&", call("isIRI", self.value), named), call("&&", call("isLiteral", self.value), short)
        )
        # Each distinct value is read as text once, and not once for each item. The limit keeps the filter outside.
        values = Select([self.value], where, distinct=True, limit=ALL_ROWS)
        labels = Union([[Triple(self.value, predicate, self.label)] for predicate in LABELS])
        has_text = Filter(call("CONTAINS", call("LCASE", call("STR", self.label)), folded))
        labelled: list[Element] = [values, labels, has_text] if self.source.remote else [labels, has_text]
        matching = Select([self.value], [Union([[values, Filter(test)], labelled])], distinct=True)
        cells = self.source.select(matching).columns[0]
        terms = [
            [decode(cell)]
            for cell in cells[: BATCH + 1]
            if sendable(cell) and (cell[0] == "<" or not self.source.remote)
        ]
        if not cells:
            return None
        return [Values([self.value], terms) if len(terms) == len(cells) <= BATCH else matching]

    def find(self, text: str, limit: int | None) -> Suggestions:
        if not (text := tidy(text, "--find").strip()):
            raise InputError("there is no text to find")
        held = Triple(self.item, self.property, self.value)
        chosen = self._called(text, [*self.requirements, held])
        untitled = Filter(call("!", call("IN", self.property, *LABELS)))
        where = [*(chosen or ()), held, *self.requirements, untitled]
        rows = self._counts([self.property, self.value], where, limit and limit + 1) if chosen else []
        found: dict[str, Counts] = defaultdict(list)
        for (cell, value), count in rows[:limit]:
            found[cell].append(([value], count))
        for cell in filter(sendable, found):
            found[cell] = self._by_value(found[cell], self._having(cell, self.requirements), len(found[cell]))
        suggestions = self._labelled({cell: (values[0][1], values) for cell, values in found.items()})
        kept = tuple(suggestion for suggestion in suggestions if suggestion.values)
        return Suggestions(kept, self.total, self.total, len(rows) > (limit or len(rows)), self.rank, text)

    def _labelled(self, found: dict[str, tuple[int, Counts]]) -> tuple[Suggestion, ...]:
        entities = {cell: described_by(cell) for cell in found}
        values = [cells[0] for _, counts in found.values() for cells, _ in counts]
        labels = labels_of(self.source, [*entities.values(), *values])
        return tuple(
            Suggestion(Iri(cell[1:-1]), labels[entities[cell]], items, _common(counts, labels))
            for cell, (items, counts) in found.items()
        )


def _commonest(counts: Counts, limit: int | None) -> Counts:
    """Of equally common ones, the first by their text."""
    least = min(nlargest(limit, (count for _, count in counts)), default=0) if limit else 0
    contenders = (row for row in counts if row[1] >= least)
    return sorted(contenders, key=lambda row: (-row[1], list(map(sort_key, row[0]))))[:limit]


def _common(counts: Counts, labels: dict[str, str]) -> tuple[Common, ...]:
    listable = []
    for (cell,), count in counts:
        term = decode(cell)
        if (
            sendable(cell)
            and not isinstance(term, Blank)
            and (cell[0] == "<" or len(term.value) <= limits.LISTED_CHARACTERS)
        ):
            listable.append(Common(term, labels[cell], count))
    return tuple(listable)
