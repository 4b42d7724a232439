"""Oxigraph's terms, formats and parse errors, as ours."""

from __future__ import annotations

import re
from collections.abc import Iterable

import pyoxigraph
from pyoxigraph import RdfFormat

from cpsparql.theory.diagnostics import did_you_mean
from cpsparql.theory.terms import PREFIXES, Blank, Iri, Literal, Term

FORMATS = {
    "ttl": RdfFormat.TURTLE,
    "turtle": RdfFormat.TURTLE,
    "nt": RdfFormat.N_TRIPLES,
    "nq": RdfFormat.N_QUADS,
    "trig": RdfFormat.TRIG,
    "n3": RdfFormat.N3,
    "rdf": RdfFormat.RDF_XML,
    "owl": RdfFormat.RDF_XML,
    "xml": RdfFormat.RDF_XML,
    "jsonld": RdfFormat.JSON_LD,
    "json": RdfFormat.JSON_LD,
}


def term_of(term: object) -> Term:
    if isinstance(term, pyoxigraph.NamedNode):
        return Iri(term.value)
    if isinstance(term, pyoxigraph.Literal):
        return Literal(term.value, term.datatype.value, term.language or "")
    return Blank(term.value if isinstance(term, pyoxigraph.BlankNode) else str(term))


def parse_fault(error: SyntaxError, declared: Iterable[str] = ()) -> tuple[str, str]:
    """The reason for a parse error, without its place, and a hint."""
    reason = re.sub(r"^Parser error (?:at|between) .*?: ", "", error.msg)
    if "LoadDocumentCallback" in reason:
        return "a JSON-LD context at another address is not fetched", "put the context in the file"
    unknown = re.search(r"prefix (\S*): has not been declared", reason)
    if not unknown:
        return reason, ""
    declare = f"declare it: @prefix {unknown[1]}: <{PREFIXES.get(unknown[1], 'http://…')}> ."
    known = [] if unknown[1] in PREFIXES else [f"{prefix}:" for prefix in declared]
    return reason, did_you_mean(f"{unknown[1]}:", known, declare)
