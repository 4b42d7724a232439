"""The exact test for cuc-acyclicity: local consistency, and an acyclic graph J for every outcome.

Both ask whether some outcome makes a cycle out of edges that hold under conditions. The search
takes the graph with every edge present, and branches only inside its strongly connected components.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from cpsparql.theory import limits
from cpsparql.theory.bitsets import bits, closure, mask_of
from cpsparql.theory.core import Core, Rule
from cpsparql.theory.guards import ALWAYS, Guard
from cpsparql.theory.scales import family


class Kind(Enum):
    VALUES = "values"  # a cycle among the values of one variable
    ORDERS = "orders"  # two orders of an ordered variable that disagree
    VARIABLES = "variables"  # a cycle in J


class Link(NamedTuple):
    """One edge of a cycle, and the rule that makes it."""

    tail: int
    head: int
    rule: Rule


@dataclass(frozen=True)
class Clash:
    kind: Kind
    cycle: tuple[Link, ...]
    context: dict[int, int]  # the values of each variable for which the cycle stands


class _Edges(NamedTuple):
    """An edge from each tail to each head, where the guard holds."""

    tails: int
    heads: int
    guard: Guard
    rule: Rule
    written: Guard


def find_clash(core: Core) -> Clash | None:
    """Why the theory is not cuc-acyclic, or None if it is."""
    search = _Search()
    for variable, domain in enumerate(core.domains):
        for rules in core.tables[variable].rows.values():
            if domain.orders:
                clash = search.run(Kind.ORDERS, list(_order_edges(rules)))
            elif len(rules) > 1 or any(tier & later for tier, later in rules[0].pairs()):
                clash = search.run(Kind.VALUES, [_edges(*pair, r, r.guard) for r in rules for pair in r.pairs()])
            else:
                continue
            if clash:
                return clash
    firsts = {(rule.parents, 1 << rule.variable | rule.irrespective): rule for rule in reversed(core.rules)}
    dependencies = [_edges(*ends, rule, ALWAYS) for ends, rule in reversed(firsts.items())]
    importance = [_edges(1 << r.variable, r.irrespective, r, r.guard) for r in core.rules if r.guard and r.irrespective]
    return search.run(Kind.VARIABLES, dependencies + importance)


def can_hold(guard: Guard | None) -> bool:
    """Whether some outcome meets the guard."""
    pending, steps = [guard], 0
    while pending:
        if (guard := pending.pop()) is None:
            continue
        if not guard.excluded:
            return True
        steps += len(guard.excluded)
        limits.require(steps, limits.CHECK_STEPS, "steps in the check")
        variable, passing, failing = guard.split
        pending += [guard.assume(variable, passing), guard.assume(variable, failing)]
    return False


def _edges(tails: int, heads: int, rule: Rule, guard: Guard | None) -> _Edges:
    assert guard is not None
    return _Edges(tails, heads, guard, rule, guard)


def _order_edges(rules: list[Rule]) -> Iterator[_Edges]:
    """Each order points at the families of all other orders, so that any two make a cycle."""
    families = [family(rule.statement.order) for rule in rules if rule.statement.order]
    numbers = {key: n for n, key in enumerate(dict.fromkeys(families))}
    for rule, key in zip(rules, families, strict=True):
        own = 1 << numbers[key]
        yield _edges(own, ((1 << len(numbers)) - 1) & ~own, rule, rule.guard)


def _components(edges: list[_Edges]) -> list[int]:
    """The strongly connected components that have a cycle."""
    successors = [0] * max(((e.tails | e.heads).bit_length() for e in edges), default=0)
    for edge in edges:
        for tail in bits(edge.tails):
            successors[tail] |= edge.heads
    # Nodes on cycles share a component exactly when they reach the same nodes.
    members: dict[int, list[int]] = {}
    for node, reached in enumerate(closure(successors)):
        if reached >> node & 1:
            members.setdefault(reached, []).append(node)
    return [mask_of(nodes) for nodes in members.values()]


class _Search:
    def __init__(self) -> None:
        self.steps = 0

    def run(self, kind: Kind, edges: list[_Edges]) -> Clash | None:
        pending: list[tuple[list[_Edges], dict[int, int]]] = [(edges, {})]
        cleared: set[tuple[_Edges, ...]] = set()
        while pending:
            edges, context = pending.pop()
            self.steps += sum(8 + len(edge.guard.excluded) for edge in edges)
            limits.require(self.steps, limits.CHECK_STEPS, "steps in the check", hint="simplify the conditions")
            for component in _components(edges):
                inside = tuple(
                    _Edges(edge.tails & component, edge.heads & component, *edge[2:])
                    for edge in edges
                    if edge.tails & component and edge.heads & component
                )
                if inside in cleared:
                    continue
                cleared.add(inside)
                certain = [edge for edge in inside if edge.guard == ALWAYS]
                if _components(certain):
                    return self.clash(kind, certain, context)
                variable, passing, failing = next(e.guard for e in inside if e.guard != ALWAYS).split
                for values in (failing, passing):
                    left = [(edge, edge.guard.assume(variable, values)) for edge in inside]
                    kept = [edge._replace(guard=guard) for edge, guard in left if guard is not None]
                    pending.append((kept, {**context, variable: values & context.get(variable, values)}))
        return None

    def clash(self, kind: Kind, edges: list[_Edges], context: dict[int, int]) -> Clash:
        """A shortest cycle, in the widest context that is easy to state."""
        cycle = _shortest_cycle(edges)
        needed: dict[int, int] = {}
        for _, _, edge in cycle:
            tests = [(variable, passing) for variable, passing, _ in edge.written.required]
            if edge.written.excluded:
                tests += [(v, context[v]) for v in bits(edge.written.variables) if v in context]
            for variable, values in tests:
                needed[variable] = values & needed.get(variable, values)
        return Clash(kind, tuple(Link(tail, head, edge.rule) for tail, head, edge in cycle), needed)


def _shortest_cycle(edges: list[_Edges]) -> list[tuple[int, int, _Edges]]:
    import networkx  # Only a rejection pays for the import.

    component = min(_components(edges), key=int.bit_count)
    graph: networkx.DiGraph[int] = networkx.DiGraph()
    for edge in edges:
        graph.add_edges_from((tail, ~id(edge)) for tail in bits(edge.tails & component))
        graph.add_edges_from((~id(edge), head) for head in bits(edge.heads & component))
    by_node = {~id(edge): edge for edge in edges}
    cycles = (
        [start, *networkx.shortest_path(graph, via, start)]
        for start in list(bits(component))[:8]
        for via in list(graph.successors(start))[:8]
        if graph.out_degree(via)
    )
    best = min(cycles, key=len)
    links = [(a, b, by_node[via]) for (a, b), via in zip(pairwise(best[::2]), best[1::2], strict=True)]
    first = min(range(len(links)), key=lambda n: edges.index(links[n][2]))
    return links[first:] + links[:first]
