"""Keeps a tool from running with a placeholder in place of a secret.

A saver never sees a tool run, and cannot tell a resume from `get_state`. So it only notes here each call that
holds a placeholder. A LangChain callback, which runs before every tool, then refuses the call. The state is
left as it was saved, so a reviewer can still reject the call, or edit the real value back in.
"""

import threading
from collections.abc import Mapping
from contextvars import ContextVar
from functools import cache
from typing import Any

from cachetools import LRUCache
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tracers.context import register_configure_hook
from langgraph.prebuilt.tool_node import ToolInvocationError

from langgraph_souvenir.core.errors import SouvenirError
from langgraph_souvenir.core.redaction.structures import has_placeholder

_REMEMBERED = 100_000  # A run loads its checkpoint first, so the entries that it needs are the newest.


class RedactedArgumentsError(ToolInvocationError, SouvenirError):
    """A tool was called with a placeholder. `ToolNode` turns this into an error message, and goes on."""

    def __init__(self, tool_name: str) -> None:
        self.tool_name = tool_name
        self.message = (
            f"The tool {tool_name!r} was not run: a secret in its arguments was redacted when the thread was "
            "saved, and only a placeholder is left. Ask for the value again, or have the tool read it from "
            "its own configuration."
        )
        Exception.__init__(self, self.message)


class _PlaceholderGuard(BaseCallbackHandler):
    raise_error = run_inline = True
    ignore_llm = ignore_chat_model = ignore_chain = ignore_retriever = ignore_custom_event = True

    def __init__(self) -> None:
        self._watched: LRUCache[tuple[str, str], None] = LRUCache(_REMEMBERED)
        self._lock = threading.Lock()

    def watch(self, thread_id: str, name_or_call_id: str) -> None:
        with self._lock:
            self._watched[thread_id, name_or_call_id] = None

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **details: Any) -> None:
        name = serialized.get("name", "")
        threads = {_thread_id(ensure_config()), str((details.get("metadata") or {}).get("thread_id"))}
        keys = [(thread, key) for thread in threads for key in (name, details.get("tool_call_id"))]
        with self._lock:
            is_watched = any(key in self._watched for key in keys)
        if is_watched and has_placeholder(input_str):
            raise RedactedArgumentsError(name)


_guard = _PlaceholderGuard()
_installing = threading.Lock()


@cache
def _install() -> None:
    """Register the callback for the whole process. No run pays for it until a call needs it."""
    register_configure_hook(ContextVar("souvenir_guard", default=_guard), inheritable=False)


def watch_call(config: RunnableConfig, call: Mapping[str, Any]) -> None:
    """Make this call's tool refuse placeholders in this thread from now on."""
    with _installing:
        _install()
    for key in (call.get("name"), call.get("id")):  # By id too, as a reviewer may swap the tool.
        if isinstance(key, str):
            _guard.watch(_thread_id(config), key)


def _thread_id(config: RunnableConfig) -> str:
    return str(config.get("configurable", {}).get("thread_id"))
