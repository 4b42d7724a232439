"""Refuse what would make an engine contact another host, read a file, or write.

Our tokenizer need not agree with the engine's. Oxigraph's parser is shown a copy of the query in which the letters
of SERVICE are spoilt wherever they stand: in a string, an IRI or a name that does no harm, and as a keyword it no
longer parses. An endpoint gets a query that is printed from tokens, so that it has nothing to read in another way.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from pyoxigraph import Store

from cpsparql.syntax.fragments import TOKEN, Token, scan
from cpsparql.syntax.queries import check_depth, declared, words
from cpsparql.theory.diagnostics import InputError, Span
from cpsparql.theory.model import Theory
from cpsparql.theory.patterns import Path, Pattern
from cpsparql.theory.terms import XSD, Iri, Names
from cpsparql.web.replies import RefusedError

_FORM = re.compile("SELECT|ASK|CONSTRUCT|DESCRIBE", re.IGNORECASE)
_UPDATE = re.compile("INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|COPY|MOVE|ADD|WITH")
_LETTERS = (rf"({c}|\\(?:u00|U000000)(?:{ord(c):x}|{ord(c.upper()):x}))" for c in "service")
_SERVICE = re.compile("".join(_LETTERS), re.IGNORECASE)
# Under these names, engines run procedures of their own, even in the place of a predicate.
_EXTENSION = re.compile(
    r"(?:bif|sql|java|javascript):|https?://(?:www\.)?"
    r"(?:openlinksw\.com/schemas/(?:bif|sql)|jena\.apache\.org|jena\.hpl\.hp\.com|bigdata\.com|ontotext\.com)",
    re.IGNORECASE,
)
READ_ONLY = "this endpoint is read-only"


def _no_service(*spans: Span | None) -> InputError:
    return InputError("SERVICE is refused: this server contacts no other host", *spans)


def form_of(query: Span) -> str:
    """SELECT, ASK, CONSTRUCT or DESCRIBE."""
    for word in words(query.text):
        if form := _FORM.match(word):
            return form[0]
        if _UPDATE.match(word):
            raise RefusedError(403, f"{READ_ONLY}, and {word[:20]} is an update")
    raise InputError("expected a SELECT, ASK, CONSTRUCT or DESCRIBE query")


def _prove_harmless(query: str) -> None:
    spoilt = _SERVICE.sub(lambda match: "".join([*match.groups()[:3], "q", *match.groups()[4:]]), query)
    try:
        # Only the parser's verdict counts. An endpoint may have functions that Oxigraph lacks.
        with suppress(RuntimeError, OSError):
            Store().query(spoilt)
    except (SyntaxError, ValueError) as error:
        if any("SERVICE" in word for word in words(query)):
            raise _no_service() from None
        raise InputError(f"this is not a SPARQL 1.1 query without SERVICE: {str(error)[:500]}") from None


def for_store(query: Span) -> str:
    """The query, for embedded Oxigraph."""
    check_depth(query)
    if _SERVICE.search(query.text):
        _prove_harmless(query.text)
    return query.text


def for_endpoint(query: Span) -> str:
    """The query with no comment, escape or prefix left in it."""
    check_depth(query)
    tokens = [token for token in TOKEN.finditer(query.text) if token.lastgroup != "space"]
    first = next(n for n, token in enumerate(tokens) if token.lastgroup == "word" and _FORM.match(token[0]))
    prefixes = declared(tokens[:first], query, {})
    placed = list(scan(query.at(tokens[first].start(), query.end), prefixes))
    for each in placed:
        if each.word.isidentifier() and "FROM" in each.word:
            hint = "the graphs are those that the server was started with"
            raise InputError("FROM is refused: an endpoint may fetch what it names", each.span, hint=hint)
    _only_standard([each.token for each in placed], None)
    solid = [each.token for each in placed if not each.word.isspace()]
    printed = Pattern(tuple(_spaced(solid)), ()).text(Names())
    _prove_harmless(printed)
    return printed


def _spaced(tokens: Sequence[Token]) -> Iterator[Token]:
    for before, token in pairwise(["^^", *tokens]):
        yield from [token] if "^^" in (before, token) else [" ", token]


def _only_standard(tokens: Iterable[Token], span: Span | None) -> None:
    solid = [token for token in tokens if not (isinstance(token, str) and token.isspace())]
    for token, after in pairwise([*solid, ""]):
        if isinstance(token, Iri):
            called = after == "(" and not re.fullmatch(f"{re.escape(XSD)}[A-Za-z]+", token.value)
            if called or _EXTENSION.match(token.value):
                reason = f"<{token.value[:200]}> is refused: an endpoint's own functions may read files or call hosts"
                raise InputError(reason, span, hint="use the functions of SPARQL 1.1")


def _steps(path: Path) -> Iterator[Iri]:
    yield from [path] if isinstance(path, Iri) else (step for operand in path.operands for step in _steps(operand))


def check_source(source: Path | Pattern, span: Span | None, remote: bool) -> None:
    """A pattern has been through Oxigraph's parser in the same way, and is only ever printed from its tokens."""
    if isinstance(source, Pattern) and source.services:
        raise _no_service(span)
    if remote:
        _only_standard(source.tokens if isinstance(source, Pattern) else _steps(source), span)


def check_theory(theory: Theory, remote: bool) -> None:
    if pattern := theory.requirements.pattern:
        check_source(pattern, theory.requirements.span, remote)
    for variable in theory.variables:
        check_source(variable.source, variable.span, remote)
    for tie in theory.tie_breaks:
        check_source(tie.path, tie.span, remote)
