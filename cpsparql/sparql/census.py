"""A ranking in two queries, for a theory without ordered variables. Neither query has any arithmetic.

Items that have the same listed values share a profile. The first query counts the items of each profile, and
the second is told the scores of the best profiles.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from cpsparql.sparql.algebra import Bind, Element, Expression, Filter, Select, call, piecewise
from cpsparql.sparql.engines import Engine
from cpsparql.sparql.scores import SCORE, Scores
from cpsparql.theory.accept import Accepted
from cpsparql.theory.patterns import Var


class Census(Scores):
    """`profiles` has the observer's words, and last a count. `bits` says where each variable's values are in them."""

    def __init__(self, core: Accepted, engine: Engine) -> None:
        super().__init__(core, engine, inline=False)
        observer, matcher = self.observer, self.matcher
        self.bits = [
            {n: observer.bit(domain.variable.source, matches) for n, matches in matcher.observations(domain).items()}
            for domain in core.domains
        ]
        size = Bind(call("COUNT"), matcher.scope.fresh("items"))
        self.profiles = Select([*observer.words, size], [observer.query()], group_by=observer.words)
        self.observe_ties()

    def keep(self, scored: Sequence[list[int]]) -> None:
        """Rank only these profiles. Each is its words, and last its score."""
        words, fenced = self.observer.words, self.arithmetic.engine.fenced
        # Not a join with VALUES, for each row of which Virtuoso would read all the items again.
        listed = [Filter(call("IN", word, *sorted({row[n] for row in scored}))) for n, word in enumerate(words)]
        where: list[Element] = [fenced(self.observer.query()), *listed, Bind(_score(words, sorted(scored)), SCORE)]
        where += [Filter(call(">=", SCORE, 0))] * (len(words) > 1)
        self.scored = Select([*self.matcher.keys, *self.tie_keys, SCORE], where)


def _score(words: Sequence[Var], scored: Sequence[Sequence[int]]) -> Expression:
    """Given that the first word is a profile's, the score; or -1 if the rest are not."""
    pieces: list[tuple[int, Expression]] = []
    for value, rows in groupby(scored, itemgetter(0)):
        rest = [row[1:] for row in rows]
        score: Expression = rest[0][0]
        if len(words) > 1:
            score = call("IF", call("IN", words[1], *sorted({row[0] for row in rest})), _score(words[1:], rest), -1)
        pieces.append((value + 1, score))
    return piecewise(words[0], pieces)
