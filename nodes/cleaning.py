"""Takes secrets and erased memories out of a thread."""

from collections.abc import Iterable, Sequence
from typing import TypeVar, cast

from langchain_core.messages import BaseMessage, ToolCall
from langchain_core.runnables import ensure_config

from langgraph_souvenir.core.limits import check_names
from langgraph_souvenir.core.redaction.made_up import ThreadRedactor
from langgraph_souvenir.core.redaction.structures import redact_value
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes.provenance import purged
from langgraph_souvenir.nodes.thinking import without_thinking_after_change
from langgraph_souvenir.stores.saver import state

T = TypeVar("T")


class Cleaner:
    """Takes secrets and erased memories out of a thread."""

    def __init__(self, memory: Memory, exempt_tools: Iterable[str]) -> None:
        self._engine = engine_of(memory)
        self.exempt_tools = check_names("exempt_tools", exempt_tools)
        self._redactor = ThreadRedactor(self._engine.redactor, self.exempt_tools)

    def redacted(self, value: T, thread: Sequence[BaseMessage] = ()) -> T:
        """Return the value without its secrets. What the model made up in this `thread` stays."""
        return cast(T, self._redactor.redact(value, _thread_id(), after=thread))

    def redacted_in_full(self, value: T) -> T:
        """Return the value without its secrets, made up or not."""
        return redact_value(self._engine.redactor, value, exempt_tools=self.exempt_tools)

    def cleaned(
        self, messages: Sequence[BaseMessage], reader: str | None = None, *, refresh: bool = True
    ) -> list[BaseMessage]:
        """Return a thread's messages without secrets or erased memories. Unchanged ones are not copied."""
        clean = purged(self._engine, self.redacted(list(messages)), reader, refresh=refresh)
        return without_thinking_after_change(messages, clean)


def guard_call(call: ToolCall) -> None:
    """Keep a call of this run from running with a placeholder for a secret. A reviewer can still edit it."""
    state.guard_call(ensure_config(), call)


def _thread_id() -> str | None:
    thread_id = ensure_config()["configurable"].get("thread_id")
    return None if thread_id is None else str(thread_id)
