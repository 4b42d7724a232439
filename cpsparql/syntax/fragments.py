"""SPARQL that users write, read into tokens and proved to be one graph pattern.

What we send on is printed from the tokens, never pasted, so every engine sees what was checked.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import Any, NamedTuple

from pyoxigraph import NamedNode, QuerySolutions, Store

from cpsparql.syntax.grammar import STRICT_LOCAL
from cpsparql.syntax.prefixes import resolve, unquoted
from cpsparql.syntax.typography import SIGNS, invisible_hint, straightened
from cpsparql.theory import limits, terms
from cpsparql.theory.diagnostics import InputError, Span, near_miss
from cpsparql.theory.patterns import BlankLabel, Pattern, Var
from cpsparql.theory.terms import Iri, Names

TOKEN = re.compile(
    rf"""(?P<space>(?:\s|\#[^\n]*)++)
    |(?P<string>{terms.STRING})(?P<language>{terms.LANGUAGE})?
    |(?P<iri>(?=<(?:[A-Za-z][A-Za-z0-9+.-]*:|[\w#/.-]*>)){terms.IRI})
    |[?$](?P<var>\w+)
    |_:(?P<blank>\w(?:[\w.-]*[\w-])?)
    |(?P<name>{terms.PREFIX}{STRICT_LOCAL})
    |(?P<number>{terms.NUMBER})
    |(?P<word>\w+)
    |(?P<mark>\^\^|&&|\|\||[<>!]=|.)""".replace("\n    |", "|"),
    re.DOTALL,
)
_CLOSERS = {"{": "}", "(": ")", "[": "]"}
PARTS = frozenset({"{", "(", "[", ".", ";", ",", "+", "-", "*", "/", "|", "&&", "||", "!", "^"})
_KEYWORDS = (
    "a OPTIONAL FILTER BIND VALUES UNION MINUS GRAPH SERVICE SELECT DISTINCT WHERE EXISTS NOT IN AS UNDEF "
    "REGEX BOUND CONTAINS STRSTARTS STRENDS STRLEN LANG LANGMATCHES DATATYPE STR YEAR LCASE UCASE COUNT "
    "GROUP ORDER BY HAVING LIMIT OFFSET COALESCE CONCAT IF true false"
)
_UNESCAPED_HINT = "SPARQL is strict about names: write this one as a full IRI in <…>"

Token = Iri | Var | BlankLabel | str


class Placed(NamedTuple):
    token: Token
    span: Span

    @property
    def word(self) -> str:
        return self.token.upper() if isinstance(self.token, str) else ""


def read_pattern(span: Span, prefixes: Mapping[str, str]) -> Pattern:
    """The pattern that the span holds: the inside of one pair of braces."""
    return pattern_of(list(scan(span, prefixes)), span)


def pattern_of(placed: list[Placed], span: Span) -> Pattern:
    """Check scanned tokens, and lay them out."""
    solid = [token for token in placed if not token.word.isspace()]
    if not solid:
        raise InputError("the pattern is empty", span, hint="write one, as in `?item a dbo:Book`")
    _check_brackets(solid)
    if solid[0].word == "SELECT":
        first, last = solid[0].span, solid[-1].span
        placed = [Placed("{", first), Placed(" ", first), *placed, Placed(" ", last), Placed("}", last)]
    binds = _parse(placed, solid, span)
    return Pattern(_layout(placed), binds, any(token.word == "SERVICE" for token in solid))


def scan(span: Span, prefixes: Mapping[str, str]) -> Iterator[Placed]:
    """Tokens, one by one, so that a caller can learn prefixes as it goes."""
    limits.require(span.end - span.start, limits.THEORY_BYTES, "characters of SPARQL")
    text = straightened(span.text[span.start : span.end])
    if len(text) > limits.TOKENS and next(islice(TOKEN.finditer(text), limits.TOKENS, None), None):
        raise limits.passed(limits.TOKENS, "words, marks and spaces in SPARQL")
    for match in TOKEN.finditer(text):
        here, kind = span.at(span.start + match.start(), span.start + match.end()), match.lastgroup
        token: Token = SIGNS.get(match[0], match[0])
        if kind == "space":
            token = "\n" if "\n" in match[0] else " "
        elif match["string"]:
            token = terms.quote(unquoted(match["string"], here)) + (match["language"] or "")
        elif kind in ("iri", "name"):
            token = resolve(match[0], prefixes, here)
        elif kind == "var":
            token = Var(match["var"])
        elif kind == "blank":
            token = BlankLabel(match["blank"])
        elif match[0] in "\"'\\“”‘’":
            raise InputError(f"stray `{match[0]}`", here, hint=_name_hint(here) or 'write a string as "…"')
        elif kind == "mark" and not str(token).isascii():
            hint = invisible_hint(match[0]) or (_UNESCAPED_HINT if here.text[here.start - 1].isalnum() else "")
            raise InputError(f"stray `{match[0]}`", here, hint=hint)
        yield Placed(token, here)


def _name_hint(span: Span) -> str:
    """A hint, if the place lies in what a `.prefs` value would take for one name."""
    start = max(span.text.rfind(space, 0, span.start) for space in " \t\n{") + 1
    name = re.compile(rf"\(*{terms.PREFIX}(?:[^\s(),'’/&!]+[(),'’/&!]+[^\s{{}}]*)").match(span.text, start)
    return _UNESCAPED_HINT if name and name.end() >= span.start else ""


def _check_brackets(solid: Sequence[Placed]) -> None:
    opened: list[Placed] = []
    parts, joins, table_depth = 0, 0, None
    for placed in solid:
        word = placed.word
        if word in _CLOSERS:
            opened.append(placed)
            limits.require(len(opened), limits.NESTING, "nested brackets", placed.span)
        elif word in _CLOSERS.values() and (not opened or _CLOSERS[opened.pop().word] != word):
            raise InputError(f"this `{word}` closes nothing", placed.span, hint="write one graph pattern")
        if word == "VALUES" or (word == "}" and len(opened) == table_depth):
            table_depth = len(opened) if word == "VALUES" else None
        # Engines recurse on operators, but not on the rows of VALUES or the members of a list.
        listed = table_depth is not None or (word == "," and opened and opened[-1].word == "(")
        parts += not listed and (word in PARTS or word[:1] in ("+", "-"))
        joins += not listed and word in ("{", "[", ".", ";", ",")
        limits.require(parts, limits.PATTERN_PARTS, "triples and operators in a pattern", placed.span)
        limits.require(joins, limits.PATTERN_JOINS, "triples and groups in a pattern", placed.span)
    if opened:
        raise InputError(f"this `{opened[-1].word}` is never closed", opened[-1].span)


def _parse(placed: Sequence[Placed], solid: Sequence[Placed], span: Span) -> tuple[str, ...]:
    """Let Oxigraph's parser judge the pattern, and say which variables it binds.

    The parser also runs what it reads. So SERVICE is shown to it as GRAPH, and the word is spoilt
    wherever else it stands: no spelling of that clause gets past unseen, or contacts a host.
    """
    names = Names()
    variables = {token.name: f"v{n}" for n, (token, _) in enumerate(solid) if isinstance(token, Var)}

    def disarmed(token: Placed) -> str:
        if isinstance(token.token, Var):
            return "?" + variables[token.token.name]
        text = {"SERVICE": "GRAPH", "SILENT": "", "\n": " "}.get(token.word)
        return re.sub("(?i)service", "serqice", Pattern((token.token,), ()).text(names)) if text is None else text

    pieces = [disarmed(token) for token in placed]
    functions: dict[NamedNode, Any] = {
        NamedNode(piece[1:-1]): _nothing for p, piece in zip(placed, pieces, strict=True) if isinstance(p.token, Iri)
    }
    try:
        result = Store().query(f"SELECT * WHERE {{\n{''.join(pieces)}\n}} LIMIT 0", custom_functions=functions)
    except (SyntaxError, ValueError, RuntimeError) as error:
        raise _parse_error(str(error), placed, pieces, span, solid[0].word == "SELECT") from None
    assert isinstance(result, QuerySolutions)
    bound = {variable.value for variable in result.variables}
    return tuple(name for name, alias in variables.items() if alias in bound)


def _nothing(*_: object) -> None:
    """Stands in for a function that only the user's engine has."""


def _parse_error(message: str, placed: Sequence[Placed], pieces: list[str], span: Span, query: bool) -> InputError:
    invalid = f"this is not a valid SPARQL {'query' if query else 'graph pattern'}"
    place = re.search(r"error at (\d+):(\d+)", message)
    ends = list(accumulate(map(len, pieces)))
    index = bisect_right(ends, int(place[2]) - 1) if place and place[1] == "2" else len(placed)
    # The parser tries every keyword, so it reports a place that may be past the fault.
    for token, here in placed[: index + 1]:
        unknown = isinstance(token, str) and token.isalpha() and token.upper() not in _KEYWORDS.upper().split()
        if unknown and (close := near_miss(str(token), _KEYWORDS.split(), 0.75)):
            return InputError(f"`{token}` is not SPARQL", here, hint=f"did you mean `{close}`?")
    for token, here in placed:
        named = isinstance(token, Iri) and not token.value.startswith(terms.XSD)
        if named and here.text[here.end : here.end + 1] in tuple("(,'/&!") and _name_hint(here):
            return InputError(invalid, here, hint=_UNESCAPED_HINT)
    solid = [token for token in placed[: index + 1] if not token.word.isspace()]
    hint = "triples are separated by `.`" + ", and a pattern has no PREFIX, ORDER BY or LIMIT of its own" * (not query)
    if known := re.search(r"BIND is overriding[\w ]*|The SELECT contains[\w ]*", message):
        hint = known[0]
    return InputError(invalid, solid[-1].span if solid else span, hint=hint)


def _layout(placed: Sequence[Placed]) -> tuple[Token, ...]:
    """Keep the author's line breaks, indent by depth, and keep names apart from their neighbours."""
    tokens: list[Token] = []
    depth, space = 0, ""
    for token, _ in placed:
        if isinstance(token, str) and token.isspace():
            space = space if space == "\n" else token
            continue
        depth -= token in _CLOSERS.values()
        if tokens:
            previous = tokens[-1]
            touches = (
                (isinstance(token, Iri) and previous not in (*"({[,;/|^=!*+", "^^", "!="))
                or (isinstance(previous, Iri) and token not in (*"(){}],;/|*+?=", "!="))
                or previous in ("<", "<=")
            )
            if space or touches:
                tokens.append("\n" + "  " * depth if space == "\n" else " ")
        depth += token in _CLOSERS
        tokens.append(token)
        space = ""
    return tuple(tokens)
