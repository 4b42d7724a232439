"""Stores on disk: loads are whole or absent, and what is saved beside them is never stale."""

import gzip
import logging
import os
import shutil
import sqlite3
import subprocess
import sys
import time

import pyoxigraph
import pytest

import cpsparql
from cpsparql.sources.store import INDEX
from tests import generate
from tests.support import EX, EXAMPLES, cli, pairs

THEORY = cpsparql.parse(EX + "let p = ex:p prefer p: 3 > 2 > 1")
ITEMS, TURTLE = generate.catalogue(5)


def names(catalogue):
    return "".join(row.item.rpartition("/")[2] for row in catalogue.rank(THEORY))


def turtle(path, text):
    path.write_text(EX + text)
    return path


def quad(name, value):
    node = pyoxigraph.NamedNode
    return pyoxigraph.Quad(node(generate.EX + name), node(generate.EX + "p"), pyoxigraph.Literal(value))


@pytest.fixture
def store(tmp_path):
    cpsparql.load_store(turtle(tmp_path / "first.ttl", "ex:a ex:p 1 ."), tmp_path / "store")
    return tmp_path / "store"


@pytest.fixture
def queries(caplog):
    """How many queries have reached a store since the last call."""
    caplog.set_level(logging.INFO, "cpsparql.plan")

    def count():
        found = sum("SELECT" in message for message in caplog.messages)
        caplog.clear()
        return found

    return count


def test_load_builds_and_extends_a_plain_oxigraph_store(tmp_path):
    folder, more = tmp_path / "new" / "store", tmp_path / "more.ttl.gz"
    more.write_bytes(gzip.compress(f"\ufeff{EX}ex:b ex:p 2 . _:x ex:q 1 .".encode()))
    assert cli("load", turtle(tmp_path / "a.ttl", "ex:a ex:p 1 . _:x ex:q 1 ."), more, "--store", folder).exit_code == 0
    assert cli("load", EXAMPLES / "books.ttl", "--store", folder).exit_code == 0
    assert names(cpsparql.connect(folder)) == "ba"
    on_file = cli("query", EXAMPLES / "giorgio.prefs", "--data", EXAMPLES / "books.ttl").stdout
    assert cli("query", EXAMPLES / "giorgio.prefs", "--store", folder).stdout == on_file
    assert len(list(pyoxigraph.Store(folder).query(EX + "SELECT DISTINCT ?x { ?x ex:q 1 }"))) == 2


def test_progress_counts_the_bytes_of_all_files(tmp_path):
    files, calls = [EXAMPLES / "books.ttl", EXAMPLES / "films.ttl"], []
    cpsparql.load_store(files, tmp_path / "store", progress=lambda *call: calls.append(call))
    assert calls == sorted(calls) and calls[-1] == (sum(file.stat().st_size for file in files),) * 2


def test_a_bad_line_leaves_none_of_the_load(store, tmp_path):
    good, bad = turtle(tmp_path / "good.ttl", "ex:b ex:p 2 ."), turtle(tmp_path / "bad.ttl", "ex:c ex:p 3 .\nex:d ex:p")
    result = cli("load", good, bad, "--store", store)
    assert result.exit_code == 2 and "bad.ttl:3:" in result.stderr
    assert names(cpsparql.connect(store)) == "a"
    cpsparql.load_store(good, store)
    assert names(cpsparql.connect(store)) == "ba"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_killed_load_leaves_nothing_and_a_reader_beside_it_is_right(store, tmp_path):
    """The pipe holds the load open once its first million triples are on disk."""
    os.mkfifo(pipe := tmp_path / "endless.nt")
    loader = subprocess.Popen([sys.executable, "-m", "cpsparql", "load", pipe, "--store", store])
    try:
        with open(pipe, "w") as file:
            file.writelines(f"<urn:{n}> <{generate.EX}p> <urn:v> .\n" for n in range(1_100_000))
            file.flush()
            for _ in range(600):
                if list(store.glob("bulk-*.sst")):
                    break
                time.sleep(0.1)
            assert list(store.glob("bulk-*.sst"))
            assert names(cpsparql.connect(store)) == "a"
            assert "open for writing elsewhere" in cli("load", EXAMPLES / "films.ttl", "--store", store).stderr
            loader.kill()
    finally:
        loader.kill()
        loader.wait()
    assert names(cpsparql.connect(store)) == "a"
    cpsparql.load_store(turtle(tmp_path / "b.ttl", "ex:b ex:p 2 ."), store)
    assert names(cpsparql.connect(store)) == "ba" and not list(store.glob("bulk-*.sst"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_loaded_whole(store, tmp_path):
    os.mkfifo(pipe := tmp_path / "piped.ttl")
    with subprocess.Popen(["cp", turtle(tmp_path / "b.ttl", "ex:b ex:p 2 ."), pipe]):
        cpsparql.load_store(pipe, store)
    assert names(cpsparql.connect(store)) == "ba"


def test_a_reader_beside_a_busy_writer_sees_whole_transactions(store):
    script = (
        "import sys, itertools, time, pyoxigraph\nstore = pyoxigraph.Store(sys.argv[1])\nprint(flush=True)\n"
        "for n in itertools.count():\n"
        f"    store.update(f'{EX.strip()} INSERT DATA {{{{ ex:x{{n}} ex:p 2 . ex:y{{n}} ex:p 3 }}}}')\n"
        "    n % 20 or store.flush()\n    time.sleep(0.005 if n % 10 else 0.3)"
    )
    with subprocess.Popen([sys.executable, "-c", script, store], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            sizes = set()
            while len(sizes) < 6:
                try:
                    scores = [row.score for row in cpsparql.connect(store).rank(THEORY, None)]
                except cpsparql.SourceError as error:
                    assert "try again" in str(error)
                    continue
                assert scores == [3] * (len(scores) // 2) + [2] * (len(scores) // 2) + [1]
                sizes.add(len(scores))
        finally:
            writer.kill()


def test_a_second_process_reads_nothing_and_a_change_is_seen(store, tmp_path, queries):
    catalogue = cpsparql.connect(store)
    assert names(catalogue) == "a" and queries() > 0
    assert names(cpsparql.connect(store)) == "a" and queries() == 0
    cpsparql.load_store(turtle(tmp_path / "b.ttl", "ex:b ex:p 2 ."), store)
    assert names(catalogue) == names(cpsparql.connect(store)) == "ba"
    writer = pyoxigraph.Store(store)
    writer.add(quad("c", 3))
    assert names(catalogue) == names(cpsparql.connect(store)) == "cba"
    writer.remove(quad("b", 2))
    assert names(cpsparql.connect(store)) == names(catalogue) == "ca"


def test_a_store_built_anew_under_an_old_index_is_read_anew(store, tmp_path):
    names(cpsparql.connect(store))
    cpsparql.load_store(turtle(tmp_path / "first.ttl", "ex:z ex:p 1 ."), tmp_path / "other")
    shutil.copy(store / INDEX, tmp_path / "other")
    assert names(cpsparql.connect(tmp_path / "other")) == "z"


def test_a_pattern_that_reads_the_clock_is_never_kept(store, queries):
    catalogue, where = cpsparql.connect(store), "?item ex:p ?p FILTER(YEAR(now()) > 2000)"
    for _ in range(2):
        assert len(catalogue.rank(THEORY, where=where)) == 1 and queries() > 0


@pytest.mark.parametrize("damage", ["garbage", "cut", "flipped", "folder"])
def test_a_damaged_index_changes_no_answer(store, damage, queries):
    names(cpsparql.connect(store))
    content = (store / INDEX).read_bytes()
    (store / INDEX).unlink()
    if damage == "folder":
        (store / INDEX).mkdir()
    else:
        damaged = {"garbage": b"x" * 9000, "cut": content[:5000], "flipped": content.replace(b"org/a>", b"org/b>")}
        (store / INDEX).write_bytes(damaged[damage])
    assert names(cpsparql.connect(store)) == names(cpsparql.connect(store)) == "a"
    queries()
    assert names(cpsparql.connect(store)) == "a" and (queries() == 0 or damage == "folder")


@pytest.mark.parametrize("room", [2**30, 20_000, 100])
def test_readers_that_share_an_index_agree_with_the_oracle(tmp_path, monkeypatch, room):
    monkeypatch.setattr("cpsparql.theory.limits.INDEX_BYTES", room)
    monkeypatch.setattr("cpsparql.theory.limits.KEPT_BYTES", max(room, 30_000))
    cpsparql.load_store(turtle(tmp_path / "items.ttl", TURTLE), folder := tmp_path / "store")
    readers = [cpsparql.connect(folder) for _ in range(3)]
    for seed in range(24):
        oracle = generate.accepted(seed % 16, ITEMS, extended=True)
        readers[0] = cpsparql.connect(folder)
        text = oracle.theory.text.replace("?item a ex:Item", f"?item a ex:Item ; ex:group ?g{seed % 2}")
        if seed % 5 == 0:  # These rows are terms that the other readers have not numbered.
            readers[seed % 3].rank(cpsparql.parse(text.replace("?item where", f"?item per ?g{seed % 2} where")))
        assert pairs(readers[seed % 3].rank(cpsparql.parse(text), None, closed=oracle.closed)) == oracle.ranking
    with sqlite3.connect(folder / INDEX) as db:
        assert db.execute("SELECT total(length(arrays)) FROM lists").fetchone()[0] <= room


def test_a_folder_that_is_no_store_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not a store" in cli("load", EXAMPLES / "books.ttl", "--store", tmp_path).stderr
    assert "there is no store" in cli("query", EXAMPLES / "giorgio.prefs", "--store", tmp_path).stderr
    assert "cannot read" in cli("load", tmp_path / "absent.ttl", "--store", tmp_path / "new").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_what_a_ranking_reads_late_is_right_after_the_store_is_closed(store):
    with cpsparql.connect(store) as catalogue:
        ranking = catalogue.rank(THEORY, query="SELECT * { ?item ex:p ?p }", show=["ex:p"])
    assert (ranking[0].shown, ranking[0].solutions[0]["p"]) == ({"ex:p": ["1"]}, "1")


def test_a_file_without_triples_is_named(tmp_path):
    (tmp_path / "plain.json").write_text('{"a": 1}')
    result = cli("load", tmp_path / "plain.json", EXAMPLES / "films.ttl", "--store", tmp_path / "store")
    assert result.exit_code == 0 and result.stderr.count("note:") == 1 and "plain.json has no triples" in result.stderr
