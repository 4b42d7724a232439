"""Keep from Oxigraph's RDF parsers what would overflow their stack or memory, or pass though cut short."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from xml.parsers import expat

from pyoxigraph import RdfFormat

from cpsparql.theory import limits
from cpsparql.theory.diagnostics import LimitError

Screen = Callable[[bytes], None]  # is given each block of a document before the parser is, and then an empty one
_TURTLE = re.compile(rb"\s*(?:#|@prefix|@base|(?i:prefix|base)\s)")
_OWL_SYNTAXES = {
    "OWL's functional syntax": re.compile(rb"\s*(?:Prefix|Ontology)\s*\("),
    "OWL's Manchester syntax": re.compile(rb"\s*(?:Prefix|Ontology):\s"),
    "OWL/XML": re.compile(rb"\s*(?:<\?[^>]*>\s*)?(?:<!DOCTYPE[^\]]*\]\s*>\s*)?<Ontology\s[^>]*ontologyIRI"),
}
# Triple terms nest only as objects, so no literal and no closing mark comes between their openings.
_OPENING = rb"""<<\((?:[^"<>#]++|<[^<>]*+>|#[^\r\n]*+)*+"""
_ENTITY = re.compile(rb"<!ENTITY\s*%?\s*([^\s<]+)([^<]*)")


def actual_format(named: RdfFormat, start: bytes) -> RdfFormat:
    """Protégé calls a file `.owl`, in whichever syntax it saves."""
    if named in (RdfFormat.RDF_XML, RdfFormat.TURTLE):
        for syntax, opening in _OWL_SYNTAXES.items():
            if opening.match(start):
                raise SyntaxError(f"this is {syntax}, which is not RDF: save it as Turtle or RDF/XML")
    return RdfFormat.TURTLE if named == RdfFormat.RDF_XML and _TURTLE.match(start) else named


def screen_for(rdf_format: RdfFormat, name: str) -> Screen:
    if rdf_format == RdfFormat.RDF_XML:
        return _Xml(name).screen
    if rdf_format == RdfFormat.JSON_LD:
        return _Json(name).screen
    nested = re.compile(b"(?:%s){%d}" % (_OPENING, limits.RDF_NESTING + 1))

    def screen(block: bytes) -> None:
        if b"<<(" in block and nested.search(block):
            raise limits.passed(limits.RDF_NESTING, f"nested triple terms in {name}")

    return screen


def explained(error: MemoryError, name: str) -> MemoryError | LimitError:
    """Oxigraph says that it is out of memory when a term does not fit its buffer."""
    return limits.passed(limits.TERM_BYTES, f"bytes in one term of {name}") if "buffer" in str(error) else error


class _Xml:
    """Oxigraph alone takes RDF/XML that is cut between two tags for a whole document."""

    def __init__(self, name: str) -> None:
        self._name, self._depth, self._prolog = name, 0, bytearray()
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._enter, self._leave
        self._parser.EndDoctypeDeclHandler = self._measure_entities

    def screen(self, block: bytes) -> None:
        if not self._depth:
            self._prolog += block
        try:
            self._parser.Parse(block, not block)
        except expat.ExpatError as error:
            reason = f"this is not XML: {expat.ErrorString(error.code)}" if block else "the XML is cut short"
            raise SyntaxError(reason, (None, error.lineno, error.offset + 1, None)) from None
        except (LookupError, ValueError):  # The declaration names an encoding that expat cannot read.
            raise SyntaxError("this XML is not UTF-8") from None

    def _enter(self, _name: str, _attributes: object) -> None:
        self._depth += 1
        if self._depth > limits.XML_NESTING:
            raise limits.passed(limits.XML_NESTING, f"nested elements in {self._name}")

    def _leave(self, _name: str) -> None:
        self._depth -= 1

    def _measure_entities(self) -> None:
        """Oxigraph expands each one where it is declared, used or not, and even in a comment."""
        sizes: dict[bytes, int] = {}
        total = 0
        for name, text in _ENTITY.findall(bytes(self._prolog[: self._parser.CurrentByteIndex])):
            sizes[name] = len(text) + sum(sizes.get(inner, 0) for inner in re.findall(rb"&([^&;]+);", text))
            limits.require(total := total + sizes[name], limits.ENTITY_BYTES, f"bytes of XML entities in {self._name}")


class _Object(NamedTuple):
    """All that is kept of a JSON object."""

    depth: int
    texts: list[str]
    chained: bool  # whether, as a context, it defines too many terms each by the next


class _Json:
    """Oxigraph copies an object once for each that holds it, and recurses through the definitions of a context."""

    def __init__(self, name: str) -> None:
        self._name, self._content = name, bytearray()

    def screen(self, block: bytes) -> None:
        self._content += block
        if block:
            return
        try:
            self._depth(json.loads(self._content, object_hook=self._object, parse_int=len))
        except RecursionError:
            raise self._too_deep() from None
        except json.JSONDecodeError as error:
            raise SyntaxError(f"this is not JSON: {error.msg}", (None, error.lineno, error.colno, None)) from None
        except UnicodeDecodeError:
            raise SyntaxError("this JSON is not UTF-8") from None
        self._content.clear()

    def _too_deep(self) -> LimitError:
        return limits.passed(limits.RDF_NESTING, f"nested objects and arrays in {self._name}")

    def _depth(self, value: object) -> int:
        if isinstance(value, list):
            depth = 1 + max([self._depth(each) for each in value if not isinstance(each, str)], default=0)
            if depth > limits.RDF_NESTING:
                raise self._too_deep()
            return depth
        return value.depth if isinstance(value, _Object) else 0

    def _object(self, members: dict[str, Any]) -> _Object:
        contexts = members.get("@context")
        for context in contexts if isinstance(contexts, list) else [contexts]:
            if isinstance(context, _Object) and context.chained:
                raise limits.passed(limits.RDF_NESTING, f"terms that are each defined by the next in {self._name}")
        texts = [value for value in members.values() if isinstance(value, str)]
        depth = self._depth(list(members.values())) if len(texts) < len(members) else 1
        return _Object(depth, texts, len(members) > limits.RDF_NESTING and _is_chained(members))


def _is_chained(terms: dict[str, Any]) -> bool:
    uses: dict[str, set[str]] = {}
    for term, value in terms.items():
        texts = [term, *(value.texts if isinstance(value, _Object) else [value] * isinstance(value, str))]
        uses[term] = {name for text in texts for name in (text, text.partition(":")[0])} - {term}
    links = [(term, name) for term, used in uses.items() for name in used if name in terms]
    for _ in range(limits.RDF_NESTING):
        needing = {term for term, _ in links}
        links = [link for link in links if link[1] in needing]
    return bool(links)
