"""A theory as its author wrote it. Both syntaxes yield this, and nothing later knows which did."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property

from cpsparql.theory.diagnostics import Span
from cpsparql.theory.patterns import Path, Pattern
from cpsparql.theory.quantities import Moment, quantity
from cpsparql.theory.terms import PREFIXES, Iri, Literal

# A value is a term of the data, or a name: one of these, or one that `with` defines.
Value = Iri | Literal | str
YES, NO, OTHER, OTHERS, MISSING = "yes", "no", "other", "others", "missing"
ITEM, VALUE = "item", "value"  # the SPARQL variables with a fixed meaning


def value_key(value: Value) -> Hashable:
    """Equal for two spellings of one value, such as 300 and 300.0."""
    amount = quantity(value)
    if isinstance(amount, Moment):
        return amount.precision, amount.start
    return value if amount is None else amount


@dataclass(frozen=True, slots=True)
class Range:
    """Numbers or dates between two inclusive bounds, either of which may be open."""

    low: Literal | None
    high: Literal | None


@dataclass(frozen=True, slots=True)
class NamedValue:
    name: str
    members: tuple[Iri | Literal | Range, ...]


@dataclass(frozen=True, slots=True)
class Grid:
    """The declared domain of an ordered variable. Between dates, the step counts days."""

    low: Literal
    high: Literal
    step: Literal


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    source: Path | Pattern
    has: bool = False  # a yes/no variable
    target: Iri | Literal | None = None  # the value that makes it `yes`; None for any
    listed: tuple[Value, ...] = ()
    named: tuple[NamedValue, ...] = ()
    grid: Grid | None = None
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Test:
    """One part of a condition: the variable has one of the values or, if negated, none of them."""

    variable: str
    values: tuple[Value, ...]
    negated: bool = False
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Extreme:
    highest: bool


@dataclass(frozen=True, slots=True)
class Near:
    """`between low and high`. `around x` is the case where both are x."""

    low: Literal
    high: Literal


Order = Extreme | Near
Chain = tuple[tuple[Value, ...], ...]


@dataclass(frozen=True, slots=True)
class Statement:
    variable: str
    chain: Chain = ()
    order: Order | None = None  # in place of a chain
    condition: tuple[Test, ...] = ()
    otherwise: bool = False
    irrespective: tuple[str, ...] = ()
    irrespective_of_all: bool = False
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Priority:
    tiers: tuple[tuple[str, ...], ...]
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class TieBreak:
    path: Path
    highest: bool
    span: Span | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Requirements:
    """What is ranked. Without a pattern, every subject that has one of the theory's properties."""

    pattern: Pattern | None = None
    item: str = ITEM
    groups: tuple[str, ...] = ()
    span: Span | None = field(default=None, compare=False, repr=False)

    @property
    def keys(self) -> tuple[str, ...]:
        """The SPARQL variables that tell one ranked row from another."""
        return (*self.groups, self.item)


@dataclass(frozen=True)
class Theory:
    variables: tuple[Variable, ...]
    statements: tuple[Statement, ...]
    priorities: tuple[Priority, ...] = ()
    tie_breaks: tuple[TieBreak, ...] = ()
    requirements: Requirements = Requirements()
    prefixes: tuple[tuple[str, str], ...] = field(default=tuple(PREFIXES.items()), compare=False, repr=False)

    def __getstate__(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def derived(self) -> dict[Hashable, object]:
        """What later stages have worked out. A theory never changes, so it stays true."""
        return {}

    @cached_property
    def mentions(self) -> list[tuple[str, Value, Span | None]]:
        """Each value of each variable where it is first written: chains first, so that domains read best first."""
        firsts: dict[tuple[str, Value], Span | None] = {}
        for name, value, span in self._mentions():
            firsts.setdefault((name, value), span)
        return [(name, value, span) for (name, value), span in firsts.items()]

    def _mentions(self) -> Iterator[tuple[str, Value, Span | None]]:
        for statement in self.statements:
            for tier in statement.chain:
                yield from ((statement.variable, value, statement.span) for value in tier)
        for statement in self.statements:
            for test in statement.condition:
                yield from ((test.variable, value, test.span) for value in test.values)
        for variable in self.variables:
            for value in (*variable.listed, *(named.name for named in variable.named)):
                yield variable.name, value, variable.span

    def patterns(self) -> Iterator[tuple[Pattern, Span | None]]:
        if self.requirements.pattern:
            yield self.requirements.pattern, self.requirements.span
        for variable in self.variables:
            if isinstance(variable.source, Pattern):
                yield variable.source, variable.span

    @property
    def unfinished(self) -> bool:
        """Requirements alone are a theory, under which all items tie. Variables alone, or nothing, are a slip."""
        return not (self.statements or self.tie_breaks or (self.requirements.pattern and not self.variables))

    @property
    def volatile(self) -> bool:
        return any(pattern.volatile for pattern, _ in self.patterns())
