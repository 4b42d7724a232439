"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky, 2008).

The loss sums c · (p − x_u · y_i)² over all users and items, plus λ times the squares of the factors. For a like, p is 1
and c is 1 + α; elsewhere p is 0 and c is 1.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import compiled, each_row, parts
from cpsparql.recommend.matrices import Dense, Matrix, transposed
from cpsparql.recommend.models.base import Model, Progress, State, setting

STEPS = 3  # of conjugate gradients in a sweep, from the last sweep's solution
_STEPS_ANEW = 20  # from nothing
_FAINT = 0.01  # a direction's strength among the items' factors, beside the ridge
Step = Callable[[Dense, Dense], tuple[Dense, Dense]]  # from the items' and the users' factors to better ones


class Penalty(NamedTuple):
    """A further term in the loss of each row x: ridge · |x|² − 2 · pull · x."""

    ridges: Dense
    pulls: Dense


_NO_PENALTY = Penalty(np.zeros(0, np.float32), np.zeros((0, 0), np.float32))


class Basis(NamedTuple):
    """A rotation changes no score. This one makes what all rows share diagonal: cheap, and a preconditioner."""

    turn: Dense
    spectrum: Dense  # that diagonal
    fixed: Dense  # the other side's factors, rotated

    @classmethod
    def of(cls, fixed: Dense, ridge: float, shared: Dense | float = 0) -> Basis:
        """`shared` is a further quadratic form in the loss of every row."""
        strengths, turn = np.linalg.eigh((fixed.T @ fixed + shared).astype(np.float64))
        turn = turn.astype(np.float32)
        return cls(turn, (np.maximum(strengths, 0) + ridge).astype(np.float32), fixed @ turn)


@compiled
def _sweep(
    first: int, last: int, liked: Any, solved: Dense, fixed: Dense, shared: Dense, penalty: Any, alpha: Any, steps: int
) -> None:
    """Preconditioned conjugate gradients on each row's normal equations A·x = b. Step 0 finds the residual A·x − b."""
    starts, others, width = liked[0], liked[1], solved.shape[1]
    residual, direction, image = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    spectrum, inverse, (ridges, pulls) = shared.copy(), np.float32(1) / shared, penalty
    for row in range(first, last):
        size = np.float32(0)
        if len(ridges):
            for f in range(width):
                spectrum[f] = shared[f] + ridges[row]
                inverse[f] = np.float32(1) / spectrum[f]
        for f in range(width):
            direction[f] = solved[row, f]
        for step in range(steps + 1):
            target = np.float32(1) + alpha if step == 0 else np.float32(0)
            for f in range(width):
                image[f] = spectrum[f] * direction[f]
            for entry in range(starts[row], starts[row + 1]):
                other, total = np.uint32(others[entry]), np.float32(0)
                for f in range(width):
                    total += fixed[other, f] * direction[f]
                total = alpha * total - target
                for f in range(width):
                    image[f] += total * fixed[other, f]
            if step == 0:
                for f in range(width):
                    residual[f] = image[f]
                if len(pulls):
                    for f in range(width):
                        residual[f] -= pulls[row, f]
            else:
                curve = np.float32(0)
                for f in range(width):
                    curve += direction[f] * image[f]
                length = size / curve
                for f in range(width):
                    solved[row, f] -= length * direction[f]
                    residual[f] -= length * image[f]
            before, size = size, np.float32(0)
            for f in range(width):
                size += residual[f] * residual[f] * inverse[f]
            if size < 1e-20:
                break
            kept = size / before if step else np.float32(0)
            for f in range(width):
                direction[f] = residual[f] * inverse[f] + kept * direction[f]


def improve(
    liked: Matrix, solved: Dense, basis: Basis, alpha: float, steps: int, penalty: Penalty = _NO_PENALTY
) -> None:
    """In place. The factors and the penalty are in the basis."""
    arguments = parts(liked), solved, basis.fixed, basis.spectrum, tuple(penalty), np.float32(alpha), steps
    each_row(_sweep, len(solved), *arguments)


def sweep(liked: Matrix, solved: Dense, fixed: Dense, alpha: float, ridge: float, steps: int) -> tuple[Dense, Dense]:
    """Improves one side, given the other. Returns both, rotated."""
    basis = Basis.of(fixed, ridge)
    improve(liked, solved := solved @ basis.turn, basis, alpha, steps)
    return solved, basis.fixed


@dataclass
class Als(Model):
    factors: int = setting(64, least=1, most=4_000, tune=(8, 256))
    regularisation: float = setting(40.0, least=1e-4, tune=(0.1, 200.0))
    alpha: float = setting(10.0, tune=(0.5, 100.0))
    sweeps: int = setting(12, least=1)

    def bytes_needed(self, data: Dataset) -> float:
        return 8.0 * (len(data.users) + len(data.items)) * self.factors

    def fit(self, data: Dataset, progress: Progress) -> State:
        return self.factorise(data.feedback.liked, progress)

    def item_step(self, liked: Matrix) -> Step:
        by_item = transposed(liked)
        return lambda items, users: sweep(by_item, items, users, self.alpha, self.regularisation, STEPS)

    def factorise(self, liked: Matrix, progress: Progress) -> State:
        item_step, users = self.item_step(liked), np.zeros((liked.shape[0], self.factors), np.float32)
        items = 0.1 * self.rng().standard_normal((liked.shape[1], self.factors), np.float32)
        with threadpool_limits(1, "blas"):  # Its idle threads would spin beside ours.
            for number in range(self.sweeps):
                progress(number, self.sweeps)
                users, items = sweep(liked, users, items, self.alpha, self.regularisation, STEPS)
                items, users = item_step(items, users)
        return {"users": users, "items": items}

    def fold_in(self, liked: Matrix, items: Basis) -> Dense:
        """The factors of users with these likes, in the items' basis."""
        users = np.zeros((liked.shape[0], self.factors), np.float32)
        improve(liked, users, items, self.alpha, _STEPS_ANEW)
        return users

    def warnings(self) -> list[str]:
        """The ridge wipes out each direction that is weaker than itself, which on few ratings is nearly all."""
        if np.count_nonzero(self._basis.spectrum > (1 + _FAINT) * self.regularisation) >= min(self.factors, 3):
            return []
        return ["`regularisation` leaves at most two factors in use on these ratings; lower it, or use `--tune`"]

    @cached_property
    def _basis(self) -> Basis:
        return Basis.of(self.state["items"], self.regularisation)

    def scores(self, profiles: Feedback) -> Dense:
        users = self.state["users"][profiles.users]
        if len(new := np.flatnonzero(profiles.users < 0)):
            users[new] = self.fold_in(profiles.liked[new], self._basis) @ self._basis.turn.T
        return np.asarray(users @ self.state["items"].T)
