"""How much a feature says about an item."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from cpsparql.ranking.vocabulary import Vocabulary
from cpsparql.recommend.dataset import Dataset
from cpsparql.recommend.matrices import (
    Dense,
    Matrix,
    column_sums,
    matrix,
    ratio,
    row_of,
    row_sums,
    scaled,
    unit_rows,
    with_values,
)

_K1, _B = 1.2, 0.75  # BM25's usual constants


def idf(features: Matrix) -> Dense:
    return np.asarray(np.log(features.shape[0] / np.maximum(column_sums(features), 1)), np.float32)


def tf_idf(features: Matrix) -> Matrix:
    """Equation 7.2 of the thesis."""
    return scaled(unit_rows(features), columns=idf(features))


def bm25(features: Matrix) -> Matrix:
    having, sizes = column_sums(features), row_sums(features)
    rarity = np.log1p((len(sizes) - having + 0.5) / (having + 0.5))
    return scaled(features, (_K1 + 1) / (1 + _K1 * (1 - _B + _B * ratio(sizes, sizes.mean()))), rarity)


WEIGHTINGS = {"tf-idf": tf_idf, "bm25": bm25}


def user_weights(liked: Matrix, weights: Matrix) -> Matrix:
    """For each feature, its mean weight among those of a user's liked items that have it."""
    weights = with_values(weights, weights.data, prune=True)
    sums, counts = (liked @ weights).sorted_indices(), (liked @ with_values(weights, 1)).sorted_indices()
    return with_values(sums, sums.data / counts.data)


def content(data: Dataset) -> Matrix:
    """Vectors whose products are the items' likeness.

    Beside its features, an item has their values under any property, and itself. So a book is like its sequel.
    """
    features, terms = data.features.matrix, Vocabulary()
    values = terms.number(data.features.values)[features.indices]
    named = np.flatnonzero([bool(iri) for iri in data.iris])
    own = terms.number([f"<{data.iris[n]}>" for n in named.tolist()])
    shape = len(data.items), len(terms)
    mentions = with_values(
        matrix(np.concatenate((row_of(features), named)), np.concatenate((values, own)), 1, shape), 1
    )
    both = sparse.hstack([features, mentions], format="csr")
    return unit_rows(scaled(both, columns=idf(both)))[:, np.flatnonzero(column_sums(both) > 1)]
