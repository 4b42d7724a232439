"""Read a request of the SPARQL 1.1 Protocol."""

from __future__ import annotations

from collections import defaultdict
from urllib.parse import unquote_to_bytes

from fastapi import Request

from cpsparql.syntax.loading import decode
from cpsparql.theory.diagnostics import InputError, near_miss
from cpsparql.web.answering import Query
from cpsparql.web.guard import READ_ONLY
from cpsparql.web.replies import RefusedError

FORM, DIRECT = "application/x-www-form-urlencoded", "application/sparql-query"
PARAMETERS = {
    "query": "A SPARQL 1.1 query.",
    "preferences": "A theory as `.prefs` text. It ranks the rows of a SELECT, whose LIMIT and OFFSET count items.",
    "closed": "With preferences, `true` for the closed reading.",
    "best": "With preferences, `true` for only the items that no other dominates.",
    "levels": "With preferences, `true` to add each item's layer of dominance.",
    "default-graph-uri": "Repeatable. For files and stores, without preferences.",
    "named-graph-uri": "Repeatable. For files and stores, without preferences.",
}
_MEANT = {"prefs": "preferences", "query": "query"}  # Names near `query`, such as RDF4J's `queryLn`, are no slips.
_FIELDS = 1_000


def _fields(encoded: bytes) -> list[tuple[str, ...]]:
    """Bytes that are not UTF-8 are kept, so that the reader can point at them."""
    if encoded.count(b"&") > _FIELDS:
        raise RefusedError(413, f"more than {_FIELDS:,} parameters, which is the limit")
    pairs = (field.replace(b"+", b" ").partition(b"=")[::2] for field in encoded.split(b"&") if field)
    return [tuple(decode(unquote_to_bytes(part)) for part in pair) for pair in pairs]


async def read(request: Request) -> Query:
    fields, body = _fields(request.scope["query_string"]), await request.body()
    if request.method == "POST":
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type == "application/sparql-update":
            raise RefusedError(403, READ_ONLY)
        if media_type not in (FORM, DIRECT):
            raise RefusedError(415, f"expected {FORM} or {DIRECT}")
        fields += _fields(body) if media_type == FORM else [("query", decode(body))]
    given: dict[str, list[str]] = defaultdict(list)
    for name, value in fields:
        given[name].append(value)
    if "update" in given:
        raise RefusedError(403, READ_ONLY)
    # Clients add parameters of their own, but a misspelt one of ours would be ignored without a word.
    for name in sorted(given.keys() - PARAMETERS.keys()):
        if meant := _MEANT.get(name.lower()) or near_miss(name, PARAMETERS.keys() - {"query"}, 0.8):
            raise InputError(f"unknown parameter `{name}`", hint=f"did you mean `{meant}`?")

    def single(name: str) -> str | None:
        if len(given[name]) > 1:
            raise InputError(f"`{name}` is given more than once")
        return given[name][0] if given[name] else None

    def switch(name: str) -> bool:
        if (value := single(name)) is not None and (not given["preferences"] or value.lower() not in ("true", "false")):
            raise InputError(f"`{name}` is true or false, and goes with `preferences`")
        return (value or "").lower() == "true"

    if (text := single("query")) is None:
        raise InputError(
            "there is no `query` parameter", hint="the editor is at /, and this API's description at /openapi.json"
        )
    graphs = (list(filter(None, given[f"{kind}-graph-uri"])) for kind in ("default", "named"))
    accept = ",".join(request.headers.getlist("accept"))
    return Query(
        text, accept, single("preferences"), next(graphs), next(graphs), *map(switch, ("closed", "best", "levels"))
    )
