"""`link` on DBbook's titles, with their case and punctuation changed and no qualifier."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from pathlib import Path

import cpsparql
from benchmarks.catalogues import written
from benchmarks.figures import CPSPARQL, SHARED, WORK, Figure, medians, process
from cpsparql.ranking.labels import labels_of
from cpsparql.recommend.ratings import read_items


def dbbook_titles(folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Each item's IRI, and its spoiled title."""
    truth, rng = read_items(folder / "items.tsv"), random.Random(0)
    labels = labels_of(cpsparql.connect(folder / "titles.nt.gz").source, [f"<{iri}>" for iri in truth.values()])

    def spoiled(title: str) -> str:
        cased = rng.choice([str.lower, str.upper, str.title])(re.sub(r"\s+\([^()]*\)$", "", title))
        return re.sub(r"[^\w\s]", rng.choice(["", " ", "-"]), cased)

    return truth, {item: spoiled(labels[f"<{iri}>"]) for item, iri in truth.items()}


def run() -> Iterator[Figure]:
    folder = SHARED / "dbbook"
    truth, titles = dbbook_titles(folder)
    table = written("titles.tsv", lambda: ["item\ttitle\n", *(f"{item}\t{title}\n" for item, title in titles.items())])
    data = "--data", folder / "graph.nt.gz", "--data", folder / "titles.nt.gz"
    (taken,) = medians(process(CPSPARQL, "link", table, *data, "-o", WORK / "linked.tsv"), repeats=3)
    links = read_items(WORK / "linked.tsv")
    right = sum(iri == truth[item] for item, iri in links.items())
    yield Figure(f"`link`, {len(truth):,} titles, the whole command", taken, under=10)
    yield Figure("Share of the mapping recovered", right / len(truth), unit="", higher=True, over=0.95)
    yield Figure("Wrong links", 100 * (len(links) - right) / len(truth), unit="%", under=1)
