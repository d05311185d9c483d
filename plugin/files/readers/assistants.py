"""The data exports of ChatGPT and Claude. Both keep every branch of an edited conversation."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from langgraph_souvenir.files.readers.found import Conversation, Fields, Place
from langgraph_souvenir.files.readers.messages import read_entry
from langgraph_souvenir.files.readers.times import time_in

_SPOKEN = (None, "text", "multimodal_text")
# What ChatGPT's page turns into a link or a widget. Of an entity, it shows the name.
_ENTITY = re.compile(r'\ue200entity\ue202\["[^"]*+", ?"([^"]*+)"[^\ue200\ue201]*+\ue201')
_WIDGET = re.compile(r" ?(?:\ue200[^\ue200\ue201]*+\ue201|【[\d:]++†[^【】]*+】)|[\ue203-\ue206]")
_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)


def read_chatgpt(chat: Fields, place: Place) -> Conversation:
    nodes = {name: Fields(node) for name, node in chat.inner("mapping").raw.items()}
    parents = {name: node.name("parent") for name, node in nodes.items()}
    entries = {name: node.inner("message") for name, node in nodes.items()}
    conversation = Conversation(thread_id=chat.name("conversation_id", "id"), at=time_in(chat, place))
    for number, name in enumerate(_branch(parents, entries, chat.name("current_node"), place), 1):
        if _was_shown(entries[name]):
            conversation.messages += read_entry(entries[name], place.at(f"message {number}"))
    for message in conversation.messages:
        if message.type == "ai":
            message.content = _WIDGET.sub("", _ENTITY.sub(r"\1", message.text))
    return conversation


def read_claude(chat: Fields, place: Place) -> Conversation:
    listed = chat.get("chat_messages") or []
    if not isinstance(listed, list):
        raise place.error('"chat_messages" must be a list.')
    entries = {entry.name("uuid") or str(n): entry for n, entry in enumerate(map(Fields, listed))}
    parents = {name: entry.name("parent_message_uuid") for name, entry in entries.items()}
    names = list(entries)
    if any(parent in entries for parent in parents.values()):  # older exports have no tree
        names = _branch(parents, entries, chat.name("current_leaf_message_uuid"), place)
    conversation = Conversation(thread_id=chat.name("uuid"), at=time_in(chat, place))
    for number, name in enumerate(names, 1):
        conversation.messages += read_entry(entries[name], place.at(f"message {number}"))
    return conversation


def _branch(
    parents: Mapping[str, str | None], entries: Mapping[str, Fields], last: str | None, place: Place
) -> list[str]:
    """The path to where the user ended: the node that the file names, or else the newest leaf."""
    if last not in parents:
        inner = set(parents.values())
        leaves = [name for name in reversed(list(parents)) if name not in inner] or list(parents)
        last = max(leaves, key=lambda name: time_in(entries[name], place) or _LONG_AGO, default=None)
    path: dict[str, None] = {}
    while last is not None and last in parents:
        if last in path:
            raise place.error("a message is its own ancestor. Download the export again.")
        path[last] = None
        last = parents[last]
    return list(path)[::-1]


def _was_shown(entry: Fields) -> bool:
    """Not the model's reasoning, its talk with tools, or custom instructions."""
    role = (entry.inner("author").name("role") or "").lower()
    return (
        role in ("user", "assistant")
        and entry.name("recipient") in (None, "all")
        and entry.inner("content").name("content_type") in _SPOKEN
        and not entry.inner("metadata").get("is_visually_hidden_from_conversation")
    )
