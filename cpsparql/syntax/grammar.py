"""The parser of the `.prefs` grammar, and what to say when text does not fit it."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedInput
from lark.exceptions import UnexpectedToken

from cpsparql.syntax.typography import COMMENT, CURLY_STRING, MINUS, invisible_hint
from cpsparql.theory import limits, terms
from cpsparql.theory.diagnostics import InputError, Span, listing, near_miss

_KEYWORDS = (
    "_PREFIX _RANK _PER _WHERE _LET _HAS _IN _NOT _STEP _WITH _GIVEN OTHERWISE _PREFER _AND HIGHEST LOWEST "
    "_AROUND _BETWEEN _IRRESPECTIVE _OF ALL _PRIORITY _THEN _BY"
)
KEYWORDS = _KEYWORDS.replace("_", "").lower().split()
_STARTS = {"_PREFIX", "_RANK", "_LET", "_GIVEN", "OTHERWISE", "_PREFER", "_PRIORITY", "_THEN"}
_NAME_CHAR = r"""(?:[\w:-]|%[0-9A-Fa-f]{2}|\\[_~.!$&'()*+,;=/?#@%-])"""
STRICT_LOCAL = rf"(?:{_NAME_CHAR}|\.+(?={_NAME_CHAR}))*+"
_TERMINALS = {
    "_SPACE": rf"[\s{terms.INVISIBLE}]+",
    "_COMMENT": COMMENT,
    "NUMBER": terms.NUMBER.replace("[+-]", f"[+{MINUS}-]", 1),
    "STRING": f"(?s:{terms.STRING}|{CURLY_STRING})",
    "IRI": f"(?a:{terms.IRI})",  # A no-break space is a letter like any other there.
    "LANGUAGE.3": rf"""(?<=["'”“’‘»]){terms.LANGUAGE}""",
    "PREFIX_NAME": terms.PREFIX,
    "TYPE_NAME": rf"{terms.PREFIX}(?:[\w-]|\.(?=\w))*",
    # A `/` is an operator only before another step, so `dbo:Work/runtime` is one name.
    "PATH_NAME.3": rf"{terms.PREFIX}{STRICT_LOCAL}(?:/(?=\w)(?!{terms.PREFIX}|a(?![\w-])){STRICT_LOCAL})*",
    # A comma ends a value only before what could start the next one.
    "VALUE_NAME.3": rf"""{terms.PREFIX}(?:[^\s<>{{}}|#",]|,(?![\s<"'{{}}#]|$|{terms.PREFIX}|[^\W\d][\w-]*\s*=))*+""",
    "_SPARQL": rf"(?s:{terms.STRING}|{CURLY_STRING}|(?a:{terms.IRI})|\\.|[^{{}}#])++",
}
_DESCRIPTIONS = {
    "NAME": "a name",
    "VAR": "a variable such as ?item",
    "PREFIX_NAME": "a prefix such as `ex:`",
    "IRI": "an IRI in <…>",
    "TYPE_NAME": "a datatype",
    "PATH_NAME": "a property",
    "VALUE_NAME": "a value",
    "NUMBER": "a number or a date",
    "_TO": "`..`",
    "_UNEQUAL": "`!=`",
}
_LONG = 500_000  # characters
_DEPTHS = {"LBRACE": 1, "LPAR": 1, "RBRACE": -1, "RPAR": -1}
_WORD = re.compile(r"[\w@?$<][^\s{},>]*>?|\S")


@cache
def _parser() -> Lark:
    terminals = dict(_TERMINALS)
    for name in _KEYWORDS.split():
        word = "@?prefix" if name == "_PREFIX" else name.strip("_").lower()
        terminals[f"{name}.2"] = rf"(?i:{word})(?![\w:-])"
    # Lark reads \x escapes itself, and ends a pattern at a slash or a line break.
    escaped = {name: regex.replace("/", r"\/").replace(r"\x00-\x20", r"\s") for name, regex in terminals.items()}
    grammar = Path(__file__).with_name("prefs.lark").read_text("utf-8")
    grammar += "".join(f"{name}: /{regex}/\n" for name, regex in escaped.items())
    return Lark(grammar, parser="lalr", start=["theory", "path", "value"], propagate_positions=True)


def parse_tree(whole: Span, start: str) -> Tree[Token]:
    try:
        return _parser().parse(whole.text, start=start) if len(whole.text) < _LONG else _parse_long(whole, start)
    except UnexpectedInput as error:
        raise _syntax_error(whole, error, start) from None


def _parse_long(whole: Span, start: str) -> Tree[Token]:
    """Stops at a limit, before the rest has become a tree that takes gigabytes."""
    parser, statements, depth, token = _parser().parse_interactive(whole.text, start=start), 0, 0, None
    for count, token in enumerate(parser.iter_parse(), 1):
        statements += token.type == "_PREFER"
        depth += _DEPTHS.get(token.type, 0)
        if count > limits.TOKENS or statements > limits.STATEMENTS or depth > limits.PATTERN_PARTS:
            limits.require(count, limits.TOKENS, "words and marks in a theory")
            limits.require(statements, limits.STATEMENTS, "statements")
            raise limits.passed(limits.NESTING, "nested brackets", _span(whole, token))
    return parser.feed_eof(token)  # type: ignore[no-untyped-call, no-any-return]


def lex(text: str) -> list[Token]:
    """The tokens of text that is known to parse. Between them are only spaces and comments."""
    return _parser().parse_interactive(text, start="theory").exhaust_lexer()


def is_name(text: str) -> bool:
    return bool(re.fullmatch(_parser().get_terminal("NAME").pattern.to_regexp(), text))


def _syntax_error(whole: Span, error: UnexpectedInput, start: str) -> InputError:
    text = whole.text
    ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    position = len(text) if ended else error.pos_in_stream or 0
    parser = _parser().parse_interactive(text[:position], start=start)
    read = parser.exhaust_lexer()
    expected = parser.accepts()  # type: ignore[no-untyped-call]
    if "_SPARQL" in expected:
        opened: list[Token] = []
        for token in read:
            if token == "{":
                opened.append(token)
            elif token == "}":
                opened.pop()
        return InputError("this `{` is never closed", _span(whole, opened[0]), hint="add the missing `}`")
    match = _WORD.match(text, position)
    word = match[0] if match else ""
    span = whole.at(*match.span()) if match else _span(whole, read[-1]) if read else whole
    found = f"`{word[:60]}`" if match else "the end of the text"
    reason = f"expected {_describe(expected)}, not {found}"
    return InputError(reason, span, hint=_hint(word, expected, read, text[position - 1 : position]))


def _span(whole: Span, token: Token) -> Span:
    return whole.at(token.start_pos or 0, token.end_pos or 0)


def _describe(expected: set[str]) -> str:
    complete = expected >= _STARTS
    hidden = {"$END", "STRING", "BOOLEAN", "DATE", "LANGUAGE", "REPEAT", "_A"} | (_STARTS if complete else set())
    if expected & {"VALUE_NAME", "PATH_NAME", "TYPE_NAME"}:
        hidden |= {"IRI", "NUMBER", "NAME", "LPAR", "BANG", "CIRCUMFLEX"}
    words = sorted(map(_word, expected - hidden), key=lambda word: (word[0] == "`", word))
    return listing([*words, *["a new statement"] * complete] or ["nothing more"], "or")


def _word(terminal: str) -> str:
    if terminal in _DESCRIPTIONS:
        return _DESCRIPTIONS[terminal]
    keyword = terminal in _KEYWORDS.split()
    return f"`{terminal.strip('_').lower() if keyword else _parser().get_terminal(terminal).pattern.value}`"


def _hint(word: str, expected: set[str], read: list[Token], previous: str) -> str:
    last = read[-1] if read else Token("", "")
    keywords = [name.strip("_").lower() for name in _KEYWORDS.split() if name in expected]
    if word[:1] in tuple("“”‘’«»„"):
        return 'a string has a quote at each end, as in "…"'
    if hint := invisible_hint(word):
        return hint
    if last.type in ("NUMBER", "DATE") and word[:1] in (*MINUS, "-", "—") and "_TO" in expected:
        return "a range is written with two dots, as in 100..200"
    if (
        last.type == "NUMBER"
        and previous.isdigit()
        and re.fullmatch(r"[0-9]{1,2}\.[0-9]{1,2}\.|[0-9]{1,4}/", last + word[:1])
    ):
        return "a date is written as 2021-06-01"
    if last.type == "STRING" and last[0] in "\"'" and re.search("[”’»]", last):
        return f"{last[:60]} is read as one string: end it with the straight quote that starts it"
    if word[:1] in ('"', "'") and "STRING" in expected:
        return "close the string on its line"
    if word.startswith("<") and "MORETHAN" in expected:
        return "a chain runs from best to worst, with `>`"
    if word.startswith("<") and "IRI" in expected:
        return "an IRI ends with `>`, and has no spaces, quotes or braces"
    if last.type == "PATH_NAME" and not previous.isspace() and word[:1] not in ".;":
        return "a name in a path is a strict SPARQL name: write this one as a full IRI in <…>"
    if close := near_miss(word.rstrip(":"), keywords, 0.7):
        return f"did you mean `{close}`?" if close != word.rstrip(":").lower() else f"put a space after `{close}`"
    # A misspelt keyword may have been read as a name.
    if last.type == "NAME" and (close := near_miss(last, ("around", "between", "prefer", "given"), 0.7)):
        return f"did you mean `{close}` for `{last}`?"
    if word.lower() in ("over", "than") and "MORETHAN" in expected:
        return "write `>` between values"
    if word in (".", ";") and expected >= _STARTS:
        return "a statement needs no mark at its end"
    if word == "," and "MORETHAN" in expected:
        return "values that are not compared go in braces: {a, b}"
    if "PATH_NAME" in expected and word[:1].isalpha() and ":" not in word:
        return "did you mean `has`?" if near_miss(word, keywords) else f"a property has a prefix, as in dbo:{word}"
    if last.type == "VALUE_NAME" and word[:1].isalnum():
        return "a name has no spaces: DBpedia writes them as `_`"
    return ""
