"""Accept a theory, or reject it in words that lead to a fix."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from cpsparql.theory.check import Clash, Kind, Link, find_clash
from cpsparql.theory.circuit import Circuit, build_circuit
from cpsparql.theory.core import Core
from cpsparql.theory.diagnostics import RejectedError, Span, listing
from cpsparql.theory.lower import lower, outranked
from cpsparql.theory.model import Theory
from cpsparql.theory.spelling import Spelling
from cpsparql.theory.validate import validate_scope


@dataclass(frozen=True, eq=False)
class Accepted(Core):
    """A core that is cuc-acyclic, and so has a score."""

    @cached_property
    def circuit(self) -> Circuit:
        return build_circuit(self)


def accept(theory: Theory, closed: bool = False) -> Accepted:
    if isinstance(known := theory.derived.get((Accepted, closed)), Accepted):
        return known
    validate_scope(theory)
    core = lower(theory, closed)
    if clash := find_clash(core):
        raise _Rejection(core, clash).error()
    accepted = theory.derived[Accepted, closed] = Accepted(theory, closed, core.domains, core.rules)
    vars(accepted).update(vars(core))  # with all that the check has worked out
    return accepted


class _Rejection:
    def __init__(self, core: Core, clash: Clash) -> None:
        self.core, self.clash = core, clash
        self.spelling = Spelling(core.theory.prefixes)
        self.spans: list[Span | None] = []

    def error(self) -> RejectedError:
        explain = {Kind.VALUES: self.values, Kind.ORDERS: self.orders, Kind.VARIABLES: self.variables}
        summary, steps, hint = explain[self.clash.kind]()
        context = self.spelling.context(self.core.domains, self.clash.context)
        reason = f"rejected: {summary}, {f'when {context}' if context else 'for every item'}"
        return RejectedError("\n  ".join([reason, *steps]), *self.spans, hint=hint)

    def cite(self, span: Span | None, text: str) -> str:
        self.spans.append(span)
        return f"line {span.line}: {text}" if span else text

    def separate(self, variable: str) -> str:
        statements = [link.rule.statement for link in self.clash.cycle]
        if any(s.condition for s in statements) and not all(s.condition or s.otherwise for s in statements):
            return f"if one is an exception to the other, write the general one as `otherwise prefer {variable}: …`"
        return "drop or reverse one of them, or give them conditions that cannot hold together"

    def values(self) -> tuple[str, list[str], str]:
        domain = self.core.domains[self.clash.cycle[0].rule.variable]

        def step(link: Link) -> str:
            better, worse = (self.spelling.value(domain.values[n]) for n in (link.tail, link.head))
            by_others = " (through `others`)" if link.rule.places_others else ""
            text = f"{better} comes twice in the chain" if better == worse else f"{better} > {worse}"
            return self.cite(link.rule.statement.span, text + by_others)

        hint = "name each value once" if len(self.clash.cycle) == 1 else self.separate(domain.name)
        summary = f"the preferences on `{domain.name}` go round in a circle"
        return summary, [step(link) for link in self.clash.cycle], hint

    def orders(self) -> tuple[str, list[str], str]:
        statements = [link.rule.statement for link in self.clash.cycle]
        steps = [self.cite(s.span, self.spelling.order(s.order)) for s in statements if s.order]
        name = statements[0].variable
        return f"two orders of `{name}` disagree", steps, self.separate(name)

    def variables(self) -> tuple[str, list[str], str]:
        steps, ways_out = zip(*map(self.outweighs, self.clash.cycle), strict=True)
        names = [f"`{self.core.domains[link.tail].name}`" for link in self.clash.cycle]
        summary = f"{listing(names)} {'each outweigh the other' if len(names) == 2 else 'go round in a circle'}"
        if len(names) == 1:
            summary = f"{names[0]} outweighs itself"
        hint = listing(list(dict.fromkeys(ways_out)), "or")
        if sum(not link.rule.parents >> link.tail & 1 for link in self.clash.cycle) > 1:
            hint += "; or give the statements conditions that cannot hold together"
        return summary, list(steps), hint

    def outweighs(self, link: Link) -> tuple[str, str]:
        """Why one variable is above another, and how to undo that."""
        upper, lower = (self.core.domains[n].name for n in (link.tail, link.head))
        statement, fact = link.rule.statement, f"{upper} outweighs {lower}"
        if link.rule.parents >> link.tail & 1:
            role = "the preference on" if link.head == link.rule.variable else "what is irrespective of"
            why = f"{fact}, as {role} {lower} depends on {upper}"
            return self.cite(statement.span, why), f"take {upper} out of the condition on {statement.variable}"
        if lower in statement.irrespective or statement.irrespective_of_all:
            words = f"irrespective of {'all' if statement.irrespective_of_all else lower}"
            return self.cite(statement.span, f"{fact}, by `{words}`"), f"drop `{words}`"
        priority = next(p for p in self.core.theory.priorities if lower in outranked(p, upper))
        return self.cite(priority.span, f"{fact}, by `priority`"), f"put {lower} before {upper} in `priority`"
