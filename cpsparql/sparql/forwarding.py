"""Make a query safe to forward.

A server parses the inside of a SERVICE and prints it again. Oxigraph 0.5 then leaves the brackets out
of arithmetic, so `2 * (a + b)` arrives as `2 * a + b`. A call keeps its brackets, so we write
`2 * IF(true, a + b, 0)`. COALESCE would be shorter, but Virtuoso's compiler fails on it.
Virtuoso leaves out the brackets after HAVING, so that condition becomes a call too.
"""

from __future__ import annotations

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from cpsparql.sparql.algebra import Call, Expression, Select, call
from cpsparql.theory.patterns import Pattern, Var
from cpsparql.theory.terms import XSD, Iri, Literal

T = TypeVar("T")
_TRUE, _FALSE = (Literal(text, XSD + "boolean") for text in ("true", "false"))
_LEVELS: dict[object, int] = {"+": 1, "-": 1, "*": 2, "/": 2}


def forwardable(tree: T) -> T:
    rewritten: T = _rewritten(tree)
    return rewritten


def _rewritten(node: Any) -> Any:
    if isinstance(node, Pattern):
        return _pattern(node)
    if isinstance(node, list | tuple):
        return tuple(map(_rewritten, node))
    if isinstance(node, Call) and (level := _LEVELS.get(node.function)):
        first, *rest = _rewritten(node.arguments)
        return Call(node.function, (_operand(first, level), *(_operand(each, level + 1) for each in rest)))
    if isinstance(node, Select) and node.having is not None:
        node = replace(node, having=call("IF", node.having, _TRUE, _FALSE))
    if is_dataclass(node) and not isinstance(node, type):
        return replace(node, **{field.name: _rewritten(getattr(node, field.name)) for field in fields(node)})
    return node


def _operand(operand: Expression, level: int) -> Expression:
    bracketed = isinstance(operand, Call) and _LEVELS.get(operand.function, level) < level
    return call("IF", _TRUE, operand, 0) if bracketed else operand


def _pattern(pattern: Pattern) -> Pattern:
    """The same for the user's own arithmetic."""
    places = [n for n, token in enumerate(pattern.tokens) if not (isinstance(token, str) and token.isspace())]
    solid = ["{", *(pattern.tokens[n] for n in places), "}"]
    tokens, opened = list(pattern.tokens), []
    for n, token in enumerate(solid):
        if token == "(":
            opened.append(n)
        elif token == ")" and _groups_arithmetic(
            solid[(start := opened.pop()) - 1], solid[start + 1 : n], solid[n + 1]
        ):
            tokens[places[start - 1]], tokens[places[n - 1]] = " IF(true, ", ", 0)"
    return replace(pattern, tokens=tuple(tokens))


def _groups_arithmetic(before: object, inside: list[Any], after: object) -> bool:
    """Not the arguments of a call, and not a property path, which has no variable and no number."""
    called = isinstance(before, Iri) or (
        isinstance(before, str) and before[0].isalpha() and before.upper() != "DISTINCT"
    )
    computes = any(isinstance(token, Var) or (isinstance(token, str) and token[-1].isdigit()) for token in inside)
    return not called and computes and any(map(_is_operator, inside)) and (before in _LEVELS or _is_operator(after))


def _is_operator(token: object) -> bool:
    """A sign is part of the number after it."""
    return isinstance(token, str) and token[0] in _LEVELS
