"""Erasure: the records asked for, the words they came from, and all that came from them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.extraction.verify import unsupported
from langgraph_souvenir.core.passages import Span, Statement, cut
from langgraph_souvenir.core.records import Event, Owner, Record, digest, revised
from langgraph_souvenir.core.sleep.extractive import extract_summary
from langgraph_souvenir.core.sleep.summaries import THREAD_TAG, summary_of, thread_tag
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.draft import Draft
from langgraph_souvenir.stores.embedding.embedder import unit
from langgraph_souvenir.stores.engine import Engine
from langgraph_souvenir.stores.operations import threads


def forget(engine: Engine, owner: Owner, wanted: Callable[[Record], bool], *, echoes: bool = True) -> int:
    """Returns how many records went. With `echoes`, others lose the sentences that state an erased fact."""
    with engine.writing(owner) as draft:
        erasure = _erasure(engine, draft)
        return erasure.run([record for record in erasure.records.values() if wanted(record)], echoes=echoes)


def forget_thread(engine: Engine, owner: Owner, thread_id: object, checkpointer: Any) -> int:
    """A fact that was also said in another thread stays, without this thread's evidence."""
    if thread_id is None or not (thread := str(thread_id)):
        raise ValueError("thread_id must name a thread.")

    if checkpointer is not None:
        threads.delete_thread(checkpointer, thread)
    erased = 0
    for home in [owner, *spaces_written_for(engine, owner)]:
        with engine.writing(home) as draft:
            erasure = _erasure(engine, draft)
            found = [r for r in erasure.of_thread(thread) if home == owner or r.user_id == owner.name]
            erased += erasure.run(found, echoes=False)
    if checkpointer is not None:
        threads.unregister(engine, thread, owner)
    return erased


def forget_all(engine: Engine, owner: Owner) -> int:
    """Erases an owner, and for a user what was written for them in any space."""
    library, erased = engine.library, 0
    for space in spaces_written_for(engine, owner):
        erased += forget(engine, space, lambda record: record.user_id == owner.name, echoes=False)
    with engine.writing(owner) as draft:
        ids = library.table.ids(rows.on_shelf(owner, "hot", "cold"))
        draft.erase(ids)
        draft.commit()
        if draft.shelf.head.listed:
            library.connection.note_erasure()
            draft.shelf.write([], listed=False)
        library.ledger.erase(owner)
        draft.shelf.unload()  # it still knows the names of threads and speakers
    return erased + len(ids)


def spaces_written_for(engine: Engine, owner: Owner) -> set[Owner]:
    written = engine.library.table.scan(rows.written_for(owner)) if owner.type == "user" else ()
    return {rows.owner_of(rows.record_of(row)) for row in written}


def _erasure(engine: Engine, draft: Draft) -> "Erasure":
    return Erasure(draft, Event(engine.now(), "rebuilt", "erasure", "some of its words were erased"))


class Erasure:
    """Works on all of an owner's records at once, since words can be repeated anywhere.

    A record that loses some words is written again under a new id, and its old id is erased.
    Whoever holds the old words, such as a section in a thread, can then tell by the id alone.
    """

    def __init__(self, draft: Draft, event: Event) -> None:
        self.records = {record.id: record for record in draft.shelf.all()}
        self._draft = draft
        self._event = event
        self._gone: set[str] = set()
        self._rewritten: dict[str, Record] = {}  # by the old id
        self._stale: set[str] = set()  # summaries to rebuild from the sources that they still have
        self._statements: list[Statement] = []
        turns = sorted(self._where(lambda r: r.kind == "episodic"), key=lambda r: r.thread_id or "")
        self._replies = {
            a.id: b for a, b in pairwise(turns) if a.thread_id == b.thread_id and b.origin == "agent"
        }

    def run(self, targets: Iterable[Record], *, echoes: bool = True) -> int:
        for record in targets:
            self._remove(record, echoes)
        self._follow_facts()
        for summary in sorted(self._where(lambda r: r.level > 0), key=lambda r: r.level):
            self._follow_summary(summary)
        self._write()
        return len(self._gone)

    def reword(self, record: Record, text: str) -> None:
        """Gives a record other words, before `run`."""
        self._rewritten[record.id] = revised(
            record,
            self._event,
            id=digest(record.id, text),
            text=text,
            entities=entities_in(text)[:12],
            themes=(),
            outdated=(),
        )

    def of_thread(self, thread_id: str) -> list[Record]:
        """What was said in a thread; and where retention has deleted that, what was made of it."""
        tag, found = thread_tag(thread_id), []
        for record in self.records.values():
            if not self._sources(record) and (record.thread_id == thread_id or tag in record.key_terms):
                found.append(record)
            elif tag in record.key_terms:
                self._stale.add(record.id)
        return found

    def _where(self, test: Callable[[Record], bool]) -> list[Record]:
        return [record for record in self.records.values() if record.id not in self._gone and test(record)]

    def _sources(self, record: Record) -> list[Record]:
        return [self.records[source] for source in record.sources if source in self.records]

    def _remove(self, record: Record, echoes: bool) -> None:
        self._gone.add(record.id)
        if record.level:
            for source in self._sources(record):
                self._remove(source, echoes=False)
        elif record.kind != "episodic" and echoes:
            self._remove_words_of(record)

    def _remove_words_of(self, fact: Record) -> None:
        statement = Statement(fact)
        self._statements.append(statement)
        for episode in self._sources(fact):
            if statement.in_evidence(episode.text):
                self._cut(episode, statement.in_evidence)
            elif fact.status != "quarantined":  # then the episode never said it
                self._gone.add(episode.id)
            if reply := self._replies.get(episode.id):
                self._cut(reply, statement.in_evidence)
        for other in self._where(
            lambda r: (not r.level and r.speaker in (fact.speaker, None)) or r.origin == "agent"
        ):
            if other.kind == "episodic":
                self._cut(other, statement.in_any)
            elif not other.level and statement.is_restated_by(other):
                self._gone.add(other.id)

    def _cut(self, record: Record, find: Callable[[str], list[Span]]) -> None:
        current = self._rewritten.get(record.id, record)
        if spans := find(current.text):
            text, outdated = cut(current, spans)
            if is_small_talk(text):
                self._gone.add(record.id)
            else:
                self.reword(record, text)
                self._rewritten[record.id] = replace(self._rewritten[record.id], outdated=outdated)

    def _follow_facts(self) -> None:
        """A fact goes with its evidence, unless what is left of that still supports it."""
        for fact in self._where(lambda r: r.kind != "episodic" and not r.level):
            if self._gone.isdisjoint(fact.sources) or fact.trace[0].action == "remembered":
                continue
            left = [self._rewritten.get(s.id, s) for s in self._sources(fact) if s.id not in self._gone]
            # Its sentence was cut for the sake of another fact, which is no reason to lose this one.
            if self._statements and not any(s.in_evidence(fact.text) for s in self._statements):
                continue
            if not left or fact.origin != "user" or unsupported(fact.text, left):
                self._gone.add(fact.id)

    def _follow_summary(self, summary: Record) -> None:
        sources = self._sources(summary)
        touched = any(source.id in self._gone or source.id in self._rewritten for source in sources)
        complete = len(sources) == len(summary.sources)
        finders = [s.in_any if complete else s.in_evidence for s in self._statements]
        if not touched and summary.id not in self._stale and not any(find(summary.text) for find in finders):
            return
        left = [self._rewritten.get(source.id, source) for source in sources if source.id not in self._gone]
        if left and (text := extract_summary(left) or left[0].text):
            rebuilt = summary_of(left, text, self._event)
            kept = {"status": summary.status, "parent": summary.parent, "pinned": summary.pinned}
            self._rewritten[summary.id] = revised(
                replace(rebuilt, id=digest(summary.id, rebuilt.id), trace=summary.trace), self._event, **kept
            )
        elif sources:
            self._gone.add(summary.id)
        else:  # retention has deleted its sources, so the summary is all there is
            tags = tuple(term for term in summary.key_terms if term.startswith(THREAD_TAG))
            for find in finders:
                self._cut(replace(summary, key_terms=tags), find)

    def _write(self) -> None:
        draft, gone = self._draft, self._gone
        new_ids = {old: new.id for old, new in self._rewritten.items() if old not in gone}
        for record in sorted(self._where(lambda r: True), key=lambda r: r.level):
            current = self._rewritten.get(record.id, record)
            relinked = self._relinked(current, gone, new_ids)
            if record.id in new_ids:
                vectors = list(draft.vectors(relinked.sources).values()) if record.level else []
                draft.add(relinked, unit(np.mean(vectors, axis=0)) if vectors else None)
            elif relinked != record:
                draft.update(relinked)
        draft.erase([*sorted(gone), *new_ids])
        draft.shelf.index.link_turns()

    def _relinked(self, record: Record, gone: Collection[str], new_ids: dict[str, str]) -> Record:
        links = tuple(
            replace(link, target=new_ids.get(link.target, link.target))
            for link in record.links
            if link.target not in gone
        )
        lost = {i for source in self._sources(record) if source.id in gone for i in source.message_ids}
        return replace(
            record,
            links=links,
            parent=None if record.parent in gone else new_ids.get(record.parent or "", record.parent),
            message_ids=tuple(i for i in record.message_ids if i not in lost),
        )
