"""A few outcomes of scored items, seen one by one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cpsparql.ranking.arrays import Ints
from cpsparql.ranking.local import Scored, value_cell
from cpsparql.ranking.measures import Measure
from cpsparql.ranking.outcomes import Outcomes
from cpsparql.theory.listed import point_literal
from cpsparql.theory.model import OTHER
from cpsparql.theory.outcomes import Outcome, Space
from cpsparql.theory.scales import Steps

_VALUES = 200  # of an ordered variable, that a chain may pass through


class Lens:
    """The outcomes of some places, in a space that has only as much of each ordered domain as they need."""

    def __init__(self, scored: Scored, places: Ints, every_outcome: bool = False) -> None:
        self.scored, self.core, self.places = scored, scored.core, places
        profiles = scored.profiles.of[places]
        best = Outcomes(profiles, {v: values[profiles] for v, values in scored.scoring.values.items()}, {})
        held, starts = scored.scoring.expansion.unbeaten(profiles) if every_outcome else (best, None)
        self.complete = True  # whether every chain of the whole domains has its like here
        self._kept: dict[int, Ints] = {}
        weights = {}
        for variable, feature in enumerate(scored.features):
            if isinstance(feature, Measure):
                self._kept[variable] = kept = self._enough(variable, feature, held.values[variable])
                weights[variable] = {order: beats[kept].tolist() for order, beats in feature.beats.items()}
        self.space = Space(self.core, weights)
        self.best = self._tuples(best)
        rows, ends = self._tuples(held), range(len(places) + 1) if starts is None else starts.tolist()
        self.outcomes = [rows[ends[n] : ends[n + 1]] for n in range(len(places))]

    def _enough(self, variable: int, feature: Measure, held: Ints) -> Ints:
        """Under one order that frees no other variable, a chain never needs a value on the way."""
        kept = [held, np.array([feature.size] * (not self.core.closed), np.intp)]
        if len(feature.beats) > 1 or any(rule.irrespective for rule in self.core.rules_on[variable]):
            self.complete &= feature.size <= _VALUES
            for beats in feature.beats.values():
                order = np.argsort(beats[:-1])
                near = np.searchsorted(beats[order], beats[held])[:, None] + np.arange(-3, 4)
                spread = np.linspace(0, feature.size - 1, min(feature.size, _VALUES)).round().astype(np.intp)
                kept += [order[spread], order[near.clip(0, feature.size - 1).ravel()]] if feature.size else []
        return np.unique(np.concatenate(kept))

    def _tuples(self, outcomes: Outcomes) -> list[Outcome]:
        columns = [
            (np.searchsorted(self._kept[variable], values) if variable in self._kept else values).tolist()
            for variable, values in sorted(outcomes.values.items())
        ]
        return list(zip(*columns, strict=True)) if columns else [()] * len(outcomes)

    def cell(self, variable: int, value: int, among: Sequence[int]) -> str:
        """A value. For an ordered variable that is a literal, from the first of the places that has it."""
        feature, domain = self.scored.features[variable], self.core.domains[variable]
        if not isinstance(feature, Measure):
            return value_cell(domain.values[value])
        if (number := int(self._kept[variable][value])) == feature.size:
            return value_cell(OTHER)
        having = np.flatnonzero(feature.values == number)
        for row in self.scored.rows[self.places[list(among)]].tolist():
            if len(own := having[feature.rows[having] == row]):
                return feature.cells.take(feature.places[own[:1]])[0]
        if not domain.variable.grid:
            return feature.cells.take(feature.places[having[:1]])[0]
        steps = Steps.of(domain.variable.grid)
        return value_cell(point_literal(steps.point(steps.scale(domain.orders).value_of.index(number))))
