"""The node that stores a turn."""

from typing import Any

from langgraph_souvenir.core.turns import latest_user_message, with_settings
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes import state as thread
from langgraph_souvenir.nodes.base import BlockingNode, Update
from langgraph_souvenir.nodes.delegation import with_task_marked
from langgraph_souvenir.nodes.identity import IdentityResolver, ScopeOf, UserOf
from langgraph_souvenir.nodes.recorder import Recorder
from langgraph_souvenir.nodes.thinking import stamped


class ExtractNode(BlockingNode):
    """A graph node that stores what is new in the thread, in the user's own memory.

    Put it after the model's last reply. It changes no message's content. If the store is down, the turn
    waits in the memory's backlog and the run goes on.

    Args:
        memory: Where to store.
        user_id: A function of the runtime that returns the user, in place of `context["user_id"]`.
        scope: A function of the runtime that returns the scope, in place of `context["memory_scope"]`.
        messages_key: The state key that holds the messages.

    Raises:
        ValueError: When it runs without a user, or on a state without `messages_key`.
        RedactionError: When it runs on a text that cannot be scanned for secrets.

    Example:
        builder.add_node("extract", ExtractNode(memory)).add_edge("model", "extract")
    """

    _waits_for = "write"

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: UserOf | None = None,
        scope: ScopeOf | None = None,
        messages_key: str = "messages",
    ) -> None:
        self._recorder = Recorder(memory)
        self._identities = IdentityResolver(engine_of(memory), user_id, scope_of=scope)
        self._key = messages_key

    def _step(self, state: Any) -> Update:
        given = thread.messages_in(state, self._key)
        identity = self._identities.to_store(given)
        messages = with_settings(with_task_marked(given), identity.settings)
        self._recorder.record(identity, messages)
        if thread.can_rewrite(self._key):
            messages = stamped(messages, latest_user_message(messages) or 0)
        return thread.update_to(self._key, given, messages)
