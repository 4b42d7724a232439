"""Read RDF files into Oxigraph."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from pyoxigraph import Quad, RdfFormat, Store, parse

from cpsparql.sources.skipping import BY_LINE, OnSkipped, SkippedWarning, valid_lines, valid_quads
from cpsparql.syntax.loading import refuse_url
from cpsparql.syntax.rdf_terms import FORMATS, parse_fault
from cpsparql.syntax.screening import Screen, actual_format, explained, screen_for
from cpsparql.theory.diagnostics import SourceError, did_you_mean, listing

_BUFFER = 1 << 20
_SKIP = "mend it, or leave out and count what is invalid with `--skip-invalid` (`skip_invalid=True`)"
_INVALID_IRI = re.compile(r"(?i)invalid (IRI|character|host|port|IP)|parsing IRI|No scheme found")


def format_of(path: Path) -> RdfFormat:
    refuse_url(path)
    extension = Path(path.name.lower().removesuffix(".gz")).suffix
    if extension[1:] not in FORMATS:
        known = [f".{name}" for name in FORMATS]
        hint = did_you_mean(extension, known, f"use {listing(known, 'or')}, with or without .gz")
        raise SourceError(f"the extension of {path} names no RDF syntax", hint=hint)
    return FORMATS[extension[1:]]


class _Watched(io.FileIO):
    """A file that tells how much of it has been read."""

    def __init__(self, path: Path, progress: Callable[[int], None] | None) -> None:
        super().__init__(path)
        self._progress, self._done = progress, 0

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        self._done += count
        if self._progress:
            self._progress(self._done)
        return count


class _Blocks(io.RawIOBase):
    """Blocks of bytes as a stream."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._pending = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        pending = self._pending or memoryview(next(self._blocks, b""))
        count = min(len(buffer), len(pending))
        buffer[:count], self._pending = pending[:count], pending[count:]
        return count


def _stream(blocks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Blocks(blocks), _BUFFER)


def _screened(stream: io.BufferedReader, screen: Screen) -> Iterator[bytes]:
    for block in iter(partial(stream.read1, _BUFFER), b""):
        screen(block)
        yield block
    screen(b"")


@contextmanager
def opened(
    path: Path, progress: Callable[[int], None] | None = None, skipping: bool = False
) -> Iterator[tuple[IO[bytes], RdfFormat]]:
    """The file's RDF bytes, and their syntax. Whatever goes wrong while they are read becomes a SourceError."""
    syntax = format_of(path)
    try:
        with io.BufferedReader(_Watched(path, progress), _BUFFER) as raw:
            stream: Any = (
                io.BufferedReader(gzip.GzipFile(fileobj=raw), _BUFFER) if path.suffix.lower() == ".gz" else raw
            )
            start = stream.peek(3)
            if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise SourceError(f"{path} is UTF-16, and RDF is read as UTF-8", hint="save it as UTF-8")
            if start.startswith(codecs.BOM_UTF8):
                stream.read(3)
            syntax = actual_format(syntax, stream.peek(1))
            blocks = _screened(stream, screen_for(syntax, str(path)))
            yield _stream(_all_first(blocks) if syntax == RdfFormat.JSON_LD else blocks), syntax
    except SyntaxError as error:
        reason, hint = parse_fault(error)
        if not skipping and (syntax in BY_LINE or _INVALID_IRI.match(reason.removeprefix("error while "))):
            hint = _SKIP
        elif skipping and syntax == RdfFormat.TURTLE:
            hint = hint or "if the file has one whole triple on each line, call it .nt, so that any line can be skipped"
        place = f":{error.lineno}:{error.offset}" if error.lineno else ""
        raise SourceError(f"{path}{place}: {reason}", hint=hint) from None
    except MemoryError as error:
        raise explained(error, str(path)) from None
    except (OSError, EOFError, zlib.error) as error:
        raise SourceError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _all_first(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """JSON is judged only as a whole."""
    yield from list(blocks)


def bases(paths: Sequence[Path], anonymous: bool = False) -> list[str]:
    """For relative IRIs. If `anonymous`, each folder above all the files is called `_`, so links still meet."""
    steps = [path.resolve().as_uri().split("/") for path in paths]
    alike = [len(set(names)) == 1 for names in zip(*(each[3:-1] for each in steps), strict=False)]
    hidden = [*alike, False].index(False) * anonymous
    return ["/".join([*each[:3], *["_"] * hidden, *each[3 + hidden :]]) for each in steps]


def quads_of(
    path: Path, base: str, on_skipped: OnSkipped, progress: Callable[[int], None] | None = None
) -> Iterator[Quad]:
    with opened(path, progress, bool(on_skipped)) as (stream, syntax):
        read = partial(parse, format=syntax, base_iri=base, rename_blank_nodes=True)
        skipped = SkippedWarning(path, "line" if syntax in BY_LINE else "triple")
        if syntax == RdfFormat.JSON_LD:
            # Its parser drops an invalid IRI without a word. A key that the context does not map is meant to go.
            quads = valid_quads((quad for quad in read(stream, lenient=True) if ":" in quad.predicate.value), skipped)
        elif not on_skipped:
            quads = read(stream)
        elif syntax in BY_LINE:  # Those that pass have been checked.
            quads = read(_stream(valid_lines(stream, syntax, skipped)), lenient=True)
        else:
            quads = valid_quads(read(stream, lenient=True), skipped)
        if (first := next(quads, None)) is not None:
            yield first
            yield from quads
        elif skipped.count:
            raise SourceError(f"nothing in {path} is valid {syntax.name}: {skipped.faults[0]}")
    if skipped.count and not on_skipped:
        raise SourceError(f"{path}: {skipped.faults[0]}", hint=_SKIP)
    if skipped.count and on_skipped:
        on_skipped(skipped)


def read_into(store: Store, path: Path, base: str, on_skipped: OnSkipped) -> None:
    if on_skipped or format_of(path) == RdfFormat.JSON_LD:
        store.bulk_extend(quads_of(path, base, on_skipped))
        return
    with opened(path) as (stream, syntax):
        store.bulk_load(stream, syntax, base_iri=base)
