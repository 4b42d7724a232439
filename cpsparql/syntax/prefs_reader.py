"""Read `.prefs` text into a theory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lark import Token, Tree

from cpsparql.syntax.fragments import read_pattern
from cpsparql.syntax.grammar import parse_tree
from cpsparql.syntax.prefixes import resolve, unquoted
from cpsparql.syntax.typography import bare_name, straightened
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, Span
from cpsparql.theory.model import (
    MISSING,
    NO,
    OTHER,
    OTHERS,
    YES,
    Extreme,
    Grid,
    NamedValue,
    Near,
    Order,
    Priority,
    Range,
    Requirements,
    Statement,
    Test,
    Theory,
    TieBreak,
    Value,
    Variable,
)
from cpsparql.theory.patterns import Path, PathOp, Pattern
from cpsparql.theory.terms import PREFIXES, TYPE, XSD, Iri, Literal, bare_literal
from cpsparql.theory.validate import validate

_Node = Any  # a tree, a token, or None for a part left out
_YES_NO: dict[Value, Value] = {Literal(text, XSD + "boolean"): name for text, name in (("true", YES), ("false", NO))}
_OPERATORS = {"path": "|", "sequence": "/", "inverse": "^", "negated": "!"}


def read_prefs(text: str, name: str) -> Theory:
    return finished(read_unfinished(text, name), Span.whole(name, text))


def read_unfinished(text: str, name: str) -> Theory:
    """What the text says, whether or not that is a theory yet."""
    whole = Span.whole(name, text)
    return _Reader(whole, PREFIXES).theory(parse_tree(whole, "theory"))


def finished(theory: Theory, whole: Span) -> Theory:
    if theory.unfinished:
        raise InputError("this theory states no preference", whole.at(0, 0), hint="add one: `prefer v: a > b`")
    return validate(theory)


def read_path(text: str, name: str, prefixes: Mapping[str, str]) -> Path:
    whole = Span.whole(name, text)
    return _Reader(whole, prefixes).whole_path(parse_tree(whole, "path"))


def read_value(text: str, name: str, prefixes: Mapping[str, str]) -> Value:
    whole = Span.whole(name, text)
    return _Reader(whole, prefixes).value(parse_tree(whole, "value"))


class _Reader:
    def __init__(self, whole: Span, prefixes: Mapping[str, str]) -> None:
        self.whole = whole
        self.prefixes = dict(prefixes)
        self.yes_no: set[str] = set()
        self._iris: dict[str, Iri] = {}

    def span(self, node: _Node) -> Span:
        place = node.meta if isinstance(node, Tree) else node
        return self.whole.at(place.start_pos, place.end_pos)

    def theory(self, tree: _Node) -> Theory:
        named = [(str(entry.data), entry) for entry in tree.children]

        def entries(*kinds: str) -> list[_Node]:
            return [entry for kind, entry in named if kind in kinds]

        self.declare(entries("prefix"))
        self.yes_no = {entry.children[0] for entry in entries("let_has")}
        ranks = entries("rank")
        if len(ranks) > 1:
            raise InputError(
                "a theory has one `rank`",
                self.span(ranks[1]),
                self.span(ranks[0]),
                hint="join the two patterns",
            )
        return Theory(
            tuple(map(self.variable, entries("let", "let_has"))),
            tuple(map(self.statement, entries("statement"))),
            tuple(map(self.priority, entries("priority"))),
            tuple(map(self.tie_break, entries("tie_break"))),
            self.requirements(ranks[0]) if ranks else Requirements(),
            tuple(self.prefixes.items()),
        )

    def declare(self, entries: list[_Node]) -> None:
        seen: dict[str, _Node] = {}
        for entry in entries:
            name, iri = entry.children
            prefix, namespace = name[:-1], self.iri(iri).value
            if seen.setdefault(prefix, entry) is not entry and self.prefixes[prefix] != namespace:
                raise InputError(f"`{name}` stands for two IRIs", self.span(entry), self.span(seen[prefix]))
            self.prefixes[prefix] = namespace

    def requirements(self, node: _Node) -> Requirements:
        item, groups, block = node.children
        if groups and not block:
            raise InputError("`per` needs a pattern that binds the groups", self.span(node), hint="add `where {…}`")
        names = tuple(variable[1:] for variable in groups.children) if groups else ()
        return Requirements(block and self.block(block), item[1:], names, self.span(node))

    def block(self, node: _Node) -> Pattern:
        span = self.span(node)
        return read_pattern(span.at(span.start + 1, span.end - 1), self.prefixes)

    def variable(self, node: _Node) -> Variable:
        name, source, *parts = node.children
        reads = self.block(source) if source.data == "block" else self.whole_path(source)
        variable = Variable(str(name), reads, span=self.span(node))
        if node.data == "let_has":
            return replace(variable, has=True, target=self.term(parts[0]) if parts and parts[0] else None)
        for part in parts:
            if part.data == "listed":
                variable = replace(variable, listed=variable.listed + self.values(part.children[0], name))
            elif part.data == "named":
                variable = replace(variable, named=variable.named + tuple(map(self.named, part.children)))
            elif variable.grid:
                raise InputError(f"`{name}` has two domains", self.span(part))
            else:
                variable = replace(variable, grid=Grid(*map(self.literal, part.children)))
        return variable

    def named(self, node: _Node) -> NamedValue:
        def member(part: _Node) -> Iri | Literal | Range:
            if isinstance(part, Token) or part.data not in ("range", "range_to"):
                return self.term(part)
            bounds = [bound and self.literal(bound) for bound in part.children]
            return Range(*bounds) if part.data == "range" else Range(None, *bounds)

        name, *members = node.children
        return NamedValue(_name(name), tuple(map(member, members)))

    def statement(self, node: _Node) -> Statement:
        condition, name, body, irrespective = node.children
        name, everything = str(name), bool(irrespective) and irrespective.children[0].type == "ALL"
        return Statement(
            name,
            tuple([self.values(tier, name) for tier in body.children]) if body.data == "chain" else (),
            None if body.data == "chain" else self.order(body),
            tuple(map(self.test, condition.children)) if isinstance(condition, Tree) else (),
            isinstance(condition, Token),
            tuple(map(str, irrespective.children)) if irrespective and not everything else (),
            everything,
            self.span(node),
        )

    def order(self, node: _Node) -> Order:
        first, last = node.children[0], node.children[-1]
        if isinstance(first, Token):
            return Extreme(first.type == "HIGHEST")
        return Near(self.literal(first), self.literal(last))

    def test(self, node: _Node) -> Test:
        name, values = node.children
        return Test(str(name), self.values(values, name), node.data == "negated_test", self.span(node))

    def priority(self, node: _Node) -> Priority:
        return Priority(tuple(tuple(map(str, tier.children)) for tier in node.children), self.span(node))

    def tie_break(self, node: _Node) -> TieBreak:
        direction, path = node.children
        return TieBreak(self.whole_path(path), direction.type == "HIGHEST", self.span(node))

    def values(self, node: _Node, variable: str) -> tuple[Value, ...]:
        several = isinstance(node, Tree) and node.data == "set"
        values = tuple(map(self.value, node.children)) if several else (self.value(node),)
        return tuple(_YES_NO.get(value, value) for value in values) if variable in self.yes_no else values

    def value(self, node: _Node) -> Value:
        return _name(node) if isinstance(node, Token) and node.type == "NAME" else self.term(node)

    def term(self, node: _Node) -> Iri | Literal:
        return self.iri(node) if isinstance(node, Token) else self.literal(node)

    def iri(self, token: _Node) -> Iri:
        if (iri := self._iris.get(token.value)) is None:
            iri = self._iris[token.value] = resolve(bare_name(token), self.prefixes, self.span(token))
        return iri

    def literal(self, node: _Node) -> Literal:
        token, suffix = node.children[0], node.children[-1]
        if node.data == "bare":
            text = token.lower() if token.type == "BOOLEAN" else straightened(str(token))
            return bare_literal(text) or Literal(text, XSD + ("dateTime" if "T" in text else "date"))
        text = unquoted(straightened(token).strip(), self.span(token))
        if isinstance(suffix, Tree):
            return Literal(text, self.iri(suffix.children[0]).value)
        return Literal.tagged(text, suffix[1:]) if suffix else Literal(text)

    def whole_path(self, node: _Node) -> Path:
        if node.data in ("iri", "path_name"):
            return self.iri(node.children[0])
        size = sum(1 for _ in node.iter_subtrees())
        limits.require(size, limits.PATTERN_PARTS, "steps and operators in a path", self.span(node))
        return self.path(node, 0)

    def path(self, node: _Node, depth: int) -> Path:
        limits.require(depth, limits.NESTING, "nested operators in a path", self.span(node))
        if node.data == "type":
            return TYPE
        if node.data in ("iri", "path_name"):
            return self.iri(node.children[0])
        if node.data == "repeated":
            return PathOp(str(node.children[1]), (self.path(node.children[0], depth + 1),))
        return PathOp(_OPERATORS[node.data], tuple(self.path(child, depth + 1) for child in node.children))


def _name(token: Token) -> str:
    return token.lower() if token.lower() in (YES, NO, OTHER, OTHERS, MISSING) else str(token)
