"""Reads and rewrites the messages of a graph's state."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage
from langgraph.channels import LastValue
from langgraph.config import get_config
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.types import Overwrite

from langgraph_souvenir.core.messages import SECTION_PREFIX, as_messages

M = TypeVar("M")
# A dict: LangGraph streams the new message objects that a node returns, but no dicts.
_REMOVE_ALL = {"role": "remove", "id": REMOVE_ALL_MESSAGES, "content": ""}


def without_memories(messages: Iterable[M]) -> list[M]:
    """Leave out the sections that `RecallNode` added, for showing a thread to its user.

    Args:
        messages: A thread's messages, as objects or dicts.

    Returns:
        The other messages, unchanged and in order.

    Example:
        shown = without_memories(result["messages"])
    """

    def id_of(message: Any) -> str:
        return str(message.get("id") if isinstance(message, Mapping) else getattr(message, "id", ""))

    return [message for message in messages if not id_of(message).startswith(SECTION_PREFIX)]


def value_in(state: Any, key: str) -> Any:
    return state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)


def messages_in(state: Any, key: str) -> list[BaseMessage]:
    if (messages := value_in(state, key)) is None:
        raise ValueError(f"The state has no {key!r}. Use MessagesState, or name your key with messages_key=.")
    return as_messages(messages)


def update_to(key: str, before: Sequence[BaseMessage], after: Sequence[Any]) -> dict[str, Any]:
    """Return the update that turns one list of messages into another, whatever the key's reducer."""
    if len(before) == len(after) and all(old is new for old, new in zip(before, after, strict=True)):
        return {}
    if not can_rewrite(key):
        return {key: after if isinstance(_channel_of(key), LastValue) else Overwrite(after)}
    ids = [message.id for message in before]
    if all(ids) and ids == [getattr(message, "id", None) for message in after]:
        # Just the changed ones, so that what a parallel branch adds in this step is kept.
        return {key: [new for old, new in zip(before, after, strict=True) if new is not old]}
    return {key: [_REMOVE_ALL, *after]}


def can_rewrite(key: str) -> bool:
    """Tell whether the key's reducer behaves like `add_messages`, by trying an empty copy of its channel."""
    if (channel := _channel_of(key)) is None:
        return True
    try:
        trial = channel.from_checkpoint([])  # empty, since a reducer may change its list in place
        trial.update([[_REMOVE_ALL, {"role": "user", "content": "", "id": "trial"}]])
        return [message.id for message in trial.get()] == ["trial"]
    except Exception:  # noqa: BLE001  The reducer is the application's, and may raise anything.
        return False


def _channel_of(key: str) -> Any:
    """Return the running graph's channel for a state key, or None if LangGraph no longer keeps it there."""
    read = get_config().get("configurable", {}).get("__pregel_read")
    return next(
        (held[key] for held in getattr(read, "args", ()) if isinstance(held, dict) and key in held), None
    )
