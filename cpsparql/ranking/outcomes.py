"""The outcomes of profiles, built variable by variable, parents first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from cpsparql.ranking.arrays import Bools, Ints, group, members, spread, starts_of
from cpsparql.ranking.measures import Measure
from cpsparql.ranking.profiles import Listed, Profiles
from cpsparql.theory import limits
from cpsparql.theory.bitsets import bits, union
from cpsparql.theory.core import Core, Rule, contenders, order_of
from cpsparql.theory.guards import ALWAYS, Cube, Guard

_FEW = 32  # contexts, which cost less one by one than as arrays


class Keep(Enum):
    """Which of a profile's values lead to outcomes."""

    FIRST = "the most promising"
    CONTENDERS = "those that can give the best score"
    UNBEATEN = "those that no other of its values beats"


@dataclass(frozen=True)
class Outcomes:
    """Outcomes, perhaps partial, in the order of their profiles."""

    profile: Ints
    values: dict[int, Ints]
    weights: dict[int, Ints]

    @classmethod
    def empty(cls, profiles: int) -> Outcomes:
        return cls(np.arange(profiles), {}, {})

    def __len__(self) -> int:
        return len(self.profile)

    def take(self, chosen: Ints | slice) -> Outcomes:
        values, weights = ({v: array[chosen] for v, array in part.items()} for part in (self.values, self.weights))
        return Outcomes(self.profile[chosen], values, weights)


class Expansion:
    def __init__(self, core: Core, profiles: Profiles) -> None:
        self.core, self.profiles = core, profiles
        self._kinds = {n: profiles.kinds(f) for n, f in enumerate(profiles.features) if isinstance(f, Listed)}
        self._orders: dict[tuple[int, tuple[Rule, ...]], list[int]] = {}

    def local_order(self, variable: int, holding: tuple[Rule, ...]) -> list[int]:
        if (variable, holding) not in self._orders:
            self._orders[variable, holding] = self.core.local_order(variable, holding)
        return self._orders[variable, holding]

    def holds(self, guard: Guard, outcomes: Outcomes) -> Bools:
        def passes(cube: Cube) -> Bools:
            result = np.ones(len(outcomes), np.bool_)
            for variable, passing, _ in cube:
                result &= members(passing, len(self.core.domains[variable].values))[outcomes.values[variable]]
            return result

        result = passes(guard.required)
        for cube in guard.excluded:
            result &= ~passes(cube)
        return result

    def contexts(self, rules: Sequence[Rule], outcomes: Outcomes) -> tuple[Ints, list[tuple[Rule, ...]]]:
        """For each outcome, a number for the set of these rules that holds there; and those sets."""
        guards = list({rule.guard: None for rule in rules if rule.guard and rule.guard != ALWAYS})
        if not guards:
            return np.zeros(len(outcomes), np.intp), [tuple(rules)]
        parents = list(bits(union(guard.variables for guard in guards)))
        alike = group(((outcomes.values[p], len(self.core.domains[p].values)) for p in parents), len(outcomes))
        samples = Outcomes(alike.first, {parent: outcomes.values[parent][alike.first] for parent in parents}, {})
        if len(samples) <= _FEW:
            rows = zip(*(values.tolist() for values in samples.values.values()), strict=True)
            known = [dict(zip(parents, row, strict=True)) for row in rows]
            return alike.of, [tuple(rule for rule in rules if rule.guard and rule.guard.holds(each)) for each in known]
        truth = {guard: self.holds(guard, samples) for guard in guards}
        same = group(((holds, 2) for holds in truth.values()), len(samples))
        holding: list[list[Rule]] = [[] for _ in same.first]
        for rule in rules:
            places = (
                np.flatnonzero(truth[rule.guard][same.first]).tolist() if rule.guard in truth else range(len(holding))
            )
            for place in places:
                holding[place].append(rule)
        return same.of[alike.of], list(map(tuple, holding))

    def extend(self, outcomes: Outcomes, variable: int, keep: Keep) -> Outcomes:
        context, holding = self.contexts(self.core.rules_on[variable], outcomes)
        feature = self.profiles.features[variable]
        if isinstance(feature, Measure):
            owner, values, weights = self._ordered(outcomes, feature, context, holding, keep)
        else:
            owner, values, weights = self._listed(outcomes, variable, context, holding, keep)
        outcomes = outcomes if owner is None else outcomes.take(owner)
        return Outcomes(outcomes.profile, outcomes.values | {variable: values}, outcomes.weights | {variable: weights})

    def unbeaten(self, profiles: Ints) -> tuple[Outcomes, Ints | None]:
        """The outcomes that bear on dominance; and where each profile's start, unless each has just one."""
        count, owners = len(profiles), -1  # The owners are carried along as if they were a variable's values.
        outcomes = Outcomes(profiles, {owners: np.arange(count)}, {})
        for variable in self.core.parents_first:
            outcomes = self.extend(Outcomes(outcomes.profile, outcomes.values, {}), variable, Keep.UNBEATEN)
            limits.require(
                len(outcomes) - count,
                limits.OUTCOME_ROWS // 4,
                "further outcomes of items with several values that no statement compares",
                hint="state preferences between those values",
            )
        starts = starts_of(np.bincount(outcomes.values.pop(owners), minlength=count))
        return Outcomes(outcomes.profile, outcomes.values, {}), starts if len(outcomes) > count else None

    def _listed(
        self, outcomes: Outcomes, variable: int, context: Ints, holding: list[tuple[Rule, ...]], keep: Keep
    ) -> tuple[Ints | None, Ints, Ints]:
        kind_of, matched = self._kinds[variable]
        kind = kind_of[outcomes.profile]
        cases = group([(context, len(holding)), (kind, len(matched))], len(outcomes))
        likeness = range(len(self.core.likeness[variable])) if keep is Keep.UNBEATEN else self.core.likeness[variable]

        orders, most = [self.local_order(variable, rules) for rules in holding], 1 if keep is Keep.FIRST else None

        def options() -> Iterator[list[tuple[int, int]]]:
            for c, k in zip(context[cases.first].tolist(), kind[cases.first].tolist(), strict=True):
                beats = orders[c]
                chosen = contenders(matched[k], beats, likeness)[:most]
                yield [(value, beats[value].bit_count()) for value in chosen]

        table = list(options())
        values, weights = np.array([option for case in table for option in case], np.intp).reshape(-1, 2).T
        if len(values) == len(table):
            return None, values[cases.of], weights[cases.of]
        owner, places = spread(starts_of(np.array(list(map(len, table)))), cases.of)
        return owner, values[places], weights[places]

    def _ordered(
        self, outcomes: Outcomes, feature: Measure, context: Ints, holding: list[tuple[Rule, ...]], keep: Keep
    ) -> tuple[Ints | None, Ints, Ints]:
        def weigh(values: Ints, contexts: Ints) -> Ints:
            weights = np.zeros(len(values), np.intp)
            orders = list(map(order_of, holding))
            for order in set(filter(None, orders)):
                where = np.array([each == order for each in orders])[contexts] if len(orders) > 1 else slice(None)
                weights[where] = feature.beats[order][values[where]] - self.core.closed
            return weights

        sets = feature.sets[self.profiles.rows[outcomes.profile]]
        if not len(sets) or sets.max() <= feature.size:
            return None, sets, weigh(sets, context)
        owner, places = spread(feature.starts, sets)
        values = feature.members[places]
        weights = weigh(values, context[owner])
        starts = np.flatnonzero(np.diff(owner, prepend=-1))
        best = np.flatnonzero(weights == np.maximum.reduceat(weights, starts)[owner])
        if keep is not Keep.UNBEATEN:
            best = best[np.diff(owner[best], prepend=-1) != 0]
        return owner[best], values[best], weights[best]
