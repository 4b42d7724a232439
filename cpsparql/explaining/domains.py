"""A domain to declare for an ordered variable, from the values that the items have."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import count

from cpsparql.sources.source import Source
from cpsparql.sources.table import decode
from cpsparql.sparql.algebra import Select, Triple
from cpsparql.sparql.matching import Matcher
from cpsparql.theory.core import Domain
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.limits import LISTED_STEPS
from cpsparql.theory.listed import point_literal
from cpsparql.theory.model import Grid, Theory
from cpsparql.theory.patterns import Var
from cpsparql.theory.quantities import Moment, Precision, Quantity, quantity, whole_day
from cpsparql.theory.scales import needs_dates
from cpsparql.theory.terms import Iri

_SAMPLE = 20  # values that tell whether a property holds dates
_FINEST = -9  # power of ten, of a step


def _quantities(cells: Sequence[str]) -> list[Quantity]:
    return [amount for cell in cells if cell and (amount := quantity(decode(cell))) is not None]


def holds_dates(source: Source, predicate: Iri) -> bool:
    value = Var("value")
    found = source.sample(Select([value], [Triple(Var("item"), predicate, value)], limit=_SAMPLE))
    amounts = _quantities(found.column(value.name))
    return 2 * sum(isinstance(amount, Moment) for amount in amounts) > len(amounts)


def fitting_grid(source: Source, theory: Theory, domain: Domain) -> Grid:
    matcher = Matcher(theory)
    where = [*matcher.requirements, *matcher.values(domain.variable.source).elements]
    amounts = _quantities(source.select(Select([matcher.value], where, distinct=True)).column(matcher.value.name))
    moments = [amount for amount in amounts if isinstance(amount, Moment)]
    finer_than_years = len(moments) == len(amounts) and any(m.precision is not Precision.YEAR for m in moments)
    if dated := finer_than_years or needs_dates(domain.orders):
        points = [Decimal(moment.day) for moment in moments]
    else:
        points = [Decimal(amount.year) if isinstance(amount, Moment) else amount for amount in amounts]
    if not points:
        reason = f"no item has a {'date' if dated else 'number or a date'} as its `{domain.name}`, so it has no range"
        raise InputError(reason, domain.variable.span, hint="remove that preference, or rank other items")
    least, most = Fraction(min(points)), Fraction(max(points))
    step = next(s for s in _steps(points) if most // Fraction(s) - least // Fraction(s) < LISTED_STEPS)
    if dated:
        low, high = (point_literal(whole_day(int(end))) for end in (least, most))
    else:
        low, high = (point_literal((end // Fraction(step) * step).normalize()) for end in (least, most))
    return Grid(low, high, point_literal(step))


def _steps(points: Sequence[Decimal]) -> Iterator[Decimal]:
    """Round ones, upwards from the one that tells all the points apart."""
    finest = min(0, *(int(point.normalize().as_tuple().exponent) for point in points))
    return (Decimal(digit).scaleb(power) for power in count(max(finest, _FINEST)) for digit in (1, 2, 5))
