"""The job that answers a SPARQL query, ranked or as it is."""

from __future__ import annotations

import io
from dataclasses import dataclass, replace
from typing import Any

from pyoxigraph import NamedNode, QueryResultsFormat, Store, serialize

from cpsparql.ranking.formats import WRITERS
from cpsparql.ranking.request import Wishes
from cpsparql.sources.endpoint import Endpoint
from cpsparql.sources.oxigraph import Dataset, Format, OxigraphSource
from cpsparql.sources.table import Table
from cpsparql.syntax.loading import tidy
from cpsparql.syntax.prefixes import checked_iri
from cpsparql.theory.diagnostics import InputError, Span
from cpsparql.theory.limits import require
from cpsparql.web import guard, limits
from cpsparql.web.desk import Desk
from cpsparql.web.negotiation import BOOLEANS, GRAPHS, TABLES, negotiate
from cpsparql.web.replies import Reply


@dataclass(frozen=True)
class Query:
    text: str
    accept: str
    preferences: str | None
    default_graphs: list[str]
    named_graphs: list[str]
    closed: bool
    best: bool
    levels: bool


class _Output(io.BytesIO):
    def write(self, data: Any, /) -> int:
        require(self.tell() + len(data), limits.ANSWER_BYTES, "bytes in an answer", hint="add a LIMIT")
        return super().write(data)

    def table(self, table: Table, form: Format) -> None:
        for chunk in WRITERS[form.file_extension.replace("srj", "json").replace("srx", "xml")](table):
            self.write(chunk.encode("utf-8", "replace"))


def answer(desk: Desk, query: Query) -> Reply:
    whole, output, source = Span.whole("query", tidy(query.text, "query")), _Output(), desk.source
    kind = guard.form_of(whole)
    offers: dict[str, Any] = {"SELECT": TABLES, "ASK": BOOLEANS}
    media_type, form = negotiate(query.accept, offers.get(kind, GRAPHS))
    if (query.default_graphs or query.named_graphs) and (source.remote or query.preferences is not None):
        where = "over an endpoint" if source.remote else "with preferences"
        raise InputError(f"default-graph-uri and named-graph-uri are refused {where}", hint="use `GRAPH <…> { … }`")
    if query.preferences is not None:
        output.table(_ranked(desk, query, query.preferences), form)
    elif isinstance(source, Endpoint):
        _relay(source, guard.for_endpoint(whole), kind, form, output)
    else:
        assert isinstance(source, OxigraphSource)
        source.export(guard.for_store(whole), form, output, _dataset(query))
    return Reply(output.getvalue(), media_type)


def _ranked(desk: Desk, query: Query, preferences: str) -> Table:
    wishes = Wishes(closed=query.closed, query=query.text, best=query.best, levels=query.levels, query_name="query")
    request = wishes.request(desk.theory(preferences))
    desk.guarded(request.core.theory)
    assert request.query
    # A client that sets no LIMIT expects every row, and would not see that it got ten.
    return desk.catalogue.answer(replace(request, limit=None) if request.query.limit is None else request).table()


def _dataset(query: Query) -> Dataset | None:
    lists = query.default_graphs, query.named_graphs
    return (
        Dataset(*([NamedNode(checked_iri(iri, None).value) for iri in each] for each in lists)) if any(lists) else None
    )


def _relay(source: Endpoint, query: str, kind: str, form: Any, output: _Output) -> None:
    if kind == "SELECT":
        output.table(source.run(query), form)
    elif isinstance(form, QueryResultsFormat):
        OxigraphSource(Store()).export(f"ASK {{ FILTER({str(source.holds(query)).lower()}) }}", form, output)
    else:
        serialize(source.graph(query), output, form)
