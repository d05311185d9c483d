"""The parts of a message that must reach its provider unchanged: ids, signed fields and inline media."""

import re
from collections.abc import Mapping
from typing import Any

_IDS = frozenset({"id", "tool_call_id", "tool_use_id", "call_id", "item_id", "file_id", "response_id"})
_SIGNED = frozenset(
    {
        "signature",
        "thought_signature",
        "thoughtSignature",
        "__gemini_function_call_thought_signatures__",
        "__openai_function_call_ids__",
        "encrypted_content",
        "encrypted_index",
        "encrypted_stdout",
        "redacted_content",
        "redactedContent",
    }
)
_ALWAYS = _IDS | _SIGNED
# A signature covers the reasoning beside it: a provider rejects the request if that text has changed.
_WITH_REASONING = _ALWAYS | {"thinking", "reasoning"}
_WITH_REASONING_TEXT = _WITH_REASONING | {"text"}
_PAYLOADS = ("data", "base64", "file_data", "b64_json", "result", "bytes", "blob")
_WITH_PAYLOAD = _ALWAYS | set(_PAYLOADS)
_MEDIA_KEYS = frozenset({"mime_type", "mimeType", "media_type", "base64", "b64_json", "transcript"})
_MEDIA_FORMATS = (
    "wav",
    "mp3",
    "flac",
    "ogg",
    "opus",
    "aac",
    "m4a",
    "webm",
    "pcm16",
    "png",
    "jpeg",
    "gif",
    "webp",
)
_OPAQUE_TYPES = (
    *("image", "audio", "video", "file", "media", "base64", "input_file", "image_generation_call"),
    *("redacted_thinking", "reasoning.encrypted"),
)
_BASE64 = re.compile(r"[\w+/\r\n-]*+={0,2}\s*", re.ASCII)
_DATA_URL = re.compile(r"data:[\w.+/;=-]{0,100};base64,")


def untouchable_keys(block: Mapping[Any, Any]) -> frozenset[str]:
    """Return the keys of a message, content block or other mapping whose values must not be changed."""
    kind = block.get("type")
    kind = kind if isinstance(kind, str) else None
    extras = block.get("extras")
    if "signature" in block or (isinstance(extras, dict) and "signature" in extras):
        if kind in ("thinking", "reasoning"):
            return _WITH_REASONING
        if kind == "reasoning.text" or block.keys() == {"text", "signature"} or "reasoning" in block:
            return _WITH_REASONING_TEXT
    is_media = kind in _OPAQUE_TYPES or not _MEDIA_KEYS.isdisjoint(block)
    if kind != "text" and (is_media or block.get("format") in _MEDIA_FORMATS):
        payloads = [block[key] for key in _PAYLOADS if block.get(key)]
        if all(isinstance(p, bytes) or (isinstance(p, str) and _is_base64(p)) for p in payloads):
            return _WITH_PAYLOAD
    return _ALWAYS if kind or "role" in block or "args" in block else _SIGNED


def is_opaque(key: str, value: object) -> bool:
    """Tell whether the value under an untouchable key is a provider's, and not other data of that name."""
    if key == "signature" or key in _IDS:
        return isinstance(value, bytes) or (isinstance(value, str) and " " not in value)
    return True


def is_inline_media(text: str) -> bool:
    header = _DATA_URL.match(text) if text.startswith("data:") else None
    return header is not None and _is_base64(text, header.end())


def _is_base64(text: str, start: int = 0) -> bool:
    # Only the two ends are read: an image is megabytes long, and is met again at every step.
    head, tail = text[start : start + 2000], text[max(start, len(text) - 2000) :]
    return bool(_BASE64.fullmatch(head) and _BASE64.fullmatch(tail))
