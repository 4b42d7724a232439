"""From a query for every item's score to the rows of a ranking."""

from __future__ import annotations

from collections.abc import Sequence

from cpsparql.sparql.algebra import Bind, Descending, Element, Expression, Filter, Select, call, chained, subqueries
from cpsparql.sparql.arithmetic import Arithmetic, too_large
from cpsparql.sparql.engines import Engine
from cpsparql.sparql.matching import NO_GROUP, Matcher
from cpsparql.sparql.observing import Observer
from cpsparql.theory.accept import Accepted
from cpsparql.theory.model import TieBreak
from cpsparql.theory.patterns import Var
from cpsparql.theory.quantities import LARGEST

_Comparison = tuple[str, Expression, Expression]
SCORE = Var("score")
_NO_KEY = -2 * float(LARGEST)  # the `then by` key of an item without the value


class Scores:
    """A subclass sets `scored`, which has a row for each item: its keys, its score and its `then by` keys."""

    scored: Select
    tie_keys: list[Var]

    def __init__(self, core: Accepted, engine: Engine, inline: bool) -> None:
        self.core, self.matcher = core, Matcher(core.theory)
        self.arithmetic = Arithmetic(engine)
        self.observer = Observer(self.matcher, self.arithmetic, inline)

    def observe_ties(self) -> None:
        self.tie_keys = list(map(self._tie_key, self.core.theory.tie_breaks))

    def _tie_key(self, tie: TieBreak) -> Var:
        """Best when highest."""
        lexical, key = self.matcher.lexical(), self.matcher.scope.fresh("sort_key")
        measure = Bind(lexical.sort_key(self.arithmetic.engine.shortest_floats), key)
        rows = self.matcher.measured(tie.path, lexical, lexical.is_quantity, measure)
        return self.observer.greatest([rows], {"then_by": key if tie.highest else call("-", 0, key)}, _NO_KEY)[0]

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
        # By text, because Virtuoso takes an IRI that a subquery has computed for another term.
        absent = call("&&", call("isIRI", key), call("=", call("STR", key), NO_GROUP.value))
        return key if key == column else Bind(call("IF", absent, unbound, key), column)

    @property
    def _literals(self) -> bool:
        """Whether two items might have the same text. One that is the subject of a triple is no literal."""
        pattern = self.core.theory.requirements.pattern
        return bool(pattern and not any(pattern.properties_of(self.core.theory.requirements.item)))

    def _first_of_each_group(self, limit: int | None, offset: int) -> Select:
        """SPARQL has no window functions, so an item's place is the number of rivals that are not behind it."""
        engine = self.arithmetic.engine
        if (most := engine.self_joined_subqueries) and subqueries(self.scored) > most:
            raise too_large(engine, "with a limit for each group it has too many subqueries; try `--limit 0`")
        own = [SCORE, *self.tie_keys, self.matcher.item]
        rival = [self.matcher.scope.fresh(f"rival_{variable.name}") for variable in own]
        scored = engine.fenced(self.scored)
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
