"""Tests of a literal by value, in SPARQL that all engines evaluate alike.

Engines disagree on comparing years, dates and unit types, so everything goes through the lexical form.
`theory/quantities.py` reads the same forms in Python.
"""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

from cpsparql.sparql.algebra import Expression, call, cast, chained
from cpsparql.theory import quantities as q
from cpsparql.theory.model import Range
from cpsparql.theory.patterns import Var
from cpsparql.theory.quantities import Moment, Precision
from cpsparql.theory.scales import Steps, bound
from cpsparql.theory.terms import XSD, Iri, Literal

EPOCH = q.day_number(1970)


def _floor(dividend: Expression, divisor: int) -> Expression:
    return call("FLOOR", call("/", dividend, float(divisor)))


class Lexical:
    """Expressions about the term that a variable is bound to."""

    def __init__(self, term: Var) -> None:
        self.term = term
        self.text = call("STR", term)
        self.datatype = call("DATATYPE", term)

    def typed(self, name: str) -> Expression:
        return call("=", self.datatype, Iri(XSD + name))

    def equals(self, literal: Literal) -> Expression:
        amount = q.quantity(literal)
        if isinstance(amount, Moment):
            return call("&&", self.is_date, self._date_from(amount), self._date_to(amount))
        if amount is not None:
            return call("&&", self.is_number, self._number_within(amount, amount))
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
        low, high = (bound(end) if end else None for end in (span.low, span.high))
        dates = [self._date_from(low)] if low is not None else []
        dates += [self._date_to(high)] if high is not None else []
        dated = call("&&", self.is_date, *dates)
        if isinstance(low, Moment) or isinstance(high, Moment):
            return dated
        return call("||", call("&&", self.is_number, self._number_within(low, high)), dated)

    @property
    def is_number(self) -> Expression:
        plain = call("&&", call("isNumeric", self.term), call("!=", self.datatype, Iri(XSD + "boolean")))
        unit = call("STRSTARTS", call("STR", self.datatype), q.UNIT_TYPES)
        return call("&&", call("||", plain, unit), call("<", call("ABS", self.number), float(q.LARGEST)))

    @property
    def number(self) -> Expression:
        return cast("double", self.text)

    def _number_within(self, low: Decimal | None, high: Decimal | None) -> Expression:
        tests = []
        for operator, limit, outwards in ((">=", low, -1), ("<=", high, 1)):
            if limit is None:
                continue
            if 2**53 <= abs(limit) < 2**63 and limit == int(limit):
                tests.append(call(operator, cast("decimal", self.text), int(limit)))
                continue
            edge: Expression = (exact := float(limit))
            if (single := q.single(exact)) != exact:  # Engines may show an xsd:float's binary digits.
                widened = outwards * max(outwards * exact, outwards * single + abs(single) * 1e-14)
                edge = call("IF", self.typed("float"), widened, exact)
            tests.append(
                call(
                    operator,
                    self.number,
                    int(exact) if edge == exact == int(exact) and abs(exact) < 1e15 else edge,
                )
            )
        return chained("&&", tests)

    @property
    def is_date(self) -> Expression:
        types = call("IN", self.datatype, *map(Iri, q.DATE_TYPES))
        return call("&&", types, call("REGEX", self.text, q.DATE))

    def _field(self, group: int, default: int = 0) -> Expression:
        """A group of the date's lexical form, as a number. A year's own month and day do not count."""
        digits = call("REPLACE", self.text, q.DATE, f"${group}")
        if group == q.YEAR:
            return cast("double", digits)
        absent = call("||", self.typed("gYear"), call("=", digits, ""))
        return call("IF", absent, default, cast("double", digits))

    @property
    def year(self) -> Expression:
        return self._field(q.YEAR)

    @property
    def day(self) -> Expression:
        """As `day_number`, from 1970."""
        month = self._field(q.MONTH, 1)
        early = _floor(call("-", 14, month), 12)  # 1 in January and February
        year = call("-", self.year, early)
        in_year = _floor(call("+", call("*", 153, call("+", month, call("*", 12, early), -3)), 2), 5)
        leap_days = call("+", call("-", _floor(year, 4), _floor(year, 100)), _floor(year, 400))
        return call("-", call("+", call("*", 365, year), leap_days, in_year, self._field(q.DAY, 1)), EPOCH + 1)

    @property
    def seconds(self) -> Expression:
        """The start of the date, from 1970 in UTC."""

        def tail(length: int, width: int) -> Expression:
            return call("SUBSTR", self.text, call("-", call("STRLEN", self.text), length - 1), width)

        zoned = call("&&", call("!", self.typed("gYear")), call("REGEX", self.text, "T.*[+-]"))
        minutes = call("+", call("*", 60, cast("double", tail(5, 2))), cast("double", tail(2, 2)))
        zone = call("IF", zoned, call("*", call("IF", call("=", tail(6, 1), "-"), -60, 60), minutes), 0)
        units = ((self.day, q.DAY_SECONDS), (self._field(q.HOUR), 3600), (self._field(q.MINUTE), 60))
        return call("-", call("+", *(call("*", n, unit) for n, unit in units), self._field(q.SECOND)), zone)

    def _date_from(self, limit: q.Quantity) -> Expression:
        return self._compare(">=", limit, 0)

    def _date_to(self, limit: q.Quantity) -> Expression:
        return self._compare("<=", limit, limit.days - 1 if isinstance(limit, Moment) else 0)

    def _compare(self, operator: str, limit: q.Quantity, days_later: int) -> Expression:
        if isinstance(limit, Decimal):
            return call(operator, self.year, int(limit) if limit == int(limit) and abs(limit) < 1e15 else float(limit))
        if limit.precision is Precision.YEAR:
            return call(operator, self.year, limit.year)
        if limit.precision is Precision.INSTANT:
            return call(operator, self.seconds, float(limit.start - EPOCH * q.DAY_SECONDS))
        return call(operator, self.day, limit.day + days_later - EPOCH)

    @property
    def is_quantity(self) -> Expression:
        return call("||", self.is_number, self.is_date)

    @property
    def sort_key(self) -> Expression:
        """As `sort_key` below."""
        years = call("+", 1970, call("/", self.seconds, float(q.MEAN_YEAR_DAYS * q.DAY_SECONDS)))
        return call("IF", self.is_date, years, self.number)

    def step(self, steps: Steps) -> Expression:
        """As `Steps.index`, before clamping."""
        if steps.dated:
            return _floor(call("-", self.day, int(steps.first) - EPOCH), int(steps.step))
        number = self.number
        if steps.step != int(steps.step) or steps.first != int(steps.first):
            # 0.3 is the third step of 0.1, although its binary form is a little less.
            slack = call("*", call("ABS", number), call("IF", self.typed("float"), 6e-8, 1e-15))
            number = call("+", number, slack, abs(float(steps.first)) * 1e-15)
        position = call("IF", self.is_date, self.year, number)
        return call("FLOOR", call("/", call("-", position, float(steps.first)), float(steps.step)))


def sort_key(amount: q.Quantity) -> float:
    """One scale for `then by`: a number as it is, and a date in mean years."""
    if isinstance(amount, Decimal):
        return float(amount)
    return 1970 + float(Fraction(amount.start - EPOCH * q.DAY_SECONDS)) / float(q.MEAN_YEAR_DAYS * q.DAY_SECONDS)
