"""Many theories against one source."""

import csv
import io
import logging
import socket
from collections import Counter

import pytest

import cpsparql
from tests import generate, servers
from tests.support import EX, EXAMPLES, cli, pairs

ITEMS, TURTLE = generate.catalogue(6)


@pytest.fixture(scope="module")
def oracles():
    found = (generate.accepted(seed, ITEMS, extended=True) for seed in range(24))
    return {f"user{n:02}": oracle for n, oracle in enumerate(found) if not oracle.closed}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, oracles):
    folder = tmp_path_factory.mktemp("theories")
    for name, oracle in oracles.items():
        (folder / f"{name}.prefs").write_text(oracle.theory.text)
    (folder / "cyclic.prefs").write_text(EX + "let p = ex:p prefer p: 1 > 2 prefer p: 2 > 1")
    (folder / "typo.PREFS").write_text("prefr x")
    (folder / "notes.txt").write_text("no theory")
    (folder.parent / "items.ttl").write_text(TURTLE)
    return folder


def agrees(batch, oracles):
    assert {name: type(error) for name, error in batch.errors.items()} == {
        "cyclic": cpsparql.RejectedError,
        "typo": cpsparql.InputError,
    }
    assert "typo.PREFS:1:1" in str(batch.errors["typo"])
    return {name: pairs(each) for name, each in batch.rankings.items()} == {
        n: o.ranking[:7] for n, o in oracles.items()
    }


def test_each_list_is_read_once_on_every_source(connect_to, folder, oracles, caplog):
    catalogue = connect_to(TURTLE)
    caplog.set_level(logging.INFO, "cpsparql.plan")
    assert agrees(catalogue.rank_many(folder, 7), oracles)
    assert set(Counter(message for message in caplog.messages if "SELECT" in message).values()) == {1}


def test_processes_give_what_one_call_gives(folder, oracles, monkeypatch):
    monkeypatch.setattr("cpsparql.theory.limits.KEPT_BYTES", 5_000)
    catalogue = cpsparql.connect(folder.parent / "items.ttl")
    batch = catalogue.rank_many(folder, 7, levels=True, jobs=2)
    assert agrees(batch, oracles)
    for name, ranking in batch.rankings.items():
        alone = catalogue.rank(cpsparql.load(folder / f"{name}.prefs"), 7, levels=True)
        assert (ranking.readable(), ranking.footer, ranking.notes) == (alone.readable(), alone.footer, alone.notes)


def test_a_dask_cluster_of_two_workers(folder, oracles):
    with servers.dask_cluster() as cluster:
        catalogue = cpsparql.connect(folder.parent / "items.ttl")
        assert agrees(catalogue.rank_many(folder, 7, scheduler=cluster.scheduler_address), oracles)
        assert cluster.scheduler.n_tasks >= 4
        command = "query", folder, "--data", folder.parent / "items.ttl", "--format", "csv"
        assert cli(*command, "--scheduler", cluster.scheduler_address).stdout == cli(*command).stdout


def test_a_scheduler_that_is_not_there_is_reported(monkeypatch):
    monkeypatch.setattr("cpsparql.ranking.workers._CONNECT_SECONDS", 1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        result = cli("query", EXAMPLES / "readers", "--data", EXAMPLES / "books.ttl", "--scheduler", address)
    assert result.exit_code == 2 and f"the cluster at {address} failed" in result.stderr


def test_the_command_reports_bad_theories_and_prints_the_rest(folder, oracles):
    result = cli("query", folder, "--data", folder.parent / "items.ttl", "--format", "csv", "--limit", 2)
    rows = [(row["theory"], row["item"], int(row["score"])) for row in csv.DictReader(io.StringIO(result.stdout))]
    assert rows == [(name, *row) for name, oracle in oracles.items() for row in oracle.ranking[:2]]
    assert result.exit_code == 2
    assert all(
        text in result.stderr for text in ("cyclic.prefs:2:", "typo.PREFS:1:1", f"2 of {len(oracles) + 2} theories")
    )


def test_theories_with_and_without_groups_share_a_table():
    theories = {"a": EXAMPLES / "giorgio.prefs", "b": cpsparql.load(EXAMPLES / "authors.prefs"), "c": "absent.prefs"}
    batch = cpsparql.connect(EXAMPLES / "books.ttl").rank_many(theories, 1, jobs=2)
    frame = batch.to_frame()
    assert list(frame.columns) == ["theory", "item", "score", "author"] and list(batch.errors) == ["c"]
    assert frame["author"].isna().tolist() == [True] + [False] * len(batch.rankings["b"])


def test_a_folder_in_which_every_theory_is_rejected(tmp_path):
    assert "no .prefs or .ttl file" in cli("query", tmp_path, "--data", EXAMPLES / "books.ttl").stderr
    (tmp_path / "a.prefs").write_text("let p = a prefer p: 1 > 2 > 1")
    result = cli("query", tmp_path, "--data", EXAMPLES / "books.ttl")
    assert (result.exit_code, result.stdout.split()) == (1, ["theory", "rank", "label", "score", "item"])


def test_theories_may_be_named_by_numbers():
    batch = cpsparql.connect(EXAMPLES / "books.ttl").rank_many({7: EXAMPLES / "giorgio.prefs"}, 1)
    assert (list(batch.rankings), list(batch.to_frame()["theory"])) == ([7], ["7"])
