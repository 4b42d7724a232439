"""The routes. Each hands its request to a worker."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException

from cpsparql.theory.diagnostics import CpsparqlError, InputError
from cpsparql.web import answering, editing, protocol, results
from cpsparql.web.desk import Desk
from cpsparql.web.messages import Message, Problem, Rank, Start
from cpsparql.web.negotiation import GRAPHS, TABLES
from cpsparql.web.pool import Pool
from cpsparql.web.replies import RefusedError
from cpsparql.web.shield import refusal, response
from cpsparql.web.worker import Job

_API: dict[Callable[[Desk, Any], Message], tuple[str, str]] = {  # the topic of each job, and its summary
    editing.edit: ("writing", "Make some changes to a theory, or none, and read it"),
    editing.upload: ("writing", "Turn the content of a file into `.prefs` text"),
    editing.export: ("writing", "Write a theory in the lite or the full ontology, or as SPARQL"),
    results.rank: ("ranking", "Rank the items"),
    results.explain: ("explaining", "Say why an item has its score, or how two compare"),
    results.domains: ("choosing", "Propose the domains that a standalone query needs, from the data"),
    results.kinds: ("choosing", "List the kinds of item"),
    results.properties: ("choosing", "List the properties of the items"),
    results.values: ("choosing", "List the values of a variable or a path"),
}
_FAILURES: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem}, "5XX": {"model": Problem}}
# Not the system's table, in which Windows may have scripts as plain text.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# FastAPI's own pages load from other hosts, and it would send traces to one that the environment names.
_OFFLINE: dict[str, Any] = {
    "docs_url": None,
    "redoc_url": None,
    "telemetry": dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False),
}


def create(pool: Pool, start: Start) -> FastAPI:
    summary = "Edit a theory of preferences, and rank Linked Data by it."
    app = FastAPI(title="cpsparql", summary=summary, version=start.version, redirect_slashes=False, **_OFFLINE)
    for kind in (CpsparqlError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)

    @app.get("/api/start", summary="Say what is served", operation_id="start")
    async def _start() -> Start:
        return start

    for work, about in _API.items():
        _add_job(app, pool, work, *about)
    _add_sparql(app, pool)
    _add_page(app)
    return app


def _add_job(app: FastAPI, pool: Pool, work: Callable[[Desk, Any], Message], topic: str, summary: str) -> None:
    async def route(given: Message, request: Request) -> Response:
        _require_unicode(given)
        # Notes may take long, and the next ranking should find its worker free.
        job = Job(work, given, "explaining" if isinstance(given, Rank) and given.notes else topic)
        return response(await pool.run(job, request.receive))

    types, name = get_type_hints(work), work.__name__
    route.__annotations__["given"] = types["given"]
    app.post(f"/api/{name}", summary=summary, operation_id=name, response_model=types["return"], responses=_FAILURES)(
        route
    )


def _require_unicode(given: Message) -> None:
    """JSON can spell half a character, which no answer could quote."""
    try:
        given.model_dump_json()
    except ValueError:
        raise InputError("this is not UTF-8 text: it has half of a surrogate pair", hint="remove it") from None


def _add_sparql(app: FastAPI, pool: Pool) -> None:
    async def route(request: Request) -> Response:
        query = await protocol.read(request)  # After the body, all there is to receive is that the client has gone.
        job = Job(answering.answer, query, "queries" if query.preferences is None else "ranked queries", as_text=True)
        answer = response(await pool.run(job, request.receive))
        answer.headers["vary"] = "Accept"
        return answer

    text = {"type": "string"}
    fields = {name: text | {"description": words} for name, words in protocol.PARAMETERS.items()}
    bodies = {protocol.FORM: {"schema": {"type": "object", "properties": fields}}, protocol.DIRECT: {"schema": text}}
    parameters: dict[str, Any] = {
        "parameters": [{"name": name, "in": "query", "schema": field} for name, field in fields.items()]
    }
    for method, extra in {"GET": parameters, "POST": parameters | {"requestBody": {"content": bodies}}}.items():
        app.add_api_route(
            "/sparql",
            route,
            methods=[method],
            summary="The SPARQL 1.1 Protocol, with preferences",
            operation_id=f"sparql_{method.lower()}",
            response_class=Response,
            responses={200: {"content": {media_type: {} for media_type in (*TABLES, *GRAPHS)}}},
            openapi_extra=extra,
        )


def _add_page(app: FastAPI) -> None:
    """Only the files that are there now, so that no part of a request becomes a path."""
    files = {file.name: file for file in Path(__file__).with_name("static").iterdir() if file.suffix in _MEDIA_TYPES}

    async def route(request: Request) -> Response:
        if not (file := files.get(request.path_params.get("name", "index.html"))):
            raise HTTPException(404)
        return FileResponse(file, media_type=_MEDIA_TYPES[file.suffix])

    for path in ("/", "/static/{name}"):
        app.add_route(path, route, include_in_schema=False)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, CpsparqlError):
        return refusal(error, request.scope)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}" for fault in error.errors()[:3])
        return refusal(InputError("; ".join(faults), hint="see /openapi.json"), request.scope)
    assert isinstance(error, HTTPException)
    answer = refusal(RefusedError(error.status_code, error.detail.lower()), request.scope)
    answer.headers.update({"allow": "GET, POST"} if request.scope["path"] == "/sparql" else error.headers or {})
    return answer
