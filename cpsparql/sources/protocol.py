"""One query over the SPARQL 1.1 Protocol, and all that the reply admits about being incomplete."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pyoxigraph import RdfFormat, Triple, parse

from cpsparql.sources.source import PLAN, UnansweredError
from cpsparql.sources.table import Table, encode
from cpsparql.sources.web import Client, Reply, status_text
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import SourceError
from cpsparql.theory.terms import XSD, Literal

# An error that is appended to a body breaks JSON, where it would pass for a row of CSV.
_JSON = "application/sparql-results+json"


@dataclass(frozen=True)
class Answer:
    table: Table
    capped: bool  # The server says that it may have left rows out.
    server: str


def _send(client: Client, query: str, parameters: Mapping[str, Sequence[str]], accept: str = _JSON) -> Reply:
    PLAN.info("%s", query)
    reply = client.send(accept, {**parameters, "query": [query]}, limits.ANSWER_BYTES)
    if reply.status in (401, 403, 404, 405, 407):
        hint = "check `--auth` or `--token`" if reply.status in (401, 403) else "check the endpoint's address"
        raise SourceError(f"{client.name} answered {status_text(reply)}", hint=hint)
    if reply.status == 206 or "x-sql-state" in reply.headers or "S1TAT" in _start(reply):
        raise UnansweredError(
            f"{client.name} stopped the query at its time limit, so the result is partial",
            hint="narrow the requirements, or use a server with a longer limit",
        )
    if reply.status != 200:
        raise UnansweredError(f"{client.name} answered {status_text(reply)}: {client.excerpt(reply)}")
    return reply


def ask_boolean(client: Client, query: str, parameters: Mapping[str, Sequence[str]]) -> bool:
    reply = _send(client, query, parameters)
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if isinstance(answer := json.loads(reply.body)["boolean"], bool):
            return answer
    raise UnansweredError(f"{client.name} sent something else in place of true or false: {client.excerpt(reply)}")


def ask_graph(client: Client, query: str, parameters: Mapping[str, Sequence[str]]) -> list[Triple]:
    reply = _send(client, query, parameters, "text/turtle")
    try:
        return [quad.triple for quad in parse(reply.body, RdfFormat.TURTLE)]
    except SyntaxError:
        raise UnansweredError(
            f"{client.name} sent something else in place of Turtle: {client.excerpt(reply)}"
        ) from None


def ask(client: Client, query: str, parameters: Mapping[str, Sequence[str]]) -> Answer:
    reply = _send(client, query, parameters)
    try:
        document = json.loads(reply.body)
        variables = list(map(str, document["head"]["vars"]))
        rows = document["results"]["bindings"]
        table = Table(variables, [[_cell(row.get(variable)) for row in rows] for variable in variables])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if reply.body.lstrip()[:1] == b"{":
            ending = client.scrubbed(reply.body.decode("utf-8", "replace"))[-120:]
            raise UnansweredError(
                f"{client.name} sent a broken result, which ends: {' '.join(ending.split())}"
            ) from None
        kind = "an HTML page" if b"<html" in reply.body[:2000].lower() else "something else"
        raise UnansweredError(
            f"{client.name} sent {kind} in place of SPARQL results: {client.excerpt(reply)}"
        ) from None
    return Answer(table, "x-sparql-maxrows" in reply.headers, reply.headers.get("server", ""))


def _start(reply: Reply) -> str:
    return "" if reply.status == 200 else reply.body[:200].decode("ascii", "replace")


def _cell(binding: dict[str, Any] | None) -> str:
    if binding is None:
        return ""
    kind, value = binding["type"], str(binding["value"])
    if kind == "uri":
        return "<" + value.replace("\t", "%09").replace("\n", "%0A").replace("\r", "%0D") + ">"
    if kind not in ("literal", "typed-literal"):  # Virtuoso's labels, such as nodeID://b1, are not Turtle's.
        return "_:" + "".join(c if c.isalnum() else f"_{ord(c):x}" for c in value)
    if language := binding.get("xml:lang"):
        return encode(Literal.tagged(value, language))
    datatype = binding.get("datatype", XSD + "string")
    if datatype == XSD + "boolean":
        value = {"1": "true", "0": "false"}.get(value, value)
    return encode(Literal(value, datatype))
