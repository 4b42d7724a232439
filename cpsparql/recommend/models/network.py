"""A small network that blends signals into one score: linear, with one hidden layer beside it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import expit, softmax

from cpsparql.recommend.matrices import Dense, batches

Weights = dict[str, Dense]
Slope = Callable[[Dense, Dense], Dense]  # of a batch's mean loss, by its scores, given its labels
_HIDDEN = 32
_ROWS_IN_A_STEP = 4_096
_RATE, _DECAY = 0.01, 0.2


def listwise(scores: Dense, labels: Dense) -> Dense:
    """Softmax cross-entropy in each list. A label of -1 pads a short list."""
    target = np.maximum(labels, 0)
    chances = softmax(np.where(labels < 0, -np.inf, scores), axis=-1)
    return np.asarray((chances - target / target.sum(axis=-1, keepdims=True)) / len(scores))


def pointwise(scores: Dense, labels: Dense) -> Dense:
    """Logistic loss."""
    return np.asarray((expit(scores) - labels) / len(scores))


def forward(weights: Weights, signals: Dense) -> tuple[Dense, Dense]:
    hidden = signals @ weights["inner"]
    hidden += weights["bias"]
    np.maximum(hidden, 0, out=hidden)
    return hidden @ weights["outer"] + signals @ weights["direct"], hidden


def gradients(weights: Weights, signals: Dense, labels: Dense, slope: Slope) -> Weights:
    flat = signals.reshape(-1, signals.shape[-1])
    scores, hidden = forward(weights, flat)
    errors = slope(scores.reshape(labels.shape), labels).astype(flat.dtype).ravel()
    back = (hidden > 0) * errors[:, None]
    outer = weights["outer"]
    return {
        "inner": flat.T @ back * outer,
        "bias": back.sum(0) * outer,
        "outer": errors @ hidden,
        "direct": errors @ flat,
    }


def train(signals: Dense, labels: Dense, slope: Slope, steps: int, rng: np.random.Generator) -> Weights:
    """AdamW. The mean of the later weights varies less with the seed than the last do."""
    width = signals.shape[-1]
    sample = signals[:: 1 + len(signals) // 5_000].reshape(-1, width)
    centre, spread = sample.mean(axis=0), np.where(sample.std(axis=0) > 1e-6, sample.std(axis=0), np.inf)
    shapes = {"inner": (width, _HIDDEN), "bias": _HIDDEN, "outer": _HIDDEN, "direct": width}
    weights, momentum, power, mean = ({n: np.zeros(s, np.float32) for n, s in shapes.items()} for _ in range(4))
    weights["inner"] += rng.normal(0, width**-0.5, shapes["inner"])
    size = max(1, _ROWS_IN_A_STEP * len(labels) // labels.size // (8 if labels.ndim == 1 else 1))
    for step in range(1, steps + 1):
        rows = rng.integers(0, len(labels), size)
        for name, gradient in gradients(weights, _standard(signals[rows], centre, spread), labels[rows], slope).items():
            momentum[name] += 0.1 * (gradient - momentum[name])
            power[name] += 0.01 * (gradient**2 - power[name])
            move = momentum[name] / (1 - 0.9**step) / (np.sqrt(power[name] / (1 - 0.99**step)) + 1e-7)
            weights[name] -= _RATE * (move + _DECAY * (name != "direct") * weights[name])
            mean[name] += weights[name] / (steps - steps // 2) * (step > steps // 2)
    return mean | {"centre": centre, "spread": spread.astype(np.float32)}


def _standard(signals: Dense, centre: Dense, spread: Dense) -> Dense:
    return np.asarray(np.clip((signals - centre) / spread, -8, 8), np.float32)


def predict(weights: Weights, signals: Dense) -> Dense:
    scores = np.empty(len(signals), np.float32)
    for rows in batches(len(signals), 64 * _HIDDEN):
        scores[rows] = forward(weights, _standard(signals[rows], weights["centre"], weights["spread"]))[0]
    return scores
