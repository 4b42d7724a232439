"""`serve` on the 40,430 Wikidata films: edits in Chromium, and 16 clients beside one that sends runaway queries."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from statistics import median, quantiles

import httpx

import cpsparql
from benchmarks.figures import FILMS, WORK, Figure, seconds
from cpsparql.catalogue import Catalogue
from tests import servers

EDITS, CLIENTS, DURATION = 200, 16, 60
PATHS = {"genre": "wdt:P136", "country": "wdt:P495", "language": "wdt:P364", "director": "wdt:P57", "cast": "wdt:P161"}
FILM = "?item wdt:P345 ?imdb"
RUNAWAYS = [
    "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }",
    "SELECT * { ?a ?b ?c . ?d ?e ?f } ORDER BY ?c ?f",
    "SELECT * { ?a ?b ?c . ?d ?e ?f }",
    "ASK { FILTER(" + "IF(true, " * 2_000 + "1" + ", 0)" * 2_000 + ") }",
]
# From the event to the frame that shows its results.
TIMER = """() => {
  window.times = [];
  window.timed = async (count) => { while (times.length < count) await new Promise((on) => setTimeout(on, 50)); };
  const results = document.getElementById("results");
  for (const kind of ["input", "click"]) addEventListener(kind, () => (window.began = performance.now()), true);
  new MutationObserver(() => {
    if (results.ariaBusy === "false") requestAnimationFrame(() => times.push(performance.now() - began));
  }).observe(results, { attributeFilter: ["aria-busy"] });
}"""


def _theories(films: Catalogue) -> Iterator[str]:
    """A theory as it grows from nothing. A third of the edits name a value that the server has not yet read."""
    chance, chains, extras = random.Random(1), {}, {}
    common = "SELECT ?v {{ ?item <{}> ?v }} GROUP BY ?v ORDER BY DESC(COUNT(*)) ?v LIMIT 60"
    iris = {name: path.replace("wdt:", "http://www.wikidata.org/prop/direct/") for name, path in PATHS.items()}
    unused = {name: films.run(common.format(iri)).columns[0] for name, iri in iris.items()}
    for step in range(EDITS):
        if step % 20 == 0 and len(chains) < len(PATHS):
            name = list(PATHS)[len(chains)]
            chains[name] = [unused[name].pop(0), unused[name].pop(0)]
        elif step % 3 == 0:
            name = chance.choice(list(chains))
            chains[name] = [unused[name].pop(0), *chains[name][:5]]
        elif step > 100 and step % 3 == 1:
            extras["year"] = f"let year = wdt:P577 prefer year: around {1900 + step // 2}"
        elif step > 20 and step % 7 == 0:
            extras["priority"] = "priority " + " > ".join(chance.sample(list(chains), len(chains)))
        else:
            chains[chance.choice(list(chains))].reverse()
        lines = [f"let {name} = {PATHS[name]} prefer {name}: {' > '.join(chain)}" for name, chain in chains.items()]
        yield "\n".join([f"# {step}", f"rank ?item where {{ {FILM} }}", *lines, *extras.values()])


def _edits(server: servers.Served, films: Catalogue, theories: list[str]) -> Iterator[Figure]:
    shown = []
    with servers.chromium() as browser:
        page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
        page.goto(server.url)
        page.wait_for_selector("#results[aria-busy=false]")
        page.click("#text-tab")
        page.evaluate(TIMER)
        for number, text in enumerate(theories, 1):
            page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
            page.press("#text", "ControlOrMeta+a")
            page.keyboard.press("ControlOrMeta+v")  # `fill` would make an edit of each line.
            page.evaluate("(count) => timed(count)", number)
            shown.append(page.eval_on_selector_all(".row input", "(boxes) => boxes.map((box) => box.value)"))
        page.click("#form-tab")
        for number in range(50):
            page.locator(".sentence").nth(number % len(PATHS)).locator(".chip").nth(1).click()
            page.wait_for_selector("#options[aria-busy=false]")  # as a person would, who reads them
            page.get_by_role("button", name="Move up").click()
            page.evaluate("(count) => timed(count)", EDITS + number + 1)
        times = [each / 1000 for each in page.evaluate("times")]
    assert shown == [[f"<{row.item}>" for row in films.rank(cpsparql.parse(text))] for text in theories]
    queries = [cpsparql.to_sparql(cpsparql.parse(text), engine="oxigraph") for text in theories[10:100:20]]
    compiled = median(seconds(lambda query=query: films.run(query)) for query in queries)
    yield Figure("An edit of the text, median; the peer is the compiled query", median(times[:EDITS]), compiled)
    yield Figure("An edit of the text, 95th percentile", quantiles(times[:EDITS], n=20)[-1], under=0.1)
    yield Figure("An edit of a sentence, 95th percentile", quantiles(times[EDITS:], n=20)[-1], under=0.1)
    yield Figure("The slowest edit", max(times))


def _requests(server: servers.Served, theories: list[str]) -> Iterator[Figure]:
    def edit(text: str) -> None:
        server.api("edit", text=text).raise_for_status()
        server.api("rank", text=text, notes=False).raise_for_status()

    times = [seconds(lambda text=text: edit(text)) for text in theories]
    yield Figure("The same edits of the text without a browser, median", median(times))
    yield Figure("The same, 95th percentile", quantiles(times, n=20)[-1], under=0.1)


def _load(server: servers.Served, films: Catalogue, theories: list[str]) -> Iterator[Figure]:
    right = {text: [(row.item, row.score) for row in films.rank(cpsparql.parse(text))] for text in theories}
    end = time.monotonic() + DURATION

    def ranked(http: httpx.Client, text: str, as_sparql: bool) -> list[tuple[str, int]]:
        if not as_sparql:
            rows = http.post("api/rank", json={"text": text}).raise_for_status().json()["rows"]
            return [(row["item"][1:-1], int(row["score"])) for row in rows]
        form = {"query": f"SELECT DISTINCT ?item {{ {FILM} }} LIMIT 10", "preferences": text}
        rows = http.post("sparql", data=form).raise_for_status().json()["results"]["bindings"]
        return [(row["item"]["value"], int(row["score"]["value"])) for row in rows]

    def client(number: int) -> list[tuple[float, bool]]:
        chance, answers = random.Random(number), []
        with httpx.Client(base_url=server.url, timeout=120) as http:
            while (start := time.monotonic()) < end:
                text, found = chance.choice(theories), None
                with suppress(httpx.HTTPError):
                    found = ranked(http, text, bool(number % 2))
                answers.append((time.monotonic() - start, found == right[text]))
        return answers

    def runaway(patience: float) -> int:
        queries, sent = cycle(RUNAWAYS), 0
        while time.monotonic() < end:
            with suppress(httpx.TimeoutException):
                httpx.post(server.sparql, data={"query": next(queries)}, timeout=patience)
            sent += 1
        return sent

    with ThreadPoolExecutor(CLIENTS + 2) as threads:
        runaways = [threads.submit(runaway, patience) for patience in (3, 60)]  # One hangs up, and one waits.
        answers = [answer for each in threads.map(client, range(CLIENTS)) for answer in each]
    case = f"{CLIENTS} clients for {DURATION} s, beside {sum(each.result() for each in runaways)} runaway queries"
    wrong = sum(not good for _, good in answers)
    yield Figure(f"{case}: errors and wrong answers among {len(answers):,}", wrong, under=1, unit="")
    yield Figure("Their waits, 95th percentile", quantiles([wait for wait, _ in answers], n=20)[-1])


def run() -> Iterator[Figure]:
    WORK.mkdir(parents=True, exist_ok=True)
    films = cpsparql.connect(FILMS)
    theories = list(_theories(films))
    with servers.serving(WORK, "--data", FILMS) as server:
        yield from _edits(server, films, theories)
    with servers.serving(WORK, "--data", FILMS) as server:  # another, which has read nothing
        yield from _requests(server, theories)
        yield from _load(server, films, theories[::5])
