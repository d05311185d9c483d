"""Reads and writes whole items. Every write goes through here, and is redacted first."""

import json
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from langgraph.store.base import PutOp

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.stores.chroma.manifest import ITEMS
from langgraph_souvenir.stores.chroma.table import Row, packed
from langgraph_souvenir.stores.chroma_store import layout, values
from langgraph_souvenir.stores.chroma_store.layout import Entry, Namespace
from langgraph_souvenir.stores.database import Database
from langgraph_souvenir.stores.embedding.embedder import Embedder

_READ_ATTEMPTS = 20


@dataclass(frozen=True, slots=True)
class Prepared:
    """An item that is redacted and embedded, and only waits to be written."""

    entry: Entry
    chunks: list[str]
    vectors: list[tuple[str, Any]]


class Items:
    def __init__(self, database: Database, embedder: Embedder, redactor: Redactor | None) -> None:
        self.database = database
        self.embedder = embedder
        self.redactor = redactor
        self.table = database.table_named(ITEMS)
        self._passage_length = 1_000 if embedder.is_built_in else 8_000

    def entries(self, ids: Iterable[str]) -> dict[str, Entry]:
        return {head.id: layout.entry_of(head) for head in self.table.get(ids)}

    def under(self, prefix: Namespace) -> Iterator[Entry]:
        found = map(layout.entry_of, self.table.scan(layout.under("item", prefix)))
        return (entry for entry in found if entry.namespace[: len(prefix)] == prefix)

    def read(self, entry: Entry) -> tuple[Entry, dict[str, Any]] | None:
        """Return an item with its value, or None if it is gone. One that changes meanwhile is read again."""
        for _ in range(_READ_ATTEMPTS):
            chunks = {
                row.id: row.body
                for row in self.table.get(entry.chunk_ids)
                if row.keys["revision"] == entry.revision
            }
            if len(chunks) == entry.chunks:
                return entry, json.loads(entry.start + "".join(chunks[each] for each in entry.chunk_ids))
            latest = self.entries([entry.id]).get(entry.id)
            if latest is None:
                return None
            entry = latest
        raise StoreError(
            "Part of a large value is missing from the store. Put that item again, or delete it."
        )

    def prepare(self, puts: Sequence[PutOp], default_fields: list[str]) -> list[Prepared]:
        """Check, redact and embed values. This is slow and may raise, so it comes before any lock."""
        unembedded = []
        for put in puts:
            value = values.as_json(put.value)
            value = values.redacted(self.redactor, value) if self.redactor else value
            fields = default_fields if put.index is None else list(put.index or ())
            unembedded.append((put, fields, layout.chunks_of(value), self._passages(value, fields)))
        vectors = self.embedder.by_text([text for *_, texts in unembedded for text in texts])
        return [
            Prepared(
                _entry(put, fields, chunks, len(texts)), chunks, [(text, vectors[text]) for text in texts]
            )
            for put, fields, chunks, texts in unembedded
        ]

    def write(self, prepared: Sequence[Prepared]) -> None:
        with self._holding(each.entry.id for each in prepared):
            olds, now = self.entries(each.entry.id for each in prepared), time.time()
            stamped = [
                replace(each, entry=_stamped(each.entry, olds.get(each.entry.id), now)) for each in prepared
            ]
            self._replace(stamped, olds)

    def rewrite(self, old: Entry, value: dict[str, Any]) -> None:
        """Give an item another value and keep its dates, unless somebody has written it since."""
        [new] = self.prepare([PutOp(old.namespace, old.key, value, ttl=old.ttl)], old.fields)
        with self._holding([old.id]):
            latest = self.entries([old.id]).get(old.id)
            if latest and latest.revision == old.revision:
                entry = replace(new.entry, created=old.created, updated=old.updated, expires=latest.expires)
                self._replace([replace(new, entry=entry)], {old.id: latest})

    def delete(self, ids: Sequence[str], *, if_expired: bool = False) -> int:
        with self._holding(ids):
            now = time.time()
            doomed = [each for each in self.entries(ids).values() if not if_expired or each.is_expired(now)]
            for request in self._requests([entry.row_ids for entry in doomed]):
                self.table.erase(request)
        return len(doomed)

    def sweep(self) -> int:
        expired = self.table.ids(layout.expired_at(time.time()))
        return sum(self.delete(batch, if_expired=True) for batch in batches(expired, 500))

    def refresh(self, entries: Iterable[Entry]) -> None:
        now = time.time()
        expiries = {entry.id: now + 60 * entry.ttl for entry in entries if entry.ttl is not None}
        self.table.update([Row(row_id, {"expires": expires}) for row_id, expires in expiries.items()])

    def _passages(self, value: dict[str, Any], fields: list[str]) -> list[str]:
        return values.passages(value, fields, self._passage_length)

    def _replace(self, prepared: Sequence[Prepared], olds: dict[str, Entry]) -> None:
        """Write items over their old rows. Surplus rows are emptied with them, so a crash leaves no text."""
        before = {row.id: row for row in self.table.get(i for old in olds.values() for i in old.row_ids)}
        if before:
            self.database.connection.note_erasure()
        groups, surplus = [], []
        for each in prepared:
            rows = list(layout.rows_of(each.entry, each.chunks, each.vectors))
            old = olds.get(each.entry.id)
            unneeded = sorted(set(old.row_ids) - set(each.entry.row_ids)) if old else []
            rows[:0] = [Row(row_id, {"revision": "", **packed(None)}) for row_id in unneeded]
            groups.append([layout.over(before.get(row.id), row) for row in rows])
            surplus += unneeded
        for request in self._requests(groups):
            self.table.upsert(request)
        self.table.erase(surplus)

    def _requests(self, groups: Sequence[list[Any]]) -> Iterator[list[Any]]:
        """Pack items' rows into atomic requests. If an item needs two, the last holds its whole value."""
        size = self.database.connection.batch_size
        request: list[Any] = []
        for group in groups:
            if request and len(request) + len(group) > size:
                yield request
                request = []
            if len(group) > size:
                yield group[:-size]
            request += group[-size:]
        if request:
            yield request

    @contextmanager
    def _holding(self, ids: Iterable[str]) -> Iterator[None]:
        """Hold the leases of these items: one of sixteen each, taken in order to avoid a deadlock."""
        with ExitStack() as leases:
            for stripe in sorted({each[0] for each in ids}):
                leases.enter_context(self.database.leases.hold(f"items:{stripe}"))
            yield


def _entry(put: PutOp, fields: list[str], chunks: list[str], vectors: int) -> Entry:
    return Entry(
        namespace=tuple(put.namespace),
        key=put.key,
        created=0,
        updated=0,
        ttl=put.ttl,
        expires=layout.NEVER,
        fields=fields,
        vectors=vectors,
        chunks=len(chunks) - 1,
        start=chunks[0],
        revision=uuid.uuid4().hex,
    )


def _stamped(entry: Entry, old: Entry | None, now: float) -> Entry:
    created = old.created if old and not old.is_expired(now) else now
    expires = layout.NEVER if entry.ttl is None else now + 60 * entry.ttl
    return replace(entry, created=created, updated=now, expires=expires)
