"""How SPARQL engines differ, as named capabilities. Nothing else asks which engine it is."""

from __future__ import annotations

from dataclasses import dataclass, replace

from cpsparql.sparql.algebra import Select
from cpsparql.sparql.paging import ALL_ROWS
from cpsparql.theory.diagnostics import InputError, did_you_mean


@dataclass(frozen=True)
class Engine:
    name: str
    # The largest integer that stays exact. Past it, engines round or wrap without an error.
    largest_integer: int = 2**53
    # IF and EXISTS are right and cheap in expressions. Without this, the query uses 0/1 arithmetic.
    branches: bool = False
    # Where an engine substitutes each BIND into its uses: the size that one SELECT may unfold to.
    unfolded_size: int | None = 1_500
    subqueries: int = 6  # SELECTs nested to stop that unfolding
    # In a query that a limit for each group then joins with itself. Virtuoso plans more for minutes.
    self_joined_subqueries: int | None = 24
    operations: int = 2_500  # in all the expressions of a query
    binds: int = 180  # in one group, where engines recurse on each
    unions: int = 150  # branches of one UNION
    # Joins and filters can be moved into a subquery without changing its rows. Virtuoso then mixes up
    # groups and columns, so there a LIMIT fences the subquery off.
    plans_subqueries: bool = False
    # An xsd:float's text is its shortest, 7.3, and not its binary value, 7.300000190734863.
    shortest_floats: bool = False
    # A blank node has the same label in every answer, so that answers can be joined.
    stable_blank_nodes: bool = False

    def fenced(self, query: Select) -> Select:
        return query if self.plans_subqueries else replace(query, limit=ALL_ROWS)


PORTABLE = Engine("every engine")
ENGINES = {
    "any": PORTABLE,
    "virtuoso": Engine("Virtuoso", largest_integer=2**63 - 1, stable_blank_nodes=True),
    "oxigraph": Engine(
        "Oxigraph",
        largest_integer=2**63 - 1,
        branches=True,
        plans_subqueries=True,
        shortest_floats=True,
        unfolded_size=None,
        self_joined_subqueries=None,
        operations=100_000,
        stable_blank_nodes=True,
    ),
}


def engine_named(name: str) -> Engine:
    if name.lower() not in ENGINES:
        raise InputError(
            f"unknown engine `{name}`", hint=did_you_mean(name, ENGINES, f"use one of {', '.join(ENGINES)}")
        )
    return ENGINES[name.lower()]


def engine_of_server(header: str) -> Engine:
    """From an HTTP `Server` header. A server that hides its engine gets what is safe on all."""
    return next((engine for name, engine in ENGINES.items() if header.lower().startswith(name)), PORTABLE)
