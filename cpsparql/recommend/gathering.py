"""From what a user has, ratings, a map of items and a source, to a data set."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from cpsparql.catalogue import Catalogue
from cpsparql.ranking.labels import labels_of
from cpsparql.recommend.dataset import SOURCE, Dataset, Feedback, Ids, default_threshold
from cpsparql.recommend.domains import GivenItems, SourceDomain, SourceRatings, parted, read_map, rescaled
from cpsparql.recommend.features import FeatureChoice, Features, read_features, unused_paths
from cpsparql.recommend.identity import Spelled, alike
from cpsparql.recommend.matrices import Dense, Matrix, column_sums, matrix, with_values
from cpsparql.recommend.ratings import LARGEST, Ratings, iri_of
from cpsparql.sources.lookalikes import encoded_otherwise
from cpsparql.sources.source import Source
from cpsparql.sources.table import encode
from cpsparql.theory.diagnostics import InputError, abridged, counted, listing
from cpsparql.theory.terms import Iri


@dataclass(frozen=True)
class Gathered:
    data: Dataset
    others: list[Feedback]  # of the further ratings, over the same users and items
    times: Dense | None  # of each stored rating, if they were asked for
    notes: list[str]


def _latest(ratings: Ratings, users: Ids, items: Ids, timed: bool) -> tuple[Matrix, Dense | None]:
    """Of several ratings of one item by one user, the latest counts, or else the last."""
    user, item = users.of_column(ratings.user), items.of_column(ratings.item)
    keys = user * len(items) + item
    order = np.argsort(keys, kind="stable")
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    differ = ratings.value is not None and (ratings.value[order[repeats]] != ratings.value[order[repeats + 1]]).any()
    if (times := ratings.times() if timed or differ else None) is not None and len(repeats):
        order = np.lexsort((times, keys))
    last = np.delete(order, repeats)
    values = 1 if ratings.value is None else ratings.value[last]
    return matrix(user[last], item[last], values, (len(users), len(items))), None if times is None else times[last]


def _feedback(
    ratings: Sequence[Ratings], users: Ids, items: Ids, given: float | None, timed: bool
) -> tuple[list[Feedback], Dense | None]:
    """With the times of the first. Where training has only likes, the scale is that of the test ratings."""
    kept = [(each, *_latest(each, users, items, timed and each is ratings[0])) for each in ratings]
    scale = next((values.data for each, values, _ in kept if each.value is not None), None)
    threshold = _threshold(ratings, scale, given)
    matrices = (with_values(values, max(threshold, 1)) if each.value is None else values for each, values, _ in kept)
    return [Feedback(values, threshold, np.arange(len(users))) for values in matrices], kept[0][2]


def _threshold(ratings: Sequence[Ratings], values: Dense | None, given: float | None) -> float:
    if given is None:
        return 1.0 if values is None else default_threshold(values)
    if not abs(given) < LARGEST:
        raise InputError(f"the threshold is a number below {LARGEST:g}")
    if values is None:
        raise InputError(
            f"a threshold needs ratings, and {ratings[0].name} has only likes", hint="add a column `rating`"
        )
    return given


def gather(
    ratings: Sequence[Ratings],
    catalogue: Catalogue | None,
    items: GivenItems = None,
    choice: FeatureChoice | None = None,
    threshold: float | None = None,
    timed: bool = False,
    lists: Sequence[Ratings] = (),
    source_ratings: SourceRatings | None = None,
) -> Gathered:
    """The first ratings are for training. The items are all those that any ratings or the map name."""
    first = ratings[0]
    user_ids, item_ids = Spelled("user", first.name, first.user.texts), Spelled("item", first.name, first.item.texts)
    ratings = [first, *(alike(each, user_ids, item_ids) for each in ratings[1:])]
    mapped, source = read_map(items, item_ids), None
    lists = [alike(each, user_ids, item_ids) for each in lists]
    if source_ratings:
        given = source_ratings.ratings
        given = replace(given, user=user_ids.column(given.name, given.user))
        mapped, source = parted(ratings, mapped, replace(source_ratings, ratings=given))
    if choice and catalogue is None:
        raise InputError("features are read from a source, and none is given")
    users = Ids.of(*(each.user.texts for each in (*ratings, *lists)), source.ratings.user.texts if source else ())
    ids = Ids.of(*(each.item.texts for each in (*ratings, *lists)), mapped or ())
    for other in (*ratings[1:], *lists):
        if set(other.item.texts).isdisjoint({*ratings[0].item.texts, *(mapped or ())}):
            raise InputError(
                f"{other.name} has none of the items of {ratings[0].name}", hint="check its columns and ids"
            )
    # With features, an item that only some tool's list names would be a candidate for every model.
    catalogued = {*(mapped or ()), *(item for each in ratings for item in each.item.texts)}
    iris = [((mapped or {}).get(item) or iri_of(item) or "") if item in catalogued else "" for item in ids]
    (feedback, *others), times = _feedback(ratings, users, ids, threshold, timed)
    _require_likes(ratings[0], feedback)
    names = [*ids, *(SOURCE + item for item in (source.items if source else ()))]
    iris += source.iris if source else []
    features, labels = Features(matrix(np.arange(0), np.arange(0), 1, (len(names), 0)), [], [], []), {}
    choice, causes = choice or FeatureChoice(), list[str]()
    if catalogue is not None:
        _require_iris(ratings[0], mapped, [iris[n] for n in ids.find(ratings[0].item.texts)], "--items")
        if source:
            rated = [source.iris[n] for n in source.items.find(source.ratings.item.texts)]
            _require_iris(source.ratings, source.mapped, rated, "--source-items")
        with catalogue.reading(volatile=True):
            features = read_features(catalogue.source, iris, choice)
            labels = labels_of(catalogue.source, [encode(Iri(iri)) for iri in iris if iri])
            causes = _encoding_notes(catalogue.source, iris, features)
    named = [labels.get(f"<{iri}>", item) for item, iri in zip(names, iris, strict=True)]
    data, notes = Dataset(users, Ids(names), iris, named, features, feedback), list[str]()
    if source:
        data, notes = _beside(data, source, choice, catalogue is not None)
    notes = _notes(data, ratings[0], catalogue is not None) + notes + causes + user_ids.notes + item_ids.notes
    for each, own in zip(ratings[1:], others, strict=True):
        notes += [f"{each.name}: {note}" for note in _repeats(each, own)]
    notes += [f"no item has a feature along `{path}`" for path in unused_paths(choice, features)]
    return Gathered(data, others, times, notes)


def _beside(both: Dataset, source: SourceDomain, choice: FeatureChoice, described: bool) -> tuple[Dataset, list[str]]:
    """From the items of both domains with the target's ratings: the target with its union, and the source's notes."""
    if len(both.items.numbers) < len(both.items):
        raise InputError(f"an id of the target domain starts with `{SOURCE}`, which marks the source's items")
    target, count = both.feedback, len(both.items) - len(source.items)
    (own,), _ = _feedback([source.ratings], both.users, source.items, source.threshold, False)
    _require_likes(source.ratings, own)
    features = both.features.of_rows(slice(count, None), FeatureChoice())
    alone = Dataset(both.users, source.items, source.iris, both.labels[count:], features, own)
    notes = [f"source domain: {note}" for note in _notes(alone, source.ratings, described)] + source.notes
    shared = np.count_nonzero((np.diff(own.values.indptr) > 0) & (np.diff(target.values.indptr) > 0))
    notes.append(f"{counted(int(shared), 'user')} rated in both domains" + "; check their ids" * (not shared))
    values = sparse.hstack([target.values, rescaled(own, target)], format="csr")
    union = replace(both, feedback=replace(target, values=values), sources=len(source.items))
    first = Ids(both.items[:count]), both.iris[:count], both.labels[:count], both.features.of_rows(slice(count), choice)
    return Dataset(both.users, *first, target, union=union), notes


def _require_likes(ratings: Ratings, feedback: Feedback) -> None:
    if not feedback.likes.any():
        raise InputError(f"no rating of {ratings.name} reaches {feedback.threshold:g}", hint="give a lower threshold")


def _require_iris(ratings: Ratings, mapped: Mapping[str, str] | None, iris: Sequence[str], option: str) -> None:
    if any(iris):
        return
    example = ratings.item.texts[0][:80]
    swapped = any(iri_of(user) or user in (mapped or ()) for user in ratings.user.texts[:100])
    hint = (
        "the user comes first, and then the item"
        if swapped
        else f"give `{option}`, a table of ids and IRIs, which `link` makes from titles"
    )
    reason = "is an IRI" if mapped is None else "is in the map of items"
    raise InputError(f"no item of {ratings.name}, such as `{example}`, {reason}", hint=hint)


def _encoding_notes(source: Source, iris: Sequence[str], features: Features) -> list[str]:
    """If this is why no item at all has features, there is nothing to go on with."""
    bare = (iris[n] for n in np.flatnonzero(np.diff(features.matrix.indptr) == 0).tolist() if iris[n])
    if not (found := encoded_otherwise(source, bare)):
        return []
    ours, theirs = next(iter(found.items()))
    cause = f"the source has at least {counted(len(found), 'item')} with other percent-encoding"
    cause += f": <{ours}> is <{theirs}> there"
    if not len(features):
        raise InputError(f"no item found features; {cause}", hint="spell the IRIs as the source does")
    return [cause]


def _repeats(ratings: Ratings, feedback: Feedback) -> list[str]:
    repeated = len(ratings) - feedback.values.nnz
    return [f"{counted(repeated, 'repeated rating')} gave way to the latest"] if repeated else []


def _notes(data: Dataset, ratings: Ratings, with_source: bool) -> list[str]:
    feedback = data.feedback
    rated, users = column_sums(feedback.rated) > 0, np.count_nonzero(np.diff(feedback.values.indptr))
    size = f"{counted(feedback.values.nnz, 'rating')} by {counted(int(users), 'user')}"
    size += f" of {counted(int(rated.sum()), 'item')}"
    if not feedback.likes.all():
        size += f"; the {feedback.liked.nnz:,} from {feedback.threshold:g} up are likes"
    elif (least := feedback.values.data.min()) < (most := feedback.values.data.max()):
        size += f"; they run from {least:g} to {most:g}, and all are likes"  # One stray value can cause this.
    notes = [size, *_repeats(ratings, feedback)]
    if with_source:
        described = data.features.described
        found = f"{np.count_nonzero(described & rated):,} of those items found features"
        found += f", and so did {new:,} unrated" if (new := np.count_nonzero(described & ~rated)) else ""
        notes.append(f"{found}: {counted(len(data.features), 'feature')} in all")
        if len(bare := np.flatnonzero(rated & ~described)):
            some = abridged([data.items[n] for n in bare[:3]], 3, len(bare))
            notes.append(f"no features for {listing(some)}")
    return notes
