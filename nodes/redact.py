"""The node that takes secrets out of a thread."""

from collections.abc import Iterable
from typing import Any

from langgraph.channels import LastValue
from langgraph.types import Overwrite

from langgraph_souvenir.core.limits import check_names
from langgraph_souvenir.core.redaction.structures import redact_message
from langgraph_souvenir.nodes import state as thread
from langgraph_souvenir.nodes.base import Node, Update
from langgraph_souvenir.stores.memory import Memory, engine_of


class RedactNode(Node):
    """Replaces the secrets in the state's messages, and takes erased memories out of earlier sections.

    Put it first, and between your tools and the model. If redaction fails, so does the run.

    Args:
        exempt_tools: Tools whose calls and results stay whole in the thread. Never in the memory.
        messages_key: The state key that holds the messages.
    """

    def __init__(
        self, memory: Memory, *, exempt_tools: Iterable[str] = (), messages_key: str = "messages"
    ) -> None:
        self._engine = engine_of(memory)
        self._exempt = check_names("exempt_tools", exempt_tools)
        self._key = messages_key

    def _step(self, state: Any) -> Update:
        messages = thread.messages_in(state, self._key)
        clean = [redact_message(self._engine.redactor, each, exempt_tools=self._exempt) for each in messages]
        clean = thread.purged(self._engine, clean)
        if thread.is_unchanged(messages, clean):
            return {}
        if thread.can_rewrite(self._key):
            return {self._key: thread.rewritten(clean)}
        return {self._key: clean if isinstance(thread.channel_of(self._key), LastValue) else Overwrite(clean)}
