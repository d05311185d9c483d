"""Reading messages in whatever form an agent or a file holds them."""

import re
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
_EMBEDDED_SECTION = re.compile(rf"^<{SECTION_TAG}\b[^<]*</{SECTION_TAG}>\s*", re.MULTILINE)
# Keys of additional_kwargs by which LangChain and deepagents mark the messages that they write themselves.
HARNESS_KEYS = ("lc_source", "deepagents_notification", "read_file_media_result")
_HARNESS_NAMES = "nemotron_"  # deepagents marks its prompts to that model by name alone
_REJECTION = "User rejected the tool call for `"  # HumanInTheLoopMiddleware's words


def as_messages(messages: Any) -> list[BaseMessage]:
    """Return LangChain messages from one or many objects, dicts, pairs or strings."""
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
    """Return who speaks: "user", "agent" or "tool".

    None for a system prompt, a section, a summary, a notification, a skill or a reviewer's note.
    """
    if is_section(message) or _is_from_harness(message):
        return None
    if message.type in _ROLES:  # this runs over whole threads, and isinstance is slow on pydantic models
        return _ROLES[message.type]
    role = message.role if isinstance(message, ChatMessage) else message.type
    return _ROLES.get(role.lower().removesuffix("messagechunk"))


def is_delegated(message: BaseMessage) -> bool:
    """Tell whether an agent wrote this message in the user's role, as a task for another agent."""
    return message.additional_kwargs.get("origin") == "agent" and role_of(message) == "user"


def review_note(message: BaseMessage) -> str:
    """Return what a reviewer wrote when rejecting or answering a tool call. Empty for any other message."""
    if message.type != "tool":
        return ""
    if (text := text_of(message)).startswith(_REJECTION):
        return text.partition("` with reason: ")[2]
    return text if message.additional_kwargs.get("lc_source") == "hitl_interrupt_decision" else ""


def sections_in(text: str) -> list[str]:
    """Return the sections that were joined to a message's text."""
    return [section.rstrip() for section in _EMBEDDED_SECTION.findall(text)]


def without_section(text: str) -> str:
    """Return a message's text without any section that was joined to it."""
    return _EMBEDDED_SECTION.sub("", text).strip() if _OPENING in text else text


def is_section(message: BaseMessage) -> bool:
    """Tell whether this message is recalled memory. Some clients drop ids, so the opening tag counts too."""
    if (message.id or "").startswith(SECTION_PREFIX):
        return True
    return message.type == "human" and _is_wholly_a_section(message.content)


def text_of(message: BaseMessage) -> str:
    """Return the words of a message, without media, attached files or reasoning."""
    if isinstance(message.content, str):
        return message.content
    texts = (
        block if isinstance(block, str) else block.get("text")
        for block in message.content
        if isinstance(block, str) or block.get("type") in _TEXT_BLOCKS
    )
    return "\n".join(text for text in texts if isinstance(text, str))


def time_of(message: BaseMessage) -> datetime | None:
    """Return the time that an imported or backfilled message carries under `at`."""
    at = message.additional_kwargs.get("at")
    return instant("at", at) if isinstance(at, datetime) else None


def _is_from_harness(message: BaseMessage) -> bool:
    if message.type == "tool" and isinstance(message.content, str) and message.content.startswith(_REJECTION):
        return True
    if message.type == "ai":
        return message.additional_kwargs.get("lc_source") == "summarization"
    is_marked = any(map(message.additional_kwargs.get, HARNESS_KEYS)) if message.additional_kwargs else False
    return is_marked or (message.name or "").startswith(_HARNESS_NAMES)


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
