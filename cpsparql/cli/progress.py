"""Progress bars, on standard error and only for a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from cpsparql.sources.source import Source


@contextmanager
def bar(description: str, shown: bool = True) -> Iterator[Callable[[int, int], None] | None]:
    """A function to call with the work done and the work in all. The bar appears at its first call."""
    if not (shown and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = progress.add_task(description)

    def update(done: int, total: int) -> None:
        progress.start()
        progress.update(task, completed=done, total=total)

    with ExitStack() as stack:
        stack.callback(progress.stop)
        yield update


@contextmanager
def fetching(source: Source, shown: bool) -> Iterator[None]:
    with bar("Fetching values", shown and source.remote) as source.progress:
        yield
