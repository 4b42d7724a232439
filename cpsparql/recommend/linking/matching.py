"""Each title's entity, where there is exactly one that it can mean."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from cpsparql.ranking.labels import labels_of, plain_name
from cpsparql.recommend.features import FeatureChoice, read_features
from cpsparql.recommend.linking.keys import gist, key, keys, qualifier, year_in
from cpsparql.recommend.linking.names import Named, Names
from cpsparql.recommend.linking.similar import similar
from cpsparql.recommend.linking.titles import Title
from cpsparql.sources.source import Source
from cpsparql.sources.table import decode
from cpsparql.theory.quantities import Moment, quantity
from cpsparql.theory.terms import Iri

Index = dict[str, dict[str, None]]  # the entities' cells, by key
SEVERAL, SIMILAR = "several have this title", "the title differs"
_CREATOR = re.compile(r"(?i)(author|writer|director|creator|:P50|:P57|:P170)s?>?$")
_NO_NAME = re.compile(r"Q?[0-9]+")
_SYNONYMS = {"book": "novel", "movie": "film"}


@dataclass(frozen=True)
class Match:
    """`iri` is empty unless the match is sure. `doubt` then says why not, if there are candidates."""

    item: str
    title: str
    iri: str = ""
    candidates: tuple[str, ...] = ()
    doubt: str = ""


@dataclass(frozen=True)
class _Details:
    years: set[int]
    creators: list[set[str]]  # the words of each one's name
    qualifier: set[str]


def _index(named: Named, keys_of: Callable[[str], Iterable[str]]) -> Index:
    index: Index = defaultdict(dict)
    for cell, name in dict.fromkeys(named):
        for each in keys_of(name):
            index[each][cell] = None
    return index


def _words(name: str) -> set[str]:
    """So that `Christie, Agatha` is `Agatha Christie`, with or without initials."""
    return {each for word in name.replace(".", " ").replace(",", " ").split() if len(each := key(word)) > 1}


def _qualifier(name: str) -> set[str]:
    """Its words. One such as `(Dune, #2)` gives a series, and tells no namesakes apart."""
    text = qualifier(name)
    return set() if "#" in text else {_SYNONYMS.get(word, word) for word in _words(text) if not word.isdigit()}


def _details(source: Source, cells: Sequence[str]) -> dict[str, _Details]:
    features = read_features(source, [cell[1:-1] for cell in cells], FeatureChoice())
    made = {n: features.values[n] for n, path in enumerate(features.paths) if _CREATOR.search(path)}
    labels = labels_of(source, [*cells, *made.values()])
    creators = {n: _words(labels[cell]) for n, cell in made.items() if not _NO_NAME.fullmatch(labels[cell])}
    years = [amount.year if isinstance(amount := quantity(decode(cell)), Moment) else 0 for cell in features.values]

    def details(row: int, cell: str) -> _Details:
        own = features.matrix.indices[features.matrix.indptr[row] : features.matrix.indptr[row + 1]].tolist()
        names = plain_name(Iri(cell[1:-1])), labels[cell]
        known = set(filter(None, [*map(year_in, names), *(years[n] for n in own)]))
        return _Details(known, [creators[n] for n in own if n in creators], _qualifier(names[0]) | _qualifier(names[1]))

    return {cell: details(row, cell) for row, cell in enumerate(cells)}


def _objection(title: Title, entity: _Details) -> str:
    """Years may be one apart, as a work comes out later in some countries."""
    creator, kind, year = _words(title.creator), _qualifier(title.title), title.year
    if creator and entity.creators and not any(creator & words for words in entity.creators):
        return "the author or director differs"
    if year and entity.years and not entity.years & {year - 1, year, year + 1}:
        return "the year differs"
    differs = kind - entity.qualifier and entity.qualifier - kind and not (creator and entity.creators)
    return "the words in brackets differ" if differs else ""


def _judged(title: Title, cells: list[str], details: dict[str, _Details]) -> Match:
    objections = {cell: _objection(title, details[cell]) if cell in details else "" for cell in cells}
    left, creator = [cell for cell in cells if not objections[cell]], _words(title.creator)
    if creator:
        left = [cell for cell in left if any(creator <= words for words in details[cell].creators)] or left
    if len(left) == 1:
        return Match(title.item, title.title, left[0][1:-1])
    doubt = SEVERAL if left else next(iter(objections.values()), "")
    return Match(title.item, title.title, "", tuple(cell[1:-1] for cell in left or cells), doubt)


def match(titles: Sequence[Title], names: Names, source: Source) -> list[Match]:
    own, further = _index(names.own, keys), _index(names.further, keys)

    def exact(title: Title) -> list[str]:
        found = (index[each] for each in keys(title.title) for index in (own, further) if each in index)
        return sorted(next(found, ())) if title.title else []

    called = list(map(exact, titles))
    hinted = (cells for t, cells in zip(titles, called, strict=True) if t.year or t.creator or qualifier(t.title))
    wanted = sorted({cell for cells in hinted for cell in cells})
    details = _details(source, wanted) if wanted else {}
    matches = [_judged(title, cells, details) for title, cells in zip(titles, called, strict=True)]
    if lost := [n for n, cells in enumerate(called) if not cells and titles[n].title]:
        gists, near = (
            _index(names.own, lambda name: [gist(name)]),
            similar([keys(titles[n].title)[-1] for n in lost], list(own)),
        )
        for n, alike in zip(lost, near, strict=True):
            cells = [
                *sorted(gists.get(gist(titles[n].title), ())),
                *(cell for each in alike for cell in sorted(own[each])),
            ]
            iris = tuple(cell[1:-1] for cell in dict.fromkeys(cells))
            matches[n] = replace(matches[n], candidates=iris, doubt=SIMILAR * bool(iris))
    return matches
