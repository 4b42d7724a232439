"""An ordered variable with a declared domain, in SPARQL."""

from __future__ import annotations

from collections.abc import Sequence

from cpsparql.sparql.algebra import Bind, Expression, call, cast, piecewise
from cpsparql.sparql.matching import Matcher
from cpsparql.theory.core import Domain
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.scales import Scale, Steps, needs_dates


class Stepped:
    """`match` finds an item's usable values, and `rows` binds `index` to the step of each."""

    def __init__(self, domain: Domain, matcher: Matcher) -> None:
        variable = domain.variable
        if not variable.grid:
            example = "1990-01-01..2029-12-31" if needs_dates(domain.orders) else "1900..2030"
            raise InputError(
                f"no query can stand alone, as the score depends on which values of `{variable.name}` the data holds",
                variable.span,
                hint=f"declare its domain, as in `let {variable.name} = … in {example} step 1`, "
                "or use `cpsparql query`",
            )
        steps = Steps.of(variable.grid)
        self.scale = Scale.of([steps.point(index) for index in range(steps.count)], domain.orders)
        lexical = matcher.lexical()
        self.index = matcher.scope.fresh(f"{variable.name}_step")
        usable = lexical.is_date if steps.dated else lexical.is_quantity
        self.match = matcher.passing(variable.source, lexical, usable)
        self.rows = matcher.measured(variable.source, lexical, usable, Bind(lexical.step(steps), self.index))

    def lookup(self, by_value: Sequence[int], offset: int = 0) -> Expression:
        """A table over the scale's values, as straight pieces over the steps. Outside them it is level."""
        table = [by_value[value] + offset for value in self.scale.value_of]
        pieces: list[tuple[int, Expression]] = []  # each with the first step that is past it
        start = 0
        while start < len(table):
            slope = table[start + 1] - table[start] if start + 1 < len(table) else 0
            end = start + 1
            while end < len(table) and table[end] - table[end - 1] == slope:
                end += 1
            base = table[start] - slope * start
            scaled = self.index if abs(slope) == 1 else call("*", abs(slope), self.index)
            pieces.append((end, call("+" if slope > 0 else "-", base, scaled) if slope else base))
            start = end
        return cast("integer", piecewise(self.index, [(0, table[0]), *pieces, (0, table[-1])]))
