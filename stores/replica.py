"""Keeps an owner's cache in step with Chroma, and tells other workers of this one's writes."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.records import Owner, in_order
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.heads import Head
from langgraph_souvenir.stores.chroma.table import Row, Table
from langgraph_souvenir.stores.chroma.tombstones import erased_ids
from langgraph_souvenir.stores.owner_cache import RECORD_CACHE_BYTES, OwnerCache

_VERSIONS_A_QUERY = 8  # Chroma Cloud allows no more terms in a filter
_CATCH_UPS = 3


class _Listing(NamedTuple):
    head: Head
    run: str
    ids: list[str]  # of the hot records and the tombstones


class Replica:
    """This process's copy of one owner's records. Hold `lock` to use `cache`, which a load replaces.

    Args:
        budget: The bytes that the cache may spend on records, beside its index.
        on_erasure: Called when records are erased, or may have been, so that other copies of them can go.
        on_late_write: Called when Chroma holds rows of this owner that should be gone.
    """

    def __init__(
        self,
        owner: Owner,
        table: Table,
        budget: int = RECORD_CACHE_BYTES,
        on_erasure: Callable[[Owner], None] = lambda _: None,
        on_late_write: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.owner = owner
        self.lock = threading.RLock()
        self.write_lock = threading.RLock()  # taken before `lock`; recall never waits for it
        self.loaded = False
        self.warming = False
        self.cache = OwnerCache(owner, table, budget=budget)
        self._table = table
        self._budget = budget
        self._on_erasure = on_erasure
        self._on_late_write = on_late_write
        self._run = ""

    @property
    def head(self) -> Head:
        return self.cache.head

    @property
    def revision(self) -> tuple[object, int]:
        """A value that differs after any write, erasure or reload."""
        return self.cache, self.cache.changes

    def refresh(self) -> None:
        """Fetch what other workers have changed, and load the index if it is not loaded."""
        self.catch_up()
        if not self.loaded:
            self._load()

    def catch_up(self) -> None:
        """On a server, fetch what other workers have changed. Unload if only a new load will do."""
        if not self.loaded or not self._table.connection.shared:
            return
        head = Head.read(self._table, self.owner.key)
        # A row that is written again meanwhile moves to a later version, so the head is read once more.
        for _ in range(_CATCH_UPS):
            is_same_server = self._run == self._table.connection.run
            if is_same_server and head == self.head:
                return
            is_far_behind = head.version - self.head.version > 100 + len(self.cache.index.rows) // 20
            if not is_same_server or not head.follows(self.head) or is_far_behind or head.is_late:
                self.unload()
                return
            head = self._apply_changes(head)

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
        self.loaded = False
        self.cache = OwnerCache(self.owner, self._table, capacity, self._budget)
        self._on_erasure(self.owner)

    def drop(self, ids: Sequence[str]) -> None:
        """Reflect an erasure."""
        if ids:
            self.cache.drop(ids)
            self._on_erasure(self.owner)

    def publish(
        self,
        changes: Sequence[Row],
        *,
        listed: bool = True,
        fenced: Head | None = None,
        before_each: Callable[[], None] = lambda: None,
        only_vectors: bool = False,
    ) -> None:
        """Write rows. Each request is atomic, and on a server carries the head that other workers watch.

        Args:
            listed: Whether the owner is in the directory afterwards.
            fenced: The head to go on from, whose fences the last request sets.
            before_each: Called before each request. It may raise.
            only_vectors: Set the vectors of stored rows. If it lands late, it brings no erased row back.
        """
        shared, size = self._table.connection.shared, self._table.connection.batch_size - 1
        head, exists = fenced or self.head, self.head.version > 0
        first = (len(changes) - 1) % size + 1  # so that the last request is a full one
        requests = [changes[:first], *batches(changes[first:], size)]
        for number, batch in enumerate(requests, 1):
            announce = shared or head.listed != listed or head.is_late or not head.version
            head = head.next(listed=listed) if announce else head
            if shared or head.last_fence:
                batch = [rows.stamped(row, self.owner, head.version) for row in batch]
            only_keys = exists and all(rows.is_record(row.id) and row.vector is None for row in batch)
            head_row = head.row(self.owner, with_fences=bool(fenced) and number == len(requests))
            before_each()
            send = self._table.update if only_keys else self._table.upsert
            send = self._table.update_vectors if only_vectors else send
            send([*batch, head_row] if announce else batch)
        self.cache.head = head

    def _list(self, most: float = math.inf) -> _Listing:
        """List ids with a single filter: on a server without statistics, each reads the whole collection."""
        head, run = Head.read(self._table, self.owner.key), self._table.connection.run
        where = rows.in_tiers(self.owner, "hot", "erased")
        return _Listing(head, run, self._table.ids(where, enough=most + 1) if head.version else [])

    def _load(self, listing: _Listing | None = None) -> None:
        head, run, ids = listing or self._list()
        self.unload(capacity=len(ids) + len(ids) // 50 + 8)
        cache = self.cache
        cache.head = head
        cache.erased = erased_ids(self._table.get(filter(rows.is_tombstone, ids)))
        for batch in batches(list(filter(rows.is_record, ids)), self._table.connection.batch_size):
            cache.fill(cache.index, list(self._table.rounded(batch)))
        cache.index.link_turns()
        cache.index.postings.merge_pending()
        self.loaded, self._run = True, run
        self._report_late_writes()

    def _apply_changes(self, head: Head) -> Head:
        """Apply the changes up to this head, and return the head that stands afterwards."""
        missed = range(self.head.version + 1, head.version + 1)
        filters = (rows.changed_in(self.owner, versions) for versions in batches(missed, _VERSIONS_A_QUERY))
        ids = [changed for where in filters for changed in self._table.ids(where)]
        changes = {row.id: row for row in self._table.rounded([*ids, Head.id_of(self.owner.key)])}
        latest = changes.pop(Head.id_of(self.owner.key), None)
        if self.head.listed and not head.listed:
            self._on_erasure(self.owner)  # the owner was erased, with the notes on their threads
        self.cache.head = head
        self.drop(sorted(erased_ids(row for row in changes.values() if rows.is_tombstone(row.id))))
        for record in in_order(self.cache.own(changes.values())):
            self.cache.apply(record, changes[record.id].vector)
        self._report_late_writes()
        return Head.of(latest) if latest else Head()

    def _report_late_writes(self) -> None:
        is_hidden = self.head.erased_through and self.cache.index.rows and not self.head.listed
        if self.head.is_late or is_hidden or self.cache.met_void_rows:
            self.cache.met_void_rows = False
            self._on_late_write(self.owner.key)
