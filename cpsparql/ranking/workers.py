"""Share a list of tasks among processes with joblib, or among the workers of a Dask cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from operator import index
from typing import Any, TypeVar

from cpsparql.extras import require_extra
from cpsparql.theory.diagnostics import CpsparqlError, InputError

T = TypeVar("T")
_PER_WORKER = 200  # tasks, below which starting a process costs more than it saves
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    count: int
    parallel: Any = None

    def map(
        self,
        work: Callable[[Any, Sequence[Any]], list[T]],
        shared: object,
        tasks: Sequence[Any],
        progress: Callable[[int, int], None] | None = None,
    ) -> list[T]:
        """`work` takes what all tasks share, and some of the tasks. Few large parts send what is shared seldom."""
        if self.parallel is None or not tasks:
            return work(shared, tasks)
        from joblib import delayed

        size = -(-len(tasks) // (2 * self.count))
        parts = self.parallel(delayed(work)(shared, tasks[n : n + size]) for n in range(0, len(tasks), size))
        results: list[T] = []
        for part in parts:
            results += part
            if progress:
                progress(len(results), len(tasks))
        return results


@contextmanager
def workers(tasks: int, jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    if jobs is not None and (index(jobs) < 1 or scheduler):
        raise InputError("give a number of jobs from 1, or a scheduler")
    if not scheduler and (jobs == 1 or (jobs is None and tasks < 2 * _PER_WORKER)):
        yield Workers(1)
        return
    from joblib import Parallel, cpu_count, parallel_config

    with ExitStack() as stack:
        if scheduler:
            count, backend = stack.enter_context(_cluster(scheduler)), "dask"
        else:
            count, backend = min(jobs or min(cpu_count(), tasks // _PER_WORKER), max(tasks, 1)), "loky"
        stack.enter_context(parallel_config(backend, n_jobs=-1 if scheduler else count))
        yield Workers(count, stack.enter_context(Parallel(return_as="list" if scheduler else "generator")))


@contextmanager
def _cluster(scheduler: str) -> Iterator[int]:
    """Yields the number of workers."""
    require_extra("dask", "a scheduler", "distributed")
    from distributed import Client

    try:
        with Client(scheduler, timeout=_CONNECT_SECONDS) as client:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            yield len(client.nthreads())
    except CpsparqlError:
        raise
    except Exception as error:  # Dask passes on whatever its network and its workers raise.
        hint = "the scheduler needs a worker, and each worker the same cpsparql"
        raise CpsparqlError(f"the cluster at {scheduler} failed: {error}", hint=hint) from error
