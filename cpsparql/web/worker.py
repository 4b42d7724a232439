"""A process that does one job at a time, and may be killed at any moment. All that users write is read here."""

from __future__ import annotations

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from cpsparql.sources.endpoint import Endpoint
from cpsparql.sources.source import PLAN, Source
from cpsparql.sources.store import StoreSource
from cpsparql.theory.diagnostics import CpsparqlError, LimitError, SourceError
from cpsparql.web import limits, sandbox
from cpsparql.web.desk import Desk
from cpsparql.web.messages import Message
from cpsparql.web.replies import RefusedError, Reply, failure

_STACK_BYTES = 16 << 20
_LAST_RESORT_SECONDS = 5
_WATCH_SECONDS = 0.1
_STEPS_A_SECOND = 4  # of priority, that a slow job loses


@dataclass(frozen=True)
class Settings:
    seconds: float = limits.SECONDS
    megabytes: int = limits.WORKER_MEGABYTES
    plan: bool = False


class Job(NamedTuple):
    work: Callable[[Desk, Any], Message | Reply]
    given: object
    topic: str  # Jobs of one topic read the same things, so they go to the same worker.
    as_text: bool = False  # how to tell of a failure


def work(connection: Connection, source: Source, settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the server stops this one.
    if settings.plan:
        PLAN.setLevel(logging.INFO)
        PLAN.addHandler(logging.StreamHandler())
    threading.stack_size(_STACK_BYTES)
    sandbox.cap_memory(settings.megabytes)
    if not source.remote:
        sandbox.forbid_sockets()
    desk = Desk(source)
    with suppress(EOFError, OSError):
        while True:
            job = connection.recv()
            sandbox.die_in(settings.seconds + _LAST_RESORT_SECONDS)
            connection.send(_watched(connection, desk, job))
            sandbox.die_in(0)
    os._exit(0)


def _watched(connection: Connection, desk: Desk, job: Job) -> Reply:
    """Sends None once the job proves slow. That goes by its own work, which a busy machine does not add to."""
    clock = time.monotonic if desk.source.remote else time.process_time
    start, slow = clock(), False
    replies: list[Reply] = []
    thread = threading.Thread(target=lambda: replies.append(_reply(desk, job)), daemon=True)
    thread.start()
    while True:
        thread.join(_WATCH_SECONDS)
        if replies:
            return replies[0]
        if connection.poll() or not (thread.is_alive() or replies):  # Nothing is sent now, so the server has gone.
            raise EOFError
        if (spent := clock() - start) > limits.PATIENCE:
            sandbox.give_way(int(_STEPS_A_SECOND * spent))
            if not slow:
                connection.send(None)
            slow = True


def _reply(desk: Desk, job: Job) -> Reply:
    try:
        desk.refresh()
        answer = job.work(desk, job.given)
        return answer if isinstance(answer, Reply) else Reply.of(answer)
    except SourceError as error:
        problem: CpsparqlError = _discreet(error, desk.source)
    except CpsparqlError as error:
        problem = error
    except MemoryError:
        os._exit(1)  # What it keeps may be half made.
    except RecursionError:
        problem = LimitError("this is nested too deeply")
    except BaseException:  # Oxigraph's panics are no Exception.
        logging.getLogger(__name__).exception("a request failed")
        problem = RefusedError(500, "the server failed on this request", "its log says why")
    return failure(problem, job.as_text)


def _discreet(error: SourceError, source: Source) -> RefusedError:
    """Where the data is, is the operator's business."""
    reason = error.diagnostic.reason
    if isinstance(source, StoreSource):
        reason = reason.replace(str(source.folder), "its folder")
    if isinstance(source, Endpoint):
        reason = reason.replace(source.client.name, "the endpoint").replace(source.client.url.host, "its host")
    return RefusedError(502 if source.remote else 400, reason, error.diagnostic.hint)
