"""Give each job a worker, so that a runaway or a crash costs only its own request.

A job starts in the quick lane. If it outlasts the patience it moves to the slow lane, which frees its place for a
new worker. If that lane is full, it is stopped, waits there, and starts again: jobs only read.
"""

from __future__ import annotations

import asyncio
import os
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from functools import partial

from cpsparql.web import limits
from cpsparql.web.replies import RefusedError, Reply
from cpsparql.web.starters import Started, Starter
from cpsparql.web.worker import Job

QUICK_REQUESTS = min(max(os.cpu_count() or 1, 2), 8) + 1
WORKERS = QUICK_REQUESTS + limits.SLOW_REQUESTS + 3
_LONGEST_TURN = 5 * limits.PATIENCE  # in the quick lane, for a worker that cannot say that it is slow


class _Worker:
    def __init__(self, starter: Starter) -> None:
        self.done: Counter[str] = Counter()
        self._starter, self._killed = starter, False
        self._process: Started | None = None

    def exchange(self, job: Job, slow: Callable[[], object]) -> Reply | None:
        """Blocks. None if the process has died."""
        try:
            process = self._process = self._process or self._starter.start()
        except (EOFError, OSError):
            raise RefusedError(503, "the server cannot start a worker", "if that lasts, restart it") from None
        try:
            if self._killed:
                raise EOFError
            process.connection.send(job)
            while (reply := process.connection.recv()) is None:
                slow()
        except (EOFError, OSError):
            self.kill()
            return None
        assert isinstance(reply, Reply)
        self.done[job.topic] += 1
        return reply

    @property
    def alive(self) -> bool:
        """For an idle one, which has nothing to say."""
        return not self._killed and bool(self._process and not self._process.connection.poll())

    def kill(self) -> None:
        self._killed = True
        process, self._process = self._process, None
        if process:
            process.kill()


class Pool:
    def __init__(self, starter: Starter, seconds: float) -> None:
        self._starter, self._seconds = starter, seconds
        self._quick, self._slow = asyncio.Semaphore(QUICK_REQUESTS), asyncio.Semaphore(limits.SLOW_REQUESTS)
        self._threads = ThreadPoolExecutor(2 * WORKERS)
        self._idle: list[_Worker] = []
        self._requests: set[asyncio.Task[Reply]] = set()
        self._busy, self._closed = 0, False

    async def run(self, job: Job, gone: Callable[[], Awaitable[object]]) -> Reply:
        """`gone` returns when the client has left."""
        if self._closed or len(self._requests) >= limits.WAITING_REQUESTS:
            raise RefusedError(503, "the server is too busy", "try again soon")
        left = asyncio.ensure_future(gone())
        self._requests.add(request := asyncio.create_task(self._run(job, left)))
        try:
            await asyncio.wait([request], timeout=self._seconds)
            if not request.done():
                reason = f"this took more than {self._seconds:g} s, which is the limit"
                raise RefusedError(504, reason, "ask for less, or start the server with a higher `--time-limit`")
            if request.cancelled():
                raise RefusedError(503, "the request was stopped")
            return request.result()
        finally:
            self._requests.discard(request)
            request.cancel()
            left.cancel()

    async def _run(self, job: Job, left: asyncio.Future[object]) -> Reply:
        async with AsyncExitStack() as lanes:
            async with self._quick:
                proved_slow = asyncio.Event()
                running, turn = self._start(job, left, proved_slow), asyncio.create_task(proved_slow.wait())
                for task in (running, turn):
                    lanes.callback(task.cancel)
                # A quick job ends even for a client that has left, since that keeps its worker warm.
                await asyncio.wait([running, turn], timeout=_LONGEST_TURN, return_when=asyncio.FIRST_COMPLETED)
                if running.done():
                    return running.result()
                if again := self._slow.locked():
                    running.cancel()
            request = asyncio.current_task()
            left.add_done_callback(lambda _: request and request.cancel())
            await lanes.enter_async_context(self._slow)
            return await (self._start(job, left, proved_slow) if again else running)

    def _start(self, job: Job, left: asyncio.Future[object], proved_slow: asyncio.Event) -> asyncio.Task[Reply]:
        if left.done():
            raise asyncio.CancelledError
        return asyncio.create_task(self._exchange(job, proved_slow))

    def _take(self, topic: str) -> _Worker:
        """The worker that knows the topic best. Failing that a new one, since a job may cost its worker's life."""
        for dead in [worker for worker in self._idle if not worker.alive]:
            self._idle.remove(dead)
            dead.kill()
        best = max(self._idle, key=lambda worker: (worker.done[topic], -worker.done.total()), default=None)
        if best is None or (not best.done[topic] and len(self._idle) + self._busy < WORKERS):
            return _Worker(self._starter)
        self._idle.remove(best)
        return best

    async def _exchange(self, job: Job, proved_slow: asyncio.Event) -> Reply:
        worker, loop = self._take(job.topic), asyncio.get_running_loop()
        self._busy += 1
        try:
            slow = partial(loop.call_soon_threadsafe, proved_slow.set)
            reply = await loop.run_in_executor(self._threads, worker.exchange, job, slow)
        except asyncio.CancelledError:
            worker.kill()
            raise
        finally:
            self._busy -= 1
        if reply is None:
            hint = "ask for less, nest less deeply, or start the server with a higher `--memory-limit`"
            raise RefusedError(422, "this crashed the engine, or took more memory than the limit", hint)
        self._idle.append(worker)
        return reply

    def close(self) -> None:
        self._closed = True
        for request in self._requests:
            request.cancel()
        while self._idle:
            self._idle.pop().kill()
        self._starter.close()
