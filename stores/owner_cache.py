"""One owner's records as this process sees them, kept in step with Chroma."""

import logging
import math
import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from langgraph_souvenir.core.records import Owner, Record, in_order
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.rows import Head, Tier
from langgraph_souvenir.stores.chroma.table import Row, Table, batches
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.index.index import Index

logger = logging.getLogger("langgraph_souvenir")
_CACHED_RECORDS = 4_000
_BYTES_PER_RECORD = 1_500
_CACHED_CHAINS = 500
_VERSIONS_A_QUERY = 8  # Chroma Cloud allows no more terms in a filter
_CATCH_UPS = 3


class _Listing(NamedTuple):
    head: Head
    run: str
    ids: list[str]  # of the hot records and the tombstones


class OwnerCache:
    """The hot index and caches of one owner. Hold `lock` to read or change them."""

    head: Head
    erased: set[str]

    def __init__(self, owner: Owner, table: Table) -> None:
        self.owner = owner
        self.lock = threading.RLock()
        self.write_lock = threading.RLock()  # taken before `lock`; recall never waits for it
        self.loaded = False
        self.warming = False
        self.changes = 0  # counts what has been shown, so that a caller can tell that nothing was
        self._table = table
        self._run = ""
        self._clear()

    @property
    def nbytes(self) -> int:
        caches = _BYTES_PER_RECORD * len(self._records) + 10_000 * len(self._chains)
        return self.index.nbytes + caches + 100 * len(self.erased)

    def refresh(self) -> None:
        """Loads the index, or on a server fetches what other workers have changed."""
        if not self.loaded:
            return self._load()
        if not self._table.connection.shared:
            return None
        head = self._read_head()
        # A row that is written again meanwhile moves to a later version, so the head is read once more.
        for _ in range(_CATCH_UPS):
            if self._run != self._table.connection.run:
                return self._load()
            if head == self.head:
                break
            if (
                not head.follows(self.head)
                or head.version - self.head.version > 100 + len(self.index.rows) // 20
            ):
                return self._load()
            head = self._catch_up(head)
        return None

    def load_if_small(self, most: int) -> bool:
        """False if there are more rows than `most`. It takes the lock itself, and only if there are not."""
        changes, listing = self.changes, self._list(most)
        if len(listing.ids) > most:
            return False
        with self.lock:
            if not self.loaded:
                self._load(listing if self.changes == changes else None)
        return True

    def unload(self) -> None:
        self.loaded = False
        self._clear()

    def get(self, ids: Iterable[str]) -> dict[str, Record]:
        """The records among these ids that exist and are this owner's, in the order asked."""
        wanted = [record_id for record_id in ids if record_id not in self.erased]
        found = {record_id: self._records[record_id] for record_id in wanted if record_id in self._records}
        if len(found) == len(wanted) and len(self._records) < _CACHED_RECORDS:  # nothing to fetch or to evict
            return found
        missing = [record_id for record_id in wanted if record_id not in found]
        found |= {record.id: record for record in self._own(self._table.get(missing))}
        for record in found.values():
            self._cache(record)
        return {record_id: found[record_id] for record_id in wanted if record_id in found}

    def vectors(self, ids: Iterable[str]) -> dict[str, Vector]:
        return {row.id: row.vector for row in self._table.rounded(ids) if row.vector is not None}

    def all(self, *tiers: Tier) -> list[Record]:
        """Every record of these tiers (both by default), oldest first, read from Chroma."""
        where = rows.in_tiers(self.owner, *(tiers or ("hot", "cold")))
        return in_order(self._own(self._table.scan(where)))

    def known(self, ids: Sequence[str]) -> set[str]:
        """Those of the ids that are stored, or were and have been erased."""
        known = {record_id for record_id in ids if record_id in self.index.rows or record_id in self.erased}
        return known | self._table.existing(record_id for record_id in ids if record_id not in known)

    def chains(self, summary_ids: Sequence[str]) -> list[Index]:
        """For each summary, an index of its sources."""
        closed = self.get(summary_id for summary_id in summary_ids if summary_id not in self._chains)
        wanted = [source for summary in closed.values() for source in summary.sources]
        found = {row.id: row for row in self._table.rounded(wanted)}
        for summary in closed.values():
            self._chains[summary.id] = self.index_of([found[s] for s in summary.sources if s in found])
        opened = []
        for summary_id in summary_ids:
            self._chains[summary_id] = self._chains.get(summary_id) or self.index_of([])
            self._chains.move_to_end(summary_id)
            opened.append(self._chains[summary_id])
        while len(self._chains) > _CACHED_CHAINS:
            self._chains.popitem(last=False)
        return opened

    def index_of(self, stored: Sequence[Row]) -> Index:
        """A small index beside the hot one."""
        index = Index(self._table.dimensions, capacity=len(stored), like=self.index)
        self._fill(index, stored)
        index.link_turns()
        return index

    def apply(self, record: Record, vector: Vector | None) -> None:
        """Shows a write in the index and the caches."""
        self.changes += 1
        if self.touched is not None:
            self.touched.add(record.id)
        self._cache(record)
        self._chains.pop(record.parent or "", None)
        self._chains.pop(record.id, None)
        if rows.tier_of(record) == "cold":
            return self.index.remove([record.id])
        is_new = record.id not in self.index.rows
        self.index.put(record, vector)
        if is_new and record.kind == "episodic":
            self.index.link_turn(record)
        return None

    def drop(self, ids: Sequence[str]) -> None:
        """Shows an erasure."""
        if not ids:
            return
        self.changes += 1
        if self.touched is not None:
            self.touched.update(ids)
        self.erased.update(ids)
        self.index.remove(ids)
        for record_id in ids:
            self._records.pop(record_id, None)
        self._chains.clear()
        self.scratch.clear()

    def show_uses(self, used: Iterable[Record]) -> None:
        """Takes only their use counts, since the rest may have changed since they were read."""
        for new in used:
            if old := self._records.get(new.id):
                self._records[new.id] = replace(
                    old, uses=new.uses, last_used_at=new.last_used_at, used_with=new.used_with
                )

    def _cache(self, record: Record) -> None:
        self._records[record.id] = record
        self._records.move_to_end(record.id)
        if len(self._records) > _CACHED_RECORDS:
            self._records.popitem(last=False)

    def load_erasures(self) -> None:
        self._note_erasures(self._table.scan(rows.in_tiers(self.owner, "erased")))

    def write(self, changes: Sequence[Row], *, listed: bool = True) -> None:
        """Each request is atomic, and on a server it carries the head that tells other workers of it."""
        shared = self._table.connection.shared
        for batch in batches(changes, self._table.connection.batch_size - 1) if changes else [()]:
            announce = shared or self.head.listed != listed
            head = self.head.next(listed=listed) if announce else self.head
            stamped = [rows.stamped(row, self.owner, head.version) for row in batch] if shared else batch
            only_keys = self.head.version > 0 and all(rows.is_record(r) and r.vector is None for r in batch)
            send = self._table.update if only_keys else self._table.upsert
            send([*stamped, head.row(self.owner)] if announce else stamped)
            self.head = head

    def _clear(self, capacity: int = 8) -> None:
        self.changes += 1
        self.index = Index(self._table.dimensions, capacity=capacity)
        self.erased = set()
        self.head = Head()
        self.touched: set[str] | None = None  # a watcher sets it, to learn what is written or erased
        self.scratch: dict[str, Any] = {}  # working notes that any erasure voids
        self._records: OrderedDict[str, Record] = OrderedDict()
        self._chains: OrderedDict[str, Index] = OrderedDict()

    def _list(self, most: float = math.inf) -> _Listing:
        """With a single filter, since on a server without statistics each reads the whole collection."""
        head, run = self._read_head(), self._table.connection.run
        where = rows.in_tiers(self.owner, "hot", "erased")
        return _Listing(head, run, self._table.ids(where, enough=most + 1) if head.version else [])

    def _load(self, listing: _Listing | None = None) -> None:
        head, run, ids = listing or self._list()
        self.loaded = False
        self._clear(capacity=len(ids) + len(ids) // 50 + 8)
        self._note_erasures(self._table.get(filter(rows.is_tombstone, ids)))
        for batch in batches([i for i in ids if not rows.is_tombstone(i)], 2_000):
            self._fill(self.index, list(self._table.rounded(batch)))
        self.index.link_turns()
        self.index.postings.settle()
        self.head, self.loaded, self._run = head, True, run

    def _note_erasures(self, tombstones: Iterable[Row]) -> None:
        self.erased = {erased for row in tombstones for erased in row.body}

    def _catch_up(self, head: Head) -> Head:
        """Shows the changes up to this head, and returns the head that stands afterwards."""
        missed = range(self.head.version + 1, head.version + 1)
        filters = (rows.changed_in(self.owner, versions) for versions in batches(missed, _VERSIONS_A_QUERY))
        ids = [changed for where in filters for changed in self._table.ids(where)]
        changes = {row.id: row for row in self._table.rounded([*ids, Head.id_of(self.owner)])}
        latest = changes.pop(Head.id_of(self.owner), None)
        self.drop([erased for row in changes.values() if rows.is_tombstone(row.id) for erased in row.body])
        for record in in_order(self._own(changes.values())):
            self.apply(record, changes[record.id].vector)
        if self.head.listed and not head.listed:
            self.scratch.clear()  # the owner was erased, with the notes on their threads
        self.head = head
        return Head.of(latest) if latest else Head()

    def _fill(self, index: Index, stored: Sequence[Row]) -> None:
        vectors: Mapping[str, Vector | None] = {row.id: row.vector for row in stored}
        for record in self._own(stored):
            index.put(record, vectors[record.id])
            self._cache(record)

    def _own(self, stored: Iterable[Row]) -> Iterable[Record]:
        prefix = f"{self.owner.key}:"
        for row in stored:
            if rows.is_record(row) and row.keys["shelf"].startswith(prefix) and row.id not in self.erased:
                if record := rows.readable(row):
                    yield record
                else:  # one bad row must not cost the owner the rest
                    logger.warning(
                        "The record %s is unreadable, and was skipped. See `souvenir doctor`.", row.id
                    )

    def _read_head(self) -> Head:
        return next((Head.of(row) for row in self._table.get([Head.id_of(self.owner)])), Head())
