"""Reading and rewriting the messages of a graph's state."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage, HumanMessage
from langgraph.config import get_config
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from langgraph_souvenir.core.messages import SECTION_PREFIX, as_messages
from langgraph_souvenir.core.records import digest
from langgraph_souvenir.core.section import Section
from langgraph_souvenir.nodes.turns import erased_in
from langgraph_souvenir.stores.engine import Engine

M = TypeVar("M")
MARKS = "souvenir"  # the key, in a message's additional_kwargs, of the records that it shows
# A dict, like the section: LangGraph streams the new message objects that a node returns, but no dicts.
_REMOVE_ALL = {"role": "remove", "id": REMOVE_ALL_MESSAGES, "content": ""}


def without_memories(messages: Iterable[M]) -> list[M]:
    """The messages, objects or dicts, without the sections that `RecallNode` added. For showing a thread."""

    def id_of(message: Any) -> str:
        return str(message.get("id") if isinstance(message, Mapping) else getattr(message, "id", ""))

    return [message for message in messages if not id_of(message).startswith(SECTION_PREFIX)]


def messages_in(state: Any, key: str) -> list[BaseMessage]:
    messages = state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)
    if messages is None:
        raise ValueError(f"The state has no {key!r}. Use MessagesState, or name your key with messages_key=.")
    return as_messages(messages)


def section_in(message: BaseMessage) -> Section | None:
    marks = message.additional_kwargs.get(MARKS)
    return Section.read(message.content, marks) if marks else None


def section_message(section: Section, before: BaseMessage) -> dict[str, Any]:
    """In the user's role, since some models refuse a system message after the first."""
    message_id = SECTION_PREFIX + digest(before.id, section.text)
    return {"role": "user", "content": section.text, "id": message_id, MARKS: section.marks}


def purged(engine: Engine, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """The messages without the lines of erased memories. Those that stay whole are the same objects."""
    sections = {n: section for n, message in enumerate(messages) if (section := section_in(message))}
    erased = erased_in(engine, sections.values())
    kept = []
    for n, message in enumerate(messages):
        if erased and n in sections and (left := sections[n].without(erased)) != sections[n]:
            if not left.entries and isinstance(message, HumanMessage):
                continue
            extra = {**message.additional_kwargs, MARKS: left.marks}
            message = message.model_copy(update={"content": left.text, "additional_kwargs": extra})
        kept.append(message)
    return kept


def is_unchanged(before: Sequence[BaseMessage], after: Sequence[BaseMessage]) -> bool:
    return len(before) == len(after) and all(old is new for old, new in zip(before, after, strict=True))


def rewritten(messages: Sequence[Any]) -> list[Any]:
    """The update that, under `add_messages`, makes these the whole list."""
    return [_REMOVE_ALL, *messages]


def channel_of(key: str) -> Any:
    """The running graph's channel for a state key, or None if LangGraph no longer keeps it there."""
    read = get_config().get("configurable", {}).get("__pregel_read")
    return next(
        (held[key] for held in getattr(read, "args", ()) if isinstance(held, dict) and key in held), None
    )


def can_rewrite(key: str) -> bool:
    """Whether the key's reducer behaves like `add_messages`, tried on a copy of its channel."""
    if (channel := channel_of(key)) is None:
        return True
    trial = channel.copy()
    try:
        trial.update([rewritten([{"role": "user", "content": "", "id": "trial"}])])
        return [message.id for message in trial.get()] == ["trial"]
    except Exception:  # noqa: BLE001  The reducer is the application's, and may raise anything.
        return False
