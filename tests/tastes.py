"""Seeded ratings and features: as dictionaries for the equations, and as a data frame and a store for the product."""

import random
from dataclasses import dataclass

import numpy as np
import pandas as pd

import cpsparql
from cpsparql import recommend
from cpsparql.recommend.lists import pair_scores
from cpsparql.recommend.matrices import matrix
from tests.support import store_of

EX = "http://example.org/"


@dataclass
class World:
    """Users and items are numbers from 0, which is also the product's order. Ratings from 4 up are likes."""

    ratings: dict
    features: dict

    @property
    def likes(self):
        return {user: {item for item, rating in rated.items() if rating >= 4} for user, rated in self.ratings.items()}

    def frame(self, ratings=None):
        rows = [(user, item, r) for user, rated in (ratings or self.ratings).items() for item, r in rated.items()]
        return pd.DataFrame(rows, columns=["user", "item", "rating"])

    @property
    def turtle(self):
        return "\n".join(f"ex:i{item} ex:{f[0]} ex:{f} ." for item, own in self.features.items() for f in sorted(own))

    @property
    def given(self):
        return {
            "source": cpsparql.connect(store_of(self.turtle)),
            "items": {item: f"{EX}i{item}" for item in self.features},
        }

    def train(self, model, **options):
        return recommend.train(self.frame(), model=model, **self.given | options)


def world(seed, users=12, items=16, rated=6, genres=3):
    """A user likes one genre. The last item is unrated, and the one before it has no features."""
    rng = random.Random(seed)
    features = {
        item: {
            f"g{item % genres}",
            *(
                f"t{rng.randrange(3) * genres + (item if rng.random() < 0.8 else 0) % genres}"
                for _ in range(rng.randint(1, 4))
            ),
        }
        for item in range(items)
    }
    features[items - 2] = set()
    ratings = {}
    for user in range(users):
        own = [item for item in range(items - 1) if item % genres == user % genres]
        ratings[user] = {item: rng.randint(1, 4) for item in rng.sample(range(items - 1), rated // 2)}
        ratings[user] |= {item: rng.randint(4, 5) for item in rng.sample(own, rated // 2)}
    return World(ratings, features)


@dataclass
class Domains:
    """Two worlds with the same users, tastes and features, and with colliding ids. The source is rated to 10."""

    target: World
    source: World

    @property
    def given(self):
        turtle = self.target.turtle + "\n" + self.source.turtle.replace("ex:i", "ex:s")
        return self.target.given | {
            "source": cpsparql.connect(store_of(turtle)),
            "source_ratings": self.source.frame().assign(rating=lambda rows: 2 * rows["rating"]),
            "source_items": {item: f"{EX}s{item}" for item in self.source.features},
        }

    def train(self, model, **options):
        return recommend.train(self.target.frame(), model=model, **self.given | options)

    def evaluate(self, **options):
        return recommend.evaluate(self.target.frame(), **self.given | options)


def domains(seed, users=12, newcomers=0, **sizes):
    """The newcomers come after the other users, and have rated only in the source domain."""
    return Domains(world(seed, users, **sizes), world(seed + 100, users + newcomers, **sizes))


def all_scores(recommender):
    """Users by items."""
    feedback = recommender.model.data.feedback
    rows, columns = np.indices(feedback.values.shape).reshape(2, -1)
    pairs = matrix(rows, columns, 1, feedback.values.shape)
    return pair_scores(recommender.model, feedback, pairs, fall_back=False).reshape(feedback.values.shape)
