"""Addresses that are written into a query, where anyone who has the query can read them."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import urlencode, urlsplit

from pyoxigraph import NamedNode

from cpsparql.sources.access import PRESETS, is_url, preset
from cpsparql.sources.secrets import private_parameters
from cpsparql.theory.diagnostics import InputError, near_miss
from cpsparql.theory.terms import Iri


def public_address(url: str, what: str) -> Iri:
    """No message quotes the address, as a faulty one may hold a password anywhere."""
    try:
        parts = urlsplit(url)
        private = "@" in parts.netloc or bool(private_parameters(parts.query))
        valid = private or bool(is_url(url) and parts.hostname and parts.port != 0 and NamedNode(url))
    except ValueError:
        valid = False
    if not valid:
        raise InputError(f"the address of {what} is not a valid http(s) URL")
    if private:
        hint = "leave them out, and give them to the server that runs the query"
        raise InputError(f"the address of {what} has credentials, which the query would show", hint=hint)
    return Iri(url)


def service_address(endpoint: str, graphs: Sequence[str] = ()) -> Iri:
    """SERVICE has no FROM, so default graphs go in the address."""
    if endpoint.lower() in PRESETS:
        endpoint, usual = preset(endpoint)
        graphs = graphs or usual
    elif close := near_miss(endpoint, PRESETS, 0.8):
        raise InputError("an endpoint is a URL, dbpedia or wikidata", hint=f"did you mean `{close}`?")
    url = public_address(endpoint, "the endpoint").value.partition("#")[0]
    # Virtuoso cannot call an address that has a `%`, so no more is escaped than must be.
    parameters = urlencode([("default-graph-uri", graph) for graph in graphs], safe=":/", errors="replace")
    return Iri(url + ("&" if "?" in url else "?") + parameters if parameters else url)
