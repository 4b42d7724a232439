"""`link`, and what it returns."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from cpsparql.recommend.arguments import connected
from cpsparql.recommend.linking.matching import Match, match
from cpsparql.recommend.linking.names import Kind, read_names
from cpsparql.recommend.linking.titles import GivenTitles, read_titles
from cpsparql.recommend.tables import delimited
from cpsparql.theory.diagnostics import counted


class Links(Mapping[str, str]):
    """The IRI of each item that was linked, which is what `items=` takes."""

    def __init__(self, matches: Sequence[Match]) -> None:
        self._iris = {each.item: each.iri for each in matches if each.iri}
        self.doubtful = [each for each in matches if each.candidates]
        self.unmatched = [each for each in matches if not each.iri and not each.candidates]

    def __getitem__(self, item: str) -> str:
        return self._iris[item]

    def __iter__(self) -> Iterator[str]:
        return iter(self._iris)

    def __len__(self) -> int:
        return len(self._iris)

    def __repr__(self) -> str:
        return f"<Links: {self.summary}>"

    @property
    def summary(self) -> str:
        total = counted(len(self) + len(self.doubtful) + len(self.unmatched), "title")
        return (
            f"linked {len(self):,} of {total}; {len(self.doubtful):,} doubtful, {len(self.unmatched):,} with no match"
        )

    def text(self, name: str | os.PathLike[str] = "") -> str:
        """The map, with tabs, or with commas for a file whose name ends in `.csv`."""
        return delimited([("item", "iri"), *self.items()], Path(name))

    def doubts(self, name: str | os.PathLike[str] = "") -> str:
        """A row for each candidate, and for each title with none. With the wrong rows deleted, it is a map."""
        rows = [(m.item, iri, m.title, m.doubt) for m in self.doubtful for iri in m.candidates]
        rows += [(m.item, "", m.title, "no match") for m in self.unmatched]
        return delimited([("item", "iri", "title", "doubt"), *rows], Path(name))


def link(
    titles: GivenTitles,
    source: object,
    classes: str | Sequence[str] = (),
    *,
    where: str | None = None,
    language: str | None = None,
) -> Links:
    """Find each title's entity among those of some classes, those that `where` binds to ?item, or all with a label."""
    given, kind = read_titles(titles), Kind.of([classes] if isinstance(classes, str) else classes, where)
    with connected(source, "`link`") as catalogue, catalogue.reading(volatile=True):
        return Links(match(given, read_names(catalogue.source, kind, language), catalogue.source))
