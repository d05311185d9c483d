"""`backfill` and its async twin."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from functools import partial
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from langgraph_souvenir.backfilling.history import History, Listing, Thread, history_of, threads_in
from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import RedactionError
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.engine.common import threads
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes.failures import logger
from langgraph_souvenir.nodes.identity import checked_user
from langgraph_souvenir.nodes.recorder import storable
from langgraph_souvenir.stores.saver import RedactingSaver

Whose = str | Callable[[str, Mapping[str, Any]], str | None]
Progress = Callable[[int, int], object]
Wait = Callable[[Coroutine[Any, Any, Any]], Any]
_DONE = "backfill"  # the metadata store's topic for the checkpoint that each thread was read up to
_BATCH = 5_000


def backfill(
    memory: Memory,
    checkpointer: BaseCheckpointSaver[Any],
    *,
    user_id: Whose,
    progress: Progress | None = None,
    messages_key: str = "messages",
) -> int:
    """Learns from a checkpointer's threads, with their original dates. Returns how many records it wrote.

    It only reads the checkpointer. Run it again after a stop, or later, and it goes on where it left off.

    Args:
        user_id: Whose threads they all are; or a function of a thread's id and metadata that says whose
            it is, or returns None to skip it.
        progress: Called after each thread with the number done and the total.
        messages_key: The state key that holds the messages.
    """
    saver = _checked(checkpointer, user_id)
    loop = _running_loop()
    if loop and (getattr(saver, "loop", None) is loop or not _offers(saver, "list")):
        raise TypeError("This checkpointer is async: use `await abackfill(...)`.")
    if _offers(saver, "list"):
        return _learn(memory, saver, saver.list, user_id, progress, messages_key)
    with asyncio.Runner() as runner:
        return _learn(memory, saver, partial(_listed, saver, runner.run), user_id, progress, messages_key)


async def abackfill(
    memory: Memory,
    checkpointer: BaseCheckpointSaver[Any],
    *,
    user_id: Whose,
    progress: Progress | None = None,
    messages_key: str = "messages",
) -> int:
    """`backfill`, off the event loop. `user_id` and `progress` are called in a worker thread."""
    saver, loop, stopped = _checked(checkpointer, user_id), asyncio.get_running_loop(), threading.Event()

    def wait(step: Coroutine[Any, Any, Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(step, loop).result()

    def report(done: int, total: int) -> None:
        if stopped.is_set():
            raise asyncio.CancelledError
        if progress:
            progress(done, total)

    listing = saver.list if _offers(saver, "list") else partial(_listed, saver, wait)
    try:
        return await asyncio.to_thread(_learn, memory, saver, listing, user_id, report, messages_key)
    finally:
        stopped.set()


def _learn(
    memory: Memory, saver: object, listing: Listing, whose: Whose, progress: Progress | None, key: str
) -> int:
    metadata, written = engine_of(memory).repository.metadata, 0
    # Postgres savers load all that is asked for at once. Others stream, and may not page across threads.
    found = threads_in(listing, paged=any("postgres" in base.__module__ for base in type(saver).__mro__))
    for done, thread in enumerate(found, 1):
        if (user_id := whose if isinstance(whose, str) else whose(thread.id, thread.metadata)) is not None:
            owner = Owner.of(checked_user(user_id))
            if metadata.get(_DONE, thread.id, owner) != [key, thread.latest]:
                written += _learn_thread(memory, listing, thread, owner, whose, key)
        if progress:
            progress(done, len(found))
    return written


def _learn_thread(
    memory: Memory, listing: Listing, thread: Thread, owner: Owner, whose: Whose, key: str
) -> int:
    engine, written = engine_of(memory), set[str]()
    try:
        history = history_of(listing, thread, key)
        if _is_anothers(engine, thread, history, owner):
            return _skipped(thread, "another user's memory holds some of its messages")
        threads.register(engine, thread.id, owner.name, None)
        named = [] if isinstance(whose, str) else [whose(thread.id, run) for run in history.runs]
        others = {checked_user(each) for each in named if each is not None} - {owner.name}
        for other in others:  # so that erasing any of them finds the thread
            threads.register(engine, thread.id, other, None)
        if others:
            return _skipped(thread, "several users spoke in it")
        if not history.messages:
            return _skipped(thread, f"it has no messages under {key!r}; see messages_key")
        for batch in batches(storable(engine, history.messages), _BATCH):
            written.update(r.id for r in memory.observe(batch, user_id=owner.name, thread_id=thread.id))
    except (ValueError, TypeError, RedactionError) as error:  # one bad thread must not hold up the rest
        threads.register(engine, thread.id, owner.name, None)
        logger.warning("Thread %r could not be read, and was skipped: %s", thread.id, type(error).__name__)
    else:
        engine.repository.metadata.put(_DONE, [key, thread.latest], thread.id, owner)
    return len(written)


def _is_anothers(engine: Engine, thread: Thread, history: History, owner: Owner) -> bool:
    """The thread's id alone proves nothing: two checkpointers may both have a thread "1"."""
    ids = {message.id for message in history.messages}
    for other in threads.users_of(engine, thread.id).keys() - {owner.name}:
        theirs = engine.repository.scan(Owner.of(other), "hot", "cold")
        if any(each.thread_id == thread.id and not ids.isdisjoint(each.message_ids) for each in theirs):
            return True
    return False


def _skipped(thread: Thread, reason: str) -> int:
    logger.warning("Thread %r was skipped, since %s.", thread.id, reason)
    return 0


def _checked(checkpointer: object, user_id: object) -> BaseCheckpointSaver[Any]:
    if not callable(user_id):
        if not isinstance(user_id, str):
            raise TypeError("user_id must be a string, or a function of a thread's id and metadata.")
        Owner.of(user_id)
    if not isinstance(checkpointer, BaseCheckpointSaver):
        raise TypeError(
            f"backfill reads a checkpointer, not {type(checkpointer).__name__}. "
            "If it comes from from_conn_string(), open it first in a `with` block."
        )
    return checkpointer.saver if isinstance(checkpointer, RedactingSaver) else checkpointer


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def _offers(saver: object, method: str) -> bool:
    return getattr(type(saver), method) is not getattr(BaseCheckpointSaver, method)


def _listed(
    saver: BaseCheckpointSaver[Any], wait: Wait, config: Any, **options: Any
) -> Iterator[CheckpointTuple]:
    """An async-only saver's `alist`, one checkpoint at a time."""
    saved = saver.alist(config, **options)

    async def step() -> CheckpointTuple | None:
        return await anext(saved, None)

    while (checkpoint := wait(step())) is not None:
        yield checkpoint
