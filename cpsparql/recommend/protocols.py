"""Which items compete for a place in a user's list."""

from __future__ import annotations

import numpy as np

from cpsparql.recommend.matrices import Dense

ALL_UNRATED, RATED_TEST = "all-unrated-items", "rated-test-items"
PROTOCOLS = (ALL_UNRATED, RATED_TEST)


def discounts(count: int) -> Dense:
    """How much each place of a list counts."""
    return np.asarray(1 / np.log2(np.arange(2, count + 2)))
