"""Recommenders that read their features from any source. They need the extra `recommend`."""

from __future__ import annotations

from cpsparql.extras import require_extra

require_extra(
    "recommend", "work with ratings or titles", "scipy", "numba", "pandas", "optuna", "psutil", "threadpoolctl"
)

from cpsparql.recommend.api import evaluate, load_model, train
from cpsparql.recommend.evaluation.report import Report
from cpsparql.recommend.features import FeatureChoice
from cpsparql.recommend.learning.api import learner
from cpsparql.recommend.linking.api import Links, link
from cpsparql.recommend.recommender import Recommendation, Recommender

__all__ = [
    "FeatureChoice",
    "Links",
    "Recommendation",
    "Recommender",
    "Report",
    "evaluate",
    "learner",
    "link",
    "load_model",
    "train",
]
