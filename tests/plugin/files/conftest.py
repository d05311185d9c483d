import pytest

from langgraph_souvenir.files.reading import read_file
from tests.support.files import REDACT, write_all


@pytest.fixture
def read(tmp_path):
    def read(content, name="log.json", **options):
        return read_file(write_all(tmp_path, {name: content}) / name, REDACT, **options)

    return read
