"""Reading the data exports of ChatGPT and Claude. Both keep every branch of an edited conversation."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import PurePosixPath

from langgraph_souvenir.core.limits import MAX_FACT_CHARACTERS
from langgraph_souvenir.core.text.sentences import pieces
from langgraph_souvenir.files.readers.found import ChatLog, Fact, Fields, Place, tidied
from langgraph_souvenir.files.readers.messages import read_entry
from langgraph_souvenir.files.readers.notes import split_notes
from langgraph_souvenir.files.readers.times import read_time, time_in

_SPOKEN = (None, "text", "multimodal_text")
# What ChatGPT's page turns into a link or a widget. Of an entity, it shows the name.
_ENTITY = re.compile(r'\ue200entity\ue202\["[^"]*+", ?"([^"]*+)"[^\ue200\ue201]*+\ue201')
_WIDGET = re.compile(r" ?(?:\ue200[^\ue200\ue201]*+\ue201|【[\d:]++†[^【】]*+】)|[\ue203-\ue206]")
_ARTIFACT = re.compile(r"<antArtifact\b.*?(?:</antArtifact>|\Z)", re.DOTALL)
# In Claude's memory: a title in bold or italics, and how it learnt a line.
_MEMORY_MARKS = re.compile(r"^([*_]{1,2})[^*_\n]+\1[ \t]*$|\[(?:stated|inferred|observed)\] ?", re.MULTILINE)
_ABOUT_THE_USER = ("profile", "preferences", "index", "overview", "")
_UNDONE = "messages that were edited or undone"
_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)


def read_chatgpt(chat: Fields, place: Place) -> ChatLog:
    """Read the messages that were shown, on the branch that the user ended on."""
    if chat.get("is_do_not_remember") is True:
        place.skip("conversations marked as not to be remembered")
        return ChatLog()
    nodes = {name: Fields(node) for name, node in chat.inner("mapping").raw.items()}
    parents = {name: node.name("parent") for name, node in nodes.items()}
    entries = {name: node.inner("message") for name, node in nodes.items()}
    conversation = ChatLog(thread_id=chat.name("conversation_id", "id"), at=time_in(chat, place))
    branch = _branch(parents, entries, chat.name("current_node"), place)
    place.skip(_UNDONE, len(entries) - len(branch))
    for number, name in enumerate(branch, 1):
        if _was_shown(entries[name]):
            conversation.messages += read_entry(entries[name], place.at(f"message {number}"))
        elif entries[name].raw:
            place.skip("hidden messages")
    for message in conversation.messages:
        if message.role == "agent":
            message.text = _WIDGET.sub("", _ENTITY.sub(r"\1", message.text))
    return conversation


def read_claude(chat: Fields, place: Place) -> ChatLog:
    """Read the current branch of a conversation, without its artifacts and attachments."""
    listed = chat.get("chat_messages") or []
    if not isinstance(listed, list):
        raise place.error('"chat_messages" must be a list.')
    entries = {entry.name("uuid") or str(n): entry for n, entry in enumerate(map(Fields, listed))}
    parents = {name: entry.name("parent_message_uuid") for name, entry in entries.items()}
    names = list(entries)
    if any(parent in entries for parent in parents.values()):  # older exports have no tree
        names = _branch(parents, entries, chat.name("current_leaf_message_uuid"), place)
    place.skip(_UNDONE, len(entries) - len(names))
    conversation = ChatLog(thread_id=chat.name("uuid"), at=time_in(chat, place))
    for number, name in enumerate(names, 1):
        place.skip("attachments", len(entries[name].items("attachments")))
        for message in read_entry(entries[name], place.at(f"message {number}")):
            if message.role == "tool" and (message.name or "").lower() in ("artifacts", "artifact"):
                place.skip("artifacts")
                continue
            if message.role == "agent":
                message.text, count = _ARTIFACT.subn("", message.text)
                place.skip("artifacts", count)
            conversation.messages.append(message)
    return conversation


def is_claude_memory(fields: Fields) -> bool:
    return fields.has("conversations_memory", "project_memories", "memory_files")


def read_claude_memory(memory: Fields, place: Place) -> Iterator[Fact]:
    """Yield a fact for each paragraph or list item. That of a project has the project's id as its scope."""
    account = memory.name("account_uuid")

    def facts(text: object, scope: str | None, lead: str = "", at: datetime | None = None) -> Iterator[Fact]:
        markdown = _MEMORY_MARKS.sub("", tidied(text).strip()) if isinstance(text, str) else ""
        for note in split_notes(markdown, None, place):
            for piece in pieces(note.text, MAX_FACT_CHARACTERS // 2):
                place.keep(piece)
                yield Fact(lead + piece, at, group=account, scope=scope)

    yield from facts(memory.get("conversations_memory"), None)
    for project, text in memory.inner("project_memories").raw.items():
        yield from facts(text, Fields({"id": project}).name("id"))
    for file in map(Fields, memory.items("memory_files")):
        path = PurePosixPath("/", file.name("path") or "")
        scope = path.parts[2] if len(path.parts) > 3 and path.parts[1] == "projects" else None
        # In people/dana.md, "Allergic to bees" is not about the user.
        lead = "" if path.stem in _ABOUT_THE_USER else f"{path.stem.replace('-', ' ').title()}: "
        yield from facts(file.get("content"), scope, lead, read_time(file.get("updated_at"), place))


def _branch(
    parents: Mapping[str, str | None], entries: Mapping[str, Fields], last: str | None, place: Place
) -> list[str]:
    """Return the path to where the user ended: the node that the file names, or else the newest leaf."""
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
    """Tell a turn from the model's reasoning, its talk with tools, and custom instructions."""
    role = (entry.inner("author").name("role") or "").lower()
    return (
        role in ("user", "assistant")
        and entry.name("recipient") in (None, "all")
        and entry.inner("content").name("content_type") in _SPOKEN
        and not entry.inner("metadata").get("is_visually_hidden_from_conversation")
    )
