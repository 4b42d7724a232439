"""The base install is light, and a job that needs more names its extra."""

from __future__ import annotations

from importlib.util import find_spec

from cpsparql.theory.diagnostics import CpsparqlError


def require_extra(extra: str, job: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise CpsparqlError(
            f"{job} needs {missing[0]}, from the extra `{extra}`", hint=f"pip install 'cpsparql[{extra}]'"
        )
