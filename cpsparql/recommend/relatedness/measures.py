"""The four measures by name. Each is worked out some target items at a time, and only the largest entries are kept."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cpsparql.catalogue import Catalogue
from cpsparql.ranking.arrays import Bools
from cpsparql.recommend.dataset import Dataset
from cpsparql.recommend.gathering import Gathered
from cpsparql.recommend.kernels import product, strongest
from cpsparql.recommend.matrices import Matrix, matrix, transposed, unit_rows
from cpsparql.recommend.models.cross import MOST_TUNED, Relating
from cpsparql.recommend.models.registry import Recipe
from cpsparql.recommend.models.weights import content
from cpsparql.recommend.relatedness.abstracts import concept_vectors, read_abstracts
from cpsparql.recommend.relatedness.links import WIKI_LINK, Block, Links, katz, milne_witten
from cpsparql.sources.source import Source
from cpsparql.sources.table import encode
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, counted
from cpsparql.theory.terms import Iri

_HINT = "check the source and the items' IRIs, or choose another `relatedness`"


@dataclass
class Relatedness:
    """Between the two domains of a union."""

    source: Source
    data: Dataset
    notes: list[str] = field(default_factory=list)

    def strongest(self, measure: str, count: int) -> Matrix:
        """Targets by sources, with each target item's `count` most related."""
        data = self.data
        pairs = data.targets * min(count, data.sources)
        limits.require(pairs, limits.FEATURE_FACTS, "pairs of related items", hint="lower `neighbours`")
        related = strongest(_MEASURES[measure](self), data.targets, data.sources, count)
        if not related.nnz:
            raise InputError(f"by `{measure}`, no item of one domain is related to any of the other", hint=_HINT)
        found = np.count_nonzero(np.diff(related.indptr))
        self.notes.append(f"`{measure}` relates {found:,} of {counted(data.targets, 'target item')} to the source's")
        return related

    @property
    def _cells(self) -> list[str]:
        return [encode(Iri(iri)) if iri else "" for iri in self.data.iris]

    def _lacking(self, having: Bools) -> str:
        """The domain, if any, in which no item has something."""
        targets = self.data.targets
        return "target" if not having[:targets].any() else "source" if not having[targets:].any() else ""

    def _require(self, having: Bools, measure: str, what: str) -> None:
        if domain := self._lacking(having):
            raise InputError(f"`{measure}` needs {what}, and no item of the {domain} domain has any", hint=_HINT)

    def _cosines(self, vectors: Matrix) -> Block:
        """Of vectors whose products are cosines."""
        columns = transposed(vectors[self.data.targets :])
        return lambda rows: product(vectors[rows], columns)

    def _tf_idf(self) -> Block:
        self._require(self.data.features.described, "tf-idf", "features")
        return self._cosines(content(self.data))

    def _esa(self) -> Block:
        """The concepts are the items, and the values of their features."""
        cells = self._cells
        texts = read_abstracts(self.source, {*cells, *self.data.features.values})
        having = np.array([cell in texts for cell in cells])
        self._require(having, "esa", "abstracts (dbo:abstract, rdfs:comment or schema:description)")
        concepts = {cell: number for number, cell in enumerate(sorted(texts))}
        own = np.array([concepts[cell] for cell in cells if cell in texts])
        vectors = unit_rows(concept_vectors([texts[cell] for cell in concepts], own))
        return self._cosines(matrix(np.flatnonzero(having), np.arange(len(own)), 1, (len(cells), len(own))) @ vectors)

    def _milne_witten(self) -> Block:
        cells, targets = self._cells, self.data.targets
        for link in (WIKI_LINK, None):
            links = Links(self.source, cells).read(cells, link).read(cells, link, inward=True)
            having = np.diff((adjacency := links.adjacency()).indptr)[links.items] > 0
            if not self._lacking(having):
                break
        self._require(having, "milne-witten", "links to or from other IRIs")
        if link is None:
            self.notes.append("`milne-witten` takes every property as a link, for want of dbo:wikiPageWikiLink")
        return milne_witten(adjacency, links.items[:targets], links.items[targets:])

    def _katz(self) -> Block:
        """The graph has the items, what they link to, and all the links among those."""
        cells, targets = self._cells, self.data.targets
        links = Links(self.source, cells).read(cells)
        adjacency = links.read(links.nodes.all_cells[links.items.max() + 1 :], grow=False).adjacency()
        self._require(np.diff(adjacency.indptr)[links.items] > 0, "katz", "links to other IRIs")
        return katz(adjacency, links.items[:targets], links.items[targets:])


_MEASURES: dict[str, Callable[[Relatedness], Block]] = {
    "tf-idf": Relatedness._tf_idf,
    "esa": Relatedness._esa,
    "milne-witten": Relatedness._milne_witten,
    "katz": Relatedness._katz,
}


def with_relatedness(
    gathered: Gathered, catalogue: Catalogue | None, recipes: Sequence[Recipe], tuning: bool = False
) -> Gathered:
    """No rating changes it, so each measure that the models name is worked out once, for all folds and trials."""
    counts: dict[str, int] = {}
    for recipe in recipes:
        if isinstance(model := recipe.model(), Relating):
            searched = MOST_TUNED * (tuning and "neighbours" not in recipe.given)
            counts[model.relatedness] = max(counts.get(model.relatedness, 0), model.neighbours, searched)
    if not (counts and catalogue and (union := gathered.data.union)):
        return gathered
    with catalogue.reading(volatile=True):
        found = Relatedness(catalogue.source, union)
        union = replace(union, related={measure: found.strongest(measure, count) for measure, count in counts.items()})
    return replace(gathered, data=replace(gathered.data, union=union), notes=gathered.notes + found.notes)
