"""Keeps an owner's cache in step with Chroma, and tells other workers of this one's writes."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.records import Owner, in_order
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.rows import Head
from langgraph_souvenir.stores.chroma.table import Row, Table
from langgraph_souvenir.stores.owner_cache import OwnerCache

_VERSIONS_A_QUERY = 8  # Chroma Cloud allows no more terms in a filter
_CATCH_UPS = 3


class _Listing(NamedTuple):
    head: Head
    run: str
    ids: list[str]  # of the hot records and the tombstones


class Replica:
    """This process's copy of one owner's records. Hold `lock` to use `cache`, which a load replaces.

    Args:
        on_erasure: Called when records are erased, or may have been, so that other copies of them can go.
    """

    def __init__(
        self, owner: Owner, table: Table, on_erasure: Callable[[Owner], None] = lambda _: None
    ) -> None:
        self.owner = owner
        self.lock = threading.RLock()
        self.write_lock = threading.RLock()  # taken before `lock`; recall never waits for it
        self.loaded = False
        self.warming = False
        self.head = Head()
        self.cache = OwnerCache(owner, table)
        self._table = table
        self._on_erasure = on_erasure
        self._run = ""

    @property
    def revision(self) -> tuple[object, int]:
        """A value that differs after any write, erasure or reload."""
        return self.cache, self.cache.changes

    def refresh(self) -> None:
        """Load the index, or on a server fetch what other workers have changed."""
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
            is_far_behind = head.version - self.head.version > 100 + len(self.cache.index.rows) // 20
            if not head.follows(self.head) or is_far_behind:
                return self._load()
            head = self._catch_up(head)
        return None

    def load_if_small(self, most: int) -> bool:
        """Load the index, unless there are more rows than `most`. Return whether it is loaded."""
        revision, listing = self.revision, self._list(most)
        if len(listing.ids) > most:
            return False
        with self.lock:
            if not self.loaded:
                self._load(listing if self.revision == revision else None)
        return True

    def unload(self, capacity: int = 8) -> None:
        self.loaded, self.head = False, Head()
        self.cache = OwnerCache(self.owner, self._table, capacity)
        self._on_erasure(self.owner)

    def drop(self, ids: Sequence[str]) -> None:
        """Reflect an erasure."""
        if ids:
            self.cache.drop(ids)
            self._on_erasure(self.owner)

    def publish(self, changes: Sequence[Row], *, listed: bool = True) -> None:
        """Write rows. Each request is atomic, and on a server carries the head that other workers watch."""
        shared = self._table.connection.shared
        for batch in batches(changes, self._table.connection.batch_size - 1) if changes else [()]:
            announce = shared or self.head.listed != listed
            head = self.head.next(listed=listed) if announce else self.head
            stamped = [rows.stamped(row, self.owner, head.version) for row in batch] if shared else batch
            only_keys = self.head.version > 0 and all(rows.is_record(r) and r.vector is None for r in batch)
            send = self._table.update if only_keys else self._table.upsert
            send([*stamped, head.row(self.owner)] if announce else stamped)
            self.head = head

    def _list(self, most: float = math.inf) -> _Listing:
        """List ids with a single filter: on a server without statistics, each reads the whole collection."""
        head, run = self._read_head(), self._table.connection.run
        where = rows.in_tiers(self.owner, "hot", "erased")
        return _Listing(head, run, self._table.ids(where, enough=most + 1) if head.version else [])

    def _load(self, listing: _Listing | None = None) -> None:
        head, run, ids = listing or self._list()
        self.unload(capacity=len(ids) + len(ids) // 50 + 8)
        cache = self.cache
        cache.erased = rows.erased_ids(self._table.get(filter(rows.is_tombstone, ids)))
        for batch in batches([i for i in ids if not rows.is_tombstone(i)], 2_000):
            cache.fill(cache.index, list(self._table.rounded(batch)))
        cache.index.link_turns()
        cache.index.postings.settle()
        self.head, self.loaded, self._run = head, True, run

    def _catch_up(self, head: Head) -> Head:
        """Apply the changes up to this head, and return the head that stands afterwards."""
        missed = range(self.head.version + 1, head.version + 1)
        filters = (rows.changed_in(self.owner, versions) for versions in batches(missed, _VERSIONS_A_QUERY))
        ids = [changed for where in filters for changed in self._table.ids(where)]
        changes = {row.id: row for row in self._table.rounded([*ids, Head.id_of(self.owner)])}
        latest = changes.pop(Head.id_of(self.owner), None)
        self.drop(sorted(rows.erased_ids(row for row in changes.values() if rows.is_tombstone(row.id))))
        for record in in_order(self.cache.own(changes.values())):
            self.cache.apply(record, changes[record.id].vector)
        if self.head.listed and not head.listed:
            self._on_erasure(self.owner)  # the owner was erased, with the notes on their threads
        self.head = head
        return Head.of(latest) if latest else Head()

    def _read_head(self) -> Head:
        return next((Head.of(row) for row in self._table.get([Head.id_of(self.owner)])), Head())
