"""A source domain beside the target: which items are whose, and its ratings on the target's scale."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from cpsparql.ranking.arrays import Bools
from cpsparql.recommend.dataset import Feedback, Ids
from cpsparql.recommend.identity import Spelled
from cpsparql.recommend.matrices import Dense, Matrix, with_values
from cpsparql.recommend.ratings import Ratings, iri_of, read_items
from cpsparql.recommend.tables import Column, Tabular
from cpsparql.theory.diagnostics import InputError, counted

GivenItems = Tabular | Mapping[Any, str] | None


@dataclass(frozen=True)
class SourceRatings:
    """As the user gave them. Users are the target's by their ids; items, the map and the scale are their own."""

    ratings: Ratings
    items: GivenItems = None
    threshold: float | None = None


@dataclass(frozen=True)
class SourceDomain:
    ratings: Ratings
    mapped: Mapping[str, str] | None
    threshold: float | None
    items: Ids
    iris: list[str]
    notes: list[str]


def read_map(given: GivenItems, items: Spelled) -> dict[str, str] | None:
    """Each item's IRI, by its id as the ratings spell it."""
    name = str(given) if isinstance(given, str | PathLike) else "the map"
    return None if given is None else items.mapping(name, read_items(given))


def _iris(ratings: Sequence[Ratings], mapped: Mapping[str, str] | None) -> tuple[dict[str, str], dict[str, str]]:
    """By id: of the rated items, and of the map's others."""
    known = mapped or {}
    rated = {item: known.get(item) or iri_of(item) or "" for each in ratings for item in each.item.texts}
    return rated, {item: iri for item, iri in known.items() if item not in rated}


def parted(
    ratings: Sequence[Ratings], mapped: Mapping[str, str] | None, source: SourceRatings
) -> tuple[dict[str, str] | None, SourceDomain]:
    """The target's map, and the source, with no IRI in both.

    One that the target rates is the target's, and else one that the source rates is the source's. One that is only in
    both maps is neither's, so one map may serve the two.
    """
    spelled = Spelled("item", source.ratings.name, source.ratings.item.texts)
    own_map = read_map(source.items, spelled)
    (rated, spare), (own_rated, own_spare) = _iris(ratings, mapped), _iris([source.ratings], own_map)
    taken = set(rated.values()) - {""}
    own = {item: iri for item, iri in own_rated.items() if iri not in taken}
    if not own:
        hint = "the two domains have different items; if their ids collide, give each its own map"
        raise InputError(f"every item of {source.ratings.name} is one of {ratings[0].name}", hint=hint)
    given, notes = source.ratings, spelled.notes
    if len(own) < len(own_rated):
        kept = np.array([item in own for item in given.item.texts])[given.item.codes]
        shared = counted(len(own_rated) - len(own), "item")
        notes.append(f"left out the source's ratings of {shared} that the target has too")
        given = _rows(given, kept)
    unclear = (set(spare.values()) & set(own_spare.values())) - taken - set(own.values()) - {""}
    if unclear:
        notes.append(f"left out {counted(len(unclear), 'unrated item')} that both maps have")
    own |= {item: iri for item, iri in own_spare.items() if iri and iri not in taken and iri not in unclear}
    if mapped is not None:
        foreign = (unclear | set(own.values())) - {""}
        mapped = {item: iri for item, iri in mapped.items() if iri not in foreign}
    items = Ids.of(own)
    return mapped, SourceDomain(given, own_map, source.threshold, items, [own[item] for item in items], notes)


def _rows(ratings: Ratings, kept: Bools) -> Ratings:
    def some(column: Column) -> Column:
        used, codes = np.unique(column.codes[kept], return_inverse=True)
        return Column(column.texts[used], codes)

    sheet = ratings.sheet and replace(
        ratings.sheet,
        columns={role: some(column) for role, column in ratings.sheet.columns.items()},
        lines=np.asarray(ratings.sheet.lines)[kept],
    )
    value = None if ratings.value is None else ratings.value[kept]
    return Ratings(ratings.name, some(ratings.user), some(ratings.item), value, sheet)


def rescaled(source: Feedback, target: Feedback) -> Matrix:
    """The source's likes are stretched over the range of the target's, and its dislikes over that of the dislikes."""

    def stretched(values: Dense, onto: Dense, alone: float) -> Dense:
        if not len(values) or values.min() == values.max():
            return np.full(len(values), alone)
        return np.asarray(np.interp(values, (values.min(), values.max()), (onto.min(), onto.max())))

    likes, dislikes = target.values.data[target.likes], target.values.data[~target.likes]
    if not len(dislikes):
        dislikes = np.array([target.threshold - max(abs(target.threshold), 1)])
    values = np.empty(source.values.nnz, np.float32)
    values[source.likes] = stretched(source.values.data[source.likes], likes, likes.max())
    values[~source.likes] = stretched(source.values.data[~source.likes], dislikes, dislikes.min())
    return with_values(source.values, values)
