"""Each title's entity, where there is exactly one that it can mean."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from cpsparql.ranking.labels import labels_of, plain_name
from cpsparql.recommend.features import FeatureChoice, read_features
from cpsparql.recommend.linking.keys import gist, key, keys, year_in
from cpsparql.recommend.linking.names import Named, Names
from cpsparql.recommend.linking.similar import similar
from cpsparql.recommend.linking.titles import Title
from cpsparql.sources.source import Source
from cpsparql.sources.table import decode
from cpsparql.theory.quantities import Moment, quantity
from cpsparql.theory.terms import Iri

Index = dict[str, dict[str, None]]  # the entities' cells, by key
SEVERAL, SIMILAR, CONFLICT = "several have this title", "the title differs", "the year differs"


@dataclass(frozen=True)
class Match:
    """`iri` is empty unless the match is sure. `doubt` then says why not, if there are candidates."""

    item: str
    title: str
    iri: str = ""
    candidates: tuple[str, ...] = ()
    doubt: str = ""


@dataclass
class _Details:
    years: set[int] = field(default_factory=set)
    words: list[set[str]] = field(default_factory=list)  # of each value's name


def _index(named: Named, keys_of: Callable[[str], Iterable[str]]) -> Index:
    index: Index = defaultdict(dict)
    for cell, name in dict.fromkeys(named):
        for each in keys_of(name):
            index[each][cell] = None
    return index


def _words(name: str) -> set[str]:
    """So that `Christie, Agatha` is `Agatha Christie`, with or without initials."""
    return {each for word in name.replace(".", " ").replace(",", " ").split() if len(each := key(word)) > 1}


def _details(source: Source, cells: Sequence[str], with_words: bool) -> dict[str, _Details]:
    features = read_features(source, [cell[1:-1] for cell in cells], FeatureChoice())
    labels = labels_of(source, list(set(features.values))) if with_words else {}
    found = {cell: _Details() for cell in cells}
    years = [amount.year if isinstance(amount := quantity(decode(cell)), Moment) else 0 for cell in features.values]
    for row, cell in enumerate(cells):
        own = features.matrix.indices[features.matrix.indptr[row] : features.matrix.indptr[row + 1]].tolist()
        found[cell].years = set(filter(None, [year_in(plain_name(Iri(cell[1:-1]))), *(years[n] for n in own)]))
        found[cell].words = [_words(labels[features.values[n]]) for n in own if with_words]
    return found


def _narrowed(title: Title, cells: list[str], details: dict[str, _Details]) -> list[str]:
    """A candidate goes if its own year is another, or if a rival has the creator and it has not.

    Years may be one apart, as a work comes out later in some countries.
    """
    if title.creator and (wanted := _words(title.creator)):
        cells = [cell for cell in cells if any(wanted <= words for words in details[cell].words)] or cells
    if (year := title.year) is None:
        return cells
    return [c for c in cells if not details[c].years or details[c].years & {year - 1, year, year + 1}]


def match(titles: Sequence[Title], names: Names, source: Source) -> list[Match]:
    own, further = _index(names.own, keys), _index(names.further, keys)

    def exact(title: Title) -> list[str]:
        found = (index[each] for each in keys(title.title) for index in (own, further) if each in index)
        return sorted(next(found, ())) if title.title else []

    called = list(map(exact, titles))
    hinted = [
        (title, cells)
        for title, cells in zip(titles, called, strict=True)
        if title.year or (title.creator and cells[1:])
    ]
    wanted = sorted({cell for _, cells in hinted for cell in cells})
    details = _details(source, wanted, any(title.creator for title, _ in hinted)) if wanted else {}
    matches = []
    for title, cells in zip(titles, called, strict=True):
        left = _narrowed(title, cells, details) if all(cell in details for cell in cells) else cells
        iris = tuple(cell[1:-1] for cell in left or cells)
        found = Match(title.item, title.title, "", iris, SEVERAL if left else CONFLICT * bool(cells))
        matches.append(Match(title.item, title.title, iris[0]) if len(left) == 1 else found)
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
