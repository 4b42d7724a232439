"""How to reach an endpoint: from a URL, a preset's name or a configured SPARQLWrapper."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from cpsparql.theory.diagnostics import InputError

if TYPE_CHECKING:
    from cpsparql.sources.endpoint import Endpoint

TIMEOUT = 130.0  # a little over DBpedia's own limit, so that its answer says what happened
_GRAPH = "default-graph-uri"
PRESETS = {
    "dbpedia": ("https://dbpedia.org/sparql", ("http://dbpedia.org",)),
    "wikidata": ("https://query.wikidata.org/sparql", ()),
}


@dataclass(frozen=True)
class Access:
    graphs: Sequence[str] = ()
    auth: tuple[str, str] | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    timeout: float | None = None
    contact: str | None = None


def is_url(name: object) -> bool:
    return isinstance(name, str) and name.lower().startswith(("http://", "https://"))


def preset(name: str) -> tuple[str, Sequence[str]]:
    """Its URL, which the environment may replace, and its default graphs."""
    url, graphs = PRESETS[name.lower()]
    return os.environ.get(f"CPSPARQL_{name.upper()}_URL", url), graphs


def open_endpoint(target: str | Any, access: Access) -> Endpoint:
    from cpsparql.sources.endpoint import Endpoint  # Only an endpoint pays for importing httpx.
    from cpsparql.sources.web import Client, Credentials, is_text

    parameters: dict[str, Sequence[str]] = {}
    credentials, timeout = Credentials(), TIMEOUT
    if not isinstance(target, str):
        url, timeout = target.endpoint, target.timeout or TIMEOUT
        parameters = {name: list(values) for name, values in target.parameters.items()}
        headers = dict(target.customHttpHeaders)
        credentials = Credentials(target.user, target.passwd, None, target.http_auth == "DIGEST", headers)
        access = replace(
            access,
            contact=access.contact or (None if target.agent.startswith("sparqlwrapper") else target.agent),
        )
    elif target.lower() in PRESETS:
        url, graphs = preset(target)
        parameters = {_GRAPH: graphs}
    else:
        url = target
    if not all(map(is_text, access.graphs)):
        raise InputError("the name of a graph is not UTF-8 text")
    if access.graphs:
        parameters[_GRAPH] = list(access.graphs)
    if access.auth and access.token:
        raise InputError("give a user and a password, or a token, but not both")
    if access.auth or access.token:
        user, password = access.auth or (None, None)
        credentials = replace(credentials, user=user, password=password, token=access.token)
    if access.timeout is not None and not 0 < access.timeout < 1e6:
        raise InputError("the time limit is a number of seconds above 0")
    client = Client(url, credentials, access.timeout or timeout, access.contact)
    if parameters.get(_GRAPH) and (named := client.url.params.get_list(_GRAPH)):  # Oxigraph refuses them in two places.
        client.url, parameters[_GRAPH] = client.url.copy_remove_param(_GRAPH), [*named, *parameters[_GRAPH]]
    return Endpoint(client, parameters)
