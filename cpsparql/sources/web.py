"""HTTP, with the manners that public endpoints ask for. Credentials go to one host, and into no message."""

from __future__ import annotations

import base64
import logging
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from cpsparql.sources.secrets import Secrets, private_parameters
from cpsparql.sources.source import PLAN, UnansweredError
from cpsparql.theory.diagnostics import InputError, SourceError
from cpsparql.version import VERSION

RETRIES = 3
FIRST_PAUSE = 0.25  # seconds; it doubles
LONGEST_PAUSE = 120
_PASSING = {408, 429, 502, 503}
_REDIRECTS = 5
_HTTP_LOG = logging.getLogger("httpx")  # It names each address in full.


@dataclass(frozen=True)
class Credentials:
    user: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    digest: bool = False
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes


class _PassingFault(Exception):
    def __init__(self, cause: str, pause: float | None = None, broken: bool = False) -> None:
        self.cause, self.pause, self.broken = cause, pause, broken


class Client:
    def __init__(self, url: str, credentials: Credentials, timeout: float, contact: str | None = None) -> None:
        try:
            parsed = httpx.URL(url)
        except (httpx.InvalidURL, UnicodeError):
            parsed = httpx.URL()
        if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
            raise InputError("the address is not a valid http(s) URL", hint="percent-encode a password in it")
        self.url, self.timeout = parsed.copy_with(username=None, password=None), timeout
        user, password = credentials.user or parsed.username, credentials.password or parsed.password
        self._private = dict(credentials.headers)
        if credentials.token:
            self._private["Authorization"] = f"Bearer {credentials.token}"
        agent = f"cpsparql/{VERSION} (preference queries{f'; {contact}' if contact else ''}) httpx/{httpx.__version__}"
        if not all(re.fullmatch("([ -~]*[!-~])?", value) for value in (agent, *self._private.values())):
            raise InputError("a token, a contact or a header has a character that HTTP cannot carry")
        if not is_text(f"{user}{password}"):
            raise InputError("the user's name or the password is not UTF-8 text")
        kind = httpx.DigestAuth if credentials.digest else httpx.BasicAuth
        self._auth = kind(user, password) if user and not credentials.token else None
        basic = base64.b64encode(f"{user}:{password}".encode()).decode() if user else ""
        keys = private_parameters(parsed.query.decode())
        self._secrets = Secrets([basic, password, credentials.token or "", *credentials.headers.values(), *keys])
        self.scrubbed = self._secrets.hidden
        if keys:
            _HTTP_LOG.addFilter(self._secrets)
        self._home = self.url
        self._agent = agent
        self._connect()

    def _connect(self) -> None:
        self._http = httpx.Client(headers={"User-Agent": self._agent}, timeout=self.timeout)

    def __getstate__(self) -> dict[str, object]:
        """Another process makes its own connections."""
        return {name: value for name, value in vars(self).items() if name != "_http"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._connect()

    @property
    def name(self) -> str:
        return str(self.url.copy_with(query=None, fragment=None))

    def close(self) -> None:
        self._http.close()
        _HTTP_LOG.removeFilter(self._secrets)

    def excerpt(self, reply: Reply) -> str:
        text = self.scrubbed(reply.body[:100_000].decode("utf-8", "replace"))
        if "html" in reply.headers.get("content-type", "") or text.lstrip()[:1] == "<":
            text = re.sub(r"(?is)<(script|style)\b.{0,20000}?</\1>|<[^<>]*>", " ", text)
        return " ".join(text.split("SPARQL query:")[0].split())[:300]

    def send(self, accept: str, form: Mapping[str, Sequence[str]] | None, largest: int) -> Reply:
        """POST the form, or GET without one. Passing faults are retried; a lasting one is a SourceError."""
        if self._http.is_closed:
            hint = "use a ranking's labels, values and notes before its catalogue is closed"
            raise SourceError(f"the connection to {self.name} is closed", hint=hint)
        for attempt in range(RETRIES + 1):
            try:
                return self._follow(accept, form, largest)
            except (httpx.InvalidURL, ValueError):
                raise SourceError(f"{self.name} redirects to an invalid address") from None
            except _PassingFault as fault:
                cause, kind = self.scrubbed(fault.cause), UnansweredError if fault.broken else SourceError
                pause = FIRST_PAUSE * 2**attempt if fault.pause is None else fault.pause
            if pause > min(LONGEST_PAUSE, max(self.timeout, FIRST_PAUSE * 2**RETRIES)):
                raise SourceError(f"{self.name} {cause}, and asks for a wait of {pause:.0f} s", hint="try again then")
            if attempt < RETRIES:
                PLAN.info("# %s %s; trying again in %g s", self.name, cause, pause)
                time.sleep(pause)
        raise kind(f"{self.name} {cause}, on each of {RETRIES + 1} tries")

    def _follow(self, accept: str, form: Mapping[str, Sequence[str]] | None, largest: int) -> Reply:
        for _ in range(_REDIRECTS):
            reply = self._once(accept, form, largest)
            if reply.status in _PASSING:
                raise _PassingFault(f"answered {status_text(reply)}", _pause(reply.headers.get("retry-after")))
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                return reply
            target = self.url.join(reply.headers["location"]).copy_with(username=None, password=None)
            # A query says what a person likes, so it goes to no host but the one that they named.
            if form is not None and not self._is_home(target):
                place = self.scrubbed(str(target.copy_with(query=None)))
                raise SourceError(f"{self.name} redirects to {place}", hint="if you trust it, give that address")
            self.url = target
        raise SourceError(f"{self.name} redirects more than {_REDIRECTS} times")

    def _is_home(self, url: httpx.URL) -> bool:
        home = self._home
        upgraded = (home.scheme, home.port, url.scheme, url.port) == ("http", None, "https", None)
        return url.host == home.host and (upgraded or (url.scheme, url.port) == (home.scheme, home.port))

    def _once(self, accept: str, form: Mapping[str, Sequence[str]] | None, largest: int) -> Reply:
        private: dict[str, Any] = {"headers": {"Accept": accept}}
        if self._is_home(self.url):
            private = {"headers": {**self._private, "Accept": accept}, "auth": self._auth}
        deadline, body = time.monotonic() + self.timeout, bytearray()
        try:
            with self._http.stream("GET" if form is None else "POST", self.url, data=form, **private) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > largest:
                        raise SourceError(f"{self.name} sent more than {largest:,} bytes, which is the limit")
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
                return Reply(response.status_code, response.headers, bytes(body))
        except (httpx.ReadTimeout, httpx.WriteTimeout):
            raise UnansweredError(f"{self.name} took over {self.timeout:g} s", hint="raise `--timeout`") from None
        except (
            httpx.ConnectError,
            httpx.ConnectTimeout,
            httpx.ProxyError,
            httpx.UnsupportedProtocol,
        ) as error:
            if re.search("(?i)reset|timed out|temporary", str(error)):
                raise _PassingFault(f"cannot be reached ({error})") from None
            raise SourceError(f"cannot reach {self.name}: {self.scrubbed(str(error))}") from None
        except httpx.DecodingError:
            raise _PassingFault("sent an answer that cannot be unpacked", broken=True) from None
        except httpx.HTTPError as error:
            if isinstance(error.__context__, httpx.InvalidURL):  # httpx reads a redirect that it does not follow.
                raise error.__context__ from None
            cause = "cut its answer short" if body else "dropped the connection"
            raise _PassingFault(f"{cause} ({error or type(error).__name__})", broken=True) from None


def is_text(text: str) -> bool:
    """A command line can hold bytes that are not."""
    return not re.search("[\ud800-\udfff]", text)


def status_text(reply: Reply) -> str:
    return f"{reply.status} {httpx.codes.get_reason_phrase(reply.status)}".strip()


def _pause(header: str | None) -> float | None:
    """Retry-After is a number of seconds or a date."""
    if header is None or re.fullmatch(r"\s*[0-9]+(\.[0-9]+)?\s*", header):
        return float(header) if header else None
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
