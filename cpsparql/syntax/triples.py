"""The triples of a theory's RDF, each with its line, and a record of which have been read."""

from __future__ import annotations

import io
import re
from collections import defaultdict
from dataclasses import dataclass

import pyoxigraph

from cpsparql.syntax import vocabulary
from cpsparql.syntax.rdf_terms import parse_fault, term_of
from cpsparql.syntax.screening import actual_format, explained, screen_for
from cpsparql.syntax.typography import straightened
from cpsparql.syntax.vocabulary import short_name
from cpsparql.theory.diagnostics import InputError, Span, did_you_mean
from cpsparql.theory.terms import TYPE, Blank, Names, Term

_W3C = "http://www.w3.org/"


def local_name(term: Term) -> str:
    return re.split("[#/:]", term.value)[-1]


@dataclass(eq=False)
class Fact:
    subject: Term
    name: str
    object: Term
    span: Span
    read: bool = False


class _Lines(io.RawIOBase):
    """Hands the parser one line at a time. It tells no places, but this is where it has got to."""

    def __init__(self, whole: Span) -> None:
        self.whole, self.current = whole, whole.at(0, 0)
        self._lines = re.finditer(r"[^\n]{1,1000}\n?|\n", whole.text)
        self._pending = b""

    def read(self, size: int = -1, /) -> bytes:
        if not self._pending and (line := next(self._lines, None)):
            self._pending = line[0].encode()
            if text := line[0].strip():
                start = line.start() + line[0].index(text)
                self.current = self.whole.at(start, start + len(text))
        chunk = self._pending[:size] if size > 0 else self._pending
        self._pending = self._pending[len(chunk) :]
        return chunk


class Triples:
    def __init__(self, whole: Span, rdf_format: pyoxigraph.RdfFormat) -> None:
        self.facts: dict[Term, list[Fact]] = defaultdict(list)
        self.classes: dict[Term, set[str]] = defaultdict(set)
        self.spans: dict[Term, Span] = {}
        self.derived_objects: set[Term] = set()
        whole, rdf_format = _screened(whole, rdf_format)
        lines = _Lines(whole)
        parser = pyoxigraph.parse(lines, rdf_format, base_iri="urn:cpsparql:file")  # type: ignore[arg-type]
        triples: dict[tuple[Term, ...], Span] = {}
        try:
            for quad in parser:
                triples.setdefault(tuple(map(term_of, (quad.subject, quad.predicate, quad.object))), lines.current)
        except SyntaxError as error:
            reason, hint = parse_fault(error, parser.prefixes)
            raise InputError(reason, _place(whole, error) or lines.current, hint=hint) from None
        except MemoryError as error:
            raise explained(error, whole.name) from None
        self.prefixes = dict(parser.prefixes)
        self.names = Names(self.prefixes.items())
        self._stated, skipped = vocabulary.declared()
        derived = {s for s, p, o in triples if p == TYPE and short_name(o) in skipped.classes}
        for (subject, predicate, obj), span in triples.items():
            self.spans.setdefault(subject, span)
            if subject in derived or obj in derived or short_name(predicate) in skipped.properties:
                self.derived_objects.add(obj)
            else:
                self._add(subject, predicate, obj, span)

    def _add(self, subject: Term, predicate: Term, obj: Term, span: Span) -> None:
        term, known = (obj, self._stated.classes) if predicate == TYPE else (predicate, self._stated.properties)
        name, spelled = short_name(term), self.names.term(term)
        if not name:
            if f"cpt:{local_name(term)}" in self._stated.properties and not term.value.startswith(_W3C):
                hint = f"its namespace is <{vocabulary.LITE}>"
                raise InputError(f"{spelled} is not the ontology's term", span.find(spelled), hint=hint)
        elif name not in known:
            similar = (spelled[: -len(name[4:])] + k[4:] for k in known if k[:4] == name[:4])
            raise InputError(f"the ontology has no {spelled}", span.find(spelled), hint=did_you_mean(spelled, similar))
        elif predicate == TYPE:
            self.classes[subject].add(name)
        else:
            self.facts[subject].append(Fact(subject, name, obj, span))

    def show(self, node: Term) -> str:
        return "this node" if isinstance(node, Blank) else self.names.term(node)

    def members(self, cls: str, *properties: str) -> list[Term]:
        """The nodes that have the class, or one of the properties that only its members have."""
        return [
            node
            for node in self.spans
            if cls in self.classes.get(node, ()) or any(f.name in properties for f in self.facts.get(node, ()))
        ]

    def every(self, node: Term, *names: str) -> list[Fact]:
        facts = [fact for fact in self.facts.get(node, ()) if fact.name in names]
        for fact in facts:
            fact.read = True
        return facts

    def optional(self, node: Term, name: str) -> Fact | None:
        facts = self.every(node, name)
        if len({fact.object for fact in facts}) > 1:
            raise InputError(f"{self.show(node)} has more than one `{name[4:]}`", *(f.span for f in facts))
        return facts[0] if facts else None

    def one(self, node: Term, name: str) -> Fact:
        if fact := self.optional(node, name):
            return fact
        raise InputError(f"{self.show(node)} has no `{name[4:]}`", self.spans.get(node))

    def check_all_read(self) -> None:
        for node, facts in self.facts.items():
            for fact in facts:
                if not fact.read:
                    raise InputError(
                        f"`{fact.name[4:]}` has no effect on {self.show(node)}",
                        fact.span,
                        hint="a value belongs to a `variableDomain`, and a condition is `given` in a preference",
                    )


def _screened(whole: Span, named: pyoxigraph.RdfFormat) -> tuple[Span, pyoxigraph.RdfFormat]:
    """The text to parse, and its syntax."""
    try:
        rdf_format = actual_format(named, whole.text[:10_000].encode())
        if rdf_format not in (pyoxigraph.RdfFormat.RDF_XML, pyoxigraph.RdfFormat.JSON_LD):
            whole = Span.whole(whole.name, straightened(whole.text))
        screen = screen_for(rdf_format, whole.name)
        screen(whole.text.encode())
        screen(b"")
    except SyntaxError as error:
        raise InputError(error.msg, _place(whole, error) or whole.at(0, 0)) from None
    return whole, rdf_format


def _place(whole: Span, error: SyntaxError) -> Span | None:
    if not error.lineno or not error.offset:
        return None
    start = sum(len(line) + 1 for line in whole.text.split("\n")[: error.lineno - 1]) + error.offset - 1
    width = (error.end_offset or 0) - error.offset if error.end_lineno == error.lineno else 1
    return whole.at(min(start, whole.end), min(start + max(width, 1), whole.end))
