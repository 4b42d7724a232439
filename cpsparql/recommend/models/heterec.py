"""HeteRec (Yu and others, 2014), with one weighting for all users: likes diffuse along meta-paths.

A meta-path leads from an item to another through a user, or through a value of one property. The likes times its
PathSim are factorised without negative numbers, and BPR weighs the meta-paths' scores.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import product, strongest
from cpsparql.recommend.matrices import Dense, Matrix, column_sums, row_of, row_sums, transposed
from cpsparql.recommend.models import pairwise
from cpsparql.recommend.models.base import Model, Progress, State, setting

_TRIPLES = 10_000  # that BPR learns from
_RIDGE = 1e-3
_TINY = np.float32(1e-9)


def path_sim(through: Matrix, count: int) -> Matrix:
    """Each item's most similar: twice the paths between two items, over those from each to itself."""
    back, loops = transposed(through), np.maximum(row_sums(through), 1) / 2

    def block(rows: slice) -> Dense:
        paths = product(through[rows], back)
        paths /= np.add.outer(loops[rows], loops)
        return paths

    return strongest(block, len(loops), len(loops), count)


def improved(factors: Dense, projected: Dense, others: Dense, steps: int) -> Dense:
    """Lee and Seung's update of one side of M ≈ factors · othersᵀ, given M · others."""
    gram = others.T @ others
    for _ in range(steps):
        factors = factors * projected / (factors @ gram + _TINY)
        factors[factors < _TINY] = 0  # Arithmetic on subnormal numbers is very slow.
    return factors


def bpr_weights(margins: Dense) -> Dense:
    """Given each meta-path's difference of scores in each triple. No weight is negative."""
    from scipy.optimize import minimize  # It takes a fifth of a second, which other models need not pay.

    def loss(weights: Dense) -> tuple[float, Dense]:
        totals, count = margins @ weights, max(len(margins), 1)
        value = _RIDGE / 2 * weights @ weights - log_expit(totals).sum() / count
        return float(value), _RIDGE * weights - expit(-totals) @ margins / count

    start = np.ones(margins.shape[1])
    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(start)).x, np.float32)


@dataclass
class HeteRec(Model):
    needs_features = True
    properties: int = setting(5, most=100)  # the meta-paths beside that through users
    neighbours: int = setting(50, least=1, tune=(5, 200))
    factors: int = setting(20, least=1, most=1_000, tune=(5, 64))
    sweeps: int = setting(15, least=1)

    def bytes_needed(self, data: Dataset) -> float:
        factors = 12.0 * (len(data.users) + len(data.items)) * self.factors * (self.properties + 1)
        return factors + 24.0 * len(data.items) * min(self.neighbours, len(data.items))

    def meta_paths(self, data: Dataset) -> Iterator[Matrix]:
        """Items by what they lead through. The properties are those with the most facts that items share."""
        yield transposed(data.feedback.liked)
        paths, counts = data.features.by_path[1], column_sums(data.features.matrix)
        for path in np.argsort(-np.bincount(paths, counts * (counts > 1)), kind="stable")[: self.properties]:
            yield data.features.matrix[:, np.flatnonzero(paths == path)]

    def _factorise(self, liked: Matrix, similar: Matrix) -> tuple[Dense, Dense]:
        """The items' factors, and those diffused. The product of the likes and the similarities is never formed."""
        rng, fans, back = self.rng(), transposed(liked), transposed(similar)
        users, items = (rng.random((size, self.factors), np.float32) for size in liked.shape)
        for _ in range(self.sweeps):
            users = improved(users, product(liked, product(similar, items)), items, 3)
            items = improved(items, product(back, product(fans, users)), users, 3)
        return items, product(similar, items)

    def _users(self, projected: Dense, items: Dense) -> Dense:
        return improved(np.ones_like(projected), projected, items, 2 * self.sweeps)

    def fit(self, data: Dataset, progress: Progress) -> State:
        liked, rng, found, margins = data.feedback.liked, self.rng(), [], []
        likes = rng.permutation(np.column_stack((row_of(liked), liked.indices)))[:_TRIPLES]
        user, better, worse = pairwise.sample(liked, likes, pairwise.rivals(data.feedback), rng).T
        for number, through in enumerate(self.meta_paths(data)):
            progress(number, self.properties + 1)
            found.append(self._factorise(liked, path_sim(through, self.neighbours)))
            items, diffused = found[-1]
            # A like is left out of its user's profile, or the best meta-path would be one that just repeats it.
            users = self._users(np.maximum(product(liked, diffused)[user] - diffused[better], 0), items)
            margins.append(np.einsum("ij,ij->i", users, items[better] - items[worse]))
        items, diffused = map(np.stack, zip(*found, strict=True))
        return {"items": items, "diffused": diffused, "weights": bpr_weights(np.column_stack(margins).astype(float))}

    def scores(self, profiles: Feedback) -> Dense:
        paths = zip(*(self.state[name] for name in ("weights", "items", "diffused")), strict=True)
        users = [weight * self._users(product(profiles.liked, diffused), items) for weight, items, diffused in paths]
        return np.asarray(np.hstack(users) @ np.hstack(list(self.state["items"])).T)
