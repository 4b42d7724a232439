"""The jobs that read, change, import and export a theory."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import reduce

from cpsparql.emitting import emit
from cpsparql.ranking.labels import plain_name
from cpsparql.sources.table import encode
from cpsparql.syntax.drafts import Draft
from cpsparql.syntax.loading import format_of, parse, tidy
from cpsparql.syntax.prefs_writer import write_prefs
from cpsparql.syntax.reading import notes
from cpsparql.syntax.requiring import require
from cpsparql.theory import model
from cpsparql.theory.accept import accept
from cpsparql.theory.check import find_clash
from cpsparql.theory.diagnostics import CpsparqlError, InputError, RejectedError, SourceError
from cpsparql.theory.lower import lower
from cpsparql.theory.terms import Iri
from cpsparql.theory.validate import validate, validate_scope
from cpsparql.web import messages
from cpsparql.web.desk import Desk
from cpsparql.web.drawings import circle_of, drawing_of
from cpsparql.web.forms import bound, entry_of, form_of
from cpsparql.web.messages import Document, Reading
from cpsparql.web.replies import problem_of

_KINDS = {
    "variable": model.Variable,
    "statement": model.Statement,
    "priority": model.Priority,
    "tie_break": model.TieBreak,
}


def edit(desk: Desk, given: messages.Edit) -> Reading:
    """A fault in the text is part of the reading. A change that cannot be made is an error."""
    try:
        draft = desk.draft(given.text)
    except CpsparqlError as error:
        if given.changes:
            raise
        return Reading(text=given.text, problem=problem_of(error))
    return _reading(desk, reduce(_changed, given.changes, draft), given.closed)


def _changed(draft: Draft, change: messages.Change) -> Draft:
    match change:
        case messages.Put():
            return draft.put(entry_of(draft, change.entry), change.index)
        case messages.Remove():
            return draft.remove(_KINDS[change.kind], change.index)
        case messages.Define():
            return draft.put(model.Variable(change.name, draft.path(change.path), change.has))
        case messages.Rename():
            return draft.renamed(change.name, change.to)
        case messages.Where():
            return draft.requiring(change.pattern)
        case messages.Per():
            return draft.grouped(change.groups)
        case messages.Declare():
            return _declared(draft, change)
    value = None if change.value is None else draft.value(change.value)
    return require(draft, draft.path(change.path), change.test, value)


def _declared(draft: Draft, change: messages.Declare) -> Draft:
    grid = model.Grid(*(bound(draft, text) for text in (change.low, change.high, change.step)))
    for index, variable in enumerate(draft.parts.variables):
        if variable.name == change.name:
            return draft.put(replace(variable, grid=grid), index)
    raise InputError(f"there is no variable `{change.name[:60]}`")


def _labeller(desk: Desk, draft: Draft) -> Callable[[model.Value], str]:
    labels: dict[str, str] = {}
    with suppress(SourceError):  # A theory can be written while its endpoint is down.
        labels = desk.labels(encode(value) for _, value, _ in draft.parts.mentions if isinstance(value, Iri))
    return lambda value: value if isinstance(value, str) else labels.get(encode(value)) or plain_name(value)


def _reading(desk: Desk, draft: Draft, closed: bool) -> Reading:
    reading, label = Reading(text=draft.text), _labeller(desk, draft)
    try:
        if draft.parts.unfinished:  # Any other fault matters more than that.
            validate_scope(desk.guarded(validate(draft.parts)))
            reading.blank = True
        core = accept(desk.guarded(draft.theory), closed)
    except CpsparqlError as error:
        reading.problem, reading.form = problem_of(error), form_of(draft, label, desk.dated, error.diagnostic.spans)
        if isinstance(error, RejectedError) and (clash := find_clash(lowered := lower(draft.theory, closed))):
            reading.drawing, reading.circle = drawing_of(lowered, clash), circle_of(lowered, clash, label)
        return reading
    reading.form = form_of(draft, label, desk.dated, ())
    reading.notes, reading.drawing = list(notes(core)), drawing_of(core, None)
    return reading


def upload(desk: Desk, given: messages.Upload) -> Document:
    """`.prefs` text is kept as it is, faults and all, since the editor is where they get mended."""
    name = given.name[-200:]
    if (syntax := format_of(name)) == "prefs":
        return Document(text=tidy(given.content, name))
    return Document(text=write_prefs(parse(given.content, syntax, name)))


def export(desk: Desk, given: messages.Export) -> Document:
    limit = given.limit if given.form == "query" else None
    return Document(text=emit(desk.theory(given.text), given.form, closed=given.closed, limit=limit))
