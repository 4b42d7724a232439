"""RDF terms, and how SPARQL, Turtle and `.prefs` all spell them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"

PREFIXES = {
    "rdf": RDF,
    "rdfs": RDFS,
    "xsd": XSD,
    "owl": "http://www.w3.org/2002/07/owl#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "dct": "http://purl.org/dc/terms/",
    "schema": "http://schema.org/",
    "dbo": "http://dbpedia.org/ontology/",
    "dbp": "http://dbpedia.org/property/",
    "dbr": "http://dbpedia.org/resource/",
    "dbc": "http://dbpedia.org/resource/Category:",
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
}


@dataclass(frozen=True, slots=True)
class Iri:
    value: str


@dataclass(frozen=True, slots=True)
class Blank:
    value: str


@dataclass(frozen=True, slots=True)
class Literal:
    value: str
    datatype: str = XSD + "string"
    language: str = ""

    @classmethod
    def tagged(cls, value: str, language: str) -> Literal:
        return cls(value, RDF + "langString", language.lower())

    @classmethod
    def integer(cls, value: int) -> Literal:
        return cls(str(value), XSD + "integer")


Term = Iri | Blank | Literal

TYPE = Iri(RDF + "type")
LABEL = Iri(RDFS + "label")

# Token shapes that the three languages share.
NUMBER = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][+-]?[0-9]+|[0-9]*\.[0-9]+|[0-9]+)"
STRING = (
    r'"""(?:[^"\\]|\\.|"(?!""))*+"""'
    r"|'''(?:[^'\\]|\\.|'(?!''))*+'''"
    r'|"(?:[^"\\\n]|\\.)*+"'
    r"|'(?:[^'\\\n]|\\.)*+'"
)
IRI = r'<[^<>"{}|^`\x00-\x20]*+>'
PREFIX = r"(?:[^\W\d_](?:[\w.-]{0,200}[\w-])?)?:"  # bounded, or each word of a.b.c… is read to its end
LANGUAGE = r"@[A-Za-z]+(?:-[A-Za-z0-9]+)*"
INVISIBLE = "\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"  # marks that come along with pasted text

_NUMBER = re.compile(NUMBER)
_PORTABLE_LOCAL = re.compile(r"[A-Za-z0-9_]+(?:[-.][A-Za-z0-9_]+)*|")
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8})|(.))", re.DOTALL)
_UNESCAPED = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", '"': '"', "'": "'", "\\": "\\"}
_ESCAPED = {char: "\\" + letter for letter, char in _UNESCAPED.items()}
# Some engines expand \u before they find strings, so a backslash never stands before a plain u.
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f-\x9f]|(?<=\\)[uU]')


def bare_literal(text: str) -> Literal | None:
    """A number or a boolean written without quotes."""
    if text in ("true", "false"):
        return Literal(text, XSD + "boolean")
    if not _NUMBER.fullmatch(text):
        return None
    kind = "double" if "e" in text or "E" in text else "decimal" if "." in text else "integer"
    return Literal(text, XSD + kind)


def unescape(text: str) -> str:
    """Resolve the escapes of a string or an IRI. A bad one is a ValueError that names it."""

    def resolve(match: re.Match[str]) -> str:
        if match[3] in _UNESCAPED:
            return _UNESCAPED[match[3]]
        code = int(match[1] or match[2] or "110000", 16)
        if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            raise ValueError(f"`{match[0]}` is not an escape")
        return chr(code)

    return _ESCAPE.sub(resolve, text) if "\\" in text else text


def quote(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda m: _ESCAPED.get(m[0], f"\\U{ord(m[0]):08X}"), text) + '"'


class Names:
    """Spells terms, with a prefix where every engine reads one, and remembers the prefixes used."""

    def __init__(self, prefixes: Iterable[tuple[str, str]] = ()) -> None:
        self._prefixes = sorted(prefixes, key=lambda pair: -len(pair[1]))
        self._namespaces = tuple(namespace for _, namespace in self._prefixes)
        self.used: dict[str, str] = {}

    def iri(self, iri: str, local: re.Pattern[str] = _PORTABLE_LOCAL) -> str:
        for prefix, namespace in self._prefixes if iri.startswith(self._namespaces) else ():
            if iri.startswith(namespace) and local.fullmatch(iri, len(namespace)):
                self.used[prefix] = namespace
                return f"{prefix}:{iri[len(namespace) :]}"
        return f"<{iri}>"

    def term(self, term: Term) -> str:
        if isinstance(term, Iri):
            return self.iri(term.value)
        if isinstance(term, Blank):
            return "_:" + term.value
        if term.language:
            return f"{quote(term.value)}@{term.language}"
        if term.datatype == XSD + "string":
            return quote(term.value)
        if bare_literal(term.value) == term:
            return term.value
        return f"{quote(term.value)}^^{self.iri(term.datatype)}"
