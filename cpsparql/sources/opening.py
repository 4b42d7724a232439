"""From whatever a caller has to a source."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pyoxigraph import Store

from cpsparql.sources.access import PRESETS, Access, is_url, open_endpoint
from cpsparql.sources.oxigraph import FileSource, OxigraphSource
from cpsparql.sources.skipping import OnSkipped
from cpsparql.sources.source import Source
from cpsparql.sources.store import StoreSource
from cpsparql.theory.diagnostics import InputError


def _is(thing: object, module: str, name: str) -> bool:
    """Whoever holds such an object has imported its library, so we need not."""
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], name))


def open_source(
    given: Sequence[object], access: Access, on_skipped: OnSkipped = None, anonymous: bool = False
) -> Source:
    first = given[0] if len(given) == 1 else given
    is_preset = isinstance(first, str) and first.lower() in PRESETS and not os.path.exists(first)
    if is_preset or is_url(first) or _is(first, "SPARQLWrapper", "SPARQLWrapper"):
        return open_endpoint(first, access)
    if access != Access():
        raise InputError("graphs, credentials, a contact and a time limit apply to endpoints only")
    if isinstance(first, Source):
        return first
    if isinstance(first, Store):
        return OxigraphSource(first)
    if _is(first, "rdflib", "Graph"):
        from cpsparql.sources.rdflib_graph import RdflibSource

        return RdflibSource(first)  # type: ignore[arg-type]
    if _is(first, "owlready2", "World") or _is(first, "owlready2", "Ontology"):
        from cpsparql.sources.owlready_world import WorldSource

        # A reasoner may put what it infers in another ontology of the same world.
        return WorldSource(getattr(first, "world", first))
    paths: list[Any] = list(first) if isinstance(first, Iterable) and not isinstance(first, str) else [first]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(
            f"cannot connect to {first!r}",
            hint="give RDF files, a store's folder, an endpoint's URL, a pyoxigraph.Store, an rdflib.Graph or a World",
        )
    if len(paths) == 1 and os.path.isdir(paths[0]):
        return StoreSource(Path(paths[0]))
    return FileSource(map(Path, paths), on_skipped, anonymous)
