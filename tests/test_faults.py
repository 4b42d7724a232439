"""Whatever goes wrong between us and a real server, the answer is whole, or an error names the cause."""

import base64
import html
import json
import logging
import time
import traceback
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from urllib.parse import quote

import pytest
from SPARQLWrapper import SPARQLWrapper

import cpsparql
from cpsparql.sources import web
from tests import generate, servers
from tests.proxy import Response, gzipped, proxying
from tests.support import cli, pairs

ITEMS, TURTLE = generate.catalogue(seed=2, size=40)
ORACLE = generate.accepted(0, ITEMS)
THEORY = cpsparql.parse(ORACLE.theory.text)
PAGE = b"<!DOCTYPE html><html><style>p {}</style><body><h1>Down for maintenance</h1></body></html>"
SECRET = "s3cr&t/+<x>"


def with_rows(change):
    def fault(response):
        document = json.loads(response.body)
        document["results"]["bindings"] = change(document["results"]["bindings"])
        return replace(response, body=json.dumps(document).encode())

    return fault


def wrong_scores(rows):
    return [row | {"score": row["score"] | {"value": "1" + row["score"]["value"]}} for row in rows]


# Each with the words that name it.
PASSING = {
    "429 Too Many Requests": lambda _: Response(429),
    "503 Service Unavailable": lambda _: Response(503, PAGE, {"content-type": "text/html"}),
    "502 Bad Gateway": lambda _: Response(502),
    "dropped the connection": lambda _: None,
    "cut its answer short": lambda response: replace(response, sent=len(response.body) // 2),
    "cannot be unpacked": lambda response: replace(gzipped(response), body=b"not gzip"),
}
FINAL = {
    "500 Internal Server Error: SR353": lambda _: Response(500, b"SR353: Sorted TOP clause\n\nSPARQL query:\nSELECT"),
    "504 Gateway Timeout": lambda _: Response(504),
    "TimeoutException": lambda response: replace(response, body=response.body + b"java.util.TimeoutException"),
    "sent a broken result": lambda response: replace(response, body=response.body[:-20]),
    "an HTML page in place of SPARQL results: Down for maintenance": lambda _: Response(200, PAGE),
    "something else in place of SPARQL results": lambda _: Response(200, b"item,score\r\n"),
    "the result is partial": lambda response: replace(response, headers=response.headers | {"x-sql-state": "S1TAT"}),
}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(web, "FIRST_PAUSE", 0.001)


@pytest.fixture(scope="module")
def graph(oxigraph):
    return oxigraph.load(TURTLE)


@pytest.fixture
def proxy(oxigraph, graph):
    with proxying(f"{oxigraph.url}?default-graph-uri={graph}") as proxy:
        yield proxy


@pytest.fixture
def prefs(tmp_path):
    (tmp_path / "theory.prefs").write_text(ORACLE.theory.text)
    return tmp_path / "theory.prefs"


def rank(endpoint, limit=10, **options):
    with cpsparql.connect(endpoint, **options) as catalogue:
        ranking = catalogue.rank(THEORY, limit, closed=ORACLE.closed)
        assert pairs(ranking) == ORACLE.ranking[:limit] != []
        return ranking.plan


def is_ranking(request):
    return request.is_ranking


def test_requests_are_posted_on_one_connection_and_say_who_asks(proxy):
    proxy.spoil(gzipped)
    rank(proxy.url, contact="me@example.org")
    assert {(request.method, request.port) for request in proxy.requests} == {("POST", proxy.requests[0].port)}
    headers = proxy.requests[-1].headers
    assert "gzip" in headers["accept-encoding"] and "authorization" not in headers
    assert headers["user-agent"].startswith(f"cpsparql/{cpsparql.__version__} (preference queries; me@example.org)")


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried(proxy, fault):
    spoilt = proxy.spoil(PASSING[fault], times=web.RETRIES, when=is_ranking)
    assert "fetch the values" not in rank(proxy.url)
    assert [request.query for request in proxy.requests].count(spoilt[0].query) == web.RETRIES + 1


@pytest.mark.parametrize("fault", FINAL)
def test_a_final_fault_is_not_retried_and_another_plan_answers(proxy, fault):
    spoilt = proxy.spoil(FINAL[fault], when=is_ranking)
    plan = rank(proxy.url)
    assert plan.startswith("fetch the values") and fault in plan
    assert len(spoilt) == 1


@pytest.mark.parametrize("fault", PASSING | FINAL)
@pytest.mark.parametrize("after", [0, 2])
def test_a_lasting_fault_is_an_error_with_its_cause(proxy, prefs, fault, after):
    spoilt = proxy.spoil((PASSING | FINAL)[fault], when=lambda _: len(proxy.requests) > after)
    result = cli("query", prefs, "--endpoint", proxy.url)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"error: {proxy.url} ") and fault in result.stderr
    assert len(spoilt) <= 2 * (web.RETRIES + 1 if fault in PASSING else 1)


@pytest.mark.parametrize("change", [wrong_scores, lambda rows: rows[::-1], lambda rows: [rows[0], *rows[:-1]]])
def test_a_ranking_that_does_not_follow_from_the_data_is_not_passed_on(proxy, change):
    proxy.spoil(with_rows(change), when=is_ranking)
    assert "because the endpoint's" in rank(proxy.url)


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_retry_after_is_obeyed(proxy, form):
    def busy(_):
        date = format_datetime(datetime.now(UTC) + timedelta(seconds=2), usegmt=True)
        return Response(429, headers={"retry-after": "1" if form == "seconds" else date})

    proxy.spoil(busy, times=1)
    rank(proxy.url)
    assert proxy.requests[1].time - proxy.requests[0].time >= 1


def test_a_long_wait_is_left_to_the_user(proxy):
    proxy.spoil(lambda _: Response(429, headers={"retry-after": "3600"}), when=is_ranking)
    with pytest.raises(cpsparql.SourceError, match="429 Too Many Requests, and asks for a wait of 3600 s"):
        rank(proxy.url)
    assert list(map(is_ranking, proxy.requests)).index(True) == len(proxy.requests) - 1


@pytest.mark.parametrize("header", ["soon", "", "-1", "Mon, 99 Jan 99999999999 00:00:00 GMT"])
def test_a_senseless_retry_after_is_ignored(proxy, header):
    spoilt = proxy.spoil(lambda _: Response(503, headers={"retry-after": header}), times=1)
    rank(proxy.url)
    assert proxy.requests[1].query == spoilt[0].query


def test_our_own_time_limit(proxy):
    proxy.spoil(lambda response: time.sleep(1.5) or response, when=is_ranking)
    assert "took over 1 s" in rank(proxy.url, timeout=1)


@pytest.mark.parametrize("cap", [7, 10, 39, 40])
@pytest.mark.parametrize("limit", [10, 30, None])
def test_a_silent_row_cap(proxy, cap, limit):
    proxy.spoil(with_rows(lambda rows: rows[:cap]))
    rank(proxy.url, limit)


def test_a_piped_query_that_is_cut_silently_is_an_error(proxy):
    proxy.spoil(with_rows(lambda rows: rows[:7]))
    result = cli("query", "--endpoint", proxy.url, input=cpsparql.to_sparql(THEORY, 30))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cut the result at 7 of 30 rows" in result.stderr


def test_pages_that_do_not_add_up_are_an_error(proxy):
    proxy.answer = lambda request: with_rows(lambda rows: rows[">=" in request.query : 7])(proxy.forward(request))
    with pytest.raises(cpsparql.SourceError, match="counted 40 rows and sent"):
        rank(proxy.url, None)


def test_a_server_that_is_not_there(prefs):
    result = cli("query", prefs, "--endpoint", f"http://127.0.0.1:{servers.free_port()}/sparql")
    assert result.exit_code == 2 and result.stderr.startswith("error: cannot reach http://127.0.0.1:")


def wrapped(url):
    wrapper = SPARQLWrapper(url)
    wrapper.setCredentials("ann", SECRET)
    return wrapper


BASIC = base64.b64encode(f"ann:{SECRET}".encode()).decode()
ESCAPED = quote(SECRET, safe="")
# From a URL to the arguments of `connect`; and how the server sees the secret.
CREDENTIALS = {
    "basic": (lambda url: {"endpoint": url, "auth": ("ann", SECRET)}, f"Basic {BASIC}"),
    "bearer": (lambda url: {"endpoint": url, "token": SECRET}, f"Bearer {SECRET}"),
    "in the address": (lambda url: {"endpoint": url.replace("//", f"//ann:{ESCAPED}@")}, f"Basic {BASIC}"),
    "as a parameter": (lambda url: {"endpoint": f"{url}?apikey={ESCAPED}"}, ESCAPED),
    "SPARQLWrapper": (lambda url: {"endpoint": wrapped(url)}, f"Basic {BASIC}"),
}


def seen(request):
    return f"{request.path} {request.headers}"


def assert_hidden(text):
    assert "s3cr" not in text and BASIC not in text


@pytest.mark.parametrize("kind", CREDENTIALS)
def test_credentials_reach_the_endpoint_and_no_log(proxy, kind, caplog):
    options, sent = CREDENTIALS[kind]
    proxy.spoil(PASSING["dropped the connection"], times=1)
    with caplog.at_level(logging.DEBUG):
        rank(**options(proxy.url))
    assert all(sent in seen(request) for request in proxy.requests)
    assert "# Plan" in caplog.text
    assert_hidden(caplog.text)


@pytest.mark.parametrize("kind", CREDENTIALS)
@pytest.mark.parametrize(("status", "start"), [(500, ""), (401, ""), (200, "{"), (200, "<html>")])
def test_an_error_hides_the_credentials_that_a_server_echoes(proxy, kind, status, start):
    options, sent = CREDENTIALS[kind]
    echo = f"{start} {sent} {SECRET} {html.escape(SECRET)} {json.dumps(SECRET)} {ESCAPED}"
    proxy.answer = lambda _: Response(status, echo.encode())
    with pytest.raises(cpsparql.SourceError) as caught:
        rank(**options(proxy.url))
    assert_hidden("".join(traceback.format_exception(caught.value)))


@pytest.mark.parametrize("kind", CREDENTIALS)
def test_neither_credentials_nor_queries_follow_a_redirect_to_another_server(proxy, kind):
    with proxying() as other:
        proxy.answer = lambda request: Response(307, headers={"location": other.url + request.path[7:]})
        with pytest.raises(cpsparql.SourceError, match=f"redirects to {other.url}") as caught:
            rank(**CREDENTIALS[kind][0](proxy.url))
    assert other.requests == []
    assert_hidden(str(caught.value))


def test_a_redirect_on_the_same_server_is_followed_but_not_for_ever(proxy):
    moved = Response(301, headers={"location": "/moved"})
    proxy.spoil(lambda _: moved, when=lambda request: request.path != "/moved")
    rank(proxy.url, token=SECRET)
    assert SECRET in seen(proxy.requests[-1])
    proxy.answer = lambda _: moved
    with pytest.raises(cpsparql.SourceError, match="redirects more than"):
        rank(proxy.url)


@pytest.mark.parametrize("location", ["http://[", "ftp://127.0.0.1/", "http://127.0.0.1:port/", "mailto:x"])
def test_a_redirect_to_nowhere(proxy, location):
    proxy.answer = lambda _: Response(302, headers={"location": location})
    with pytest.raises(cpsparql.SourceError, match="redirects to"):
        rank(proxy.url)


@pytest.mark.parametrize(("option", "value"), [("--auth", f"ann:{SECRET}"), ("--token", SECRET)])
def test_the_command_line_reads_credentials_from_a_file_and_prints_none(proxy, prefs, tmp_path, option, value):
    (tmp_path / "secret").write_text(value + "\n")
    sent = CREDENTIALS["basic" if option == "--auth" else "bearer"][1]
    proxy.spoil(lambda _: Response(401), when=lambda request: request.headers.get("authorization") != sent)
    result = cli("query", prefs, "--endpoint", proxy.url, option, f"@{tmp_path / 'secret'}", "--plan")
    assert result.exit_code == 0
    assert_hidden(result.output)
    refused = cli("query", prefs, "--endpoint", proxy.url)
    assert refused.exit_code == 2 and "401 Unauthorized\nhint: check `--auth` or `--token`" in refused.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["--token", "s3cr\nt"],
        ["--token", "s3cr\udcfft"],
        ["--token", "s3crt "],
        ["--auth", "s3cr"],
        ["--auth", "ann:s3cr\udcfft"],
        ["--auth", "ann:s3cr", "--token", "s3cr"],
        ["--timeout", "nan"],
        ["--graph", "\udcff"],
        ["--endpoint", "http://ann:s3cr/t@127.0.0.1/"],
        ["--endpoint", "http://127.0.0.1:99999/?key=s3cr"],
        ["--endpoint", "http://127.0.0.1:1/\udcff"],
        ["--endpoint", "ann:s3cr@127.0.0.1"],
    ],
)
def test_bad_options_are_refused_before_anything_is_sent(proxy, prefs, arguments):
    result = cli("query", prefs, "--endpoint", proxy.url, *arguments)
    assert result.exit_code == 2 and proxy.requests == []
    assert_hidden(result.output)
