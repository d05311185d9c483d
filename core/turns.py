"""Turns of a conversation, and the settings that each ran with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, Self, get_args

from langchain_core.messages import BaseMessage

from langgraph_souvenir.core.limits import check_scope
from langgraph_souvenir.core.messages import role_of

Mode = Literal["on", "read", "off"]
MODES: tuple[Mode, ...] = get_args(Mode)  # from the most open to the most private
SETTINGS = "souvenir_turn"  # the key in a message's additional_kwargs


@dataclass(frozen=True, slots=True)
class TurnSettings:
    """A run's memory mode, scope and time zone.

    Unless they are the defaults, the turn's messages carry them. So they reach whoever reads the thread
    later: a resumed run, another worker, `backfill`.
    """

    mode: Mode = "on"
    scope: str | None = None
    timezone: str | None = None

    @classmethod
    def from_json(cls, data: Any) -> Self:
        """Read what `to_json` wrote. Anything else, which a client may send back, gives the defaults."""
        try:
            mode = MODES[MODES.index(data["mode"])]
            return cls(mode, check_scope("".join(map(chr, data["scope"])) or None), data["timezone"])
        except (TypeError, ValueError, LookupError, OverflowError):
            return cls()

    @classmethod
    def of(cls, turn: Sequence[BaseMessage]) -> Self:
        """Read the settings that a turn's messages carry."""
        settings = cls()
        for message in turn:
            if data := message.additional_kwargs.get(SETTINGS):
                settings = settings.over(cls.from_json(data))
        return settings

    def to_json(self) -> dict[str, Any]:
        """Return plain data. The scope is spelt as numbers, so that no redactor changes it."""
        return {"mode": self.mode, "scope": [*map(ord, self.scope or "")], "timezone": self.timezone}

    def over(self, other: Self) -> Self:
        """Fill what is unset from `other`, and take the more private mode."""
        mode = max(self.mode, other.mode, key=MODES.index)
        return type(self)(mode, self.scope or other.scope, self.timezone or other.timezone)


def latest_user_message(messages: Sequence[BaseMessage]) -> int | None:
    """Return the position of the last message that the user typed."""
    return next((n for n in reversed(range(len(messages))) if role_of(messages[n]) == "user"), None)


def latest_turn(messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
    return messages[latest_user_message(messages) or 0 :]


def turns_of(messages: Sequence[BaseMessage]) -> list[Sequence[BaseMessage]]:
    """Split messages into turns. A turn is a user's message and all that follows until the next."""
    starts = [n for n, message in enumerate(messages) if n == 0 or role_of(message) == "user"]
    return [messages[begin:end] for begin, end in pairwise([*starts, len(messages)])]


def unanswered_from(messages: Sequence[BaseMessage]) -> int:
    """Return where the latest turn starts, counting the user's messages just before it that got no reply."""
    start = latest_user_message(messages) or 0
    for number in reversed(range(start)):
        if (role := role_of(messages[number])) in ("agent", "tool"):
            break
        start = number if role else start
    return start


def with_settings(messages: Sequence[BaseMessage], settings: TurnSettings) -> list[BaseMessage]:
    """Put the settings on the latest turn's messages. Unchanged messages are the same objects.

    The replies get them too, since a summary or a trim may remove the user's message.
    """
    start = unanswered_from(messages)
    result = [*messages[:start], *(marked(message, settings) for message in messages[start:])]
    # A new message may come from a client with a scope on it. Only the run's own scope counts.
    at = latest_user_message(result)
    if at is not None and not any(map(role_of, result[at + 1 :])):
        result[at] = _carrying(result[at], replace(TurnSettings.of([result[at]]), scope=settings.scope))
    return result


def marked(message: BaseMessage, settings: TurnSettings) -> BaseMessage:
    """Return a user's or an agent's message with these settings. One that was private stays so."""
    if role_of(message) in (None, "tool"):
        return message
    return _carrying(message, settings.over(TurnSettings.of([message])))


def _carrying(message: BaseMessage, settings: TurnSettings) -> BaseMessage:
    if TurnSettings.of([message]) == settings:
        return message
    extra = {**message.additional_kwargs, SETTINGS: settings.to_json()}
    return message.model_copy(update={"additional_kwargs": extra})
