"""An owlready2 world as a source."""

import pytest

import cpsparql
from tests import generate
from tests.reasoning import reason, world_of
from tests.support import EX, pairs

SHELF = """
    ex:Book a owl:Class . ex:Novel a owl:Class ; rdfs:subClassOf ex:Book .
    ex:genre a owl:ObjectProperty . ex:subgenre a owl:ObjectProperty ; rdfs:subPropertyOf ex:genre .
    ex:wrote a owl:ObjectProperty . ex:author a owl:ObjectProperty ; owl:inverseOf ex:wrote .
    ex:Whodunit a owl:Class ;
      owl:equivalentClass [ a owl:Restriction ; owl:onProperty ex:genre ; owl:hasValue ex:crime ] .
    ex:crime a owl:NamedIndividual . ex:poetry a owl:NamedIndividual .
    ex:ann a owl:NamedIndividual ; ex:wrote ex:c .
    ex:a a owl:NamedIndividual, ex:Book ; ex:genre ex:poetry .
    ex:b a owl:NamedIndividual, ex:Novel ; ex:subgenre ex:crime .
    ex:c a owl:NamedIndividual, ex:Novel .
"""


def ranked(catalogue, statements):
    theory = cpsparql.parse(f"{EX} rank ?item where {{ ?item a ex:Book }} {statements}")
    return [(item.removeprefix(generate.EX), score) for item, score in pairs(catalogue.rank(theory))]


def test_inferred_facts_are_ranked():
    world = world_of(SHELF)
    catalogue = cpsparql.connect(world)
    by_class = "let x = has rdf:type ex:Whodunit prefer x: yes > no"
    by_property = "let x = ex:genre prefer x: ex:crime > ex:poetry"
    assert ranked(catalogue, by_class) == [("a", 0), ("b", 0), ("c", 0)]
    reason(world, infer_property_values=True)
    assert ranked(catalogue, by_class) == [("b", 1), ("a", 0), ("c", 0)]
    assert ranked(catalogue, by_property) == [("b", 2), ("a", 1), ("c", 0)]


def test_a_world_shows_superclasses_and_inverses_as_it_does_in_python():
    world = world_of(SHELF)
    assert world[generate.EX + "c"].author == [world[generate.EX + "ann"]]
    assert ranked(cpsparql.connect(world), "let x = has ex:author prefer x: yes > no") == [("c", 1), ("a", 0), ("b", 0)]


def test_an_ontology_stands_for_its_world_and_changes_are_seen():
    world = world_of(SHELF)
    ontology = world.get_ontology(generate.EX + "more")
    catalogue, statements = cpsparql.connect(ontology), 'let x = rdfs:label prefer x: "new\\r\\n\\"é" > "old"'
    assert ranked(catalogue, statements) == [("a", 0), ("b", 0), ("c", 0)]
    with ontology:
        world[generate.EX + "c"].label = ['new\r\n"é']
    assert ranked(catalogue, statements) == [("c", 2), ("a", 0), ("b", 0)]


def test_a_world_ranks_as_the_oracle_does():
    items, data = generate.catalogue(5)
    catalogue = cpsparql.connect(world_of(data))
    for seed in range(20):
        oracle = generate.accepted(seed, items, extended=True, outcomes=200)
        assert pairs(catalogue.rank(cpsparql.parse(oracle.theory.text), None, closed=oracle.closed)) == oracle.ranking


def test_a_closed_world_is_an_error():
    world = world_of(SHELF)
    catalogue = cpsparql.connect(world)
    world.close()
    with pytest.raises(cpsparql.SourceError, match="owlready2"):
        ranked(catalogue, "let x = has ex:author prefer x: yes > no")
