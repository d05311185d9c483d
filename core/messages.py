"""Reading messages in whatever form an agent or a file holds them."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from langchain_core.messages import BaseMessage, ChatMessage, convert_to_messages

from langgraph_souvenir.core.limits import MAX_MESSAGES, instant
from langgraph_souvenir.core.records import Origin

SECTION_PREFIX = "do-not-render-souvenir-"  # Agent Chat UI hides ids that start with "do-not-render-"
SECTION_TAG = "souvenir_memories"
_OPENING = f"<{SECTION_TAG}"
_ROLES: dict[str, Origin] = {
    "human": "user",
    "user": "user",
    "ai": "agent",
    "assistant": "agent",
    "tool": "tool",
}
_TEXT_BLOCKS = ("text", "input_text", "output_text")


def as_messages(messages: Any) -> list[BaseMessage]:
    """LangChain messages from one or many objects, dicts, pairs or strings."""
    if isinstance(messages, str | BaseMessage | Mapping):
        messages = [messages]
    if not isinstance(messages, Iterable):
        raise TypeError(f"messages must be a list of messages, not {type(messages).__name__}.")
    given = list(messages)
    if len(given) > MAX_MESSAGES:
        raise ValueError(f"{len(given):,} messages in one call; the limit is {MAX_MESSAGES:,}. Send batches.")
    if all(issubclass(each, BaseMessage) for each in set(map(type, given))):
        return given
    return [_converted(message, number) for number, message in enumerate(given, 1)]


def role_of(message: BaseMessage) -> Origin | None:
    """Who speaks: "user", "agent" or "tool". None for what was put there by machinery."""
    if is_section(message) or message.additional_kwargs.get("lc_source") == "summarization":
        return None
    if message.type in _ROLES:  # this runs over whole threads, and isinstance is slow on pydantic models
        return _ROLES[message.type]
    role = message.role if isinstance(message, ChatMessage) else message.type
    return _ROLES.get(role.lower().removesuffix("messagechunk"))


def is_section(message: BaseMessage) -> bool:
    """Whether this is recalled memory. Some clients drop ids, so the opening tag counts too."""
    if (message.id or "").startswith(SECTION_PREFIX):
        return True
    return message.type == "human" and _is_wholly_a_section(message.content)


def text_of(message: BaseMessage) -> str:
    """The words of a message, without media, attached files or reasoning."""
    if isinstance(message.content, str):
        return message.content
    texts = (
        block if isinstance(block, str) else block.get("text")
        for block in message.content
        if isinstance(block, str) or block.get("type") in _TEXT_BLOCKS
    )
    return "\n".join(text for text in texts if isinstance(text, str))


def time_of(message: BaseMessage) -> datetime | None:
    """The time that an imported or backfilled message carries under `at`."""
    at = message.additional_kwargs.get("at")
    return instant("at", at) if isinstance(at, datetime) else None


def _is_wholly_a_section(content: object) -> bool:
    return isinstance(content, str) and content.startswith(_OPENING) and content.endswith(f"</{SECTION_TAG}>")


def _converted(message: Any, number: int) -> BaseMessage:
    if isinstance(message, BaseMessage):
        return message
    if isinstance(message, Mapping):
        message = {key: _lowered(key, value) for key, value in message.items()}
        if "tool" in (message.get("role"), message.get("type")):
            message.setdefault("tool_call_id", "")
        if message.get("tool_calls"):
            message.setdefault("content", "")
    try:
        return convert_to_messages([message])[0]
    except (ValueError, TypeError, KeyError, AttributeError, NotImplementedError):
        pass  # LangChain's own error quotes the message, secrets and all, so it is not chained
    raise ValueError(
        f"Message {number} cannot be read. Pass a LangChain message, or a dict such as "
        '{"role": "user", "content": "..."} whose role is user, assistant, tool or system.'
    )


def _lowered(key: str, value: Any) -> Any:
    return value.lower() if key == "role" and isinstance(value, str) else value
