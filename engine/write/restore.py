"""Storing records that were made elsewhere: a Souvenir export, or another memory's facts."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter

import numpy as np

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.compaction.cards import cards_of
from langgraph_souvenir.core.records import KEY_LENGTH, Owner, Record, digest
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.engine.common.secrets import Cleaning
from langgraph_souvenir.engine.write.reconcile import reconcile
from langgraph_souvenir.stores.embedding.embedder import Vector, centroid, unit
from langgraph_souvenir.stores.transaction import Transaction

_BATCH = 100  # small, so that other writers wait only a moment
_ID = re.compile(r"\b[0-9a-f]{20,}\b")


@dataclass(frozen=True, slots=True)
class Centroids:
    """The vectors that cannot be worked out again: those of summaries whose sources retention deleted."""

    embedder: str
    vectors: Mapping[str, list[float]]


def lone_centroids(engine: Engine, owner: Owner, records: Sequence[Record]) -> Centroids:
    """Return the vectors of the summaries whose sources are not all among these records."""
    ids = {record.id for record in records}
    lone = [r.id for r in records if r.level and not (r.sources and ids.issuperset(r.sources))]
    with engine.repository.read(owner) as stored:
        vectors = {record_id: vector.tolist() for record_id, vector in stored.vectors(lone).items()}
    return Centroids(engine.embedder.name, vectors)


def restore(
    engine: Engine,
    owner: Owner,
    records: Sequence[Record],
    centroids: Centroids,
    advance: Callable[[int], object],
    scope: str | None = None,
) -> tuple[list[Record], int]:
    """Add the records that are missing, as they are. Return them, and how many stay erased.

    Records that change their owner, or their scope to `scope`, are copies under new ids.
    """
    cleaned = Cleaning(records, engine.redactor).records
    usable = centroids.vectors if centroids.embedder == engine.embedder.name else {}
    given = {i: vector for i, vector in usable.items() if i not in cleaned}
    records = [cleaned.get(record.id, record) for record in records]
    if _need_new_ids(engine, owner, records):
        records = [_moved(record, owner, owner.key) for record in records]
        given = {_moved_id(record_id, owner.key): vector for record_id, vector in given.items()}
    barred = engine.repository.erased_among(owner, [record.id for record in records])
    if scope is not None and any(record.scope != scope for record in records):
        salt = digest(owner.key, scope)
        records = [replace(_moved(record, owner, salt), scope=scope) for record in records]
        given = {_moved_id(record_id, salt): vector for record_id, vector in given.items()}
        barred = {_moved_id(record_id, salt) for record_id in barred}
    by_id = {record.id: record for record in records}
    order = TopologicalSorter({record.id: record.sources for record in records}).static_order()
    with engine.repository.read(owner) as stored:
        known = stored.known(list(by_id)) | barred
        barred |= stored.erased.intersection(by_id)
    wanted = []
    for record in (by_id[record_id] for record_id in order if record_id in by_id and record_id not in known):
        if barred.isdisjoint(record.sources):
            wanted.append(record)
        else:  # it would bring the erased words back
            barred.add(record.id)
    advance(len(records) - len(wanted))
    added = []
    # Store level by level, so that a summary's centroid is of stored vectors, as in compaction.
    levels = [[r for r in wanted if r.level == level] for level in sorted({r.level for r in wanted})]
    for batch in (batch for level in levels for batch in batches(level, _BATCH)):
        vectors = engine.embedder.by_text([record.text for record in batch if not record.level])
        with engine.repository.write(owner) as transaction:
            known = transaction.known([record.id for record in batch])
            for record in (_without(record, barred) for record in batch if record.id not in known):
                vector = _centroid(transaction, record, given) if record.level else vectors[record.text]
                added.append(transaction.add(record, vector))
            transaction.relink_turns()
        advance(len(batch))
    return added, len(barred)


def adopt(engine: Engine, owner: Owner, facts: Sequence[Record]) -> list[Record]:
    """Reconcile facts that have ids of their own with the stored ones, each only once."""
    with engine.repository.read(owner) as stored:
        known = stored.known([fact.id for fact in facts])
    new = {fact.id: fact for fact in facts if fact.id not in known}
    if not new:
        return []
    vectors = engine.embedder.by_text([fact.text for fact in new.values()])
    adopted = []
    with engine.repository.write(owner) as transaction:
        known = transaction.known(list(new))
        for fact in (fact for fact in new.values() if fact.id not in known):
            placed = replace(fact, position=transaction.last_position + 1)
            adopted.append(reconcile(transaction, placed, vectors[fact.text]))
            if adopted[-1].id != fact.id:  # it reinforced another, which a second import must not do again
                transaction.erase([fact.id])
    return adopted


def _need_new_ids(engine: Engine, owner: Owner, records: Sequence[Record]) -> bool:
    """Tell whether an id is, or could become, another owner's: all owners share one table."""
    ids = [record.id for record in records]
    return any(record.owner != owner for record in records) or engine.repository.any_taken(owner, ids)


def _moved_id(record_id: str, salt: str) -> str:
    """Return the id of a copy. The pieces of one message still share the start of their ids."""
    return digest(salt, record_id[:KEY_LENGTH]) + record_id[KEY_LENGTH:]


def _moved(record: Record, owner: Owner, salt: str) -> Record:
    """Return a copy for `owner`, with every id in it changed."""

    def renamed(text: str) -> str:
        return _ID.sub(lambda match: _moved_id(match[0], salt), text)

    new = replace(record, id=_moved_id(record.id, salt))
    pairs = zip(cards_of(record), cards_of(new), strict=True) if record.schedules else ()
    cards = {old.id: card.id for old, card in pairs}  # a card's id follows from its record's
    return replace(
        new,
        schedules=tuple(replace(each, card=cards.get(each.card, each.card)) for each in record.schedules),
        trace=tuple(replace(event, reason=renamed(event.reason)) for event in record.trace),
        user_id=owner.name if owner.type == "user" else record.user_id,
        space=owner.name if owner.type == "space" else None,
        links=tuple(replace(link, target=_moved_id(link.target, salt)) for link in record.links),
        parent=record.parent and _moved_id(record.parent, salt),
        used_with=tuple(_moved_id(other, salt) for other in record.used_with),
    )


def _without(record: Record, barred: Collection[str]) -> Record:
    """Drop a record's links to erased ones. If its summary is among them, it becomes active again."""
    links = tuple(link for link in record.links if link.target not in barred)
    if record.parent in barred:
        record = replace(
            record, parent=None, status="active" if record.status == "archived" else record.status
        )
    return replace(record, links=links)


def _centroid(transaction: Transaction, summary: Record, given: Mapping[str, list[float]]) -> Vector | None:
    kept = np.array(given.get(summary.id, ()), dtype=np.float32)
    if len(kept) == transaction.hot_vectors([]).shape[1] and np.isfinite(kept).all():
        return unit(kept)
    return centroid(list(transaction.vectors(list(transaction.get(summary.sources))).values()))
