"""Options that several commands share, and what they stand for."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields
from functools import reduce, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import cpsparql
from cpsparql.sources.access import PRESETS, Access, is_url, open_endpoint
from cpsparql.syntax.loading import read_text, with_where
from cpsparql.theory.accept import accept
from cpsparql.theory.diagnostics import InputError, did_you_mean, printable

if TYPE_CHECKING:
    from cpsparql.catalogue import Catalogue

Command = Callable[..., None]
FILE = click.Path(path_type=Path)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several options as one decorator."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


closed = click.option(
    "--closed", is_flag=True, help="The thesis's reading: no `other` value, and no item without a listed one."
)
where = click.option(
    "--where", metavar="PATTERN", help="A SPARQL graph pattern, in place of the theory's requirements."
)
limit = click.option(
    "--limit", type=click.IntRange(min=0), metavar="K", help="How many items; 0 for all.  [default: 10]"
)
offset = click.option("--offset", type=click.IntRange(min=0), metavar="N", help="Skip the first N items.")
best = click.option("--best", is_flag=True, help="Only the items that no other dominates.")
result_format = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "tsv", "json", "xml"], case_sensitive=False),
    default="table",
    show_default=True,
    help="A table for people, or a W3C result format.",
)
allow_service = click.option("--allow-service", is_flag=True, help="Let a theory from a URL use SERVICE.")
skip_invalid = click.option(
    "--skip-invalid", is_flag=True, help="Leave out the lines of RDF files that have invalid IRIs, and count them."
)

_SOURCE = together(
    click.option("--data", multiple=True, type=FILE, metavar="FILE", help="An RDF file, perhaps gzipped. Repeatable."),
    skip_invalid,
    click.option("--store", type=FILE, metavar="DIR", help="A store made by `cpsparql load`."),
    click.option(
        "--endpoint",
        metavar="URL",
        shell_complete=lambda _, __, start: [name for name in PRESETS if name.startswith(start)],
        help="A SPARQL endpoint: a URL, dbpedia or wikidata.",
    ),
    click.option("--graph", multiple=True, metavar="IRI", help="A default graph of the endpoint. Repeatable."),
    click.option("--auth", metavar="USER:PASSWORD", help="Basic credentials for the endpoint, or @FILE."),
    click.option("--token", metavar="TOKEN", help="A bearer token for the endpoint, or @FILE."),
    click.option("--timeout", type=float, metavar="SECONDS", help="The time limit of each request.  [default: 130]"),
    click.option("--contact", metavar="ADDRESS", help="Your address, for the endpoint's operator (User-Agent)."),
    click.option("--plan", is_flag=True, help="Print the plan and each query to standard error."),
)


class Styled(str):
    """Text whose escapes are our own."""


def _harmless(text: str) -> str:
    """All the lines and tabs, and nothing else that a terminal obeys."""
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.replace("\r\n", "\n").split("\n"))


class _Plan(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _harmless(record.getMessage())


def write(chunks: str | Iterable[str], path: Path | None = None) -> None:
    """Results are UTF-8 with the line ends that they have, whatever the platform. Only a terminal's are not exact."""
    with path.open("wb") if path else nullcontext(sys.stdout.buffer) as file:
        terminal = (file if path else sys.stdout).isatty()
        for chunk in [chunks] if isinstance(chunks, str) else chunks:
            shown = _harmless(chunk) if terminal and not isinstance(chunk, Styled) else chunk
            file.write(shown.encode("utf-8", "replace"))
        file.flush()


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path]) -> None:
    """Before the work, which may take long."""
    from cpsparql.recommend.saving import writable

    taken = list(inputs)
    for output in map(writable, filter(None, outputs)):
        for path in taken:
            if output.resolve() == path.resolve() or (output.exists() and path.exists() and output.samefile(path)):
                name = printable(str(output))
                raise click.UsageError(f"{name} is also one of the inputs or outputs, and would be overwritten")
        taken.append(output)


def note(message: object) -> None:
    click.echo(f"note: {printable(str(message))}", err=True)


def note_gaps(skipped: Iterable[Warning], empty: Iterable[Path]) -> None:
    for message in (*skipped, *(f"{path} has no triples" for path in empty)):
        note(message)


def accepted(prefs: str, where: str | None, closed: bool, allow_service: bool) -> cpsparql.Theory:
    """Checked before the data is read, which may take long."""
    return accept(with_where(cpsparql.load(prefs, allow_service=allow_service), where), closed).theory


def _secret(value: str | None) -> str | None:
    return read_text(value[1:]).strip() if value and value.startswith("@") else value


@dataclass(frozen=True, repr=False)
class SourceOptions:
    data: tuple[Path, ...]
    skip_invalid: bool
    store: Path | None
    endpoint: str | None
    graph: tuple[str, ...]
    auth: str | None
    token: str | None
    timeout: float | None
    contact: str | None
    plan: bool

    @property
    def given(self) -> bool:
        return self.timeout is not None or any(getattr(self, field.name) for field in fields(self))

    @contextmanager
    def connect(self, anonymous: bool = False) -> Iterator[Catalogue]:
        """If `anonymous`, the relative IRIs of files do not show their folders."""
        from cpsparql.catalogue import Catalogue
        from cpsparql.cli.interrupts import interruptible
        from cpsparql.cli.progress import fetching
        from cpsparql.sources.opening import open_source
        from cpsparql.sources.oxigraph import FileSource
        from cpsparql.sources.source import PLAN
        from cpsparql.sources.store import StoreSource

        if sum(map(bool, (self.data, self.store, self.endpoint))) != 1:
            raise click.UsageError("give one source: --data FILE, --store DIR or --endpoint URL")
        if self.skip_invalid and not self.data:
            raise click.UsageError("--skip-invalid is for --data")
        if self.endpoint and not is_url(self.endpoint) and self.endpoint.lower() not in PRESETS:
            hint = did_you_mean(self.endpoint, PRESETS, "a URL starts with http:// or https://")
            raise InputError("an endpoint is a URL, dbpedia or wikidata", hint=hint)
        user, colon, password = (_secret(self.auth) or "").partition(":")
        if self.auth and not colon:
            raise click.UsageError("--auth is USER:PASSWORD")
        access = Access(
            self.graph, (user, password) if colon else None, _secret(self.token), self.timeout, self.contact
        )
        skipped: list[Warning] = []
        on_skipped = skipped.append if self.skip_invalid else None
        source = (
            open_endpoint(self.endpoint, access)
            if self.endpoint
            else open_source([StoreSource(self.store)] if self.store else self.data, access, on_skipped, anonymous)
        )
        note_gaps(skipped, source.empty if isinstance(source, FileSource) else ())
        if unfreed := click.get_current_context().obj:
            unfreed.append(source)
        handler = logging.StreamHandler(sys.stderr)
        handler.setFormatter(_Plan())
        if self.plan:
            PLAN.setLevel(logging.INFO)
            PLAN.addHandler(handler)
        try:
            with interruptible(), Catalogue(source) as catalogue, fetching(source, shown=not self.plan):
                yield catalogue
        finally:
            PLAN.removeHandler(handler)


def source(command: Command) -> Command:
    """Adds the options of a SOURCE, and passes them on as one argument."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        options = SourceOptions(**{field.name: given.pop(field.name) for field in fields(SourceOptions)})
        command(source=options, **given)

    return _SOURCE(gathered)
