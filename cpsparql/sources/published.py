"""A theory that is published on the Web."""

from __future__ import annotations

from contextlib import closing

from cpsparql.sources.web import Client, Credentials, status_text
from cpsparql.syntax.loading import decode, format_of, parse
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, SourceError
from cpsparql.theory.model import Theory

_TIMEOUT = 30


def load_url(url: str, allow_service: bool) -> Theory:
    with closing(Client(url, Credentials(), _TIMEOUT)) as client:
        name, path = client.name, client.url.path
        reply = client.send("text/turtle, text/plain;q=0.9, */*;q=0.1", None, limits.THEORY_BYTES)
    if reply.status != 200:
        raise SourceError(f"{name} answered {status_text(reply)}")
    media_type = reply.headers.get("content-type", "")
    if reply.body.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
        raise SourceError(f"{name} is a web page, not a theory", hint="give the address of the raw file")
    is_turtle = "turtle" in media_type and not path.lower().endswith(".prefs")
    theory = parse(decode(reply.body), "ttl" if is_turtle and format_of(path) == "prefs" else format_of(path), name)
    for pattern, span in theory.patterns():
        if pattern.services and not allow_service:
            raise InputError(
                "this theory is from the Web, and its SERVICE clause would contact another host",
                span,
                hint="if you trust it, add `--allow-service`, or `allow_service=True`",
            )
    return theory
