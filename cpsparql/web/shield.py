"""What every request passes first: who it is for, who sent it, and its size."""

from __future__ import annotations

import asyncio
import ipaddress
import re
from collections.abc import Collection

from fastapi import Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cpsparql.theory.diagnostics import CpsparqlError
from cpsparql.web import limits
from cpsparql.web.replies import RefusedError, Reply, failure

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]*)?")
_POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'"
_HEADERS = [
    (b"content-security-policy", f"{_POLICY}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'".encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-cache"),
]


def response(reply: Reply) -> Response:
    return Response(reply.body, reply.status, media_type=reply.media_type)


def refusal(error: CpsparqlError, scope: Scope) -> Response:
    return response(failure(error, as_text=not scope["path"].startswith("/api/")))


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


class Shield:
    def __init__(self, app: ASGIApp, hosts: Collection[str], any_address: bool) -> None:
        """A hostile site can point a name of its own at this machine, but not an address."""
        self._app, self._hosts, self._any_address = app, {host.lower() for host in hosts}, any_address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            await send({**message, "headers": [*message["headers"], *_HEADERS]} if "headers" in message else message)

        try:
            self._check(scope, Headers(scope=scope))
            unread = [await _body(scope, receive)]
        except RefusedError as error:
            return await refusal(error, scope)(scope, receive, send_with_headers)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send_with_headers)

    def _check(self, scope: Scope, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        name = (match[1] or match[2]) if (match := _HOST.fullmatch(host)) else ""
        if name not in self._hosts and not (self._any_address and _is_address(name)):
            raise RefusedError(403, "this server does not go by that name", "start it with `--allow-host NAME`")
        # Another site could not read the answer, but it could set the server to work, and time it.
        if site := headers.get("sec-fetch-site"):
            foreign = site not in ("same-origin", "none")
        else:
            foreign = "origin" in headers and headers["origin"].lower().partition("://")[2] != host
        if foreign and (scope["method"], scope["path"]) != ("GET", "/"):  # A shared link is followed from anywhere.
            raise RefusedError(403, "requests from the pages of other sites are refused")


async def _body(scope: Scope, receive: Receive) -> Message:
    body, room = bytearray(), limits.REQUEST_BYTES - len(scope["query_string"])
    try:
        async with asyncio.timeout(limits.UPLOAD_SECONDS):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                if len(body) > room:
                    raise RefusedError(
                        413, f"more than {limits.REQUEST_BYTES:,} bytes in a request, which is the limit"
                    )
                if not message.get("more_body"):
                    return {"type": "http.request", "body": bytes(body)}
    except TimeoutError:
        raise RefusedError(408, f"the request took more than {limits.UPLOAD_SECONDS:g} s to arrive") from None
    raise RefusedError(400, "the request was cut short")
