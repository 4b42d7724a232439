"""Rows that match the same values share a profile, which is scored once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cpsparql.ranking.arrays import Bools, Column, Ints, group
from cpsparql.ranking.items import Items
from cpsparql.ranking.lists import Lists
from cpsparql.ranking.measures import Measure, measure
from cpsparql.sparql.matching import ANY_VALUE, Matcher
from cpsparql.theory.core import Core, Domain
from cpsparql.theory.model import Value
from cpsparql.theory.terms import Term


@dataclass(frozen=True)
class Listed:
    """A listed variable over the rows."""

    domain: Domain
    flags: dict[int, Bools]  # by the number of the value that each shows

    @cached_property
    def columns(self) -> list[Column]:
        """The flags, eight to a byte."""
        flags, columns = list(self.flags.values()), []
        for start in range(0, len(flags), 8):
            packed = flags[start].view(np.uint8).copy()
            for flag in flags[start + 1 : start + 8]:
                np.add(np.add(packed, packed, out=packed), flag.view(np.uint8), out=packed)
            columns.append((packed, 1 << len(flags[start : start + 8])))
        return columns

    def matched(self, rows: Ints) -> list[int]:
        """For each of the rows, the set of values that it takes."""
        found = [0] * len(rows)
        for number, flag in self.flags.items():
            for place in flag[rows].nonzero()[0].tolist():
                found[place] |= 1 << number - ANY_VALUE
        return [self.domain.matches(each >> 1, bool(each & 1)) for each in found]


Feature = Listed | Measure


def read_items(core: Core, lists: Lists, only: Sequence[Term] | None = None) -> tuple[Items, dict[Domain, list[int]]]:
    """The items with their lists; and for each listed variable, the numbers of the values that those show."""
    matcher = Matcher(core.theory)
    observed = {domain: matcher.observations(domain) for domain in core.domains if not domain.orders}
    asked = [(domain.variable.source, matches) for domain, each in observed.items() for matches in each.values()]
    return Items(lists, matcher, asked, only), {domain: list(each) for domain, each in observed.items()}


def read_features(core: Core, lists: Lists, only: Sequence[Term] | None = None) -> tuple[Items, list[Feature]]:
    items, numbers = read_items(core, lists, only)
    flags = iter(items.flags())
    return items, [
        measure(items, domain) if domain.orders else Listed(domain, {n: next(flags) for n in numbers[domain]})
        for domain in core.domains
    ]


def unmatched(features: Sequence[Feature]) -> list[tuple[int, Value | None]]:
    """By variable, the observed values that no row has; None if an ordered one has no usable value."""
    found: list[tuple[int, Value | None]] = []
    for variable, feature in enumerate(features):
        if isinstance(feature, Measure):
            found += [(variable, None)] * (not len(feature.rows))
        else:
            absent = (n for n, flag in feature.flags.items() if n != ANY_VALUE and not flag.any())
            found += [(variable, feature.domain.values[number]) for number in absent]
    return found


def domain_sizes(core: Core, features: Sequence[Feature]) -> list[int]:
    return [f.size + (not core.closed) if isinstance(f, Measure) else len(f.domain.values) for f in features]


def in_closed_reading(features: Sequence[Feature], count: int) -> Bools:
    """The rows that match an outcome without `other`."""
    kept = np.ones(count, np.bool_)
    for feature in features:
        if isinstance(feature, Measure):
            kept &= feature.sets != feature.size
        else:
            kinds = group(feature.columns, count)
            kept &= np.array([bool(matched) for matched in feature.matched(kinds.first)], np.bool_)[kinds.of]
    return kept


def columns_of(features: Sequence[Feature]) -> Iterator[Column]:
    """Rows that agree on these have the same values."""
    for feature in features:
        yield from [(feature.sets, len(feature.starts))] if isinstance(feature, Measure) else feature.columns


class Profiles:
    def __init__(self, features: Sequence[Feature], rows: Ints | None, count: int) -> None:
        """Of the given rows, or of all `count`."""
        self.features = features
        columns = ((column if rows is None else column[rows], size) for column, size in columns_of(features))
        self.of, first = group(columns, count if rows is None else len(rows))
        self.rows = first if rows is None else rows[first]  # one for each profile

    def __len__(self) -> int:
        return len(self.rows)

    def kinds(self, feature: Listed) -> tuple[Ints, list[int]]:
        """For each profile, a number for the set of values that it takes; and those sets."""
        kinds = group(((column[self.rows], size) for column, size in feature.columns), len(self))
        return kinds.of, feature.matched(self.rows[kinds.first])
