"""Reads threads out of any checkpointer, with the time at which each message first appeared."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.base import CheckpointTuple

from langgraph_souvenir.core.messages import as_messages, review_note, role_of, text_of
from langgraph_souvenir.core.turns import MODES, TurnSettings, marked
from langgraph_souvenir.nodes.delegation import as_task, is_deep_subagent
from langgraph_souvenir.nodes.identity import zone_named

Listing = Callable[..., Iterator[CheckpointTuple]]  # a saver's `list`
_PAGE = 500


@dataclass(slots=True)
class Thread:
    id: str
    latest: str = ""  # checkpoint ids sort by time
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class History:
    messages: list[BaseMessage]
    runs: list[dict[str, Any]]  # the thread's metadata, as of each run that had an input


def threads_in(listing: Listing, *, paged: bool) -> list[Thread]:
    """List every thread, oldest first. Subgraphs are left out: an agent, not the user, speaks to those."""
    found: dict[str, Thread] = {}
    for saved in _pages(listing) if paged else listing(None):
        address = saved.config["configurable"]
        if address.get("checkpoint_ns"):
            continue
        thread = found.setdefault(str(address["thread_id"]), Thread(str(address["thread_id"])))
        # A run that resumed may not name its user, so earlier checkpoints fill the gaps.
        if saved.checkpoint["id"] > thread.latest:
            thread.latest, thread.metadata = saved.checkpoint["id"], {**thread.metadata, **saved.metadata}
        else:
            thread.metadata = {**saved.metadata, **thread.metadata}
    return sorted(found.values(), key=lambda thread: thread.latest)


def history_of(listing: Listing, thread: Thread, key: str) -> History:
    """Read the branch that the thread ended on, trimmed messages included, each in its last wording."""
    found: dict[object, BaseMessage] = {}
    first_seen: dict[object, tuple[int, int]] = {}
    seen_in: dict[object, tuple[str, Mapping[str, Any]]] = {}  # that checkpoint's time and metadata
    wanted, holds_lists, runs = thread.latest, None, []
    for age, saved in enumerate(listing({"configurable": {"thread_id": thread.id, "checkpoint_ns": ""}})):
        if saved.checkpoint["id"] > wanted:  # an abandoned branch
            continue
        wanted = saved.parent_config["configurable"]["checkpoint_id"] if saved.parent_config else ""
        if saved.metadata.get("source") == "input":
            runs.append({**thread.metadata, **saved.metadata})
        held = saved.checkpoint["channel_values"].get(key)
        holds_lists = isinstance(held, list) if holds_lists is None else holds_lists
        messages = (
            as_messages(held) if isinstance(held, list) else [] if holds_lists else _written(saved, key)
        )
        for position, message in enumerate(each for each in messages if role_of(each) or review_note(each)):
            name = message.id or (message.type, getattr(message, "tool_call_id", position), text_of(message))
            found.setdefault(name, message)
            first_seen[name] = (-age, position)
            seen_in[name] = (saved.checkpoint["ts"], saved.metadata)
    order = sorted(found, key=first_seen.__getitem__)
    return History([_as_said(found[name], *seen_in[name]) for name in order], runs)


def _written(saved: CheckpointTuple, key: str) -> list[BaseMessage]:
    """Return the messages that a step wrote. Delta and transcript channels keep no list in a checkpoint."""
    values = (
        getattr(value, "value", value) for _, channel, value in saved.pending_writes or () if channel == key
    )
    return [
        message for value in values for message in as_messages([value] if isinstance(value, tuple) else value)
    ]


def _as_said(message: BaseMessage, when: str, run: Mapping[str, Any]) -> BaseMessage:
    """Give a message its time, and the settings that its run had in `configurable`."""
    mode, scope, zone = (run.get(key) for key in ("memory_mode", "memory_scope", "timezone"))
    settings = TurnSettings(mode if mode in MODES else "on", str(scope) if scope else None, zone)
    message = marked(message, TurnSettings.of([message]).over(settings))
    if role_of(message) == "user" and is_deep_subagent(run):
        message = as_task(message)
    if isinstance(message.additional_kwargs.get("at"), datetime):
        return message
    at, zone = datetime.fromisoformat(when), TurnSettings.of([message]).timezone
    extra = {**message.additional_kwargs, "at": at.astimezone(zone_named(str(zone))) if zone else at}
    return message.model_copy(update={"additional_kwargs": extra})


def _pages(listing: Listing) -> Iterator[CheckpointTuple]:
    before = None
    while page := list(listing(None, before=before, limit=_PAGE)):
        yield from page
        before = page[-1].config
