"""Relatedness by the links of the graph: Milne and Witten's, and Katz's."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from cpsparql.ranking.arrays import Ints
from cpsparql.ranking.vocabulary import Vocabulary
from cpsparql.recommend.features import NOISE, fact_queries
from cpsparql.recommend.kernels import product
from cpsparql.recommend.matrices import Dense, Matrix, batches, matrix, row_of, row_sums, transposed, with_values
from cpsparql.sources.source import Source
from cpsparql.sources.table import Table, sendable
from cpsparql.theory import limits
from cpsparql.theory.terms import PREFIXES, Iri

Block = Callable[[slice], Dense]  # from some of the targets to their relatedness to every source
WIKI_LINK = Iri(PREFIXES["dbo"] + "wikiPageWikiLink")
PATHS, DECAY = 20, 0.25  # of Katz's measure


class Links:
    """An undirected graph around some items, which grows as it is read. A node is an IRI."""

    def __init__(self, source: Source, cells: Sequence[str]) -> None:
        self._source, self.nodes, self._ends = source, Vocabulary(), [np.zeros((2, 0), np.int32)]
        self.items: Ints = self.nodes.number(cells)  # An item without an IRI is a node without links.

    def read(self, cells: Sequence[str], link: Iri | None = None, inward: bool = False, grow: bool = True) -> Links:
        """The links from or to the cells, of one property or of any. Without `grow`, only those to known nodes."""
        known = None if grow else set(self.nodes.all_cells)

        def take(table: Table) -> None:
            pairs = [
                (near, far)
                for near, far in zip(table.columns[0], table.columns[-1], strict=True)
                if far[0] == "<" and far[1] != "<" and far != near and (known is None or far in known)
            ]
            if pairs:
                self._ends.append(np.stack([self.nodes.number(ends) for ends in zip(*pairs, strict=True)]))

        queries = list(fact_queries(list(filter(sendable, dict.fromkeys(cells))), link, NOISE, inward))
        for _ in self._source.scan_each(queries, take):
            limits.require(sum(ends.shape[1] for ends in self._ends), limits.FEATURE_FACTS, "links of the items")
        return self

    def adjacency(self) -> Matrix:
        ends = np.hstack(self._ends)
        return with_values(matrix(ends.ravel(), ends[::-1].ravel(), 1, (len(self.nodes),) * 2), 1)


def milne_witten(adjacency: Matrix, targets: Ints, sources: Ints) -> Block:
    """1 − (log max(|A|, |B|) − log |A ∩ B|) / (log |W| − log min(|A|, |B|)), where A is an item with its neighbours."""
    linked = np.flatnonzero(np.diff(adjacency.indptr))
    pages = adjacency + matrix(linked, linked, 1, adjacency.shape)
    first, second = pages[targets], transposed(pages[sources])
    sizes, whole = np.log(np.maximum(row_sums(pages), 1)), np.log(np.float32(len(linked)))

    def block(rows: slice) -> Dense:
        found, own = product(first[rows], second), sizes[targets[rows]]
        apart = found == 0
        np.log(np.maximum(found, 1, out=found), out=found)
        found -= np.maximum.outer(own, sizes[sources])
        found /= np.maximum.outer(np.maximum(whole - own, 1e-6), whole - sizes[sources])
        found += 1
        found *= ~apart
        return found

    return block


def katz(adjacency: Matrix, targets: Ints, sources: Ints) -> Block:
    """Σ DECAY^length over the shortest PATHS paths of up to three links, as a share of the most that it can be."""
    ends, degrees = adjacency[sources], row_sums(adjacency)
    direct, into = adjacency[:, sources], transposed(ends)
    last = np.unique(ends.indices)  # the nodes that a path can pass last
    towards, ends = adjacency[:, last], ends[:, last]
    most = DECAY + (PATHS - 1) * DECAY**2

    def part(chosen: Ints) -> Dense:
        first, ones = adjacency[chosen], direct[chosen]
        twos, threes = product(first, into), product(ends, product(first, towards).T).T
        places = row_of(ones), ones.indices
        # A walk of three links that is no path goes back and forth at one end of a direct link.
        threes[places] -= degrees[chosen][places[0]] + degrees[sources][places[1]] - 1
        twos[places] += 1
        # Each length counts for what it is worth beyond the next.
        threes += twos
        found = np.minimum(threes, PATHS) * np.float32(DECAY**3 / most)
        found += np.minimum(twos, PATHS, out=twos) * np.float32((DECAY**2 - DECAY**3) / most)
        found[places] += np.float32((DECAY - DECAY**2) / most)
        return np.asarray(found)

    return lambda rows: np.concatenate([part(targets[rows][some]) for some in batches(len(targets[rows]), len(last))])
