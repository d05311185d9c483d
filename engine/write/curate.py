"""Changes that a person or an agent asks for, one record at a time."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from langgraph_souvenir.core.extraction.rules import describe
from langgraph_souvenir.core.extraction.verification.paraphrases import is_paraphrase
from langgraph_souvenir.core.limits import MAX_FACT_CHARACTERS, check_text
from langgraph_souvenir.core.records import Event, Kind, Link, LinkType, Owner, Record, in_order, revised
from langgraph_souvenir.core.redaction import placeholder_types
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.write import learn
from langgraph_souvenir.engine.write.outdate import supersede, with_link
from langgraph_souvenir.engine.write.reconcile import reconcile, stated
from langgraph_souvenir.engine.write.reword import episodes_behind, reword
from langgraph_souvenir.stores.queries import OwnerRecords
from langgraph_souvenir.stores.transaction import Transaction

_NEAREST = 3  # facts that a note is compared with, word for word


def note(
    engine: Engine,
    text: str,
    *,
    user_id: str | None,
    space: str | None,
    kind: Kind,
    at: datetime | None = None,
    agent: str | None = None,
    vouched: bool = False,
    scope: str | None = None,
) -> Record:
    """Build a record, not yet stored, from words that are to be kept as given.

    An agent's rule waits for approval, unless the caller has `vouched` that the user's words back it.
    """
    text = engine.redactor.redact(check_text("text", text, MAX_FACT_CHARACTERS)).strip()
    if not text:
        raise ValueError("text is empty: there is nothing to remember.")
    now = engine.now()
    candidate = learn.of_kind(describe(text, said_at=at or now), kind)
    waits = kind == "procedural" and agent is not None and not vouched
    event = Event(now, "remembered", agent or "user", "a rule that the user did not state" if waits else "")
    record = stated(candidate, "user" if agent is None else "agent", at or now, event)
    return replace(
        record,
        user_id=user_id,
        space=space,
        scope=scope,
        speaker=agent,
        status="quarantined" if waits else "active",
    )


def remember(engine: Engine, owner: Owner, notes: Sequence[Record]) -> list[Record]:
    """Store notes. One that repeats or paraphrases a fact reinforces it."""
    vectors = engine.embedder.by_text([record.text for record in notes])
    stored = []
    with engine.repository.write(owner) as transaction:
        for record in notes:
            record, vector = replace(record, position=transaction.last_position + 1), vectors[record.text]
            if record.kind == "episodic":
                stored.append(transaction.add(replace(record, id=transaction.free_id(record.text)), vector))
                continue
            for fact in transaction.nearest_facts(vector, _NEAREST, peers_of=record, current=True):
                peers = (fact.kind, fact.metadata, fact.status) == (
                    record.kind,
                    record.metadata,
                    record.status,
                )
                if peers and is_paraphrase(record.text, fact.text, engine.embedder.by_text):
                    record = replace(record, text=fact.text, claim=fact.claim)
                    [vector] = transaction.hot_vectors([fact.id])
                    break
            stored.append(reconcile(transaction, record, vector))
    for secret in (found for record in notes for found in placeholder_types(record.text)):
        engine.usage.tally(f"redacted:{secret}")
    return stored


def correct(
    engine: Engine,
    owner: Owner,
    record_id: str,
    text: str,
    *,
    agent: str | None = None,
    vouched: bool = False,
) -> Record:
    """Supersede a record with new words, in its scope and with its metadata and expiry.

    A rule that awaited approval still does. Raises ValueError if the record has already ended.
    """
    with engine.repository.read(owner) as stored:
        old = find(stored, record_id)
    kind: Kind = "procedural" if old.kind == "procedural" else "semantic"
    new = note(engine, text, user_id=old.user_id, space=old.space, kind=kind, agent=agent, vouched=vouched)
    [vector] = engine.embedder.documents([new.text])
    with engine.repository.write(owner) as transaction:
        old = find(transaction, record_id)
        if old.valid_until is not None:
            raise ValueError(
                f"Record {record_id} has already been replaced or ended. Correct the current one."
            )
        if new.text == old.text:
            return old
        if not old.is_fact and agent is None:
            return reword(engine, transaction, old, new.text, vector)
        new = replace(
            new,
            id=transaction.free_id(old.id, new.text),
            speaker=agent or (old.speaker if old.origin == "user" else None),
            category="lesson" if old.category == "lesson" and agent is None else new.category,
            importance=max(old.importance, new.importance),
            pinned=old.pinned,
            scope=old.scope,
            metadata=old.metadata,
            expires_at=new.expires_at or old.expires_at,
        )
        if old.status == "quarantined" and old.kind == "procedural" and not vouched:
            event = replace(new.trace[-1], reason="it corrects a rule that awaits approval")
            replaced = tuple(link for link in old.links if link.type == "supersedes")
            new = replace(new, status="quarantined", trace=(event,), links=replaced)
            return transaction.add(_replacing(transaction, old, new, agent or "user"), vector)
        if new.status == "quarantined":
            return transaction.add(with_link(new, Link("supersedes", old.id)), vector)
        return reconcile(transaction, _replacing(transaction, old, new, agent or "user"), vector)


def approve(engine: Engine, owner: Owner, record_id: str) -> Record:
    """Make a quarantined record active. It may then reinforce or supersede another."""
    with engine.repository.write(owner) as transaction:
        record = find(transaction, record_id)
        if record.status != "quarantined":
            raise ValueError(f"Record {record_id} is {record.status}; only a quarantined one needs approval.")
        vector = transaction.vectors([record_id])[record_id]
        record = revised(record, Event(engine.now(), "approved", "user"), status="active")
        replaced = [link.target for link in record.links if link.type == "supersedes"]
        for old in transaction.get(replaced).values():
            record = _replacing(transaction, old, record, "user")
        standing = reconcile(transaction, record, vector)
        if standing.id != record_id:
            transaction.erase([record_id])
        return standing


def change(engine: Engine, owner: Owner, record_id: str, action: str, **changes: Any) -> Record:
    """Set fields of a record, and trace that as `action`. Pinning brings it out of the archive."""
    with engine.repository.write(owner) as transaction:
        record = find(transaction, record_id)
        if changes.get("pinned") and record.status == "archived":
            changes["status"] = "active"
        record = revised(record, Event(engine.now(), action, "user"), **changes)
        transaction.update(record)
        return record


def link(engine: Engine, owner: Owner, ids: tuple[str, str], link_type: LinkType, weight: float) -> Record:
    """Join two records both ways, in place of any link of that type between them."""
    if ids[0] == ids[1]:
        raise ValueError("A record cannot be linked to itself.")
    with engine.repository.write(owner) as transaction:
        pair = [find(transaction, record_id) for record_id in ids]
        for record, other in zip(pair, pair[::-1], strict=True):
            kept = tuple(old for old in record.links if (old.type, old.target) != (link_type, other.id))
            event = Event(engine.now(), "linked", "user", f"to {other.id}")
            transaction.update(revised(record, event, links=(*kept, Link(link_type, other.id, weight))))
        return find(transaction, ids[0])


def expand(engine: Engine, owner: Owner, record_id: str) -> list[Record]:
    """Return the episodes behind a record, oldest first."""
    with engine.repository.read(owner) as stored:
        return in_order(episodes_behind(stored, find(stored, record_id)))


def find(stored: OwnerRecords, record_id: str) -> Record:
    """Return a record, or raise LookupError."""
    if record := stored.get([record_id]).get(record_id):
        return record
    raise LookupError(f"This memory has no record {record_id[:64]!r}.")


def _replacing(transaction: Transaction, old: Record, new: Record, actor: str) -> Record:
    """End `old`, and return `new` with a link to it."""
    event = Event(new.trace[-1].at, "corrected", actor, f"by {new.id}")
    if old.valid_until is not None:
        return with_link(new, Link("supersedes", old.id))
    if old.status == "quarantined":  # it never held, so no past date may bring it back
        transaction.update(revised(old, event, status="superseded", valid_until=old.said_at))
        return with_link(new, Link("supersedes", old.id))
    return supersede(transaction, old, new, new.said_at, event)
