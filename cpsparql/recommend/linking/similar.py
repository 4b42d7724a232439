"""The names most like a title that matches none, by the cosine of their trigrams."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cpsparql.recommend.kernels import strongest
from cpsparql.recommend.matrices import Matrix, matrix, scaled, unit_rows, with_values
from cpsparql.recommend.models.similarity import Cosines
from cpsparql.recommend.models.weights import idf

_BUCKETS = 1_000_003
_ALIKE = 0.55
_SHOWN = 3


def _trigrams(keys: Sequence[str]) -> Matrix:
    points = np.frombuffer("".join(f"\0{key}\0" for key in keys).encode("utf-32-le", "replace"), np.uint32).astype(int)
    owners = np.repeat(np.arange(len(keys)), [len(key) + 2 for key in keys])
    whole, hashes = owners[:-2] == owners[2:], (points[:-2] * 10_007 + points[1:-1] * 101 + points[2:]) % _BUCKETS
    return with_values(matrix(owners[2:][whole], hashes[whole], 1, (len(keys), _BUCKETS)), 1)


def similar(wanted: Sequence[str], known: Sequence[str]) -> list[list[str]]:
    """For each wanted key, a few of the known ones, the nearest first."""
    if not (wanted and known):
        return [[] for _ in wanted]
    rarity = idf(names := _trigrams(known)) + 1
    cosines, titles = Cosines(unit_rows(scaled(names, columns=rarity))), scaled(_trigrams(wanted), columns=rarity)
    best = strongest(lambda rows: cosines.of(titles[rows]), len(wanted), len(known), _SHOWN)
    rows = (slice(*best.indptr[n : n + 2]) for n in range(len(wanted)))
    return [[known[n] for n in best.indices[row][best.data[row] >= _ALIKE].tolist()] for row in rows]
