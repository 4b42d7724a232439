"""Score an endpoint's profiles here, so that it need only list the items of the best."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from cpsparql.ranking.labels import BATCH
from cpsparql.ranking.profiles import Listed, Profiles, in_closed_reading
from cpsparql.ranking.scoring import Scoring
from cpsparql.sources.source import Source, UnansweredError
from cpsparql.sources.table import decode
from cpsparql.sparql.census import Census
from cpsparql.sparql.printer import print_query

_PROFILES = 5_000


def integers(cells: list[str]) -> list[int]:
    """Engines spell a whole number as an integer or as a decimal."""
    texts = [decode(cell).value.removesuffix(".0") if cell else "" for cell in cells]
    if not all(text.isdecimal() and len(text) < 20 for text in texts):
        raise UnansweredError("the endpoint's counts or scores are not whole numbers")
    return list(map(int, texts))


def take_census(census: Census, source: Source, wanted: int) -> bool:
    """Have the census keep the profiles of the first `wanted` items and their ties, unless they are too many."""
    core = census.core
    table = source.run(print_query(replace(census.profiles, limit=_PROFILES), core.theory.prefixes))
    if not 0 < len(table) < _PROFILES:
        return False
    *columns, sizes = (np.array(integers(table.column(v.name)), np.int64) for v in census.profiles.variables)
    words = dict(zip(census.observer.words, columns, strict=True))
    features = [
        Listed(domain, {value: words[word] >> place & 1 == 1 for value, (word, place) in bits.items()})
        for domain, bits in zip(core.domains, census.bits, strict=True)
    ]
    rows = np.flatnonzero(in_closed_reading(features, len(table))) if core.closed else np.arange(len(table))
    if not len(rows):
        return False
    profiles = Profiles(features, rows, len(table))
    scores = Scoring(core, profiles).scores[profiles.of]
    order = np.argsort(-scores, kind="stable")
    last = order[min(int(np.searchsorted(np.cumsum(sizes[rows[order]]), wanted)), len(order) - 1)]
    kept = np.flatnonzero(scores >= scores[last])
    if len(kept) > BATCH or scores.max() > census.arithmetic.engine.largest_integer:
        return False
    census.keep([[*(int(column[rows[n]]) for column in columns), int(scores[n])] for n in kept])
    return True
