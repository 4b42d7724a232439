"""`suggest`, and `check` with a source."""

import re
from collections import Counter

import pytest

import cpsparql
from tests import generate
from tests.support import DBR, EX, EXAMPLES, cli, shared, store_of

ITEMS, TURTLE = generate.catalogue(4)


def test_coverage_and_counts_are_exact_on_every_source(connect_to):
    found = connect_to(TURTLE).suggest(f"?item a <{generate.EX}Item>")
    assert (found.total, found.examined) == (40, 40)
    assert [each.items for each in found] == sorted((each.items for each in found), reverse=True)
    by_name = {each.label: each for each in found}
    for name in ("p0", "p3"):
        counts = Counter(value for item in ITEMS.values() for _, value in set(item[name]))
        assert by_name[name].items == sum(bool(item[name]) for item in ITEMS.values())
        assert [(v.label, v.items) for v in by_name[name].values] == sorted(
            counts.items(), key=lambda c: (-c[1], c[0])
        )[:5]
    assert cpsparql.check(cpsparql.parse(str(found))).startswith("Accepted")


def test_values_are_found_by_label_name_or_text_on_every_source(connect_to):
    catalogue = connect_to(
        """ex:a ex:genre ex:Q1, dbr:Gothic_horror ; ex:tag "Horror!" ; rdfs:label "The Horror" .
        ex:b ex:genre ex:Q1, <http://horror.example/drama> . ex:Q1 rdfs:label "Horror film"@en ."""
    )
    found = [(s.label, [(v.label, v.items) for v in s.values]) for s in catalogue.suggest(find="HORROR")]
    assert found == [("genre", [("Horror film", 2), ("Gothic horror", 1)]), ("tag", [("Horror!", 1)])]
    assert catalogue.suggest(find="gothic horror")[0].values[0].value.value == DBR + "Gothic_horror"
    assert "None has a value" in str(catalogue.suggest(find='") } # (.*'))


def test_a_sample_and_a_cut_list_say_so():
    text = cli("suggest", "--data", EXAMPLES / "books.ttl", "--sample", 10, "--limit", 2).stdout
    assert "counts are of the first 10" in text and "raise `--limit`" in text and text.count("\nlet ") == 2


@pytest.mark.parametrize("name", ["esbm_dbpedia", "dbbook"])
def test_what_is_suggested_for_real_data_can_be_pasted(name):
    catalogue = cpsparql.connect(shared(f"data/{name}/graph.nt.gz"))
    ranking = catalogue.rank(cpsparql.parse(str(catalogue.suggest(limit=150))))
    assert len(ranking) == 10 and ranking.notes == []


def test_awkward_names_and_labels_can_be_pasted():
    facts = r"""ex:a ex:prefer ex:v ; ex:2nd "x\ny" ; <http://other.org/prefer> dbr:A\,b\. ; ex:node [] .
    ex:b ex:prefer ex:v ; ex:2nd "x\ny" ; <http://other.org/prefer> dbr:A\,b\. . ex:v rdfs:label "v\nlet z = a" ."""
    catalogue = cpsparql.connect(store_of(facts))
    theory = cpsparql.parse(str(catalogue.suggest()))
    assert {v.name for v in theory.variables} == {"prefer_2", "prefer_3", "p_2nd", "node", "label"}
    assert catalogue.rank(theory).notes == []


def test_check_counts_each_value_on_every_source(connect_to):
    catalogue = connect_to('ex:a ex:p ex:x, ex:y ; ex:n 1 . ex:b ex:p ex:z ; ex:n 2, "s" . ex:c ex:n "s" ; ex:h 1 .')
    theory = cpsparql.parse(
        EX + "let p = ex:p let n = ex:n let h = has ex:h\n"
        "given h = yes prefer p: ex:x > ex:y > ex:zz > missing prefer n: lowest"
    )
    report = catalogue.check(theory, closed=True)
    assert "`h` is in a condition and has no preference" in report
    assert re.sub(r"\s+", " ", report.partition("Matches")[2]).strip() == (
        "3 items meet the requirements the closed reading keeps 1 of them "
        "p 1 ex:x 1 ex:y 0 ex:zz 1 missing 1 other n 2 a number or a date (2 values) 1 other h 1 yes 2 no "
        "Unmatched no item has p = ex:zz; the nearest value is ex:z"
    )


def test_the_spellings_of_a_number_count_as_one_value_on_every_source(connect_to):
    catalogue = connect_to(
        'ex:a ex:n 300, 300.0, 7 . ex:b ex:n 300.0, 7 . ex:c ex:n "300"^^xsd:positiveInteger . ex:d ex:n 3e2, 7 .'
    )
    assert [(float(v.label), v.items) for v in catalogue.suggest()[0].values] == [(300, 4), (7, 3)]
    assert [v.items for v in catalogue.suggest(find="300")[0].values] == [4]
