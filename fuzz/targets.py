"""Each target reads some bytes as one kind of input. It parses, checks and compiles, and never runs a query."""

import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import cpsparql
from cpsparql.recommend import load_model
from cpsparql.recommend.identity import Spelled
from cpsparql.recommend.linking.titles import read_titles
from cpsparql.recommend.ratings import read_items, read_lists, read_ratings
from cpsparql.sources.protocol import ask
from cpsparql.sources.table import sort_key, text_of
from cpsparql.syntax.drafts import Draft
from cpsparql.syntax.loading import decode, tidy
from cpsparql.syntax.queries import check_depth, read_query
from cpsparql.theory.diagnostics import Span
from cpsparql.theory.model import Statement, Variable

_THEORY = cpsparql.parse("let v = dbo:country prefer v: dbr:France")
_FOLDER = tempfile.TemporaryDirectory()


def _file(content):
    (path := Path(_FOLDER.name) / "input").write_bytes(content)
    return path


def _compile(theory):
    cpsparql.check(theory)
    cpsparql.to_prefs(theory)
    cpsparql.to_sparql(theory)


def prefs(content):
    _compile(cpsparql.parse(decode(content)))


def turtle(content):
    _compile(cpsparql.parse(decode(content), "ttl"))


def sparql(content):
    with suppress(cpsparql.CpsparqlError):
        cpsparql.to_sparql(_THEORY, where=decode(content))
    query = Span.whole("query", tidy(decode(content), "query"))
    check_depth(query)
    read_query(query, dict(_THEORY.prefixes))


def drafts(content):
    draft = Draft(decode(content))
    for kind, entries in ((Variable, draft.parts.variables), (Statement, draft.parts.statements)):
        for entry in entries[:1]:
            draft.put(entry, 0).put(entry).remove(kind, 0)
    for variable in draft.parts.variables[:1]:
        draft.renamed(variable.name, "renamed")
    draft.requiring(draft.where).requiring("?item a ?type").requiring("")


def tables(content):
    path = _file(content)
    for read in (read_items, read_lists, read_titles):
        with suppress(cpsparql.CpsparqlError):
            read(path)
    ratings = read_ratings(path)
    Spelled("id", "users", ratings.user.texts).adopt("items", ratings.item.texts)
    ratings.times()


def results(content):
    reply = SimpleNamespace(status=200, headers={}, body=content)
    client = SimpleNamespace(name="endpoint", send=lambda *_: reply, excerpt=repr, scrubbed=str)
    for column in ask(client, "", {}).table.columns:
        sorted(column, key=sort_key)
        list(map(text_of, column))


def model(content):
    load_model(_file(content))


TARGETS = {target.__name__: target for target in (prefs, turtle, sparql, drafts, tables, results, model)}


def survives(name, content):
    """Any error but one of ours, with its message, is a fault."""
    try:
        TARGETS[name](content)
    except cpsparql.CpsparqlError as error:
        return str(error)
    return None
