"""Storing what a file holds."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.extraction.rules import describe
from langgraph_souvenir.core.limits import check_metadata
from langgraph_souvenir.core.opt_outs import opt_out_in
from langgraph_souvenir.core.pacing import long_job
from langgraph_souvenir.core.records import Event, Owner, Record, citing, digest
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.engine.write import curate, restore
from langgraph_souvenir.files.readers.found import ChatLog, Fact, FileError, Message
from langgraph_souvenir.files.reading import Contents

# One write is small, so that the turns of live conversations wait only a moment.
_BATCH = 50
_BATCH_CHARACTERS = 30_000
_LONGEST_TURN = 1000  # messages; `observe` splits a long turn into several writes itself

_Written = Iterator[tuple[int, list[Record]]]  # how many of the file's items are done, and their records


@dataclass(frozen=True, slots=True)
class Imported:
    """The result of an import.

    Attributes:
        read: The messages, memories or records that the file held.
        episodes: The new episodes.
        facts: The new facts, rules and summaries, and the facts that new messages reinforced.
        erased: The records of an export that were left out, because they have been erased here.
        others: The messages or memories that were left out, because they are other people's.
        skipped: What else was left out, with its count, such as `{"lines of subagents": 12}`.
        scopes: The scopes that the file's contents belong to.
        warnings: What the import lacks, such as further pages of a listing.
    """

    read: int
    episodes: int = 0
    facts: int = 0
    erased: int = 0
    others: int = 0
    skipped: Mapping[str, int] = field(default_factory=dict, hash=False)
    scopes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@long_job()
def store(
    memory: Memory,
    contents: Contents,
    user_id: str | None,
    space: str | None,
    scope: str | None = None,
    advance: Callable[[int], object] = lambda count: None,
) -> Imported:
    """Store the contents in batches. `advance` is told how many more of `contents.size` are done."""
    engine, erased = engine_of(memory), 0
    found: list[ChatLog | Fact] = [*contents.conversations, *contents.facts]
    for each in found:
        each.scope = scope or each.scope
    scopes = {each.scope for each in found}
    is_episode: dict[str, bool] = {}
    if archive := contents.archive:
        owner = archive.owner if user_id is None and space is None else Owner.of(user_id, space)
        added, erased = restore.restore(engine, owner, archive.records, archive.centroids, advance, scope)
        is_episode = {record.id: record.kind == "episodic" for record in added}
        scopes = {scope or record.scope for record in archive.records}
    else:
        for count, added in _write(memory, contents, user_id, space):
            is_episode |= {record.id: record.kind == "episodic" for record in added}
            advance(count)
    if contents.fault:
        raise FileError(
            f"{contents.fault} The {contents.size:,} messages before it were imported, and nothing after it. "
            "Mend the line and import the file again: nothing is stored twice."
        )
    counts = Counter(is_episode.values())
    return Imported(
        read=contents.size,
        episodes=counts[True],
        facts=counts[False],
        erased=erased,
        others=contents.others,
        skipped=dict(contents.tally.skipped.most_common()),
        scopes=tuple(sorted(filter(None, scopes))),
        warnings=tuple(contents.tally.warnings),
    )


def _write(memory: Memory, contents: Contents, user_id: str | None, space: str | None) -> _Written:
    """Store the conversations and then the facts, oldest first, as a live memory would have met them."""
    engine, owner = engine_of(memory), Owner.of(user_id, space)
    now = engine.now()

    def start(conversation: ChatLog) -> datetime:
        return next((message.at for message in conversation.messages if message.at), now)

    for chat in sorted(contents.conversations, key=start):
        for batch in _small_batches(chat.messages):
            messages = [message.to_langchain() for message in batch]
            added = memory.observe(
                messages, user_id=user_id, space=space, thread_id=chat.thread_id, scope=chat.scope
            )
            yield len(batch), added
    facts = sorted((fact for fact in contents.facts if not fact.note_id), key=lambda fact: fact.at or now)
    for some in batches(facts, _BATCH):
        yield len(some), restore.adopt(engine, owner, [_inferred(engine, f, user_id, space) for f in some])
    if fields := {fact.note_id: fact for fact in contents.facts if fact.note_id}:
        stored = memory.records(user_id=user_id, space=space, status=None)
        for stated in batches(list(_field_facts(engine, fields, stored)), _BATCH):
            yield 0, restore.adopt(engine, owner, stated)


def _small_batches(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """Split between turns, but not before "don't remember that".

    Without the turn that it means, it would erase the last one stored: on a second import, the wrong one.
    """
    batch: list[Message] = []
    size = 0
    for message in messages:
        is_full = len(batch) >= _BATCH or size > _BATCH_CHARACTERS
        if (is_full and message.role == "user" and not opt_out_in(message.text)) or len(
            batch
        ) == _LONGEST_TURN:
            yield batch
            batch, size = [], 0
        batch.append(message)
        size += len(message.text) // (10 if message.role == "tool" else 1)  # little of an output is embedded
    yield batch


def _inferred(engine: Engine, fact: Fact, user_id: str | None, space: str | None) -> Record:
    """Make the record of a fact that another system's model wrote. It cannot overrule what the user says."""
    note = curate.note(
        engine, fact.text, user_id=user_id, space=space, kind="semantic", at=fact.at, scope=fact.scope
    )
    return replace(
        note,
        id=digest(note.owner.key, user_id, "imported", note.text, *filter(None, [fact.scope])),
        origin="inferred",
        last_said_at=max(note.said_at, fact.updated_at or note.said_at),
        expires_at=fact.expires_at,
        metadata=check_metadata("metadata", fact.metadata),
        trace=(Event(engine.now(), "imported", "user"),),
    )


def _field_facts(engine: Engine, fields: Mapping[str, Fact], stored: Sequence[Record]) -> Iterator[Record]:
    """Make a fact of each field's stored note, unless one was extracted from it already."""
    cited = {source for record in stored if record.is_fact for source in record.sources}
    for episode in stored:
        fact = fields.get(episode.message_ids[0]) if episode.message_ids else None
        if not fact or episode.kind != "episodic" or episode.id in cited or episode.status != "active":
            continue
        if episode.text.replace(":\n", ", ", 1) != fact.text and not episode.text.endswith(f"\n{fact.text}"):
            continue  # only a piece of the note, or a part of it was kept out of memory
        note = curate.note(
            engine,
            fact.text,
            user_id=episode.user_id,
            space=episode.space,
            kind="semantic",
            at=episode.said_at,
            scope=episode.scope,
        )
        yield replace(
            note,
            id=digest(episode.id, "field"),
            claim=describe(fact.sentence, said_at=episode.said_at).claim if fact.sentence else None,
            links=citing([episode.id]),
            thread_id=episode.thread_id,
            message_ids=episode.message_ids,
            trace=(Event(engine.now(), "imported", "user"),),
        )
