"""Long-term memory for LangGraph agents: redact, extract, recall, compact.

Open a `Memory`. Then give it to `MemoryMiddleware` for a `create_agent` agent, or to `RedactNode`,
`RecallNode` and `ExtractNode` for a graph of your own. The names in `__all__` are public, and every
module below this one is private.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from langgraph_souvenir.backfilling import abackfill, backfill
    from langgraph_souvenir.core.errors import RedactionError, SouvenirError, StalePreviewError, StoreError
    from langgraph_souvenir.core.records import Hit, Record
    from langgraph_souvenir.core.redaction import Redactor
    from langgraph_souvenir.engine.erasure.preview import ErasurePreview
    from langgraph_souvenir.engine.memory import Memory
    from langgraph_souvenir.files import export_file, import_file
    from langgraph_souvenir.inspector import serve_inspector
    from langgraph_souvenir.middleware import MemoryMiddleware
    from langgraph_souvenir.nodes.compaction import compaction_graph
    from langgraph_souvenir.nodes.extract import ExtractNode
    from langgraph_souvenir.nodes.recall import RecallNode
    from langgraph_souvenir.nodes.redact import RedactNode
    from langgraph_souvenir.nodes.state import without_memories
    from langgraph_souvenir.scheduler import CompactionScheduler
    from langgraph_souvenir.stores.chroma_store import ChromaStore
    from langgraph_souvenir.stores.saver import RedactingSaver
    from langgraph_souvenir.tools import memory_tools

# Each name is imported on first use, so that importing the package costs nothing.
_MODULES = {
    "ChromaStore": "stores.chroma_store",
    "CompactionScheduler": "scheduler",
    "ErasurePreview": "engine.erasure.preview",
    "ExtractNode": "nodes.extract",
    "Hit": "core.records",
    "Memory": "engine.memory",
    "MemoryMiddleware": "middleware",
    "RecallNode": "nodes.recall",
    "Record": "core.records",
    "RedactNode": "nodes.redact",
    "RedactingSaver": "stores.saver",
    "RedactionError": "core.errors",
    "Redactor": "core.redaction",
    "SouvenirError": "core.errors",
    "StalePreviewError": "core.errors",
    "StoreError": "core.errors",
    "abackfill": "backfilling",
    "backfill": "backfilling",
    "compaction_graph": "nodes.compaction",
    "export_file": "files",
    "import_file": "files",
    "memory_tools": "tools",
    "serve_inspector": "inspector",
    "without_memories": "nodes.state",
}
__all__ = [
    "ChromaStore",
    "CompactionScheduler",
    "ErasurePreview",
    "ExtractNode",
    "Hit",
    "Memory",
    "MemoryMiddleware",
    "RecallNode",
    "Record",
    "RedactNode",
    "RedactingSaver",
    "RedactionError",
    "Redactor",
    "SouvenirError",
    "StalePreviewError",
    "StoreError",
    "abackfill",
    "backfill",
    "compaction_graph",
    "export_file",
    "import_file",
    "memory_tools",
    "serve_inspector",
    "without_memories",
]
if not TYPE_CHECKING and find_spec("langchain") is None:  # `import *` and `help` must work without it
    __all__.remove("MemoryMiddleware")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
