"""The search for chains of swaps on 14,000 published CP-net queries, beside the authors' best method."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from statistics import mean

from benchmarks.figures import SHARED, Figure, seconds
from tests import cpnets


def run() -> Iterator[Figure]:
    elapsed, counts = 0.0, defaultdict(list)
    for net in cpnets.nets(SHARED / "cpnets" / "dominance.jsonl.gz"):
        prepared, searches = cpnets.prepared(net), []
        elapsed += seconds(lambda: searches.extend(cpnets.search(*prepared)))  # noqa: B023
        for query, search in zip(net["queries"], searches, strict=True):
            assert search.entailed is query["entailed"]
            counts[net["id"].partition(".")[0]].append((search.visited, query["outcomes_considered"]))
    yield Figure("All 14,000 searches", elapsed, under=5)
    for name, pairs in counts.items():
        ours, theirs = map(mean, zip(*pairs, strict=True))
        yield Figure(f"Outcomes visited, class {name}", ours, theirs, 1, 15 if name == "875" else None, unit="")
