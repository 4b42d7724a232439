"""Which spellings in the data match which values, on every source."""

import pytest

import cpsparql
from tests.support import EX, pairs, run_query

UNIT = "<http://dbpedia.org/datatype/usDollar>"
DATA = {
    "int": "300",
    "positive": '"300"^^xsd:positiveInteger',
    "decimal": "300.0",
    "double": "3e2",
    "unit": f'"3.0E2"^^{UNIT}',
    "badUnit": f'"lots"^^{UNIT}',
    "text300": '"300"',
    "tenth": "0.1",
    "tenthFloat": '"0.1"^^xsd:float',
    "tenthDouble": "1e-1",
    "threeTenths": '"0.3"^^xsd:double',
    "negative": "-2.5",
    "huge": "9007199254740993",
    "nan": '"NaN"^^xsd:double',
    "one": "1",
    "true": "true",
    "false": "false",
    "year": '"1995"^^xsd:gYear',
    "stamp": '"1995-01-01T00:00:00+02:00"^^xsd:gYear',
    "month": '"1995-06"^^xsd:gYearMonth',
    "date": '"1995-06-03"^^xsd:date',
    "noon": '"1995-06-03T12:00:00Z"^^xsd:dateTime',
    "noonAbroad": '"1995-06-03T17:30:00+05:30"^^xsd:dateTime',
    "eve": '"1995-12-31T23:00:00-05:00"^^xsd:dateTime',
    "leap": '"1996-02-29"^^xsd:date',
    "before": '"1994"^^xsd:gYear',
    "badDate": '"soon"^^xsd:date',
    "plain": '"Paris"',
    "typed": '"Paris"^^xsd:string',
    "english": '"Paris"@en',
    "british": '"Paris"@en-GB',
    "lower": '"paris"',
    "accent": '"Côte d\'Ivoire 日本"@fr',
    "tricky": r'"a\"b\\c\n} # \\u0022 ?x"',
    "custom": '"Paris"^^ex:code',
    "iri": "ex:Paris",
    "longerIri": "ex:Paris_Texas",
    "blank": "[]",
}
NUMBERS = "int positive decimal double unit"
IN_1995 = "year stamp month date noon noonAbroad eve"
CASES = {
    "300": NUMBERS,
    '"300.00"^^xsd:decimal': NUMBERS,
    "0.1": "tenth tenthFloat tenthDouble",
    "1": "one",
    "9007199254740993": "huge",
    "9007199254740992": "",
    "true": "true",
    "false": "false",
    '"300"': "text300",
    '"Paris"': "plain typed english british",
    '"Paris"@EN': "english",
    '"Paris"^^ex:code': "custom",
    '"Côte d\'Ivoire 日本"': "accent",
    DATA["tricky"]: "tricky",
    "ex:Paris": "iri",
    '"1995"^^xsd:gYear': IN_1995,
    "1995-06-03": "date noon noonAbroad",
    '"1995-01-01"^^xsd:date': "year stamp",
    "1995-06-03T12:00:00Z": "noon noonAbroad",
    "1996-01-01T04:00:00Z": "eve",
    "1995..1995": IN_1995,
    "..0.1": "tenth tenthFloat tenthDouble negative",
    "0.1..1": "tenth tenthFloat tenthDouble threeTenths one",
    "1996..": "leap huge",
    "1995-06-02..1996-02-29": "date noon noonAbroad eve leap",
    "..1995-05-31": "year stamp before",
    "ex:Paris | ex:Paris_Texas | 1": "iri longerIri one",
}
TURTLE = "".join(f"ex:{name} ex:p {value} .\n" for name, value in DATA.items())


def names(rows):
    return [item.rpartition("/")[2] for item, _ in rows]


@pytest.fixture(scope="module")
def catalogue(connect_to):
    return connect_to(TURTLE)


@pytest.mark.parametrize("value", CASES)
def test_a_value_matches_its_spellings(catalogue, value):
    theory = cpsparql.parse(f"{EX} let v = ex:p with it = {value} prefer v: it > others")
    ranking = pairs(catalogue.rank(theory, None))
    assert set(names(row for row in ranking if row[1])) == set(CASES[value].split())
    assert run_query(catalogue, cpsparql.to_sparql(theory, None)) == ranking


@pytest.mark.parametrize(
    ("domain", "order", "expected"),
    [
        ("in 0..0.5 step 0.1", "around 0.3", "threeTenths"),
        ("in 0..0.5 step 0.1", "around 0.1", "tenth tenthFloat tenthDouble"),
        ("in 1990..2000 step 1", "around 1995", IN_1995),
        ("in 1995-01-01..1996-12-31 step 1", "around 1995-06-03", "date noon noonAbroad"),
        ("in 1995-01-01..1996-12-31 step 1", "highest", "leap"),
        ("", "around 1995", IN_1995),
        ("", "around 1995-06-04", "date noon noonAbroad"),
        ("", "around 299", NUMBERS),
        ("", "lowest", "negative"),
    ],
)
def test_the_first_by_an_order(catalogue, domain, order, expected):
    theory = cpsparql.parse(f"{EX} let v = ex:p {domain} prefer v: {order}")
    ranking = pairs(catalogue.rank(theory, None))
    assert set(names(row for row in ranking if row[1] == ranking[0][1])) == set(expected.split())
    if domain:
        assert run_query(catalogue, cpsparql.to_sparql(theory, None)) == ranking


def test_numbers_and_dates_share_one_line_and_the_rest_come_last(catalogue):
    ranking = pairs(catalogue.rank(cpsparql.parse(f"{EX} let v = ex:p prefer v: highest"), None))
    tiers = ["huge", "leap", "eve", "noon noonAbroad", "date", "month", "stamp year", "before"]
    tiers += ["decimal double int positive unit", "one", "threeTenths", "tenth tenthDouble tenthFloat", "negative"]
    expected = [(name, len(tiers) - n) for n, tier in enumerate(tiers) for name in tier.split()]
    expected += [(name, 0) for name in sorted(set(DATA) - set(dict(expected)))]
    assert list(zip(names(ranking), dict(ranking).values(), strict=True)) == expected
    by_ties = cpsparql.parse(f"{EX} then by highest ex:p")
    assert names(pairs(catalogue.rank(by_ties, None))) == names(ranking)
    assert names(pairs(catalogue.rank(by_ties, 100))) == names(ranking)
    assert names(run_query(catalogue, cpsparql.to_sparql(by_ties, None))) == names(ranking)


def test_a_float_ties_with_the_decimal_that_it_spells(connect_to):
    numbers = [
        "-7.3",
        "0.0000012",
        "0.00012345",
        "0.1",
        "7.3",
        "10.000001",
        "99.99",
        "1234.567",
        "999999.94",
        "16777216",
    ]
    data = "\n".join(
        f'ex:n{k}a ex:p {n} . ex:n{k}b ex:p "{n}"^^xsd:float . ex:n{k}c ex:p {n} .' for k, n in enumerate(numbers)
    )
    query = cpsparql.to_sparql(cpsparql.parse(f"{EX} then by lowest ex:p"), None)
    assert names(run_query(connect_to(data), query)) == [f"n{k}{end}" for k in range(len(numbers)) for end in "abc"]
