"""Two ways to start a worker, and to kill it."""

from __future__ import annotations

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import NamedTuple

from cpsparql.sources.oxigraph import FileSource
from cpsparql.sources.source import Source
from cpsparql.theory.diagnostics import CpsparqlError
from cpsparql.web.worker import Settings, work

_JOBS = ["cpsparql.web.starters", "cpsparql.web.editing", "cpsparql.web.results", "cpsparql.web.answering"]


class Started(NamedTuple):
    connection: Connection
    kill: Callable[[], None]


class Opener:
    """Each worker opens the source itself. Neither RocksDB nor a connection survives a fork."""

    def __init__(self, source: Source, settings: Settings, method: str) -> None:
        self._given = pickle.dumps(source), settings
        self._context = multiprocessing.get_context(method)
        self._context.set_forkserver_preload(_JOBS)
        self._lock = threading.Lock()

    def start(self) -> Started:
        ours, theirs = multiprocessing.Pipe()
        process = self._context.Process(target=_open, args=(theirs, *self._given), daemon=True)  # type: ignore[attr-defined]
        with self._lock, theirs:
            process.start()
        return Started(ours, lambda: process.kill() if process.is_alive() else None)

    def close(self) -> None:
        """Nothing is left once the workers are killed."""


def _open(connection: Connection, source: bytes, settings: Settings) -> None:
    try:
        opened = pickle.loads(source)
    except CpsparqlError as error:
        sys.exit(f"error: {error}")
    work(connection, opened, settings)


class Nursery:
    """A process without threads that holds the data in memory. Its forks share that data, and start in milliseconds."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self._orders, theirs = multiprocessing.Pipe()
        self._lock = threading.Lock()
        gc.freeze()  # The collector would touch, and so copy, every page.
        self._pid = _fork(lambda: _nurse(theirs, source, settings), self._orders)
        theirs.close()

    def start(self) -> Started:
        ours, theirs = multiprocessing.Pipe()
        with self._lock, theirs:
            self._orders.send(None)
            send_handle(self._orders, theirs.fileno(), self._pid)
            pid = self._orders.recv()
        return Started(ours, lambda: self._kill(pid))

    def _kill(self, pid: int | None) -> None:
        with self._lock, suppress(OSError):
            self._orders.send(pid or 0)

    def close(self) -> None:
        with self._lock:
            self._orders.close()


def _fork(run: Callable[[], None], unwanted: Connection) -> int:
    if pid := os.fork():
        return pid
    try:
        unwanted.close()
        run()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _nurse(orders: Connection, source: Source, settings: Settings) -> None:
    """An order is None for a new worker, or a worker to kill. Until then none is reaped, so no number is reused."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    living: set[int] = set()
    dying: set[int] = set()
    with suppress(EOFError, OSError):
        while True:
            if dying and not orders.poll(0.1):
                dying = {pid for pid in dying if not os.waitpid(pid, os.WNOHANG)[0]}
            elif (order := orders.recv()) is None:
                with Connection(recv_handle(orders)) as connection:
                    child = None
                    with suppress(OSError):  # The server sees the connection close, and the next try may do better.
                        living.add(child := _fork(lambda: work(connection, source, settings), orders))
                    orders.send(child)
            elif order in living:
                os.kill(order, signal.SIGKILL)
                living.remove(order)
                dying.add(order)
    for pid in living:
        os.kill(pid, signal.SIGKILL)


Starter = Opener | Nursery


def starter_for(source: Source, settings: Settings) -> Starter:
    """Call this before any thread is started."""
    if "fork" not in multiprocessing.get_all_start_methods():
        return Opener(source, settings, "spawn")
    return Nursery(source, settings) if isinstance(source, FileSource) else Opener(source, settings, "forkserver")
