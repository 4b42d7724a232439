"""Rank by many theories at once. The data is read here, once, and workers parse and score."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

from cpsparql.ranking.lists import Lists
from cpsparql.ranking.local import rank_locally, read_lists
from cpsparql.ranking.ranked import Ranked
from cpsparql.ranking.rankings import Batch
from cpsparql.ranking.request import Request, Wishes
from cpsparql.ranking.result import Ranking
from cpsparql.ranking.workers import workers
from cpsparql.syntax.loading import format_of, parse, read_text
from cpsparql.theory.diagnostics import CpsparqlError, InputError, SourceError
from cpsparql.theory.model import Theory

T = TypeVar("T")
Given = Theory | str | os.PathLike[str]
Theories = str | os.PathLike[str] | Iterable[Given] | Mapping[str, Given]
_EXTENSIONS = (".prefs", ".ttl")
_FAILURES = 10
_PLAN = "read the values once for all the theories, and rank here"


def named(theories: Theories) -> dict[str, Given]:
    """A file's name is its stem, unless another has that stem too; a theory's is its number."""
    if isinstance(theories, Mapping):
        return dict(theories)
    if isinstance(theories, str | os.PathLike):
        if not (folder := Path(theories)).is_dir():
            raise InputError(f"there is no folder {folder}")
        files = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
        if not (theories := [path for path in files if path.suffix.lower() in _EXTENSIONS]):
            raise InputError(f"there is no .prefs or .ttl file in {folder}")
    given = list(theories)
    for name in (lambda path: Path(path).stem, lambda path: Path(path).name, os.fspath):
        found = {str(n) if isinstance(each, Theory) else name(each): each for n, each in enumerate(given)}
        if len(found) == len(given):
            return found
    raise InputError("the same file is given twice")


def _attempt(work: Callable[..., T], *arguments: Any) -> T | CpsparqlError:
    try:
        return work(*arguments)
    except CpsparqlError as error:
        return error.with_traceback(None)


def _parse(wishes: Wishes, theories: Sequence[Theory | tuple[str, str, str]]) -> list[Request | CpsparqlError]:
    def request(given: Theory | tuple[str, str, str]) -> Request:
        return wishes.request(given if isinstance(given, Theory) else parse(*given))

    return [_attempt(request, given) for given in theories]


def _score(lists: Lists, requests: Sequence[Request]) -> list[Ranked | CpsparqlError]:
    return [_attempt(lambda each: rank_locally(each, lists, _PLAN).settled(), request) for request in requests]


def _text(given: Given) -> Theory | tuple[str, str, str]:
    """Files are read here, as a cluster may not see them."""
    return given if isinstance(given, Theory) else (read_text(given), format_of(str(given)), str(given))


def rank_many(
    theories: Theories,
    wishes: Wishes,
    reading: Callable[[bool], AbstractContextManager[Lists]],
    jobs: int | None,
    scheduler: str | None,
) -> Batch:
    given, errors = named(theories), dict[str, CpsparqlError]()

    def sound(names: Iterable[str], results: Iterable[T | CpsparqlError]) -> dict[str, T]:
        found = dict(zip(names, results, strict=True))
        errors.update((name, result) for name, result in found.items() if isinstance(result, CpsparqlError))
        return {name: result for name, result in found.items() if not isinstance(result, CpsparqlError)}

    texts = sound(given, (_attempt(_text, each) for each in given.values()))
    with workers(len(texts), jobs, scheduler) as pool:
        requests = sound(texts, pool.map(_parse, wishes, list(texts.values())))
        with reading(any(request.core.theory.volatile for request in requests.values())) as lists:
            with lists.gathering() as gathered:
                served = sound(requests, _read(requests.values(), lists))
            ranked = sound(served, pool.map(_score, gathered, list(served.values())))
    rankings = {name: Ranking(requests[name], each, lists.source) for name, each in ranked.items()}
    return Batch(rankings, {name: errors[name] for name in given if name in errors})


def _read(requests: Iterable[Request], lists: Lists) -> Iterator[Request | CpsparqlError]:
    """One theory may ask what the source cannot answer. If several do in a row, the source is at fault."""
    failures = 0
    for request in requests:
        error = _attempt(read_lists, request.core, lists)
        failures = failures + 1 if isinstance(error, SourceError) else 0
        if error and failures == _FAILURES:
            raise error
        yield error or request
