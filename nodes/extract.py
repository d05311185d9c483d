"""The node that stores a turn."""

import logging
from typing import Any

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.nodes.base import Node, Update
from langgraph_souvenir.nodes.callers import Callers, UserOf
from langgraph_souvenir.nodes.state import messages_in
from langgraph_souvenir.nodes.turns import Recorder
from langgraph_souvenir.stores.memory import Memory, engine_of

logger = logging.getLogger("langgraph_souvenir")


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
        try:
            caller = self._callers.midway()
        except StoreError as error:
            logger.warning("Storing the turn failed, and the turn goes on without it: %s", error)
        else:
            self._recorder.record(caller, messages)
        return {}
