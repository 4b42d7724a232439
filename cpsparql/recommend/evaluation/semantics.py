"""Do trained factors still mean the features that they started as? (Thesis, sections 7.3.5 and 7.3.6.)"""

from __future__ import annotations

import numpy as np

from cpsparql.recommend.dataset import Dataset
from cpsparql.recommend.matrices import Dense, Matrix, batches, row_of, with_values
from cpsparql.recommend.models.base import quiet
from cpsparql.recommend.models.crel import CrelFm

SEMANTICS = ("semantic-accuracy", "robustness")
MULTIPLES = range(1, 6)


def places(factors: Dense, features: Matrix) -> Dense:
    """For each stored feature of each item, its place from 1 among the item's factors. It comes last of equal ones."""
    items, found = row_of(features), np.zeros(features.nnz, np.intp)
    for some in batches(features.nnz, factors.shape[1]):
        rows = factors[items[some]]
        found[some] = (rows >= rows[np.arange(len(rows)), features.indices[some]][:, None]).sum(axis=1)
    return found


def semantics(model: CrelFm, data: Dataset, robustness: bool) -> dict[str, float]:
    """At nM, where M is the number of an item's features; over the items that have any."""
    weights = model.weights(data).sorted_indices()
    factors, sizes, items = model.trained(data, weights, quiet)[1], np.diff(weights.indptr), row_of(weights)
    own, described = places(factors, weights), np.flatnonzero(sizes)
    found = {
        f"semantic-accuracy@{n}M": float(((own <= n * sizes[items]) / sizes[items]).sum() / max(len(described), 1))
        for n in MULTIPLES
    }
    if robustness:
        strongest = np.lexsort((-factors[items, weights.indices], items))[weights.indptr[described]]
        forgotten = np.isin(np.arange(weights.nnz), strongest)
        del factors
        again = model.trained(data, with_values(weights, weights.data * ~forgotten, prune=True), quiet)[1]
        regained = places(again, with_values(weights, forgotten, prune=True))
        found |= {
            f"robustness@{n}M": float((regained <= n * sizes[described]).sum() / max(len(described), 1))
            for n in MULTIPLES
        }
    return found
