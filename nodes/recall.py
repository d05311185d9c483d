"""The node that brings memories into a turn."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.messages import as_messages, role_of
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes import provenance
from langgraph_souvenir.nodes import state as thread
from langgraph_souvenir.nodes.base import BlockingNode, Update
from langgraph_souvenir.nodes.identity import IdentityResolver, SpacesOf, UserOf
from langgraph_souvenir.nodes.recaller import Recaller

Window = Callable[[list[BaseMessage]], Sequence[BaseMessage]]


class RecallNode(BlockingNode):
    """Puts the memories that bear on the user's message in one section, just before that message.

    Earlier sections stay, and nothing is shown twice, so each request extends the one before.

    Args:
        k: The most memories for one turn. Standing rules come on top.
        max_tokens: Their budget; 200 for each by default.
        output_key: Write the section, as a string, to this state key and leave the messages alone.
        user_id: A function of the runtime that says who the user is, in place of the usual places.
        spaces: A function of the runtime that names the shared spaces that the run may read.
        window: If your model node trims its prompt, the function that does it. What it leaves out can
            then be recalled.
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
        window: Window | None = None,
        messages_key: str = "messages",
    ) -> None:
        self._engine = engine_of(memory)
        self._recaller = Recaller(memory, k, max_tokens)
        self._identities = IdentityResolver(self._engine, user_id, spaces)
        self._output_key = output_key
        self._window: Window = window or list
        self._key = messages_key

    def _step(self, state: Any) -> Update:
        given = thread.messages_in(state, self._key)
        # In a tool loop the model has seen this turn already, and a section would change what it saw.
        is_new_turn = next(filter(None, map(role_of, reversed(given))), None) == "user"
        identity = self._identities.unless_store_is_down(starting=is_new_turn)
        if self._output_key is not None:
            section = identity and self._recaller.section(identity, self._seen(given), shown=())
            return {self._output_key: section.text if section else ""}
        if not thread.can_rewrite(self._key):
            raise ValueError(
                f"RecallNode can only insert into {self._key!r} under the add_messages reducer. Use "
                'MessagesState, or RecallNode(memory, output_key="memories") and put that key in your prompt.'
            )
        messages: list[Any] = _in_place(
            provenance.purged(self._engine, given, identity.user_id if identity else None)
        )
        at = thread.latest_user_message(messages)
        if identity and is_new_turn and at is not None:
            seen = self._seen(messages)
            if section := self._recaller.section(identity, seen, provenance.shown_in(seen)):
                messages.insert(
                    at, provenance.section_message(section, provenance.place_before(messages[at]))
                )
        return thread.update_to(self._key, given, messages)

    def _seen(self, messages: list[BaseMessage]) -> list[BaseMessage]:
        return as_messages(self._window(list(messages)))


def _in_place(messages: list[BaseMessage]) -> list[BaseMessage]:
    """A parent graph appends a subgraph's section after the user's message. This puts it back."""
    following = (after for each, after in zip_longest(messages, messages[1:]) if provenance.place_of(each))
    if all(after and (provenance.place_of(after) or role_of(after) == "user") for after in following):
        return messages
    places = {provenance.place_before(message) for message in messages if role_of(message) == "user"}
    sections = [message for message in messages if provenance.place_of(message) in places]
    return provenance.placed(
        sections, (message for message in messages if provenance.place_of(message) not in places)
    )
