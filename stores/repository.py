"""The one interface between the engine and storage: load, query, transact."""

import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.location import Access, Location
from langgraph_souvenir.stores.chroma.rows import Tier
from langgraph_souvenir.stores.database import Database
from langgraph_souvenir.stores.embedding.embedder import Embedder, Vector
from langgraph_souvenir.stores.owner_cache import OwnerCache
from langgraph_souvenir.stores.queries import OwnerRecords
from langgraph_souvenir.stores.transaction import Transaction, write_lease

__all__ = ["Access", "Location", "Repository", "check_storable"]

logger = logging.getLogger("langgraph_souvenir")
_WRITE_TIMEOUT = 30.0  # seconds to wait for another worker's write
_WHILE_WARMING = 200  # nearest records asked of Chroma


class Repository:
    """An open store as one `Memory` uses it, with that memory's redactor and embedder."""

    def __init__(
        self, location: Location, access: Access, redactor: Redactor, embedder: Embedder, cache_mb: int | None
    ) -> None:
        self.database = database = Database.open(location, embedder, access)
        if cache_mb is not None:
            database.cache_bytes = cache_mb * 2**20
        self.metadata = database.metadata
        self.leases = database.leases
        self.scratch = database.scratch
        self.embedder_profile = database.manifest.embedder
        self._redactor = redactor
        self._embedder = embedder
        self._reported: set[str] = set()  # corrupt rows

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
    def read(self, owner: Owner, *, with_uses: bool = False) -> Iterator[OwnerRecords]:
        """Lock the owner's records and bring them up to date. Keep the block short: recall waits for it.

        `with_uses` also blocks flushes of use counts, so that stored and unwritten counts add up.
        """
        with (self.database.at_rest if with_uses else self.database.reading)(owner) as replica:
            yield OwnerRecords(replica)

    @contextmanager
    def write(self, owner: Owner) -> Iterator[Transaction]:
        """Open a transaction that commits when the block ends. An owner has one at a time, across workers.

        Call no model inside it: the owner's recall waits.
        """
        with self.write_lease(owner), self.transaction(owner) as transaction:
            yield transaction

    def write_lease(self, owner: Owner, timeout: float = _WRITE_TIMEOUT) -> AbstractContextManager[bool]:
        """Keep the owner's other writers out, while recall goes on."""
        return self.leases.hold(write_lease(owner), timeout=timeout)

    @contextmanager
    def transaction(self, owner: Owner) -> Iterator[Transaction]:
        """Like `write`, for a caller that already holds the `write_lease`."""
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

    def revision(self, owner: Owner) -> object:
        """Return a value that differs after this process has seen a change. None if nothing is loaded."""
        replica = self.database.replica(owner)
        return (id(replica.cache), replica.cache.changes) if replica.loaded else None

    def cache_handle(self, owner: Owner) -> object:
        """Return an object that lives as long as the owner is cached, to key a weak dictionary with."""
        return self.database.replica(owner)

    def erased_among(self, owner: Owner, ids: Iterable[str]) -> set[str]:
        if self.is_warming(owner):
            return self._erased(owner).intersection(ids)
        with self.read(owner) as records:
            return records.erased.intersection(ids)

    def owners(self) -> list[Owner]:
        return sorted(self.owner_versions())

    def owner_versions(self) -> dict[Owner, str]:
        """Map each owner to a token that, on a server, differs after any worker's write."""
        heads = (row for row in self.database.table.scan(rows.HEADS) if row.body)
        return {Owner(*row.body): rows.Head.of(row).token for row in heads}

    def ids(self, owner: Owner) -> list[str]:
        """List the ids of all of an owner's records, in the order in which they were stored."""
        return self.database.table.ids(rows.in_tiers(owner, "hot", "cold"))

    def fetch(self, ids: Iterable[str]) -> Iterator[Record]:
        """Read records of any owner from Chroma, in no set order, with other workers' use counts."""
        return filter(None, map(rows.readable, filter(rows.is_record, self.database.table.get(ids))))

    def scan(self, owner: Owner, *tiers: Tier) -> Iterator[Record]:
        """Read an owner's records of these tiers from Chroma, in no set order and without any lock."""
        return self.fetch(self.database.table.ids(rows.in_tiers(owner, *tiers)))

    def pending(self) -> Iterator[Record]:
        """Read the episodes of all owners that wait for extraction. Report and skip a corrupt row."""
        for row in self.database.table.scan(rows.PENDING):
            if record := rows.readable(row):
                yield record
            elif row.id not in self._reported:
                self._reported.add(row.id)
                logger.warning(
                    "Record %s cannot be read, so extraction skips it. Run `souvenir doctor`.", row.id
                )

    def spaces_of(self, user: Owner) -> set[Owner]:
        """Return the spaces that hold records written for this user."""
        written = self.database.table.scan(rows.written_for(user)) if user.type == "user" else ()
        return {rows.record_of(row).owner for row in written}

    def any_taken(self, owner: Owner, ids: Sequence[str]) -> bool:
        """Tell whether another owner has a record with one of these ids."""
        return not all(rows.belongs_to(row, owner) for row in self.database.table.get(ids))

    def finish_erasures(self) -> None:
        """On a server, complete the erasures that another worker left unfinished."""
        if self.database.connection.shared:
            rows.finish_erasures(self.database.table)

    def _erased(self, owner: Owner) -> set[str]:
        return rows.erased_ids(self.database.table.scan(rows.in_tiers(owner, "erased")))

    def _nearest(self, owner: Owner, vector: Vector) -> OwnerCache:
        table = self.database.table
        cache = OwnerCache(owner, table)
        cache.erased = self._erased(owner)
        cache.index = cache.index_of(list(table.nearest(vector, rows.in_tiers(owner, "hot"), _WHILE_WARMING)))
        return cache


def check_storable(record: Record) -> None:
    """Raise ValueError if the record is too large for a row."""
    rows.record_row(record, None, with_usage=False)
