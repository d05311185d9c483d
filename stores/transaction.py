"""The one path for writes. It redacts each record before the embedder or the disk sees it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.records import Metadata, Owner, Record, Scalar, digest
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.redaction.structures import redact_value
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.database import Database
from langgraph_souvenir.stores.embedding.embedder import Embedder, Vector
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

    @property
    def is_empty(self) -> bool:
        return not self._changed and not self._erased

    def get(self, ids: Iterable[str]) -> dict[str, Record]:
        wanted = [record_id for record_id in ids if record_id not in self.erased]
        found = self._cache.get(record_id for record_id in wanted if record_id not in self._changed)
        return {i: record for i in wanted if (record := self._changed.get(i) or found.get(i))}

    def vectors(self, ids: Sequence[str]) -> dict[str, Vector]:
        stored = self._cache.vectors(record_id for record_id in ids if record_id not in self._vectors)
        return stored | {
            record_id: self._vectors[record_id] for record_id in ids if record_id in self._vectors
        }

    def free_id(self, *parts: object) -> str:
        """An id that follows from these parts, and that no record has or had."""
        ids = (digest(self.owner.key, *parts, attempt) for attempt in count())
        return next(new for new in ids if new not in self._changed and not self.known([new]))

    def add(self, record: Record, vector: Vector | None = None) -> Record:
        """Stores a new record, redacted. Pass its vector if it was worked out ahead of the lock."""
        if record.owner != self.owner:
            raise ValueError("A record cannot be written to another owner's memory.")
        clean = redacted(record, self._redactor)
        if vector is None or clean.text != record.text:
            [vector] = self._embedder.documents([clean.text])
        self._vectors[clean.id] = vector
        self.update(clean, usage=clean.uses > 0)
        return clean

    def update(self, record: Record, *, usage: bool = False) -> None:
        """Changes anything but a record's words. New words are a new record, with a new id."""
        if rows.tier_of(record) == "hot" and not self.is_hot(record.id):
            self._vectors |= self.vectors([record.id])
        self._changed[record.id] = record
        if usage:
            self._usage_changed.add(record.id)
        self._cache.apply(record, self._vectors.get(record.id))

    def erase(self, ids: Iterable[str]) -> None:
        """Removes just these records, and keeps their ids from ever being stored again."""
        new = [record_id for record_id in dict.fromkeys(ids) if record_id not in self.erased]
        for record_id in new:
            self._changed.pop(record_id, None)
        self._erased += new
        self._replica.drop(new)

    def erase_owner(self) -> int:
        """Erase and commit all of the owner's records, then their name and notes. Return how many records."""
        ids = self._database.table.ids(rows.in_tiers(self.owner, "hot", "cold"))
        self.erase(ids)
        self.commit()
        if self.exists:
            self._database.connection.note_erasure()
            self._replica.publish([], listed=False)
        self._database.metadata.erase(self.owner)
        self._replica.unload()  # it still knows the names of threads and speakers
        return len(ids)

    def relink_turns(self) -> None:
        """Work out each episode's neighbours again, after episodes were added out of order."""
        self._index.link_turns()

    def commit(self) -> None:
        if self.is_empty:
            return
        # New rows need an upsert, which needs every vector. Changed keys alone need none.
        vectors = self.vectors(list(self._changed)) if self._vectors or self._erased else {}
        changes = [
            rows.record_row(record, vectors.get(record.id), with_usage=record.id in self._usage_changed)
            for record in self._changed.values()
        ]
        tombstones = [
            rows.tombstone_row(self.owner, list(ids)) for ids in batches(self._erased, rows.IDS_PER_TOMBSTONE)
        ]
        self._database.leases.confirm(write_lease(self.owner))
        self._replica.publish([*changes, *tombstones])
        rows.finish_erasures(self._database.table, tombstones)
        self._changed, self._vectors, self._erased = {}, {}, []


def write_lease(owner: Owner) -> str:
    return f"write:{owner.key}"


def redacted(record: Record, redactor: Redactor) -> Record:
    """The record with every field that holds free text redacted."""
    redact = redactor.redact
    claim = record.claim
    return replace(
        record,
        text=redact(record.text),
        speaker=record.speaker and redact(record.speaker),
        category=redact(record.category),
        themes=tuple(map(redact, record.themes)),
        entities=tuple(map(redact, record.entities)),
        metadata=Metadata(
            {redact(key): _redacted_value(key, value, redactor) for key, value in record.metadata.items()}
        ),
        claim=claim and replace(claim, subject=redact(claim.subject), value=redact(claim.value)),
    )


def _redacted_value(key: str, value: Scalar, redactor: Redactor) -> Scalar:
    """Redact a value of metadata. Its key may be the only sign of a secret, as in {"password": ...}."""
    return redact_value(redactor, {key: value}).popitem()[1]
