"""Decides which parts of a conversation may be stored."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from cachetools import LRUCache, cached
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from langgraph_souvenir.core.messages import is_delegated, review_note, role_of, text_of, without_section
from langgraph_souvenir.core.opt_outs import Reach, opt_out_in
from langgraph_souvenir.core.records import digest
from langgraph_souvenir.core.text.sentences import sentence_spans, sentences
from langgraph_souvenir.core.text.terms import terms
from langgraph_souvenir.core.turns import TurnSettings, latest_user_message

# A key of additional_kwargs. It marks the empty message that stands for a private one, and says what the
# user asked for: {"reach": ...}, and for "previous_turn" that turn's "ids" and digests of its "sentences".
OPT_OUT = "souvenir_opt_out"
_PRIVATE_TAG = re.compile(r"<(/?)private\s*>", re.IGNORECASE)
_STEM_LETTERS = 6  # so that "pregnancy" counts as an echo of "pregnant"


@dataclass(slots=True)
class PrivacyFilter:
    """Reads a thread's messages in order, and takes out what is private.

    Private are: a turn that ran with memory off, what the user opts out of in words or in <private> tags,
    and the runs of `private_tools`. The assistant's replies in that turn go too, since they restate it.
    Later replies and tool runs lose whatever repeats one of its words, or a word of a reviewer's note.
    """

    private_tools: frozenset[str] = frozenset()
    hides: Literal["nothing", "replies", "turn"] = "nothing"  # in the current turn
    hides_next_turn: bool = False
    hides_thread: bool = False
    has_spoken: bool = False
    words: set[int] = field(default_factory=set)  # hashed, so that the filter holds no private text
    calls: dict[str, bool] = field(default_factory=dict)  # hidden calls; True for those of a private tool

    def apply(self, messages: Sequence[BaseMessage]) -> list[BaseMessage | None]:
        """Return what may be stored of each message, or None. The output can safely be filtered again."""
        kept: list[BaseMessage | None] = []
        turn_start = None
        last_turn_start = latest_user_message(messages)
        for number, message in enumerate(messages):
            role = role_of(message)
            if role == "user" and not is_delegated(message):
                previous: Sequence[BaseMessage] = () if turn_start is None else messages[turn_start:number]
                request = self._request_in(message, previous, is_last=number == last_turn_start)
                if request and request["reach"] in ("thread", "previous_turn"):
                    taken_back = number if request["reach"] == "thread" else len(previous)
                    kept[number - taken_back :] = [None] * taken_back
                kept.append(self._of_user(message, request))
                turn_start = number
            elif role:
                kept.append(self._of_tool(message) if role == "tool" else self._of_agent(message))
            else:
                kept.append(None)
                self.words |= _hashed(note) if (note := review_note(message)) else set()
        return kept

    def _request_in(
        self, message: BaseMessage, previous: Sequence[BaseMessage], *, is_last: bool
    ) -> dict[str, Any] | None:
        """Return the opt-out in a user's message, as the value for `OPT_OUT`."""
        if (reach := _opt_out(text_of(message))) != "previous_turn":
            return reach and {"reach": reach}
        if self.hides == "turn" or not (previous or is_last):  # nothing is stored, or it is an old request
            return {"reach": "turn"}
        if not previous:
            return {"reach": reach}
        # The turn may be stored already. Name it by its ids and, for a client without ids, by its words.
        spoken = [text_of(each) for each in previous if role_of(each)]
        self.words |= _hashed(spoken[0])
        return {
            "reach": reach,
            "ids": [each.id for each in previous if each.id],
            "sentences": [digest(sentence) for text in spoken for sentence in sentences(text)],
        }

    def _of_user(self, message: BaseMessage, request: dict[str, Any] | None) -> BaseMessage:
        """Begin a turn. A private message gives an empty one, which carries its request."""
        if OPT_OUT in message.additional_kwargs:
            return message
        reach = request["reach"] if request else None
        is_hidden = self.hides_next_turn or self.hides_thread or _ran_in_private(message)
        # "Don't save this", with nothing known to precede it, may point either way.
        self.hides_next_turn = reach == "next_turn" or (reach == "previous_turn" and not self.has_spoken)
        self.hides_thread |= reach in ("thread", "rest_of_thread")
        self.hides, self.has_spoken = "nothing", True
        self.calls.clear()
        text, tagged = _split_private(without_section(text_of(message)))
        if tagged:
            self._hide(tagged, "turn")
        if request or is_hidden:
            self._hide(text, "turn")
            extra = {OPT_OUT: request or {"reach": "turn"}}
            return HumanMessage("", id=message.id if request else None, additional_kwargs=extra)
        if self.words:
            self.words -= _hashed(text) - _hashed(tagged)  # said in the open now
        return _with_text(message, text)

    def _of_agent(self, message: BaseMessage) -> BaseMessage | None:
        if self.hides == "turn" or self.hides_thread or _ran_in_private(message):
            self.hides = "turn"
            return None
        if is_delegated(message):
            task, extra = without_section(text_of(message)), message.additional_kwargs
            message = AIMessage(task, id=message.id, name=message.name, additional_kwargs=extra)
        calls = getattr(message, "tool_calls", ())
        for call in calls:
            if (is_private := call["name"] in self.private_tools) or self._is_echo(call["args"]):
                self.calls[call["id"]] = is_private
        if self.calls and calls:
            shown = [call for call in calls if call["id"] not in self.calls]
            message = message.model_copy(update={"tool_calls": shown})
        text = "" if self.hides == "replies" else _split_private(text_of(message))[0]
        if self._is_echo(text):
            lines = (text[start:end] for start, end in sentence_spans(text))
            text = "\n".join(line for line in lines if not self._is_echo(line))
        if not text and text_of(message):  # without its id, or the empty message would count as an edit
            return message.model_copy(update={"content": "", "id": None})
        return _with_text(message, text)

    def _of_tool(self, message: BaseMessage) -> BaseMessage | None:
        call_id, text = getattr(message, "tool_call_id", ""), text_of(message)
        if message.name in self.private_tools or self.calls.get(call_id):
            self._hide(text, "replies")
            return None
        if self.hides == "turn" or self.hides_thread or call_id in self.calls or self._is_echo(text):
            return None
        return _with_text(message, _split_private(text)[0])

    def _hide(self, text: str, what: Literal["replies", "turn"]) -> None:
        self.hides = "turn" if self.hides == "turn" else what
        if not self.hides_thread:
            self.words |= _hashed(text)

    def _is_echo(self, value: object) -> bool:
        return bool(self.words) and not self.words.isdisjoint(_hashed(str(value)))


def ends_in_private(messages: Sequence[BaseMessage], private_tools: frozenset[str] = frozenset()) -> bool:
    """Tell whether the tool calls that these messages end with must store nothing.

    That is so in a private turn, and when one of the calls repeats something private.
    """
    privacy = PrivacyFilter(private_tools)
    privacy.apply(messages)
    calls = next((message.tool_calls for message in reversed(messages) if isinstance(message, AIMessage)), [])
    return privacy.hides == "turn" or any(call["id"] in privacy.calls for call in calls)


@cached(LRUCache(50_000), key=hash, lock=threading.Lock())
def _opt_out(text: str) -> Reach | None:
    """Call `opt_out_in`, with a cache, since each turn reads its whole thread again."""
    return opt_out_in(text)


def _ran_in_private(message: BaseMessage) -> bool:
    return bool(message.additional_kwargs) and TurnSettings.of([message]).mode != "on"


def _split_private(text: str) -> tuple[str, str]:
    """Return the text outside <private> tags, and the text inside. An unclosed tag runs to the end."""
    first, *rest = _PRIVATE_TAG.split(text)
    if not rest:
        return text, ""
    outside, inside, depth = [first], list[str](), 0
    for closing, part in zip(rest[::2], rest[1::2], strict=True):
        depth = max(0, depth - 1) if closing else depth + 1
        (inside if depth else outside).append(part)
    return " … ".join(part.strip() for part in outside if any(map(str.isalnum, part))), " ".join(inside)


def _with_text(message: BaseMessage, text: str) -> BaseMessage:
    return message if text == text_of(message) else message.model_copy(update={"content": text})


def _hashed(text: str) -> set[int]:
    return {hash(term[:_STEM_LETTERS]) for term in terms(text)}
