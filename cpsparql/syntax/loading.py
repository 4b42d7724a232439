"""From a file or a text to a theory, and other requirements for it."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

from cpsparql.syntax.fragments import read_pattern
from cpsparql.syntax.prefs_reader import read_prefs
from cpsparql.syntax.rdf_terms import FORMATS
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, Span, did_you_mean
from cpsparql.theory.model import Theory
from cpsparql.theory.patterns import Pattern
from cpsparql.theory.validate import validate


def parse(text: str, format: str = "prefs", name: str = "<theory>") -> Theory:
    """Read a theory from text. `format` is `prefs`, or the file extension of an RDF syntax such as `ttl`."""
    limits.require(len(text), limits.THEORY_BYTES, "characters in a theory")
    text = tidy(text, name)
    if format == "prefs":
        return read_prefs(text, name)
    if format not in FORMATS:
        raise InputError(f"unknown format `{format}`", hint=did_you_mean(format, ["prefs", *FORMATS]))
    from cpsparql.syntax.turtle_reader import read_rdf

    return read_rdf(text, name, FORMATS[format])


def tidy(text: str, name: str) -> str:
    """Text without a byte-order mark, with one kind of line end."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        place = Span(name, text, error.start, error.end)
        raise InputError("this is not UTF-8 text", place, hint="save the file as UTF-8") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def decode(content: bytes) -> str:
    """A bad byte is kept, so that `tidy` can point at it."""
    return content.decode("utf-8", "surrogateescape")


def refuse_url(path: str | os.PathLike[str]) -> None:
    """The message does not quote it, as it may hold a password. A Path has only one of its two slashes."""
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+:[/\\]", str(path)) and not os.path.exists(path):
        hint = "download the file first; the URL of a SPARQL endpoint goes after `--endpoint`"
        raise InputError("expected the path of a file or a folder, and not a URL", hint=hint)


def read_text(path: str | os.PathLike[str]) -> str:
    refuse_url(path)
    try:
        with open(path, "rb") as file:
            content = file.read(limits.THEORY_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    limits.require(len(content), limits.THEORY_BYTES, f"bytes in {path}")
    return tidy(decode(content), str(path))


def format_of(name: str) -> str:
    extension = Path(name).suffix[1:].lower()
    return extension if extension in FORMATS else "prefs"


def load_file(path: str | os.PathLike[str]) -> Theory:
    return parse(read_text(path), format_of(str(path)), str(path))


def with_pattern(theory: Theory, pattern: Pattern, span: Span) -> Theory:
    return validate(replace(theory, requirements=replace(theory.requirements, pattern=pattern, span=span)))


def with_where(theory: Theory, where: str | None) -> Theory:
    """The theory with `where` in place of its own requirements."""
    if where is None:
        return theory
    span = Span.whole("--where", tidy(where, "--where"))
    return with_pattern(theory, read_pattern(span, dict(theory.prefixes)), span)
