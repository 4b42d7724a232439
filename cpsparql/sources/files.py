"""Read RDF files into Oxigraph."""

from __future__ import annotations

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from pyoxigraph import RdfFormat, Store

from cpsparql.syntax.loading import refuse_url
from cpsparql.syntax.rdf_terms import FORMATS, parse_fault, whole_only
from cpsparql.theory.diagnostics import SourceError, did_you_mean, listing

_BUFFER = 1 << 20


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


@contextmanager
def opened(path: Path, progress: Callable[[int], None] | None = None) -> Iterator[IO[bytes]]:
    """The file's RDF bytes. Whatever goes wrong while they are read becomes a SourceError."""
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
            yield whole_only(stream, syntax)
    except SyntaxError as error:
        reason, hint = parse_fault(error)
        place = f":{error.lineno}:{error.offset}" if error.lineno else ""
        raise SourceError(f"{path}{place}: {reason}", hint=hint) from None
    except (OSError, EOFError, zlib.error) as error:
        raise SourceError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def read_into(store: Store, path: Path) -> None:
    with opened(path) as stream:
        store.bulk_load(stream, format_of(path), base_iri=path.resolve().as_uri())
