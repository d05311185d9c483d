"""Taking secrets and erased memories out of a thread."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from langchain_core.messages import BaseMessage, ToolCall
from langgraph.config import get_config

from langgraph_souvenir.core.extraction.episodes import MEMORY_TOOLS
from langgraph_souvenir.core.limits import check_names
from langgraph_souvenir.core.redaction.structures import has_placeholder, redact_value
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes.provenance import purged

T = TypeVar("T")
_CLEAN_MESSAGES = 100_000


class Cleaner:
    """Takes secrets and erased memories out of a thread."""

    def __init__(self, memory: Memory, exempt_tools: Iterable[str]) -> None:
        self._engine = engine_of(memory)
        self.exempt_tools = check_names("exempt_tools", exempt_tools)
        self._clean: set[int] = set()  # fingerprints, so that a long thread is not scanned at every step

    def redacted(self, value: T) -> T:
        return redact_value(self._engine.redactor, value, exempt_tools=self.exempt_tools)

    def cleaned(self, messages: Sequence[BaseMessage], reader: str | None = None) -> list[BaseMessage]:
        return purged(self._engine, [*map(self._redacted_once, messages)], reader)

    def _redacted_once(self, message: BaseMessage) -> BaseMessage:
        fields = vars(message)
        if fields.get("artifact") is not None or message.model_extra:  # their repr may not show everything
            return self.redacted(message)
        fingerprint = hash(tuple([v if type(v) is str else repr(v) if v else "" for v in fields.values()]))
        if fingerprint in self._clean:
            return message
        clean = self.redacted(message)
        if clean is message:
            if len(self._clean) >= _CLEAN_MESSAGES:
                self._clean.clear()
            self._clean.add(fingerprint)
        return clean


def guard_call(call: ToolCall) -> None:
    """Keeps the call from running with a placeholder for a secret. A reviewer can still edit it."""
    if call["name"] not in MEMORY_TOOLS and has_placeholder(call["args"]):
        from langgraph_souvenir.stores.saver import guard  # Imports the prebuilt agents, which is slow.

        guard.watch_call(get_config(), {"id": call["id"]} if call["id"] else call)
