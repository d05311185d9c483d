"""Which threads are whose. A resumed run has lost its context, and erasure must find the threads."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.core.turns import TurnSettings
from langgraph_souvenir.engine.common.engine import Engine

logger = logging.getLogger("langgraph_souvenir")
_TOPIC = "thread"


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
) -> None:
    """Record that a user speaks in a thread. Only a change costs a write. What is None stays as it was."""
    owner, metadata = Owner.of(user_id), engine.repository.metadata
    old = engine.repository.scratch.get(owner, (_TOPIC, thread_id)) or metadata.get(_TOPIC, thread_id, owner)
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


def delete_threads(engine: Engine, owner: Owner, checkpointer: Any) -> None:
    """Deletes the user's threads from a checkpointer: those that ran, and those that records name."""
    _check(checkpointer)
    with engine.repository.read(owner) as stored:
        named = {record.thread_id for record in stored.all()}
    ran = {note["thread_id"] for note in engine.repository.metadata.find(_TOPIC, owner=owner)}
    for thread_id in sorted(filter(None, named | ran)):
        delete_thread(engine, owner, thread_id, checkpointer)


def delete_thread(engine: Engine, owner: Owner, thread_id: str, checkpointer: Any) -> None:
    """Not one that is on record as other users' alone: its id may come from a client, or from an import."""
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


def _check(checkpointer: object) -> None:
    if not hasattr(checkpointer, "delete_thread"):
        raise TypeError(f"checkpointer must be a LangGraph checkpointer, not {type(checkpointer).__name__}.")
