"""A SPARQL endpoint. An answer is passed on only once it is known to be whole."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from pyoxigraph import Triple

from cpsparql.sources.protocol import ask, ask_boolean, ask_graph
from cpsparql.sources.source import Source, UnansweredError
from cpsparql.sources.table import Table, decode, sendable
from cpsparql.sources.web import Client
from cpsparql.sparql.algebra import Bind, Element, Filter, Select, Union, Values, call
from cpsparql.sparql.engines import Engine, engine_of_server
from cpsparql.sparql.printer import print_query
from cpsparql.syntax.queries import outline
from cpsparql.theory.diagnostics import SourceError, Span
from cpsparql.theory.model import ITEM
from cpsparql.theory.patterns import Var
from cpsparql.theory.terms import Iri

PAGE = 10_000  # Virtuoso sorts no more for one answer.
_BATCH_CHARACTERS = 60_000
_BATCH_QUERIES = 40
_PROBE_SIDE = 24
_COUNT, _PART = Var("cpsparql_rows"), Var("cpsparql_part")


def _graph_of(size: int) -> str:
    """A query that makes so many triples out of no data."""
    digits = [f"?d{place}" for place in range(len(str(size)))]
    factors = " ".join(f"VALUES {digit} {{ {' '.join('0123456789')} }}" for digit in digits)
    text = f"BIND(CONCAT({', '.join(f'STR({digit})' for digit in digits)}) AS ?text)"
    return f"CONSTRUCT {{ <urn:cpsparql:probe> <urn:cpsparql:probe> ?text }} WHERE {{ {factors} {text} }} LIMIT {size}"


class Endpoint(Source):
    remote = True

    def __init__(self, client: Client, parameters: Mapping[str, Sequence[str]]) -> None:
        self.client, self.parameters = client, parameters
        self._cap: int | None = None  # the most rows that it sends, once an answer has been cut
        self._sent = 0  # the most rows that it has sent; fewer than that cannot have been cut
        self._sent_triples = 0

    def __reduce__(self) -> tuple[object, ...]:
        return Endpoint, (self.client, self.parameters)

    def close(self) -> None:
        self.client.close()

    @cached_property
    def engine(self) -> Engine:
        """The probe also shows that some hundred rows come whole, which saves counting most later answers."""
        factors = [Values([variable], [[n] for n in range(_PROBE_SIDE)]) for variable in (_PART, _COUNT)]
        answer = ask(self.client, print_query(Select([_PART], factors)), self.parameters)
        self._sent = max(self._sent, len(answer.table))
        return engine_of_server(answer.server)

    def _fetch(self, query: str, limit: int | None, counting: str) -> tuple[Table, int]:
        """The rows that came, and how many there are. Some servers cut an answer without a word."""
        answer = ask(self.client, query, self.parameters)
        count = len(answer.table)
        whole = count == limit or (count < max(self._sent, 1) and not answer.capped)
        self._sent = max(self._sent, count)
        total = count if whole else self._count(counting)
        if total < count:
            raise self._inconsistent(count, total)
        if total > count:
            self._cap = count
        return answer.table, total

    def _count(self, query: str) -> int:
        cells = [cell for column in ask(self.client, query, self.parameters).table.columns for cell in column]
        if len(cells) != 1 or not cells[0] or not decode(cells[0]).value.isdecimal():
            raise UnansweredError(f"{self.client.name} did not count its rows, so they may be incomplete")
        return int(decode(cells[0]).value)

    def _inconsistent(self, count: int, total: int) -> SourceError:
        return UnansweredError(
            f"{self.client.name} counted {total:,} rows and sent {count:,}",
            hint="its data may be changing; blank nodes cannot be fetched page by page",
        )

    def run(self, query: str) -> Table:
        parts = outline(Span.whole("the query", query))
        limit, body = parts.number("LIMIT"), parts.body.text[parts.body.start :]
        datasets = ""
        if start := parts.clause("FROM"):  # A subquery has no dataset of its own.
            end = next((t for t in parts.outer if t[0].upper() == "WHERE"), None)
            stop = end.start() if end else query.index("{", start.start())
            datasets, body = (
                query[start.start() : stop],
                query[parts.body.start : start.start()] + query[stop:],
            )
        counting = f"{query[: parts.body.start]}SELECT (COUNT(*) AS ?{_COUNT.name}) {datasets}WHERE {{\n{body}\n}}"
        table, total = self._fetch(query, int(limit[0]) if limit else None, counting)
        if len(table) < total:
            raise UnansweredError(
                f"{self.client.name} cut the result at {len(table):,} of {total:,} rows",
                hint="ask for fewer, or give `cpsparql query` the theory, and it will fetch the rest",
            )
        return table

    def holds(self, query: str) -> bool:
        """The answer to an ASK."""
        return ask_boolean(self.client, query, self.parameters)

    def graph(self, query: str) -> list[Triple]:
        """The whole answer to a CONSTRUCT or a DESCRIBE. Some servers cut one unseen, so see that it sends more."""
        triples = ask_graph(self.client, query, self.parameters)
        if (count := len(triples)) >= max(self._sent_triples, 1):
            self._sent_triples = len(ask_graph(self.client, _graph_of(count + 1), self.parameters))
            if self._sent_triples <= count:
                hint = "ask for fewer"
                raise UnansweredError(f"{self.client.name} may have cut the result at {count:,} triples", hint=hint)
        return triples

    def sample(self, query: Select) -> Table:
        return self._columns(query, ask(self.client, print_query(query), self.parameters).table)

    def _columns(self, query: Select, table: Table) -> Table:
        names = [variable.name for variable in query.variables]
        if len(table) and not set(names) <= set(table.variables):
            raise UnansweredError(f"{self.client.name} sent other columns than were asked for")
        columns = dict(zip(table.variables, table.columns, strict=True))
        return Table(names, [columns.get(name, []) for name in names])

    def select(self, query: Select) -> Table:
        counting = print_query(Select([Bind(call("COUNT"), _COUNT)], [query]))
        table, total = self._fetch(print_query(query), None, counting)
        table = self._columns(query, table)
        key = Var(ITEM) if Var(ITEM) in query.variables else next(v for v in query.variables if v != _PART)
        if len(table) < total:
            table = self._page(query, key, total)
        keys = table.columns[query.variables.index(key)]
        if key == Var(ITEM) and any(cell[:1] == "_" for cell in keys) and not self.engine.stable_blank_nodes:
            raise SourceError(
                f"some items are blank nodes, which {self.client.name} may name anew in each answer",
                hint="add FILTER(!isBlank(?item)) to the requirements",
            )
        return table

    def _page(self, query: Select, key: Var, total: int) -> Table:
        """Keyset paging. The rows of a page's last key may be cut, so the next page starts with that key."""
        size, column, text = min(self._cap or PAGE, PAGE), query.variables.index(key), call("STR", key)
        rows: list[tuple[str, ...]] = []
        start: list[Filter] = []
        while len(rows) < total:
            if self.progress:
                self.progress(len(rows), total)
            page = list(self.sample(Select(query.variables, [query, *start], order_by=[text], limit=size)).rows())
            if len(page) < size or len(rows) + len(page) >= total:
                rows += page
                break
            keys = [decode(row[column]).value if row[column] else "" for row in page]
            if keys[0] == keys[-1]:
                raise SourceError(f"{self.client.name} sends {size:,} rows at most, and {keys[0][:100]} has more")
            rows += page[: keys.index(keys[-1])]
            # Virtuoso compares an IRI's text wrongly with a string that is not ASCII, but rightly with another IRI's.
            last = decode(page[-1][column])
            start = [
                Filter(
                    call(
                        ">=",
                        text,
                        call("STR", last) if isinstance(last, Iri) and sendable(page[-1][column]) else keys[-1],
                    )
                )
            ]
        if len(rows) != total or (query.distinct and len(set(rows)) < total):
            raise self._inconsistent(len(set(rows)) if query.distinct else len(rows), total)
        if self.progress:
            self.progress(total, total)
        return Table.of_rows([variable.name for variable in query.variables], rows)

    def select_each(self, queries: Sequence[Select], small: bool = False) -> Iterator[Table]:
        if not small or len(queries) < 2:
            for number, query in enumerate(queries):
                if self.progress:
                    self.progress(number, len(queries))
                yield self.select(query)
            return
        size = min(_BATCH_QUERIES, max(1, _BATCH_CHARACTERS // max(len(print_query(query)) for query in queries)))
        for first in range(0, len(queries), size):
            yield from self._together(queries[first : first + size])

    def _together(self, queries: Sequence[Select]) -> Iterator[Table]:
        variables = list(dict.fromkeys(variable for query in queries for variable in query.variables))
        branches: list[list[Element]] = [[query, Bind(number, _PART)] for number, query in enumerate(queries)]
        parts: list[list[tuple[str, ...]]] = [[] for _ in queries]
        for part, *cells in self.select(Select([_PART, *variables], [Union(branches)])).rows():
            number = int(decode(part).value)
            parts[number].append(tuple(cells[variables.index(variable)] for variable in queries[number].variables))
        for query, rows in zip(queries, parts, strict=True):
            yield Table.of_rows([variable.name for variable in query.variables], rows)
