"""Forgetting records, a thread or an owner. `Erasure` works out what goes, and this module writes it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from langgraph_souvenir.core.records import Event, Owner, Record
from langgraph_souvenir.engine.common import threads
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.erasure.plan import ErasurePlan
from langgraph_souvenir.stores.embedding.embedder import centroid

_TIMEOUT = 120.0  # seconds to wait for another worker, who may be erasing too


def forget(engine: Engine, owner: Owner, wanted: Callable[[Record], bool], *, echoes: bool = True) -> int:
    """Returns how many records went. With `echoes`, others lose the sentences that state an erased fact."""
    with rewriting(engine, owner) as erasure:
        erasure.remove(filter(wanted, erasure.records.values()), echoes=echoes)
    return len(erasure.gone)


def forget_ids(engine: Engine, owner: Owner, ids: Collection[str]) -> int:
    """The same by id. If the owner has none of them, nothing else is read."""
    with engine.repository.read(owner) as stored:
        found = stored.get(ids)
    return forget(engine, owner, lambda record: record.id in found) if found else 0


def forget_thread(engine: Engine, owner: Owner, thread_id: object, checkpointer: Any) -> int:
    """A fact that was also said in another thread stays, without this thread's evidence."""
    if thread_id is None or not (thread := str(thread_id)):
        raise ValueError("thread_id must name a thread.")

    if checkpointer is not None:
        threads.delete_thread(engine, owner, thread, checkpointer)
    erased = 0
    for home in [owner, *engine.repository.spaces_of(owner)]:
        with rewriting(engine, home) as erasure:
            erasure.remove_thread(thread, None if home == owner else owner.name)
        erased += len(erasure.gone)
    if checkpointer is not None:
        threads.unregister(engine, thread, owner)
    return erased


def forget_all(engine: Engine, owner: Owner) -> int:
    """Erases an owner, and for a user what was written for them in any space."""
    erased = 0
    for space in engine.repository.spaces_of(owner):
        erased += forget(engine, space, lambda record: record.user_id == owner.name, echoes=False)
    with engine.repository.write(owner) as transaction:
        return erased + transaction.erase_owner()


@contextmanager
def rewriting(engine: Engine, owner: Owner, event: Event | None = None) -> Iterator[ErasurePlan]:
    """An erasure that is written when the block ends.

    The owner's other writes wait throughout. Their recall waits only while the outcome is written.
    """
    repository = engine.repository
    event = event or Event(engine.now(), "rebuilt", "erasure", "some of its words were erased")
    with repository.write_lease(owner, _TIMEOUT):
        with repository.read(owner) as stored:
            pass  # brings it up to date; under the lease, its records then stay as they are
        erasure = ErasurePlan(stored.all(), event)
        yield erasure
        changed = erasure.outcome()
        reworded = {old: new for old, new in changed.items() if new.id != old}
        vectors = engine.embedder.by_text([new.text for new in reworded.values() if not new.level])
        with repository.transaction(owner) as transaction:
            for old, record in changed.items():
                if old not in reworded:
                    transaction.update(record)
                elif record.level:
                    transaction.add(record, centroid(list(transaction.vectors(record.sources).values())))
                else:
                    transaction.add(record, vectors.get(record.text))
            transaction.erase([*sorted(erasure.gone), *reworded])
            transaction.relink_turns()
