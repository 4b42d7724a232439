"""The jobs that ask the data: for a ranking, an explanation, or what to choose from."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal
from typing import Literal

from cpsparql.explaining.choices import KIND_PROPERTIES, properties_called
from cpsparql.explaining.domains import fitting_grid
from cpsparql.explaining.suggestions import Common, Suggestion, fresh_name
from cpsparql.sources.access import is_url
from cpsparql.sources.table import text_of
from cpsparql.syntax.prefs_writer import definition_text
from cpsparql.theory.accept import accept
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.model import Requirements
from cpsparql.theory.patterns import Path, Pattern, path_text
from cpsparql.theory.quantities import quantity
from cpsparql.theory.terms import Names
from cpsparql.web import limits, messages
from cpsparql.web.desk import Desk
from cpsparql.web.guard import check_source
from cpsparql.web.messages import (
    Choice,
    Choices,
    Declare,
    Domain,
    Domains,
    Explanation,
    Properties,
    Property,
    Ranking,
    Row,
)


def rank(desk: Desk, given: messages.Rank) -> Ranking:
    ranking = desk.catalogue.rank(desk.theory(given.text), given.limit, closed=given.closed, best=given.best)
    shown = range(min(len(ranking), limits.SHOWN_ROWS))  # With groups, the limit is for each.
    items, groups, values = ranking.ranked.keys[-1], ranking.groups, ranking.values
    labels = desk.labels(cells[n] for cells in (items, *groups.values(), *values.values()) for n in shown)
    rows = [
        Row(
            item=items[n],
            label=labels[items[n]],
            link=text_of(items[n]) if items[n][0] == "<" and is_url(text_of(items[n])) else None,
            rank=ranking.summary.ranks[n],
            score=str(ranking.ranked.scores[n]),
            group=", ".join(f"{name}: {labels[cells[n]] or 'none'}" for name, cells in groups.items()),
            values={name: labels[cells[n]] for name, cells in values.items()},
        )
        for n in shown
    ]
    left_out = not given.notes and bool(ranking.ranked.unmatched())
    footer = ranking.footer if len(rows) == len(ranking) else f"The first {len(rows):,} of {len(ranking):,} rows."
    notes = [] if left_out else ranking.report(desk.samples)
    return Ranking(rows=rows, footer=footer, notes=notes, notes_left_out=left_out)


def explain(desk: Desk, given: messages.Explain) -> Explanation:
    first, *second = given.items
    found = desk.catalogue.explain(desk.theory(given.text), first, *second, closed=given.closed)
    return Explanation(text=found.text, verdict=found.verdict, table=list(map(list, found.table)))


def domains(desk: Desk, given: messages.Theory) -> Domains:
    core, spelling, found = accept(desk.theory(given.text), given.closed), desk.draft(given.text).spelling, []
    for domain in core.domains:
        if domain.orders and not domain.variable.grid:
            grid = fitting_grid(desk.source, core.theory, domain)
            low, high, step = map(spelling.term, (grid.low, grid.high, grid.step))
            definition = f"let {domain.name} = {definition_text(replace(domain.variable, grid=grid), spelling)}"
            change = Declare(do="declare", name=domain.name, low=low, high=high, step=step)
            found.append(Domain(definition=definition, change=change))
    return Domains(domains=found)


def _choice(common: Common, text: str, path: str = "") -> Choice:
    return Choice(text=text, label=common.label, items=common.items, path=path)


def kinds(desk: Desk, given: messages.Search) -> Choices:
    spelling, found, more = desk.draft(given.text).spelling, [], False
    for path in KIND_PROPERTIES:
        commons, cut = desk.choices.values(Requirements(), path, given.find.strip())
        found += [_choice(common, spelling.value(common.value), path_text(path, spelling)) for common in commons]
        more |= cut
    found.sort(key=lambda choice: -choice.items)
    return Choices(choices=found[: limits.CHOICES], more=more or len(found) > limits.CHOICES)


def _kind(suggestion: Suggestion) -> Literal["values", "number", "date"]:
    amounts = [quantity(common.value) for common in suggestion.values]
    if not amounts or None in amounts:
        return "values"
    return "number" if isinstance(amounts[0], Decimal) else "date"


def properties(desk: Desk, given: messages.Search) -> Properties:
    parts = desk.guarded(desk.draft(given.text).parts)
    surveyed, names = desk.choices.properties(parts.requirements), Names(parts.prefixes)
    found = properties_called(given.find.strip(), surveyed)
    choices = [
        Property(
            text=path_text(each.property, names),
            label=each.label,
            items=each.items,
            name=fresh_name(each.label, {variable.name.lower() for variable in parts.variables}),
            kind=_kind(each),
            examples=[common.label for common in each.values[:3]],
        )
        for each in found[: limits.CHOICES]
    ]
    more = surveyed.left_out or len(found) > limits.CHOICES
    return Properties(choices=choices, more=more, examined=surveyed.examined, total=surveyed.total)


def values(desk: Desk, given: messages.ValueSearch) -> Choices:
    draft = desk.draft(given.text)
    sources = {variable.name: variable.source for variable in desk.guarded(draft.parts).variables}
    source: Path | Pattern | None = draft.path(given.path) if given.path else sources.get(given.variable or "")
    if source is None:
        raise InputError("name a variable of the theory, or a path")
    check_source(source, None, desk.source.remote)
    found, more = desk.choices.values(draft.parts.requirements, source, given.find.strip())
    choices = [_choice(common, draft.spelling.value(common.value)) for common in found[: limits.CHOICES]]
    return Choices(choices=choices, more=more or len(found) > limits.CHOICES)
