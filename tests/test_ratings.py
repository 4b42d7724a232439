"""Ratings, maps of items and features, as people have them."""

import gzip

import pandas as pd
import pytest
from scipy import sparse

import cpsparql
from cpsparql import recommend
from cpsparql.recommend import FeatureChoice
from cpsparql.recommend.dataset import default_threshold
from cpsparql.recommend.ratings import read_items, read_lists, read_ratings
from tests.support import DBR, EXAMPLES, cli

ROWS = [("1", "10", 4.5), ("1", "11", 2.0), ("2", "10", 5.0)]
GRAPH = """ex:a dct:subject dbc:X ; a dbo:Book ; dbo:author ex:w ; owl:sameAs ex:z ; rdfs:label "A" ; dbo:p [] .
ex:b dct:subject dbc:X, dbc:Y ; dbo:author ex:v . ex:w dbo:birthPlace dbr:Paris . ex:v dbo:birthPlace dbr:Paris ."""


def rows(given):
    ratings = read_ratings(given)
    return list(zip(ratings.user.cells(), ratings.item.cells(), ratings.value, strict=True))


def file(tmp_path, text):
    (tmp_path / "r.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / "r.csv"


@pytest.mark.parametrize(
    "text",
    [
        "1,10,4.5\n1,11,2\n2,10,5",
        "user,item,rating\n1,10,4.5\n1,11,2\n2,10,5\n\nTotal,31,11.5\n",
        "1::10::4.5::978300760\n1::11::2::978300761\n2::10::5::978300762\n",
        "user\titem\trating\r\n1\t10\t4.5\r\n1\t11\t2\r\n2\t10\t5\r\n",
        "\ufeffuserId,movieId,rating,timestamp\n1,10,4.5,1\n1,11,2.0,2\n2,10,5.0,3\n",
        "sep=;\nUser ID;Item ID;Rating\n1;10;4,5\n1;11;2\n2;10;5\n",
        "Ratings, as of May\n\nRATING,ITEM,USER\n4.5,10,1\n\n,,\n2,11,1\n5,10,2\n\n",
        'Our ratings,,,\n"user", "item", "rating",\n "1" ,10 , 4.5,\n1,11,2,\n2,10,5,\n',
        "1  10  4.5\n1 11 2\n 2 10 5\n",
        "who|what|how much\n1|10|4.5\n1|11|2\n2|10|5\n",
        ',user,item,rating,title\n0,1,10,4.5,A\n1,1,11,2,"B, b"\n2,2,10,5,A\n',
        "# exported, today\nuser,item,rating\r1,10,4.5\r1,11,2\r2,10,5",
        "# item user rating\n10 1 4.5\n11 1 2\n10 2 5\n",
        "#item\tuser\trating\n10\t1\t4.5\n11\t1\t2\n10\t2\t5\n",
        "#one, two, three, four\n1,10,4.5\n# Then, at last, in May, these:\n1,11,2\n2,10,5\n",
        "Exported,by,Ann\nrating,item,user\n4.5,10,1\nrating,item,user\n2,11,1\n5,10,2\n",
        "rating,item,user\n4.5,10,1,\n2,11,1,\n5,10,2,\n",
        "Book ratings\n1 10 4.5\n1 11 2\n2 10 5\n",
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    assert rows(file(tmp_path, text)) == ROWS


def test_gzip_data_frames_and_matrices(tmp_path):
    (tmp_path / "r.tsv.gz").write_bytes(gzip.compress(b"1\t10\t4.5\n1\t11\t2\n2\t10\t5\n"))
    frame = pd.DataFrame({"rating": [4.5, 2, 5], "item_id": [10.0, 11.0, 10.0], "user_id": [1, 1, 2]})
    matrix = sparse.csr_matrix(([4.5, 2, 5], ([1, 1, 2], [10, 11, 10])))
    assert rows(tmp_path / "r.tsv.gz") == rows(frame) == rows(pd.DataFrame(ROWS)) == rows(matrix) == ROWS


@pytest.mark.parametrize(
    ("text", "users"),
    [
        ("#1,a\n#2,b\n", ["#1", "#2"]),
        ("who,what\nann,dbr:X\n", ["ann"]),
        ("ann,Dune,yes\nbob,Book,like\n", ["ann", "bob"]),
        ("user,title\nann,Dune\n", ["ann"]),
        ("user,Dune\nuser,Emma\n", ["user", "user"]),
        ("user,item\nann,Dune\n# The end, at last\n", ["ann"]),
    ],
)
def test_likes_are_told_from_headers_and_comments(tmp_path, text, users):
    assert list(read_ratings(file(tmp_path, text)).user.cells()) == users


def test_ranks_are_never_taken_for_scores(tmp_path):
    ranked = read_lists(file(tmp_path, "user,item,rank\n1,b,2\n1,a,1\n"))
    assert (list(ranked.item.cells()), ranked.value) == (["a", "b"], None)
    assert read_lists(file(tmp_path, "1,a,2\n1,b,1\n")).value.tolist() == [2, 1]
    with pytest.raises(cpsparql.InputError, match="may be a rank or a score"):
        read_lists(file(tmp_path, "1,a,1\n1,b,2\n2,a,1\n"))


@pytest.mark.parametrize("iri", ["http://x/100%", "http://[x", "dbr:A> } #"])
def test_an_invalid_iri_costs_only_its_own_features(iri):
    model = recommend.train(pd.DataFrame([(1, iri), (1, "dbr:Dracula")]), EXAMPLES / "books.ttl", model="vsm")
    assert model.notes[1].startswith("1 of those items found") and model.notes[2] == f"no features for {iri}"


def test_a_dictionary_of_items_may_have_gaps():
    assert read_items({1: None, 2: "dbr:X"}) == {"1": "", "2": DBR + "X"}


def test_ids_stay_text_and_likes_need_no_rating(tmp_path):
    ratings = read_ratings(file(tmp_path, "NA,007\nnull,7\n"))
    assert (list(ratings.user.cells()), list(ratings.item.cells()), ratings.value) == (
        ["NA", "null"],
        ["007", "7"],
        None,
    )
    assert [row[2] for row in rows(file(tmp_path, "user,item,liked\na,b,Yes\na,c,FALSE\n"))] == [1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rows"),
        ("user,item,rating\n", "has no rows"),
        ("1\n2\n3\n", "no rows of two or more columns"),
        ("user,item,rating\n1,10,4\n\n1,11,good\n", "r.csv:4: the rating `good` is not a number"),
        ("user,item,rating\n1,10,4\n1,11,\n", "r.csv:3: the rating is missing"),
        ("user,item,rating\n1,10,4\n,11,3\n", "r.csv:3: the user is missing"),
        ("user;item;plays\n1;10;1,234\n", "`1,234` is not a number"),
        ("1,10,4\n1,11,3\n1,12,4,5\n", "r.csv:3: 4 columns, where the table has 3"),
        ('1,10,4\n1,"11,3\n', "never closed"),
        ("user,item,opinion\n1,10,4\n", "is `opinion` the rating"),
        ("user,item,rating,score\n1,10,4,3\n", "`rating` and `score` could each be the rating"),
        ("user item rating\n1 1 10 4\n2 1 11 3\n", "r.csv:1: 3 columns, where the table has 4"),
        ("1,10,978300760\n1,11,978300761\n", "r.csv:1: the rating `978300760` may be a time"),
        ("user;item;plays\n1;10;17\n1;11;1.234\n", "r.csv:3: the rating `1.234` may be a count"),
        ("1,10,1e20\n", "is too large"),
        ("1,10\n1,11,4\n2,10,3\n", "r.csv:1: 2 columns, where the table has 3"),
        ('3,c,1\n1,"a,4\n2,b",1\n4,c,1\n', "runs over several lines"),
        ('3\tc\t1\n1\t"a\t4\n2\tb"\t1\n', "r.csv:2: a cell takes in the rows below"),
        ("1,2,3,4,5\n", "has 5 columns"),
        ("1,10,4\n".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_an_ambiguous_or_broken_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(cpsparql.InputError, match=message):
        read_ratings(file(tmp_path, text))


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-02-01", "2024-01-13", "2024-01-02T09:00:00+02:00"],
        ["01/02/2024", "13/01/2024", "02/01/2024"],
        ["2/1/2024 0:00", "1/13/2024 0:00", "1/2/2024 7:00"],
        ["1 Feb 2024", "13 January 2024", "2024/01/02"],
        ["1706745600", "1705104000", "1704178800"],
    ],
)
def test_dates_as_people_spell_them(tmp_path, dates):
    times = read_ratings(file(tmp_path, "".join(f"1,{n},5,{date}\n" for n, date in enumerate(dates)))).times()
    assert (times // 86_400).tolist() == [19754, 19735, 19724]


def test_an_ambiguous_date_matters_only_where_time_does(tmp_path):
    path = file(tmp_path, "1,10,5,01/02/2024\n1,11,5,03/02/2024\n")
    assert recommend.train(path, model="popular").notes == ["2 ratings by 1 user of 2 items"]
    with pytest.raises(
        cpsparql.InputError, match=r"r\.csv:1: the time `01/02/2024` may have its day or its month first"
    ):
        recommend.evaluate(path, split="temporal")


def test_of_repeated_ratings_the_latest_counts(tmp_path):
    model = recommend.train(file(tmp_path, "1,10,5,200\n1,10,1,100\n2,11,1,5\n2,11,1,6\n"), model="popular")
    assert model.model.data.feedback.values.data.tolist() == [5, 1] and "2 repeated ratings" in model.notes[1]


@pytest.mark.parametrize(
    ("grades", "threshold"),
    [
        ([1], 1),
        ([0, 1], 1),
        ([-1, 1], 1),
        ([0], 1),
        ([1, 3, 5], 4),
        ([0, 2.5, 5], 4),
        ([1, 5, 10], 8),
        ([0, 3, 900], 3),
    ],
)
def test_the_default_threshold(grades, threshold):
    assert default_threshold(pd.Series(grades).to_numpy()) == threshold


@pytest.mark.parametrize(
    "text",
    [
        f"item\tiri\n1\t{DBR}Dune_(novel)\n2\t\n",
        f"1\tDune, a novel\t<{DBR}Dune_(novel)>\n2\tUnmapped\t\n",
        "1\tRe:Dune\tdbr:Dune_(novel)\n1\tDune\t\n2\tUnmapped\t\n",
        "DBpedia URI;Title;ID\ndbr:Dune_(novel);Dune;1\n;None;2\n",
    ],
)
def test_a_map_of_items(tmp_path, text):
    assert read_items(file(tmp_path, text)) == {"1": DBR + "Dune_(novel)", "2": ""}


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        (FeatureChoice(), ["a Book 0", "dbo:author v 12", "dbo:author w 0", "dct:subject X 012", "dct:subject Y 12"]),
        (FeatureChoice("categorical"), ["dct:subject X 012", "dct:subject Y 12"]),
        (FeatureChoice("ontological", min_items=3), ["dct:subject X 012"]),
        (FeatureChoice("factual", max_missing=50), ["dbo:author v 12"]),
        (FeatureChoice(paths=["dbo:author/dbo:birthPlace"]), ["dbo:author/dbo:birthPlace Paris 012"]),
        (FeatureChoice("factual", hops=2, min_items=2), ["dbo:author v 12", "dbo:author/dbo:birthPlace Paris 012"]),
    ],
)
def test_features_are_the_same_on_every_source(connect_to, choice, expected):
    """Items 1 and 2 share an IRI, and item 3 is not in the graph."""
    iris = {n: f"http://example.org/{name}" for n, name in enumerate("abbc")}
    model = recommend.train(
        pd.DataFrame({"user": 1, "item": range(4)}), connect_to(GRAPH), items=iris, model="popular", features=choice
    )
    features = model.model.data.features
    holders = ["".join(map(str, column.nonzero()[0])) for column in features.matrix.toarray().T]
    names = [value[:-1].replace(":", "/").rpartition("/")[2] for value in features.values]
    assert list(map(" ".join, zip(features.paths, names, holders, strict=True))) == expected
    found = set("".join(holders))
    assert model.notes[1].startswith(f"{len(found)} of those items found features")
    assert model.notes[2] == "no features for " + " and ".join(sorted(set("0123") - found))
    assert model.model.data.labels[0] == "A"


def test_features_come_whole_past_a_row_cap(virtuoso):
    facts = "".join(f"<urn:i{item}> <urn:p> <urn:v{(item + k) % 97}> .\n" for item in range(700) for k in range(9))
    with cpsparql.connect(virtuoso.url, graphs=[virtuoso.load(facts)]) as source:
        model = recommend.train(
            pd.DataFrame({"user": 1, "item": [f"urn:i{n}" for n in range(700)]}), source, model="vsm"
        )
    assert model.model.data.features.matrix.nnz == 6_300


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("1,10\n", [], "give `--items`"),
        ("dbr:Dracula,1\n", [], "the user comes first"),
        ("1,dbr:Nothing\n", ["--model", "kahfm"], "`kahfm` needs features"),
        ("1,dbr:Dracula,0\n", [], "no rating of"),
        ("1,dbr:Dracula\n", ["--features", "factul"], "did you mean `factual`"),
        ("1,dbr:Dracula\n", ["--feature", "author"], "--feature:1:1"),
    ],
)
def test_training_that_could_mean_nothing_is_refused(tmp_path, text, arguments, message):
    result = cli("train", file(tmp_path, text), "--data", EXAMPLES / "books.ttl", "-o", tmp_path / "m", *arguments)
    assert result.exit_code == 2 and message in result.stderr and not (tmp_path / "m").exists()


def test_a_date_may_be_of_any_century(tmp_path):
    times = read_ratings(file(tmp_path, "1,1,5,1600-01-01\n1,2,5,2 Jan 1970 00:00:00.000000001\n")).times()
    assert (times // 86_400).tolist() == [-135_140, 1]
