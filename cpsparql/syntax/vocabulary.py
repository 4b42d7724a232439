"""The terms in which Turtle states a theory, as the files of `ontologies/` declare them."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import pyoxigraph

from cpsparql import resources
from cpsparql.syntax.rdf_terms import term_of
from cpsparql.theory.terms import PREFIXES, RDFS, TYPE, Iri, Term

LITE = "http://sisinflab.poliba.it/semanticweb/lod/ontologies/cpt_light.owl#"
FULL = "http://sisinflab.poliba.it/semanticweb/lod/ontologies/cpt_full.owl#"
OWN = "urn:cpsparql:terms#"
INDIVIDUALS = "urn:cpsparql:theory#"
HEAD = "the.theory"  # the individual that stands for the whole
FORMAT_VERSION = 1

_NAMESPACES = {LITE: "cpt:", FULL: "cpt:", OWN: "cps:"}
_PROPERTY_KINDS = ("ObjectProperty", "DatatypeProperty", "AnnotationProperty")


def short_name(term: Term) -> str:
    """`cpt:name` for a term in either of the thesis's namespaces, `cps:name` for ours, and otherwise nothing."""
    namespace, mark, name = term.value.rpartition("#")
    prefix = _NAMESPACES.get(namespace + mark) if isinstance(term, Iri) else None
    return prefix + name if prefix else ""


class Terms(NamedTuple):
    classes: frozenset[str]
    properties: frozenset[str]


class Vocabulary(NamedTuple):
    stated: Terms
    derived: Terms  # These follow from the rest, so they are derived again and never read.


def _triples(name: str) -> list[tuple[str, Term, Term]]:
    quads = pyoxigraph.parse(resources.read(f"ontologies/{name}.ttl"), pyoxigraph.RdfFormat.TURTLE)
    return [(short_name(term_of(q.subject)), term_of(q.predicate), term_of(q.object)) for q in quads]


@cache
def declared() -> Vocabulary:
    lite, full, own = map(_triples, ("lite", "full", "terms"))
    derived = {name for name, _, _ in full} - {name for name, _, _ in lite}
    derived |= {name for name, *rest in own if rest == [Iri(RDFS + "isDefinedBy"), Iri(OWN + "derivedTerms")]}

    def of_kind(*kinds: str) -> frozenset[str]:
        types = {Iri(PREFIXES["owl"] + kind) for kind in kinds}
        return frozenset(name for name, predicate, obj in full + own if predicate == TYPE and obj in types)

    classes, properties = of_kind("Class"), of_kind(*_PROPERTY_KINDS)
    return Vocabulary(Terms(classes - derived, properties - derived), Terms(classes & derived, properties & derived))
