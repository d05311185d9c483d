"""Storing what a file holds."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.messages import time_of
from langgraph_souvenir.core.records import Event, Owner, Record, digest
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.engine.write import curate, restore
from langgraph_souvenir.files.readers.found import Conversation, Fact, FileError
from langgraph_souvenir.files.reading import Contents

_BATCH = 100


@dataclass(frozen=True, slots=True)
class Imported:
    """How many messages or records a file held, and how many records were new."""

    read: int
    episodes: int = 0
    facts: int = 0  # rules and summaries too, and facts that new messages reinforced
    erased: int = 0  # records of an export that were left out, because they have been erased here
    others: int = 0  # messages or facts that were left out, because they are other people's


def store(
    memory: Memory,
    contents: Contents,
    user_id: str | None,
    space: str | None,
    advance: Callable[[int], object] = lambda count: None,
) -> Imported:
    """`advance` hears how many more of `contents.size` are done."""
    engine, erased = engine_of(memory), 0
    kinds: dict[str, bool] = {}
    if archive := contents.archive:
        owner = archive.owner if user_id is None and space is None else Owner.of(user_id, space)
        added, erased = restore.restore(engine, owner, archive.records, archive.centroids, advance)
        kinds = {record.id: record.kind == "episodic" for record in added}
    else:
        for count, added in _batches(memory, contents, user_id, space):
            kinds |= {record.id: record.kind == "episodic" for record in added}
            advance(count)
    counts = Counter(kinds.values())
    if contents.fault:
        raise FileError(
            f"{contents.fault} The {contents.size:,} messages before it were imported, and nothing after it. "
            "Mend the line and import the file again: nothing is stored twice."
        )
    return Imported(contents.size, counts[True], counts[False], erased, contents.others)


def _batches(
    memory: Memory, contents: Contents, user_id: str | None, space: str | None
) -> Iterator[tuple[int, list[Record]]]:
    engine, owner = engine_of(memory), Owner.of(user_id, space)
    now = engine.now()

    def start(conversation: Conversation) -> datetime:
        return next(filter(None, map(time_of, conversation.messages)), now)

    for conversation in sorted(contents.conversations, key=start):
        for batch in batches(conversation.messages, _BATCH):
            thread_id = conversation.thread_id
            yield len(batch), memory.observe(batch, user_id=user_id, space=space, thread_id=thread_id)
    for facts in batches(sorted(contents.facts, key=lambda fact: fact.at or now), _BATCH):
        yield len(facts), restore.adopt(engine, owner, [_note(engine, f, user_id, space) for f in facts])


def _note(engine: Engine, fact: Fact, user_id: str | None, space: str | None) -> Record:
    """Another system's model wrote it, so it cannot overrule what the user says."""
    note = curate.note(engine, fact.text, user_id=user_id, space=space, kind="semantic", at=fact.at)
    return replace(
        note,
        id=digest(Owner.of(user_id, space).key, user_id, "imported", note.text),
        origin="inferred",
        last_said_at=max(note.said_at, fact.updated_at or note.said_at),
        trace=(Event(engine.now(), "imported", "user"),),
    )
