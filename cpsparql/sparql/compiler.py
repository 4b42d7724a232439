"""A theory as one standalone SELECT."""

from __future__ import annotations

from collections.abc import Sequence

from cpsparql.sparql.algebra import Bind, Comment, Element, Expression, Filter, Select, call
from cpsparql.sparql.arithmetic import Program
from cpsparql.sparql.engines import PORTABLE, Engine
from cpsparql.sparql.outcomes import BestOutcome
from cpsparql.sparql.scores import SCORE, Scores
from cpsparql.sparql.skyline import Skyline
from cpsparql.theory.accept import Accepted
from cpsparql.theory.patterns import Var


class Compiler(Scores):
    """The query works the scores out itself."""

    def __init__(self, core: Accepted, engine: Engine = PORTABLE, best: bool = False) -> None:
        super().__init__(core, engine, inline=not best)
        self.outcome = BestOutcome(core, self.matcher, self.observer, every=best)
        self.observe_ties()
        self.scored = self._undominated() if best else self._all()

    def maximand(self) -> Expression:
        """What an item's best outcome has most of."""
        return self.arithmetic.named(self.outcome.score(), "dominated")

    def _rows(self, wanted: Sequence[Expression]) -> tuple[list[Element], list[Expression]]:
        """A row for each outcome that is tried for an item; and its score, then the wanted, as the row has them."""
        outcome, kept = self.outcome, [*self.matcher.keys, *self.tie_keys]
        program = Program(self.arithmetic, self.matcher.scope, [*wanted, *outcome.conditions, self.maximand()])
        results, (*conditions, score) = program.results[: len(wanted)], program.results[len(wanted) :]
        query = self.observer.query()
        items: Element = self.arithmetic.engine.fenced(query) if outcome.trials or wanted else query
        comment = "The score: how many outcomes the item's own outcome dominates"
        where = program.after([items, *outcome.trials], kept, comment)
        is_final = program.results.count(score) == 1 and not outcome.trials and not wanted
        if is_final and isinstance(last := where[-1], Bind) and last.variable == score:
            where[-1], score = Bind(last.expression, SCORE), SCORE
        branches = self.arithmetic.engine.branches
        if conditions and not self.arithmetic.engine.plans_subqueries:
            columns = dict.fromkeys(v for v in (*kept, score, *results, *conditions) if isinstance(v, Var))
            where = [self.arithmetic.engine.fenced(Select(list(columns), where))]
        return where + [Filter(condition if branches else call(">", condition, 0)) for condition in conditions], [
            score,
            *results,
        ]

    def _all(self) -> Select:
        where, (score,) = self._rows([])
        kept = [*self.matcher.keys, *self.tie_keys]
        if self.outcome.trials:
            return Select([*kept, Bind(call("MAX", score), SCORE)], where, group_by=kept)
        return Select([*kept, SCORE], [*where, *([] if score == SCORE else [Bind(score, SCORE)])])

    def _undominated(self) -> Select:
        matcher = self.matcher
        skyline = Skyline(self.core, matcher, self.observer, self.outcome)
        rows, (score, profile, *values) = self._rows(
            [self.arithmetic.named(skyline.profile, "profile"), *skyline.values]
        )
        assert isinstance(profile, Var)
        fenced = self.arithmetic.engine.fenced
        kept = [*matcher.keys, *self.tie_keys, profile]
        items = Select([*kept, Bind(call("MAX", score), best := matcher.scope.fresh("best"))], rows, group_by=kept)
        profiles = skyline.undominated(rows, matcher.groups, profile, values)
        where: list[Element] = [
            fenced(items),
            Comment("The profiles that no other dominates"),
            fenced(profiles),
            Bind(best, SCORE),
        ]
        return Select([*matcher.keys, *self.tie_keys, SCORE], where)
