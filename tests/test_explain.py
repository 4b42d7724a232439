import random
from collections import Counter
from itertools import pairwise

import pytest

import cpsparql
from tests import generate
from tests.support import DBR, EX, EXAMPLES, cli, store_of

ITEMS, TURTLE = generate.catalogue(2, 25)
GIORGIO = cpsparql.load(EXAMPLES / "giorgio.prefs")
BOOKS = cpsparql.connect(EXAMPLES / "books.ttl")


def expected_verdict(oracle, better, worse):
    alphas, betas = oracle.item_outcomes[better], oracle.item_outcomes[worse]
    if set(betas) <= set().union(*map(oracle.entailed_by, alphas)):
        return "entailed"
    tests = list(map(oracle.dominance, alphas))
    return "ordered" if all(any(test(beta) for test in tests) for beta in betas) else "ahead"


def compare_with_oracle(catalogue, seed, count):
    oracle, rng = generate.accepted(seed, ITEMS, extended=seed % 2, outcomes=300), random.Random(seed)
    theory, scores, seen = cpsparql.parse(oracle.theory.text), dict(oracle.ranking), Counter()
    for first, second in (rng.choices(list(scores), k=2) for _ in range(count * bool(scores))):
        found = catalogue.explain(theory, first, second, closed=oracle.closed)
        assert found.scores == (scores[first], scores[second])
        better, worse = sorted((first, second), key=scores.get, reverse=True)
        verdict = "tied" if scores[first] == scores[second] else expected_verdict(oracle, better, worse)
        assert found.verdict == verdict, f"{oracle.theory.text}\n{found}"
        assert found.entailed is (verdict == "entailed" and better == first)
        assert found.ahead == (None if verdict == "tied" else better)
        assert bool(found.chain) == (verdict == "entailed")
        assert catalogue.explain(theory, first, closed=oracle.closed).scores == (scores[first],)
        seen[verdict] += 1
    return seen


def test_the_four_verdicts_agree_with_brute_force():
    catalogue = cpsparql.connect(store_of(TURTLE))
    seen = sum((compare_with_oracle(catalogue, seed, 12) for seed in range(60)), Counter())
    assert min(seen[verdict] for verdict in ("entailed", "ordered", "ahead", "tied")) >= 5


def test_every_source_explains_alike(connect_to):
    catalogue = connect_to(TURTLE)
    assert sum(compare_with_oracle(catalogue, seed, 2).total() for seed in range(4)) > 4


def test_an_item_is_named_in_any_way_on_every_source(connect_to):
    books = connect_to(EXAMPLES / "books.ttl")
    iri = DBR + "Tropic_of_Capricorn_(novel)"
    names = (iri, f"<{iri}>", "dbr:Tropic_of_Capricorn_(novel)", "Tropic of Capricorn", " TROPIC of capricorn ")
    for name in (*names, "Tropic_of_Capricorn_(novel)"):
        assert books.explain(GIORGIO, name).items == (iri,)
    assert books.explain(GIORGIO, "Les Rivières pourpres").items == (DBR + "Blood_Red_Rivers",)


@pytest.mark.parametrize("seed", range(0, 40, 2))
def test_each_step_of_a_chain_is_a_worsening_swap(seed):
    oracle = generate.accepted(seed, ITEMS)
    theory, catalogue = cpsparql.parse(oracle.theory.text), cpsparql.connect(store_of(TURTLE))

    def outcome(step):
        def spelled(name):
            texts = {v[1:-1] if v[0] in "\"'" else v.replace("ex:", generate.EX): v for v in oracle.domains[name]}
            return texts[step[name]]

        return tuple(map(spelled, oracle.names))

    ranked = [item for item, _ in oracle.ranking]
    for worse in ranked[1::3]:
        chain = list(map(outcome, catalogue.explain(theory, ranked[0], worse, closed=oracle.closed).chain))
        assert all(after in set(oracle.swaps(before)) for before, after in pairwise(chain))
        assert not chain or (chain[0] in oracle.item_outcomes[ranked[0]] and chain[-1] in oracle.item_outcomes[worse])


def test_theorem_2_alone_and_incomparable_are_told_apart():
    theory = cpsparql.parse(
        EX + "let a = has ex:a let b = has ex:b let c = has ex:c\n"
        "prefer a: yes > no\nprefer c: yes > no\ngiven a = yes prefer b: yes > no\ngiven a = no prefer b: yes > no"
    )
    catalogue = cpsparql.connect(store_of("ex:A ex:a 1 ; ex:c 1 . ex:B ex:b 1 ; ex:c 1 . ex:C ex:a 1 ; ex:b 1 ."))
    ordered, ahead = catalogue.explain(theory, "ex:A", "ex:B"), catalogue.explain(theory, "ex:C", "ex:B")
    assert (ordered.verdict, ordered.entailed, ordered.deciding) == ("ordered", False, ("a",))
    assert str(ordered).startswith("Ordered by Theorem 2 alone: A dominates B (score 5 against 3).\nNo chain")
    ahead = catalogue.explain(theory, "ex:A", "ex:C")
    assert (ahead.verdict, ahead.deciding) == ("ahead", ("b", "c"))
    assert "On b, yes is preferred to no, which favours C." in str(ahead)
    assert "On c, yes is preferred to no, which favours A.\n    line 4: prefer c: yes > no" in str(ahead)


def test_a_tie_says_what_breaks_it():
    found = BOOKS.explain(GIORGIO, "Requiem for a Fish", "Blood Red Rivers")
    assert "They have the same outcome.\nBlood Red Rivers is listed first, by its IRI" in str(found)
    theory = cpsparql.parse(f"{GIORGIO}\nthen by highest dbo:numberOfPages")
    found = BOOKS.explain(theory, "Blood Red Rivers", "Requiem for a Fish")
    assert "Requiem for a Fish is listed first, by `then by highest dbo:numberOfPages`" in str(found)


def test_a_hard_case_stops_at_the_budget(tmp_path):
    """The 30 middle variables can be worsened in any order, and no order frees the last one."""
    middle = [f"m{n}" for n in range(30)]
    lines = [EX, *(f"let {name} = has ex:{name}" for name in (*middle, "z"))]
    lines += [f"prefer {name}: yes > no" for name in middle]
    lines += [f"given {name} = {value} prefer z: yes > no" for name in middle for value in ("yes", "no")]
    (tmp_path / "hard.prefs").write_text("\n".join(lines))
    facts = " ".join(f"ex:A ex:{name} 1 ." for name in middle)
    (tmp_path / "hard.ttl").write_text(f"{EX} {facts} ex:B ex:z 1 .")
    found = cpsparql.connect(tmp_path / "hard.ttl").explain(
        cpsparql.load(tmp_path / "hard.prefs"), "A", "B", budget=900
    )
    assert (found.verdict, found.entailed) == ("unknown", None)
    result = cli("explain", tmp_path / "hard.prefs", "A", "B", "--data", tmp_path / "hard.ttl", "--budget", 900)
    assert result.stdout.startswith("Unknown: A comes before B") and "budget of 900 steps" in result.stdout


def test_a_large_ordered_domain_is_explained_with_the_items_own_values():
    facts = "".join(f"ex:i{n} ex:x {n} ; ex:y {n * 7 % 5000} .\n" for n in range(5000))
    theory = cpsparql.parse(EX + "let x = ex:x let y = ex:y prefer x: highest prefer y: lowest priority x > y")
    found = cpsparql.connect(store_of(facts)).explain(theory, "ex:i600", "ex:i3")
    assert found.entailed and found.chain == ({"x": "600", "y": "4200"}, {"x": "3", "y": "21"})


def test_literal_items_are_explained_in_their_group():
    found = BOOKS.explain(cpsparql.load(EXAMPLES / "labels.prefs"), "Un lieu incertain", "An Uncertain Place")
    assert found.entailed and found.outcomes == ({"language": "fr"}, {"language": "en"})


@pytest.mark.parametrize(
    ("name", "closed", "message"),
    [
        ("dbr:Nothing", False, "the data says nothing about dbr:Nothing"),
        ("dbr:Death_on_the_Nile", False, "does not meet the requirements"),
        ("dbr:Dracula", True, "the closed reading leaves it out"),
        ('x" } DROP ALL #', False, "no item that meets the requirements is called"),
        ("", False, "no item that meets the requirements is called"),
        ("<http://a b>", False, "expected"),
    ],
)
def test_an_item_that_is_not_ranked_is_refused_with_the_cause(name, closed, message):
    with pytest.raises(cpsparql.InputError, match=message):
        BOOKS.explain(GIORGIO, name, closed=closed)


def test_an_ambiguous_label_lists_its_items():
    catalogue = cpsparql.connect(store_of('ex:a rdfs:label "Twin"; ex:p 1 . ex:b rdfs:label "Twin"@en ; ex:p 2 .'))
    theory = cpsparql.parse(EX + "let p = ex:p prefer p: 1 > 2")
    with pytest.raises(cpsparql.InputError, match="2 items are called `Twin`\nhint: name one: ex:a or ex:b"):
        catalogue.explain(theory, "Twin")
    assert str(catalogue.explain(theory, "ex:a", "ex:b")).startswith("Entailed: ex:a is better than ex:b")
