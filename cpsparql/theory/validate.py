"""Is every part of a theory meaningful? A part that could only be ignored is an error."""

from __future__ import annotations

from decimal import Decimal

from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, Span, did_you_mean, listing
from cpsparql.theory.model import (
    MISSING,
    NO,
    OTHER,
    OTHERS,
    VALUE,
    YES,
    Near,
    Range,
    Requirements,
    Statement,
    Theory,
    Value,
    Variable,
)
from cpsparql.theory.patterns import Pattern
from cpsparql.theory.quantities import quantity
from cpsparql.theory.scales import Interval, Steps, needs_dates
from cpsparql.theory.terms import PREFIXES, Literal, Names

RESERVED = frozenset({OTHER, OTHERS, MISSING, "highest", "lowest", "around", "between", "true", "false"})


def validate(theory: Theory) -> Theory:
    limits.require(len(theory.variables), limits.VARIABLES, "variables")
    limits.require(len(theory.statements), limits.STATEMENTS, "statements")
    variables: dict[str, Variable] = {}
    for variable in theory.variables:
        if first := variables.get(variable.name):
            raise InputError(
                f"`{variable.name}` is defined twice", variable.span, first.span, hint="rename one of them"
            )
        variables[variable.name] = variable
    _references(theory, variables)
    for name, value, span in theory.mentions:
        _value(variables[name], value, span)
    for variable in theory.variables:
        _definition(variable)
        _ordered(theory, variable, [s for s in theory.statements if s.variable == variable.name])
    for statement in theory.statements:
        _statement(statement, variables[statement.variable])
    _requirements(theory.requirements)
    return theory


def _near(span: Span | None, word: str) -> Span | None:
    return span and span.find(word)


def _spelled(value: Value) -> str:
    return value if isinstance(value, str) else Names(PREFIXES.items()).term(value)


def _references(theory: Theory, variables: dict[str, Variable]) -> None:
    used = [(name, p.span) for p in theory.priorities for tier in p.tiers for name in tier]
    for statement in theory.statements:
        used += [(test.variable, test.span) for test in statement.condition]
        used += [(name, statement.span) for name in (statement.variable, *statement.irrespective)]
    for name, span in used:
        if name not in variables:
            hint = did_you_mean(name, variables, f"define it, as in `let {name} = dbo:{name}`")
            raise InputError(f"there is no variable `{name}`", _near(span, name), hint=hint)


def _value(variable: Variable, value: Value, span: Span | None) -> None:
    if variable.has:
        if value not in (YES, NO, OTHERS):
            raise InputError(
                f"`{variable.name}` is a yes/no variable, and `{_spelled(value)}` is neither",
                _near(span, _spelled(value)),
                hint=did_you_mean(_spelled(value), (YES, NO), "to compare values, drop `has` from its `let`"),
            )
    elif isinstance(value, str):
        known = [*(named.name for named in variable.named), OTHERS, OTHER, MISSING]
        if value not in known:
            hint = f'a value is an IRI, a prefixed name or a literal, such as dbr:{value} or "{value}"'
            if value in (YES, NO):
                hint = f"for a yes/no variable, write `let {variable.name} = has …`"
            raise InputError(
                f"`{variable.name}` has no value named `{value}`",
                _near(span, value),
                hint=did_you_mean(value, [*known, "highest", "lowest"], hint),
            )


def _bounds(low: Literal | None, high: Literal | None, span: Span | None) -> None:
    for literal in filter(None, (low, high)):
        if quantity(literal) is None:
            raise InputError(
                f"{_spelled(literal)} is neither a number nor a date",
                _near(span, _spelled(literal)),
                hint='write a number without quotes, and a date as 1995-06-30 or "1995-06-30"^^xsd:date',
            )
    if low and high and Interval.of(low, high).empty:
        raise InputError(
            f"nothing lies from {_spelled(low)} to {_spelled(high)}", span, hint="put the lower bound first"
        )


def _definition(variable: Variable) -> None:
    name, span = variable.name, variable.span
    if isinstance(variable.source, Pattern) and not variable.has and VALUE not in variable.source.binds:
        raise InputError(
            f"the pattern of `{name}` does not bind ?{VALUE}",
            span,
            hint=f"bind ?{VALUE} in it, or write `has {{ … }}` for a yes/no variable",
        )
    if special := {OTHER, OTHERS}.intersection(variable.listed):
        raise InputError(f"`{min(special)}` cannot be listed", _near(span, min(special)), hint="leave it out")
    seen: set[str] = set()
    for named in variable.named:
        if named.name.lower() in RESERVED or named.name in seen:
            raise InputError(
                f"`{named.name}` already has a meaning", _near(span, named.name), hint="choose another name"
            )
        seen.add(named.name)
        for member in named.members:
            if isinstance(member, Range):
                _bounds(member.low, member.high, span)
    if grid := variable.grid:
        _bounds(grid.low, grid.high, span)
        step = quantity(grid.step)
        if not isinstance(step, Decimal) or step <= 0:
            raise InputError("the step must be a number above 0", span)
        steps = Steps.of(grid)
        if steps.dated and step != step.to_integral_value():
            raise InputError("between dates, the step is a whole number of days", span)
        limits.require(steps.count, limits.DOMAIN_STEPS, "steps in a domain", span, "take a larger step")


def _ordered(theory: Theory, variable: Variable, statements: list[Statement]) -> None:
    name = variable.name
    ordered = [statement for statement in statements if statement.order]
    for statement in ordered:
        if isinstance(statement.order, Near):
            _bounds(statement.order.low, statement.order.high, statement.span)
    if not ordered and not variable.grid:
        return
    why = ordered[0].span if ordered else variable.span
    ranges = f"give it named ranges instead, as in `let {name} = … with low = ..9, high = 10..`"
    if variable.has:
        raise InputError(f"`{name}` is a yes/no variable, not a number", why, hint="write `yes > no`")
    for statement in theory.statements:
        for test in statement.condition:
            if test.variable == name:
                raise InputError(f"`{name}` is ordered, so it cannot be in a condition", test.span, why, hint=ranges)
    for mentioned, _, span in theory.mentions:
        if mentioned == name:
            raise InputError(f"`{name}` is ordered, so it has no listed values", span, why, hint=ranges)
    if not ordered:
        raise InputError(
            f"`{name}` has a declared domain, and no statement orders it",
            why,
            hint=f"add `prefer {name}: highest`, `lowest`, `around X` or `between X and Y`",
        )
    orders = [statement.order for statement in ordered if statement.order]
    if variable.grid and needs_dates(orders) and not Steps.of(variable.grid).dated:
        raise InputError(
            f"`{name}` is ordered around a date, and its domain is one of numbers",
            variable.span,
            hint="declare it in dates, as in `in 1990-01-01..2029-12-31 step 1`",
        )


def _statement(statement: Statement, variable: Variable) -> None:
    values = [value for tier in statement.chain for value in tier]
    if OTHER in values:
        raise InputError(
            "a chain reaches `other` only through `others`",
            _near(statement.span, OTHER),
            hint="write `others`",
        )
    if len(statement.chain) == 1 and (variable.has or OTHERS in values):
        example = "yes > no" if variable.has else "a > others"
        raise InputError("this statement compares nothing", statement.span, hint=f"write a chain, as in `{example}`")
    for test in statement.condition:
        if OTHERS in test.values:
            raise InputError(
                "`others` has no meaning in a condition",
                _near(test.span, OTHERS),
                hint="write `other` for an unlisted value, or use `!=`",
            )


def _requirements(requirements: Requirements) -> None:
    keys, span = requirements.keys, requirements.span
    if len(set(keys)) < len(keys):
        raise InputError("`rank` names a variable twice", span)
    if requirements.pattern:
        bound = [f"?{name}" for name in requirements.pattern.binds]
        for key in keys:
            if key not in requirements.pattern.binds:
                hint = did_you_mean(f"?{key}", bound, f"they bind {listing(bound) or 'no variable'}")
                raise InputError(f"the requirements do not bind ?{key}", span, hint=hint)


def validate_scope(theory: Theory) -> None:
    """Pattern variables must fit the requirements, which the caller may have replaced."""
    requirements = theory.requirements
    shared = set(requirements.pattern.binds if requirements.pattern else requirements.keys)
    for variable in theory.variables:
        if isinstance(variable.source, Pattern):
            _scope(variable, variable.source, shared)


def _scope(variable: Variable, pattern: Pattern, shared: set[str]) -> None:
    known = [f"?{name}" for name in sorted(shared)]
    # Inside nested braces, a variable may be bound and yet out of scope here.
    unbound = set() if "{" in pattern.tokens else pattern.variables - shared - set(pattern.binds)
    for name in sorted(unbound):
        raise InputError(
            f"nothing binds ?{name}, which the pattern of `{variable.name}` reads",
            _near(variable.span, f"?{name}"),
            hint=did_you_mean(f"?{name}", known, f"the requirements bind {listing(known)}"),
        )
    if not pattern.variables & shared:
        raise InputError(
            f"the pattern of `{variable.name}` says nothing about the item",
            variable.span,
            hint=f"use {listing(known, 'or')} in it",
        )
