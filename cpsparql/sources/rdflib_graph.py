"""A caller's rdflib graph."""

from __future__ import annotations

from typing import Any

import rdflib

from cpsparql.sources.source import PLAN, Source
from cpsparql.sources.table import Table, encode
from cpsparql.theory.diagnostics import SourceError
from cpsparql.theory.terms import Blank, Iri, Literal


class RdflibSource(Source):
    """A graph, or all the graphs of a dataset as one."""

    def __init__(self, graph: rdflib.Graph) -> None:
        self.graph = rdflib.Dataset(graph.store, default_union=True) if isinstance(graph, rdflib.Dataset) else graph

    def run(self, query: str) -> Table:
        PLAN.info("%s", query)
        try:
            result = self.graph.query(query)
            variables, bindings = result.vars or [], result.bindings
        except Exception as error:  # rdflib raises plain Exception, among others.
            raise SourceError(f"rdflib cannot run the query: {error}") from error
        if result.type != "SELECT":
            raise SourceError("only a SELECT query can be run")
        # For a grouping of no rows, rdflib gives one row that binds nothing.
        rows = ([_cell(row.get(variable)) for variable in variables] for row in bindings if row)
        return Table.of_rows(list(map(str, variables)), rows)


def _cell(term: Any) -> str:
    if isinstance(term, rdflib.Literal):
        if term.language:
            return encode(Literal.tagged(str(term), term.language))
        return encode(Literal(str(term), str(term.datatype)) if term.datatype else Literal(str(term)))
    if isinstance(term, rdflib.URIRef):
        return encode(Iri(str(term)))
    return "" if term is None else encode(Blank(str(term)))
