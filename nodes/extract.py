"""The node that stores a turn."""

from typing import Any

from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes.base import BlockingNode, Update
from langgraph_souvenir.nodes.identity import IdentityResolver, UserOf
from langgraph_souvenir.nodes.recorder import Recorder
from langgraph_souvenir.nodes.state import messages_in


class ExtractNode(BlockingNode):
    """Stores what is new in the thread, in the user's private memory. It changes no state.

    Args:
        user_id: A function of the runtime that says who the user is, in place of the usual places.
        messages_key: The state key that holds the messages.
    """

    def __init__(
        self, memory: Memory, *, user_id: UserOf | None = None, messages_key: str = "messages"
    ) -> None:
        self._recorder = Recorder(memory)
        self._identities = IdentityResolver(engine_of(memory), user_id)
        self._key = messages_key

    def _step(self, state: Any) -> Update:
        messages = messages_in(state, self._key)
        if identity := self._identities.unless_store_is_down():
            self._recorder.record(identity, messages)
        return {}
