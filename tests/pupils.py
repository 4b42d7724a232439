"""Seeded people whose ratings follow a random theory, for the learner to find again."""

import random
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tests.generate import EX, HEADER
from tests.oracle import Oracle, Statement, Theory, Variable

PROPERTIES = 8  # of which a theory reads 4 or 5


def random_theory(rng, sizes):
    """Half the variables depend on one or two earlier ones, and half the statements outweigh later ones."""
    variables, statements = [], []
    for name in rng.sample(sorted(sizes), rng.randint(4, 5)):
        tests = {f"ex:{name}_{k}": f"{name}_{k}".__eq__ for k in range(sizes[name])}
        kind = {"kind": "has", "tests": {"yes": bool}} if sizes[name] == 1 else {"tests": tests}
        definition = f"{'has ' * (sizes[name] == 1)}ex:{name}"
        variables.append(Variable(name, definition, lambda item, name=name: item[name], **kind))
    values = {v.name: ["yes", "no"] if v.kind == "has" else list(v.tests) for v in variables}
    names = list(values)
    for place, name in enumerate(names):
        conditions = [[]]
        for parent in rng.sample(names[:place], min(place, rng.choice([0, 0, 0, 1, 1, 2]))):
            value = rng.choice(values[parent])
            tests = [(parent, [each], False) for each in values[parent]]
            tests = tests if conditions == [[]] and rng.random() < 0.5 else [(parent, [value], n) for n in (0, 1)]
            conditions = [*conditions[1:], *([*conditions[0], test] for test in tests)]
        for condition in conditions:
            later = [other for other in names[place + 1 :] if rng.random() < 0.7] if rng.random() < 0.5 else []
            chain = [[value] for value in rng.sample(values[name], len(values[name]))]
            statements.append(Statement(name, chain, condition=condition, irrespective=later))
    return Theory(variables, statements, header=HEADER)


@dataclass
class Pupil:
    """Rates the first items by the score's quantile, on so many grades. A wrong rating is any other grade."""

    seed: int
    rated: int = 100
    wrong: float = 0
    grades: int = 5
    unseen: int = 150

    def __post_init__(self):
        rng = self.rng = random.Random(self.seed)
        sizes = {f"p{n}": rng.choice([1, 2, 3, 3, 4]) for n in range(PROPERTIES)}
        self.items = {
            f"{EX}i{n}": {
                name: [f"{name}_{rng.randrange(size)}"] * (size > 1 or rng.random() < 0.5)
                for name, size in sizes.items()
            }
            for n in range(self.rated + self.unseen)
        }
        self.oracle = Oracle(random_theory(rng, sizes), self.items)

    @property
    def turtle(self):
        return "\n".join(
            f"<{iri}> a ex:Item{''.join(f' ; ex:{p} ex:{v}' for p, values in item.items() for v in values)} ."
            for iri, item in self.items.items()
        )

    @cached_property
    def ratings(self):
        items, scores = list(self.items)[: self.rated], dict(self.oracle.ranking)
        places = pd.Series([scores[item] for item in items]).rank().to_numpy() - 0.5
        grades = (places * self.grades // self.rated).astype(int)
        for n in self.rng.sample(range(self.rated), round(self.wrong * self.rated)):
            grades[n] = self.rng.choice([grade for grade in range(self.grades) if grade != grades[n]])
        return pd.DataFrame({"user": "u", "item": items, "rating": grades + 1})

    @cached_property
    def pairs(self):
        """The unseen items of which the first dominates the second."""
        outcomes = {iri: self.oracle.item_outcomes[iri][0] for iri in list(self.items)[self.rated :]}
        tests = {iri: self.oracle.dominance(outcome) for iri, outcome in outcomes.items()}
        return [(a, b) for a in outcomes for b in outcomes if tests[a](outcomes[b])]

    def share_right(self, scores):
        """A tie is wrong."""
        return np.mean([scores[a] > scores[b] for a, b in self.pairs])
