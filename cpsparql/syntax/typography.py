"""What a word processor does to text. Inside strings, IRIs and names it is left alone, as it may be meant."""

from __future__ import annotations

import re
import unicodedata

from cpsparql.theory.terms import INVISIBLE, IRI, STRING

_BREAKS = "\v\u2028\u2029"
COMMENT = rf"#[^\n{_BREAKS}]*"
MINUS = "−–"
SIGNS = {"≠": "!=", "≤": "<=", "≥": ">="}
# A quote before a letter is an apostrophe, as in ‘St Paul’s’. No string holds an opening quote, so a search is linear.
CURLY_STRING = (
    r'[“„”](?:[^“„”"\\\n]|\\.)*+[”“"]'
    r'|«(?:[^«»"\\\n]|\\.)*+»'
    r"""|[‘‚](?:[^‘‚’'"\\\n]|\\.|['’](?=\w))*+[’‘']"""
)
_TYPESET = re.compile(
    rf"{STRING}|{IRI}|{COMMENT}|\\.|(?P<string>{CURLY_STRING})|(?P<line>[{_BREAKS}])"
    rf"|(?P<space>[^\S \t\n]|[{INVISIBLE}])|(?P<minus>(?<![\w:.{MINUS}-])[{MINUS}])",
    re.DOTALL,
)
_PLAIN = {"line": "\n", "space": " ", "minus": "-"}
_INVISIBLE = re.compile(f"[{INVISIBLE}]")


def straightened(text: str) -> str:
    """SPARQL or Turtle with plain quotes, spaces and minus signs. It is as long, so places in it stay right."""
    return text if text.isascii() and "\v" not in text else _TYPESET.sub(_plain, text)


def _plain(match: re.Match[str]) -> str:
    if match.lastgroup != "string":
        return _PLAIN.get(match.lastgroup or "", match[0])
    inside = match[0][1:-1]
    # French sets a no-break space inside each guillemet.
    inside = inside.strip("\xa0\u202f") if match[0][0] == "«" else inside
    return f'"{inside}"'.rjust(len(match[0]))


def bare_name(name: str) -> str:
    """Without the invisible marks that were copied after it."""
    end = len(name)
    while _INVISIBLE.match(name, end - 1):
        end -= 1
    return name[:end]


def invisible_hint(text: str) -> str:
    for character in text:
        if unicodedata.category(character) in ("Cc", "Cf") and not character.isspace():
            name = unicodedata.name(character, "a control character").lower()
            return f"delete the invisible U+{ord(character):04X} ({name}) here"
    return ""
