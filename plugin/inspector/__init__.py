"""The inspector: a local web page to look into a memory and put it right."""

from langgraph_souvenir.inspector.server import serve_inspector

__all__ = ["serve_inspector"]
