"""A small web server on 127.0.0.1 that publishes documents, and stands between two SPARQL servers.

Before its first SERVICE call, Virtuoso probes the other server with a query that has a SERVICE of its own,
to a public address. The relay refuses such queries, so that no test server is ever asked to leave the machine.
"""

import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import httpx


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        relay, address = self.server, urlsplit(self.path)
        name, form = address.path[1:], parse_qsl(address.query)
        if name in relay.documents:
            return self.reply(200, "text/turtle", relay.documents[name].encode())
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        form += [("query", body)] if "sparql-query" in self.headers.get("content-type", "") else parse_qsl(body)
        if name not in relay.endpoints or re.search(r"(?i)\bservice\s*<", dict(form).get("query", "")):
            return self.reply(400, "text/plain", b"not relayed")
        parameters = {key: [value for other, value in form if other == key] for key, _ in form}
        answer = relay.client.post(relay.endpoints[name], data=parameters, headers={"accept": self.headers["accept"]})
        relay.answers.append(answer.content)
        return self.reply(answer.status_code, answer.headers.get("content-type", "text/plain"), answer.content)

    do_POST = do_GET

    def reply(self, status, media_type, body):
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Relay(ThreadingHTTPServer):
    def __init__(self, client):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.client, self.documents, self.endpoints, self.answers = client, {}, {}, []

    def publish(self, turtle):
        name = f"graph{len(self.documents)}.ttl"
        self.documents[name] = turtle
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def to(self, server):
        name = type(server).__name__
        self.endpoints[name] = server.url
        return f"http://127.0.0.1:{self.server_port}/{name}"


@contextmanager
def relaying():
    with httpx.Client(timeout=60) as client, Relay(client) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
