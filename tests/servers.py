"""Real SPARQL servers on 127.0.0.1, for the tests and the benchmarks."""

import gzip
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx

ROOT = Path(__file__).resolve().parent.parent
_SEARCH = os.pathsep.join([str(ROOT / ".servers/virtuoso/bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
_GRAPHS = count(1)
_INI = """[Database]
DatabaseFile = v.db
ErrorLogFile = v.log
LockFile = v.lck
TransactionFile = v.trx
xa_persistent_file = v.pxa
TempStorage = TempDatabase
[TempDatabase]
DatabaseFile = t.db
TransactionFile = t.trx
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
CaseMode = 2
DirsAllowed = .
NumberOfBuffers = 60000
MaxDirtyBuffers = 40000
[HTTPServer]
ServerPort = 127.0.0.1:{port}
ServerThreads = 10
MaxKeepAlives = 10
[SPARQL]
ResultSetMaxRows = {row_cap}
MaxQueryExecutionTime = {time_limit}
"""


def program(name):
    return shutil.which(name, path=_SEARCH)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def content(data):
    """Turtle text, or the bytes of a file."""
    if isinstance(data, str):
        return data.encode()
    return gzip.decompress(data.read_bytes()) if data.suffix == ".gz" else data.read_bytes()


@contextmanager
def _running(command, folder, url):
    with (folder / "output.log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        for _ in range(600):
            assert process.poll() is None, (folder / "output.log").read_text()
            try:
                if httpx.post(url, data={"query": "ASK { ?s ?p ?o }"}).status_code == 200:
                    break
            except httpx.TransportError:
                pass
            time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait()


class Virtuoso:
    def __init__(self, folder):
        self.folder, self.port, self.sql_port = folder, free_port(), free_port()
        self.url = self.update_url = f"http://127.0.0.1:{self.port}/sparql"

    def sql(self, statements):
        isql = Path(program("virtuoso-t")).with_name("isql")
        command = [isql, f"127.0.0.1:{self.sql_port}", "dba", "dba", f"exec={statements}"]
        output = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600)
        assert "*** Error" not in output.stdout + output.stderr, output.stdout + output.stderr
        return output.stdout

    def load(self, data, graph=None):
        """Put Turtle or N-Triples in a graph of its own, and return the graph's IRI."""
        name = f"data{next(_GRAPHS)}"
        graph = graph or f"urn:test:{name}"
        (self.folder / f"{name}.ttl").write_bytes(content(data))
        faults = f"select count(*) from DB.DBA.load_list where ll_error is not null and ll_graph = '{graph}';"
        assert "\n0" in self.sql(f"ld_dir('.', '{name}.ttl', '{graph}'); rdf_loader_run(); {faults}")
        return graph


@contextmanager
def virtuoso(folder, row_cap=10_000, time_limit=60):
    server = Virtuoso(folder)
    ini = _INI.format(port=server.port, sql_port=server.sql_port, row_cap=row_cap, time_limit=time_limit)
    (folder / "virtuoso.ini").write_text(ini)
    with _running([program("virtuoso-t"), "-f", "-c", "virtuoso.ini"], folder, server.url):
        yield server


class Oxigraph:
    def __init__(self):
        self.port = free_port()
        self.url, self.update_url, self.store_url = (
            f"http://127.0.0.1:{self.port}/{path}" for path in ("query", "update", "store")
        )

    def load(self, data, graph=None):
        """Put Turtle or N-Triples in a graph of its own, and return the graph's IRI."""
        graph = graph or f"urn:test:data{next(_GRAPHS)}"
        headers = {"Content-Type": "text/turtle"}
        httpx.post(
            self.store_url, params={"graph": graph}, content=content(data), headers=headers, timeout=600
        ).raise_for_status()
        return graph


@contextmanager
def oxigraph(folder):
    server = Oxigraph()
    with _running([program("oxigraph"), "serve", "--bind", f"127.0.0.1:{server.port}"], folder, server.url):
        yield server


def dask_cluster():
    """Two workers."""
    from distributed import LocalCluster

    scheduler = {"dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    return LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **options)


class Served:
    """`cpsparql serve`, in a process group of its own."""

    def __init__(self, process, url, log):
        self.process, self.url, self.sparql, self.log = process, url, f"{url}sparql", log
        self.http = httpx.Client(base_url=url, timeout=120)

    def api(self, name, /, **body):
        return self.http.post(f"api/{name}", json=body)

    def ask(self, query, accept="*/*", **parameters):
        return self.http.post("sparql", data={"query": query, **parameters}, headers={"Accept": accept})


@contextmanager
def serving(folder, *arguments, command=(sys.executable, "-m", "cpsparql")):
    """Whatever its clients have sent, it must not have printed a traceback."""
    log = folder / f"serve{next(_GRAPHS)}.log"
    with log.open("w") as output:
        line = [*command, "serve", "--port", "0", *map(str, arguments)]
        process = subprocess.Popen(line, stdout=output, stderr=output, start_new_session=True, preexec_fn=_heed_ctrl_c)
    try:
        while not (url := re.search(r"editor is at (\S+)", log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.05)
        server = Served(process, url[1], log)
        with server.http:
            server.http.get("api/start").raise_for_status()
            yield server
    finally:
        process.terminate()
        process.wait()
    assert "Traceback" not in log.read_text(), log.read_text()


def _heed_ctrl_c():
    """A job in the background inherits that it ignores it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-gpu", "--disable-quic"])
