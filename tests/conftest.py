import pytest
from hypothesis import HealthCheck, settings

from tests import servers
from tests.support import need

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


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
