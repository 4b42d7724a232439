"""Every example in the docs runs, and prints what the docs say.

`console` blocks hold `$ commands` with their output, `pycon` blocks are doctests, and `prefs` blocks are theories that
must be accepted. `prefs NAME` also saves the block as a file. In any output, `...` stands for any text. The blocks of a
page run in order, in one folder. The names `dbpedia` and `wikidata` lead to a server of the tests' own, and
127.0.0.1:8000 to `cpsparql serve`.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import cpsparql
from tests.support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
SERVED = "http://127.0.0.1:8000/"
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_commands(text):
    for command, expected in COMMAND.findall(text):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        shown = done.stdout if expected or done.returncode else ""  # A page may leave out the output of a success.
        assert doctest.OutputChecker().check_output(expected, shown, FLAGS), f"$ {command}\n{done.stdout}"
        assert done.returncode == 0 or re.search("error:|rejected:|hint:", expected), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, request):
    blocks = BLOCK.findall(page.read_text())
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    if any(re.search(r"(--endpoint |connect\(\")(dbpedia|wikidata)", text) for _, _, text in blocks):
        server = request.getfixturevalue("oxigraph")
        server.load(EXAMPLES / "books.ttl", "http://dbpedia.org")
        monkeypatch.setenv("CPSPARQL_DBPEDIA_URL", server.url)
        monkeypatch.setenv("CPSPARQL_WIKIDATA_URL", f"{server.url}?default-graph-uri=http://dbpedia.org")
    names = {}
    for language, name, text in blocks:
        assert language != "python", "write it as a pycon block, so that it is run"
        if SERVED in text:
            text = text.replace(SERVED, request.getfixturevalue("served").url)
        if name:
            Path(name).write_text(text)
        if language == "prefs":
            assert cpsparql.check(cpsparql.parse(text)).startswith("Accepted")
        elif language == "console":
            run_commands(text)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            assert doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed == 0
            names = test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\(((?!https?:)[^)#]*)#([^)]+)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / target if target else page).read_text(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], target
