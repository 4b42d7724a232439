"""Scoring every outcome on Oxigraph: `--emit ordering` against queries that compare outcomes in pairs."""

from __future__ import annotations

from collections.abc import Iterator

from pyoxigraph import QueryResultsFormat, QuerySolutions, RdfFormat, Store

import cpsparql
from benchmarks.figures import Figure, medians
from cpsparql import resources
from cpsparql.syntax.vocabulary import FULL, OWN

TARGET = 1000.0
# Theorem 2 word for word, with a test of each pair, as in the thesis. queries/pairwise.rq shares work between pairs.
_EACH_PAIR = f"""PREFIX cpt: <{FULL}> PREFIX cps: <{OWN}>
SELECT ?outcome (SUM(IF(?dominates, 1, 0)) AS ?score) WHERE {{
  ?outcome a cps:Outcome . ?rival a cps:Outcome .
  BIND(?outcome != ?rival && NOT EXISTS {{
    ?outcome cps:hasValue ?own . ?variable cpt:variableDomain ?own, ?theirs . ?rival cps:hasValue ?theirs .
    FILTER(?own != ?theirs)
    FILTER NOT EXISTS {{
      {{ ?statement cpt:prefer ?own ; cpt:over ?theirs . OPTIONAL {{ ?statement cpt:given ?condition }} }}
      UNION {{
        {{ ?upper cpt:moreImportantThan ?variable }}
        UNION {{ ?instance cpt:hasLessImportantVariable ?variable ; cpt:hasCondition ?condition .
                 ?upper cpt:conditionallyMoreImportantThan ?instance }}
        ?upper cpt:variableDomain ?value . ?outcome cps:hasValue ?value .
        FILTER NOT EXISTS {{ ?rival cps:hasValue ?value }}
      }}
      FILTER(!BOUND(?condition) || NOT EXISTS {{
        ?condition cpt:contains ?needed . FILTER NOT EXISTS {{ ?outcome cps:hasValue ?needed }}
      }})
    }}
  }} AS ?dominates)
}}
GROUP BY ?outcome
ORDER BY DESC(?score)"""


def theory(variables: int) -> cpsparql.Theory:
    """Yes/no variables in a binary tree of conditions. Where a parent is `yes`, one child outweighs the other."""
    lines = ["prefix ex: <http://example.org/>", *(f"let x{n} = has ex:p{n}" for n in range(1, variables + 1))]
    lines.append("prefer x1: yes > no")
    for n in range(2, variables + 1):
        sibling = f" irrespective of x{n + 1}" if n % 2 == 0 and n < variables else ""
        lines.append(f"given x{n // 2} = yes prefer x{n}: yes > no{sibling}")
        lines.append(f"given x{n // 2} = no prefer x{n}: no > yes")
    return cpsparql.parse("\n".join(lines))


def _timed(store: Store, query: str, repeats: int) -> tuple[float, list[bytes]]:
    """From the query's text to the last byte of its answer; and the scores."""
    answers: list[bytes] = []

    def answer() -> None:
        solutions = store.query(query)
        assert isinstance(solutions, QuerySolutions)
        answers.append(solutions.serialize(format=QueryResultsFormat.TSV) or b"")

    (seconds,) = medians(answer, repeats=repeats)
    return seconds, [line.rpartition(b"\t")[2] for line in answers[-1].splitlines()[1:]]


def _figure(variables: int, name: str, query: str, repeats: int, target: float | None = None) -> Figure:
    """The peer finds its closure and its outcomes in the store, and is not charged for them."""
    preferences, store = theory(variables), Store()
    store.load(cpsparql.emit(preferences, "full", outcomes=True), RdfFormat.TURTLE)
    ours, scores = _timed(store, cpsparql.emit(preferences, "ordering", engine="oxigraph"), 25)
    peer, expected = _timed(store, query, repeats)
    if len(expected) != 2**variables or scores != expected:
        raise AssertionError("the two queries give different scores")
    return Figure(f"{variables} yes/no variables, against {name}", ours, peer, speedup=target)


def run() -> Iterator[Figure]:
    pairwise = resources.read("queries/pairwise.rq")
    yield _figure(8, "`queries/pairwise.rq`", pairwise, 5, TARGET)
    yield _figure(10, "`queries/pairwise.rq`", pairwise, 1)
    yield _figure(8, "a test of each pair, as in the thesis", _EACH_PAIR, 1, TARGET)
