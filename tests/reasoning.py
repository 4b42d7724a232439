"""owlready2 and its HermiT."""

import io
import shutil

import owlready2
from pyoxigraph import DefaultGraph, RdfFormat

from tests.support import need, store_of


def world_of(*documents):
    """Each is Turtle."""
    world = owlready2.World()
    for number, turtle in enumerate(documents):
        triples = store_of(turtle).dump(format=RdfFormat.N_TRIPLES, from_graph=DefaultGraph())
        world.get_ontology(f"urn:test:document{number}").load(fileobj=io.BytesIO(triples), format="ntriples")
    return world


def reason(world, **options):
    need(shutil.which("java"), "Java, for HermiT")
    owlready2.sync_reasoner_hermit(world, debug=0, **options)
