"""Keep credentials out of messages and logs."""

from __future__ import annotations

import html
import json
import logging
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus, unquote_plus

_PRIVATE = re.compile("(?i)key|token|secret|pass|pwd|auth|sig|credential")


def private_parameters(query: str) -> list[str]:
    """The values in a URL's query that look like credentials, as they are written and as they are meant."""
    pairs = (pair.partition("=") for pair in query.split("&"))
    values = [value for name, _, value in pairs if value and _PRIVATE.search(unquote_plus(name))]
    return [*values, *map(unquote_plus, values)]


class Secrets:
    """Also a filter for a logger."""

    def __init__(self, secrets: Iterable[str]) -> None:
        # A server may echo what it was sent, escaped for a page, for JSON or for an address.
        spellings = {
            spelling
            for s in filter(None, secrets)
            for spelling in (s, html.escape(s), json.dumps(s)[1:-1], quote(s), quote(s, safe=""), quote_plus(s))
        }
        self._spellings = sorted(spellings, key=len, reverse=True)

    def hidden(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, "***")
        return text

    def filter(self, record: logging.LogRecord) -> bool:
        if (hidden := self.hidden(record.getMessage())) != record.getMessage():
            record.msg, record.args = hidden, ()
        return True
