"""The page's API: changes to the text, what the form shows, and what it offers."""

import re

import pytest

import cpsparql
from tests import servers
from tests.support import EX, EXAMPLES, PREFIXES, shared

RICH = """\
# Above all
prefix ex: <http://example.org/>
rank ?book per ?author where {
  ?book dbo:author ?author  # who wrote it
}
let size   = dbo:numberOfPages with short = ..199, long = 400..   # ranges
let titled = has { ?book rdfs:label "#1" }
let year   = dbo:releaseDate in 1800..2030 step 1
let genre  = dbo:literaryGenre

prefer size: short  # for the train
  > "# no comment" > long  # at the end
given size not in {short, missing} prefer genre: {ex:a, <http://example.org/x#y>} > others prefer titled: yes > no
otherwise prefer genre: ex:b irrespective of titled
prefer year: between 1900 and 1950
priority {size, genre} > year
then by lowest dbo:author/rdfs:label  # last"""


def edit(served, text, *changes):
    answer = served.api("edit", text=text, changes=changes)
    assert answer.is_success, answer.text
    return answer.json()


def chain(variable, *values):
    return {"variable": variable, "chain": [[{"text": value}] for value in values]}


def test_a_sentence_changes_and_nothing_else_does(served):
    changed = edit(served, RICH, {"do": "put", "index": 0, "entry": chain("size", "long", "short")})["text"]
    old = 'prefer size: short  # for the train\n  > "# no comment" > long'
    assert changed == RICH.replace(old, "# for the train\nprefer size: long > short")


@pytest.mark.parametrize("text", [RICH, *(file.read_text() for file in sorted(EXAMPLES.rglob("*.prefs")))], ids=len)
def test_the_form_holds_all_that_a_sentence_says(served, text):
    form, changed = edit(served, text)["form"], text
    for kind in ("statements", "priorities", "tie_breaks"):
        for index, entry in enumerate(form[kind]):
            changed = edit(served, changed, {"do": "put", "index": index, "entry": entry})["text"]
    changed = edit(served, changed, {"do": "where", "pattern": form["where"]})["text"]
    assert cpsparql.parse(changed) == cpsparql.parse(text) and changed.count("# ") == text.count("# ")


def test_entries_come_and_go_in_their_sections(served):
    additions = [
        {"do": "put", "entry": {"path": "dbo:numberOfPages", "highest": True}},
        {"do": "put", "entry": chain("film", "yes", "no")},
        {"do": "define", "name": "film", "path": "dbo:filmVersion", "has": True},
        {"do": "require", "path": "a", "test": "is", "value": "dbo:Book"},
    ]
    rest = "\n\nlet film = has dbo:filmVersion\n\nprefer film: yes > no\n\nthen by highest dbo:numberOfPages\n"
    for changes in (additions, additions[::-1]):
        assert edit(served, "", *changes)["text"] == "rank ?item where { ?item a dbo:Book }" + rest
    grown = edit(served, RICH, *additions[:3])["text"]
    assert grown.endswith("# last\nthen by highest dbo:numberOfPages\n")
    removals = [
        {"do": "remove", "kind": kind, "index": n} for kind, n in (("tie_break", 1), ("statement", 5), ("variable", 4))
    ]
    assert edit(served, grown, *removals)["text"] == RICH + "\n"
    sharing_a_line = edit(served, RICH, {"do": "remove", "kind": "statement", "index": 1})["text"]
    assert "# at the end\nprefer titled: yes > no\n" in sharing_a_line


def test_renaming_touches_only_the_variable(served):
    text = "let short = dbo:short with short = ..9 # short\nlet b = has a\ngiven short = short prefer b: yes > no\n"
    text += "prefer short: short irrespective of b priority short > b"
    assert edit(served, text, {"do": "rename", "name": "short", "to": "n"})["text"] == (
        "let n = dbo:short with short = ..9 # short\nlet b = has a\ngiven n = short prefer b: yes > no\n"
        "prefer n: short irrespective of b priority n > b"
    )


@pytest.mark.parametrize(
    "where", ["?x a dbo:Book", "?x a dbo:Book . # all", "?x a dbo:Book # all", "SELECT ?x { ?x a dbo:Book }"]
)
def test_requirements_add_up(served, where):
    wanted = [("dbo:numberOfPages", "above", "400"), ("dbo:numberOfPages", "below", "410"), ("dbo:author", "has", None)]
    wanted += [
        ("dbo:releaseDate", "after", "2007"),
        ("dbo:releaseDate", "before", "2009"),
        ("dbo:country", "is", "dbr:France"),
    ]
    changes = [{"do": "require", "path": path, "test": test, "value": value} for path, test, value in wanted]
    text = edit(served, "rank ?x then by highest a", {"do": "where", "pattern": where}, *changes)["text"]
    assert [row["label"] for row in served.api("rank", text=text).json()["rows"]] == ["An Uncertain Place"]


@pytest.mark.parametrize(
    "change",
    [
        {"do": "put", "entry": chain("size: 1 prefer genre", "1")},
        {"do": "put", "entry": chain("size", "short prefer genre: 1")},
        {"do": "put", "entry": chain("size")},
        {"do": "put", "entry": chain("size", "short"), "index": -1},
        {"do": "put", "entry": {"variable": "year", "order": {"kind": "around", "low": "soon"}}},
        {"do": "put", "entry": {"tiers": [["size"], ["a b"]]}},
        {"do": "remove", "kind": "priority", "index": 1},
        {"do": "define", "name": "prefer", "path": "a"},
        {"do": "define", "name": "b", "path": ""},
        {"do": "rename", "name": "size", "to": "genre"},
        {"do": "where", "pattern": "?book a ?b } let c = { ?book a ?value"},
        {"do": "require", "path": "a", "test": "above", "value": '"many"'},
        {"do": "require", "path": "a", "test": "is"},
        {"do": "per", "groups": ["author where { ?a ?b ?c } #"]},
        {"do": "declare", "name": "nothing", "low": "1", "high": "2", "step": "1"},
    ],
    ids=str,
)
def test_a_change_cannot_say_more_than_it_names(served, change):
    assert served.api("edit", text=RICH, changes=[change]).status_code == 400


def test_problems_have_places(served):
    broken = edit(served, "# 😀\nprefer a b")
    assert broken["form"] is None and broken["problem"]["places"] == [
        {"name": "preferences", "start": 13, "end": 14, "line": 2, "column": 10}
    ]
    undefined = edit(served, "let a = has a prefer a: yes > no prefer b: 1")
    assert undefined["form"]["faulty"] == [1] and "no variable `b`" in undefined["problem"]["reason"]


def test_clashes_are_drawn(served):
    reading = edit(served, shared("cases/two-conditions.prefs").read_text())
    cycle = [(a["tail"], a["head"]) for a in reading["drawing"]["arrows"] if a["clashing"]]
    red = {n for n, node in enumerate(reading["drawing"]["nodes"]) if node["clashing"]}
    assert reading["problem"]["rejected"] and len(red) > 1 and {a for a, _ in cycle} == {b for _, b in cycle} == red
    reading = edit(
        served, "let b = has a let c = dbo:country prefer c: dbr:France > dbr:Italy prefer c: dbr:Italy > dbr:France"
    )
    assert [node["clashing"] for node in reading["drawing"]["nodes"]] == [False, True]
    assert {node["label"] for node in reading["circle"]["nodes"]} == {"France", "Italy"}


def test_exports_are_the_librarys(served):
    theory = cpsparql.load(EXAMPLES / "giorgio.prefs")
    for form in ("lite", "full", "query"):
        assert served.api("export", text=str(theory), form=form).json()["text"] == cpsparql.emit(theory, form)


def test_the_nearest_value_can_wait(served):
    text = "let c = dbo:country prefer c: dbr:Frnace"
    quick, whole = (served.api("rank", text=text, notes=notes).json() for notes in (False, True))
    assert quick["notes_left_out"] and quick["rows"] == whole["rows"]
    assert whole["notes"] == ["no item has c = dbr:Frnace; the nearest value is dbr:France"]


def test_rare_values_odd_items_and_groups(tmp_path):
    facts = "".join(f"ex:i{n} ex:tag ex:common, ex:t{n} .\n" for n in range(2500))
    facts += (
        'ex:t999 rdfs:label "Rarity" . [] ex:size 1 ; ex:in ex:g . [] ex:size 2 ; ex:in ex:g ; ex:name "a"@en, "a"@fr .'
    )
    (tmp_path / "data.ttl").write_text(EX + PREFIXES + facts)
    with servers.serving(tmp_path, "--data", tmp_path / "data.ttl") as server:
        every = server.api("values", text=EX, path="ex:tag").json()
        assert every["more"] and every["choices"][0] == {
            "text": "ex:common",
            "label": "common",
            "items": 2500,
            "path": "",
        }
        assert [
            each["text"] for each in server.api("values", text=EX, path="ex:tag", find="rar").json()["choices"]
        ] == ["ex:t999"]
        blank = EX + "rank ?item per ?g where { ?item ex:in ?g } let s = ex:size prefer s: highest"
        texts = (
            EX + 'rank ?item where { [] ex:name ?item } let en = has { FILTER(LANG(?item) = "en") } prefer en: yes > no'
        )
        for text, group in ((blank, "g: g"), (texts, "")):
            rows = server.api("rank", text=text).json()["rows"]
            assert [(row["group"], row["link"]) for row in rows] == [(group, None)] * 2
            assert server.api("explain", text=text, items=[row["item"] for row in rows]).json()["verdict"] == "entailed"


def test_per_changes_alone(served):
    assert served.api("edit", text=RICH, changes=[{"do": "where", "pattern": " "}]).status_code == 400
    plain = edit(served, RICH, {"do": "per", "groups": []})
    assert plain["text"] == RICH.replace(" per ?author", "") and plain["form"]["groupable"] == ["author"]
    grouped = edit(served, plain["text"], {"do": "per", "groups": ["author"]})
    assert grouped["text"] == RICH and grouped["form"]["groups"] == ["author"]


@pytest.mark.parametrize(
    ("text", "blank", "words"),
    [
        ("", True, "states no preference"),
        ("rank ?x where { ?x a dbo:Book } let c = dbo:country", True, "states no preference"),
        ("rank ?item where { ?book a dbo:Book }", False, "do not bind ?item"),
        ("rank ?item where { ?book a dbo:Book } let c = dbo:country", False, "do not bind ?item"),
        ("let c = { SERVICE <urn:x> { ?item a ?value } }", False, "SERVICE is refused"),
        ("let c = a let c = a", False, "defined twice"),
    ],
)
def test_a_fault_is_told_before_any_preference_is_stated(served, text, blank, words):
    reading = edit(served, text)
    assert reading["blank"] == blank and words in reading["problem"]["reason"]


def test_a_score_is_explained_without_a_preference(served):
    found = served.api("explain", text="rank ?item where { ?item a dbo:Book }", items=["Solaris"]).json()
    assert found["text"].startswith("Solaris has score 0, as has every item")


VALUES = """
ex:a ex:n 300, 300.0 . ex:b ex:n 300.0 . ex:c ex:n "300"^^xsd:positiveInteger . ex:d ex:n "300", 0.1 .
ex:e ex:n "300"^^<http://dbpedia.org/datatype/usDollar> . ex:f ex:n "0.1"^^xsd:float, "1"^^xsd:boolean .
ex:g ex:n "300"@en, true, 9007199254740993 . ex:h ex:n 9007199254740992 .
ex:a ex:d "-0500"^^xsd:gYear . ex:b ex:d "1995-06-30"^^xsd:date . ex:c ex:d "1995-06-30T10:00:00Z"^^xsd:dateTime .
ex:d ex:d "1995"^^xsd:gYear . ex:e ex:d "1995-06-30" . ex:f ex:d "1995-6-3"^^xsd:date . ex:g ex:d "12000"^^xsd:gYear .
ex:a ex:pages 120 ; ex:rating 7.25 ; ex:cost 5 ; ex:year "1990"^^xsd:gYear ; ex:day "1990-01-31"^^xsd:date .
ex:b ex:pages 455 ; ex:rating -1.5 ; ex:cost 2e9 ; ex:year "2001"^^xsd:gYear ; ex:day "1991-03-01"^^xsd:date .
ex:c ex:pages "many" . ex:a ex:P136 ex:Q1 . ex:Q1 rdfs:label "drama, of many pages" .
"""


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """Also serves two files that link to each other by relative IRIs."""
    folder = tmp_path_factory.mktemp("odd")
    (folder / "more").mkdir()
    (folder / "data.ttl").write_text(EX + PREFIXES + VALUES + "<#it> ex:link <more/é.ttl#that>, <file:///kept> .")
    (folder / "more/é.ttl").write_text(EX + "<é.ttl#that> ex:back <../data.ttl#it> .")
    with servers.serving(folder, "--data", folder / "data.ttl", "--data", folder / "more/é.ttl") as server:
        yield server


def kept(server, path, test, value):
    text = edit(server, EX, {"do": "require", "path": path, "test": test, "value": value})["text"]
    return "".join(row["label"] for row in server.api("rank", text=text).json()["rows"])


@pytest.mark.parametrize(
    ("path", "value", "items"),
    [
        ("ex:n", "300", "abce"),
        ("ex:n", '"300"', "dg"),
        ("ex:n", "0.1", "df"),
        ("ex:n", "true", "fg"),
        ("ex:n", "9007199254740993", "g"),
        ("ex:d", "1995-06-30", "bc"),
        ("ex:d", "1995-06-03", "f"),
        ("ex:d", "1995-01-01", "d"),
        ("ex:d", '"1995-06"^^xsd:gYearMonth', "bcf"),
        ("ex:d", '"1995"^^xsd:gYear', "bcdf"),
        ("ex:d", '"-0500"^^xsd:gYear', "a"),
    ],
)
def test_a_requirement_matches_as_a_statement_does(odd, path, value, items):
    rows = odd.api("rank", text=f"{EX} let v = has {path} {value} prefer v: yes > no").json()["rows"]
    assert kept(odd, path, "is", value) == "".join(row["label"] for row in rows if row["score"] == "1") == items


def test_years_have_any_sign_and_length(odd):
    assert (kept(odd, "ex:d", "before", "-200"), kept(odd, "ex:d", "after", "2000")) == ("a", "g")


def test_a_number_is_offered_once_with_all_its_items(odd):
    choices = odd.api("values", text=EX, path="ex:n").json()["choices"]
    assert [each["items"] for each in choices if each["label"] == "300"] == [4, 1, 1]  # The others are texts.


def test_a_property_is_also_found_by_its_values(odd):
    choices = odd.api("properties", text=EX, find="PAGES").json()["choices"]
    assert [each["text"] for each in choices] == ["ex:pages", "ex:P136", "rdfs:label"]


@pytest.mark.parametrize(
    ("name", "order", "domain"),
    [
        ("pages", "lowest", "120..455 step 1"),
        ("rating", "highest", "-1.5..7.25 step 0.01"),
        ("cost", "around 7", "0..2000000000 step 1000000"),
        ("year", "highest", "1990..2001 step 1"),
        ("year", "around 1992-05-05", '"1990-01-01"^^xsd:date.."2001-01-01"^^xsd:date step 2'),
        ("day", "around 1991", '"1990-01-31"^^xsd:date.."1991-03-01"^^xsd:date step 1'),
    ],
)
def test_a_proposed_domain_gives_a_query_that_ranks_alike(odd, name, order, domain):
    text = f"{EX}let v = ex:{name}\nprefer v: {order}"
    (proposed,) = odd.api("domains", text=text).json()["domains"]
    declared = edit(odd, text, proposed["change"])["text"]
    assert declared == text.replace(f"ex:{name}", f"ex:{name} in {domain}") and proposed["definition"] in declared
    assert odd.api("domains", text=declared).json()["domains"] == []
    rows = odd.ask(odd.api("export", text=declared, form="query").json()["text"]).json()["results"]["bindings"]
    assert [row["item"]["value"] for row in rows] == [row["link"] for row in odd.api("rank", text=text).json()["rows"]]


def test_no_domain_is_made_up(odd):
    assert "has no range" in odd.api("domains", text=EX + "let v = ex:P136 prefer v: highest").json()["reason"]


def test_relative_iris_show_no_folder(odd):
    linked = odd.ask(EX + "SELECT ?s ?o { ?s ex:link ?o . ?o ex:back ?s }", "text/csv").text.split()[1]
    assert re.fullmatch("file:///((?:_/)+)data.ttl#it,file:///\\1more/é.ttl#that", linked)
    assert odd.ask(EX + "ASK { ?s ex:link <file:///kept> }").json()["boolean"]
