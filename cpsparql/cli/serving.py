"""`serve`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import click

import cpsparql
from cpsparql import resources
from cpsparql.cli import options
from cpsparql.extras import require_extra
from cpsparql.sources.access import PRESETS, TIMEOUT, is_url
from cpsparql.syntax.loading import format_of, read_text
from cpsparql.web import limits

if TYPE_CHECKING:
    pass


@click.command(short_help="Serve the editor, and an endpoint that ranks.")
@click.argument("prefs", type=click.Path(readable=False), required=False)
@options.source
@click.option("--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="0 for any.  [default: 8000]")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Where to listen.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="Another name that clients may use. Repeatable.")
@click.option(
    "--time-limit",
    type=click.FloatRange(0.1, 86_400),
    metavar="SECONDS",
    help=f"For each request.  [default: {limits.SECONDS:g}, or an endpoint's --timeout]",
)
@click.option(
    "--memory-limit",
    type=click.IntRange(min=256),
    default=limits.WORKER_MEGABYTES,
    metavar="MB",
    help=f"For each worker, beside the data.  [default: {limits.WORKER_MEGABYTES}]",
)
@click.option("--open", "browse", is_flag=True, help="Open the editor in a browser.")
def serve(
    prefs: str | None,
    source: options.SourceOptions,
    port: int,
    host: str,
    allow_host: tuple[str, ...],
    time_limit: float | None,
    memory_limit: int,
    browse: bool,
) -> None:
    """Serve the preference editor, and at /sparql an endpoint that ranks. The editor starts with PREFS.

    Without a source, serve the bundled books.

    \b
    Examples:
      cpsparql serve --open
      cpsparql serve examples/films.prefs --data examples/films.ttl --port 8080
    """
    require_extra("web", "`serve`", "fastapi", "uvicorn")
    if time_limit != time_limit:
        raise click.UsageError("--time-limit is a number of seconds")
    from cpsparql.web import server
    from cpsparql.web.messages import Start
    from cpsparql.web.worker import Settings

    if not replace(source, plan=False).given:
        source = replace(source, data=(resources.path("examples/books.ttl"),))
        prefs = prefs or str(resources.path("examples/giorgio.prefs"))
    start = Start(title=_title(source), text=_text(prefs), version=cpsparql.__version__)
    server.listen(host, port).close()  # before the data is read, which may take long
    with source.connect(anonymous=True) as catalogue:
        opened = catalogue.source
    seconds = time_limit or (source.timeout or TIMEOUT if opened.remote else limits.SECONDS)

    def ready(url: str, public: bool) -> None:
        click.echo(f"The editor is at {url} and the endpoint at {url}sparql. Ctrl-C stops them.", err=True)
        if public:
            options.note("there is no password: whoever can reach this address can read all the data")
        if browse:
            click.launch(url)

    server.serve(opened, start, Settings(seconds, memory_limit, source.plan), (host, port), allow_host, ready)


def _text(prefs: str | None) -> str:
    if prefs is None:
        return ""
    return cpsparql.to_prefs(cpsparql.load(prefs)) if is_url(prefs) or format_of(prefs) != "prefs" else read_text(prefs)


def _title(source: options.SourceOptions) -> str:
    """Clients see it, so it has no folder and no address."""
    if source.endpoint:
        return source.endpoint.lower() if source.endpoint.lower() in PRESETS else "a SPARQL endpoint"
    paths = [source.store.resolve()] if source.store else source.data
    return ", ".join(click.format_filename(path.name) for path in paths)
