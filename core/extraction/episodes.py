"""Messages as episodes: what was said and done, in the words that were used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from langgraph_souvenir.core.extraction.actions import Action, failed, narrate
from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS, check_text
from langgraph_souvenir.core.messages import role_of, text_of, time_of
from langgraph_souvenir.core.records import Event, Origin, Owner, Record, digest
from langgraph_souvenir.core.text.sentences import pieces, shortened
from langgraph_souvenir.core.text.smalltalk import is_small_talk

PIECE_CHARACTERS = 700
# What these return is memory already.
MEMORY_TOOLS = frozenset({"search_memory", "remember", "correct_memory", "forget_memory"})
_IMPORTANCE = {"user": 0.5, "agent": 0.3, "tool": 0.3}
_FAILURE_IMPORTANCE = 0.5
_OUTPUT_READ = 40_000
_REMEMBERED_CALLS = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Setting:
    """Where and when messages were said."""

    user_id: str | None
    space: str | None
    thread_id: str | None
    at: datetime | None
    now: datetime
    scope: str | None = None

    @property
    def owner(self) -> Owner:
        return Owner.of(self.user_id, self.space)


@dataclass(frozen=True, slots=True)
class Utterance:
    """One message: its whole text, its episodes, and for a tool's result the run behind it."""

    text: str
    episodes: list[Record]
    message_id: str | None = None
    action: Action | None = None
    question: str = ""  # the assistant's, if the text is a short answer to it


@dataclass(slots=True)
class Calls:
    """Tool calls that wait for their results, which may come in a later batch of messages."""

    by_id: dict[str, tuple[str, dict[str, Any]]] = field(default_factory=dict)

    def note(self, message: AIMessage) -> None:
        self.by_id |= {call["id"] or "": (call["name"], call["args"]) for call in message.tool_calls}
        for stale in list(self.by_id)[:-_REMEMBERED_CALLS]:
            self.by_id.pop(stale, None)

    def action(self, result: ToolMessage, output: str) -> Action:
        tool, arguments = self.by_id.get(result.tool_call_id, (result.name or "tool", {}))
        return Action(tool, arguments, output, result.status == "error", result.id)


def utterances(messages: Sequence[BaseMessage], setting: Setting, calls: Calls) -> Iterator[Utterance]:
    """From redacted messages. Small talk gives an utterance without episodes."""
    for number, message in enumerate(messages, 1):
        role = role_of(message)
        if isinstance(message, AIMessage):
            calls.note(message)
        if isinstance(message, ToolMessage):
            output = check_text("output", shortened(text_of(message), _OUTPUT_READ), _OUTPUT_READ)
            action = calls.action(message, output)
            if action.tool not in MEMORY_TOOLS:
                yield _of_action(message, action, setting)
        elif role == "user" or role == "agent":
            text = check_text(f"Message {number}", text_of(message), MAX_MESSAGE_CHARACTERS).strip()
            parts = [] if is_small_talk(text) else pieces(text, PIECE_CHARACTERS)
            yield Utterance(text, _episodes(message, role, text, parts, setting), message.id)


def message_key(episode: Record) -> str:
    """What the pieces of one message have in common."""
    return episode.id[: len(digest())]


def _of_action(message: ToolMessage, action: Action, setting: Setting) -> Utterance:
    text = check_text("action", narrate(action), MAX_MESSAGE_CHARACTERS)
    # Known by its output and not by `text`, which differs when the call itself was not seen.
    [episode] = _episodes(message, "tool", message.tool_call_id + action.output, [text], setting)
    importance = _FAILURE_IMPORTANCE if failed(action) else episode.importance
    episode = replace(episode, category="action", importance=importance, speaker=None)
    return Utterance(text, [episode], message.id, action)


def _episodes(
    message: BaseMessage, role: Origin, text: str, parts: list[str], setting: Setting
) -> list[Record]:
    given_time = time_of(message) or setting.at
    at = given_time or setting.now
    # A fork copies messages to another thread, so an id alone names a message. Without one, its
    # thread does; without that, its time.
    place: object = message.id or (setting.thread_id, given_time and not setting.thread_id and at.timestamp())
    if setting.scope is not None and not message.id:
        place = (setting.scope, place)
    name = digest(setting.owner.key, setting.user_id, place, role, message.name, text)
    return [
        Record(
            id=f"{name}{number:x}",
            text=part,
            kind="episodic",
            origin=role,
            category="message",
            importance=_IMPORTANCE[role],
            occurred_at=at,
            said_at=at,
            last_said_at=at,
            user_id=setting.user_id,
            space=setting.space,
            scope=setting.scope,
            speaker=message.name or None,
            thread_id=setting.thread_id,
            message_ids=(message.id,) if message.id else (),
            entities=entities_in(part)[:12],
            trace=(Event(setting.now, "observed", role),),
        )
        for number, part in enumerate(parts)
    ]
