"""Recommenders that read their features from any source. They need the extra `recommend`."""

from __future__ import annotations

from importlib.util import find_spec

from cpsparql.theory.diagnostics import CpsparqlError

if missing := [
    name for name in ("scipy", "numba", "pandas", "optuna", "psutil", "threadpoolctl") if not find_spec(name)
]:
    raise CpsparqlError(f"the recommenders need {missing[0]}", hint="pip install 'cpsparql[recommend]'")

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
