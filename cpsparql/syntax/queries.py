"""A user's whole SELECT query: one to run as it is, or one whose rows are to be ranked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cpsparql.syntax.fragments import PARTS, TOKEN, pattern_of, scan
from cpsparql.syntax.prefixes import resolve
from cpsparql.syntax.typography import straightened
from cpsparql.theory import limits
from cpsparql.theory.diagnostics import InputError, Span
from cpsparql.theory.patterns import Pattern


@dataclass(frozen=True)
class Outline:
    """The parts of a SELECT that can be found without parsing it."""

    prologue: list[re.Match[str]]
    body: Span  # from SELECT to the end
    outer: list[re.Match[str]]  # the tokens of the body outside all brackets

    def clause(self, keyword: str) -> re.Match[str] | None:
        return next((token for token in self.outer if token[0].upper() == keyword), None)

    def number(self, keyword: str) -> re.Match[str] | None:
        """The number after LIMIT or OFFSET."""
        after = zip(self.outer, self.outer[1:], strict=False)
        return next((n for word, n in after if word[0].upper() == keyword and re.fullmatch("[0-9]{1,30}", n[0])), None)


def outline(whole: Span) -> Outline:
    prologue: list[re.Match[str]] = []
    outer: list[re.Match[str]] = []
    depth = 0
    for token in TOKEN.finditer(whole.text):
        text = token[0]
        if token.lastgroup == "space":
            continue
        if not outer and text.upper() != "SELECT":
            if text == "{" or text.upper() in (
                "ASK",
                "CONSTRUCT",
                "DESCRIBE",
                "INSERT",
                "DELETE",
                "LOAD",
                "DROP",
            ):
                raise InputError("expected a SELECT query", whole.at(*token.span()))
            prologue.append(token)
            continue
        depth += text in ("{", "(", "[")
        limits.require(depth, 3 * limits.NESTING, "nested brackets", whole.at(*token.span()))
        outer += [token] * (not depth)
        depth -= text in ("}", ")", "]")
    if not outer:
        raise InputError(f"there is no SELECT query in {whole.name}")
    return Outline(prologue, whole.at(outer[0].start(), whole.end), outer)


def names_its_graphs(query: str) -> bool:
    """Whether it has a FROM clause."""
    return "FROM" in query.upper() and any("FROM" in word for word in words(query))


def words(query: str) -> Iterator[str]:
    """What stands outside strings, IRIs, names and comments, in upper case. Keywords may be run together in one."""
    return (token[0].upper() for token in TOKEN.finditer(query) if token.lastgroup == "word")


def declared(prologue: Sequence[re.Match[str]], whole: Span, prefixes: Mapping[str, str]) -> dict[str, str]:
    """The prefixes, with those that a query's prologue adds."""
    known = dict(prefixes)
    for start in range(0, len(prologue), 3):
        tokens = prologue[start : start + 3]
        if [tokens[0][0].upper(), *(token.lastgroup for token in tokens[1:])] != ["PREFIX", "name", "iri"]:
            hint = "write its IRIs in full" if tokens[0][0].upper() == "BASE" else "write `PREFIX ex: <http://…>`"
            raise InputError("expected PREFIX or SELECT", whole.at(*tokens[0].span()), hint=hint)
        known[tokens[1][0][:-1]] = resolve(tokens[2][0], known, whole.at(*tokens[2].span())).value
    return known


def check_depth(query: Span) -> None:
    """An engine nests the parts of one group, each in the next. Oxigraph's stack overflows on some thousands."""
    levels, table = [[0, 0]], False  # for each open bracket: its parts, and the depth of its deepest one
    for token in TOKEN.finditer(query.text, query.start):
        text = token[0]
        table = text.upper() == "VALUES" or (table and text != "}")
        levels[-1][0] += not table and text != "," and (text in PARTS or text[0] in "+-")
        if text in ("{", "(", "["):
            levels.append([0, 0])
        elif text in ("}", ")", "]") and len(levels) > 1:
            depth = sum(levels.pop())
            levels[-1][1] = max(levels[-1][1], depth)
        limits.require(sum(levels[-1]), limits.QUERY_DEPTH, "parts that follow or hold one another in a query")


@dataclass(frozen=True)
class UserQuery:
    pattern: Pattern  # the query as a subquery, without its ORDER BY, LIMIT and OFFSET
    span: Span
    limit: int | None
    offset: int
    ordered: bool


def read_query(whole: Span, prefixes: Mapping[str, str]) -> UserQuery:
    whole = Span.whole(whole.name, straightened(whole.text))
    parts = outline(whole)
    known = declared(parts.prologue, whole, prefixes)
    if dataset := parts.clause("FROM"):
        hint = "use `GRAPH <…> { … }` in the pattern, or `--graph` with an endpoint"
        raise InputError("FROM would not apply to the preferences", whole.at(*dataset.span()), hint=hint)
    numbers = {keyword: parts.number(keyword) for keyword in ("LIMIT", "OFFSET")}
    dropped = {t.start() for word, n in numbers.items() if n for t in (n, parts.clause(word)) if t}
    for token in parts.outer:  # One that stayed in the subquery would cut it before the ranking.
        if token.start() not in dropped and (stray := re.fullmatch("(LIMIT|OFFSET)[0-9]*", token[0].upper())):
            hint = f"write it once, as in `{stray[1]} 10`"
            raise InputError(f"this {stray[1]} cannot be read", whole.at(*token.span()), hint=hint)
    placed = [token for token in scan(parts.body, known) if token.span.start not in dropped]
    pattern = pattern_of(placed, parts.body)
    if order := parts.clause("ORDER"):  # It has been checked, and no engine need sort by it.
        end = values.start() if (values := parts.clause("VALUES")) else whole.end
        pattern = pattern_of([token for token in placed if not order.start() <= token.span.start < end], parts.body)
    limit, offset = (int(number[0]) if number else None for number in numbers.values())
    return UserQuery(pattern, parts.body, limit, offset or 0, bool(order))
