"""Listen, serve, and stop."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress

import uvicorn

from cpsparql.sources.source import Source
from cpsparql.syntax.drafts import Draft
from cpsparql.theory.diagnostics import CpsparqlError
from cpsparql.web import limits
from cpsparql.web.app import create
from cpsparql.web.messages import Start
from cpsparql.web.pool import Pool
from cpsparql.web.shield import LOOPBACK, Shield
from cpsparql.web.starters import starter_for
from cpsparql.web.worker import Settings


class _Server(uvicorn.Server):
    pool: Pool

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Requests that are running are told so, and not waited for."""
        self.pool.close()
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError, ValueError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise CpsparqlError(
            f"cannot listen on {host}, port {port}: {reason}", hint="see `--port` and `--host`"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or else each answer's body waits 40 ms.
    return listener


def serve(
    source: Source,
    start: Start,
    settings: Settings,
    address: tuple[str, int],
    hosts: Sequence[str],
    ready: Callable[[str, bool], None],
) -> None:
    """Until Ctrl-C. `ready` is told the URL, and whether other machines can reach it."""
    Draft("")  # Builds the parser once, for all forks.
    starter = starter_for(source, settings)  # first, so that no worker holds the port
    with listen(*address) as listener, suppress(KeyboardInterrupt):
        bound, port = listener.getsockname()[:2]
        public = not ipaddress.ip_address(bound).is_loopback
        pool = Pool(starter, settings.seconds)
        config = uvicorn.Config(
            Shield(create(pool, start), [*LOOPBACK, address[0], *hosts], any_address=public),
            interface="asgi3",
            http="h11",
            ws="none",
            lifespan="off",
            log_level="error",
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=1,
            h11_max_incomplete_event_size=2 * limits.REQUEST_BYTES,
        )
        server = _Server(config)
        server.pool = pool
        name = "localhost" if ipaddress.ip_address(bound).is_unspecified else f"[{bound}]" if ":" in bound else bound
        ready(f"http://{name}:{port}/", public)
        server.run([listener])
