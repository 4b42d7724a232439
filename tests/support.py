"""Helpers that many test files use."""

import os
from pathlib import Path

import pyoxigraph
import pytest
from click.testing import CliRunner

import cpsparql
from cpsparql.cli import main
from cpsparql.sources.table import decode

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared"
DBR = "http://dbpedia.org/resource/"
PREFIXES = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in cpsparql.parse("then by highest a").prefixes)
EX = "prefix ex: <http://example.org/>\n"


def need(present, what):
    """Without it a test is skipped, but in CI it fails."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def shared(name):
    need((SHARED / name).exists(), f"../shared/{name}")
    return SHARED / name


def store_of(turtle):
    store = pyoxigraph.Store()
    store.load(EX + PREFIXES + turtle, pyoxigraph.RdfFormat.TURTLE)
    return store


def pairs(ranking):
    return [(row.item, row.score) for row in ranking]


def run_query(catalogue, query):
    """The (item, score) rows of a compiled query."""
    table = catalogue.run(query)
    items, scores = (table.columns[list(table.variables).index(name)] for name in ("item", "score"))
    return [(decode(item).value, int(decode(score).value)) for item, score in zip(items, scores, strict=True)]


def cli(*arguments, input=None):
    """Run a command in this process. A traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)
