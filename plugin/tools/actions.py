"""What each memory tool does, for one call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from langgraph_souvenir.core.limits import MAX_FACT_CHARACTERS
from langgraph_souvenir.core.records import Kind, Owner, Record, digest
from langgraph_souvenir.core.section import Item, Section
from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.core.turns import latest_user_message
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.erasure import erase
from langgraph_souvenir.engine.recall import search
from langgraph_souvenir.engine.write import curate
from langgraph_souvenir.nodes.identity import RunIdentity
from langgraph_souvenir.nodes.provenance import SHOWS, WROTE, provenance_of
from langgraph_souvenir.tools.consent import UserWords
from langgraph_souvenir.tools.privacy import repeats_private_memory

_CALLS = "tool-call"  # the metadata store's topic for writes that were done
_CALLS_KEPT = timedelta(days=90)
_TEAM_NOTES = ("finding", "hypothesis", "decision")
_OUTCOMES = {
    "active": "Remembered, with id {id}.",
    "quarantined": "Not in force: the user did not state this rule, so it waits for approval, with id {id}.",
}


class RefusedError(Exception):
    """The message tells the model what it can do instead."""


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    additional_kwargs: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Actions:
    """The four tools, for one call by one agent. Each raises `RefusedError` for what it may not do."""

    engine: Engine
    identity: RunIdentity
    agent: str
    messages: Sequence[BaseMessage]
    call_id: str

    def search(self, query: str) -> Answer:
        self._check_mode(self.identity.recalls)
        options = search.Search(
            for_model=True,
            track=self.identity.stores,
            scope=self.identity.scope,
            timezone=self.identity.timezone,
            thread_id=self.identity.thread_id,
        )
        hits = search.recall(
            self.engine, shortened(query, MAX_FACT_CHARACTERS), self.identity.owners, options
        )
        # The question that is being answered may be stored already, and is no memory.
        latest = latest_user_message(self.messages)
        asked = () if latest is None else (self.messages[latest].id,)
        hits = [
            h for h in hits if not (asked and h.record.kind == "episodic" and h.record.message_ids == asked)
        ]
        if not hits:
            return Answer("No memory bears on that.")
        section = Section.of([Item(hit.record) for hit in hits], self._now(), with_ids=True)
        section = section.redacted(self.engine.redactor.redact)
        return Answer(section.text, {SHOWS: provenance_of(section.entries)})

    def remember(self, text: str, kind: str, space: str | None) -> Answer:
        self._check_mode(self.identity.stores)
        if space is not None and space not in self.identity.spaces:
            raise RefusedError(f"This run may write only to these spaces: {list(self.identity.spaces)}.")
        owner = Owner.of(self.identity.user_id, space)
        category = "finding" if space and kind == "fact" else kind

        def write() -> Record:
            note = self._note(text, "procedural" if kind == "rule" else "semantic", space)
            # A rule in a space would bind other users, so one user's word is not enough.
            if kind == "rule" and space is None and not self.engine.approve_rules and self._words.back(note):
                note = self._note(text, "procedural", space, vouched=True)
            [stored] = curate.remember(self.engine, owner, [self._labelled(note, category)])
            return self._relabelled(owner, stored, category)

        return self._once(owner, (text, kind), write)

    def correct(self, record_id: str, text: str) -> Answer:
        self._check_mode(self.identity.stores)
        owner, old = self._own_record(record_id)
        if old.scope != self.identity.scope:
            raise RefusedError("That memory holds beyond this scope. Use remember to note what differs here.")

        def write() -> Record:
            if old.valid_until is not None:
                raise RefusedError("That memory has been replaced already. Search for the current one.")
            note = self._note(text, "procedural" if old.kind == "procedural" else "semantic", old.space)
            vouched = old.space is None and self._words.back(note, instead_of=old)
            vouched &= not (self.engine.approve_rules and old.kind == "procedural")
            if old.origin == "user" and old.kind != "procedural" and not vouched:
                raise RefusedError(
                    "The user said that themselves, so only their own words in this conversation can "
                    "correct it. Use their words, or ask them."
                )
            new = curate.correct(self.engine, owner, old.id, text, agent=self.agent, vouched=vouched)
            return old if new.id == old.id else self._relabelled(owner, new, old.category)

        return self._once(owner, (record_id, text), write)

    def forget(self, record_id: str) -> Answer:
        self._check_mode(self.identity.recalls)  # a run that stores nothing may still erase
        owner, record = self._own_record(record_id)
        requests = self._words.asking_to_forget(self.engine, record)
        may_tidy = self.identity.stores and record.scope == self.identity.scope and self.is_own_note(record)
        if not requests and not may_tidy:
            raise RefusedError(
                "Nothing was erased: the user has not asked for this memory to be deleted. If they want "
                'that, they can say "delete ... from your memory".'
            )

        # The request goes too, since it names what it asks to erase.
        with self.engine.repository.read(owner) as stored:
            said = stored.of_messages((self.identity.thread_id, each) for each in requests if each)
        # Echoes are the user's sentences that state the fact. An agent alone may not reach those.
        erase.forget_ids(self.engine, owner, [record.id, *said], echoes=bool(requests))
        return Answer("Erased.")

    def is_own_note(self, record: Record) -> bool:
        """Tell whether this agent wrote the record. A rule in force is the user's, whoever wrote it down."""
        is_in_force = record.kind == "procedural" and record.status != "quarantined"
        is_note = record.origin == "agent" and record.is_fact
        return is_note and record.speaker == self.agent and not is_in_force and not record.pinned

    def _check_mode(self, allowed: bool) -> None:
        if not allowed:
            state = "read-only" if self.identity.recalls else "off"
            raise RefusedError(f"Long-term memory is {state} in this conversation.")

    def _now(self) -> datetime:
        now, timezone = self.engine.now(), self.identity.timezone
        return now.astimezone(timezone) if timezone else now

    @property
    def _words(self) -> UserWords:
        return UserWords(self.messages)

    @property
    def _message_ids(self) -> tuple[str, ...]:
        """The id of the message that made the call, if it has one."""
        asking = next((each for each in reversed(self.messages) if isinstance(each, AIMessage)), None)
        return (asking.id,) if asking and asking.id else ()

    def _note(self, text: str, kind: Kind, space: str | None, *, vouched: bool = False) -> Record:
        if not text.strip() or len(text) > MAX_FACT_CHARACTERS:
            raise RefusedError(f"The text must have from 1 to {MAX_FACT_CHARACTERS:,} characters.")
        engine, user_id = self.engine, self.identity.user_id
        note = curate.note(
            engine,
            text,
            user_id=user_id,
            space=space,
            kind=kind,
            agent=self.agent,
            vouched=vouched,
            scope=self.identity.scope,
        )
        if space is not None and repeats_private_memory(engine, self.identity, note, self._words):
            raise RefusedError("That repeats the user's private memory, which stays out of shared spaces.")
        return note

    def _labelled(self, note: Record, category: str) -> Record:
        return replace(
            note,
            category=category if category in _TEAM_NOTES else note.category,
            thread_id=note.thread_id or self.identity.thread_id,
            message_ids=note.message_ids or self._message_ids,
        )

    def _relabelled(self, owner: Owner, record: Record, category: str) -> Record:
        """Label a record that was stored already, such as a hypothesis that is now repeated as a finding."""
        is_mine = record.origin == "agent" and record.speaker == self.agent
        if is_mine and self._labelled(record, category) != record:
            with self.engine.repository.write(owner) as transaction:
                for current in transaction.get([record.id]).values():
                    transaction.update(self._labelled(current, category))
        return record

    def _once(self, owner: Owner, arguments: tuple[str, ...], write: Callable[[], Record]) -> Answer:
        """Run `write` unless this call has run before, so that a replay cannot bring back what was erased.

        The metadata store's note has no owner, since it must outlast `forget_all`. It holds two digests.
        """
        repository = self.engine.repository
        key = digest(owner.key, self.identity.user_id, self._message_ids, self.call_id, arguments)
        if (record_id := repository.metadata.get(_CALLS, key)) is None:
            record: Record | None = (written := write())
            repository.metadata.put(_CALLS, record_id := written.id, key, ttl=_CALLS_KEPT)
        else:
            with repository.read(owner) as stored:
                record = stored.get([record_id]).get(record_id)
        outcome = _OUTCOMES.get(record.status, _OUTCOMES["active"]) if record else "That has been erased."
        return Answer(outcome.format(id=record_id), {WROTE: provenance_of([(owner, record_id)])})

    def _own_record(self, record_id: str) -> tuple[Owner, Record]:
        record_id = record_id.strip()
        for owner in self.identity.owners if record_id.isascii() and record_id.isalnum() else ():
            with self.engine.repository.read(owner) as stored:
                record = stored.get([record_id[:64]]).get(record_id)
            if record and record.is_visible_in(self.identity.scope):
                if record.user_id != self.identity.user_id:
                    raise RefusedError(
                        "That was written for someone else. Leave a note of your own beside it."
                    )
                return owner, record
        raise RefusedError("No memory has that id. Take one from the result of search_memory.")
