"""Cross-domain models (thesis, section 6.3): ALS on the union, with a regulariser that ties related items' factors.

S holds the relatedness s_ij of each target item j to its most related source items i, and 0 for the others. λ_C is
`coupling`. Each regulariser is quadratic in one domain's factors, so it is a penalty for the one solver.
"""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import product
from cpsparql.recommend.matrices import (
    Dense,
    Matrix,
    largest,
    ratio,
    row_sums,
    scaled,
    transposed,
    widened,
    with_values,
)
from cpsparql.recommend.models.als import STEPS, Als, Basis, Penalty, Step, improve
from cpsparql.recommend.models.base import Model, Progress, State, setting

MEASURES = ("tf-idf", "esa", "milne-witten", "katz")
MOST_TUNED = 100  # neighbours


@dataclass
class Relating(Model):
    needs_source = True
    relatedness: str = setting("tf-idf", choices=MEASURES)
    neighbours: int = setting(50, least=1, tune=(1, MOST_TUNED))

    def related(self, data: Dataset) -> Matrix:
        """S, as targets by sources."""
        return largest(data.related[self.relatedness], self.neighbours)


@dataclass
class Related(Relating):
    """Equation 6.18: the sum of an item's relatedness to the liked items of the source domain."""

    neighbours: int = setting(1_000, least=1)

    def fit(self, data: Dataset, progress: Progress) -> State:
        by_source = widened(transposed(self.related(data)), len(data.items))
        nothing = sparse.csr_array((data.targets, len(data.items)), dtype=np.float32)
        return {"related": sparse.vstack([nothing, by_source], format="csr")}

    @cached_property
    def _useful(self) -> Dense:
        return np.asarray(row_sums(self.state["related"]) > 0)

    def evidence(self, profiles: Feedback) -> Matrix:
        return with_values(profiles.liked, self._useful[profiles.liked.indices], prune=True)

    def scores(self, profiles: Feedback) -> Dense:
        return product(profiles.liked, self.state["related"])


@dataclass(frozen=True)
class Side:
    """One domain's items, as the solver takes them."""

    is_source: bool
    rows: slice
    others: slice  # the other domain's
    liked: Matrix  # by these items
    related: Matrix  # these by the others, times λ_C
    ridges: Dense
    whole: Matrix  # S


@dataclass
class CrossMf(Relating, Als):
    coupling: float = setting(30.0, most=1e6, tune=(0.1, 1000.0))

    def bytes_needed(self, data: Dataset) -> float:
        return 2 * super().bytes_needed(data) + 32.0 * int(data.related[self.relatedness].nnz)

    def shared(self, others: Dense) -> Dense | None:
        """The regulariser's quadratic form, if it is one for all of a domain's items."""
        return None

    @abstractmethod
    def ridges(self, related: Matrix, whole: Matrix, is_source: bool) -> Dense:
        """The factor of each item's own square in the regulariser, before λ_C."""

    def pulls(self, side: Side, items: Dense) -> Dense:
        return product(side.related, items[side.others])

    def sides(self, liked: Matrix) -> tuple[Side, Side]:
        """The source and then the target, in the thesis's order."""
        whole = self.related(self.data)
        by_item, targets, sources = transposed(liked), slice(self.data.targets), slice(self.data.targets, None)

        def side(is_source: bool, rows: slice, others: slice, related: Matrix) -> Side:
            ridges = (self.coupling * self.ridges(related, whole, is_source)).astype(np.float32)
            return Side(is_source, rows, others, by_item[rows], related * np.float32(self.coupling), ridges, whole)

        return side(True, sources, targets, transposed(whole)), side(False, targets, sources, whole)

    def solve(self, sides: tuple[Side, ...], items: Dense, users: Dense, steps: int = STEPS) -> tuple[Dense, Dense]:
        """Improves each side in turn. Returns the items' and the users' factors, rotated."""
        basis = None
        for side in sides:
            shared = self.shared(items[side.others])
            if basis is None or shared is not None:
                basis = Basis.of(users, self.regularisation, 0 if shared is None else shared)
                items, users = items @ basis.turn, basis.fixed
            penalty = Penalty(side.ridges, self.pulls(side, items))
            improve(side.liked, items[side.rows], basis, self.alpha, steps, penalty)
        return items, users

    def item_step(self, liked: Matrix) -> Step:
        sides = self.sides(liked)
        return lambda items, users: self.solve(sides, items, users)


@dataclass
class SimMf(CrossMf):
    """Equation 6.2: λ_C Σ (s_ij − q_i · q_j)², over all pairs."""

    coupling: float = setting(0.3, most=1e6, tune=(1e-4, 30.0))

    def shared(self, others: Dense) -> Dense | None:
        return np.float32(self.coupling) * (others.T @ others) if self.coupling else None

    def ridges(self, related: Matrix, whole: Matrix, is_source: bool) -> Dense:
        return np.zeros(0)


@dataclass
class NeighborMf(CrossMf):
    """Equation 6.6: λ_C Σ s_ij |q_j − q_i|²."""

    normalise: str = setting("yes", tune=("yes", "no"), choices=("yes", "no"))  # each target item's s_ij, to sum to 1

    def related(self, data: Dataset) -> Matrix:
        related = super().related(data)
        return scaled(related, ratio(1, row_sums(related))) if self.normalise == "yes" else related

    def ridges(self, related: Matrix, whole: Matrix, is_source: bool) -> Dense:
        return row_sums(related)


@dataclass
class CentroidMf(NeighborMf):
    """Equation 6.12: λ_C Σ |q_j − Σ s_ij q_i|².

    It couples the source items through SᵀS, so solving 6.14 for all at once can raise the loss. We put the row sums
    of SᵀS on a diagonal in its place. That bounds the loss from above and meets it at the present factors, so the
    rows are independent, the loss falls, and the fixed point is still 6.14.
    """

    def ridges(self, related: Matrix, whole: Matrix, is_source: bool) -> Dense:
        return np.asarray(related @ row_sums(whole)) if is_source else np.ones(related.shape[0])

    def pulls(self, side: Side, items: Dense) -> Dense:
        if not side.is_source:
            return super().pulls(side, items)
        own = items[side.rows]
        gaps = product(side.whole, own)
        pulls = product(side.related, np.subtract(items[side.others], gaps, out=gaps))
        pulls += side.ridges[:, None] * own
        return pulls
