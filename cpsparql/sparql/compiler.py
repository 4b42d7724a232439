"""A theory as one standalone SELECT."""

from __future__ import annotations

from collections.abc import Sequence

from cpsparql.sparql.algebra import (
    Bind,
    Descending,
    Element,
    Expression,
    Filter,
    Group,
    Select,
    call,
    chained,
)
from cpsparql.sparql.arithmetic import Arithmetic, Program
from cpsparql.sparql.engines import PORTABLE, Engine
from cpsparql.sparql.literals import Lexical
from cpsparql.sparql.matching import Match, Matcher
from cpsparql.sparql.observing import Observer
from cpsparql.sparql.outcomes import BestOutcome
from cpsparql.theory.accept import Accepted
from cpsparql.theory.patterns import Var
from cpsparql.theory.quantities import LARGEST
from cpsparql.theory.terms import Iri

_Comparison = tuple[str, Expression, Expression]
SCORE = Var("score")
NO_KEY = -2 * float(LARGEST)  # the `then by` key of an item without the value


class Compiler:
    """`scored` has a row for each item: its keys, its score and its `then by` keys, all best when highest."""

    def __init__(self, core: Accepted, engine: Engine = PORTABLE, service: str | None = None) -> None:
        self.core, self.matcher = core, Matcher(core.theory)
        self.arithmetic = Arithmetic(engine)
        self.service = service
        self.observer = Observer(self.matcher, self.arithmetic, inline=service is None)
        self.outcome = BestOutcome(core, self.matcher, self.observer)
        self.tie_keys = [self._tie_key(number) for number in range(len(core.theory.tie_breaks))]
        self.scored = self._scored()

    def _tie_key(self, number: int) -> Var:
        tie, lexical = self.core.theory.tie_breaks[number], Lexical(self.matcher.value)
        match = Match((*self.matcher.values(tie.path).elements, Filter(lexical.is_quantity)))
        key = lexical.sort_key if tie.highest else call("-", 0, lexical.sort_key)
        return self.observer.greatest(tie.path, match, {"then_by": key}, NO_KEY)[0]

    def _scored(self) -> Select:
        outcome, kept = self.outcome, [*self.matcher.keys, *self.tie_keys]
        total = self.arithmetic.named(outcome.score(), "dominated")
        program = Program(self.arithmetic, self.matcher.scope, [*outcome.conditions, total])
        *conditions, score = program.results
        items: Element = self.observer.query()
        if self.service:
            items = Group([items], "SERVICE", Iri(self.service))
        comment = "The score: how many outcomes the item's own outcome dominates"
        where = program.after([items, *outcome.trials], kept, comment)
        branches = self.arithmetic.engine.branches
        filters = [Filter(condition if branches else call(">", condition, 0)) for condition in conditions]
        if outcome.trials:
            return Select([*kept, Bind(call("MAX", score), SCORE)], [*where, *filters], group_by=kept)
        if isinstance(last := where[-1], Bind) and last.variable == score and score not in conditions:
            return Select([*kept, SCORE], [*where[:-1], Bind(last.expression, SCORE), *filters])
        return Select([*kept, SCORE], [*where, Bind(score, SCORE), *filters])

    def ranking(self, limit: int | None, offset: int = 0, tie_keys: bool = False) -> Select:
        matcher, scored = self.matcher, self.scored
        order: list[Expression | Descending] = [key for group in matcher.groups for key in _text(group)]
        order += [
            *map(Descending, (SCORE, *self.tie_keys)),
            *_text(matcher.item)[: 3 if self._literals else 1],
        ]
        columns = [*matcher.keys, SCORE, *(self.tie_keys if tie_keys else ())]
        if matcher.groups and (limit is not None or offset):
            scored, limit, offset = self._first_of_each_group(limit, offset), None, 0
        where = [scored] if scored.group_by else scored.where
        return Select(columns, where, order_by=order, limit=limit, offset=offset)

    @property
    def _literals(self) -> bool:
        """Whether two items might have the same text. One that is the subject of a triple is no literal."""
        pattern = self.core.theory.requirements.pattern
        return bool(pattern and not any(pattern.properties_of(self.core.theory.requirements.item)))

    def _first_of_each_group(self, limit: int | None, offset: int) -> Select:
        """SPARQL has no window functions, so an item's place is the number of rivals that are not behind it."""
        own = [SCORE, *self.tie_keys, self.matcher.item]
        rival = [self.matcher.scope.fresh(f"rival_{variable.name}") for variable in own]
        rivals = Select([*self.matcher.groups, *map(Bind, own, rival)], [self.scored])
        comparisons: list[_Comparison] = [(">", a, b) for a, b in zip(rival[:-1], own, strict=False)]
        comparisons += [("<", a, b) for a, b in zip(_text(rival[-1]), _text(own[-1]), strict=True)]
        place = call("COUNT", rival[-1])
        bounds = [call(">", place, offset)] * bool(offset)
        bounds += [] if limit is None else [call("<=", place, offset + limit)]
        where: list[Element] = [self.scored, rivals, Filter(_not_behind(comparisons))]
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
