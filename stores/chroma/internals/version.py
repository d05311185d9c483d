"""The versions of Chroma whose private files and attributes this package knows."""

import re
from functools import cache
from importlib.metadata import version

from langgraph_souvenir.core.errors import StoreError

_FIRST, _NEXT = (1, 5, 9), (1, 6)  # as in pyproject.toml


@cache
def require_known_chroma() -> None:
    """Raise StoreError unless the installed Chroma is a known one. An installer can be made to allow any."""
    installed = version("chromadb")
    if not _FIRST <= tuple(map(int, re.findall(r"\d+", installed)[:3])) < _NEXT:
        first, following = (".".join(map(str, each)) for each in (_FIRST, _NEXT))
        raise StoreError(
            f"Souvenir cannot check or scrub the files of chromadb {installed}. "
            f'Run `pip install "chromadb>={first},<{following}"`. Nothing was changed.'
        )
