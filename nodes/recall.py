"""The node that brings memories into a turn."""

from typing import Any

from langgraph_souvenir.core.messages import role_of
from langgraph_souvenir.nodes import state as thread
from langgraph_souvenir.nodes.base import Node, Update
from langgraph_souvenir.nodes.callers import Callers, SpacesOf, UserOf
from langgraph_souvenir.nodes.turns import Recaller
from langgraph_souvenir.stores.memory import Memory, engine_of


class RecallNode(Node):
    """Puts the memories that bear on the user's message in one section, just before that message.

    Earlier sections stay, and nothing is shown twice, so each request extends the one before.

    Args:
        k: The most memories for one turn. Standing rules come on top.
        max_tokens: Their budget; 200 for each by default.
        output_key: Write the section, as a string, to this state key and leave the messages alone.
        user_id: A function of the runtime that says who the user is, in place of the usual places.
        spaces: A function of the runtime that names the shared spaces that the run may read.
        messages_key: The state key that holds the messages.
    """

    def __init__(
        self,
        memory: Memory,
        *,
        k: int = 8,
        max_tokens: int | None = None,
        output_key: str | None = None,
        user_id: UserOf | None = None,
        spaces: SpacesOf | None = None,
        messages_key: str = "messages",
    ) -> None:
        self._engine = engine_of(memory)
        self._recaller = Recaller(memory, k, max_tokens)
        self._callers = Callers(self._engine, user_id, spaces)
        self._output_key = output_key
        self._key = messages_key

    def _step(self, state: Any) -> Update:
        given = thread.messages_in(state, self._key)
        is_new_turn = bool(given) and role_of(given[-1]) == "user"
        caller = self._callers.at_start() if is_new_turn else self._callers.midway()
        if self._output_key is not None:
            section = self._recaller.section(caller, given, shown=())
            return {self._output_key: section.text if section else ""}
        if not thread.can_rewrite(self._key):
            raise ValueError(
                f"RecallNode can only insert into {self._key!r} under the add_messages reducer. Use "
                'MessagesState, or RecallNode(memory, output_key="memories") and put that key in your prompt.'
            )
        messages = thread.purged(self._engine, given)
        # In a tool loop the model has seen this turn already, and a section would change what it saw.
        if is_new_turn and not (len(messages) > 1 and thread.section_in(messages[-2])):
            sections = filter(None, map(thread.section_in, messages))
            shown = {record_id for section in sections for _, record_id in section.entries}
            if section := self._recaller.section(caller, messages, shown):
                *history, latest = messages
                return {
                    self._key: thread.rewritten([*history, thread.section_message(section, latest), latest])
                }
        return {} if thread.is_unchanged(given, messages) else {self._key: thread.rewritten(messages)}
