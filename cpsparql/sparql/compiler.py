"""A theory as one standalone SELECT."""

from __future__ import annotations

from collections.abc import Sequence

from cpsparql.sparql.algebra import (
    Bind,
    Comment,
    Descending,
    Element,
    Expression,
    Filter,
    Select,
    call,
    chained,
)
from cpsparql.sparql.arithmetic import Arithmetic, Program
from cpsparql.sparql.engines import PORTABLE, Engine
from cpsparql.sparql.matching import NO_GROUP, Matcher
from cpsparql.sparql.observing import Observer
from cpsparql.sparql.outcomes import BestOutcome
from cpsparql.sparql.skyline import Skyline
from cpsparql.theory.accept import Accepted
from cpsparql.theory.patterns import Var
from cpsparql.theory.quantities import LARGEST

_Comparison = tuple[str, Expression, Expression]
SCORE = Var("score")
NO_KEY = -2 * float(LARGEST)  # the `then by` key of an item without the value


class Compiler:
    """`scored` has a row for each item: its keys, its score and its `then by` keys, all best when highest."""

    def __init__(self, core: Accepted, engine: Engine = PORTABLE, best: bool = False) -> None:
        self.core, self.matcher = core, Matcher(core.theory)
        self.arithmetic = Arithmetic(engine)
        self.observer = Observer(self.matcher, self.arithmetic, inline=not best)
        self.outcome = BestOutcome(core, self.matcher, self.observer, every=best)
        self.tie_keys = [self._tie_key(number) for number in range(len(core.theory.tie_breaks))]
        self.scored = self._undominated() if best else self._all()

    def _tie_key(self, number: int) -> Var:
        tie, lexical = self.core.theory.tie_breaks[number], self.matcher.lexical()
        key = lexical.sort_key if tie.highest else call("-", 0, lexical.sort_key)
        match = self.matcher.passing(tie.path, lexical, lexical.is_quantity)
        return self.observer.greatest([*self.matcher.requirements, *match.elements], {"then_by": key}, NO_KEY)[0]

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

    def ranking(self, limit: int | None, offset: int = 0) -> Select:
        matcher, scored = self.matcher, self.scored
        order: list[Expression | Descending] = [key for group in matcher.groups for key in _text(group)]
        order += [
            *map(Descending, (SCORE, *self.tie_keys)),
            *_text(matcher.item)[: 3 if self._literals else 1],
        ]
        columns = [*map(self._group_column, matcher.groups, matcher.group_columns), matcher.item, SCORE]
        if matcher.groups and (limit is not None or offset):
            scored, limit, offset = self._first_of_each_group(limit, offset), None, 0
        where = [scored] if scored.group_by else scored.where
        return Select(columns, where, order_by=order, limit=limit, offset=offset)

    def _group_column(self, key: Var, column: Var) -> Var | Bind:
        unbound = self.matcher.scope.fresh("unbound")
        # By text, as Virtuoso's sameTerm does not know an IRI that a SERVICE has sent.
        is_none = call("&&", call("isIRI", key), call("=", call("STR", key), NO_GROUP.value))
        return key if key == column else Bind(call("IF", is_none, unbound, key), column)

    @property
    def _literals(self) -> bool:
        """Whether two items might have the same text. One that is the subject of a triple is no literal."""
        pattern = self.core.theory.requirements.pattern
        return bool(pattern and not any(pattern.properties_of(self.core.theory.requirements.item)))

    def _first_of_each_group(self, limit: int | None, offset: int) -> Select:
        """SPARQL has no window functions, so an item's place is the number of rivals that are not behind it."""
        own = [SCORE, *self.tie_keys, self.matcher.item]
        rival = [self.matcher.scope.fresh(f"rival_{variable.name}") for variable in own]
        scored = self.arithmetic.engine.fenced(self.scored)
        rivals = Select([*self.matcher.groups, *map(Bind, own, rival)], [scored])
        comparisons: list[_Comparison] = [(">", a, b) for a, b in zip(rival[:-1], own, strict=False)]
        comparisons += [("<", a, b) for a, b in zip(_text(rival[-1]), _text(own[-1]), strict=True)]
        place = call("COUNT", rival[-1])
        bounds = [call(">", place, offset)] * bool(offset)
        bounds += [] if limit is None else [call("<=", place, offset + limit)]
        where: list[Element] = [scored, rivals, Filter(_not_behind(comparisons))]
        columns = self.scored.variables
        return Select(columns, where, group_by=columns, having=chained("&&", bounds))


def _text(variable: Var) -> list[Expression]:
    """What orders terms: their text, then their language, then their type."""
    literal = call("isLiteral", variable)
    language = call("IF", literal, call("LANG", variable), "")
    datatype = call("IF", call("&&", literal, call("=", language, "")), call("STR", call("DATATYPE", variable)), "")
    return [call("STR", variable), language, datatype]


def _not_behind(comparisons: Sequence[_Comparison]) -> Expression:
    (operator, left, right), *rest = comparisons
    if not rest:
        return call(f"{operator}=", left, right)
    return call("||", call(operator, left, right), call("&&", call("=", left, right), _not_behind(rest)))
