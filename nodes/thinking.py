"""Decides when Claude's signed thinking must leave a request.

The API refuses a thinking block once anything before it has changed. So a reply that has one is stamped with
a checksum of the messages that it answered, and keeps its thinking only while they are the same.
"""

import json
import zlib
from collections.abc import Sequence

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.messages import text_of
from langgraph_souvenir.core.thinking import is_signed_thinking, without_thinking

PREFIX = "souvenir_prefix"  # the key in a reply's additional_kwargs


def stamped(messages: Sequence[BaseMessage], start: int) -> list[BaseMessage]:
    """Stamp the replies from position `start` on that have thinking and no stamp yet."""
    if not any(_has_thinking(each) and PREFIX not in each.additional_kwargs for each in messages[start:]):
        return list(messages)
    result, checksum = list(messages), 0
    for number, message in enumerate(messages):
        if number >= start and _has_thinking(message) and PREFIX not in message.additional_kwargs:
            extra = {**message.additional_kwargs, PREFIX: checksum}
            result[number] = message.model_copy(update={"additional_kwargs": extra})
        checksum = _extended(checksum, message)
    return result


def without_stale_thinking(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Drop the thinking of each reply that has no stamp, or that no longer follows what it answered."""
    if not any(map(_has_thinking, messages)):
        return list(messages)
    result, checksum = [], 0
    for message in messages:
        is_stale = message.type == "ai" and message.additional_kwargs.get(PREFIX) != checksum
        result.append(without_thinking(message) if is_stale else message)
        checksum = _extended(checksum, result[-1])
    return result


def without_thinking_after_change(
    before: Sequence[BaseMessage], after: Sequence[BaseMessage]
) -> list[BaseMessage]:
    """Return `after` without the thinking that follows its first difference from `before`."""
    if not any(map(_has_thinking, after)):
        return list(after)
    for number, (old, new) in enumerate(zip(before, after, strict=False)):
        if old is not new and _extended(0, old) != _extended(0, new):
            first = number + 1 if old.id == new.id else number  # a reply's thinking precedes its own text
            return [*after[:first], *map(without_thinking, after[first:])]
    return list(after)


def _has_thinking(message: BaseMessage) -> bool:
    return (
        message.type == "ai"
        and not isinstance(message.content, str)
        and any(map(is_signed_thinking, message.content))
    )


def _extended(checksum: int, message: BaseMessage) -> int:
    """Add what the provider is sent of a message. That leaves out ids and metadata."""
    calls = [(call["name"], call["args"]) for call in getattr(message, "tool_calls", ())]
    sent = json.dumps(
        [message.type, text_of(message), calls, _has_thinking(message)], default=str, sort_keys=True
    )
    return zlib.crc32(sent.encode(), checksum)
