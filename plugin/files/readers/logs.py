"""Finding the conversations and facts in JSON, by its shape."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from langgraph_souvenir.core.limits import MAX_FACT_CHARACTERS
from langgraph_souvenir.core.messages import time_of
from langgraph_souvenir.files.readers.assistants import read_chatgpt, read_claude
from langgraph_souvenir.files.readers.found import Conversation, Fact, Fields, Place, tidied
from langgraph_souvenir.files.readers.messages import as_entry, read_entry, role_named
from langgraph_souvenir.files.readers.times import read_time, time_in

Found = Iterator[Conversation | Fact]
_THREAD = ("thread_id", "conversation_id", "session_id", "chat_id")
_USER = ("user_id", "customer_id")
_HOLDERS = (
    *("messages", "conversation", "conversations", "sessions", "threads", "turns", "history", "chat_history"),
    *("results", "memories", "values", "data", "items"),
)
_SESSION = re.compile(r"session[ _-]?(\d{1,9})", re.IGNORECASE)
_MAX_DEPTH = 12


def read_values(
    values: Iterable[tuple[Any, Place]], outer: Conversation | None = None, depth: int = 0
) -> Found:
    """Bare messages are gathered by their thread. `outer` is what the enclosing objects said of them."""
    outer = outer or Conversation()
    threads: dict[tuple[str | None, str | None], Conversation] = {}
    latest: dict[str | None, str | None] = {}
    for number, (value, place) in enumerate(values, 1):
        fields = Fields(value)
        if _is_fact(fields):
            yield _fact(fields, place, outer)
        elif (entry := as_entry(value)) and not isinstance(fields.get("messages"), list):
            thread = entry.name(*_THREAD) or outer.thread_id
            # Many logs name the user on the user's own messages only.
            group = latest[thread] = _user_in(entry) or latest.get(thread, outer.group)
            new = Conversation([], thread, outer.at, group, outer.key)
            threads.setdefault((thread, group), new).messages += read_entry(entry, place)
        elif depth > _MAX_DEPTH:
            raise place.error("this JSON is nested too deeply to be a chat log.")
        elif isinstance(value, list):
            items = ((item, place.at(f"item {n}")) for n, item in enumerate(value, 1))
            yield from read_values(items, outer, depth + 1)
        elif value not in (None, {}):
            yield from _read_object(fields, place, outer, depth, number)
    yield from map(_oldest_first, threads.values())


def _oldest_first(conversation: Conversation) -> Conversation:
    """An API may list a thread from its end."""
    times = [at for at in map(time_of, conversation.messages) if at]
    is_dated = len(times) == len(conversation.messages) > 1
    if is_dated and times[0] > times[-1] and times == sorted(times, reverse=True):
        conversation.messages.reverse()
    return conversation


def _read_object(fields: Fields, place: Place, outer: Conversation, depth: int, number: int) -> Found:
    group = _user_in(fields) or fields.name("sample_id") or outer.group
    if isinstance(fields.get("mapping"), dict):
        yield replace(read_chatgpt(fields, place), group=group)
    elif fields.has("chat_messages"):
        yield replace(read_claude(fields, place), group=group or fields.inner("account").name("uuid"))
    elif _sessions(log := fields) or _sessions(log := fields.inner("conversation")):
        yield from _read_sessions(log, place, group or f"{outer.key or ''} {number}".strip(), depth)
    elif held := _held(fields):
        is_thread = any(isinstance(item, list) and item and as_entry(item[0]) for item in held.values())
        thread = fields.name(*_THREAD) or (fields.name("id") if is_thread else None) or outer.thread_id
        at = (time_in(fields, place) if is_thread or thread else None) or outer.at
        for key, item in held.items():
            inside = [(_as_mem0(item) if key == "memories" else item, place.at(place.quoted(key)))]
            context = Conversation([], thread, at, group, key if len(held) > 1 else outer.key)
            yield from read_values(inside, context, depth + 1)
    elif not _is_event(fields) and not _is_empty_thread(fields):
        raise place.error(
            'this is neither a message, such as {"role": "user", "content": "..."}, nor an object with a '
            'list of "messages".'
        )


def _held(fields: Fields) -> dict[str, Any]:
    """Where an object keeps its messages: under a usual key, or under keys that hold nothing else."""
    for key in _HOLDERS:
        if isinstance(held := fields.get(key), list | dict):
            return {key: held}
    nested = {key: item for key, item in fields.raw.items() if isinstance(item, list | dict)}
    return nested if len(nested) == len(fields.raw) else {}


def _is_event(fields: Fields) -> bool:
    """Logs hold typed entries that nobody said, such as a model's reasoning."""
    kind = fields.name("type")
    return kind is not None and (kind == "reasoning" or not fields.get("content", "text", "message"))


def _is_empty_thread(fields: Fields) -> bool:
    return fields.has(*_HOLDERS) and not any(map(fields.get, _HOLDERS))


def _as_mem0(memories: Any) -> Any:
    """OpenMemory, which is built on mem0, names a memory's words otherwise and exports deleted ones too."""
    if not isinstance(memories, list):
        return memories
    return [
        {**{key: value for key, value in each.raw.items() if key != "content"}, "memory": each.get("content")}
        if each.has("content") and each.has("state") and not as_entry(item)
        else item
        for item in memories
        if (each := Fields(item)).name("state") != "deleted"
    ]


def _sessions(log: Fields) -> list[str]:
    numbered = ((_SESSION.fullmatch(key), key) for key, turns in log.raw.items() if isinstance(turns, list))
    return [key for _, key in sorted((int(match[1]), key) for match, key in numbered if match)]


def _read_sessions(log: Fields, place: Place, group: str, depth: int) -> Found:
    for key in _sessions(log):
        at = read_time(log.get(f"{key}_date_time", f"{key}_date"), place.at(key))
        yield from read_values([(log.raw[key], place.at(key))], Conversation([], None, at, group), depth + 1)


def _user_in(fields: Fields) -> str | None:
    name = fields.name(*_USER) or fields.inner("metadata").name(*_USER)
    return name or (None if role_named(name := fields.name("user")) else name)


def _is_fact(fields: Fields) -> bool:
    is_text = fields.has("memory") and isinstance(fields.get("memory"), str | None)
    return is_text and not fields.has("messages", "content")


def _fact(fields: Fields, place: Place, outer: Conversation) -> Fact:
    text = tidied(fields.get("memory") or "").strip()
    if len(text) > MAX_FACT_CHARACTERS:
        raise place.error(f"a memory of {len(text):,} characters; the limit is {MAX_FACT_CHARACTERS:,}.")
    updated_at = read_time(fields.get("updated_at"), place)
    group = _user_in(fields) or outer.group or fields.name("agent_id")
    return Fact(text, time_in(fields, place) or updated_at, updated_at, group)
