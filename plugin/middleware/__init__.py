"""Memory for `create_agent`, in one line."""

from importlib.util import find_spec

if find_spec("langchain") is None:
    raise ModuleNotFoundError(
        'MemoryMiddleware needs the langchain package: pip install "langgraph-souvenir[langchain]"',
        name="langchain",
    )

from langgraph_souvenir.middleware.hooks import MemoryMiddleware

__all__ = ["MemoryMiddleware"]
