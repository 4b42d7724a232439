"""The part of SPARQL that we generate, as a tree."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from cpsparql.theory.patterns import Path, Pattern, Var
from cpsparql.theory.terms import XSD, Iri, Literal, Term


@dataclass(frozen=True, eq=False, slots=True)
class Call:
    """An operator, a function, a cast or an aggregate, with its arguments."""

    function: str | Iri
    arguments: tuple[Expression, ...]
    distinct: bool = False


@dataclass(frozen=True, eq=False, slots=True)
class Exists:
    group: Sequence[Element]


Expression: TypeAlias = "Call | Exists | Var | Iri | Literal | int | float | str"  # a str is a string literal


@dataclass(frozen=True, slots=True)
class Triple:
    subject: Var | Iri
    path: Path | Var
    object: Var | Iri | Literal


@dataclass(frozen=True, slots=True)
class Filter:
    condition: Expression


@dataclass(frozen=True, slots=True)
class Bind:
    expression: Expression
    variable: Var


@dataclass(frozen=True, slots=True)
class Values:
    variables: Sequence[Var]
    rows: Sequence[Sequence[Term | int]]


@dataclass(frozen=True, slots=True)
class Comment:
    text: str


@dataclass(frozen=True, slots=True)
class Group:
    """Elements in braces, after a keyword such as OPTIONAL or MINUS, or after none."""

    elements: Sequence[Element]
    keyword: str = ""
    name: Iri | None = None  # of a SERVICE or a GRAPH


@dataclass(frozen=True, slots=True)
class Union:
    branches: Sequence[Sequence[Element]]


@dataclass(frozen=True, slots=True)
class Descending:
    expression: Expression


@dataclass(frozen=True, slots=True)
class Select:
    columns: Sequence[Var | Bind]
    where: Sequence[Element]
    distinct: bool = False
    group_by: Sequence[Var] = ()
    having: Expression | None = None
    order_by: Sequence[Expression | Descending] = ()
    limit: int | None = None
    offset: int = 0

    @property
    def variables(self) -> list[Var]:
        return [column.variable if isinstance(column, Bind) else column for column in self.columns]


# A Pattern stands for its own text, without braces.
Element: TypeAlias = "Triple | Filter | Bind | Values | Comment | Group | Union | Select | Pattern"


def call(function: str, *arguments: Expression) -> Call:
    return Call(function, arguments)


def chained(operator: str, operands: Iterable[Expression]) -> Expression:
    """One or more operands with the operator between them."""
    first, *rest = operands
    return Call(operator, (first, *rest)) if rest else first


def cast(datatype: str, argument: Expression) -> Call:
    return Call(Iri(XSD + datatype), (argument,))


def piecewise(number: Expression, pieces: Sequence[tuple[float, Expression]]) -> Expression:
    """A balanced search. Each piece has the first number that is past it; the last has no end."""
    if len(pieces) == 1:
        return pieces[0][1]
    half = len(pieces) // 2
    before = call("<", number, pieces[half - 1][0])
    return call("IF", before, piecewise(number, pieces[:half]), piecewise(number, pieces[half:]))


def any_of(branches: Sequence[Sequence[Element]]) -> list[Element]:
    return list(branches[0]) if len(branches) == 1 else [Union(branches)]


def subqueries(element: Element) -> int:
    """How many SELECTs of ours the element is or has."""
    match element:
        case Select(where=elements) | Group(elements):
            return isinstance(element, Select) + sum(map(subqueries, elements))
        case Union(branches):
            return sum(subqueries(part) for branch in branches for part in branch)
    return 0


class Scope:
    """Hands out variables that no one else uses."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}

    def fresh(self, hint: str) -> Var:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", hint).strip("_")[:40] or "v"
        name, number = stem, 1
        while name.lower() in self._taken:  # Virtuoso may fold case.
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name.lower())
        return Var(name)
