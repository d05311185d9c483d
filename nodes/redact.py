"""The node that takes secrets out of a thread."""

from collections.abc import Iterable
from typing import Any

from langchain_core.messages import AIMessage

from langgraph_souvenir.core.messages import role_of
from langgraph_souvenir.engine.memory import Memory
from langgraph_souvenir.nodes.base import BlockingNode, Update
from langgraph_souvenir.nodes.cleaning import Cleaner, guard_call
from langgraph_souvenir.nodes.provenance import place_of
from langgraph_souvenir.nodes.state import messages_in, update_to


class RedactNode(BlockingNode):
    """Replaces the secrets in the state's messages, and takes erased memories out of earlier sections.

    Put it first, and between your tools and the model. Between the model and the tools, it redacts the
    model's output, and a call that holds a placeholder then fails. If redaction fails, so does the run.
    Values that the model made up for its tool calls stay as written.

    Args:
        memory: The memory whose redactor and erasures apply.
        exempt_tools: Tools whose calls and results stay whole in the thread. Never in the memory.
        messages_key: The state key that holds the messages.

    Raises:
        RedactionError: From a run whose messages cannot be scanned.

    Example:
        builder.add_node("redact", RedactNode(memory)).add_edge(START, "redact")
    """

    def __init__(
        self, memory: Memory, *, exempt_tools: Iterable[str] = (), messages_key: str = "messages"
    ) -> None:
        self._cleaner = Cleaner(memory, exempt_tools)
        self._key = messages_key

    def _step(self, state: Any) -> Update:
        messages = messages_in(state, self._key)
        # Skip the check for erasures if no model call is next, or if RecallNode is about to make it.
        last = role_of(messages[-1]) if messages else None
        is_checked_later = last == "agent" or (last == "user" and any(map(place_of, messages)))
        clean = self._cleaner.cleaned(messages, refresh=not is_checked_later)
        if clean and isinstance(clean[-1], AIMessage):
            for call in clean[-1].tool_calls:
                guard_call(call)
        return update_to(self._key, messages, clean)
