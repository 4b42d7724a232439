"""Theories that are read from a URL."""

import pytest

import cpsparql
from cpsparql.theory import limits
from tests.proxy import Response, proxying
from tests.support import EX, EXAMPLES, cli, pairs

GIORGIO = cpsparql.load(EXAMPLES / "giorgio.prefs")
PREFS, TURTLE = (EXAMPLES / "giorgio.prefs").read_bytes(), cpsparql.to_turtle(GIORGIO).encode()
# Each place where a theory has a pattern.
WITH_SERVICE = [
    "rank ?item where { SERVICE <URL> { ?item ex:p ?any } } let v = has ex:p prefer v: yes > no",
    "rank ?item where { ?item ex:p ?any } let v = has { service silent <URL> { ?item ex:p ex:a } } prefer v: yes > no",
    "rank ?item where { ?item ex:p ?any } let v = { SERVICE<URL>{ ?item ex:p ?value } } prefer v: ex:a > ex:b",
    "rank ?item where { ?item ex:p ?any FILTER EXISTS { SERVICE <URL> { ?item ex:p ex:a } } } then by highest ex:p",
]


@pytest.fixture
def site():
    with proxying() as site:
        yield site


def publish(site, name, body, media_type="text/plain", status=200):
    site.answer = lambda _: Response(status, body, {"content-type": media_type})
    return site.url.replace("sparql", name)


@pytest.mark.parametrize(
    ("name", "body", "media_type"),
    [
        ("giorgio.prefs", PREFS, "text/plain"),
        ("giorgio.prefs?raw=1#top", b"\xef\xbb\xbf" + PREFS, "text/turtle"),
        ("giorgio.ttl", TURTLE, "application/octet-stream"),
        ("giorgio", TURTLE, "text/turtle; charset=utf-8"),
        ("giorgio", PREFS, "text/plain"),
    ],
    ids=range(5),
)
def test_the_extension_or_else_the_media_type_gives_the_format(site, name, body, media_type):
    books, theory = cpsparql.connect(EXAMPLES / "books.ttl"), cpsparql.load(publish(site, name, body, media_type))
    assert pairs(books.rank(theory)) == pairs(books.rank(GIORGIO)) != []


def test_each_command_takes_a_url(site):
    url = publish(site, "giorgio.prefs", PREFS)
    for command, *options in ["check"], ["compile"], ["query", "--data", EXAMPLES / "books.ttl"]:
        result = cli(command, url, *options)
        assert result.exit_code == 0
        assert result.stdout == cli(command, EXAMPLES / "giorgio.prefs", *options).stdout


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"", 404, "giorgio.prefs answered 404 Not Found"),
        (b"\n<!DOCTYPE html><html></html>", 200, "is a web page, not a theory"),
        (b"prefer \xff", 200, "giorgio.prefs:1:8: this is not UTF-8 text"),
        (b"let v = ", 200, "giorgio.prefs:1:"),
        (b" " * (limits.THEORY_BYTES + 1), 200, "which is the limit"),
    ],
    ids=range(5),
)
def test_what_is_no_theory_is_an_error(site, body, status, message):
    result = cli("check", publish(site, "giorgio.prefs", body, status=status))
    assert result.exit_code == 2 and message in result.stderr


def test_a_redirect_is_followed_without_the_credentials(site):
    with proxying() as other:
        moved = Response(302, headers={"location": publish(other, "profiles/7", PREFS)})
        site.answer = lambda _: moved
        theory = cpsparql.load(site.url.replace("//", "//ann:secret@"))
    assert cpsparql.to_sparql(theory) == cpsparql.to_sparql(GIORGIO)
    assert "authorization" in site.requests[0].headers and "authorization" not in other.requests[0].headers


@pytest.mark.parametrize("text", WITH_SERVICE)
@pytest.mark.parametrize("name", ["theory.prefs", "theory.ttl"])
def test_service_needs_leave(site, oxigraph, tmp_path, text, name):
    data = tmp_path / "data.ttl"
    data.write_text(f"{EX} ex:first ex:p ex:b . ex:second ex:p ex:a .")
    with proxying(f"{oxigraph.url}?default-graph-uri={oxigraph.load(data)}") as other:
        text = EX + text.replace("URL", other.url)
        url = publish(site, name, (cpsparql.to_turtle(cpsparql.parse(text)) if "ttl" in name else text).encode())
        for command, *options in ["check", "--data", data], ["compile"], ["query", "--data", data]:
            refused = cli(command, url, *options)
            assert refused.exit_code == 2 and "add `--allow-service`" in refused.stderr
        assert other.requests == []
        allowed = cli("query", url, "--data", data, "--allow-service", "--format", "csv")
        assert allowed.exit_code == 0 and other.requests
    first = "first" if text.startswith(EX + "rank ?item where { SERVICE") else "second"
    assert allowed.stdout.splitlines()[1].startswith(f"http://example.org/{first},")


def test_the_word_service_is_no_clause(site):
    text = f'{EX} rank ?item where {{ ?item ex:service ?service FILTER(?service != "SERVICE") }} then by highest ex:p'
    assert "ex:service" in cpsparql.to_sparql(cpsparql.load(publish(site, "theory.prefs", text.encode())))
