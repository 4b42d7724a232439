"""Why a model recommends an item: the rated items that raise its score, and the features that those share with it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from cpsparql.ranking.arrays import Ints
from cpsparql.recommend.dataset import Dataset, Feedback
from cpsparql.recommend.lists import pair_scores
from cpsparql.recommend.matrices import Dense, dense, matrix, row_of
from cpsparql.recommend.models.base import Model
from cpsparql.recommend.models.weights import idf
from cpsparql.theory.diagnostics import listing

_SHOWN = 3
_TRIED = 200  # liked items, the most alike first


@dataclass(frozen=True)
class Reason:
    """`str` gives a sentence."""

    liked: tuple[str, ...]  # ids, the weightiest first
    features: tuple[tuple[str, str], ...]  # paths, with the labels of their values
    text: str

    def __str__(self) -> str:
        return self.text


def _having(data: Dataset, items: list[int], wanted: Ints) -> Dense:
    """Items by the wanted features. Another domain has other properties, so there a value is enough."""
    features, found = data.features, dense(data.features.matrix[items][:, wanted])
    for row, item in enumerate(items):
        if item >= data.targets:
            values = {features.values[n] for n in features.matrix[[item]].indices}
            found[row] = [features.values[n] in values for n in wanted]
    return found


def reasons(model: Model, profile: Feedback, items: list[int]) -> list[Reason]:
    """The model scores the user anew without each liked item in turn, so this holds for any model."""
    data, liked = model.data, profile.liked.indices
    features, rarity = data.features.matrix, idf(data.features.matrix)
    if len(liked) > _TRIED:
        overlap = features[liked] @ (dense(features[items]).sum(axis=0) * rarity)
        liked = liked[np.argsort(-overlap, kind="stable")[:_TRIED]]
    copies = Feedback(profile.values[[0] * (len(liked) + 1)], profile.threshold, np.full(len(liked) + 1, -1))
    copies = copies.only(copies.values.indices != np.append(liked, -1)[row_of(copies.values)])
    rows, columns = np.divmod(np.arange(len(copies) * len(items)), len(items))
    pairs = matrix(rows, np.sort(items)[columns], 1, copies.values.shape)
    scores = pair_scores(model, copies, pairs, fall_back=False).reshape(len(copies), -1)
    effects = (scores[-1] - scores[:-1]).T[np.argsort(np.argsort(items))]

    def reason(item: int, effect: np.ndarray) -> Reason:
        order = np.argsort(-effect, kind="stable")[:_SHOWN]
        order = order[effect[order] > max(1e-6 * np.abs(scores).max(), 0.05 * effect.max(initial=0))]
        behind, own = liked[order].tolist(), features[[item]].indices
        weights = (effect[order] @ _having(data, behind, own)) * rarity[own] if behind else np.zeros(len(own))
        shared: dict[str, str] = {}  # DBpedia often has one value under several properties.
        for n in own[np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)]].tolist():
            shared.setdefault(data.features.labels[n], data.features.paths[n])
        named = tuple((path, label) for label, path in list(shared.items())[:_SHOWN])
        text = f"you liked {listing([data.labels[n] for n in behind])}"
        text += f"; shares {listing([f'{label} ({path})' for path, label in named])}" * bool(named)
        text = text if behind else f"no one rating of yours decides it; {int(data.popularity[item]):,} liked it"
        return Reason(tuple(data.items[n] for n in behind), named, text)

    return list(map(reason, items, effects))
