"""Seeded theories and catalogues, as text for the product and as data for the oracle."""

import random
from fractions import Fraction
from math import prod

from tests.oracle import Oracle, Statement, Theory, Variable

EX = "http://example.org/"
HEADER = f"prefix ex: <{EX}>\nrank ?item where {{ ?item a ex:Item }}"
PROPERTIES = 6
BROADER = {"v1": "v0", "v3": "v1", "v4": "v2"}
NAMES = ["a", "B", "é", "Z_(x)", "ž", "a/b", "a-b", "日", "%C3%A9", "𝔸", "a,b"]
UNIT = "<http://dbpedia.org/datatype/minute>"


def _decimal(x):
    return str(float(x))


def _number(rng):
    """A data value, and one of the ways in which data spells it."""
    x = Fraction(rng.randint(0, 12), rng.choice([1, 1, 1, 2]))
    spellings = [_decimal(x), _decimal(x) + "e0", f'"{_decimal(x)}"^^{UNIT}', f'"{_decimal(x)}"^^xsd:float']
    if x.denominator == 1:
        spellings += [str(x)] * 3 + [f'"{x}"^^xsd:nonNegativeInteger']
    junk = [(("text", "7"), '"7"'), (("text", "long"), '"long"@en'), (("iri", "v0"), "ex:v0")]
    return rng.choice(junk) if rng.random() < 0.1 else (("number", x), rng.choice(spellings))


def _year(rng):
    year = rng.randint(1990, 1999)
    spellings = [f'"{year}"^^xsd:gYear', f'"{year}-01-01T00:00:00+02:00"^^xsd:gYear']
    return (("text", "soon"), '"soon"') if rng.random() < 0.1 else (("year", year), rng.choice(spellings))


def _iri(rng):
    name = f"v{rng.randrange(6)}"
    return ("iri", name), f"ex:{name}"


def _text(rng):
    text = rng.choice(["red", "Red", "grün", 'say "hi"', "7"])
    suffix = rng.choice(["", "@en", "@de", "^^xsd:string"])
    return ("text", text), '"' + text.replace('"', '\\"') + '"' + suffix


MAKERS = {f"p{n}": _iri for n in range(PROPERTIES)} | {"n0": _number, "n1": _number, "year": _year, "word": _text}


def catalogue(seed, size=40):
    """The items' data by IRI, and Turtle. Values are absent, unlisted and several; one subject is no item."""
    rng = random.Random(seed)
    lines = [f"@prefix ex: <{EX}> .", "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."]
    lines += [f"ex:{narrow} ex:broader ex:{broad} ." for narrow, broad in BROADER.items()]
    lines.append("ex:stranger ex:p0 ex:v0, ex:v1 ; ex:p1 ex:v2 ; ex:n0 99 ; ex:year 1 .")
    items = {}
    for number in range(size):
        iri = f"{EX}item/{rng.choice(NAMES)}{number}"
        item = items[iri] = {"groups": rng.sample(["g0", "g1", "gé"], rng.choice([1, 1, 2]))}
        lines += [f"<{iri}> a ex:Item .", *(f"<{iri}> ex:group ex:{group} ." for group in item["groups"])]
        for name, make in MAKERS.items():
            values = [make(rng) for _ in range(rng.choice([0, 1, 1, 1, 2, 3]))]
            item[name] = [value for value, _ in values]
            lines += [f"<{iri}> ex:{name} {spelled} ." for _, spelled in values]
    return items, "\n".join(lines) + "\n"


def _reader(name):
    return lambda item: item[name]


def _with_broader(name):
    def read(item):
        values = list(item[name])
        for _, value in values:
            values += [("iri", BROADER[value])] if value in BROADER else []
        return values

    return read


def _is(*wanted):
    return lambda value: value in wanted


def _within(low, high):
    return lambda value: value[0] in ("number", "year") and low <= value[1] <= high


def _variable(rng, name, extended, declared):
    p, n = f"p{rng.randrange(PROPERTIES)}", rng.choice(["n0", "n1"])
    iris = {f"ex:v{k}": _is(("iri", f"v{k}")) for k in rng.sample(range(5), rng.randint(2, 4))}
    first = next(iter(iris))
    numbers = {spelled: _is(("number", Fraction(spelled))) for spelled in ("3", "2.5", "7.0")}
    texts = {'"red"': _is(("text", "red")), '"grün"': _is(("text", "grün")), "'say \"hi\"'": _is(("text", 'say "hi"'))}
    options = [Variable(name, f"ex:{p}", _reader(p), iris)] * 3 + [
        Variable(name, f"ex:{p} in {{{first}}}", _reader(p), iris, (first,)),
        Variable(name, f"ex:{p}/ex:broader*", _with_broader(p), iris),
        Variable(name, f"ex:{p}|ex:p0", lambda item: item[p] + item["p0"], iris),
        Variable(name, f"ex:{n}", _reader(n), numbers),
        Variable(name, "ex:word", _reader("word"), texts),
        Variable(name, f"has ex:{p}", _reader(p), {"yes": bool}, kind="has"),
        Variable(name, f"has ex:{p}", _reader(p), {"yes": bool}, kind="has"),
        Variable(name, f"has ex:{p} {first}", _reader(p), {"yes": iris[first]}, kind="has"),
    ]
    if not extended:
        return rng.choice(options)
    ranges = {"low": _within(-1e9, 3), "mid": _within(Fraction(5, 2), 6), "high": _within(8, 1e9)}
    eras = {"old": _within(-1e9, 1993), "new": _within(1996, 1998)}
    sets = {"dark": _is(("iri", "v0"), ("iri", "v1")), "light": _is(("iri", "v1"), ("iri", "v4"))}
    grid = rng.choice([(0, 6, 2), (1, 4, Fraction(3, 2)), (2, 5, 1)])
    domain = f"in {grid[0]}..{grid[1]} step {_decimal(grid[2])}"
    options += [
        Variable(name, f"ex:{n} with low = ..3, mid = 2.5..6, high = 8..", _reader(n), ranges, tuple(ranges)),
        Variable(name, "ex:year with old = ..1993, new = 1996..1998", _reader("year"), eras, tuple(eras)),
        Variable(name, f"ex:{p} with dark = ex:v0 | ex:v1, light = ex:v1 | ex:v4", _reader(p), sets, tuple(sets)),
        Variable(name, f"{{ ?item ex:{p} ?x . BIND(?x AS ?value) }}", _reader(p), iris),
        Variable(
            name,
            f"has {{ ?item ex:{p} ?x FILTER(?x != {first}) }}",
            _reader(p),
            {"yes": lambda v: not iris[first](v)},
            kind="has",
        ),
        Variable(name, f"ex:{n} {domain}", _reader(n), kind="ordered", grid=grid),
        Variable(name, f"{{ ?item ex:{n} ?value }} {domain}", _reader(n), kind="ordered", grid=grid),
        Variable(name, "ex:year in 1992..1997 step 2", _reader("year"), kind="ordered", grid=(1992, 1997, 2)),
    ]
    if not declared:
        options += [Variable(name, f"ex:{each}", _reader(each), kind="ordered") for each in (n, n, "year")]
    return rng.choice(options)


def _values(variable, extended):
    return ["yes", "no"] if variable.kind == "has" else [*variable.tests, *["missing"] * extended]


def _statement(rng, variable, before, after, extended):
    statement = Statement(variable.name)
    if variable.kind == "ordered":
        low = rng.randint(1993, 1996) if "year" in variable.definition else Fraction(rng.randint(4, 10), 2)
        orders = [("highest",), ("lowest",), ("between", low, low), ("between", low - 1, low + 1)]
        statement.order = rng.choice(orders)
    else:
        values = _values(variable, extended and rng.random() < 0.3)
        values = rng.sample(values, rng.randint(2, len(values)))
        if rng.random() < 0.3 and variable.kind != "has":
            values.insert(rng.randint(0, len(values)), "others")
        statement.chain = [[values[0]], [values[1]]]
        for value in values[2:]:
            statement.chain += [[]] if rng.random() < 0.7 else []
            statement.chain[-1].append(value)
    testable = [other for other in before if other.kind != "ordered"]
    for other in rng.sample(testable, min(len(testable), rng.choice([0, 1, 1, 2]))):
        values, form = _values(other, extended and rng.random() < 0.2), rng.random()
        statement.condition.append((other.name, rng.sample(values, 1 + (form > 0.8)), form < 0.2))
    if extended and not statement.condition:
        statement.otherwise = rng.random() < 0.5
    free = [other.name for other in after if other.name not in [name for name, _, _ in statement.condition]]
    if rng.random() < 0.5:
        statement.irrespective = "all" if rng.random() < 0.15 else rng.sample(free, min(len(free), rng.randint(1, 2)))
    return statement


def theory(rng, extended=False, declared=False, most=5):
    """Any theory, cuc-acyclic or not. With `declared`, ordered variables have domains."""
    variables = [_variable(rng, f"x{n}", extended, declared) for n in range(rng.randint(2, most))]
    statements = []
    for variable in [v for v in variables if v.kind == "ordered"] + rng.choices(
        variables, k=rng.randint(2, 2 * len(variables))
    ):
        place, others = variables.index(variable), [v for v in variables if v is not variable]
        before = others if rng.random() < 0.05 else variables[:place]
        after = others if rng.random() < 0.4 else variables[place + 1 :]
        statements.append(_statement(rng, variable, before, after, extended))
    result = Theory(variables, statements, header=HEADER)
    if extended and rng.random() < 0.3:
        result.priority = sorted(rng.sample([v.name for v in variables], 2))
    if extended and rng.random() < 0.4:
        result.then_by = [
            (rng.random() < 0.5, f"ex:{name}", _reader(name)) for name in rng.sample(["n0", "year"], rng.randint(1, 2))
        ]
    return result


def accepted(seed, items, extended=False, declared=False, most=5, outcomes=700):
    """The oracle of a cuc-acyclic theory, open or closed, grown from a random one by dropping statements."""
    rng = random.Random(seed)
    closed = rng.random() < 0.3
    while True:
        whole = theory(rng, extended, declared, most)
        candidates, whole.statements = whole.statements, []
        for statement in candidates:
            whole.statements.append(statement)
            oracle = Oracle(whole, items, closed)
            if prod(map(len, oracle.domains.values())) > outcomes or not Oracle(whole, items).cuc_acyclic():
                whole.statements.pop()
        oracle = Oracle(whole, items, closed)
        stated = all(oracle.on(v.name) for v in whole.variables if v.kind == "ordered")
        if whole.statements and stated and 0 < prod(map(len, oracle.domains.values())) <= outcomes:
            return oracle
