"""`learner`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cpsparql.recommend.api import _choice, _connected
from cpsparql.recommend.features import FeatureChoice
from cpsparql.recommend.gathering import GivenItems
from cpsparql.recommend.ratings import GivenRatings, read_ratings
from cpsparql.theory.diagnostics import InputError

if TYPE_CHECKING:
    from cpsparql.recommend.learning.learner import Learner


def learner(
    ratings: GivenRatings,
    source: object,
    *,
    items: GivenItems = None,
    features: FeatureChoice | str | Sequence[str] | None = None,
    where: str | None = None,
    seed: int = 0,
) -> Learner:
    """Reads the ratings and the features once. Its `learn(user)` then gives any user's theory."""
    from cpsparql.recommend.learning.learner import Learner  # It loads compiled loops, which no model needs.

    given = read_ratings(ratings)
    with _connected(source) as catalogue:
        if catalogue is None:
            raise InputError("a theory is about the items' properties, and no source is given")
        return Learner(given, catalogue, items, _choice(features), where, seed)
