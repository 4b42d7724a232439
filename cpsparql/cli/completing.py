"""Shell completion of names that take long to import, and so are no `click.Choice`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import import_module

import click

from cpsparql.theory.diagnostics import CpsparqlError


def among(module: str, name: str) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """The words that a module of the recommenders has under this name."""

    def complete(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
        try:
            words: Iterable[str] | Callable[[], Iterable[str]] = getattr(
                import_module(f"cpsparql.recommend.{module}"), name
            )
        except CpsparqlError:  # The extra is not installed.
            return []
        return [word for word in (words() if callable(words) else words) if word.startswith(start)]

    return complete
