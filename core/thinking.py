"""Removes Claude's signed thinking from a message.

Anthropic binds a thinking block to everything before it. Once an earlier message has changed, the API refuses
that block and every later one. It accepts the same messages without them.
"""

from typing import Any, TypeVar

from langchain_core.messages import BaseMessage

AnyMessage = TypeVar("AnyMessage", bound=BaseMessage)


def without_thinking(message: AnyMessage) -> AnyMessage:
    """Return a copy of the message without its signed thinking, or the message itself if it has none."""
    if isinstance(message.content, str):
        return message
    kept = [block for block in message.content if not is_signed_thinking(block)]
    return message if len(kept) == len(message.content) else message.model_copy(update={"content": kept})


def is_signed_thinking(block: Any) -> bool:
    """Recognise the block in Anthropic's own format, in Bedrock's, and in LangChain's standard one."""
    if not isinstance(block, dict):
        return False
    match block.get("type"):
        case "thinking" | "reasoning":
            return "signature" in block or "signature" in (block.get("extras") or ())
        case "redacted_thinking" | "reasoning_content":
            return True
        case "non_standard":
            return is_signed_thinking(block.get("value"))
    return False
