"""What a worker sends back, and what a failure looks like to a client."""

from __future__ import annotations

from typing import NamedTuple

from cpsparql.theory.diagnostics import CpsparqlError, LimitError, RejectedError
from cpsparql.web.messages import Message, Place, Problem


class Reply(NamedTuple):
    body: bytes
    media_type: str = "application/json"
    status: int = 200

    @classmethod
    def of(cls, message: Message, status: int = 200) -> Reply:
        return cls(message.model_dump_json().encode(), status=status)


class RefusedError(CpsparqlError):
    """A failure with an HTTP status of its own."""

    def __init__(self, status: int, reason: str, hint: str = "") -> None:
        super().__init__(reason, hint=hint)
        self.status = status


def _sendable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


def problem_of(error: CpsparqlError) -> Problem:
    found = error.diagnostic
    places = [Place(name=s.name, start=s.start, end=s.end, line=s.line, column=s.column) for s in found.spans]
    rejected = isinstance(error, RejectedError)
    return Problem(reason=_sendable(found.reason), hint=_sendable(found.hint), places=places, rejected=rejected)


def failure(error: CpsparqlError, as_text: bool) -> Reply:
    """SPARQL clients show the body as it is, so they get what the command line would print."""
    status = error.status if isinstance(error, RefusedError) else 422 if isinstance(error, LimitError) else 400
    if as_text:
        return Reply(_sendable(f"{error}\n").encode(), "text/plain", status)
    return Reply.of(problem_of(error), status)
