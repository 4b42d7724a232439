"""The part of SPARQL Update that we generate, and its text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cpsparql.sparql.algebra import Element, Group, Triple
from cpsparql.sparql.printer import Printer
from cpsparql.theory.terms import Iri


@dataclass(frozen=True, slots=True)
class Load:
    graph: Iri
    document: Iri


@dataclass(frozen=True, slots=True)
class Insert:
    """Without a pattern the triples are data. A pattern reads the same graph."""

    graph: Iri
    triples: Sequence[Triple]
    where: Sequence[Element] = ()


@dataclass(frozen=True, slots=True)
class Drop:
    graph: Iri


Update = Load | Insert | Drop


def print_update(update: Update, prefixes: Iterable[tuple[str, str]] = ()) -> str:
    printer = Printer(prefixes)
    graph = printer.expression(update.graph)
    match update:
        case Load(_, document):
            body = [f"LOAD {printer.expression(document)} INTO GRAPH {graph}"]
        case Drop():
            body = [f"DROP SILENT GRAPH {graph}"]
        case Insert(_, triples, where):
            body = printer.braces([Group(triples, "GRAPH", update.graph)], "INSERT " if where else "INSERT DATA ")
            body += [f"USING {graph}", *printer.braces(where, "WHERE ")] if where else []
    return "\n".join([*printer.prologue(), *body]) + "\n"
