import pytest
import rdflib
from hypothesis import HealthCheck, settings

import cpsparql
from tests import servers
from tests.support import EX, PREFIXES, need, store_of

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def no_public_endpoint(monkeypatch):
    """A test that names a preset must first point it at a server of its own."""
    for name in ("DBPEDIA", "WIKIDATA"):
        monkeypatch.setenv(f"CPSPARQL_{name}_URL", "not an address")


@pytest.fixture(scope="session")
def virtuoso(tmp_path_factory):
    """With a row cap of 1,000, a tenth of DBpedia's."""
    need(servers.program("virtuoso-t"), "Virtuoso: virtuoso-t on the PATH or in .servers/virtuoso/bin")
    with servers.virtuoso(tmp_path_factory.mktemp("virtuoso"), row_cap=1000) as server:
        yield server


@pytest.fixture(scope="session")
def oxigraph(tmp_path_factory):
    need(servers.program("oxigraph"), "the Oxigraph server: pip install oxigraph")
    with servers.oxigraph(tmp_path_factory.mktemp("oxigraph")) as server:
        yield server


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """`cpsparql serve`, with no argument but a free port."""
    with servers.serving(tmp_path_factory.mktemp("serve")) as server:
        yield server


@pytest.fixture(scope="module", params=["embedded", "rdflib", "oxigraph", "virtuoso"])
def connect_to(request):
    """Every kind of source in turn, as a function from Turtle or a file to a catalogue."""

    def connect(data):
        data = EX + PREFIXES + data if isinstance(data, str) else data
        if request.param == "embedded":
            return cpsparql.connect(store_of(data) if isinstance(data, str) else data)
        if request.param == "rdflib":
            return cpsparql.connect(rdflib.Graph().parse(data=servers.content(data), format="turtle"))
        server = request.getfixturevalue(request.param)
        return cpsparql.connect(server.url, graphs=[server.load(data)])

    connect.kind = request.param
    return connect
