"""Tests of a literal by value, in SPARQL that all engines evaluate alike.

Engines disagree on comparing years, dates and unit types, so everything goes through the lexical form.
Some fail the whole query on one bad cast, so only text that has been checked is cast.
`theory/quantities.py` reads the same forms in Python.
"""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

from cpsparql.sparql.algebra import Bind, Expression, call, cast, chained, piecewise
from cpsparql.theory import quantities as q
from cpsparql.theory.model import Range
from cpsparql.theory.patterns import Var
from cpsparql.theory.quantities import Moment, Precision
from cpsparql.theory.scales import Steps, bound
from cpsparql.theory.terms import XSD, Iri, Literal

_DECADES = range(-5, 7)  # A float outside these powers of ten may keep its binary value.
_EPOCH = q.day_number(1970)
_YEAR_SECONDS = float(q.MEAN_YEAR_DAYS * q.DAY_SECONDS)


def sort_key(amount: q.Quantity) -> float:
    """One scale for `then by`: a number as it is, and a date in mean years."""
    if isinstance(amount, Decimal):
        return float(amount)
    return 1970 + float(Fraction(amount.start - _EPOCH * q.DAY_SECONDS)) / _YEAR_SECONDS


def _floor(dividend: Expression, divisor: float) -> Expression:
    return call("FLOOR", call("/", dividend, float(divisor)))


def _constant(number: Decimal) -> int | float:
    return int(number) if abs(number) < 2**53 and number == int(number) else float(number)


class Lexical:
    """Expressions about the term that a variable is bound to. They read the variables of `binds`."""

    def __init__(self, term: Var, name: Callable[[str], Var]) -> None:
        self.term, self._name = term, name
        self.text = call("STR", term)
        self.datatype = call("DATATYPE", term)
        self.binds: list[Bind] = []
        self.checked: list[Var] = []  # of those, the ones that read the term
        self.fields: list[Var] = []  # and the numbers that are read from the checked

    def _bound(self, name: str, expression: Expression) -> Var:
        self.binds.append(Bind(expression, self._name(name)))
        return self.binds[-1].variable

    def typed(self, name: str) -> Expression:
        return call("=", self.datatype, Iri(XSD + name))

    def _checked(self, name: str, kind: Expression, form: str) -> Var:
        """The text if the term is of this kind and form, and otherwise the empty text."""
        valid = call("&&", call("isLiteral", self.term), call("=", call("LANG", self.term), ""), kind)
        text = call("IF", call("&&", valid, call("REGEX", self.text, form)), self.text, "")
        self.checked.append(self._bound(name, call("COALESCE", text, "")))
        return self.checked[-1]

    def _read(self, name: str, digits: Expression) -> Var:
        self.fields.append(self._bound(name, cast("double", digits)))
        return self.fields[-1]

    def equals(self, literal: Literal) -> Expression:
        amount = q.quantity(literal)
        if isinstance(amount, Moment):
            return call("&&", self.is_date, self._date_is(">=", amount), self._date_is("<=", amount))
        if amount is not None:
            return call("&&", self.is_number, self._number_is(">=", amount), self._number_is("<=", amount))
        if literal.datatype == XSD + "boolean":
            spellings = ("true", "1") if literal.value in ("true", "1") else ("false", "0")
            return call("&&", self.typed("boolean"), call("IN", self.text, *spellings))
        language = call("LANG", self.term)
        if literal.language:
            kind: Expression = call("=", call("LCASE", language), literal.language)
        elif literal.datatype == XSD + "string":
            kind = call("||", call("!=", language, ""), self.typed("string"))
        else:
            kind = call("=", self.datatype, Iri(literal.datatype))
        return call("&&", call("isLiteral", self.term), call("=", self.text, literal.value), kind)

    def within(self, span: Range) -> Expression:
        limits = {operator: bound(end) for operator, end in ((">=", span.low), ("<=", span.high)) if end}
        numbers = [self._number_is(op, limit) for op, limit in limits.items() if isinstance(limit, Decimal)]
        kinds = [call("&&", self.is_number, *numbers)] if len(numbers) == len(limits) else []
        return chained("||", [*kinds, call("&&", self.is_date, *map(self._date_is, limits, limits.values()))])

    @cached_property
    def _digits(self) -> Var:
        plain = call("&&", call("isNumeric", self.term), call("!=", self.datatype, Iri(XSD + "boolean")))
        unit = call("STRSTARTS", call("STR", self.datatype), q.UNIT_TYPES)
        return self._checked("digits", call("||", plain, unit), q.NUMERAL)

    @property
    def is_number(self) -> Expression:
        return call("!=", self._digits, "")

    @property
    def _numeral(self) -> Expression:
        return call("IF", self.is_number, self._digits, "0")

    @cached_property
    def number(self) -> Var:
        return self._read("number", self._numeral)

    def _number_is(self, operator: str, limit: Decimal) -> Expression:
        if 2**53 <= abs(limit) < 2**63 and limit == int(limit):
            exactly = call(operator, cast("decimal", self._numeral), int(limit))
            return call("IF", call("=", self.number, float(limit)), exactly, call(operator, self.number, float(limit)))
        edge: Expression = _constant(limit)
        if (single := q.single(float(limit))) != float(limit):  # Engines may show an xsd:float's binary digits.
            outwards = 1 if operator == "<=" else -1
            widened = outwards * max(outwards * float(limit), outwards * single + abs(single) * 1e-14)
            edge = call("IF", self.typed("float"), widened, edge)
        return call(operator, self.number, edge)

    @cached_property
    def _date(self) -> Var:
        return self._checked("date", call("IN", self.datatype, *map(Iri, q.DATE_TYPES)), q.DATE)

    @property
    def is_date(self) -> Expression:
        return call("!=", self._date, "")

    @cached_property
    def year(self) -> Var:
        digits = call("REPLACE", self._date, "^(-?[0-9]+).*$", "$1")
        return self._read("year", call("IF", self.is_date, digits, "0"))

    def _field(self, name: str, before: str, default: int) -> Var:
        """The number that follows `before` in the date. A year's own month and day do not count."""
        form = f"^{before}([0-9.]+)([-+:TZ].*)?$" if "T" in before else f"^{before}([0-9]+)([-+TZ].*)?$"
        present = call("&&", call("REGEX", self._date, form), call("!", self.typed("gYear")))
        digits = call("IF", present, call("REPLACE", self._date, form, "$1"), str(default))
        if "T" in before:  # Most dates have no time, and this test is far cheaper.
            digits = call("IF", call("CONTAINS", self._date, "T"), digits, str(default))
        return self._read(name, call("COALESCE", digits, str(default)))

    @cached_property
    def day(self) -> Var:
        """As `day_number`, from 1970."""
        month, day = self._field("month", "-?[0-9]+-", 1), self._field("day_of_month", "-?[0-9]+-[0-9]+-", 1)
        early = self._bound("before_march", _floor(call("-", 14, month), 12))
        year = self._bound("year_from_march", call("-", self.year, early))
        in_year = _floor(call("+", call("*", 153, call("+", month, call("*", 12, early), -3)), 2), 5)
        leap_days = call("+", call("-", _floor(year, 4), _floor(year, 100)), _floor(year, 400))
        return self._bound("day", call("-", call("+", call("*", 365, year), leap_days, in_year, day), _EPOCH + 1))

    @cached_property
    def seconds(self) -> Var:
        """The start of the date, from 1970 in UTC."""
        parts = {"hour": (".*T", 3600), "minute": (".*T..:", 60), "second": (".*T..:..:", 1)}
        parts |= {"hours_west": (".*T.*-", 3600), "minutes_west": (".*T.*-..:", 60)}
        parts |= {"hours_east": (".*T.*[+]", -3600), "minutes_east": (".*T.*[+]..:", -60)}
        terms = [call("*", self._field(name, before, 0), unit) for name, (before, unit) in parts.items()]
        return self._bound("seconds", call("+", call("*", self.day, q.DAY_SECONDS), *terms))

    def _date_is(self, operator: str, limit: q.Quantity) -> Expression:
        """A bound covers the whole of its year, month or day."""
        if isinstance(limit, Decimal):
            return call(operator, self.year, _constant(limit))
        if limit.precision is Precision.YEAR:
            return call(operator, self.year, limit.year)
        if limit.precision is Precision.INSTANT:
            return call(operator, self.seconds, float(limit.start - _EPOCH * q.DAY_SECONDS))
        return call(operator, self.day, limit.day - _EPOCH + (limit.days - 1) * (operator == "<="))

    @property
    def is_quantity(self) -> Expression:
        return call("||", self.is_number, self.is_date)

    def sort_key(self, shortest_floats: bool) -> Expression:
        """As the function `sort_key`."""
        number = self.number if shortest_floats else call("IF", self.typed("float"), self._shortest(), self.number)
        return call("IF", self.is_date, call("+", 1970, call("/", self.seconds, _YEAR_SECONDS)), number)

    def _shortest(self) -> Expression:
        """The number with the fewest digits that is the same xsd:float, from an engine that shows its binary value."""
        number = self.number
        decades = [(10.0**n, 10.0 ** (6 - n)) for n in _DECADES]
        scale = self._read("scale", piecewise(call("ABS", number), decades))
        result: Expression = number
        for more in 1000, 100, 10, 1:  # Nine digits tell all floats apart, and six are always kept.
            factor = call("*", scale, more) if more > 1 else scale
            rounded = call("/", call("FLOOR", call("+", call("*", number, factor), 0.5)), factor)
            same = call("=", call("STR", cast("float", rounded)), self._digits)  # Virtuoso's `=` on floats is loose.
            result = call("IF", same, rounded, result)
        return cast("double", result)

    def step(self, steps: Steps) -> Expression:
        """As `Steps.index`, before clamping."""
        if steps.dated:
            return _floor(call("-", self.day, int(steps.first) - _EPOCH), int(steps.step))
        number: Expression = self.number
        if steps.step != int(steps.step) or steps.first != int(steps.first):
            # 0.3 is the third step of 0.1, although its binary form is a little less.
            slack = call("*", call("ABS", number), call("IF", self.typed("float"), 6e-8, 1e-15))
            number = call("+", number, slack, abs(float(steps.first)) * 1e-15)
        position = call("IF", self.is_date, self.year, number)
        return _floor(call("-", position, _constant(steps.first)), float(steps.step))
