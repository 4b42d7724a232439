"""From a sketch to a theory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cpsparql.recommend.learning.attributes import Candidates
from cpsparql.recommend.learning.readings import Attribute
from cpsparql.recommend.learning.sketch import ROWS, VARIABLES, Reading, Sketch, read
from cpsparql.syntax.prefs_reader import read_path
from cpsparql.theory.bitsets import bits, mask_of
from cpsparql.theory.model import (
    NO,
    OTHERS,
    YES,
    Extreme,
    NamedValue,
    Near,
    Priority,
    Statement,
    Test,
    Theory,
    Value,
    Variable,
)
from cpsparql.theory.terms import PREFIXES


@dataclass(frozen=True)
class Row:
    """A statement, with its place in the sketch."""

    statement: Statement
    variable: int
    row: int
    tiers: list[int]  # the sketch's values in each tier of the chain, as bits


class Draft:
    def __init__(self, sketch: Sketch, candidates: Candidates, name: Callable[[Attribute], str]) -> None:
        self.candidates = candidates
        self.sketch = sketch = self._pruned(sketch.copy())
        self.reading = self.read(sketch)
        used = np.flatnonzero(sketch["rows"]).tolist()
        self.stated = {v: list(bits(int(self.reading.stated[v]))) for v in used}
        self.attributes = {v: candidates.attributes[sketch[v]["attribute"]] for v in used}
        self.always = {
            v: int(np.bitwise_and.reduce(sketch[v]["irrespective"][rows])) if len(rows) == sketch[v]["rows"] else 0
            for v, rows in self.stated.items()
        }
        self.order = sorted(used, key=lambda v: -self._weight(v))
        self.names = {v: name(self.attributes[v]) for v in self.order}
        self.rows = [
            self._row(v, r) for v in self.order for r in sorted(self.stated[v], key=partial(self._lateness, v))
        ]
        self.priorities = {
            v: Priority(((self.names[v],), self._named(self.always[v]))) for v in self.order if self.always[v]
        }

    def read(self, sketch: Sketch) -> Reading:
        reading = Reading.of(self.candidates.facts.held.shape[1])
        outcomes = read(sketch, self.candidates.facts, reading, ROWS**VARIABLES)
        assert outcomes
        return reading

    def _pruned(self, sketch: Sketch) -> Sketch:
        """Without the variables that no statement is about or depends on."""
        unstated = (self.read(sketch).stated == 0) & (sketch["rows"] > 0)
        sketch["rows"][unstated] = 1
        tested = [u for own in sketch for u in own["tested"][1 : max(own["rows"], 1)]]
        idle = np.setdiff1d(np.flatnonzero(unstated), tested).astype(int)
        sketch["rows"][idle] = 0
        sketch["irrespective"] &= ~mask_of(idle.tolist())
        return sketch

    def _weight(self, v: int) -> int:
        """More for a variable than for any that it always outweighs."""
        allowed, domain = self.reading.allowed, self.sketch[v]["domain"]
        tested = (u for u, rows in self.stated.items() if (allowed[u, rows, v] != domain).any())
        return 1 + max(map(self._weight, {*bits(self.always[v]), *tested}), default=0)

    def _lateness(self, v: int, r: int) -> int:
        """The statement about the best examples comes first."""
        return -int(self.reading.scores[self.reading.row[v] == r].max(initial=0))

    def _named(self, variables: int) -> tuple[str, ...]:
        return tuple(self.names[v] for v in self.order if variables >> v & 1)

    def _place(self, v: int, k: int) -> int:
        return int(self.sketch[v]["column"][k] - self.candidates.facts.starts[self.sketch[v]["attribute"]])

    def values(self, v: int, chosen: int) -> tuple[Value, ...]:
        """Value 0 stands for every value that is as good as it."""
        if not (known := self.attributes[v].values):
            return tuple((NO, YES)[k] for k in bits(chosen))
        found = [known[place] for place in sorted(self._place(v, k) for k in bits(chosen & ~1))]
        return (OTHERS,) if chosen & 1 else tuple(each.name if isinstance(each, NamedValue) else each for each in found)

    def labels(self, v: int, chosen: int) -> list[str]:
        labels = self.attributes[v].labels
        return [labels[n] for n in sorted(self._place(v, k) for k in bits(chosen))] if labels and ~chosen & 1 else []

    def _tests(self, v: int, r: int) -> Iterator[Test]:
        for u in self.order:
            passing, domain = int(self.reading.allowed[v, r, u]), int(self.sketch[u]["domain"])
            if passing != domain:
                negated = bool(passing & 1 and self.attributes[u].values)
                yield Test(self.names[u], self.values(u, domain & ~passing if negated else passing), negated)

    def _row(self, v: int, r: int) -> Row:
        own, attribute = self.sketch[v], self.attributes[v]
        values, levels = list(bits(int(own["domain"]))), own["level"][r]
        tiers = [mask_of(k for k in values if levels[k] == level) for level in np.unique(levels[values])[::-1]]
        irrespective = self._named(int(own["irrespective"][r]) & ~self.always[v])
        statement = Statement(self.names[v], condition=tuple(self._tests(v, r)), irrespective=irrespective)
        if attribute.steps:
            order = Near(attribute.around, attribute.around) if attribute.around else Extreme(highest=tiers[-1] == 1)
            return Row(replace(statement, order=order), v, r, [])
        return Row(replace(statement, chain=tuple(self.values(v, tier) for tier in tiers)), v, r, tiers)

    def _variable(self, v: int, mentioned: set[tuple[str, Value]]) -> Variable:
        attribute, name, named = self.attributes[v], self.names[v], int(self.sketch[v]["domain"]) & ~1
        variable = Variable(name, read_path(attribute.path, "a feature", PREFIXES), grid=attribute.grid)
        if not attribute.values:
            return replace(variable, has=not attribute.steps)
        values = self.values(v, named)
        if ranges := tuple(each for each in attribute.values if isinstance(each, NamedValue) and each.name in values):
            return replace(variable, named=ranges)
        return replace(variable, listed=tuple(value for value in values if (name, value) not in mentioned))

    def theory(self) -> Theory:
        bare = Theory((), tuple(row.statement for row in self.rows), tuple(self.priorities.values()))
        mentioned = {(name, value) for name, value, _ in bare.mentions}
        return replace(bare, variables=tuple(self._variable(v, mentioned) for v in self.order))
