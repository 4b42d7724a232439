"""Every command as a whole process, on the bundled example and on public data that it was not tuned to."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator

from benchmarks.catalogues import stored, written
from benchmarks.figures import CPSPARQL, FILMS, ROOT, SHARED, WORK, Figure, medians, process

EXAMPLES, LASTFM = ROOT / "examples", SHARED / "lastfm"
THEORY = """
let genre = wdt:P136  let country = wdt:P495  let date = wdt:P577  let based = has wdt:P144
prefer genre: wd:Q130232 > wd:Q157443 > others > wd:Q200092
given genre = wd:Q130232 prefer country: wd:Q142 > wd:Q30 irrespective of based
prefer date: around 1975
prefer based: yes > no
"""
# What any Python program on this data pays before it does anything with it.
READ = """
import gzip, sys, pyoxigraph as ox
file = (gzip.open if sys.argv[1].endswith(".gz") else open)(sys.argv[1], "rb")
ox.Store(*sys.argv[2:]).bulk_load(file, ox.RdfFormat.N_TRIPLES if ".nt" in sys.argv[1] else ox.RdfFormat.TURTLE)
"""
READ_RATINGS = f"""
import sys, numba, pandas, scipy.sparse
path = sys.argv.pop()
pandas.read_csv(path, sep="\\t" if path.endswith(".tsv") else ",", comment="#")
{READ}"""
BY_HAND = """
import sys, pyoxigraph as ox
store = ox.Store.read_only(sys.argv[1])
for (p, _) in store.query("SELECT ?p (COUNT(DISTINCT ?s) AS ?n) { ?s ?p ?o } GROUP BY ?p ORDER BY DESC(?n) LIMIT 20"):
    list(store.query(f"SELECT ?o (COUNT(*) AS ?n) {{ ?s {p} ?o }} GROUP BY ?o ORDER BY DESC(?n) ?o LIMIT 5"))
"""


def _timed(data: str, peer: tuple[object, ...], commands: dict[str, tuple[object, ...]]) -> Iterator[Figure]:
    works = [process(CPSPARQL, *arguments) for arguments in commands.values()]
    *times, bare = medians(*works, process(sys.executable, "-c", *peer), repeats=3)
    return (Figure(f"{data}: `{name}`", ours, bare) for name, ours in zip(commands, times, strict=True))


def _with_ratings(
    ratings: tuple[object, ...], data: tuple[object, ...], user: str, prefs: object
) -> dict[str, tuple[object, ...]]:
    model = WORK / "breadth.model"
    return {
        "train": ("train", *ratings, *data, "-o", model),
        "recommend --user": ("recommend", model, "--user", user),
        "recommend --prefs": ("recommend", model, "--user", user, "--prefs", prefs, *data),
        "evaluate --model als": ("evaluate", *ratings, *data, "--model", "als"),
        "learn": ("learn", *ratings, *data, "--user", user),
    }


def _load() -> Figure:
    def anew(*command: object) -> None:
        shutil.rmtree(WORK / "loaded", ignore_errors=True)
        process(*command, WORK / "loaded")()

    ours, bare = (CPSPARQL, "load", FILMS, "--store"), (sys.executable, "-c", READ, FILMS)
    return Figure("Films: `load`", *medians(lambda: anew(*ours), lambda: anew(*bare), repeats=3))


def run() -> Iterator[Figure]:
    prefs, books, ratings = EXAMPLES / "giorgio.prefs", ("--data", EXAMPLES / "books.ttl"), EXAMPLES / "ratings.csv"
    films, titles = written("films.prefs", lambda: [THEORY]), EXAMPLES / "titles.csv"
    small = {name: (name, prefs, *books) for name in ("check", "query", "draw")} | {"suggest": ("suggest", *books)}
    yield from _timed(
        "Example", (READ, books[1]), small | {"compile --emit full": ("compile", prefs, "--emit", "full")}
    )
    rated = _with_ratings((ratings,), books, "ada", prefs) | {"link": ("link", titles, *books)}
    yield from _timed("Example", (READ_RATINGS, books[1], ratings), rated)
    store = "--store", stored(FILMS)
    large = {
        "query --data": ("query", films, "--data", FILMS),
        "query --store": ("query", films, *store),
        "query --store --best": ("query", films, *store, "--best"),
        "query --store --limit 0 --show": ("query", films, *store, "--limit", 0, "--show", "wdt:P57"),
        "draw --store": ("draw", films, *store),
        "link --store": ("link", titles, *store),
    }
    yield from _timed("Films", (READ, FILMS), large)
    yield from _timed("Films", (BY_HAND, store[1]), {"suggest --store": ("suggest", *store)})
    yield _load()
    genres = written("genres.prefs", lambda: ["let genre = dbo:genre prefer genre: dbr:Jazz > dbr:Pop_music"])
    given, graph = (LASTFM / "train.tsv", "--items", LASTFM / "items.tsv"), LASTFM / "graph.nt.gz"
    yield from _timed("Last.fm", (READ_RATINGS, graph, given[0]), _with_ratings(given, ("--data", graph), "2", genres))
