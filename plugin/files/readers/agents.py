"""Reading the transcripts of Claude Code, Codex, Gemini CLI and OpenClaw.

These programs log far more than the conversation, and put words of their own in the user's turns. So only
known kinds of line are read, and the rest is skipped and counted.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import PureWindowsPath
from typing import Any

from langgraph_souvenir.files.readers.found import (
    ChatLog,
    Fields,
    FileError,
    Message,
    Place,
    TooLarge,
    Values,
)
from langgraph_souvenir.files.readers.harness import typed_words
from langgraph_souvenir.files.readers.messages import read_entry
from langgraph_souvenir.files.readers.sources import Source, text_beside
from langgraph_souvenir.files.readers.times import time_in

Reader = Callable[[Values, Source], list[ChatLog]]
_Lines = Iterator[tuple[Fields, Place]]

_EVENTS = "log lines that are not messages"
_HARNESS = "messages written by the agent's program"
_SUBAGENTS = "lines of subagents"
_BROKEN = "broken lines"
_CLAUDE_CODE_FLAGS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
_CODEX_TOOLS = {
    **dict.fromkeys(("function_call", "custom_tool_call"), "function_call"),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), "function_call_output"),
}
_CODEX_EVENTS = {"usermessage": "user", "agentmessage": "assistant"}
_PATH = re.compile(r"(?:[A-Za-z]:\\|/)[^\n\"'<>|*?]{1,300}")
_HOME = re.compile(r"(?:[A-Za-z]:)?/?(?:root|(?:home|Users)/[^/]+)?")
_OPENCLAW_HOMES = {".openclaw", ".clawdbot", ".moltbot", "clawd"}
_ENVELOPE = re.compile(r"^(?:Conversation info|Sender)\b.{0,40}\n```json\n([^`]{0,5000})```", re.MULTILINE)


def transcript_reader(first_values: Sequence[object]) -> Reader | None:
    """Return the reader for a file that starts with these values, or None if it is no transcript."""
    for line in map(Fields, first_values):
        kind = line.name("type")
        if line.has("isSidechain", "isMeta", "leafUuid") or (kind and {"sessionId", "cwd"} <= set(line.raw)):
            return _claude_code
        if kind in ("session_meta", "response_item", "event_msg") or line.name("record_type") == "state":
            return _codex
        if line.has("projectHash") and line.has("sessionId"):
            return _gemini
        if (kind == "session" and line.has("cwd")) or (kind == "message" and _is_openclaw_message(line)):
            return _openclaw
    return None


def project_name(folder: str | None) -> str | None:
    """Return the scope for a working directory: its name, or None if it is no project."""
    path = PureWindowsPath(re.split(r"[/\\]\.claude[/\\]worktrees\b", folder or "")[0])  # takes both slashes
    if _HOME.fullmatch(path.as_posix()) or not _OPENCLAW_HOMES.isdisjoint(path.parts):
        return None
    return path.name.strip() or None


def _claude_code(values: Values, source: Source) -> list[ChatLog]:
    sessions: dict[str | None, ChatLog] = {}
    for line, place in _lines(values):
        entry, marks = line.inner("message"), [line]
        if (queued := line.inner("attachment")).name("type") == "queued_command":  # typed during a turn
            entry, marks = Fields({"role": "user", "content": queued.get("prompt")}), [line, queued]
        if line.get("isSidechain"):
            place.skip(_SUBAGENTS)
        elif line.name("type") not in ("user", "assistant", "attachment") or not entry.raw:
            place.skip(_EVENTS)
        elif any(map(_is_injected, marks)) or entry.name("model") == "<synthetic>":
            place.skip(_HARNESS)
        else:
            if (thread := line.name("sessionId")) not in sessions:  # later lines follow the agent's `cd`
                sessions[thread] = ChatLog(thread_id=thread, scope=project_name(line.name("cwd")))
            role = entry.get("role") or line.get("type")
            sessions[thread].messages += _read(place, line, role=role, content=entry.get("content"))
    return list(sessions.values())


def _is_injected(line: Fields) -> bool:
    return (
        any(map(line.get, _CLAUDE_CODE_FLAGS))
        or line.inner("origin").name("kind") not in (None, "human")
        or line.name("commandMode") not in (None, "prompt")
        or line.name("promptSource") == "system"
    )


def _codex(values: Values, source: Source) -> list[ChatLog]:
    """Codex logs a turn twice: as an event of its screen, and as the model's input, with context added."""
    session = ChatLog()
    found: list[tuple[bool, Message, Place]] = []  # with whether it is from an event
    on_screen: set[str] = set()  # the roles whose turns are logged as events
    folder, is_subagent = None, False
    for line, place in _lines(values):
        item = line.inner("payload") if line.has("payload") else line  # early versions had no envelope
        kind, event = item.name("type") or "", item.inner("item") if item.has("item") else item
        role = _CODEX_EVENTS.get((event.name("type") or "").lower().replace("_", ""))
        if session.thread_id is None and line.name("type") in ("session_meta", None):
            session.thread_id, is_subagent = item.name("id"), item.inner("source").has("subagent")
            with suppress(FileError):
                session.at = time_in(item, place)
        folder = folder or item.name("cwd")
        if is_subagent:
            place.skip(_SUBAGENTS)
        elif role and line.name("type") == "event_msg" and kind != "item_started":
            on_screen.add("user" if role == "user" else "agent")
            read = _read(place, line, role=role, content=event.get("message", "content"))
            found += [(True, message, place) for message in read]
        elif kind == "message" and item.name("role") in ("user", "assistant"):
            read = _read(place, line, role=item.name("role"), content=item.get("content"))
            found += [(False, message, place) for message in read]
            if folder is None and (named := re.search(r"<cwd>([^<]{1,500})</cwd>", _text_in(item))):
                folder = named[1]
        elif kind in _CODEX_TOOLS:
            parts = {key: item.get(key) for key in ("name", "arguments", "input", "call_id", "output")}
            read = _read(place, line, type=_CODEX_TOOLS[kind], **parts)
            found += [(False, message, place) for message in read]
        else:
            place.skip(_EVENTS)
    for is_event, message, place in found:
        if is_event or message.calls or message.role not in on_screen:
            session.messages.append(message)
        else:
            place.skip(_EVENTS)
    return [replace(session, scope=project_name(folder))]


def _text_in(item: Fields) -> str:
    return " ".join(str(Fields(block).get("text")) for block in item.items("content"))


def _gemini(values: Values, source: Source) -> list[ChatLog]:
    """Gemini CLI writes one object, or a log of changes to it in which a message may be written again."""
    header, entries = Fields(None), dict[object, tuple[dict[str, Any], Place]]()
    for line, place in _lines(values):
        if line.has("projectHash"):
            header, header_place = line, place
        if (target := line.name("$rewindTo")) in entries:
            undone = list(entries)[list(entries).index(target) :]
            place.skip("messages that were edited or undone", len([entries.pop(key) for key in undone]))
        patch = line.inner("$patch")
        changes = [*line.items("messages"), *line.inner("$set").items("messages"), *patch.items("updates")]
        for change in map(Fields, [*changes, patch.raw, line.raw]):
            if change.name("type") or change.name("id") in entries:
                key = change.name("id") or len(entries)
                entries[key] = (_patched(entries[key][0] if key in entries else {}, change), place)
    session = ChatLog(thread_id=header.name("sessionId"))
    for raw, place in entries.values():
        if header.name("kind") == "subagent":
            place.skip(_SUBAGENTS)
        else:
            session.messages += _gemini_messages(Fields(raw), place)
    if session.messages and header.raw:
        session.scope = _gemini_project(header, (raw for raw, _ in entries.values()), source, header_place)
    return [session]


def _patched(entry: dict[str, Any], change: Fields) -> dict[str, Any]:
    calls: dict[object, dict[str, Any]] = {}
    for call in map(Fields, [*Fields(entry).items("toolCalls"), *change.items("toolCalls")]):
        calls.setdefault(call.name("id") or len(calls), {}).update(call.raw)
    return {**entry, **change.raw, "toolCalls": list(calls.values())}


def _gemini_messages(entry: Fields, place: Place) -> list[Message]:
    if entry.name("type") == "user":
        return _read(place, entry, role="user", content=entry.get("displayContent", "content"))
    if entry.name("type") not in ("gemini", "model"):
        place.skip(_EVENTS)
        return []
    calls = entry.items("toolCalls")
    messages = _read(place, entry, role="assistant", content=entry.get("content"), tool_calls=calls)
    for call in map(Fields, calls):
        answers = (Fields(part).inner("functionResponse").inner("response") for part in call.items("result"))
        output = next(filter(None, (each.get("output", "error") for each in answers)), None)
        if output := output or call.get("resultDisplay"):
            result = {"content": output, "tool_call_id": call.get("id"), "status": call.get("status")}
            messages += _read(place, call, role="tool", **result)
    return messages


def _gemini_project(header: Fields, entries: Iterable[object], source: Source, place: Place) -> str | None:
    """Find a session's project. It is named only by the SHA-256 of its path, so try the paths nearby."""
    if root := text_beside(source, "../.project_root"):
        return project_name(root.strip())
    wanted = header.name("projectHash") or ""
    registry = (text_beside(source, "../../../projects.json") or "").replace("\\\\", "\\")
    for text in _strings([registry, header.get("directories"), *entries]):
        for path in _PATH.findall(text[:20_000]):
            for end in re.finditer(r"[/\\\s]|$", path):
                if sha256(path[: end.start()].encode(errors="replace")).hexdigest() == wanted:
                    return project_name(path[: end.start()])
    if listed := [folder for folder in header.items("directories") if isinstance(folder, str)]:
        return project_name(listed[0][:512])
    folders = source.path.resolve().parts if source.path else source.name.split("/")
    if len(folders) > 2 and folders[-2] == "chats" and folders[-3] != wanted:
        return folders[-3]
    scope = f"gemini-{wanted[:8]}"
    warning = f"Gemini CLI did not record the folder of a project, so its scope is named {scope}."
    place.tally.warnings += [warning] * (warning not in place.tally.warnings)
    return scope


def _strings(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        if isinstance(item := pending.pop(), str):
            yield item
        elif isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)


def _is_openclaw_message(line: Fields) -> bool:
    return "parentId" in line.raw and line.inner("message").has("role")


def _openclaw(values: Values, source: Source) -> list[ChatLog]:
    """Read an OpenClaw session as one conversation for each sender, since other people can write to it."""
    session, by_sender = ChatLog(), dict[str | None, ChatLog]()
    sender, is_strangers = None, False
    for line, place in _lines(values):
        entry = line.inner("message")
        if line.name("type") == "session":
            session = ChatLog(thread_id=line.name("id"), scope=project_name(line.name("cwd")))
        if line.name("type") != "message" or entry.name("role") not in ("user", "assistant", "toolResult"):
            place.skip(_EVENTS)
            continue
        if entry.name("role") == "user":
            sender, is_strangers = _sender(entry)
        if is_strangers:
            place.skip("messages of group chats and other senders")
        elif entry.inner("provenance").name("kind") not in (None, "external_user") or _is_silent(entry):
            place.skip(_HARNESS)
        else:
            parts = {key: entry.get(key) for key in ("role", "content", "toolCallId", "isError")}
            conversation = by_sender.setdefault(sender, replace(session, messages=[], group=sender))
            conversation.messages += _read(place, line, **parts, name=entry.get("toolName"))
    return list(by_sender.values())


def _sender(entry: Fields) -> tuple[str | None, bool]:
    """Return who sent a message through a chat app, and whether that may be someone but the owner."""
    said = {**entry.raw, **entry.inner("__openclaw").raw}
    for block in _ENVELOPE.findall("\n".join(_strings(entry.get("content")))):
        try:
            said |= Fields(json.loads(block)).raw
        except (ValueError, RecursionError):
            continue
    about = Fields(said)
    is_owner = about.get("senderIsOwner")
    name = about.inner("sender").name("name", "id") or about.name("sender", "senderName", "senderId")
    return None if is_owner else name, is_owner is False or (
        bool(about.get("is_group_chat")) and not is_owner
    )


def _is_silent(entry: Fields) -> bool:
    return _text_in(entry).strip() in ("HEARTBEAT_OK", "NO_REPLY")


def _lines(values: Values) -> _Lines:
    """Yield the lines that are objects. A crash leaves a cut line, after which a session may go on."""
    for value, place in values:
        place.visit()
        if isinstance(value, Iterator):
            yield from _lines(value)
        elif isinstance(value, dict):
            yield Fields(value), place
        else:
            place.skip(_BROKEN)


def _read(place: Place, line: Fields, **entry: Any) -> list[Message]:
    """Read an entry with the id and time of its line. Of a user's turn, keep only what was typed."""
    entry |= {"id": line.name("uuid", "id"), "timestamp": line.get("timestamp")}
    try:
        messages = read_entry(Fields(entry), place, clean=typed_words)
    except TooLarge:
        raise
    except FileError:
        place.skip(_BROKEN)
        return []
    if not messages:
        place.skip(_HARNESS if entry.get("role") == "user" else _EVENTS)
    return messages
