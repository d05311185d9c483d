"""Records which threads are whose, so that a resumed run finds its user and an erasure finds the threads."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.core.turns import TurnSettings
from langgraph_souvenir.engine.common.engine import Engine

logger = logging.getLogger("langgraph_souvenir")
_TOPIC = "thread"
_ERASED_AT = "erased_at"
_LONGEST_WAIT = timedelta(days=90)  # of a turn in a backlog, since the notes of erasures last no longer


@dataclass(frozen=True, slots=True)
class Registration:
    """The spaces and settings of a user's latest run in a thread."""

    spaces: list[str]
    settings: TurnSettings


def register(
    engine: Engine,
    thread_id: str,
    user_id: str,
    spaces: Sequence[str] | None,
    settings: TurnSettings | None = None,
    *,
    is_new: bool = False,
) -> None:
    """Record that a user speaks in a thread. Only a change costs a write. What is None stays as it was."""
    owner, metadata = Owner.of(user_id), engine.repository.metadata
    old = engine.repository.scratch.get(owner, (_TOPIC, thread_id))
    if old is None and not is_new:
        old = metadata.get(_TOPIC, thread_id, owner)
    note = {"thread_id": thread_id, "user_id": user_id, "spaces": [], **(old or {})}
    if spaces is not None:
        note["spaces"] = list(spaces)
    if settings is not None:
        note["settings"] = settings.to_json()
    if note != old:
        metadata.put(_TOPIC, note, thread_id, owner)
    engine.repository.scratch.put(owner, (_TOPIC, thread_id), note)


def users_of(engine: Engine, thread_id: str) -> dict[str, Registration]:
    """Return each user who has spoken in the thread."""
    return {
        note["user_id"]: Registration(note["spaces"], TurnSettings.from_json(note.get("settings")))
        for note in engine.repository.metadata.find(_TOPIC, key=thread_id)
    }


def only_user_of(engine: Engine, thread_id: str | None) -> str:
    """Return the one user who has spoken in a thread. Raise ValueError if there are none, or several."""
    [user_id] = users_of(engine, thread_id) if thread_id else {}
    return user_id


def delete_threads(engine: Engine, owner: Owner, checkpointer: Any) -> None:
    """Delete the user's threads from a checkpointer: those that ran, and those that records name."""
    _check(checkpointer)
    with engine.repository.read(owner) as stored:
        named = {record.thread_id for record in stored.all()}
    ran = {note["thread_id"] for note in engine.repository.metadata.find(_TOPIC, owner=owner)}
    for thread_id in sorted(filter(None, named | ran)):
        delete_thread(engine, owner, thread_id, checkpointer)


def delete_thread(engine: Engine, owner: Owner, thread_id: str, checkpointer: Any) -> None:
    """Delete a thread from a checkpointer, unless only other users spoke in it: its id may be a client's."""
    _check(checkpointer)
    if owner.type == "user" and (users := users_of(engine, thread_id)) and owner.name not in users:
        logger.warning("A thread was not deleted from the checkpointer, since it is another user's.")
        return
    try:
        checkpointer.delete_thread(thread_id)
    except NotImplementedError:  # a saver with async methods alone
        asyncio.run(checkpointer.adelete_thread(thread_id))


def unregister(engine: Engine, thread_id: str, owner: Owner) -> None:
    engine.repository.metadata.remove(_TOPIC, thread_id, owner)
    engine.repository.scratch.clear(owner)


def note_erasure(engine: Engine, user_id: str, part: str) -> None:
    """Record when a part of a user's memory was erased, so that no worker stores a turn that still waits.

    The note has no owner, since it must outlast the user. It holds a digest and a time.
    """
    engine.repository.metadata.put(_ERASED_AT, time.time(), f"{user_id!r} {part}", ttl=_LONGEST_WAIT)


def was_erased_since(engine: Engine, since: float, user_id: str, parts: Sequence[str]) -> bool:
    """Tell whether any of these parts was erased after a time. Raise ValueError if that is too long ago."""
    if time.time() - since > _LONGEST_WAIT.total_seconds():
        raise ValueError("The turn has waited too long.")
    times = engine.repository.metadata.get_many(_ERASED_AT, [f"{user_id!r} {part}" for part in parts])
    return any(erased_at >= since for erased_at in times)


def _check(checkpointer: object) -> None:
    if not hasattr(checkpointer, "delete_thread"):
        raise TypeError(f"checkpointer must be a LangGraph checkpointer, not {type(checkpointer).__name__}.")
