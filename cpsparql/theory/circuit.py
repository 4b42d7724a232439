"""The score as an arithmetic circuit.

Let w(Y) be the number of values that an outcome's own value of Y beats. For a set S of variables,
count(S) is the number of assignments to S that the outcome equals or dominates. With Y a variable
that has no ancestor in S, and D its descendants in S:

    count(S) = count(S − Y) + w(Y) · ∏ |dom Z| over D · count(S − Y − D)

Unconnected parts of S multiply, and the score is count(all variables) − 1. The graph depends on the
outcome only through conditional importance, so the circuit branches only where Y or D does.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple, Protocol, TypeVar

from cpsparql.theory import limits
from cpsparql.theory.bitsets import bits, closure, union
from cpsparql.theory.core import Core
from cpsparql.theory.diagnostics import LimitError
from cpsparql.theory.guards import ALWAYS, Guard

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Product:
    factors: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Step:
    """agreeing + w(variable) · (the number of assignments to `free`) · worse"""

    variable: int
    free: int
    agreeing: int
    worse: int


@dataclass(frozen=True, slots=True)
class Branch:
    variable: int
    values: int
    then: int
    otherwise: int


Node = Product | Step | Branch  # Each refers to earlier nodes by their place.
ONE = 0  # the place of the empty product


class Algebra(Protocol[T]):
    """What a back end supplies: the circuit's inputs, and arithmetic on its kind of number."""

    def constant(self, number: int) -> T: ...
    def weight(self, variable: int) -> T: ...
    def add(self, left: T, right: T) -> T: ...
    def multiply(self, left: T, right: T) -> T: ...
    def choose(self, variable: int, values: int, then: T, otherwise: T) -> T: ...


@dataclass(frozen=True)
class Circuit:
    nodes: tuple[Node, ...]
    root: int

    def score(self, algebra: Algebra[T], sizes: Sequence[int]) -> T:
        last_use = {used: place for place, node in enumerate(self.nodes) for used in _inputs(node)}
        results: dict[int, T] = {}
        for place, node in enumerate(self.nodes):
            if isinstance(node, Step):
                free = algebra.constant(prod(sizes[variable] for variable in bits(node.free)))
                gain = algebra.multiply(algebra.weight(node.variable), free)
                if node.worse != ONE:
                    gain = algebra.multiply(gain, results[node.worse])
                result = algebra.add(gain, results[node.agreeing])
            elif isinstance(node, Branch):
                result = algebra.choose(node.variable, node.values, results[node.then], results[node.otherwise])
            else:
                result = results[node.factors[0]] if node.factors else algebra.constant(1)
                for factor in node.factors[1:]:
                    result = algebra.multiply(result, results[factor])
            results[place] = result
            for used in _inputs(node):  # A result may be a large array.
                if last_use[used] == place and used != self.root:
                    results.pop(used, None)
        return algebra.add(results[self.root], algebra.constant(-1))


def _inputs(node: Node) -> tuple[int, ...]:
    if isinstance(node, Step):
        return node.agreeing, node.worse
    return (node.then, node.otherwise) if isinstance(node, Branch) else node.factors


class _Edge(NamedTuple):
    """Importance that holds under a condition."""

    tail: int
    heads: int
    guard: Guard


_Edges = tuple[_Edge, ...]


def build_circuit(core: Core) -> Circuit:
    """The circuit of a cuc-acyclic theory."""
    builder = _Builder(core)
    try:
        root = builder.count((1 << len(core.domains)) - 1, builder.conditional)
    except RecursionError:
        raise LimitError("the conditions of `irrespective of` statements are too entangled") from None
    return Circuit(tuple(builder.places), root)


class _Builder:
    def __init__(self, core: Core) -> None:
        successors = list(core.dependencies)
        conditional: dict[tuple[int, Guard], int] = {}
        for rule in core.rules:
            if rule.guard == ALWAYS:
                successors[rule.variable] |= rule.irrespective
            elif rule.guard is not None:
                key = rule.variable, rule.guard
                conditional[key] = conditional.get(key, 0) | rule.irrespective
        self.below = closure(successors)
        self.above = [union(1 << a for a, m in enumerate(self.below) if m >> b & 1) for b in range(len(successors))]
        self.conditional = tuple(
            _Edge(tail, union(1 << h | self.below[h] for h in bits(heads)) & ~self.below[tail], guard)
            for (tail, guard), heads in conditional.items()
        )
        self.silent = union(1 << variable for variable, rules in enumerate(core.rules_on) if not rules)
        self.places: dict[Node, int] = {Product(()): ONE}
        self.known: dict[tuple[int, _Edges], int] = {}
        self.steps = 0

    def place(self, node: Node) -> int:
        return self.places.setdefault(node, len(self.places))

    def count(self, variables: int, edges: _Edges) -> int:
        if not variables & ~self.silent:
            return ONE
        # No path between two of these variables leaves them, so edges that do are of no account.
        edges = tuple(
            _Edge(tail, heads & variables, guard)
            for tail, heads, guard in edges
            if variables >> tail & 1 and heads & variables
        )
        key = variables, edges
        if key not in self.known:
            self.steps += variables.bit_count() + len(edges)
            hint = "use fewer conditional `irrespective of`, or fix their order with `priority`"
            limits.require(len(self.known), limits.CIRCUIT_NODES, "nodes in the circuit of the score", hint=hint)
            limits.require(self.steps, limits.CIRCUIT_STEPS, "steps to build the circuit of the score", hint=hint)
            self.known[key] = self.expand(variables, edges)
        return self.known[key]

    def expand(self, variables: int, edges: _Edges) -> int:
        parts = self.components(variables, edges)
        if len(parts) > 1:
            factors = sorted(place for part in parts if (place := self.count(part, edges)) != ONE)
            return factors[0] if len(factors) == 1 else self.place(Product(tuple(factors)))
        certain = [edge for edge in edges if edge.guard == ALWAYS]
        tops = [v for v in bits(variables & ~union(e.heads for e in certain)) if not self.above[v] & variables]
        threatened = union(edge.heads for edge in edges)
        sources = [variable for variable in tops if not threatened >> variable & 1]
        if silent := union(1 << variable for variable in sources) & self.silent:
            return self.count(variables & ~silent, edges)
        top = max(sources or tops, key=lambda variable: self.descendants(variable, variables, edges).bit_count())
        if not sources:
            return self.branch(variables, edges, next(e for e in edges if e.heads >> top & 1))
        free = self.descendants(top, variables, certain)
        for edge in edges:
            if (free | 1 << top) >> edge.tail & 1 and edge.heads & ~free:
                return self.branch(variables, edges, edge)
        rest = variables & ~(1 << top)
        return self.place(Step(top, free, self.count(rest, edges), self.count(rest & ~free, edges)))

    def branch(self, variables: int, edges: _Edges, undecided: _Edge) -> int:
        variable, passing, failing = undecided.guard.split
        sides = []
        for values in (passing, failing):
            left = ((tail, heads, guard.assume(variable, values)) for tail, heads, guard in edges)
            sides.append(self.count(variables, tuple(_Edge(t, h, g) for t, h, g in left if g is not None)))
        return sides[0] if sides[0] == sides[1] else self.place(Branch(variable, passing, *sides))

    def descendants(self, variable: int, variables: int, edges: Sequence[_Edge]) -> int:
        reached, before = self.below[variable] & variables | 1 << variable, 0
        while reached != before:
            before = reached
            for tail, heads, _ in edges:
                if reached >> tail & 1:
                    reached |= heads
        return reached & ~(1 << variable)

    def components(self, variables: int, edges: _Edges) -> list[int]:
        groups = [self.below[v] & variables | 1 << v for v in bits(variables) if not self.above[v] & variables]
        parts: list[int] = []
        for group in (*groups, *(1 << tail | heads for tail, heads, _ in edges)):
            apart = []
            for part in parts:
                if part & group:
                    group |= part
                else:
                    apart.append(part)
            parts = [*apart, group]
        return parts
