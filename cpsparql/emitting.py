"""A theory in each of the forms that `compile` prints."""

from __future__ import annotations

from collections.abc import Sequence

from cpsparql.sparql.engines import engine_named
from cpsparql.sparql.paging import window
from cpsparql.sparql.printer import print_query
from cpsparql.syntax.loading import with_where
from cpsparql.syntax.prefs_writer import write_prefs
from cpsparql.theory.accept import accept
from cpsparql.theory.diagnostics import InputError, did_you_mean, listing
from cpsparql.theory.model import Theory

_RANKING = ("where", "limit", "offset", "engine")
# The options that each form takes. All take `closed`, the reading in which the theory is checked.
FORMS = {
    "query": (*_RANKING, "best"),
    "prefs": ("where",),
    "lite": ("where",),
    "full": ("where", "outcomes"),
    "ordering": ("limit", "offset", "engine"),
    "federated": (*_RANKING, "best", "endpoint", "graph"),
    "pipeline": (*_RANKING, "endpoint", "graph", "published", "pairwise"),
}


def check_options(form: str, dashes: str = "", **options: object) -> None:
    """Refuse an option that was given and would be ignored."""
    if form not in FORMS:
        raise InputError(f"unknown form `{form}`", hint=did_you_mean(form, FORMS, f"use {listing(list(FORMS), 'or')}"))
    for name, value in options.items():
        if name not in FORMS[form] and not (value is None or value is False or value == ()):
            takers = listing([f"`{other}`" for other, names in FORMS.items() if name in names])
            raise InputError(f"{dashes}{name} has no effect on the form `{form}`; it applies to {takers}")


def emit(
    theory: Theory,
    form: str = "query",
    *,
    closed: bool = False,
    where: str | None = None,
    limit: int | None = None,
    offset: int | None = None,
    best: bool = False,
    engine: str | None = None,
    endpoint: str | None = None,
    graph: str | Sequence[str] = (),
    published: str | None = None,
    outcomes: bool = False,
    pairwise: bool = False,
) -> str:
    """What `cpsparql compile --emit FORM` prints. Each keyword is the option of that name.

    A `limit` of 0 means all. Without one, a ranking has 10 items and an ordering has every outcome.
    """
    graphs = (graph,) if isinstance(graph, str) else tuple(graph)
    check_options(form, where=where, limit=limit, offset=offset, engine=engine, endpoint=endpoint, graph=graphs)
    check_options(form, best=best, published=published, outcomes=outcomes, pairwise=pairwise)
    core = accept(theory := with_where(theory, where), closed)
    target = engine_named("any" if engine is None else engine)
    rows = window(10 if limit is None and form != "ordering" else limit, offset or 0)
    # Each form imports its own code, so that other forms and commands start sooner.
    from cpsparql.sparql.compiler import Compiler

    match form:
        case "query":
            return print_query(Compiler(core, target, best).ranking(*rows), theory.prefixes)
        case "prefs":
            return write_prefs(theory)
        case "lite":
            from cpsparql.syntax.turtle_writer import write_lite

            return write_lite(theory)
        case "full":
            from cpsparql.syntax.full_writer import write_full

            return write_full(core, outcomes)
        case "ordering":
            from cpsparql.sparql.ordering import ordering

            query, count = ordering(core, target, *rows)
            return print_query(query, theory.prefixes, [f"The theory's outcomes, best first. There are {count:,}."])
    from cpsparql.sources.addresses import public_address, service_address
    from cpsparql.sparql.federation import Federation
    from cpsparql.sparql.pipeline import Pipeline

    catalogue = service_address("dbpedia" if endpoint is None else endpoint, graphs)
    if form == "federated":
        return print_query(Federation(Compiler(core, target, best), catalogue, *rows).query(), theory.prefixes)
    document = None if published is None else public_address(published, "the published graph")
    return Pipeline(core, target, pairwise).text(catalogue, document, *rows)
