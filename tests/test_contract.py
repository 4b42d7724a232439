"""One contract for every source: the oracle's items, scores and order, from `rank` and from the compiled query."""

import random
from functools import cache

import pytest
from SPARQLWrapper import JSON, POST, SPARQLWrapper

import cpsparql
from cpsparql.sources.table import decode
from tests import generate
from tests.support import pairs, run_query

ITEMS, TURTLE = generate.catalogue(seed=1, size=30)
GROUPS = ["g0", "g1", "gé"]
PER_GROUP = "rank ?item per ?group where { ?item a ex:Item ; ex:group ?group }"


@cache
def case(seed, declared=False, most=5):
    """Even seeds have core theories, and odd ones extended."""
    oracle = generate.accepted(seed, ITEMS, extended=seed % 2 == 1, declared=declared, most=most, outcomes=300)
    return oracle, cpsparql.parse(oracle.theory.text)


def grouped(oracle, requirements):
    return cpsparql.parse(oracle.theory.text.replace(generate.HEADER.splitlines()[1], requirements))


def in_groups(oracle, rows, members=lambda item: item["groups"], groups=GROUPS):
    """(group, item, score), where `rows` chooses among the ranked members of one group."""
    among = {g: [row for row in oracle.ranking if g in members(oracle.items[row[0]])] for g in groups}
    return [(g and generate.EX + g, *row) for g in groups for row in rows(among[g])]


def undominated(oracle, rows):
    levels = oracle.levels(dict(rows))
    return [row for row in rows if levels[row[0]] == 1]


def triples(ranking):
    return [(row.group["group"], row.item, row.score) for row in ranking]


def run_grouped(catalogue, query):
    table = catalogue.run(query)
    assert list(table.variables) == ["group", "item", "score"]
    return [(g and decode(g).value, decode(item).value, int(decode(score).value)) for g, item, score in table.rows()]


@pytest.fixture(scope="module")
def catalogue(connect_to):
    return connect_to(TURTLE)


@pytest.mark.parametrize("seed", range(12))
def test_a_ranking_and_a_window_of_it(catalogue, seed):
    oracle, theory = case(seed)
    assert pairs(catalogue.rank(theory, None, closed=oracle.closed)) == oracle.ranking
    window = catalogue.rank(theory, 7, closed=oracle.closed, offset=seed % 3)
    assert pairs(window) == oracle.ranking[seed % 3 :][:7]
    keys = [(score, oracle.tie_key(item)) for item, score in oracle.ranking]
    assert [row.rank for row in window] == [keys.index(key) + 1 for key in keys[seed % 3 :][:7]]
    assert window.more_ties == (keys[seed % 3 + 7 :].count(keys[seed % 3 :][:7][-1]) if window else 0)
    # A wrong answer of the endpoint's would be mended by ranking here, and so go unseen.
    assert "the endpoint's" not in window.plan and "answered" not in window.plan


@pytest.mark.parametrize("seed", range(12, 18))
def test_best_and_levels(catalogue, seed):
    oracle, theory = case(seed)
    levels = oracle.levels()
    ranking = catalogue.rank(theory, None, closed=oracle.closed, levels=True)
    assert [(row.item, row.score, row.level) for row in ranking] == [(*row, levels[row[0]]) for row in oracle.ranking]
    assert pairs(catalogue.rank(theory, None, closed=oracle.closed, best=True)) == undominated(oracle, oracle.ranking)


@pytest.mark.parametrize("seed", range(18, 22))
def test_each_group_has_its_own_ranking(catalogue, seed):
    oracle, _ = case(seed)
    theory = grouped(oracle, PER_GROUP)
    assert triples(catalogue.rank(theory, 3, closed=oracle.closed, offset=1)) == in_groups(oracle, lambda r: r[1:4])
    best = catalogue.rank(theory, None, closed=oracle.closed, best=True)
    assert triples(best) == in_groups(oracle, lambda rows: undominated(oracle, rows))


@pytest.mark.parametrize("seed", range(22, 34))
def test_the_compiled_query(catalogue, seed):
    oracle, theory = case(seed, declared=True)
    assert run_query(catalogue, cpsparql.to_sparql(theory, None, closed=oracle.closed)) == oracle.ranking
