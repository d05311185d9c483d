"""One entry of a chat log, in any of the usual dialects, as LangChain messages."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage

from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS
from langgraph_souvenir.files.readers.found import Fields, Place, tidied
from langgraph_souvenir.files.readers.times import time_in

_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "model", "gpt", "chatbot"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer", "remove"), "system"),
}
_SPEAKER = ("speaker", "sender", "from", "author")
_CONTENT = ("content", "text", "value", "parts", "message", "body", "refusal")
_TEXT_BLOCKS = (None, "text", "input_text", "output_text", "audio_transcription", "voice_note")
_CALLS = ("tool_use", "tool_call", "function_call")
_RESULTS = ("tool_result", "function_call_output")


def as_entry(value: object) -> Fields | None:
    """The fields of a message, out of any wrapping. None if the value is not a message."""
    if isinstance(value, list) and len(value) == 2 and isinstance(value[0], str):
        return Fields({"role": value[0], "content": value[1]}) if role_named(value[0]) else None
    fields = Fields(value)
    if fields.has("lc") and isinstance(path := fields.get("id"), list) and path:
        fields = Fields({"type": path[-1], **fields.inner("kwargs").raw})
    if not fields.has("role", "type", *_SPEAKER) and (
        stored := _serialised(fields.get("message", "history"))
    ):
        fields = Fields({**{k: v for k, v in fields.raw.items() if k.lower() != "message"}, **stored})
    for wrapper in ("data", "message"):
        inner = fields.inner(wrapper)
        if inner.has(*_CONTENT) and (inner.has("role", "type") or fields.has("role", "type")):
            fields = Fields({**{k: v for k, v in fields.raw.items() if v is not inner.raw}, **inner.raw})
    said = fields.has(*_CONTENT, "tool_calls", "function_call")
    is_entry = fields.has("role") or _type(fields) in (*_CALLS, *_RESULTS)
    return fields if is_entry or (said and (fields.has(*_SPEAKER) or role_named(_type(fields)))) else None


def read_entry(entry: Fields, place: Place) -> list[BaseMessage]:
    """Nothing for a system prompt, and several messages for an entry that carries tools' results."""
    blocks = _blocks(entry, place)
    is_block = not entry.has("role") and _type(entry) in (*_CALLS, *_RESULTS)
    role, name = ("assistant", None) if is_block else _speaker(entry, place)
    if role == "system":
        return []
    if not is_block and not entry.has(*_CONTENT, "tool_calls", "function_call"):
        raise place.error('this message has no "content".')
    blocks = [entry] if is_block else blocks
    text = _text(blocks, place)
    if all(_type(block) in _TEXT_BLOCKS for block in blocks):  # Claude may fill in "text" alone
        text = text or _text([Fields({"text": entry.get("text")})], place)
    if caption := entry.name("blip_caption", "image_caption"):
        text = tidied(f"{text} [image: {caption}]").strip()
    extra = entry.inner("additional_kwargs")
    at = next(filter(None, (time_in(f, place) for f in (entry, extra, entry.inner("metadata")))), None)
    kept = {"at": at, "lc_source": extra.name("lc_source")}
    common: dict[str, Any] = {"id": entry.name("id", "message_id", "uuid", "dia_id"), "name": name}
    messages: list[BaseMessage] = []
    if role == "tool":
        messages.append(_result(entry, text, **common))
    elif role == "assistant":
        messages.append(AIMessage(text, tool_calls=list(_calls(entry, blocks)), **common))
    elif text:
        messages.append(HumanMessage(text, **common))
    for block in blocks:
        if _type(block) in _RESULTS:
            messages.append(_result(block, _text(_blocks(block, place), place), name=block.name("name")))
    for message in messages:
        message.additional_kwargs |= {key: value for key, value in kept.items() if value}
    return messages


def _serialised(value: object) -> dict[str, Any] | None:
    """LangChain's SQL and MongoDB histories keep each message as JSON text in a column."""
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else None
    return None


def _type(fields: Fields) -> str | None:
    name = fields.name("type", "content_type")
    return name and name.lower()


def role_named(name: str | None) -> str | None:
    return _ROLES.get((name or "").strip().lower().removesuffix("chunk").removesuffix("message"))


def _speaker(entry: Fields, place: Place) -> tuple[str, str | None]:
    """The role, and the name. A speaker who is not a role is a person."""
    author = entry.inner(*_SPEAKER)
    role, speaker = entry.name("role") or author.name("role"), entry.name(*_SPEAKER) or author.name("name")
    name = entry.name("name") or (None if role_named(speaker) else speaker)
    known = role_named(role) if role else role_named(_type(entry)) or role_named(speaker)
    if known or (speaker and not role):
        return known or "user", name
    problem = f"{place.quoted(role)} is not a role" if role else "this message has no role"
    raise place.error(f'{problem}. Use user, assistant, tool or system; a person\'s name goes in "name".')


def _blocks(entry: Fields, place: Place) -> list[Fields]:
    content = entry.get(*_CONTENT, "output")
    if Fields(content).has("parts"):
        content = Fields(content).get("parts")
    elif isinstance(content, dict) and not Fields(content).has("type", "content_type", "text"):
        content = json.dumps(content, ensure_ascii=False)  # a tool's structured result
    if isinstance(content, bool):
        raise place.error('"content" must be text, or a list of blocks.')
    items = content if isinstance(content, list) else [content]
    return [Fields({"text": str(item)} if isinstance(item, str | int | float) else item) for item in items]


def _text(blocks: list[Fields], place: Place) -> str:
    """Without media or reasoning."""
    spoken = (block for block in blocks if _type(block) in _TEXT_BLOCKS and not block.get("thought"))
    texts = (block.inner("text").get("value") or block.get("text") for block in spoken)
    text = tidied("\n".join(text for text in texts if isinstance(text, str))).strip()
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise place.error(f"a message of {len(text):,} characters; the limit is {MAX_MESSAGE_CHARACTERS:,}.")
    return text


def _calls(entry: Fields, blocks: list[Fields]) -> Iterator[ToolCall]:
    listed = entry.get("tool_calls") or entry.inner("additional_kwargs").get("tool_calls")
    calls = [Fields(call) for call in listed] if isinstance(listed, list) else []
    for call in [*(calls or (b for b in blocks if _type(b) in _CALLS)), entry.inner("function_call")]:
        function = call.inner("function") if call.has("function") else call
        if name := function.name("name"):
            arguments = function.get("args", "arguments", "input")
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
            if not isinstance(arguments, dict):
                arguments = {} if arguments is None else {"input": arguments}
            yield ToolCall(name=name, args=arguments, id=call.name("call_id", "id") or "")


def _result(fields: Fields, text: str, **common: Any) -> ToolMessage:
    call_id = fields.name("tool_call_id", "tool_use_id", "call_id") or ""
    failed = fields.get("is_error") is True or fields.get("status") == "error"
    return ToolMessage(text, tool_call_id=call_id, status="error" if failed else "success", **common)
