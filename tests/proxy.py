"""A web server on 127.0.0.1 that passes requests on to a real SPARQL server, and spoils the answers on demand."""

import gzip
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import httpx


@dataclass(frozen=True)
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    sent: int | None = None  # The connection closes after this many bytes of the body.


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict
    form: dict
    port: int
    time: float

    @property
    def query(self):
        return self.form.get("query", [""])[0]

    @property
    def is_ranking(self):
        return "ORDER BY DESC(?score)" in self.query

    def asking(self, **form):
        return replace(self, form=self.form | form)


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        proxy, headers = self.server, {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0))).decode()
        is_query = "sparql-query" in headers.get("content-type", "")
        form = parse_qs(urlsplit(self.path).query) | ({"query": [body]} if is_query else parse_qs(body))
        request = Request(self.command, self.path, headers, form, self.client_address[1], time.monotonic())
        proxy.requests.append(request)
        response = proxy.answer(request)
        self.close_connection = response is None or response.sent is not None
        with suppress(OSError):  # The client may have given up.
            if response is None:
                return self.connection.shutdown(socket.SHUT_RDWR)
            self.send_response_only(response.status)
            for name, value in ({"content-length": len(response.body)} | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.body[: response.sent])
        return None

    do_GET = do_POST


class Proxy(ThreadingHTTPServer):
    """`answer` takes a request, and gives a response, or None to drop the connection. At first it is `forward`."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.url = f"http://127.0.0.1:{self.server_port}/sparql"
        self.upstream, self.requests, self.answer, self.http = upstream, [], self.forward, httpx.Client(timeout=60)

    def forward(self, request):
        reply = self.http.post(self.upstream, data=request.form, headers={"accept": request.headers["accept"]})
        kept = {k: v for k, v in reply.headers.items() if k in ("server", "content-type") or k.startswith("x-")}
        return Response(reply.status_code, reply.content, kept)

    def spoil(self, fault, times=None, when=lambda request: True):
        """Let `fault` turn the right response into another, for the first `times` requests that `when` picks."""
        spoilt = []

        def answer(request):
            if not when(request) or len(spoilt) == times:
                return self.forward(request)
            spoilt.append(request)
            return fault(self.forward(request))

        self.answer = answer
        return spoilt


def gzipped(response):
    return replace(response, body=gzip.compress(response.body), headers=response.headers | {"content-encoding": "gzip"})


@contextmanager
def proxying(upstream=None):
    with Proxy(upstream) as proxy, proxy.http:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
