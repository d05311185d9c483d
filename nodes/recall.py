"""The node that brings memories into a turn."""

from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.messages import as_messages, role_of
from langgraph_souvenir.core.section import Section
from langgraph_souvenir.core.thinking import without_thinking
from langgraph_souvenir.core.turns import latest_user_message, with_settings
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes import provenance
from langgraph_souvenir.nodes import state as thread
from langgraph_souvenir.nodes.base import BlockingNode, Update
from langgraph_souvenir.nodes.delegation import with_task_marked
from langgraph_souvenir.nodes.identity import IdentityResolver, RunIdentity, ScopeOf, SpacesOf, UserOf
from langgraph_souvenir.nodes.recaller import Recaller
from langgraph_souvenir.nodes.replay import note_private
from langgraph_souvenir.nodes.thinking import without_stale_thinking, without_thinking_after_change

Window = Callable[[list[BaseMessage]], Sequence[BaseMessage]]


class RecallNode(BlockingNode):
    """A graph node that puts the user's rules, profile and relevant memories in one section.

    The section goes just before the user's message. Earlier sections stay, and nothing is shown twice, so
    each request extends the one before. If the store is down, the run goes on without a section.

    Args:
        memory: Where to recall from.
        k: The most memories for one turn. Rules and the profile come on top.
        max_tokens: Their budget; 200 for each by default.
        output_key: Write the section, as a string, to this state key instead of among the messages.
        user_id: A function of the runtime that returns the user, in place of `context["user_id"]`.
        spaces: A function of the runtime that returns the shared spaces that the run may read.
        scope: A function of the runtime that returns the scope, in place of `context["memory_scope"]`.
        window: If your model node trims its prompt, the function that does it. What it leaves out can
            then be recalled.
        messages_key: The state key that holds the messages.

    Raises:
        ValueError: When it runs without a user, or without `output_key` on messages whose reducer is not
            `add_messages`.
        PermissionError: When the run names another user than the one that the server authenticated.

    Example:
        builder.add_node("recall", RecallNode(memory)).add_edge("recall", "model")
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
        scope: ScopeOf | None = None,
        window: Window | None = None,
        messages_key: str = "messages",
    ) -> None:
        self._engine = engine_of(memory)
        self._recaller = Recaller(memory, k, max_tokens)
        self._identities = IdentityResolver(self._engine, user_id, spaces, scope)
        self._output_key = output_key
        self._window: Window = window or list
        self._key = messages_key

    def _step(self, state: Any) -> Update:
        given = thread.messages_in(state, self._key)
        # In a tool loop the model has seen this turn already, and a section would change what it saw.
        is_new_turn = next(filter(None, map(role_of, reversed(given))), None) == "user"
        identity = self._identities.unless_store_is_down(given, starting=is_new_turn)
        messages = with_task_marked(given)
        if identity:
            messages = with_settings(messages, identity.settings)
            if not identity.stores:
                note_private(self._engine, identity, messages)
        with self._engine.repository.read_once():
            if self._output_key is None:
                return thread.update_to(self._key, given, self._with_section(identity, messages, is_new_turn))
            section = self._section(identity, messages, shown={})
        text = section.text if section else ""
        if text != thread.value_in(state, self._output_key):  # the prompt before the replies has changed
            messages = [without_thinking(message) for message in messages]
        return {self._output_key: text} | thread.update_to(self._key, given, messages)

    def _with_section(
        self, identity: RunIdentity | None, given: list[BaseMessage], is_new_turn: bool
    ) -> list[Any]:
        if not thread.can_rewrite(self._key):
            raise ValueError(
                f"RecallNode can only insert into {self._key!r} under the add_messages reducer. Use "
                'MessagesState, or RecallNode(memory, output_key="memories") and put that key in your prompt.'
            )
        messages = _in_place(provenance.purged(self._engine, given, identity.user_id if identity else None))
        if identity:
            messages = provenance.without_hidden_sections(messages, messages, identity)
        if not is_new_turn or (at := latest_user_message(messages)) is None:
            return without_thinking_after_change(given, messages)
        shown = provenance.shown_in(self._seen(messages))
        result: list[Any] = without_stale_thinking(messages)
        if section := self._section(identity, result, shown):
            result.insert(at, provenance.section_message(section, provenance.place_before(result[at])))
        return result

    def _section(
        self, identity: RunIdentity | None, messages: list[BaseMessage], shown: Mapping[str, int]
    ) -> Section | None:
        if identity is None or not identity.recalls:
            return None
        return self._recaller.section(identity, self._seen(messages), shown)

    def _seen(self, messages: list[BaseMessage]) -> list[BaseMessage]:
        return as_messages(self._window(list(messages)))


def _in_place(messages: list[BaseMessage]) -> list[BaseMessage]:
    """Put each section back before its message: a parent graph appends a subgraph's section after it."""
    following = (after for each, after in zip_longest(messages, messages[1:]) if provenance.place_of(each))
    if all(after and (provenance.place_of(after) or role_of(after) == "user") for after in following):
        return messages
    places = {provenance.place_before(message) for message in messages if role_of(message) == "user"}
    sections = [message for message in messages if provenance.place_of(message) in places]
    return provenance.placed(
        sections, (message for message in messages if provenance.place_of(message) not in places)
    )
