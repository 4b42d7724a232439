"""A theory as the page's form has it, and back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from cpsparql.ranking.labels import plain_name
from cpsparql.syntax.drafts import Draft, Entry
from cpsparql.syntax.prefs_writer import definition_text
from cpsparql.theory import model
from cpsparql.theory.diagnostics import InputError, Span
from cpsparql.theory.patterns import Path, Pattern, path_text
from cpsparql.theory.terms import Iri, Literal
from cpsparql.web.messages import Condition, Form, Order, Priority, Sentence, TieBreak, Value, Variable


def form_of(
    draft: Draft, label: Callable[[model.Value], str], dated: Callable[[Path | Pattern], bool], faults: Sequence[Span]
) -> Form:
    parts, spelling, wanted = draft.parts, draft.spelling, draft.parts.requirements

    def values(some: Iterable[model.Value]) -> list[Value]:
        return [Value(text=spelling.value(value), label=label(value)) for value in some]

    def order(given: model.Order) -> Order:
        if isinstance(given, model.Extreme):
            return Order(kind="highest" if given.highest else "lowest")
        low, high = spelling.term(given.low), spelling.term(given.high)
        return Order(kind="around" if low == high else "between", low=low, high=high)

    def sentence(statement: model.Statement) -> Sentence:
        return Sentence(
            variable=statement.variable,
            chain=list(map(values, statement.chain)),
            order=order(statement.order) if statement.order else None,
            given=[
                Condition(variable=t.variable, values=values(t.values), negated=t.negated) for t in statement.condition
            ],
            otherwise=statement.otherwise,
            irrespective=list(statement.irrespective),
            irrespective_of_all=statement.irrespective_of_all,
        )

    ordered = {statement.variable for statement in parts.statements if statement.order}
    used = {
        name for s in parts.statements for name in (s.variable, *s.irrespective, *(t.variable for t in s.condition))
    }
    used |= {name for priority in parts.priorities for tier in priority.tiers for name in tier}
    return Form(
        where=draft.where,
        groups=list(wanted.groups),
        groupable=[name for name in wanted.pattern.binds if name not in wanted.keys] if wanted.pattern else [],
        variables=[
            Variable(
                name=v.name,
                definition=definition_text(v, spelling),
                kind="yes/no" if v.has else "ordered" if v.grid or v.name in ordered else "listed",
                values=values([model.YES, model.NO] if v.has else (x for n, x, _ in parts.mentions if n == v.name)),
                used=v.name in used,
                dated=v.name in ordered and dated(v.source),
            )
            for v in parts.variables
        ],
        statements=list(map(sentence, parts.statements)),
        priorities=[Priority(tiers=list(map(list, priority.tiers))) for priority in parts.priorities],
        tie_breaks=[
            TieBreak(
                path=path_text(tie.path, spelling),
                highest=tie.highest,
                label=plain_name(tie.path) if isinstance(tie.path, Iri) else "",
                dated=dated(tie.path),
            )
            for tie in parts.tie_breaks
        ],
        faulty=[
            n
            for n, statement in enumerate(parts.statements)
            if (span := statement.span) and any(span.start <= fault.start < span.end for fault in faults)
        ],
    )


def bound(draft: Draft, text: str) -> Literal:
    if not isinstance(value := draft.value(text), Literal):
        raise InputError(f"`{text[:60]}` is neither a number nor a date", hint="write it like 300 or 1995-06-30")
    return value


def entry_of(draft: Draft, given: Sentence | Priority | TieBreak) -> Entry:
    def values(some: Iterable[Value]) -> tuple[model.Value, ...]:
        return tuple(draft.value(value.text) for value in some)

    def order(written: Order) -> model.Order:
        if written.kind in ("highest", "lowest"):
            return model.Extreme(written.kind == "highest")
        return model.Near(
            bound(draft, written.low), bound(draft, written.high if written.kind == "between" else written.low)
        )

    if isinstance(given, Priority):
        return model.Priority(tuple(map(tuple, given.tiers)))
    if isinstance(given, TieBreak):
        return model.TieBreak(draft.path(given.path), given.highest)
    if bool(given.chain) == bool(given.order):
        raise InputError("a statement has either a chain or an order")
    if (given.given and given.otherwise) or (given.irrespective and given.irrespective_of_all):
        raise InputError("`otherwise` goes with no condition, and `irrespective of all` with no list")
    return model.Statement(
        given.variable,
        tuple(map(values, given.chain)),
        order(given.order) if given.order else None,
        tuple(model.Test(test.variable, values(test.values), test.negated) for test in given.given),
        given.otherwise,
        tuple(given.irrespective),
        given.irrespective_of_all,
    )
