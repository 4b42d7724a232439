"""cpsparql: check a theory of preferences, compile it to SPARQL 1.1, and rank Linked Data by it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cpsparql.emitting import emit
from cpsparql.sources.access import Access, is_url
from cpsparql.sources.skipping import SkippedWarning
from cpsparql.syntax.loading import load_file, parse
from cpsparql.syntax.prefs_writer import write_prefs as to_prefs
from cpsparql.syntax.reading import show_reading
from cpsparql.theory.accept import accept
from cpsparql.theory.diagnostics import CpsparqlError, InputError, LimitError, RejectedError, SourceError
from cpsparql.theory.model import Theory
from cpsparql.version import VERSION as __version__

if TYPE_CHECKING:
    from cpsparql.catalogue import Catalogue

__all__ = [
    "CpsparqlError",
    "InputError",
    "LimitError",
    "RejectedError",
    "SkippedWarning",
    "SourceError",
    "Theory",
    "__version__",
    "check",
    "connect",
    "draw",
    "emit",
    "load",
    "load_store",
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


def to_turtle(theory: Theory) -> str:
    """The theory in the lite ontology, with terms of our own for what that cannot say."""
    from cpsparql.syntax.turtle_writer import write_lite

    return write_lite(theory)


def draw(theory: Theory, outcomes: int | None = None, *, format: str = "mermaid", closed: bool = False) -> str:
    """The dependencies and importance, or else the order among the top `outcomes`, as `mermaid` or `dot` text."""
    from cpsparql.explaining.diagrams import write
    from cpsparql.explaining.pictures import outcomes_picture, theory_picture

    core = accept(theory, closed)
    return write(theory_picture(core) if outcomes is None else outcomes_picture(core, outcomes), format)


def load_store(
    files: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    *,
    progress: Callable[[int, int], None] | None = None,
    skip_invalid: bool = False,
) -> list[Path]:
    """Add RDF files to a store on disk, all of them or none. Returns those that held no triple.

    `progress` is told the bytes read, and of how many. With `skip_invalid`, invalid lines are left out, and a
    `SkippedWarning` for each such file counts them.
    """
    from cpsparql.sources.store import load_files

    paths = list(map(Path, [files] if isinstance(files, str | os.PathLike) else files))
    return load_files(paths, Path(folder), progress, warnings.warn if skip_invalid else None)


def connect(
    *source: object,
    graphs: Sequence[str] = (),
    auth: tuple[str, str] | None = None,
    token: str | None = None,
    timeout: float | None = None,
    contact: str | None = None,
    skip_invalid: bool = False,
) -> Catalogue:
    """Open RDF files, a store's folder, an endpoint, or a store of pyoxigraph, rdflib or owlready2.

    An endpoint is a URL, `dbpedia`, `wikidata` or a SPARQLWrapper. `skip_invalid` is for files, as in
    `load_store`, and the other keywords are for endpoints.
    """
    # Imported here, so that checking and compiling load no numeric library.
    from cpsparql.catalogue import Catalogue
    from cpsparql.sources.opening import open_source

    access = Access((graphs,) if isinstance(graphs, str) else tuple(graphs), auth, token, timeout, contact)
    return Catalogue(open_source(source, access, warnings.warn if skip_invalid else None))


def _theory_html(theory: Theory) -> str:
    from html import escape

    try:
        reading = check(theory)
    except CpsparqlError as error:
        reading = str(error)
    verdict, _, details = escape(reading).partition("\n")
    return f"<pre>{escape(to_prefs(theory))}</pre><details><summary>{verdict}</summary><pre>{details}</pre></details>"


# The model knows no syntax, so it learns here how to show itself.
Theory.__str__ = to_prefs  # type: ignore[assignment, method-assign]
Theory._repr_html_ = _theory_html  # type: ignore[attr-defined]
