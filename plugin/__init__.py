"""Long-term memory for LangGraph agents: redact, extract, recall, compact."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from langgraph_souvenir.core.errors import RedactionError, SouvenirError, StoreError
    from langgraph_souvenir.core.records import Hit, Record
    from langgraph_souvenir.core.redaction import Redactor
    from langgraph_souvenir.nodes.extract import ExtractNode
    from langgraph_souvenir.nodes.recall import RecallNode
    from langgraph_souvenir.nodes.redact import RedactNode
    from langgraph_souvenir.nodes.state import without_memories
    from langgraph_souvenir.stores.memory import Memory
    from langgraph_souvenir.stores.saver import RedactingSaver

# Each name is imported on first use, so that importing the package costs nothing.
_HOMES = {
    "ExtractNode": "nodes.extract",
    "RecallNode": "nodes.recall",
    "RedactNode": "nodes.redact",
    "Hit": "core.records",
    "Memory": "stores.memory",
    "Record": "core.records",
    "RedactingSaver": "stores.saver",
    "RedactionError": "core.errors",
    "Redactor": "core.redaction",
    "SouvenirError": "core.errors",
    "StoreError": "core.errors",
    "without_memories": "nodes.state",
}
__all__ = [
    "ExtractNode",
    "Hit",
    "Memory",
    "RecallNode",
    "Record",
    "RedactNode",
    "RedactingSaver",
    "RedactionError",
    "Redactor",
    "SouvenirError",
    "StoreError",
    "without_memories",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
