"""IRIs and prefixed names, resolved and checked."""

from __future__ import annotations

import re
from collections.abc import Mapping

from pyoxigraph import NamedNode

from cpsparql.theory.diagnostics import InputError, Span, did_you_mean
from cpsparql.theory.terms import Iri, unescape

_LOCAL_ESCAPE = re.compile(r"\\([_~.!$&'()*+,;=/?#@%-])")


def checked_iri(text: str, span: Span | None) -> Iri:
    try:
        return Iri(NamedNode(text).value)
    except ValueError as error:
        hint = "percent-encode the character, as in %25 for `%`" if ":" in text else "write the IRI in full"
        raise InputError(f"<{text}> is not a valid IRI: {error}", span, hint=hint) from None


def unescaped(text: str, span: Span) -> str:
    try:
        return unescape(text)
    except ValueError as error:
        raise InputError(str(error), span, hint="write a backslash as `\\\\`") from None


def unquoted(token: str, span: Span) -> str:
    width = 3 if token[:3] in ('"""', "'''") else 1
    return unescaped(token[width:-width], span)


def resolve(token: str, prefixes: Mapping[str, str], span: Span) -> Iri:
    """The IRI that `<…>` or `prefix:name` stands for."""
    if token.startswith("<"):
        return checked_iri(unescaped(token[1:-1], span), span)
    prefix, _, local = token.partition(":")
    if prefix not in prefixes:
        hint = did_you_mean(
            f"{prefix}:", (f"{known}:" for known in prefixes), f"declare it: prefix {prefix}: <http://…>"
        )
        if local.startswith("//"):
            hint = "a full IRI goes in angle brackets: <…>"
        raise InputError(f"unknown prefix `{prefix}:`", span.at(span.start, span.start + len(prefix) + 1), hint=hint)
    return checked_iri(prefixes[prefix] + _LOCAL_ESCAPE.sub(r"\1", local), span)
