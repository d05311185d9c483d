"""The node that stores a turn."""

from typing import Any

from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes.base import Node, Update
from langgraph_souvenir.nodes.identity import Callers, UserOf
from langgraph_souvenir.nodes.recorder import Recorder
from langgraph_souvenir.nodes.state import messages_in


class ExtractNode(Node):
    """Stores what is new in the thread, in the user's private memory. It changes no state.

    Args:
        user_id: A function of the runtime that says who the user is, in place of the usual places.
        messages_key: The state key that holds the messages.
    """

    def __init__(
        self, memory: Memory, *, user_id: UserOf | None = None, messages_key: str = "messages"
    ) -> None:
        self._recorder = Recorder(memory)
        self._callers = Callers(engine_of(memory), user_id)
        self._key = messages_key

    def _step(self, state: Any) -> Update:
        messages = messages_in(state, self._key)
        if caller := self._callers.unless_store_is_down():
            self._recorder.record(caller, messages)
        return {}
