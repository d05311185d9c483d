"""The one path for writes. It redacts each record before the embedder or the disk sees it."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.pacing import long_job
from langgraph_souvenir.core.records import Metadata, Record, Scalar, digest
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.structures import redact_value
from langgraph_souvenir.stores.chroma import rows, tombstones
from langgraph_souvenir.stores.chroma.erased import finish_erasures, remove_late_writes
from langgraph_souvenir.stores.chroma.leases import write_lease
from langgraph_souvenir.stores.chroma.table import Row
from langgraph_souvenir.stores.database import Database
from langgraph_souvenir.stores.embedding.embedder import Embedder, Vector, unit
from langgraph_souvenir.stores.index.index import field_tag
from langgraph_souvenir.stores.queries import OwnerRecords
from langgraph_souvenir.stores.replica import Replica


class Transaction(OwnerRecords):
    """Changes to one owner's records, written together by `commit`. Get one from `Repository.write`.

    Its queries see each change at once.
    """

    def __init__(self, database: Database, replica: Replica, redactor: Redactor, embedder: Embedder) -> None:
        super().__init__(replica)
        self._database = database
        self._redactor = redactor
        self._embedder = embedder
        self._changed: dict[str, Record] = {}
        self._vectors: dict[str, Vector] = {}
        self._usage_changed: set[str] = set()
        self._erased: list[str] = []
        self._fence: dict[str, str] | None = None
        self._confirm = partial(database.leases.confirm, write_lease(self.owner.key))

    @property
    def is_empty(self) -> bool:
        return not self._changed and not self._erased and self._fence is None

    def get(self, ids: Iterable[str]) -> dict[str, Record]:
        wanted = [record_id for record_id in ids if record_id not in self.erased]
        found = self._cache.get(record_id for record_id in wanted if record_id not in self._changed)
        return {i: record for i in wanted if (record := self._changed.get(i) or found.get(i))}

    def vectors(self, ids: Sequence[str]) -> dict[str, Vector]:
        found = {record_id: self._vectors[record_id] for record_id in ids if record_id in self._vectors}
        if hot := [record_id for record_id in ids if record_id not in found and self.is_hot(record_id)]:
            found |= zip(hot, unit(self.hot_vectors(hot)), strict=True)
        return found | self._cache.vectors(record_id for record_id in ids if record_id not in found)

    def free_id(self, *parts: object) -> str:
        """Return an id that follows from these parts, and that no record has or had."""
        ids = (digest(self.owner.key, *parts, attempt) for attempt in count())
        return next(new for new in ids if new not in self._changed and not self.known([new]))

    def add(self, record: Record, vector: Vector | None = None, *, cut_from: str = "") -> Record:
        """Store a new record, redacted.

        Args:
            vector: Its vector, if that was worked out ahead of the lock.
            cut_from: The message that its text is a piece of. If that is clean, no piece is scanned again.
        """
        if record.owner != self.owner:
            raise ValueError("A record cannot be written to another owner's memory.")
        clean = redacted(record, self._redactor, cut_from)
        if vector is None or clean.text != record.text:
            [vector] = self._embedder.documents([clean.text])
        self._vectors[clean.id] = vector
        self.update(clean, usage=clean.uses > 0)
        return clean

    def update(self, record: Record, *, usage: bool = False) -> None:
        """Change anything but a record's words. New words are a new record, with a new id."""
        if rows.tier_of(record) == "hot" and not self.is_hot(record.id):
            self._vectors |= self.vectors([record.id])
        self._changed[record.id] = record
        if usage:
            self._usage_changed.add(record.id)
        self._cache.apply(record, self._vectors.get(record.id))

    def set_vectors(self, vectors: Mapping[str, Vector]) -> None:
        """Write, at once, the vectors of records that were stored without one. Skip those erased since."""
        if records := self.get(vectors):
            changes, listed = [Row(i, {}, vectors[i]) for i in records], self._replica.head.listed
            self._replica.publish(changes, listed=listed, before_each=self._confirm, only_vectors=True)
            for record in records.values():
                self._cache.apply(record, vectors[record.id])

    def erase(self, ids: Iterable[str]) -> None:
        """Remove just these records, and keep their ids from being stored again."""
        new = [record_id for record_id in dict.fromkeys(ids) if record_id not in self.erased]
        for record_id in new:
            self._changed.pop(record_id, None)
        self._erased += new
        self._replica.drop(new)

    def void_late_writes(self, **fields: str) -> None:
        """Say what is being erased, so that it stays erased if a write that timed out lands afterwards.

        Args:
            fields: The `thread_id`, `user_id` or `scope` that the erased records have in common.
        """
        if self._database.connection.shared:
            self._fence = fields

    @long_job()
    def erase_owner(self) -> int:
        """Erase and commit all of the owner's records, then their name and notes. Return how many records."""
        database = self._database
        stored = database.table.ids(rows.in_tiers(self.owner, "hot", "cold"))
        ids = [record_id for record_id in stored if record_id not in self.erased]
        try:
            self.erase(ids)
            self.commit()
            if database.connection.shared or self._replica.head.version:
                database.connection.note_erasure()
                fenced = self._replica.head.fenced_whole() if database.connection.shared else None
                self._replica.publish([], listed=False, fenced=fenced, before_each=self._confirm)
                remove_late_writes(database.table, database.metadata, self.owner.key)
            database.metadata.erase(self.owner)
        finally:
            self._replica.unload()  # it still knows the names of threads and speakers
        return len(ids)

    def relink_turns(self) -> None:
        """Work out each episode's neighbours again, after episodes were added out of order."""
        self._index.link_turns()

    def commit(self) -> None:
        """Write the changes. Up to `Repository.batch_size - 1` rows are written atomically."""
        if self.is_empty:
            return
        self._restamp_survivors()
        # New rows need an upsert, which needs every vector. Changed keys alone need none.
        vectors = self.vectors(list(self._changed)) if self._vectors or self._erased else {}
        changes = [
            rows.record_row(record, vectors.get(record.id), with_usage=record.id in self._usage_changed)
            for record in self._in_writing_order()
        ]
        new = [
            tombstones.tombstone(self.owner, list(ids), time.time(), queued=True)
            for ids in batches(self._erased, tombstones.IDS_PER_ROW)
        ]
        head, is_erasure = self._replica.head, new or self._fence is not None
        fenced = head.fenced(self._fence or {}) if is_erasure and self._database.connection.shared else None
        listed = head.listed or bool(changes)
        self._replica.publish([*changes, *new], listed=listed, fenced=fenced, before_each=self._confirm)
        self._cache.restore(self._changed.values())
        if new:
            finish_erasures(self._database.table, new)
            self._merge_tombstones()
        self._changed, self._vectors, self._erased, self._fence = {}, {}, [], None

    def _in_writing_order(self) -> list[Record]:
        """Order the changes so that, if they take several requests and one fails, a retry makes them whole.

        A retry skips the episodes that are stored. So those that are cited go last, with what cites them.
        """
        records = list(self._changed.values())
        if len(records) < self._database.connection.batch_size:
            return records
        cited = {source for record in records for source in record.sources}
        return sorted(records, key=lambda r: r.kind != "episodic" or bool(r.level) or r.id in cited)

    def _restamp_survivors(self) -> None:
        """Write again the records of an erased thread that stay, or the fence would take them for late."""
        if self._fence and (thread_id := self._fence.get("thread_id")):
            for record in self.get(self._index.tagged(field_tag("thread_id", thread_id))).values():
                if all(getattr(record, name) == value for name, value in self._fence.items()):
                    self.update(record)

    def _merge_tombstones(self) -> None:
        table = self._database.table
        ids = table.ids(rows.in_tiers(self.owner, "erased"))
        if not tombstones.need_merging(len(ids), len(self.erased)):
            return
        old: dict[str, Row] = {row.id: row for row in table.get(ids) if not row.keys["queue"]}
        new = {row.id: row for row in tombstones.merged(self.owner, old.values())}
        if added := [row for row in new.values() if row.id not in old]:
            self._replica.publish(added, listed=self._replica.head.listed, before_each=self._confirm)
        table.delete([row_id for row_id in old if row_id not in new])
        self.erased.difference_update(
            tombstones.erased_ids(old.values()) - tombstones.erased_ids(new.values())
        )


def redacted(record: Record, redactor: Redactor, cut_from: str = "") -> Record:
    """Return the record with every field that holds free text redacted. See `Transaction.add`."""
    redact = redactor.redact
    claim = record.claim
    scanned = cut_from if record.text in cut_from and not redactor.scan(cut_from) else ""

    def redact_piece(text: str) -> str:
        return text if text in scanned else redact(text)

    return replace(
        record,
        text=redact_piece(record.text),
        speaker=record.speaker and redact(record.speaker),
        category=redact(record.category),
        themes=tuple(map(redact, record.themes)),
        entities=tuple(map(redact_piece, record.entities)),
        metadata=Metadata(
            {redact(key): _redacted_value(key, value, redactor) for key, value in record.metadata.items()}
        ),
        claim=claim and replace(claim, subject=redact(claim.subject), value=redact(claim.value)),
    )


def _redacted_value(key: str, value: Scalar, redactor: Redactor) -> Scalar:
    """Redact a value of metadata. Its key may be the only sign of a secret, as in {"password": ...}."""
    return redact_value(redactor, {key: value}).popitem()[1]
