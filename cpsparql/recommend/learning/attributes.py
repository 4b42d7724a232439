"""What a learned variable may read: a path's values, whether it has any, ranges of its numbers, or their order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpsparql.ranking.arrays import Bools, Ints, starts_of
from cpsparql.recommend.features import Features
from cpsparql.recommend.learning.cost import Prices, Targets
from cpsparql.recommend.learning.readings import FEW_NUMBERS, Attribute, numeric
from cpsparql.recommend.learning.sketch import Facts
from cpsparql.recommend.matrices import Dense, Matrix, column_sums, dense, matrix
from cpsparql.sources.table import decode, sendable
from cpsparql.theory import limits
from cpsparql.theory.model import value_key
from cpsparql.theory.quantities import quantity
from cpsparql.theory.terms import Blank, Iri, Literal

_COLUMNS = 300  # that a search chooses among
_PROPOSALS = 2_000
# Whether a path has any value is often just a gap in the data, so it costs more: for given and for expected ratings.
_PRESENCE = 1, 10


@dataclass(frozen=True)
class Candidates:
    attributes: list[Attribute]
    facts: Facts
    prices: Prices
    proposals: Dense


class Attributes:
    """Of the items of a data set. Each choice of examples has its own most promising ones."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self.paths, self._path_of = features.by_path

    @cached_property
    def _shared(self) -> Dense:
        """A value that one item alone has says nothing about any other."""
        return np.asarray(column_sums(self.features.matrix) > 1)

    def candidates(self, items: Ints, targets: Targets) -> Candidates | None:
        rows = self.features.matrix[items]
        used = np.unique(rows.indices)
        rows, path_of = rows[:, used], self._path_of[used]
        presence = _PRESENCE[not len(targets.slips)]
        any_value = self.features.having(items)
        promise = _promise(rows, targets) * self._shared[used]
        chosen = np.zeros(len(used), np.bool_)
        chosen[np.argsort(-promise, kind="stable")[: min(_COLUMNS, np.count_nonzero(promise))]] = True
        found: list[tuple[Attribute, Dense, float]] = []  # with its columns, and the weight of all the path's values
        for path in np.unique(path_of).tolist():
            own, name = np.flatnonzero(path_of == path), self.paths[path]
            part, cells = rows[:, own], [self.features.values[n] for n in used[own].tolist()]
            amounts = {
                n: x for n, cell in enumerate(cells) if cell[0] != "<" and (x := quantity(decode(cell))) is not None
            }
            total = float(targets.weights @ part.sum(axis=1))
            if len(set(amounts.values())) > 2:
                found += [
                    (*each, 1.0)
                    for each in numeric(name, part[:, list(amounts)], list(amounts.values()), targets.gains)
                ]
            listable = chosen[own]
            # A listed year would also match its days.
            periods = {getattr(amount, "precision", None) for amount in amounts.values()}
            listable[list(amounts)] = len(set(amounts.values())) <= FEW_NUMBERS and len(periods) == 1
            if listed := self._listed(name, part, used[own], listable):
                found.append((*listed, total))
            if 1 < (has := dense(any_value[:, [path]]).T > 0).sum() < len(items) - 1:
                found.append((Attribute(name), has, float(targets.weights @ has[0] * np.exp(presence))))
        return _tabled(found, targets) if found else None

    def _listed(self, path: str, part: Matrix, features: Ints, chosen: Bools) -> tuple[Attribute, Dense] | None:
        """A number is one value however it is spelled, and so is a text in whichever language."""
        merged: dict[object, list[int]] = defaultdict(list)
        terms: dict[int, Iri | Literal] = {}
        for place, feature in enumerate(features.tolist()):
            cell = self.features.values[feature]
            if (chosen[place] or cell[0] != "<") and sendable(cell) and not isinstance(term := decode(cell), Blank):
                terms[place] = Literal(term.value) if isinstance(term, Literal) and term.language else term
                merged[value_key(terms[place])] += [place] * (
                    cell[0] == "<" or len(term.value) <= limits.LISTED_CHARACTERS
                )
        if not (groups := [places for places in merged.values() if chosen[places].any()]):
            return None
        owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        held = dense(part @ matrix(np.concatenate(groups), owners, 1, (len(features), len(groups)))).T > 0
        labels = tuple(self.features.labels[features[places[0]]] for places in groups)
        return Attribute(path, tuple(terms[places[0]] for places in groups), labels), held


def _promise(columns: Matrix | Dense, targets: Targets) -> Dense:
    """What a value seems to tell by itself; or may tell under a condition, if it is common."""
    share, examples = columns.T @ targets.weights, (columns > 0).sum(axis=0)
    spread = np.sqrt(np.maximum(share * (1 - share), 1e-12))
    least = 2 if len(targets.slips) else 1
    return np.asarray((abs(columns.T @ targets.gains) / spread + spread / 4) * (examples >= least) * (share < 1 - 1e-6))


def _tabled(found: Sequence[tuple[Attribute, Dense, float]], targets: Targets) -> Candidates:
    """A value costs less the more common it is among its path's values."""
    attributes = [attribute for attribute, _, _ in found]
    held = np.concatenate([columns for _, columns, _ in found]).astype(np.uint8)
    sizes = np.array([len(columns) for _, columns, _ in found])
    steps = np.array([each.steps for each in attributes], np.int32)
    owner = np.repeat(np.arange(len(found)), sizes)
    ordered, shares = steps[owner] > 0, (held > 0) @ targets.weights
    totals = np.array([total for _, _, total in found])
    columns = np.where(ordered, 0, np.log(np.maximum(totals[owner] / np.maximum(shares, 1e-12), 1)))
    promise = _promise(held.T / np.maximum(steps[owner], 1), targets) ** 2 + 1e-9
    by_attribute = np.bincount(owner, promise)
    chance = promise / promise.sum() + promise / by_attribute[owner] / len(found)
    drawn = np.searchsorted(np.cumsum(chance), (np.arange(_PROPOSALS) + 0.5) * chance.sum() / _PROPOSALS)
    prices = Prices(float(np.log(len(found) + 1)), columns)
    facts = Facts(np.ascontiguousarray(held), starts_of(sizes), steps)
    proposals = np.column_stack((owner, np.where(ordered, facts.starts[owner], np.arange(len(owner)))))[drawn]
    return Candidates(attributes, facts, prices, proposals)
