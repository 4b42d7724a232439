"""Every outcome with its score: the product of one small table for each variable, read by the circuit."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from cpsparql.sparql.algebra import Bind, Descending, Element, Expression, Scope, Select, Values
from cpsparql.sparql.arithmetic import Arithmetic, Program
from cpsparql.sparql.engines import Engine
from cpsparql.sparql.outcomes import Outcome, Pick
from cpsparql.sparql.scores import SCORE
from cpsparql.syntax.vocabulary import OWN
from cpsparql.theory import limits
from cpsparql.theory.accept import Accepted
from cpsparql.theory.core import Domain
from cpsparql.theory.listed import count_outcomes, listed
from cpsparql.theory.patterns import Var
from cpsparql.theory.terms import Iri, Literal, Term


class EveryOutcome(Outcome):
    """Over a listed core. Whatever depends on one variable's value alone is a column of its table."""

    def __init__(self, core: Accepted, engine: Engine, scope: Scope) -> None:
        super().__init__(core, Arithmetic(engine))
        self.scope = scope
        self.columns = [scope.fresh(domain.name) for domain in core.domains]
        self._tables: list[dict[tuple[int, ...], Var]] = [{} for _ in core.domains]
        self.picks = {variable: self._pick(variable) for variable in range(len(core.domains))}

    def _pick(self, variable: int) -> Pick:
        def pick(_: Sequence[int], result: Callable[[int], Expression]) -> Expression:
            cells = tuple(cell for cell in map(result, range(self.sizes[variable])) if isinstance(cell, int))
            assert len(cells) == self.sizes[variable]
            return self.column(variable, cells) if len(set(cells)) > 1 else cells[0]

        return pick

    def column(self, variable: int, cells: tuple[int, ...]) -> Var:
        table = self._tables[variable]
        if cells not in table:
            table[cells] = self.scope.fresh(f"{self.columns[variable].name}_{len(table) + 1}")
        return table[cells]

    def rows(self, terms: Sequence[Sequence[Term]], results: dict[Var, Expression]) -> list[Element]:
        """A solution for each outcome, which binds `columns` to its values' terms, and the results."""
        program = Program(self.arithmetic, self.scope, list(results.values()))
        tables = [
            Values([column, *table.values()], list(zip(values, *table, strict=True)))
            for column, values, table in zip(self.columns, terms, self._tables, strict=True)
        ]
        where = program.after(tables, self.columns, "The score: how many outcomes this one dominates")
        return [*where, *map(Bind, program.results, results)]


def ordering(core: Accepted, engine: Engine, limit: int | None, offset: int) -> tuple[Select, int]:
    """The query, and how many outcomes there are."""
    core = listed(core)
    count = count_outcomes(core, limits.ORDERED_OUTCOMES, "outcomes to list", "`--emit query` ranks items without them")
    outcome = EveryOutcome(core, engine, Scope([SCORE.name]))
    score = outcome.arithmetic.named(outcome.score(), "dominated")
    where = outcome.rows(list(map(_terms, core.domains)), {SCORE: score})
    order: list[Expression | Descending] = [Descending(SCORE), *outcome.columns]
    return Select([*outcome.columns, SCORE], where, order_by=order, limit=limit, offset=offset), count


def _terms(domain: Domain) -> list[Term]:
    """A name such as `yes` is a string, as in a ranking, unless that string is a value too."""

    def name(text: str) -> Term:
        return Iri(OWN + text) if Literal(text) in domain.values else Literal(text)

    return [name(value) if isinstance(value, str) else value for value in domain.values]
