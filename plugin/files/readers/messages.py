"""Reading one entry of a chat log, in any of the usual dialects."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from langchain_core.messages import ToolCall

from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS
from langgraph_souvenir.core.messages import HARNESS_KEYS
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.files.readers.found import Fields, Message, Place, tidied
from langgraph_souvenir.files.readers.times import time_in

_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "model", "gpt", "chatbot"), "assistant"),
    **dict.fromkeys(("chatgpt", "claude", "gemini", "copilot", "codex", "cursor", "grok"), "assistant"),
    **dict.fromkeys(("deepseek", "perplexity", "llm"), "assistant"),
    **dict.fromkeys(("tool", "function", "toolresult"), "tool"),
    **dict.fromkeys(("system", "developer", "remove"), "system"),
}
_SPEAKER = ("speaker", "sender", "from", "author")
_CONTENT = ("content", "text", "value", "parts", "message", "body", "refusal")
# The two halves of an exchange. "user" comes last, since beside another of these it names the person.
_REQUESTS = (
    *("human", "prompt", "question", "query", "user_message", "user_input", "instruction", "input"),
    *("request", "message", "user"),
)
_REPLIES = (
    *("ai", "assistant", "bot", "response", "answer", "reply", "completion", "output"),
    *("ai_message", "ai_response", "assistant_message", "assistant_response", "bot_response", "agent"),
)
_TEXT_BLOCKS = (None, "text", "input_text", "output_text", "audio_transcription", "voice_note")
_CALLS = ("tool_use", "tool_call", "toolcall", "function_call")
_RESULTS = ("tool_result", "function_call_output")
# Memory reads only the two ends of a tool's output. A cut this far in splits no secret that it would see.
_OUTPUT_KEPT = 100_000


def as_entry(value: object) -> Fields | None:
    """Return the fields of a message, out of any wrapping, or None if the value is not a message."""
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


def as_exchange(fields: Fields) -> list[Fields]:
    """Split an entry such as `{"user": ..., "ai": ...}` into two messages. Return none for another kind."""
    request = next((key for key in _REQUESTS if fields.has(key)), None)
    halves = {"user": request and fields.get(request), "assistant": fields.get(*_REPLIES)}
    if not (request and fields.has(*_REPLIES)) or any(isinstance(t, dict | list) for t in halves.values()):
        return []
    shared = {key: value for key, value in fields.raw.items() if request != "user" or key.lower() != "user"}
    # Without the entry's id: to `observe`, a second message with that id would be an edit of the first.
    shared |= {"id": None, "message_id": None, "uuid": None, "name": None, "message": None, "type": None}
    return [Fields({**shared, "role": role, "content": text}) for role, text in halves.items()]


def is_header(columns: Fields) -> bool:
    """Tell whether a table with these columns holds messages or exchanges."""
    return (columns.has("role", "type", *_SPEAKER) and columns.has(*_CONTENT)) or bool(as_exchange(columns))


def read_entry(entry: Fields, place: Place, clean: Callable[[str], str] = str) -> list[Message]:
    """Return an entry's messages: none for a system prompt, several if it carries tools' results.

    `clean` is applied to the user's words.
    """
    is_block = not entry.has("role") and _type(entry) in (*_CALLS, *_RESULTS)
    role, name = ("assistant", None) if is_block else _speaker(entry, place)
    if role == "system":
        place.skip("system prompts")
        return []
    if not is_block and not entry.has(*_CONTENT, "tool_calls", "function_call"):
        raise place.error('this message has no "content".')
    blocks = [entry] if is_block else _blocks(entry, place)
    text = _text(blocks)
    if all(_type(block) in _TEXT_BLOCKS for block in blocks):  # Claude may fill in "text" alone
        text = text or _text([Fields({"text": entry.get("text")})])
    if role != "tool" and len(text) > MAX_MESSAGE_CHARACTERS:
        raise place.error(f"a message of {len(text):,} characters; the limit is {MAX_MESSAGE_CHARACTERS:,}.")
    if caption := entry.name("blip_caption", "image_caption"):
        text = tidied(f"{text} [image: {caption}]").strip()
    message_id = entry.name("id", "message_id", "uuid", "dia_id")
    extra = entry.inner("additional_kwargs")
    if role == "user" and "agent" in (entry.name("origin"), extra.name("origin")):  # a task for another agent
        role = "assistant"
    messages: list[Message] = []
    if role == "tool":
        messages.append(_result(entry, text, message_id, name))
    elif role == "user":
        messages += [Message("user", text, message_id, name)] if (text := clean(text)) else []
    elif (calls := tuple(_calls(entry, blocks))) or text:
        messages.append(Message("agent", text, message_id, name, calls=calls))
    results = (block for block in blocks if _type(block) in _RESULTS)
    messages += [_result(block, _text(_blocks(block, place)), None, block.name("name")) for block in results]
    at = next(
        filter(None, (time_in(f, place) for f in (entry, extra, entry.inner("metadata")) if f.raw)), None
    )
    marks = (each.name(key) or key for each in (extra, entry) for key in HARNESS_KEYS if each.get(key))
    source = next(marks, None)
    for message in messages:
        message.at, message.source = at, source
        place.keep(f"{message.text}{message.calls}" if message.calls else message.text)
    return messages


def _serialised(value: object) -> dict[str, Any] | None:
    """Parse a message that is kept as JSON text, as in LangChain's SQL and MongoDB histories."""
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else None
    return None


def _type(fields: Fields) -> str | None:
    name = fields.name("type", "content_type")
    return name and name.lower()


def role_named(name: str | None) -> str | None:
    """Return "user", "assistant", "tool" or "system" for any usual name of that role."""
    return _ROLES.get((name or "").strip().lower().removesuffix("chunk").removesuffix("message"))


def _speaker(entry: Fields, place: Place) -> tuple[str, str | None]:
    """Return the role and the name. A speaker who is not a role is a person."""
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


def _text(blocks: list[Fields]) -> str:
    """Join the words of these blocks, without media or reasoning."""
    spoken = (block for block in blocks if _type(block) in _TEXT_BLOCKS and not block.get("thought"))
    texts = (block.inner("text").get("value") or block.get("text") for block in spoken)
    return tidied("\n".join(text for text in texts if isinstance(text, str))).strip()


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


def _result(fields: Fields, text: str, message_id: str | None, name: str | None) -> Message:
    call_id = fields.name("tool_call_id", "tool_use_id", "call_id") or ""
    failed = fields.get("is_error") is True or fields.get("status") == "error"
    return Message("tool", shortened(text, _OUTPUT_KEPT), message_id, name, call_id=call_id, failed=failed)
