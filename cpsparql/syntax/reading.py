"""An accepted theory, shown as it will be read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from cpsparql.syntax.prefs_writer import definition_text, statement_text
from cpsparql.theory.bitsets import bits, closure, union
from cpsparql.theory.check import can_hold
from cpsparql.theory.core import Core, Rule
from cpsparql.theory.diagnostics import counted, listing, printable
from cpsparql.theory.guards import ALWAYS
from cpsparql.theory.model import OTHER, Value
from cpsparql.theory.spelling import Spelling


def show_reading(core: Core) -> str:
    spelling = Spelling(core.theory.prefixes)
    sections = {
        "Variables": list(_variables(core, spelling)),
        "Preferences": [line for rule in core.rules for line in _preference(core, rule, spelling)],
        "Importance": list(_importance(core, spelling)) or ["no variable outweighs another"],
        "Notes": list(notes(core)),
    }
    counts = f"{counted(len(core.domains), 'variable')}, {counted(len(core.rules), 'statement')}"
    lines = [f"Accepted: {counts}, cuc-acyclic in the {'closed' if core.closed else 'open'} reading."]
    for title, body in sections.items():
        lines += ["", title, *(f"  {printable(line)}" for line in body)] if body else []
    return "\n".join(lines) + "\n"


def _variables(core: Core, spelling: Spelling) -> Iterator[str]:
    for domain in core.domains:
        values = [spelling.value(value) for value in domain.values]
        if domain.orders:
            values.insert(0, "each step" if domain.variable.grid else "each number or date among the items")
        definition = " ".join(definition_text(replace(domain.variable, listed=()), spelling).split())
        yield f"{domain.name} = {definition}: {', '.join(values)}"
        if domain.disliked:
            disliked = [spelling.value(domain.values[n]) for n in bits(domain.disliked)]
            yield f"  an item with {listing(disliked, 'or')} counts as that, whatever else it has"


def _preference(core: Core, rule: Rule, spelling: Spelling) -> Iterator[str]:
    """The statement with `others`, `all` and `priority` spelled out, and `other` in its place."""
    domain = core.domains[rule.variable]
    chain: list[tuple[Value, ...]] = [tuple(domain.values[n] for n in bits(t)) for t in rule.tiers if t]
    placing = [other for other in core.rules_on[rule.variable] if other.places_others]
    overruled = any(other.guard in (ALWAYS, rule.guard) for other in placing)
    completed = bool(chain and domain.mask(OTHER)) and not overruled
    statement = replace(
        rule.statement,
        chain=(*chain, (OTHER,)) if completed else tuple(chain),
        irrespective=tuple(core.domains[n].name for n in bits(rule.irrespective)),
        irrespective_of_all=False,
    )
    yield statement_text(statement, spelling)
    if completed and placing:
        yield "  (`other` is last only where no statement that places `others` holds)"


def _importance(core: Core, spelling: Spelling) -> Iterator[str]:
    def sentences(below: list[int], known: list[int]) -> Iterator[str]:
        for domain, now, before in zip(core.domains, below, known, strict=True):
            if now & ~before:
                yield f"{domain.name} outweighs {listing([core.domains[n].name for n in bits(now & ~before)])}"

    always = core.importance(rule for rule in core.rules if rule.guard == ALWAYS)
    yield from sentences(always, [0] * len(always))
    conditional = [rule for rule in core.rules if rule.irrespective and rule.guard not in (None, ALWAYS)]
    for guard in dict.fromkeys(rule.guard for rule in conditional if can_hold(rule.guard)):
        rules = [rule for rule in conditional if rule.guard == guard]
        gains = [union(r.irrespective for r in rules if r.variable == n) for n in range(len(always))]
        statement = rules[0].statement
        when = f"given {spelling.condition(statement.condition)}"
        if statement.otherwise:
            when = f"where no `given` on {statement.variable} holds"
        below = closure([before | gained for before, gained in zip(always, gains, strict=True)])
        yield from (f"{when}: {sentence}" for sentence in sentences(below, always))


def notes(core: Core) -> Iterator[str]:
    """What is allowed, and yet may not be what the author meant."""
    conditions = union(rule.parents for rule in core.rules)
    stated = union(1 << rule.variable for rule in core.rules)
    for variable, domain in enumerate(core.domains):
        if stated >> variable & 1:
            continue
        if conditions >> variable & 1:
            yield (
                f"`{domain.name}` is in a condition and has no preference, so items that differ on it are "
                f"incomparable, whatever their scores. Add `prefer {domain.name}: …` to compare them."
            )
        else:
            yield f"`{domain.name}` has no preference, so it puts no item ahead of another."
    for rule in core.rules:
        if not can_hold(rule.guard):
            span = rule.statement.span
            yield f"The statement on `{rule.statement.variable}`{f' in line {span.line}' if span else ''} never holds."
