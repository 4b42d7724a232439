"""What newcomers get wrong, and what they are told."""

import pytest

import cpsparql
from cpsparql import recommend
from cpsparql.recommend.linking.titles import read_titles
from cpsparql.recommend.ratings import read_ratings
from tests.support import EXAMPLES, store_of


def saved(folder, text):
    (folder / "t.csv").write_bytes(text.encode())
    return folder / "t.csv"


def test_a_replaced_rating_does_not_set_the_scale(tmp_path):
    ratings = saved(tmp_path, "user,item,rating\na,1,44\na,1,4\na,2,2\nb,1,5\nb,3,1\n")
    assert recommend.train(ratings, model="popular").notes[0].endswith("the 2 from 4 up are likes")


def test_joined_files_each_with_a_byte_order_mark(tmp_path):
    ratings = read_ratings(saved(tmp_path, "\ufeffuser,item,rating\r\na,1,5\r\n\ufeffuser,item,rating\r\nb,1,3\r\n"))
    assert ratings.value.tolist() == [5, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,x,4,0\na,y,4,5\n", "t.csv:2: .*decimals of the rating"),
        ("user,item,rating\na,x,4,0\na,y,4,5\n", "write 4,5 as 4.5"),
        ("Book club,2026\na,dbr:Dracula\na,dbr:Emma\n", "t.csv:1: .*may be a title"),
    ],
)
def test_doubtful_ratings(text, message, tmp_path):
    with pytest.raises(cpsparql.InputError, match=message):
        read_ratings(saved(tmp_path, text))


@pytest.mark.parametrize("marks", [("•\t", "•\t"), ("- ", "- "), ("1. ", "2. "), ("1)\t", "2)\t")])
def test_a_word_processors_list(marks, tmp_path):
    titles = read_titles(saved(tmp_path, f"{marks[0]}Dune\n{marks[1]}I, Robot\n"))
    assert [(each.item, each.title) for each in titles] == [("Dune", "Dune"), ("I, Robot", "I, Robot")]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("let c = dbo:Country prefer c: dbr:France", "no triple has dbo:Country; did you mean dbo:country?"),
        ("rank ?b where { ?b a dbo:book }", "no triple has dbo:book; did you mean dbo:Book?"),
    ],
)
def test_an_empty_ranking_names_what_the_data_lacks(text, note):
    assert cpsparql.connect(EXAMPLES / "books.ttl").rank(cpsparql.parse(text)).notes[1:] == [note]


@pytest.mark.parametrize("typed", ["Café\xa0noir", "Cafe\u0301 noir", "Ca\xadfé noir"])
def test_an_invisible_difference_is_named(typed):
    ranking = cpsparql.connect(store_of('ex:a dbo:p "Café noir" .')).rank(
        cpsparql.parse(f'let p = dbo:p prefer p: "{typed}"')
    )
    assert "an invisible character" in ranking.notes[0]


def test_a_date_with_dots():
    with pytest.raises(cpsparql.InputError, match="written as 2021-06-01"):
        cpsparql.parse("let d = dbo:date prefer d: around 01.06.2021")
