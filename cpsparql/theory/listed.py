"""Declared domains spelled out: an ordered variable as listed values, and its orders as chains."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from decimal import Decimal
from math import prod

from cpsparql.theory import limits
from cpsparql.theory.accept import Accepted
from cpsparql.theory.core import Domain, Rule
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.quantities import Quantity
from cpsparql.theory.scales import Scale, Steps
from cpsparql.theory.terms import XSD, Literal


def listed(core: Accepted) -> Accepted:
    """The same scores, from a core in which only variables without a declared domain are still ordered."""
    domains, scales = list(core.domains), {}
    for variable, domain in enumerate(core.domains):
        if domain.variable.grid:
            domains[variable], scales[variable] = _spelled_out(domain, Steps.of(domain.variable.grid))
    rules = (_as_chain(rule, scales[rule.variable]) if rule.variable in scales else rule for rule in core.rules)
    return Accepted(core.theory, core.closed, tuple(domains), tuple(rules))


def require_listed(core: Accepted) -> None:
    for domain in core.domains:
        if domain.orders:
            raise InputError(
                f"the outcomes cannot be listed, as the values of `{domain.name}` are known only with the data",
                domain.variable.span,
                hint=f"declare its domain, as in `let {domain.name} = … in LOW..HIGH step 1`",
            )


def count_outcomes(core: Accepted, limit: int, what: str, hint: str = "") -> int:
    """Of a listed core, or a refusal if they are unknown or too many."""
    require_listed(core)
    count = prod(len(domain.values) for domain in core.domains)
    limits.require(count, limit, what, hint=hint)
    return count


def _spelled_out(domain: Domain, steps: Steps) -> tuple[Domain, Scale]:
    """Steps that all the orders treat alike are one value, named by the lowest of them."""
    what = f"steps of `{domain.name}` to list"
    limits.require(steps.count, limits.LISTED_STEPS, what, domain.variable.span, "take a larger step")
    points = [steps.point(index) for index in range(steps.count)]
    scale = Scale.of(points, domain.orders)
    lowest: dict[int, Quantity] = {}
    for value, point in zip(scale.value_of, points, strict=True):
        lowest.setdefault(value, point)
    return replace(domain, values=(*map(point_literal, lowest.values()), *domain.values), orders=()), scale


def _as_chain(rule: Rule, scale: Scale) -> Rule:
    assert rule.statement.order
    tiers: dict[int, int] = defaultdict(int)
    for value, beaten in enumerate(scale.beats[rule.statement.order]):
        tiers[beaten] |= 1 << value
    return replace(rule, tiers=tuple(tiers[beaten] for beaten in sorted(tiers, reverse=True)))


def point_literal(point: Quantity) -> Literal:
    if isinstance(point, Decimal):
        return Literal.integer(int(point)) if point == int(point) else Literal(f"{point:f}", XSD + "decimal")
    month, day = point.month_and_day
    return Literal(f"{'-' * (point.year < 0)}{abs(point.year):04}-{month:02}-{day:02}", XSD + "date")
