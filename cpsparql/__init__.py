"""cpsparql: check a theory of preferences, compile it to SPARQL 1.1, and rank Linked Data by it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cpsparql.emitting import emit
from cpsparql.sources.access import Access, is_url
from cpsparql.syntax.loading import load_file, parse
from cpsparql.syntax.prefs_writer import write_prefs as to_prefs
from cpsparql.syntax.reading import show_reading
from cpsparql.syntax.turtle_writer import write_lite as to_turtle
from cpsparql.theory.accept import accept
from cpsparql.theory.diagnostics import CpsparqlError, InputError, LimitError, RejectedError, SourceError
from cpsparql.theory.model import Theory
from cpsparql.version import VERSION as __version__

if TYPE_CHECKING:
    from cpsparql.ranking.catalogue import Catalogue

__all__ = [
    "CpsparqlError",
    "InputError",
    "LimitError",
    "RejectedError",
    "SourceError",
    "Theory",
    "__version__",
    "check",
    "connect",
    "emit",
    "load",
    "parse",
    "to_prefs",
    "to_sparql",
    "to_turtle",
]


def load(path: str | os.PathLike[str], *, allow_service: bool = False) -> Theory:
    """Read a theory from a file or a URL: `.prefs`, or RDF in the lite or the full ontology.

    One from a URL may have a SERVICE clause only with `allow_service`.
    """
    if not is_url(path):
        return load_file(path)
    from cpsparql.sources.published import load_url

    return load_url(str(path), allow_service)


def check(theory: Theory, *, closed: bool = False) -> str:
    """The theory as it will be read, or a RejectedError that says which statements clash."""
    return show_reading(accept(theory, closed))


def to_sparql(
    theory: Theory,
    limit: int | None = 10,
    *,
    closed: bool = False,
    where: str | None = None,
    best: bool = False,
    offset: int = 0,
    engine: str = "any",
) -> str:
    """One standalone SPARQL 1.1 SELECT, with the columns `item` and `score`."""
    return emit(theory, "query", limit=limit or 0, closed=closed, where=where, best=best, offset=offset, engine=engine)


def connect(
    *source: object,
    graphs: Sequence[str] = (),
    auth: tuple[str, str] | None = None,
    token: str | None = None,
    timeout: float | None = None,
    contact: str | None = None,
) -> Catalogue:
    """Open RDF files, a store's folder, an endpoint, or a store of pyoxigraph, rdflib or owlready2.

    An endpoint is a URL, `dbpedia`, `wikidata` or a SPARQLWrapper. The keywords are for endpoints.
    """
    # Imported here, so that checking and compiling load no numeric library.
    from cpsparql.ranking.catalogue import Catalogue
    from cpsparql.sources.opening import open_source

    access = Access((graphs,) if isinstance(graphs, str) else tuple(graphs), auth, token, timeout, contact)
    return Catalogue(open_source(source, access))
