"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky, 2008).

The loss sums c · (p − x_u · y_i)² over all users and items, plus λ times the squares of the factors. For a like, p is 1
and c is 1 + α; elsewhere p is 0 and c is 1.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.kernels import compiled, each_row, parts
from cpsparql.recommend.matrices import Dense, Matrix, transposed
from cpsparql.recommend.models.base import Model, Progress, State, setting

_STEPS = 3  # of conjugate gradients in a sweep, from the last sweep's solution
_STEPS_ANEW = 20  # from nothing


@compiled
def _sweep(
    first: int, last: int, liked: Any, solved: Dense, fixed: Dense, spectrum: Dense, alpha: Any, steps: int
) -> None:
    """Preconditioned conjugate gradients on each row's normal equations A·x = b. Step 0 finds the residual A·x − b."""
    starts, others, width = liked[0], liked[1], solved.shape[1]
    residual, direction, image = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    inverse = np.float32(1) / spectrum
    for row in range(first, last):
        size = np.float32(0)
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


def sweep(
    liked: Matrix, solved: Dense, fixed: Dense, alpha: float, ridge: float, steps: int
) -> tuple[Dense, Dense, Dense]:
    """Improves one side, given the other. Returns both, and the rotation that they have undergone.

    A rotation changes no score, and this one makes the part that all rows share diagonal: cheap, and a preconditioner.
    """
    strengths, turn = np.linalg.eigh((fixed.T @ fixed).astype(np.float64))
    turn, spectrum = turn.astype(np.float32), (np.maximum(strengths, 0) + ridge).astype(np.float32)
    solved, fixed = solved @ turn, fixed @ turn
    each_row(_sweep, len(solved), parts(liked), solved, fixed, spectrum, np.float32(alpha), steps)
    return solved, fixed, turn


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

    def factorise(self, liked: Matrix, progress: Progress) -> State:
        by_item, users = transposed(liked), np.zeros((liked.shape[0], self.factors), np.float32)
        items = 0.1 * self.rng().standard_normal((liked.shape[1], self.factors), np.float32)
        with threadpool_limits(1, "blas"):  # Its idle threads would spin beside ours.
            for number in range(self.sweeps):
                progress(number, self.sweeps)
                users, items, _ = sweep(liked, users, items, self.alpha, self.regularisation, _STEPS)
                items, users, _ = sweep(by_item, items, users, self.alpha, self.regularisation, _STEPS)
        return {"users": users, "items": items}

    def fold_in(self, liked: Matrix, items: Dense) -> Dense:
        """The factors of users with these likes."""
        start = np.zeros((liked.shape[0], self.factors), np.float32)
        solved, _, turn = sweep(liked, start, items, self.alpha, self.regularisation, _STEPS_ANEW)
        return np.asarray(solved @ turn.T)

    def scores(self, profiles: Feedback) -> Dense:
        users, items = self.state["users"][profiles.users], self.state["items"]
        if len(new := np.flatnonzero(profiles.users < 0)):
            users[new] = self.fold_in(profiles.liked[new], items)
        return np.asarray(users @ items.T)
