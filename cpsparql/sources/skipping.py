"""Leave out what is invalid in a dump, and count it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO

from pyoxigraph import Quad, RdfFormat, parse, serialize

from cpsparql.syntax.rdf_terms import parse_fault
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import abridged, counted, printable

BY_LINE = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
_SHOWN = 3
_BYTES_AT_ONCE = 1 << 15
_QUADS_AT_ONCE = 64


class SkippedWarning(UserWarning):
    """`count` lines or triples of the file at `path` were invalid. `faults` describes the first few."""

    def __init__(self, path: Path, unit: str) -> None:
        super().__init__(path, unit)
        self.path, self.unit, self.count = path, unit, 0
        self.faults: list[str] = []

    def add(self, place: str, error: SyntaxError) -> None:
        self.count += 1
        if self.count <= _SHOWN:
            self.faults.append(printable(f"{place}: {parse_fault(error)[0]}"))

    def __str__(self) -> str:
        faults = abridged(self.faults, _SHOWN, self.count)
        return f"skipped {counted(self.count, 'invalid ' + self.unit)} of {self.path}: {'; '.join(faults)}"


OnSkipped = Callable[[SkippedWarning], None] | None  # Without one, nothing is skipped.


def _fault(content: bytes, syntax: RdfFormat) -> SyntaxError | None:
    try:
        deque(parse(content, syntax), maxlen=0)
    except SyntaxError as error:
        return error
    return None


def valid_lines(stream: IO[bytes], syntax: RdfFormat, skipped: SkippedWarning) -> Iterator[bytes]:
    """Oxigraph's own recovery may lose the lines after a bad one, or keep a part of it."""
    number = 0
    while block := stream.read(_BYTES_AT_ONCE):
        block += (rest := stream.readline(limits.TERM_BYTES + 1))
        limits.require(len(rest), limits.TERM_BYTES, f"bytes in one line of {skipped.path}")
        if not _fault(block, syntax):
            number += block.count(b"\n")
            yield block
            continue
        kept = []
        for line in block.splitlines(keepends=True):
            number += 1
            if not (error := _fault(line, syntax)):
                kept.append(line)
            elif line.rstrip(b" \t").endswith((b"\n", b"\r", b".")):
                skipped.add(f"line {number}", error)
            else:
                raise SyntaxError("the file is cut short", (None, number, len(line), None))
        yield b"".join(kept)


def valid_quads(quads: Iterable[Quad], skipped: SkippedWarning) -> Iterator[Quad]:
    """Of those from a lenient parser. A statement has many lines and triples, and only the invalid triples go."""

    def fault(some: list[Quad]) -> SyntaxError | None:
        return _fault(serialize(some, format=RdfFormat.N_QUADS) or b"", RdfFormat.N_QUADS)

    rest = iter(quads)
    while some := list(islice(rest, _QUADS_AT_ONCE)):
        if not fault(some):
            yield from some
            continue
        for quad in some:
            if error := fault([quad]):
                skipped.add(str(quad)[:300], error)
            else:
                yield quad
