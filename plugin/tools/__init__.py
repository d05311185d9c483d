"""Tools with which an agent searches and keeps its own memory."""

from langgraph_souvenir.tools.definitions import memory_tools

__all__ = ["memory_tools"]
