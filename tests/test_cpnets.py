"""The published dominance queries of Laing, Thwaites and Gosling."""

from collections import defaultdict
from statistics import mean

import pytest

import cpsparql
from tests import cpnets
from tests.support import shared, store_of


@pytest.fixture(scope="module")
def nets():
    return cpnets.nets(shared("data/cpnets/dominance.jsonl.gz"))


@pytest.fixture(scope="module")
def searches(nets):
    """By class: each query with our search."""
    found = defaultdict(list)
    for net in nets:
        found[net["id"].partition(".")[0]] += zip(net["queries"], cpnets.search(*cpnets.prepared(net)), strict=True)
    return found


def test_every_query_gets_the_published_answer(searches):
    answers = [(query["entailed"], search.entailed) for each in searches.values() for query, search in each]
    assert len(answers) == 14_000
    assert [pair for pair in answers if pair[0] is not pair[1]] == []


def test_outcomes_are_counted_as_the_authors_count_them(searches):
    """Neither count has the target: where one swap reaches it, both can be as low as 1."""
    single = [(q, s) for each in searches.values() for q, s in each if len(s.chain) == 1]
    assert len(single) > 500
    assert min(query["outcomes_considered"] for query, _ in single) == min(search.visited for _, search in single) == 1


def test_fewer_outcomes_are_visited_in_each_class(searches):
    for name, each in searches.items():
        ours, theirs = mean(s.visited for _, s in each), mean(q["outcomes_considered"] for q, _ in each)
        assert ours < theirs and ours <= 15, name


def test_the_same_answers_come_through_text_and_data(nets):
    for net in nets[::140]:
        theory = cpsparql.parse(cpsparql.to_prefs(cpnets.theory(net)))
        for query in net["queries"]:
            facts = (f"ex:{side} ex:p{n} ex:v{v} ." for side in ("better", "worse") for n, v in enumerate(query[side]))
            books = cpsparql.connect(store_of("\n".join(facts)))
            explanation = books.explain(theory, cpnets.EX + "better", cpnets.EX + "worse", closed=True)
            assert explanation.entailed is query["entailed"]
