import re

import networkx
import pytest

import cpsparql
from tests import generate
from tests.support import EX, EXAMPLES, cli, store_of

ITEMS, TURTLE = generate.catalogue(3)


def graph_of(dot):
    labels = {int(n): label.split("\\n") for n, label in re.findall(r'^  n(\d+) \[label="(.*)"\];', dot, re.M)}
    return labels, {(int(a), int(b)) for a, b in re.findall(r"^  n(\d+) -> n(\d+)", dot, re.M)}


def test_a_theory_shows_dependencies_and_conditional_importance():
    labels, edges = graph_of(dot := cli("draw", EXAMPLES / "giorgio.prefs", "--format", "dot").stdout)
    assert {f"{labels[a][0]}>{labels[b][0]}" for a, b in edges} == {
        *("country>genre", "country>sequel", "sequel>film", "sequel>genre", "genre>sequel")
    }
    assert 'n2 -> n1 [label="outweighs\\ngiven country = dbr:France", style=dashed];' in dot


@pytest.mark.parametrize("seed", range(30))
def test_the_top_outcomes_and_their_order_agree_with_brute_force(seed):
    oracle = generate.accepted(seed, ITEMS, outcomes=200)
    labels, edges = graph_of(cpsparql.draw(cpsparql.parse(oracle.theory.text), 12, format="dot", closed=oracle.closed))

    def outcome(lines):
        values = (line.partition(" = ")[2].replace('\\"', '"').replace('\\\\"', '"') for line in lines[1:])
        return tuple("'say \"hi\"'" if "say" in value else value for value in values)

    outcomes = {n: outcome(lines) for n, lines in labels.items()}
    scores = sorted(map(oracle.score, oracle.outcomes), reverse=True)[:12]
    assert [lines[0] for lines in labels.values()] == [f"score {score}" for score in scores]
    assert list(map(oracle.score, outcomes.values())) == scores and len(set(outcomes.values())) == len(scores)
    order = [(a, b) for a in outcomes for b in outcomes if oracle.dominance(outcomes[a])(outcomes[b])]
    assert edges == set(networkx.transitive_reduction(networkx.DiGraph(order)).edges)


def test_with_a_source_the_outcomes_are_those_of_its_items():
    picture = cli("draw", EXAMPLES / "appointments.prefs", "--data", EXAMPLES / "appointments.ttl", "--format", "dot")
    labels, edges = graph_of(picture.stdout)
    assert {(labels[a][0][:10], labels[b][0][:10]) for a, b in edges} == {
        ("Ines at 14", "Ines at 9:"),
        ("Ines at 14", "Omar at 10"),
        ("Ines at 9:", "Ines at 17"),
        ("Ines at 9:", "Omar at 17"),
        ("Omar at 19", "Omar at 10"),
        ("Omar at 10", "Omar at 17"),
    }


def test_a_domain_that_needs_data_is_refused():
    with pytest.raises(cpsparql.InputError, match="declare its domain"):
        cpsparql.draw(cpsparql.load(EXAMPLES / "appointments.prefs"), 5)


def test_labels_stay_text():
    catalogue = cpsparql.connect(store_of(r'ex:a ex:p 1 ; rdfs:label "\"]; <b>#1|`x`\\\n%%{init}" .'))
    theory = cpsparql.parse(EX + "let p = ex:p prefer p: 1 > 2")
    assert catalogue.draw(theory).splitlines()[1:] == [
        '  n0["#34;#93;#59; #60;b#62;#35;1#124;#96;x#96;#92; #37;#37;#123;init#125;<br>score 2<br>p = 1"]'
    ]
    assert r'n0 [label="\"]; <b>#1|`x`\\ %%{init}\nscore 2\np = 1"];' in catalogue.draw(theory, format="dot")
