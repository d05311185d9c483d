"""Messages as episodes: what was said and done, in the words that were used."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from langgraph_souvenir.core.extraction.actions import Action, failed, narrate
from langgraph_souvenir.core.extraction.answers import question_answered
from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS, check_text
from langgraph_souvenir.core.messages import role_of, text_of, time_of
from langgraph_souvenir.core.records import KEY_LENGTH, Event, Origin, Owner, Record, digest
from langgraph_souvenir.core.text.exchanges import with_question
from langgraph_souvenir.core.text.sentences import pieces, shortened
from langgraph_souvenir.core.text.smalltalk import is_courtesy, is_small_talk

PIECE_CHARACTERS = 700
# These tools' results are not stored, since they come from the memory.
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
    key: str = ""  # the `message_key` of its episodes

    def said_again(self) -> "Utterance":
        """Return the same words as another message, with ids of its own."""
        key = digest(self.key, "again")
        return replace(
            self, key=key, episodes=[replace(e, id=e.id.replace(self.key, key)) for e in self.episodes]
        )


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


def utterances(
    messages: Sequence[BaseMessage], setting: Setting, calls: Calls, last_reply: str = ""
) -> Iterator[Utterance]:
    """Turn redacted messages into utterances. Small talk gives one without episodes.

    `last_reply` is what the assistant said just before these messages.
    """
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
            question = question_answered(last_reply, text) if role == "user" else ""
            last_reply = (text or last_reply) if role == "agent" else ""
            # Without an id, only its question tells one "yes" from the next.
            words = question + text if not message.id and is_small_talk(text) else text
            key = _key(message, role, words, setting)
            episodes = _episodes(key, message, role, _parts(role, question, text), setting)
            yield Utterance(text, episodes, message.id, question=question, key=key)


def _of_action(message: ToolMessage, action: Action, setting: Setting) -> Utterance:
    text = check_text("action", narrate(action), MAX_MESSAGE_CHARACTERS)
    # Known by its output and not by `text`, which differs when the call itself was not seen.
    key = _key(message, "tool", message.tool_call_id + action.output, setting)
    [episode] = _episodes(key, message, "tool", [text], setting)
    importance = _FAILURE_IMPORTANCE if failed(action) else episode.importance
    episode = replace(episode, category="action", importance=importance, speaker=None)
    return Utterance(text, [episode], message.id, action, key=key)


def _parts(role: Origin, question: str, text: str) -> list[str]:
    if question:
        return [with_question(question, text)]
    # "Where are you from?" is all stop words, but its answer will need it.
    asks = role == "agent" and text.endswith("?") and not is_courtesy(text)
    return pieces(text, PIECE_CHARACTERS) if asks or not is_small_talk(text) else []


def _key(message: BaseMessage, role: Origin, text: str, setting: Setting) -> str:
    """Name a message by its words and its place."""
    given_time = time_of(message) or setting.at
    # A fork copies messages to another thread, so an id alone gives the place. Without one, its
    # thread does; without that, its time.
    place: object = message.id or (
        setting.thread_id,
        given_time and not setting.thread_id and given_time.timestamp(),
    )
    if setting.scope is not None and not message.id:
        place = (setting.scope, place)
    return digest(setting.owner.key, setting.user_id, place, role, message.name, text)


def _episodes(
    key: str, message: BaseMessage, role: Origin, parts: list[str], setting: Setting
) -> list[Record]:
    at = time_of(message) or setting.at or setting.now
    return [
        Record(
            id=f"{key}{number:x}",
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


def message_key(episode: Record) -> str:
    """Return the start of an episode's id, which the pieces of one message share."""
    return episode.id[:KEY_LENGTH]
