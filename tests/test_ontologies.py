"""The ontologies: documented, in step with the code, and consistent by HermiT."""

import re

import owlready2
import pytest

import cpsparql
from cpsparql import resources
from cpsparql.syntax import vocabulary
from tests import generate
from tests.reasoning import reason, world_of
from tests.support import EXAMPLES, store_of

ONTOLOGIES = list(resources.read_all("ontologies", "*.ttl").values())
GIORGIO = cpsparql.load(EXAMPLES / "giorgio.prefs")
ITEMS, _ = generate.catalogue(3)
NAMESPACES = (vocabulary.LITE, vocabulary.FULL, vocabulary.OWN)


def emitted(seeds):
    """Theories of every form of the language, each with individuals of its own."""
    for seed in seeds:
        oracle = generate.accepted(seed, ITEMS, extended=True, declared=True, outcomes=60)
        theory = cpsparql.parse(oracle.theory.text)
        for form, options in (("lite", {}), ("full", {"outcomes": True})):
            turtle = cpsparql.emit(theory, form, closed=oracle.closed, **options)
            yield turtle.replace(vocabulary.INDIVIDUALS, f"urn:test:{form}{seed}#")


def subjects(store, pattern):
    return {row[0].value for row in store.query(f"SELECT ?term {{ {pattern} }}")}


def test_every_term_has_a_label_and_a_comment():
    store = store_of("\n".join(ONTOLOGIES))
    rdfs = "http://www.w3.org/2000/01/rdf-schema#"
    documented = subjects(store, f"?term <{rdfs}label> [] ; <{rdfs}comment> []")
    assert subjects(store, "?term ?p ?o FILTER(isIRI(?term))") == documented


def test_every_term_in_use_is_declared():
    declared = subjects(store_of("\n".join(ONTOLOGIES)), "?term a []")
    graphs = store_of("\n".join([*ONTOLOGIES, *emitted(range(12)), (EXAMPLES / "giorgio.ttl").read_text()]))
    used = {term.value for quad in graphs for term in quad.triple if term.value.startswith(NAMESPACES)}
    texts = [*resources.read_all("rules", "*").values(), *resources.read_all("queries", "pairwise.rq").values()]
    texts.append(cpsparql.emit(GIORGIO, "pipeline", endpoint="http://127.0.0.1:9/"))
    for prefix, name in re.findall(r"\b(cpt|cps):(\w+)", "\n".join(texts)):
        used.add((vocabulary.FULL if prefix == "cpt" else vocabulary.OWN) + name)
    assert used <= declared


def test_our_terms_have_the_version_that_files_state():
    version = subjects(
        store_of(resources.read("ontologies/terms.ttl")), "[] <http://www.w3.org/2002/07/owl#versionInfo> ?term"
    )
    turtle = cpsparql.emit(GIORGIO, "lite")
    assert version == subjects(store_of(turtle), f"[] <{vocabulary.OWN}formatVersion> ?term")
    with pytest.raises(cpsparql.InputError, match="version of the format"):
        cpsparql.parse(turtle.replace("formatVersion 1", "formatVersion 2"), "ttl")


def test_hermit_finds_the_ontologies_and_emitted_graphs_consistent():
    world = world_of(
        *ONTOLOGIES,
        cpsparql.emit(GIORGIO, "full", outcomes=True),
        (EXAMPLES / "giorgio.ttl").read_text(),
        *emitted(range(6)),
    )
    reason(world)
    assert list(world.inconsistent_classes()) == []
    # It has read them: this follows only from the equivalence of the two namespaces.
    assert isinstance(world["http://example.org/giorgio#country"], world[vocabulary.FULL + "Variable"])


def test_hermit_finds_a_variable_in_place_of_a_value_inconsistent():
    world = world_of(*ONTOLOGIES, cpsparql.emit(GIORGIO, "full") + ":preference.1 cpt:over :genre .")
    with pytest.raises(owlready2.OwlReadyInconsistentOntologyError):
        reason(world)


def test_the_example_in_turtle_is_the_example_in_prefs():
    def reading(theory):
        return sorted(cpsparql.emit(theory, "prefs").splitlines())

    assert reading(cpsparql.load(EXAMPLES / "giorgio.ttl")) == reading(GIORGIO)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("cpl:irrespectiveOf :genre", "cpl:irrespectivOf :genre", "did you mean `cpl:irrespectiveOf`"),
        ("cpl:over :british", "cpl:over :britsh", "did you mean `:british`"),
        ("cpl:over :british", "cpl:over :crime", "values of both `country` and `genre`"),
        ("; cpl:over :british", "", "has no `over`"),
        ("cpl:value true", "cpl:value 7", "end in Yes or No"),
        ("cpl:contains :french", "cpl:contains :french ; cpl:bound true", "has no effect"),
        ("cpl:value dbr:France", "cpl:value wd:Q142", "declare it: @prefix wd:"),
        ("?item a dbo:Book ;", "?item a dbo:Book }", "in `where`"),
    ],
)
def test_a_fault_in_turtle_is_named_with_its_line(right, wrong, message):
    text = (EXAMPLES / "giorgio.ttl").read_text()
    line = text[: text.index(right)].count("\n") + 1
    with pytest.raises(cpsparql.InputError, match=re.escape(message)) as caught:
        cpsparql.parse(text.replace(right, wrong, 1), "ttl", "t.ttl")
    assert f"t.ttl:{line}:" in str(caught.value)
