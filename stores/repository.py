"""The one interface between the engine and storage: load, query, transact."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.erased import Erased, finish_erasures, remove_late_writes
from langgraph_souvenir.stores.chroma.heads import HEADS, Head
from langgraph_souvenir.stores.chroma.leases import write_lease
from langgraph_souvenir.stores.chroma.location import Access, Location
from langgraph_souvenir.stores.chroma.rows import Tier
from langgraph_souvenir.stores.chroma.table import Row
from langgraph_souvenir.stores.chroma.tombstones import erased_ids
from langgraph_souvenir.stores.database import Database, refreshed
from langgraph_souvenir.stores.embedding.embedder import Embedder, Vector
from langgraph_souvenir.stores.owner_cache import OwnerCache, read_or_report
from langgraph_souvenir.stores.queries import OwnerRecords
from langgraph_souvenir.stores.transaction import Transaction

__all__ = ["Access", "Location", "Repository", "check_storable"]

_WRITE_TIMEOUT = 30.0  # seconds to wait for another worker's write
_WHILE_WARMING = 200  # nearest records asked of Chroma


class Repository:
    """An open store as one `Memory` uses it, with that memory's redactor and embedder."""

    def __init__(
        self, location: Location, access: Access, redactor: Redactor, embedder: Embedder, cache_mb: int | None
    ) -> None:
        self.database = database = Database.open(location, embedder, access)
        if cache_mb is not None:
            database.set_budget(cache_mb * 2**20)
        self.metadata = database.metadata
        self.leases = database.leases
        self.scratch = database.scratch
        self.embedder_profile = database.manifest.embedder
        self._redactor = redactor
        self._embedder = embedder

    @property
    def closed(self) -> threading.Event:
        return self.database.connection.closed

    @property
    def batch_size(self) -> int:
        """The most rows that one atomic request can hold."""
        return self.database.connection.batch_size

    def check_usable(self) -> None:
        self.database.connection.check_usable()

    def close(self) -> None:
        self.database.release()

    @contextmanager
    def read(self, owner: Owner, *, with_uses: bool = False, refresh: bool = True) -> Iterator[OwnerRecords]:
        """Lock the owner's records and bring them up to date. Keep the block short: recall waits for it.

        Args:
            with_uses: Also block flushes of use counts, so that stored and unwritten counts add up.
            refresh: False spares a request to a server, and may miss other workers' latest writes.
        """
        database = self.database
        with database.at_rest(owner) if with_uses else database.reading(owner, refresh=refresh) as replica:
            yield OwnerRecords(replica)

    @contextmanager
    def read_once(self, *recent: Owner) -> Iterator[None]:
        """Within the block, ask a server for each owner's changes only once. A write still always asks.

        Args:
            recent: Owners not to ask about at all, since this process has all that the block will read.
        """
        token = refreshed.set({*(refreshed.get() or ()), *map(self.database.replica, recent)})
        try:
            yield
        finally:
            refreshed.reset(token)

    @contextmanager
    def write(self, owner: Owner) -> Iterator[Transaction]:
        """Open a transaction that commits when the block ends. An owner has one at a time, across workers.

        Call no model inside it: the owner's recall waits.
        """
        with self.write_lease(owner), self.transaction(owner) as transaction:
            yield transaction

    def write_lease(self, owner: Owner, timeout: float = _WRITE_TIMEOUT) -> AbstractContextManager[bool]:
        """Keep the owner's other writers out, while recall goes on."""
        return self.leases.hold(write_lease(owner.key), timeout=timeout, release_later=True)

    @contextmanager
    def transaction(self, owner: Owner) -> Iterator[Transaction]:
        """Open a transaction as `write` does, for a caller that already holds the `write_lease`."""
        with self.database.at_rest(owner) as replica:
            transaction = Transaction(self.database, replica, self._redactor, self._embedder)
            try:
                yield transaction
                transaction.commit()
            except BaseException:
                if not transaction.is_empty:
                    replica.unload()  # it shows changes that Chroma may not have
                raise

    def speakers(self, owners: Iterable[Owner]) -> set[str | None] | None:
        """Bring the owners up to date for `searchable`, and return their speakers. None if all are empty."""
        speakers: set[str | None] = set()
        for owner in owners:
            if (replica := self.database.ready(owner)) is None:
                speakers.add(None)
                continue
            with replica.lock:
                speakers.update([None, *replica.cache.index.speakers] if replica.cache.index.rows else ())
        return speakers or None

    @contextmanager
    def searchable(self, owners: Iterable[Owner], vector: Vector) -> Iterator[list[OwnerCache]]:
        """Lock the owners' indexes for ranking. One that still loads gives only its rows near `vector`."""
        ordered = sorted(set(owners))  # every thread takes their locks in one order
        replicas = {owner: self.database.ready(owner, refresh=False) for owner in ordered}
        partial = [self._nearest(owner, vector) for owner, replica in replicas.items() if replica is None]
        with ExitStack() as locks:
            for replica in filter(None, replicas.values()):
                locks.enter_context(replica.lock)
            yield [replica.cache for replica in replicas.values() if replica] + partial

    def is_warming(self, owner: Owner) -> bool:
        """Load the owner's index. Return True if it is too large to wait for, and loads in the background."""
        return self.database.ready(owner, refresh=False) is None

    def load(self, owner: Owner) -> None:
        """Wait for the owner's whole index, however large."""
        with self.read(owner):
            pass

    def standing(self, owner: Owner) -> list[Record]:
        """Read the active rules and the records of the profile, oldest first, without the index."""
        return self._unloaded(owner).group("standing")

    def revision(self, owner: Owner) -> object:
        """Return a value that differs after this process has seen a change. None if nothing is loaded."""
        replica = self.database.replica(owner)
        return (id(replica.cache), replica.cache.changes) if replica.loaded else None

    def cache_handle(self, owner: Owner) -> object:
        """Return an object that lives as long as the owner is cached, to key a weak dictionary with."""
        return self.database.replica(owner)

    def erased_among(self, owner: Owner, ids: Iterable[str]) -> set[str]:
        if self.is_warming(owner):
            return self._unloaded(owner).erased.intersection(ids)
        with self.read(owner) as records:
            return records.erased.intersection(ids)

    def owners(self) -> list[Owner]:
        return sorted(self.owner_versions())

    def owner_versions(self) -> dict[Owner, str]:
        """Map each owner to a token that, on a server, differs after any worker's write."""
        heads = list(self.database.table.scan(HEADS))
        if late := [row for row in heads if Head.of(row).is_late]:  # only their rows say who still exists
            for row in late:
                self.database.note_late_write(rows.owner_key(row))
            self.database.remove_late_writes()
            heads = list(self.database.table.scan(HEADS))
        return {Owner(*row.body): head.token for row in heads if (head := Head.of(row)).listed}

    def ids(self, owner: Owner) -> list[str]:
        """List the ids of all of an owner's records, in the order in which they were stored."""
        return self.database.table.ids(rows.in_tiers(owner, "hot", "cold"))

    def fetch(self, ids: Iterable[str]) -> Iterator[Record]:
        """Read records of any owner from Chroma, in no set order, with other workers' use counts."""
        return self._unerased(self.database.table.get(filter(rows.is_record, ids)))

    def scan(self, owner: Owner, *tiers: Tier) -> Iterator[Record]:
        """Read an owner's records of these tiers from Chroma, in no set order and without any lock."""
        return self._unloaded(owner).own(self.database.table.scan(rows.in_tiers(owner, *tiers)))

    def pending(self) -> Iterator[Record]:
        """Read the episodes of all owners that wait for extraction."""
        return self._unerased(self.database.table.scan(rows.PENDING))

    def unembedded(self) -> Iterator[Record]:
        """Read the records of all owners that wait for their vector."""
        return self._unerased(self.database.table.unembedded())

    def spaces_of(self, user: Owner) -> set[Owner]:
        """Return the spaces that hold records written for this user."""
        written = self.database.table.scan(rows.written_for(user)) if user.type == "user" else ()
        return {record.owner for record in filter(None, map(read_or_report, written))}

    def any_taken(self, owner: Owner, ids: Sequence[str]) -> bool:
        """Tell whether another owner has a record with one of these ids."""
        return not all(rows.owner_key(row) == owner.key for row in self.database.table.get(ids))

    def finish_erasures(self, owner: Owner) -> None:
        """Remove every row of this owner that should be gone. It reads them all: call it to erase again."""
        finish_erasures(self.database.table)
        if self.database.connection.shared:
            with self.write_lease(owner):
                remove_late_writes(self.database.table, self.metadata, owner.key)

    def remove_late_writes(self) -> None:
        """Remove the rows that this process has met and that should be gone."""
        self.database.remove_late_writes()

    def sweep(self) -> None:
        """Remove expired notes, and complete the erasures that were cut short."""
        finish_erasures(self.database.table)
        self.metadata.expire()

    def _unloaded(self, owner: Owner) -> OwnerCache:
        """Return an empty cache that knows what is erased, to read rows through while no index is at hand."""
        table = self.database.table
        cache = OwnerCache(owner, table)
        cache.head = Head.read(table, owner.key)
        cache.erased = erased_ids(table.scan(rows.in_tiers(owner, "erased")))
        return cache

    def _unerased(self, stored: Iterable[Row]) -> Iterator[Record]:
        """Yield the records in rows of any owner, but for late writes."""
        table, erased, seen = self.database.table, Erased(), set[str]()
        for row in stored:
            key = rows.owner_key(row)
            if key not in seen and rows.version_of(row) is not None:
                seen.add(key)
                erased.heads[key] = head = Head.read(table, key)
                for tombstone in table.scan(rows.tombstones_of(key)) if head.last_fence else ():
                    erased.note(tombstone)
            if erased.covers(row):
                self.database.note_late_write(key)
            elif record := read_or_report(row):
                yield record

    def _nearest(self, owner: Owner, vector: Vector) -> OwnerCache:
        """Return a cache with an index of just the owner's hot rows that are nearest to a vector."""
        table, cache = self.database.table, self._unloaded(owner)
        # A filter costs Chroma time for each row that it matches, so first see whether none is needed.
        near = [
            row for row in table.nearest(vector, None, self.batch_size) if rows.is_hot_record_of(row, owner)
        ]
        if len(near) < _WHILE_WARMING // 2:
            near = list(table.nearest(vector, rows.in_tiers(owner, "hot"), _WHILE_WARMING))
        cache.index = cache.index_of(near)
        return cache


def check_storable(record: Record) -> None:
    """Raise ValueError if the record is too large for a row."""
    rows.record_row(record, None, with_usage=False)
