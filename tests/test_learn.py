"""Theories learned from ratings."""

import random

import numpy as np
import pandas as pd
import pytest

import cpsparql
from cpsparql import recommend
from cpsparql.recommend.features import FeatureChoice, read_features
from cpsparql.recommend.learning.attributes import Attributes
from cpsparql.recommend.learning.changes import change
from cpsparql.recommend.learning.cost import Targets, room_for, saving
from cpsparql.recommend.learning.drafting import Draft
from cpsparql.recommend.learning.evidence import Evidence, Tally
from cpsparql.recommend.learning.sketch import VARIABLE, VARIABLES, Reading, read
from cpsparql.theory.bitsets import bits
from tests.generate import EX, catalogue
from tests.pupils import Pupil
from tests.support import EXAMPLES, cli, store_of

BOOKS = EXAMPLES / "books.ttl"


def scores_by(theory, source):
    return {row.item: row.score for row in source.rank(theory, None)}


def frame(rows):
    return pd.DataFrame(rows, columns=["user", "item", "rating"][: len(rows[0])])


def shelf(count=120, seed=0):
    """Items with a genre, a colour, a page count, a year and perhaps a sequel."""
    rng = random.Random(seed)
    items = {
        f"{EX}i{n}": (rng.randrange(4), rng.randrange(3), rng.randrange(80, 900), rng.randrange(1900, 2020), n % 2)
        for n in range(count)
    }
    turtle = "\n".join(
        f'<{iri}> a ex:Book ; ex:genre ex:g{genre} ; ex:colour "c{colour}"@en ; ex:pages {pages} ; '
        f'ex:out "{year}-03-01"^^xsd:date {f"; ex:sequel <{iri}_2>" * sequel} .'
        for iri, (genre, colour, pages, year, sequel) in items.items()
    )
    return items, cpsparql.connect(store_of(turtle))


def learned_from(rating, seed=0):
    items, source = shelf(seed=seed)
    ratings = frame([("u", iri, rating(*facts)) for iri, facts in items.items()])
    return recommend.learner(ratings, source).learn("u"), items, source


@pytest.mark.parametrize(("wrong", "least"), [(0, 0.95), (0.1, 0.85)])
def test_a_random_theory_is_found_again(wrong, least):
    shares = []
    for seed in range(12):
        pupil = Pupil(seed, wrong=wrong, unseen=60)
        source = cpsparql.connect(store_of(pupil.turtle))
        learned = recommend.learner(pupil.ratings, source).learn("u")
        assert learned.basis == "own ratings"
        shares.append(pupil.share_right(scores_by(learned.theory, source)))
    assert np.mean(shares) >= least


@pytest.mark.parametrize("seed", range(12))
def test_any_sketch_is_a_theory_with_the_scores_that_the_search_sees(seed):
    """On values that are absent, several, ill-typed, numbers and texts. The search may miss an item's best outcome."""
    data, turtle = catalogue(seed, 60)
    source = cpsparql.connect(store_of(turtle))
    ratings = np.random.default_rng(seed).integers(0, 5, len(data)).astype(float)
    features = read_features(source.source, list(data), FeatureChoice())
    candidates = Attributes(features).candidates(np.arange(len(data)), Targets.given(ratings))
    sketch, reading, refused = np.zeros(VARIABLES, VARIABLE), Reading.of(len(data)), 0
    scope = cpsparql.parse(f"rank ?item where {{ ?item a <{EX}Item> }} then by highest a").requirements
    for step in range(1, 1201):
        change(trial := sketch.copy(), candidates.facts, candidates.proposals)
        valid = read(trial, candidates.facts, reading, 8)
        sketch, refused = trial if valid else sketch, refused + (not valid)
        names = map("x{}".format, range(VARIABLES))
        if step % 100 or not (draft := Draft(sketch, candidates, lambda _, names=names: next(names))).rows:
            continue
        theory = cpsparql.parse(Evidence(draft, ratings, "ratings", [Tally("", ratings * 0 + 1, ratings)]).text(scope))
        if any(each.steps and not each.grid for each in draft.attributes.values()):
            continue  # Its domain is that of all the items, which the search does not see.
        exact = np.array(list(map(scores_by(theory, source).get, data)))
        assert (draft.reading.scores <= exact).all()
        tested = {test.variable for statement in theory.statements for test in statement.condition}
        plain = np.ones(len(data), bool)
        for own in (draft.sketch[v] for v in draft.order if draft.names[v] in tested):
            plain &= candidates.facts.held[own["column"][list(bits(int(own["domain"]) & ~1))]].sum(axis=0) < 2
        assert (draft.reading.scores == exact)[plain].all()
    assert refused


@pytest.mark.parametrize("seed", range(10))
def test_the_saving_for_expected_ratings_follows_from_all_the_pairs(seed):
    rng = np.random.default_rng(seed)
    scores, ratings = rng.integers(0, 20, 50).astype(np.int32) ** 3, rng.normal(size=50)
    targets = Targets.expected(ratings + scores / 2_000, rng.random(50), 100)
    places = (np.sign(scores[:, None] - scores) / 2) @ targets.weights
    correlation = targets.gains @ places * 12**0.5
    assert saving(scores, 8_000, targets, room_for(50)) == pytest.approx(-50 * np.log(1 - correlation**2))


def test_it_finds_a_condition_and_which_variable_outweighs():
    learned, _, _ = learned_from(lambda genre, colour, *rest: 3 * (colour == 0) + ((genre == 0) != rest[2]))
    statements = {s.variable: s for s in learned.theory.statements}
    assert set(statements) - {"genre", "sequel"} == {"colour"} and not statements["colour"].condition
    assert any(s.condition for s in statements.values())
    assert "priority colour >" in str(learned) and "pages" not in str(learned)


def test_it_finds_importance_that_depends_on_a_condition():
    def rating(genre, colour, pages, year, sequel):
        return 4 * (colour == 0) + (2 * sequel + (genre < 2) if colour == 0 else sequel + 2 * (genre < 2))

    learned, items, source = learned_from(rating)
    scores = scores_by(learned.theory, source)
    assert all(scores[a] > scores[b] for a in items for b in items if rating(*items[a]) > rating(*items[b]))


@pytest.mark.parametrize(
    ("rating", "expected"),
    [
        (lambda genre, colour, pages, *_: pages // 200, "prefer pages: highest"),
        (lambda genre, colour, pages, year, _: -(year // 30), "prefer out: lowest"),
        (lambda genre, colour, pages, *_: -(abs(pages - 500) // 90), "prefer pages: around"),
        (lambda genre, colour, pages, *_: int(not 400 < pages < 560), "middling = "),
        (lambda *facts: facts[-1], "let sequel = has"),
    ],
)
def test_numbers_dates_and_presence(rating, expected):
    learned, _, _ = learned_from(rating)
    assert expected in str(learned)
    assert cpsparql.to_sparql(learned.theory).count("SELECT")


def test_numbers_that_span_many_powers_of_ten():
    rng = random.Random(0)
    takings = sorted({int(10 ** rng.uniform(2, 9)) for _ in range(100)})
    source = cpsparql.connect(store_of("".join(f"ex:i{n} ex:gross {x} ." for n, x in enumerate(takings))))
    learned = recommend.learner(frame([("u", f"{EX}i{n}", n // 20) for n in range(len(takings))]), source).learn("u")
    assert [row.item for row in source.rank(learned.theory, None)][::-1] == [f"{EX}i{n}" for n in range(len(takings))]
    assert "and ties 0." in learned.summary and ": 0 ratings" not in str(learned)


def test_the_evidence_is_true():
    learned, items, _ = learned_from(lambda genre, *_: 5 if genre == 1 else 2)
    liked = sum(facts[0] == 1 for facts in items.values())
    pairs = liked * (len(items) - liked)
    assert f"# It decides {pairs:,} pairs of ratings, {pairs:,} of them rightly.\nprefer genre:" in str(learned)
    assert f"g1>  # {liked} ratings, mean 5" in str(learned)
    assert f"# {len(items) - liked} ratings, mean 2" in str(learned)


def crowd(items, rng, rated=20):
    """Each of 60 users rates one genre 5, and the others 1 or 2."""
    return [
        (f"u{user}", iri, 5 if items[iri][0] == user % 4 else rng.randint(1, 2))
        for user in range(60)
        for iri in rng.sample(sorted(items), rated)
    ]


@pytest.mark.parametrize("graded", [True, False])
def test_with_few_ratings_it_leans_on_similar_users(graded):
    items, source = shelf()
    rows = crowd(items, random.Random(0)) + [("new", iri, 5) for iri in [i for i in items if items[i][0] == 2][:2]]
    rows = rows if graded else [row[:2] for row in rows if row[2] == 5]
    learned = recommend.learner(frame(rows), source).learn("new")
    assert learned.basis == "similar users" and "leans on similar users" in str(learned).replace("\n# ", " ")
    assert {items[row.item][0] for row in source.rank(learned.theory)} == {2}


def test_likes_alone_are_set_against_unrated_items():
    items, source = shelf()
    rows = [("u", iri) for iri, facts in items.items() if facts[0] == 3]
    learned = recommend.learner(frame(rows), source).learn("u")
    assert learned.basis == "own ratings"
    assert {items[row.item][0] for row in source.rank(learned.theory, len(rows))} == {3}


@pytest.mark.parametrize("rating", [lambda rng: rng.randint(1, 5), lambda rng: 3, lambda rng: 0])
@pytest.mark.parametrize("others", [False, True])
def test_no_signal_invents_nothing(rating, others):
    (items, source), rng = shelf(), random.Random(1)
    rows = [("u", iri, rating(rng)) for iri in sorted(items)[:80]] + crowd(items, rng) * others
    learned = recommend.learner(frame(rows), source).learn("u")
    assert learned.basis == "no signal" and str(learned).startswith("# No signal") and "prefer " not in str(learned)
    assert cpsparql.check(learned.theory).startswith("Accepted")
    assert set(scores_by(learned.theory, source).values()) == {0}


def test_a_crowd_that_rates_at_random_lends_nothing():
    (items, source), rng = shelf(), random.Random(2)
    learner = recommend.learner(frame([(u, i, rng.randint(1, 5)) for u, i, _ in crowd(items, rng, 8)]), source)
    assert sum(learner.learn(user).basis != "no signal" for user in learner.users) <= 2


def test_every_source_gives_the_same_theory(connect_to):
    given = EXAMPLES / "giorgio.csv"
    assert recommend.learner(given, connect_to(BOOKS)).learn("giorgio") == recommend.learner(given, BOOKS).learn(
        "giorgio"
    )


def test_the_scope_is_the_smallest_class():
    items, source = shelf()
    source.source.store.update(
        f"INSERT {{ ?s a <{EX}Any> }} WHERE {{ {{ ?s ?p ?o }} UNION {{ ?x ?p ?s FILTER(isIRI(?s)) }} }}"
    )
    narrow = "<http://dbpedia.org/class/yago/Rated>"
    source.source.store.update(f"INSERT DATA {{ {' '.join(f'<{iri}> a {narrow} .' for iri in list(items)[:60])} }}")
    ratings = frame([("u", iri, facts[0]) for iri, facts in items.items()][:60])
    for features in (None, [f"<{EX}genre>"]):
        assert f"?item a <{EX}Book>" in str(recommend.learner(ratings, source, features=features).learn("u"))


def test_names_from_the_data_stay_text():
    labels = 'ex:prefer rdfs:label "prefer" . ex:Q1 rdfs:label "two\\nlines # \\u001b[31m" .'
    facts = "".join(f'ex:i{n} ex:prefer ex:Q{n % 2} ; ex:given "a \\"{n % 3}\\", }}\\n" .' for n in range(60))
    rows = [("me\x1b", f"{EX}i{n}", 3 * (n % 2) + n % 3) for n in range(60)]
    learned = recommend.learner(frame(rows), store_of(labels + facts)).learn("me\x1b")
    assert "\x1b" not in str(learned) and len(learned.theory.variables) == 2


def test_the_command(tmp_path):
    arguments = "learn", EXAMPLES / "ratings.csv", "--data", BOOKS, "--user"
    done = cli(*arguments, "ada", "-o", tmp_path / "ada.prefs")
    assert (done.exit_code, done.stdout) == (0, "") and "leans on similar users" in done.stderr
    assert cli("check", tmp_path / "ada.prefs").exit_code == 0
    assert cli(*arguments, "ada").stdout == (tmp_path / "ada.prefs").read_text()
    assert (done := cli(*arguments, "adda")).exit_code == 2 and "did you mean `ada`" in done.stderr
    assert "needs the source" in cli("learn", EXAMPLES / "ratings.csv", "--user", "ada").stderr
    french = "?item dbo:country dbr:France"
    assert f"rank ?item where {{ {french} }}" in cli(*arguments, "ada", "--where", french).stdout
    assert (done := cli(*arguments, "ada", "-o", tmp_path / "a.ttl")).exit_code == 2 and "as .prefs" in done.stderr
