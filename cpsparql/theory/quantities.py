"""Numbers and dates by value, however the data types and spells them."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import lru_cache

from cpsparql.theory.terms import XSD, Literal, Term

UNIT_TYPES = "http://dbpedia.org/datatype/"
DATE_TYPES = tuple(XSD + name for name in ("date", "dateTime", "gYear", "gYearMonth", "dateTimeStamp"))
_NUMBER_TYPES = frozenset(
    XSD + name
    for group in (
        "integer decimal double float long int short byte positiveInteger negativeInteger",
        "nonNegativeInteger nonPositiveInteger unsignedLong unsignedInt unsignedShort unsignedByte",
    )
    for name in group.split()
)

# These expressions serve Python and SPARQL engines alike, so they have no `(?:` and no backslash.
NUMERAL = "^[+-]?([0-9]{1,300}[.]?|[0-9]{0,300}[.][0-9]+)([eE][+-]?[0-2]?[0-9]{1,2})?$"
DATE = (
    "^(-?[0-9]{1,6})(-(1[0-2]|0?[1-9])(-([12][0-9]|3[01]|0?[1-9])"
    "(T([0-9]{2}):([0-9]{2}):([0-9]{2}[.]?[0-9]*))?)?)?(Z|[+-][0-9]{2}:[0-9]{2})?$"
)
YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, ZONE = 1, 3, 5, 7, 8, 9, 10  # its groups
DAY_SECONDS = 86_400
MEAN_YEAR_DAYS = Fraction("365.2425")
LARGEST = Decimal("1e300")
REMEMBERED = 20_000  # values; each new `around` reads the same ones again

_DATE = re.compile(DATE)
_NUMBER = re.compile(NUMERAL)


class Precision(Enum):
    YEAR = "year"
    MONTH = "month"
    DAY = "day"
    INSTANT = "instant"


@dataclass(frozen=True, slots=True)
class Moment:
    """A year, a month, a day or an instant. Only an instant has a time zone."""

    precision: Precision
    year: int  # as written
    day: int  # the number of its first day, as written
    days: int  # how many it lasts; 0 for an instant
    start: Fraction | int  # seconds from day 0, in UTC

    @property
    def month_and_day(self) -> tuple[int, int]:
        """Of its first day, each from 1."""
        month = max(month for month in range(1, 13) if day_number(self.year, month) <= self.day)
        return month, self.day - day_number(self.year, month) + 1


Quantity = Decimal | Moment


def day_number(year: int, month: int = 1, day: int = 1) -> int:
    """Days from 1 March of year 0. With years that start in March, the leap day comes last."""
    year, month = year + (month - 3) // 12, (month - 3) % 12
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 1


def year_of(day: int) -> int:
    year = int(day // MEAN_YEAR_DAYS) + 1
    while day_number(year) > day:
        year -= 1
    return year


def whole_year(year: int) -> Moment:
    first = day_number(year)
    return Moment(Precision.YEAR, year, first, day_number(year + 1) - first, first * DAY_SECONDS)


def whole_day(day: int) -> Moment:
    return Moment(Precision.DAY, year_of(day), day, 1, day * DAY_SECONDS)


@lru_cache(REMEMBERED)
def in_years(seconds: Fraction | int) -> Fraction:
    """An instant on the number line, where 1995.5 is the middle of 1995."""
    year = whole_year(year_of(seconds // DAY_SECONDS))
    return year.year + Fraction(seconds - year.start, year.days * DAY_SECONDS)


def single(number: float) -> float:
    """The nearest `xsd:float`."""
    return float(struct.unpack("f", struct.pack("f", number))[0]) if abs(number) < 3e38 else number


def quantity(term: Term | str) -> Quantity | None:
    """The number or date that a term stands for. Text, an IRI or an ill-typed literal has none."""
    if not isinstance(term, Literal):
        return None
    if term.datatype in DATE_TYPES:
        return _moment(term)
    if term.datatype in _NUMBER_TYPES or term.datatype.startswith(UNIT_TYPES):
        return _number(term)
    return None


def _number(term: Literal) -> Decimal | None:
    if not _NUMBER.fullmatch(term.value) or not abs(value := float(term.value)) < LARGEST:
        return None
    # Engines print binary numbers to different lengths; the shortest spelling is the same on all.
    if term.datatype == XSD + "float":
        spellings = (f"{single(value):.{digits}g}" for digits in range(1, 18))
        return Decimal(next(text for text in spellings if single(float(text)) == single(value)))
    return Decimal(repr(value) if term.datatype == XSD + "double" or not value else term.value)


def _moment(term: Literal) -> Moment | None:
    match = _DATE.fullmatch(term.value)
    if not match or len(term.value) > 64:
        return None
    year = int(match[YEAR])
    if term.datatype == XSD + "gYear" or not match[MONTH]:
        return whole_year(year)
    month = int(match[MONTH])
    day = day_number(year, month, int(match[DAY] or 1))
    if not match[DAY]:
        return Moment(Precision.MONTH, year, day, day_number(year, month + 1) - day, day * DAY_SECONDS)
    if not match[HOUR]:
        return Moment(Precision.DAY, year, day, 1, day * DAY_SECONDS)
    zone = match[ZONE] if match[ZONE] not in (None, "Z") else "+00:00"
    minutes = 60 * (int(match[HOUR]) - int(zone[:3])) + int(match[MINUTE]) - int(zone[0] + zone[4:])
    seconds = int(match[SECOND]) if match[SECOND].isdigit() else Fraction(match[SECOND])
    return Moment(Precision.INSTANT, year, day, 0, day * DAY_SECONDS + 60 * minutes + seconds)
