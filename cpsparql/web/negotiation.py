"""Choose a media type by an Accept header."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TypeVar

from pyoxigraph import QueryResultsFormat, RdfFormat

from cpsparql.web.replies import RefusedError

T = TypeVar("T")
# Where a client has no preference, the earlier one wins.
_RESULTS = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "application/json": QueryResultsFormat.JSON,
    "application/xml": QueryResultsFormat.XML,
}
_ROWS = {"text/csv": QueryResultsFormat.CSV, "text/tab-separated-values": QueryResultsFormat.TSV}
BOOLEANS = _RESULTS | {"text/xml": QueryResultsFormat.XML}
TABLES = _RESULTS | _ROWS | BOOLEANS
GRAPHS = {
    "text/turtle": RdfFormat.TURTLE,
    "application/n-triples": RdfFormat.N_TRIPLES,
    "application/rdf+xml": RdfFormat.RDF_XML,
    "application/ld+json": RdfFormat.JSON_LD,
    "application/json": RdfFormat.JSON_LD,
    "application/xml": RdfFormat.RDF_XML,
    "text/xml": RdfFormat.RDF_XML,
}
_QUALITY = re.compile(r";\s*q\s*=\s*([01](?:\.[0-9]*)?|\.[0-9]+)")


def negotiate(accept: str, offered: Mapping[str, T]) -> tuple[str, T]:
    qualities: dict[str, float] = {}
    for part in (accept.strip() or "*/*").lower().split(","):
        weight = _QUALITY.search(part)
        qualities.setdefault(part.partition(";")[0].strip(), float(weight[1]) if weight else 1)

    def merit(media_type: str) -> tuple[float, int]:
        """The most specific range that matches has the say."""
        ranges = (media_type, media_type.partition("/")[0] + "/*", "*/*")
        return next(((qualities[each], -n) for n, each in enumerate(ranges) if each in qualities), (0, 0))

    if not merit(best := max(offered, key=merit))[0]:
        raise RefusedError(406, "no format of this answer is acceptable", f"accept one of {', '.join(offered)}")
    return best, offered[best]
