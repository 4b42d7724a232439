"""Pictures of a theory, and of the order among its outcomes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from operator import index

from cpsparql.explaining.diagrams import Diagram, Edge
from cpsparql.theory import limits
from cpsparql.theory.accept import Accepted
from cpsparql.theory.bitsets import bits, mask_of, union
from cpsparql.theory.check import Clash, Kind, can_hold
from cpsparql.theory.core import Core
from cpsparql.theory.descent import by_score
from cpsparql.theory.diagnostics import InputError, abridged
from cpsparql.theory.guards import ALWAYS
from cpsparql.theory.listed import listed, require_listed
from cpsparql.theory.outcomes import Outcome, Space
from cpsparql.theory.spelling import Spelling

_LINES = 4  # of conditions on one edge


def theory_picture(core: Core) -> Diagram:
    """A solid edge leads to a variable whose preference depends on the first; a dashed one, to one it outweighs."""
    spelling = Spelling(core.theory.prefixes)
    edges = dict.fromkeys(Edge(parent, rule.variable) for rule in core.rules for parent in bits(rule.parents))
    conditions: dict[tuple[int, int], dict[str, None]] = defaultdict(dict)
    for rule in (rule for rule in core.rules if rule.irrespective and can_hold(rule.guard)):
        when = "otherwise" if rule.statement.otherwise else f"given {spelling.condition(rule.statement.condition)}"
        for lower in bits(rule.irrespective):
            conditions[rule.variable, lower]["" if rule.guard == ALWAYS else when] = None
    for (upper, lower), whens in conditions.items():
        lines = [] if "" in whens else list(whens)
        lines = abridged(lines, _LINES)
        edges[Edge(upper, lower, ("outweighs", *lines), dashed=True)] = None
    return Diagram([[domain.name] for domain in core.domains], list(edges))


def clash_edges(clash: Clash, picture: Diagram) -> set[Edge]:
    """The edges of the theory's picture that make the cycle."""
    if clash.kind is not Kind.VARIABLES:
        return set()
    steps: set[tuple[int, int, bool]] = set()
    for tail, head, rule in clash.cycle:
        conditioned = rule.parents >> tail & 1
        steps |= {(tail, rule.variable, False)} if conditioned else set()
        steps |= {(rule.variable, head, True)} if not conditioned or head != rule.variable else set()
    return {edge for edge in picture.edges if (edge.tail, edge.head, edge.dashed) in steps}


def drawn(count: int) -> int:
    if index(count) < 1:
        raise InputError("a picture needs at least one outcome")
    limits.require(count, limits.DRAWN_OUTCOMES, "outcomes in a picture")
    return count


def order_picture(space: Space, outcomes: Sequence[Outcome], label: Callable[[int], Sequence[str]]) -> Diagram:
    """An edge leads to each outcome that the first dominates under Theorem 2, unless a path does."""
    below = [mask_of(n for n, b in enumerate(outcomes) if space.difference(a, b).dominates) for a in outcomes]
    edges = [Edge(a, b) for a, lower in enumerate(below) for b in bits(lower & ~union(below[n] for n in bits(lower)))]
    return Diagram(list(map(label, range(len(outcomes)))), edges)


def outcomes_picture(core: Accepted, count: int) -> Diagram:
    """The outcomes with the highest scores, whether or not any item has them."""
    core, spelling = listed(core), Spelling(core.theory.prefixes)
    require_listed(core)
    space = Space(core)
    top = list(islice(by_score(space, core.circuit), drawn(count)))

    def label(number: int) -> list[str]:
        outcome, score = top[number]
        values = zip(core.domains, outcome, strict=True)
        return [f"score {score}", *(f"{domain.name} = {spelling.value(domain.values[v])}" for domain, v in values)]

    return order_picture(space, [outcome for outcome, _ in top], label)
