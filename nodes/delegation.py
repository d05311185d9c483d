"""Tells a task that one agent hands another from a message that the user typed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import ensure_config

from langgraph_souvenir.core.messages import role_of, without_section
from langgraph_souvenir.core.privacy import ends_in_private
from langgraph_souvenir.core.turns import TurnSettings, latest_turn, latest_user_message

_calling_thread: ContextVar[Sequence[BaseMessage] | None] = ContextVar("calling_thread", default=None)


@contextmanager
def calling_from(messages: Sequence[BaseMessage]) -> Iterator[None]:
    """Let any agent that starts inside the block know the thread whose tool call started it."""
    token = _calling_thread.set(messages)
    try:
        yield
    finally:
        _calling_thread.reset(token)


def callers_settings() -> TurnSettings:
    """Return the settings of the turn whose tool call is running. A private turn's tasks are private too."""
    if not (messages := _calling_thread.get()):
        return TurnSettings()
    return TurnSettings.of(latest_turn(messages)).over(
        TurnSettings("read" if ends_in_private(messages) else "on")
    )


def with_task_marked(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """In a subagent, mark its task with `"origin": "agent"`. Elsewhere, change nothing."""
    config, parent_thread = ensure_config(), _calling_thread.get()
    if parent_thread is not None:
        inherited = {message.id for message in parent_thread}
        tasks = {n for n, each in enumerate(messages) if role_of(each) == "user" and each.id not in inherited}
    elif is_deep_subagent({**config["metadata"], **config["configurable"]}):
        tasks = {at} if (at := latest_user_message(messages)) is not None else set()
    else:
        return list(messages)
    return [as_task(message) if number in tasks else message for number, message in enumerate(messages)]


def is_deep_subagent(run: Mapping[str, Any]) -> bool:
    """Tell by a run's config or metadata whether deepagents started it, in this process or on a server."""
    return run.get("ls_agent_type") == "subagent" or "deepagents_parent" in run or "parent_thread_id" in run


def as_task(message: BaseMessage) -> BaseMessage:
    """Mark a message as an agent's. It loses the caller's section, since this agent recalls for itself."""
    if message.additional_kwargs.get("origin") == "agent":
        return message
    extra = {**message.additional_kwargs, "origin": "agent"}
    content = without_section(message.content) if isinstance(message.content, str) else message.content
    return message.model_copy(update={"content": content, "additional_kwargs": extra})
