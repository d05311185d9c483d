"""Finding the conversations and facts in JSON, by its shape."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Any

from langgraph_souvenir.files.readers import mem0
from langgraph_souvenir.files.readers.assistants import (
    is_claude_memory,
    read_chatgpt,
    read_claude,
    read_claude_memory,
)
from langgraph_souvenir.files.readers.found import ChatLog, Fields, Found, Place, Values
from langgraph_souvenir.files.readers.messages import as_entry, as_exchange, read_entry, role_named
from langgraph_souvenir.files.readers.times import read_time, time_in

_THREAD = ("thread_id", "conversation_id", "session_id", "chat_id")
_USER = ("user_id", "customer_id")
_HOLDERS = (
    *("messages", "conversation", "conversations", "sessions", "threads", "turns", "history", "chat_history"),
    *("results", "memories", "values", "data", "items"),
)
_SESSION = re.compile(r"session[ _-]?(\d{1,9})", re.IGNORECASE)
_MAX_DEPTH = 12


def read_values(values: Iterable[tuple[Any, Place]], outer: ChatLog | None = None, depth: int = 0) -> Found:
    """Yield what these values hold. `outer` is what the enclosing objects said of it."""
    outer = outer or ChatLog()
    threads: dict[tuple[str | None, str | None], ChatLog] = {}
    latest: dict[str | None, str | None] = {}
    for number, (value, place) in enumerate(values, 1):
        place.visit()
        if value in (None, {}, []):
            continue
        fields = Fields(value)
        if mem0.is_memory(fields):
            yield mem0.read_memory(fields, place, _user_in(fields) or outer.group)
        elif entries := _entries(value, fields):
            thread = entries[0].name(*_THREAD) or outer.thread_id
            # Many logs name the user on the user's own messages only.
            group = latest[thread] = _user_in(entries[0]) or latest.get(thread, outer.group)
            new = ChatLog([], thread, outer.at, group, outer.key)
            for entry in entries:
                threads.setdefault((thread, group), new).messages += read_entry(entry, place)
        elif depth > _MAX_DEPTH:
            raise place.error("this JSON is nested too deeply to be a chat log.")
        elif isinstance(value, list | Iterator):
            yield from read_values(items_of(value, place), outer, depth + 1)
        else:
            yield from _read_object(fields, place, outer, depth, number)
    yield from map(_oldest_first, threads.values())


def items_of(value: list[Any] | Values, place: Place) -> Values:
    """Return the items of a list with their places. A long list comes that way already."""
    if isinstance(value, list):
        return ((item, place.at(f"item {number}")) for number, item in enumerate(value, 1))
    return value


def _entries(value: object, fields: Fields) -> list[Fields]:
    if isinstance(fields.get("messages"), list):
        return []
    entry = as_entry(value)
    return [entry] if entry else [] if _held(fields) else as_exchange(fields)


def _oldest_first(conversation: ChatLog) -> ChatLog:
    """Turn round a thread that is listed from its end, as an API may do."""
    times = [message.at for message in conversation.messages if message.at]
    is_dated = len(times) == len(conversation.messages) > 1
    if is_dated and times[0] > times[-1] and times == sorted(times, reverse=True):
        if conversation.messages[0].role == "user" and times[0] == times[1]:  # each exchange is in order
            conversation.messages.sort(key=attrgetter("at"))
        else:
            conversation.messages.reverse()
    return conversation


def _read_object(fields: Fields, place: Place, outer: ChatLog, depth: int, number: int) -> Found:
    group = _user_in(fields) or fields.name("sample_id") or outer.group
    if isinstance(fields.get("mapping"), dict):
        yield replace(read_chatgpt(fields, place), group=group)
    elif fields.has("chat_messages"):
        yield replace(read_claude(fields, place), group=group or fields.inner("account").name("uuid"))
    elif is_claude_memory(fields):
        yield from read_claude_memory(fields, place)
    elif fields.has("data_files"):
        raise place.error("this manifest only lists downloads. Import the folder that they were saved in.")
    elif _sessions(log := fields) or _sessions(log := fields.inner("conversation")):
        yield from _read_sessions(log, place, group or f"{outer.key or ''} {number}".strip(), depth)
    elif held := _held(fields):
        if page := mem0.page_of(fields):
            yield page
        firsts = (item[0] for item in held.values() if isinstance(item, list) and item)
        is_thread = any(
            _entries(first, Fields(first)) and not mem0.is_memory(Fields(first)) for first in firsts
        )
        thread = fields.name(*_THREAD) or (fields.name("id") if is_thread else None) or outer.thread_id
        at = (time_in(fields, place) if is_thread or thread else None) or outer.at
        for key, item in held.items():
            here = place.at(place.quoted(key))
            inside = [(mem0.from_openmemory(item, here) if key == "memories" else item, here)]
            context = ChatLog([], thread, at, group, key if len(held) > 1 else outer.key)
            yield from read_values(inside, context, depth + 1)
    elif _is_event(fields):
        place.skip("log lines that are not messages")
    elif not _is_empty_thread(fields):
        raise place.error(
            'this is neither a message, such as {"role": "user", "content": "..."}, nor an object with a '
            'list of "messages".'
        )


def _held(fields: Fields) -> dict[str, Any]:
    """Return where an object keeps its messages: under a usual key, or under keys that hold nothing else."""
    for key in _HOLDERS:
        if isinstance(held := fields.get(key), list | dict):
            return {key: held}
    nested = {key: item for key, item in fields.raw.items() if isinstance(item, list | dict)}
    return nested if len(nested) == len(fields.raw) else {}


def _is_event(fields: Fields) -> bool:
    """Tell whether this is a typed entry that nobody said, such as a model's reasoning."""
    kind = fields.name("type")
    return kind is not None and (kind == "reasoning" or not fields.get("content", "text", "message"))


def _is_empty_thread(fields: Fields) -> bool:
    return fields.has(*_HOLDERS) and not any(map(fields.get, _HOLDERS))


def _sessions(log: Fields) -> list[str]:
    numbered = ((_SESSION.fullmatch(key), key) for key, turns in log.raw.items() if isinstance(turns, list))
    return [key for _, key in sorted((int(match[1]), key) for match, key in numbered if match)]


def _read_sessions(log: Fields, place: Place, group: str, depth: int) -> Found:
    for key in _sessions(log):
        at = read_time(log.get(f"{key}_date_time", f"{key}_date"), place.at(key))
        yield from read_values([(log.raw[key], place.at(key))], ChatLog([], None, at, group), depth + 1)


def _user_in(fields: Fields) -> str | None:
    name = fields.name(*_USER) or fields.inner("metadata").name(*_USER)
    return name or (None if role_named(name := fields.name("user")) else name)
