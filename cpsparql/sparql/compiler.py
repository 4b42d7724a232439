"""A theory as one standalone SELECT."""

from __future__ import annotations

from collections.abc import Sequence

from cpsparql.sparql.algebra import Bind, Comment, Element, Expression, Filter, Group, Select, call, chained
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
        self.staged = False  # whether the arithmetic is too much for one SELECT
        self.observe_ties()
        self.scored = self._undominated() if best else self._all()

    def maximand(self) -> Expression:
        """What an item's best outcome has most of."""
        return self.arithmetic.named(self.outcome.score(), "dominated")

    def _holds(self, flag: Expression) -> Expression:
        return flag if self.arithmetic.engine.branches else call(">", flag, 0)

    def _tried(self, items: Select) -> list[Element]:
        """Each item with each combination of its own undecided values."""
        trials = self.outcome.trials
        program = Program(self.arithmetic, self.matcher.scope, [flag for _, takes in trials for flag in takes])
        columns = dict.fromkeys(v for v in (*items.variables, *program.results) if isinstance(v, Var))
        rows = Select(list(columns), program.after([items], items.variables, "The undecided values that the item has"))
        where: list[Element] = [self.arithmetic.engine.fenced(rows)]
        takes = iter(program.results)
        for values, _ in trials:
            fits = (call("&&", self._holds(tried), self._holds(next(takes))) for tried in values.variables)
            # In a plain join, Virtuoso would read all the items again for each combination of rows.
            where.append(Group([values, Filter(chained("||", fits))], "OPTIONAL"))
        return where

    def _rows(self, wanted: Sequence[Expression]) -> tuple[list[Element], list[Expression]]:
        """A row for each outcome that is tried for an item; and its score, then the wanted, as the row has them."""
        outcome, engine, kept = self.outcome, self.arithmetic.engine, [*self.matcher.keys, *self.tie_keys]
        query = self.observer.query()
        items = self._tried(query) if outcome.trials else [engine.fenced(query) if wanted else query]
        program = Program(self.arithmetic, self.matcher.scope, [*wanted, *outcome.conditions, self.maximand()])
        results, (*conditions, score) = program.results[: len(wanted)], program.results[len(wanted) :]
        comment = "The score: how many outcomes the item's own outcome dominates"
        where = program.after(items, kept, comment)
        self.staged |= program.staged
        is_final = program.results.count(score) == 1 and not outcome.trials and not wanted
        if is_final and isinstance(last := where[-1], Bind) and last.variable == score:
            where[-1], score = Bind(last.expression, SCORE), SCORE
        if conditions and not engine.plans_subqueries:
            columns = dict.fromkeys(v for v in (*kept, score, *results, *conditions) if isinstance(v, Var))
            where = [engine.fenced(Select(list(columns), where))]
        return [*where, *(Filter(self._holds(condition)) for condition in conditions)], [score, *results]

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
