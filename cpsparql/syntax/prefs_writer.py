"""Write a theory as `.prefs` text."""

from __future__ import annotations

from textwrap import indent

from cpsparql.theory.model import ITEM, Priority, Range, Requirements, Statement, Theory, TieBreak, Value, Variable
from cpsparql.theory.patterns import Pattern, path_text
from cpsparql.theory.spelling import Spelling
from cpsparql.theory.terms import PREFIXES


def write_prefs(theory: Theory) -> str:
    spelling = Spelling(theory.prefixes)
    width = max((len(variable.name) for variable in theory.variables), default=0)
    sections = [
        _rank(theory.requirements, spelling),
        [f"let {v.name:<{width}} = {definition_text(v, spelling)}" for v in theory.variables],
        [statement_text(statement, spelling) for statement in theory.statements],
        [priority_text(priority, spelling) for priority in theory.priorities]
        + [tie_break_text(tie, spelling) for tie in theory.tie_breaks],
    ]
    declared = [f"prefix {p}: <{iri}>" for p, iri in sorted(spelling.used.items()) if PREFIXES.get(p) != iri]
    return "\n\n".join("\n".join(section) for section in (declared, *sections) if section) + "\n"


def _block(pattern: Pattern, spelling: Spelling) -> str:
    text = pattern.text(spelling)
    return f"{{\n{indent(text, '  ')}\n}}" if "\n" in text else f"{{ {text} }}"


def _rank(requirements: Requirements, spelling: Spelling) -> list[str]:
    words = [f"rank ?{requirements.item}"]
    if requirements.groups:
        words += ["per", *(f"?{group}" for group in requirements.groups)]
    if requirements.pattern:
        words += ["where", _block(requirements.pattern, spelling)]
    return [" ".join(words)] if requirements.pattern or requirements.item != ITEM else []


def definition_text(variable: Variable, spelling: Spelling) -> str:
    def member(part: Value | Range) -> str:
        if not isinstance(part, Range):
            return spelling.value(part)
        return "..".join(spelling.term(bound) if bound else "" for bound in (part.low, part.high))

    source = variable.source
    words = ["has"] * variable.has
    words.append(_block(source, spelling) if isinstance(source, Pattern) else path_text(source, spelling))
    if variable.target:
        words.append(spelling.value(variable.target))
    if variable.listed:
        words.append(f"in {{{', '.join(map(spelling.value, variable.listed))}}}")
    if grid := variable.grid:
        words.append(f"in {member(Range(grid.low, grid.high))} step {spelling.term(grid.step)}")
    if variable.named:
        words.append("with " + ", ".join(f"{n.name} = {' | '.join(map(member, n.members))}" for n in variable.named))
    return " ".join(words)


def priority_text(priority: Priority, spelling: Spelling) -> str:
    return f"priority {spelling.chain(priority.tiers)}"


def tie_break_text(tie: TieBreak, spelling: Spelling) -> str:
    return f"then by {'highest' if tie.highest else 'lowest'} {path_text(tie.path, spelling)}"


def statement_text(statement: Statement, spelling: Spelling) -> str:
    words = ["otherwise"] * statement.otherwise
    if statement.condition:
        words.append(f"given {spelling.condition(statement.condition)}")
    body = spelling.order(statement.order) if statement.order else spelling.chain(statement.chain)
    words.append(f"prefer {statement.variable}: {body}")
    if statement.irrespective or statement.irrespective_of_all:
        words.append(f"irrespective of {', '.join(statement.irrespective) or 'all'}")
    return " ".join(words)
