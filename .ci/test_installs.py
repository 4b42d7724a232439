"""The product as a user installs it: in a new environment, away from the checkout. `.ci/run` runs these."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

ROOT = Path(__file__).resolve().parent.parent
QUERY = "query", "giorgio.prefs", "--data", "books.ttl", "--closed", "--format", "csv"
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
pytestmark = pytest.mark.timeout(600)


def run(*command, folder, status=0):
    done = subprocess.run(list(map(str, command)), cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The files as they are now, committed, since the checkout may have changes or no history."""
    copy = tmp_path_factory.mktemp("repository") / "cpsparql"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".[!g]*", ".git", "build", "__pycache__"))
    identity = "-c", "user.name=CI", "-c", "user.email=ci@example.org"
    for command in (["init"], ["add", "."], [*identity, "commit", "--message", "A copy"]):
        run("git", *command, folder=copy)
    return copy


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_installs_and_runs(origin, repository, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "env", folder=tmp_path)
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/cpsparql"
    pip, address = (sys.executable, "-m", "pip"), f"git+file://localhost{repository}"
    if origin == "wheel":
        run(*pip, "wheel", "--no-deps", repository, folder=tmp_path)
        address = next(tmp_path.glob("*.whl")).as_uri()
    for name in ("giorgio.prefs", "books.ttl", "ratings.csv"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    install = *pip, "--python", python, "install", "--no-compile"

    run(*install, f"cpsparql @ {address}", folder=tmp_path)
    installed = run(*pip, "--python", python, "list", "--format", "freeze", folder=tmp_path).lower()
    assert not re.search("^(scipy|numba|pandas|fastapi|rdflib)==", installed, re.MULTILINE)
    assert "An_Uncertain_Place,15" in run(command, *QUERY, folder=tmp_path)
    assert "moreImportantThan" in run(command, "compile", "giorgio.prefs", "--emit", "full", folder=tmp_path)
    assert "cpsparql[web]" in run(command, "serve", folder=tmp_path, status=2)
    for arguments in (
        "train ratings.csv -o m",
        "evaluate ratings.csv",
        "recommend m --all",
        "learn ratings.csv --data books.ttl --user ada",
        "link ratings.csv --data books.ttl",
        "query giorgio.prefs --data books.ttl --model m --user ada",
    ):
        assert "cpsparql[recommend]" in run(command, *arguments.split(), folder=tmp_path, status=2)

    run(*install, f"cpsparql[web] @ {address}", folder=tmp_path)
    serving = [command, "serve", "--port", "0"]
    with subprocess.Popen(serving, cwd=tmp_path, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as server:
        try:
            url, fetch = re.search(r"http://\S+/", server.stderr.readline())[0], build_opener(ProxyHandler({})).open
            assert b"<title>" in fetch(url).read() and fetch(f"{url}static/main.js").read()
            wishes = "let pages = dbo:numberOfPages prefer pages: around 328"
            asked = urlencode({"query": "SELECT ?item { ?item a dbo:Book } LIMIT 1", "preferences": wishes})
            (row,) = json.load(fetch(f"{url}sparql?{asked}"))["results"]["bindings"]
            assert row["item"]["value"].endswith("Blood_Red_Rivers")
        finally:
            server.send_signal(signal.SIGTERM)
