"""What a learned theory ranks: things of the same kind as the rated ones."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cpsparql.explaining.choices import KIND_PROPERTIES
from cpsparql.ranking.census import integers
from cpsparql.recommend.dataset import Dataset
from cpsparql.recommend.features import FeatureChoice, read_features
from cpsparql.recommend.matrices import column_sums, dense
from cpsparql.sources.source import Source
from cpsparql.sources.table import decode, sendable
from cpsparql.sparql.algebra import Bind, Select, Triple, call
from cpsparql.sparql.matching import Matcher
from cpsparql.sparql.printer import print_query
from cpsparql.theory.model import Requirements, Theory
from cpsparql.theory.patterns import Var, path_text
from cpsparql.theory.terms import PREFIXES, Iri, Names

_CLASS_OF = {path_text(each, Names(PREFIXES.items())): each for each in KIND_PROPERTIES}
_SAMPLED = 200_000, 10_000  # items of a store at hand, and of an endpoint
_STRAYS = 0.1  # the share of the items that may lie outside the class
_COUNTED = 1_000_000  # members of a class, past which it is just large


def _members(source: Source, path: str, kind: Iri) -> int:
    some = Select([Var("item")], [Triple(Var("item"), _CLASS_OF[path], kind)], limit=_COUNTED)
    return sum(integers(source.run(print_query(Select([Bind(call("COUNT"), Var("count"))], [some]))).columns[0]))


def scope(source: Source, data: Dataset, restricted: bool) -> tuple[str, int]:
    """A pattern, with the number of described items that it leaves out.

    It names the smallest class that holds nearly all of them, or else a few properties of which each has one.
    """
    described = data.features.described
    typed = read_features(source, data.iris, FeatureChoice(paths=list(_CLASS_OF))) if restricted else data.features
    lacking = described.sum() - column_sums(typed.matrix[described])
    shared = np.flatnonzero(lacking <= _STRAYS * described.sum()).tolist()
    classes = [
        (typed.paths[n], kind, int(lacking[n]))
        for n in shared
        if typed.paths[n] in _CLASS_OF
        and sendable(typed.values[n])
        and isinstance(kind := decode(typed.values[n]), Iri)
    ]
    # YAGO has classes as narrow as one person's likes, such as the novels of one author.
    if classes := [each for each in classes if "yago" not in each[1].value] or classes:
        path, kind, outside = min(classes, key=lambda each: len(classes) > 1 and _members(source, *each[:2]))
        return f"?item {path} {Names(PREFIXES.items()).term(kind)}", outside
    paths, left = data.features.by_path[0], data.features.having(described)
    chosen: list[str] = []
    while left.shape[0]:
        best = int(np.argmax(np.bincount(left.indices)))
        chosen.append(paths[best])
        left = left[dense(left[:, [best]])[:, 0] == 0]
    return f"?item {'|'.join(chosen)} ?any", 0


def bystanders(source: Source, scope: Requirements, known: Sequence[str], count: int, seed: int) -> dict[str, str]:
    """Some further items, by an id and an IRI. Likes alone say something only beside what is not liked."""
    matcher = Matcher(Theory((), (), requirements=scope))
    query = Select([matcher.item], matcher.requirements, distinct=True, limit=_SAMPLED[source.remote])
    cells = sorted(set(source.sample(query).columns[0]) - {f"<{iri}>" for iri in known})
    drawn = (cells[n] for n in np.random.default_rng(seed).permutation(len(cells))[:count])
    return {cell: cell[1:-1] for cell in drawn if cell[:1] == "<" and sendable(cell)}
