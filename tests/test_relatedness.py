"""Each measure of relatedness against a slow one, on every kind of source."""

import random
from math import log

import numpy as np
import pandas as pd
import pytest

import cpsparql
from cpsparql import recommend
from cpsparql.recommend import matrices
from cpsparql.recommend.relatedness import abstracts, links
from tests import equations
from tests.support import store_of
from tests.tastes import EX

TARGETS, SOURCES, OTHERS = ([f"{kind}{n}" for n in range(size)] for kind, size in (("t", 9), ("s", 7), ("v", 12)))
ITEMS = TARGETS + SOURCES
WORDS = [a + b for a in "klmn" for b in "aeiou"]


def graph(seed, wiki=True):
    """With links both ways, twice and to oneself. The last item of each domain is not in it."""
    rng, nodes = random.Random(seed), TARGETS[:-1] + SOURCES[:-1] + OTHERS
    properties = ["ex:p", "ex:q", *["dbo:wikiPageWikiLink"] * wiki]
    facts = {(rng.choice(nodes), rng.choice(properties), rng.choice(nodes)) for _ in range(110)}
    facts |= {("t0", p, "t0") for p in properties} | {("t1", "ex:p", "s1"), ("s1", "ex:q", "t1")}
    texts = {node: " ".join(rng.choices(WORDS, k=rng.randint(3, 12))) for node in nodes if rng.random() < 0.85}
    lines = [f"ex:{a} {p} ex:{b} ." for a, p, b in sorted(facts)] + [
        "ex:t2 ex:p [] ; owl:sameAs ex:s2 . [] ex:q ex:s3 ."
    ]
    for n, (node, text) in enumerate(texts.items()):
        said = f'dbo:abstract "ka ka"@de, "{text.title()}, 1999."@en' if n % 3 else f'rdfs:comment "{text}"'
        lines.append(f"ex:{node} {said} .")
    return facts, texts, "\n".join(lines)


def fit(catalogue, settings, targets=TARGETS):
    first, second = (pd.DataFrame({"user": 1, "item": [EX + n for n in names]}) for names in (targets, SOURCES))
    return recommend.train(first, catalogue, source_ratings=second, model=f"related:relatedness={settings}")


def agrees(catalogue, measure, slow):
    expected = np.array([[slow(a, b) for b in SOURCES] for a in TARGETS])
    assert len(np.unique(expected.round(4))) > 5
    whole, few = (fit(catalogue, f"{measure},neighbours={n}").model.data.related[measure] for n in (7, 2))
    np.testing.assert_allclose(whole.toarray(), expected, atol=1e-5)
    np.testing.assert_allclose(np.sort(few.toarray())[:, -2:], np.sort(expected)[:, -2:], atol=1e-5)
    return np.diff(few.indptr).max() == 2


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(matrices, "_CELLS_AT_ONCE", 40)


@pytest.mark.parametrize("seed", range(2))
def test_tf_idf(connect_to, seed):
    """An item has its features, their values under any property, and itself."""
    facts, _, turtle = graph(seed)
    terms = {n: {n}.union(*({(p, b), b} for a, p, b in facts if a == n)) for n in ITEMS}
    vectors = {n: {t: log(len(ITEMS) / sum(t in each for each in terms.values())) for t in terms[n]} for n in ITEMS}
    assert agrees(connect_to(turtle), "tf-idf", lambda a, b: equations.cosine(vectors[a], vectors[b]))


@pytest.mark.parametrize("kept", [100, 4])
def test_esa(connect_to, kept, monkeypatch):
    monkeypatch.setattr(abstracts, "CONCEPTS", kept)
    facts, texts, turtle = graph(kept)
    concepts = {*ITEMS, *(b for a, _, b in facts if a in ITEMS)}
    vectors = equations.esa({node: text for node, text in texts.items() if node in concepts}, kept)
    assert agrees(connect_to(turtle), "esa", lambda a, b: equations.cosine(vectors.get(a, {}), vectors.get(b, {})))


@pytest.mark.parametrize("wiki", [True, False])
def test_milne_witten(connect_to, wiki):
    facts, _, turtle = graph(3, wiki)
    near = equations.linked([(a, b) for a, p, b in facts if {a, b} & set(ITEMS) and (p[0] == "d" or not wiki)])
    assert agrees(catalogue := connect_to(turtle), "milne-witten", lambda a, b: equations.milne_witten(near, a, b))
    assert any("every property" in note for note in fit(catalogue, "milne-witten").notes) != wiki


@pytest.mark.parametrize("paths", [20, 3])
def test_katz(connect_to, paths, monkeypatch):
    monkeypatch.setattr(links, "PATHS", paths)
    facts, _, turtle = graph(paths)
    nodes = {*ITEMS, *(b for a, _, b in facts if a in ITEMS)}
    near = equations.linked([(a, b) for a, _, b in facts if {a, b} <= nodes])
    assert agrees(connect_to(turtle), "katz", lambda a, b: equations.katz(near, a, b, paths, 0.25))


@pytest.mark.parametrize(
    ("measure", "turtle", "message"),
    [
        ("tf-idf", "ex:t0 ex:p ex:v .", "needs features, and no item of the source domain"),
        ("esa", 'ex:t0 ex:p ex:v . ex:s0 dbo:abstract "a b" .', "needs abstracts .* no item of the target domain"),
        ("esa", 'ex:t0 dbo:abstract "1" . ex:s0 dbo:abstract "2" .', "no item of one domain is related"),
        ("milne-witten", "ex:t0 ex:p 1 . ex:s0 ex:p 1 .", "needs links"),
        ("katz", "ex:t0 ex:p ex:v . ex:s0 ex:p 1 .", "needs links"),
        *((m, "ex:t0 ex:p ex:v . ex:s0 ex:p ex:w .", "no item of one domain is related") for m in ("tf-idf", "katz")),
    ],
)
def test_a_store_that_lacks_what_a_measure_needs_is_named(connect_to, measure, turtle, message):
    with pytest.raises(cpsparql.InputError, match=message):
        fit(connect_to(turtle), measure)


@pytest.mark.parametrize("measure", ["tf-idf", "esa", "milne-witten", "katz"])
def test_items_may_share_an_iri_or_lack_a_valid_one(measure):
    items = {0: EX + "t1", 1: EX + "t1", 2: EX + "t3", 3: EX + "%zz"}
    first, second = pd.DataFrame({"user": 1, "item": range(5)}), pd.DataFrame({"user": 1, "item": range(8)})
    given = {"items": items, "source_ratings": second, "source_items": {n: EX + s for n, s in enumerate(SOURCES)}}
    model = recommend.train(first, store_of(graph(1)[2]), model=f"related:relatedness={measure}", **given).model
    s = model.data.related[measure].toarray()
    assert s[0].any() and (s[0] == s[1]).all() and not s[3:].any() and not s[:, 7].any() and s.max() <= 1 + 1e-6
