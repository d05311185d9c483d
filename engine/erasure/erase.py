"""Erases records, a thread, a scope or an owner. `ErasurePlan` works out what goes; this module writes it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langgraph_souvenir.core.pacing import long_job
from langgraph_souvenir.core.records import Event, Owner, Record
from langgraph_souvenir.engine.common import threads
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.erasure.finder import RecordFinder
from langgraph_souvenir.engine.erasure.plan import ErasurePlan
from langgraph_souvenir.engine.erasure.preview import ErasurePreview
from langgraph_souvenir.stores.embedding.embedder import centroid

_TIMEOUT = 120.0  # seconds to wait for another worker, who may be erasing too


@dataclass(frozen=True, slots=True)
class Target:
    """What one erasure takes from one owner. A user's erasure has a target in each of their spaces too."""

    owner: Owner
    remove: Callable[[ErasurePlan], None] | None = None  # None: the whole owner, with their name and notes
    fields: Mapping[str, str] = field(default_factory=dict)  # a late write with these values is erased too


def of_ids(owner: Owner, ids: Collection[str], *, echoes: bool = True) -> list[Target]:
    """Target these records. With `echoes`, other records also lose what they repeat of them."""
    return [Target(owner, lambda plan: plan.remove(plan.finder.get(sorted(ids)), echoes=echoes))]


def of_thread(engine: Engine, owner: Owner, thread_id: object, user_id: str | None = None) -> list[Target]:
    """Target what was learnt in a thread. In a space, a `user_id` limits it to that user's records."""
    if thread_id is None or not (thread := str(thread_id)):
        raise ValueError("thread_id must name a thread.")

    def target(home: Owner) -> Target:
        user = None if home.type == "user" else user_id if home == owner else owner.name
        fields = {"thread_id": thread} | ({"user_id": user} if user else {})
        return Target(home, lambda plan: plan.remove_thread(thread, user), fields)

    return [target(home) for home in [*sorted(engine.repository.spaces_of(owner)), owner]]


def of_owner(engine: Engine, user_id: str | None, space: str | None, scope: str | None) -> list[Target]:
    """Target a space, or a user and what was written for them in any space. A `scope` limits it."""
    if user_id is not None and space is not None:
        raise ValueError("Pass user_id or space, not both: forget_all erases the whole of one.")
    owner, scoped = Owner.of(user_id, space), {} if scope is None else {"scope": scope}

    def target(home: Owner, fields: Mapping[str, str]) -> Target:
        def is_wanted(record: Record) -> bool:
            return all(getattr(record, name) == value for name, value in fields.items())

        return Target(home, (lambda plan: plan.remove_all(is_wanted)) if fields else None, fields)

    spaces = sorted(engine.repository.spaces_of(owner))
    return [*(target(each, {"user_id": owner.name, **scoped}) for each in spaces), target(owner, scoped)]


def preview(engine: Engine, targets: Sequence[Target]) -> ErasurePreview:
    """Work out what `forget` would do, and write nothing."""
    parts = []
    for target in targets:
        with engine.repository.write_lease(target.owner, _TIMEOUT):
            parts.append(_planned(engine, target).preview())
    return ErasurePreview.joined(parts)


def forget(
    engine: Engine,
    targets: Sequence[Target],
    expect: str | None = None,
    first: Callable[[], None] = lambda: None,
) -> int:
    """Erase the targets, and return how many records went whole.

    Args:
        expect: The token of a preview. Unless the erasure is still exactly that, nothing is done.
        first: Runs before anything is erased, once the erasure is sure to go ahead.
    """
    if expect is None:
        first()
        erased = sum(_forget_one(engine, target) for target in targets)
    else:
        erased = _forget_as_previewed(engine, targets, expect, first)
    if not erased:  # this may be a retry, so remove the rows that a failed or late write has left
        for target in targets:
            engine.repository.finish_erasures(target.owner)
    return erased


def forget_ids(
    engine: Engine, owner: Owner, ids: Collection[str], *, echoes: bool = True, expect: str | None = None
) -> int:
    """Erase these records. An id that the owner does not have is ignored."""
    return forget(engine, of_ids(owner, ids, echoes=echoes), expect)


def forget_thread(
    engine: Engine,
    owner: Owner,
    thread_id: object,
    checkpointer: Any,
    *,
    user_id: str | None = None,
    expect: str | None = None,
) -> int:
    """Erase what was learnt in a thread, and given the checkpointer the thread itself."""
    targets, thread = of_thread(engine, owner, thread_id, user_id), str(thread_id)
    if checkpointer is None:
        return forget(engine, targets, expect)
    asker = Owner.of(user_id) if user_id else owner
    erased = forget(
        engine, targets, expect, partial(threads.delete_thread, engine, asker, thread, checkpointer)
    )
    threads.unregister(engine, thread, asker)
    return erased


@long_job()
def forget_all(
    engine: Engine,
    user_id: str | None,
    space: str | None,
    scope: str | None,
    checkpointer: Any,
    expect: str | None,
) -> int:
    """Erase an owner or one of their scopes, and given the checkpointer a user's threads."""
    targets = of_owner(engine, user_id, space, scope)
    if checkpointer is None or user_id is None:
        return forget(engine, targets, expect)
    return forget(
        engine, targets, expect, partial(_delete_threads, engine, Owner.of(user_id), scope, checkpointer)
    )


@contextmanager
def rewriting(engine: Engine, owner: Owner, event: Event) -> Iterator[ErasurePlan]:
    """Yield an empty plan, and write it when the block ends."""
    with engine.repository.write_lease(owner, _TIMEOUT):
        plan = ErasurePlan(RecordFinder(engine.repository, owner), event)
        yield plan
        plan.finish()
        _write(engine, Target(owner), plan)


def _forget_one(engine: Engine, target: Target) -> int:
    with engine.repository.write_lease(target.owner, _TIMEOUT):
        return _write(engine, target, _planned(engine, target) if target.remove else None)


def _forget_as_previewed(
    engine: Engine, targets: Sequence[Target], token: str, first: Callable[[], None]
) -> int:
    # Targets come as spaces by name and then a user, so two erasures never wait for each other.
    with ExitStack() as stack:
        leases = [stack.enter_context(ExitStack()) for _ in targets]
        for lease, target in zip(leases, targets, strict=True):
            lease.enter_context(engine.repository.write_lease(target.owner, _TIMEOUT))
        plans = [_planned(engine, target) for target in targets]
        ErasurePreview.joined([plan.preview() for plan in plans]).check(token)
        first()
        erased = 0
        for lease, target, plan in zip(leases, targets, plans, strict=True):
            with lease:
                erased += _write(engine, target, plan if target.remove else None)
        return erased


def _planned(engine: Engine, target: Target) -> ErasurePlan:
    event = Event(engine.now(), "rebuilt", "erasure", "some of its words were erased")
    plan = ErasurePlan(RecordFinder(engine.repository, target.owner), event)
    if target.remove:
        target.remove(plan)
    else:
        plan.remove_all(lambda _: True)
    plan.finish()
    return plan


def _write(engine: Engine, target: Target, plan: ErasurePlan | None) -> int:
    """Write a finished plan, or without one erase the whole owner. The caller holds the write lease."""
    if plan is None:
        with engine.repository.transaction(target.owner) as transaction:
            return transaction.erase_owner()
    reworded = {old: new for old, new in plan.changed.items() if new.id != old}
    vectors = engine.embedder.by_text([new.text for new in reworded.values() if not new.level])
    with engine.repository.transaction(target.owner) as transaction:
        for old, record in plan.changed.items():
            if old not in reworded:
                transaction.update(record)
            elif record.level:
                transaction.add(record, centroid(list(transaction.vectors(record.sources).values())))
            else:
                transaction.add(record, vectors.get(record.text))
        if plan.gone or reworded:
            transaction.erase([*sorted(plan.gone), *reworded])
            transaction.relink_turns()
        if target.fields:
            transaction.void_late_writes(**target.fields)
    return len(plan.gone)


def _delete_threads(engine: Engine, user: Owner, scope: str | None, checkpointer: Any) -> None:
    if scope is None:
        return threads.delete_threads(engine, user, checkpointer)
    named = {
        record.thread_id for record in engine.repository.scan(user, "hot", "cold") if record.scope == scope
    }
    for thread_id in sorted(filter(None, named)):
        threads.delete_thread(engine, user, thread_id, checkpointer)
    return None
