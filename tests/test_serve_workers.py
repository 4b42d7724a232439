"""A runaway or a crash costs only its own request, and no process outlives the server."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

import cpsparql
from cpsparql.web.limits import SLOW_REQUESTS
from cpsparql.web.pool import QUICK_REQUESTS
from tests import servers
from tests.support import EXAMPLES, cli

GIORGIO = (EXAMPLES / "giorgio.prefs").read_text()
PRODUCT = " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(6))
# This takes for ever, and no memory.
NEVER = "".join(f"?s{n} ?p{n} ?o{n} FILTER EXISTS {{ " for n in range(6)) + "FILTER(RAND() > 1)" + "}" * 6
ENDLESS = f"ASK {{ {NEVER} }}"
NO_FORK = "import multiprocessing as m, cpsparql.cli as c; m.get_all_start_methods = lambda: ['spawn']; c.start()"


def ranks_rightly(server):
    rows = server.api("rank", text=GIORGIO, closed=True, limit=4).json()["rows"]
    return [row["score"] for row in rows] == ["15", "15", "15", "13"]


def family(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def living(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return found


def slowed(server):
    """The workers that have given way."""
    found = []
    for process in family(server):
        with suppress(psutil.Error, OSError):
            found += [process] * any(
                os.getpriority(os.PRIO_PROCESS, thread.id) > os.nice(0) for thread in process.threads()
            )
    return found


def wait_for(condition):
    """A hang ends at the tests' own time limit."""
    while not (found := condition()):
        time.sleep(0.05)
    return found


@pytest.fixture(params=["files", "store", "no fork"])
def serving(request, tmp_path):
    source, options = ["--data", EXAMPLES / "books.ttl"], {}
    if request.param == "store":
        cpsparql.load_store(source[1], tmp_path / "store")
        source = ["--store", tmp_path / "store"]
    if request.param == "no fork":
        options = {"command": (sys.executable, "-c", NO_FORK)}
    return lambda *arguments: servers.serving(tmp_path, *source, *arguments, **options)


def test_time_limit(tmp_path):
    with servers.serving(tmp_path, "--time-limit", 2) as server, ThreadPoolExecutor() as threads:
        theory = f"rank ?s0 where {{ {NEVER} }} then by highest a"
        answers = [threads.submit(server.ask, ENDLESS), threads.submit(server.api, "rank", text=theory)]
        assert answers[0].result().status_code == 504 and "more than 2 s" in answers[0].result().text
        assert answers[1].result().status_code == 504
        wait_for(lambda: not slowed(server))
        assert ranks_rightly(server)


def test_memory_and_depth(tmp_path):
    doubled = "".join(f"BIND(CONCAT(?t{n}, ?t{n}, ?t{n}, ?t{n}) AS ?t{n + 1}) " for n in range(16))
    with servers.serving(tmp_path, "--memory-limit", 400) as server:
        for query, words in {
            f'SELECT (STRLEN(?t16) AS ?n) {{ BIND("a" AS ?t0) {doubled} }}': "more memory than the limit",
            "ASK { FILTER(" + "(" * 100_000 + "1" + ")" * 100_000 + ") }": "which is the limit",
            "ASK { " + "<< " * 100_000 + "}": "crashed the engine",
            f'SELECT * {{ BIND("{"a" * 100_000}" AS ?a) {PRODUCT} }}': "100,000,000 bytes in an answer",
        }.items():
            assert (answer := server.ask(query)).status_code == 422 and words in answer.text
            assert ranks_rightly(server)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a priority for each thread")
def test_runaways_starve_nobody_and_end_with_their_clients(tmp_path):
    with servers.serving(tmp_path, "--time-limit", 3600) as server:
        address = httpx.URL(server.url)
        target = address.copy_with(path="/sparql", params={"query": ENDLESS}).raw_path
        clients = [
            socket.create_connection((address.host, address.port)) for _ in range(SLOW_REQUESTS + QUICK_REQUESTS)
        ]
        for client in clients:
            client.sendall(b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n" % target)
        with ThreadPoolExecutor(16) as threads:
            assert all(threads.map(ranks_rightly, [server] * 64))
        running = wait_for(lambda: len(found := slowed(server)) == SLOW_REQUESTS and found)
        assert all("Seccomp:\t2" in Path(f"/proc/{worker.pid}/status").read_text() for worker in running)
        for client in clients:
            client.close()
        wait_for(lambda: not living(running) and not slowed(server))
        assert ranks_rightly(server)


def test_a_worker_that_died_while_idle_is_replaced(tmp_path):
    with servers.serving(tmp_path) as server:
        assert ranks_rightly(server)
        (worker,) = [process for process in family(server) if process.ppid() != server.process.pid]
        worker.kill()
        wait_for(lambda: not living([worker]))
        assert ranks_rightly(server)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a priority for each thread")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_server(serving, ending):
    with serving("--time-limit", 3600) as server, ThreadPoolExecutor() as threads:
        answer = threads.submit(server.ask, ENDLESS)
        wait_for(lambda: slowed(server))
        assert ranks_rightly(server)
        processes = family(server)
        (os.killpg if ending == signal.SIGINT else os.kill)(server.process.pid, ending)  # A terminal tells the group.
        status = server.process.wait()
        wait_for(lambda: not living(processes))
        if ending == signal.SIGINT:
            assert (status, answer.result().status_code, server.log.read_text().count("\n")) == (0, 503, 1)


def test_what_stops_it_from_starting(served):
    assert "Address already in use" in cli("serve", "--port", httpx.URL(served.url).port).stderr
    assert "cannot read none.ttl" in cli("serve", "--port", 0, "--data", "none.ttl").stderr
    assert "cannot read none.prefs" in cli("serve", "--port", 0, "none.prefs").stderr
    script = "import sys, cpsparql.cli as c; assert not {'fastapi', 'pydantic', 'uvicorn'} & set(sys.modules)\n"
    script += "sys.modules['fastapi'] = None; c.start()"
    done = subprocess.run([sys.executable, "-c", script, "serve"], capture_output=True, text=True)
    assert done.returncode == 2 and "pip install 'cpsparql[web]'" in done.stderr
