"""Explicit semantic analysis: a text is a vector over concepts, each of which has a text of its own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import numpy as np

from cpsparql.ranking.arrays import Ints
from cpsparql.ranking.labels import values_of
from cpsparql.ranking.vocabulary import Vocabulary
from cpsparql.recommend.kernels import product, strongest
from cpsparql.recommend.matrices import Matrix, largest, matrix, scaled, transposed, unit_rows, with_values
from cpsparql.recommend.models.weights import idf
from cpsparql.sources.source import Source
from cpsparql.sources.table import decode
from cpsparql.theory.terms import PREFIXES, RDFS, Iri, Literal

ABSTRACTS = (Iri(PREFIXES["dbo"] + "abstract"), Iri(RDFS + "comment"), Iri(PREFIXES["schema"] + "description"))
CONCEPTS = 100  # that a word keeps, and that an item keeps
_WORD = re.compile(r"[^\W\d_]{2,}")


def read_abstracts(source: Source, cells: Iterable[str]) -> dict[str, str]:
    """For each of the cells that has one: English or untagged where there is a choice."""
    found, wanted = dict[str, str](), set(cells)
    for predicate in ABSTRACTS:
        for cell, values in values_of(source, wanted - set(found), predicate).items():
            if texts := [term for term in map(decode, values) if isinstance(term, Literal) and term.value.strip()]:
                found[cell] = max(texts, key=lambda text: (text.language[:3] in ("en", "en-"), not text.language)).value
    return found


def concept_vectors(texts: Sequence[str], chosen: Ints) -> Matrix:
    """Of the chosen texts, with every text as a concept. A word weighs (1 + log of its count) times its IDF."""
    words = Vocabulary()
    numbers = [words.number(_WORD.findall(text.casefold())) for text in texts]
    rows = np.repeat(np.arange(len(texts)), list(map(len, numbers)))
    counts = matrix(rows, np.concatenate(numbers), 1, (len(texts), len(words)))
    weights = unit_rows(scaled(with_values(counts, 1 + np.log(counts.data)), columns=idf(with_values(counts, 1))))
    index = largest(transposed(with_values(weights, weights.data, prune=True)), CONCEPTS)
    return strongest(lambda some: product(weights[chosen[some]], index), len(chosen), len(texts), CONCEPTS)
