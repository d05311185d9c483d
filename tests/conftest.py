import pytest

from langgraph_souvenir import Memory
from tests.support.basics import Clock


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
