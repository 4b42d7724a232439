"""`learner`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpsparql.recommend.arguments import GivenFeatures, connected, feature_choice
from cpsparql.recommend.domains import GivenItems
from cpsparql.recommend.ratings import GivenRatings, read_ratings

if TYPE_CHECKING:
    from cpsparql.recommend.learning.learner import Learner


def learner(
    ratings: GivenRatings,
    source: object,
    *,
    items: GivenItems = None,
    features: GivenFeatures = None,
    where: str | None = None,
    seed: int = 0,
) -> Learner:
    """Reads the ratings and the features once. Its `learn(user)` then gives any user's theory."""
    from cpsparql.recommend.learning.learner import Learner  # It loads compiled loops, which no model needs.

    given = read_ratings(ratings)
    with connected(source, "`learn`") as catalogue:
        return Learner(given, catalogue, items, feature_choice(features), where, seed)
