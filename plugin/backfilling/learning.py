"""Stores a checkpointer's threads: `backfill` and `abackfill`."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from langgraph_souvenir.backfilling.history import History, Listing, Thread, history_of, threads_in
from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import RedactionError
from langgraph_souvenir.core.limits import check_scope
from langgraph_souvenir.core.privacy import PrivacyFilter
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.core.turns import turns_of
from langgraph_souvenir.engine.common import threads
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.nodes.failures import logger
from langgraph_souvenir.nodes.identity import checked_user
from langgraph_souvenir.nodes.recorder import by_scope, storable
from langgraph_souvenir.stores.saver import RedactingSaver

Whose = str | Callable[[str, Mapping[str, Any]], str | None]
Progress = Callable[[int, int], object]
Wait = Callable[[Coroutine[Any, Any, Any]], Any]
_DONE = "backfill"  # the metadata store's topic for the checkpoint that each thread was read up to
_BATCH = 5_000


@dataclass(frozen=True, slots=True)
class _Options:
    user_id: Whose
    scope: Whose | None
    messages_key: str

    def __post_init__(self) -> None:
        if not callable(self.user_id):
            if not isinstance(self.user_id, str):
                raise TypeError("user_id must be a string, or a function of a thread's id and metadata.")
            Owner.of(self.user_id)
        if not callable(self.scope):
            check_scope(self.scope)


def backfill(
    memory: Memory,
    checkpointer: BaseCheckpointSaver[Any],
    *,
    user_id: Whose,
    scope: Whose | None = None,
    progress: Progress | None = None,
    messages_key: str = "messages",
) -> int:
    """Store the threads that a checkpointer holds, with their original dates.

    It only reads the checkpointer, and leaves out private turns. Run it again after a stop, or later, and it
    goes on where it left off. A thread that cannot be read is skipped, with a warning.

    Args:
        memory: Where to store.
        checkpointer: Any LangGraph checkpointer.
        user_id: Whose threads they all are; or a function of a thread's id and metadata that returns its
            user, or None to skip it.
        scope: The scope of turns that ran without one; or a function like `user_id` that returns it.
        progress: Called after each thread with the number done and the total.
        messages_key: The state key that holds the messages.

    Returns:
        How many records it wrote.

    Raises:
        TypeError: If the checkpointer is async and an event loop is running. Use `abackfill`.
        StoreError: If the store fails.

    Example:
        backfill(memory, saver, user_id=lambda thread_id, metadata: metadata.get("user_id"))
    """
    saver, options = _checked(checkpointer), _Options(user_id, scope, messages_key)
    loop = _running_loop()
    if loop and (getattr(saver, "loop", None) is loop or not _offers(saver, "list")):
        raise TypeError("This checkpointer is async: use `await abackfill(...)`.")
    if _offers(saver, "list"):
        return _learn(memory, saver, saver.list, options, progress)
    with asyncio.Runner() as runner:
        return _learn(memory, saver, partial(_listed, saver, runner.run), options, progress)


async def abackfill(
    memory: Memory,
    checkpointer: BaseCheckpointSaver[Any],
    *,
    user_id: Whose,
    scope: Whose | None = None,
    progress: Progress | None = None,
    messages_key: str = "messages",
) -> int:
    """Run `backfill` off the event loop, with a sync or an async checkpointer.

    The arguments and the result are those of `backfill`. The functions that you pass are called in a worker
    thread.

    Raises:
        StoreError: If the store fails.

    Example:
        await abackfill(memory, saver, user_id="ann")
    """
    saver, options = _checked(checkpointer), _Options(user_id, scope, messages_key)
    loop, stopped = asyncio.get_running_loop(), threading.Event()

    def wait(step: Coroutine[Any, Any, Any]) -> Any:
        return asyncio.run_coroutine_threadsafe(step, loop).result()

    def report(done: int, total: int) -> None:
        if stopped.is_set():
            raise asyncio.CancelledError
        if progress:
            progress(done, total)

    listing = saver.list if _offers(saver, "list") else partial(_listed, saver, wait)
    try:
        return await asyncio.to_thread(_learn, memory, saver, listing, options, report)
    finally:
        stopped.set()


def _learn(
    memory: Memory, saver: object, listing: Listing, options: _Options, progress: Progress | None
) -> int:
    whose, key = options.user_id, options.messages_key
    metadata, written = engine_of(memory).repository.metadata, 0
    # Postgres savers load all that is asked for at once. Others stream, and may not page across threads.
    found = threads_in(listing, paged=any("postgres" in base.__module__ for base in type(saver).__mro__))
    for done, thread in enumerate(found, 1):
        if (user_id := whose if isinstance(whose, str) else whose(thread.id, thread.metadata)) is not None:
            owner = Owner.of(checked_user(user_id))
            if metadata.get(_DONE, thread.id, owner) != [key, thread.latest]:
                written += _learn_thread(memory, listing, thread, owner, options)
        if progress:
            progress(done, len(found))
    return written


def _learn_thread(memory: Memory, listing: Listing, thread: Thread, owner: Owner, options: _Options) -> int:
    whose, key = options.user_id, options.messages_key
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
        scope = options.scope(thread.id, thread.metadata) if callable(options.scope) else options.scope
        for scope_of_run, messages in by_scope(_storable_turns(engine, history.messages), scope):
            for batch in batches(messages, _BATCH):
                records = memory.observe(batch, user_id=owner.name, thread_id=thread.id, scope=scope_of_run)
                written.update(record.id for record in records)
    except (ValueError, TypeError, RedactionError) as error:  # one bad thread must not hold up the rest
        threads.register(engine, thread.id, owner.name, None)
        logger.warning("Thread %r could not be read, and was skipped: %s", thread.id, type(error).__name__)
    else:
        engine.repository.metadata.put(_DONE, [key, thread.latest], thread.id, owner)
    return len(written)


def _storable_turns(engine: Engine, messages: list[BaseMessage]) -> list[list[BaseMessage]]:
    """Filter the thread whole, since an opt-out near its end may cover its start."""
    kept = PrivacyFilter(engine.private_tools).apply(messages)
    return [storable(engine, turn) for turn in turns_of([each for each in kept if each is not None])]


def _is_anothers(engine: Engine, thread: Thread, history: History, owner: Owner) -> bool:
    """Tell whether another user's memory holds the thread's messages. Two checkpointers may share an id."""
    ids = {message.id for message in history.messages}
    for other in threads.users_of(engine, thread.id).keys() - {owner.name}:
        theirs = engine.repository.scan(Owner.of(other), "hot", "cold")
        if any(each.thread_id == thread.id and not ids.isdisjoint(each.message_ids) for each in theirs):
            return True
    return False


def _skipped(thread: Thread, reason: str) -> int:
    logger.warning("Thread %r was skipped, since %s.", thread.id, reason)
    return 0


def _checked(checkpointer: object) -> BaseCheckpointSaver[Any]:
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
    """Read an async-only saver's `alist`, one checkpoint at a time."""
    saved = saver.alist(config, **options)

    async def step() -> CheckpointTuple | None:
        return await anext(saved, None)

    while (checkpoint := wait(step())) is not None:
        yield checkpoint
