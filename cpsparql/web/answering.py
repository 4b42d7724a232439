"""The job that answers a SPARQL query, ranked or as it is."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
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
from cpsparql.theory.diagnostics import CpsparqlError, InputError, LimitError, SourceError, Span
from cpsparql.theory.limits import require
from cpsparql.web import guard, limits
from cpsparql.web.desk import Desk
from cpsparql.web.markup import XML, NotXmlError, well_formed
from cpsparql.web.negotiation import BOOLEANS, GRAPHS, TABLES, negotiate
from cpsparql.web.replies import RefusedError, Reply

_OFFERS: dict[str, Any] = {"SELECT": TABLES, "ASK": BOOLEANS}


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
        with _writing(form):
            for chunk in WRITERS[form.file_extension.replace("srj", "json").replace("srx", "xml")](table):
                self.write(chunk.encode("utf-8", "replace"))


@contextmanager
def _writing(form: Format) -> Iterator[None]:
    """A writer's refusal speaks of the command line, or of Oxigraph."""
    try:
        yield
    except (CpsparqlError, OSError) as error:
        if form in XML and not isinstance(error, LimitError):
            raise NotXmlError from None
        raise


def answer(desk: Desk, query: Query) -> Reply:
    whole = Span.whole("query", tidy(query.text, "query"))
    kind = guard.form_of(whole)
    offers = _OFFERS.get(kind, GRAPHS)
    try:
        return _answer(desk, query, whole, kind, *negotiate(query.accept, offers))
    except NotXmlError as error:
        try:
            second = negotiate(query.accept, {name: form for name, form in offers.items() if form not in XML})
        except RefusedError:
            raise error from None
    return _answer(desk, query, whole, kind, *second)


def _answer(desk: Desk, query: Query, whole: Span, kind: str, media_type: str, form: Format) -> Reply:
    output, source = _Output(), desk.source
    if (query.default_graphs or query.named_graphs) and (source.remote or query.preferences is not None):
        where = "over an endpoint" if source.remote else "with preferences"
        raise InputError(f"default-graph-uri and named-graph-uri are refused {where}", hint="use `GRAPH <…> { … }`")
    if query.preferences is not None:
        output.table(_ranked(desk, query, query.preferences), form)
    elif isinstance(source, Endpoint):
        _relay(source, guard.for_endpoint(whole), kind, form, output)
    else:
        assert isinstance(source, OxigraphSource)
        try:
            source.export(guard.for_store(whole), form, output, _dataset(query))
        except SourceError as error:
            if form in XML and "RDF/XML" in error.diagnostic.reason:  # a property that the format reserves
                raise NotXmlError from None
            raise
    return Reply(well_formed(output.getvalue()) if form in XML else output.getvalue(), media_type)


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
        graph = source.graph(query)
        with _writing(form):
            serialize(graph, output, form)
