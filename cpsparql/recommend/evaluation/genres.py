"""The items' genres, and the binomial diversity of lists over them (Vargas, Baltrunas, Karatzoglou and Castells, 2014).

A list is compared with as many random items, of which each has a genre with the probability that the user expects.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc

from cpsparql.catalogue import Catalogue
from cpsparql.ranking.vocabulary import Vocabulary
from cpsparql.recommend.features import FeatureChoice, read_features, unused_paths
from cpsparql.recommend.kernels import product
from cpsparql.recommend.matrices import Dense, Matrix, batches, matrix, ratio, row_of, with_values
from cpsparql.theory.diagnostics import InputError, listing

GENRES = ("dbo:literaryGenre", "dbo:genre", "dbp:genre", "schema:genre", "wdt:P136")
PERSONAL = 0.5  # α: the weight of the user's own likes in a genre's probability, beside everyone's


def read_genres(catalogue: Catalogue | None, iris: Sequence[str], paths: Sequence[str], needed: bool) -> Matrix | None:
    """Items by genres. A value is one genre, along whichever path."""
    if catalogue is None:
        if needed:
            raise InputError("genres are read from a source, and none is given")
        return None
    with catalogue.reading(volatile=True):
        found = read_features(catalogue.source, iris, choice := FeatureChoice(paths=paths or GENRES, option="--genre"))
    if (paths or (needed and not len(found))) and (unused := unused_paths(choice, found)):
        named = listing([f"`{path}`" for path in unused], "or")
        raise InputError(f"no item has a genre along {named}", hint="name the genres' property with `--genre`")
    genres = Vocabulary()
    columns = genres.number(found.values)[found.matrix.indices]
    return with_values(matrix(row_of(found.matrix), columns, 1, (len(iris), len(genres))), 1) if len(genres) else None


def binomial_diversity(lists: Matrix, liked: Matrix, popularity: Dense, genres: Matrix) -> Dense:
    """For each user's list and likes: coverage times non-redundancy. A list without any genre has 0."""
    usual = (genres.T @ popularity.astype(float)) / popularity.sum(dtype=float)

    def some(lists: Matrix, liked: Matrix) -> Dense:
        own, sizes, counts = product(liked, genres).astype(float), np.diff(lists.indptr), lists @ genres
        weight = PERSONAL * own.any(axis=1, keepdims=True)
        chances = np.minimum(weight * ratio(own, np.diff(liked.indptr)[:, None]) + (1 - weight) * usual, 1)
        users, times = row_of(counts), counts.data.astype(int)
        # P(X ≥ k | X > 0). As the chance goes to 0, only a first item stays likely.
        tails = [bdtrc(least - 1, sizes[users], chances[users, counts.indices]) for least in (times, 1)]
        patience = np.where(times == 1, 1, ratio(*tails))
        present = np.diff(counts.indptr)
        chances[users, counts.indices] = 0  # A genre in the list is not missed.
        with np.errstate(divide="ignore"):
            coverage = np.exp(np.log1p(-chances).mean(axis=1)) ** sizes
            fresh = np.exp(np.bincount(users, np.log(patience), len(sizes)) / np.maximum(present, 1))
        return np.asarray(coverage * fresh * (present > 0))

    return np.concatenate([some(lists[rows], liked[rows]) for rows in batches(lists.shape[0], 8 * genres.shape[1])])
