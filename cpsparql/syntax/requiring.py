"""One more hard requirement, for someone who writes no SPARQL."""

from __future__ import annotations

from decimal import Decimal
from itertools import count
from typing import Literal as OneOf

from cpsparql.syntax.drafts import Draft
from cpsparql.syntax.fragments import TOKEN
from cpsparql.syntax.typography import straightened
from cpsparql.theory.diagnostics import InputError
from cpsparql.theory.model import Value
from cpsparql.theory.patterns import Path, path_text
from cpsparql.theory.quantities import quantity
from cpsparql.theory.terms import Names

Test = OneOf["has", "is", "above", "below", "after", "before"]
# Read from the text, since engines compare years and DBpedia's units wrongly with numbers.
_NUMBER, _YEAR = "xsd:double(STR({}))", "xsd:integer(SUBSTR(STR({}), 1, 4))"
_COMPARISONS = {"above": f"{_NUMBER} >", "below": f"{_NUMBER} <", "after": f"{_YEAR} >", "before": f"{_YEAR} <"}


def require(draft: Draft, path: Path, test: Test, value: Value | None) -> Draft:
    """`above` and `below` take a number, and `after` and `before` a year."""
    names, item = Names(draft.parts.prefixes), draft.parts.requirements.item
    start = f"?{item} {path_text(path, names)}"
    if test == "has":
        added = f"{start} []"
    elif value is None or isinstance(value, str):
        raise InputError("this requirement needs a value", hint='write a number, an IRI or a "text" in quotes')
    elif test == "is":
        added = f"{start} {names.term(value)}"
    elif isinstance(quantity(value), Decimal):
        taken = {item, *(name for pattern, _ in draft.parts.patterns() for name in pattern.variables)}
        variable = next(f"?n{n}" for n in count(1) if f"n{n}" not in taken)
        added = f"{start} {variable} FILTER({_COMPARISONS[test].format(variable)} {names.term(value)})"
    else:
        raise InputError(f"{names.term(value)} is not a {'number' if test in ('above', 'below') else 'year'}")
    return draft.requiring(f"{_ended(draft.where)}\n  {added}")


def _ended(where: str) -> str:
    """The pattern, such that a triple may follow."""
    tokens = [token for token in TOKEN.finditer(straightened(where)) if token.lastgroup != "space"]
    if tokens and tokens[0][0].upper() == "SELECT":
        return f"{{ {where}\n  }}"
    if not tokens or tokens[-1][0] == ".":
        return where
    return f"{where[: tokens[-1].end()]} .{where[tokens[-1].end() :]}"
