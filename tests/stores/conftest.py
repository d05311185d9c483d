import uuid
from contextlib import ExitStack

import pytest

from benchmarks.workload import WordEmbeddings
from langgraph_souvenir import Memory


@pytest.fixture
def database(server):
    return server.new_database(uuid.uuid4().hex)


@pytest.fixture
def worker(proxy, database):
    """Opens the store as another process would: other headers share no cache and no lock."""
    with ExitStack() as stack:

        def open_one(url=proxy.url, name=None, **options):
            options = {"database": database, "timeout": 30, "embeddings": WordEmbeddings(), **options}
            return stack.enter_context(Memory(url, headers={"X-Worker": name or uuid.uuid4().hex}, **options))

        yield open_one
