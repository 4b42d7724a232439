"""The recommenders' accuracy on the public test ratings. Every setting is chosen on the training ratings alone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from benchmarks.figures import SHARED, Figure
from cpsparql.recommend import Report, evaluate
from cpsparql.recommend.models.registry import MODELS

TRIALS = 20


def _report(name: str, models: list[str], **options: Any) -> Report:
    folder = SHARED / name
    files = {"items": folder / "items.tsv", "test": folder / "test.tsv"}
    return evaluate(folder / "train.tsv", folder / "graph.nt.gz", models=models, **files, **options)


def _figure(case: str, ours: float, peer: float | None = None, **target: float) -> Figure:
    return Figure(case, ours, peer, unit="", higher=True, **target)


def run() -> Iterator[Figure]:
    published = SHARED / "fb_books" / "published_top10" / "KGTORE.tsv.gz"
    books = _report("fb_books", list(MODELS), lists=[published], tune=TRIALS)
    yield _figure(
        "fb_books, nDCG@10: `auto`, beside KGTORe", books["auto"]["ndcg"], books["KGTORE"]["ndcg"], over=0.138
    )
    yield from (_figure(f"fb_books, nDCG@10: `{name}`", books[name]["ndcg"]) for name in list(MODELS)[1:])
    books = _report("dbbook", ["auto", "ease:alpha=10"])
    yield _figure(
        "dbbook, nDCG@10: `auto`, beside `ease:alpha=10`",
        books["auto"]["ndcg"],
        books["ease:alpha=10"]["ndcg"],
        over=0.112,
    )
    task = _report("dbbook", ["auto", "tanimoto"], protocol="rated-test-items", limit=5)
    yield _figure("DBbook Task 2, F1@5: `auto`", task["auto"]["f1"], over=0.57)
    yield _figure("DBbook Task 2, F1@5: `tanimoto`, beside the paper's", task["tanimoto"]["f1"], 0.5331, over=0.5281)
    artists = _report("lastfm", ["auto", "als", "ease"], tune=TRIALS)
    for peer in ("als", "ease"):
        yield _figure(
            f"lastfm, nDCG@10: `auto`, beside `{peer}`", artists["auto"]["ndcg"], artists[peer]["ndcg"], speedup=1
        )
