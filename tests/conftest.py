import pytest

from langgraph_souvenir import Memory
from tests.support.basics import Clock
from tests.support.servers import Proxy, Server


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "memory"


@pytest.fixture
def memory(folder, clock):
    """Real Chroma and the real embedder."""
    with Memory(folder, clock=clock) as opened:
        yield opened


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture
def proxy(server):
    with Proxy(server.url) as running:
        yield running
