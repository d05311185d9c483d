"""An open store, shared by every `Memory` and `ChromaStore` of this process that names it."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from weakref import WeakValueDictionary

from langgraph_souvenir.core import pacing
from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.stores.caches import ScratchCache, sized_cache
from langgraph_souvenir.stores.chroma.connection import Connection
from langgraph_souvenir.stores.chroma.erased import finish_erasures, remove_late_writes
from langgraph_souvenir.stores.chroma.leases import Leases, write_lease
from langgraph_souvenir.stores.chroma.location import Access, Location, identity
from langgraph_souvenir.stores.chroma.manifest import REEMBEDDING, drop_copies, open_manifest
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.migrations import migrated
from langgraph_souvenir.stores.chroma.repair import connect
from langgraph_souvenir.stores.chroma.table import Table
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.owner_cache import RECORD_CACHE_BYTES
from langgraph_souvenir.stores.replica import Replica

logger = logging.getLogger("langgraph_souvenir")
CACHE_BYTES = 256 * 2**20
_LARGE = 3_000  # records; more than this load in the background
_HEAD_START = 0.5  # seconds; a load that began at once would slow the first recall

# Inside `Repository.read_once`: the replicas that have been brought up to date.
refreshed: ContextVar[set[Replica] | None] = ContextVar("refreshed", default=None)
_open: dict[object, "Database"] = {}
_opening = threading.RLock()  # Chroma cannot build two clients at once


class Database:
    """The connection, its tables, and a cache of replicas within a budget."""

    @classmethod
    def open(cls, location: Location, embedder: Embedder, access: Access | None = None) -> "Database":
        """Open a store, or share the one that is open. Each call needs one `release`."""
        key = (os.getpid(), identity(location, access or Access()))
        with _opening:
            if database := _open.get(key):
                database.manifest.check(embedder, database.connection.name)
            else:
                database = _open[key] = cls(key, connect(location, access), embedder)
            database._users += 1
            return database

    def __init__(self, key: object, connection: Connection, embedder: Embedder) -> None:
        self.connection = connection
        self.scratch = ScratchCache(0)
        self._key = key
        self._users = 0
        self._replicas: WeakValueDictionary[Owner, Replica] = WeakValueDictionary()
        self._guard = threading.Lock()
        self._late: set[str] = set()  # the keys of owners who have rows that should be gone
        self._budget = 0
        self.set_budget(CACHE_BYTES)
        try:
            self.metadata = MetadataStore(connection)
            self.leases = Leases(self.metadata)
            self.manifest = migrated(self.metadata, open_manifest(self.metadata, embedder))
            self.table = Table(connection, self.manifest.collection, self.manifest.embedder.dimensions)
            if self.metadata.get(REEMBEDDING):
                connection.before_erasure = self._drop_copies
            finish_erasures(self.table)
            self.metadata.expire()
        except BaseException:
            connection.close()
            raise

    def release(self) -> None:
        with _opening:
            self._users -= 1
            if not self._users:
                del _open[self._key]
                self._recent.clear()
                try:
                    with suppress(StoreError):  # the next worker to meet them removes them
                        self.remove_late_writes()
                    self.leases.release_pending()
                finally:
                    self.connection.close()

    def set_budget(self, budget: int) -> None:
        """Share so many bytes between the replicas and the scratch cache."""
        with self._guard:
            if budget != self._budget:
                self._budget = budget
                self.scratch.resize(budget // 8)
                # It keeps replicas alive. The one in use stays, whatever its size.
                self._recent = sized_cache(budget - budget // 8, _replica_bytes)

    def note_late_write(self, owner_key: str) -> None:
        self._late.add(owner_key)

    def remove_late_writes(self) -> None:
        """Remove the rows that were noted as late. An owner who is being written waits for the next call."""
        for key in self._late.copy():
            with self.leases.hold(write_lease(key), wait=False) as held:
                if held:
                    remove_late_writes(self.table, self.metadata, key)
                    self._late.discard(key)

    def table_named(self, collection: str) -> Table:
        """Open another collection with vectors of this store's embedder."""
        return Table(self.connection, self.manifest.named(collection), self.table.dimensions)

    @contextmanager
    def reading(self, owner: Owner, *, refresh: bool = True) -> Iterator[Replica]:
        """Lock the owner's replica and load it. With `refresh`, fetch what other workers have changed."""
        replica = self.replica(owner)
        with replica.lock:
            if (refresh and _is_due(replica)) or not replica.loaded:
                replica.refresh()
            try:
                yield replica
            finally:
                self._account(replica)

    @contextmanager
    def at_rest(self, owner: Owner) -> Iterator[Replica]:
        """Lock the owner's replica as `reading` does, and block flushes of use counts."""
        replica = self.replica(owner)
        if done := refreshed.get():
            done.discard(replica)  # a writer must see every earlier write
        with replica.write_lock, self.reading(owner):
            yield replica

    def replica(self, owner: Owner) -> Replica:
        """Return the owner's one replica, which may not be loaded yet."""
        self.connection.check_usable()
        with pacing.step(), self._guard:
            if (replica := self._replicas.get(owner)) is None:
                budget = min(RECORD_CACHE_BYTES, self._budget // 4)
                replica = Replica(owner, self.table, budget, self.scratch.clear, self._late.add)
                self._replicas[owner] = replica
            return replica

    def ready(self, owner: Owner, *, refresh: bool = True) -> Replica | None:
        """Return the owner's replica, up to date but not locked. None while it loads in the background."""
        replica = self.replica(owner)
        if replica.warming and not replica.loaded:
            return None
        if refresh and self.connection.shared and _is_due(replica) and replica.loaded:
            with replica.lock:
                replica.catch_up()
        if not replica.loaded and not replica.load_if_small(_LARGE):
            replica.warming = True
            threading.Thread(target=self._warm, args=[replica], name="souvenir-warm", daemon=True).start()
            return None
        self._account(replica)
        return replica

    def _drop_copies(self) -> None:
        """Drop the collections of an interrupted re-embedding: they hold the text that is being erased."""
        with self.leases.hold(REEMBEDDING, wait=False) as held:
            if held:
                drop_copies(self.metadata)
                self.connection.before_erasure = None

    @pacing.long_job()
    def _warm(self, replica: Replica) -> None:
        try:
            self.connection.closed.wait(_HEAD_START)
            with self.reading(replica.owner, refresh=False):
                pass
        except StoreError as error:
            if not self.connection.closed.is_set():
                logger.warning("An index could not be loaded: %s", error)
        finally:
            replica.warming = False

    def _account(self, replica: Replica) -> None:
        with self._guard:
            self._recent.pop(replica.owner, None)  # a cache measures a value as it is put
            self._recent[replica.owner] = replica


def _replica_bytes(replica: Replica) -> int:
    return replica.cache.nbytes


def _is_due(replica: Replica) -> bool:
    """Tell whether to ask the server for changes: always, but only once inside `Repository.read_once`."""
    if (done := refreshed.get()) is None:
        return True
    is_first = replica not in done
    done.add(replica)
    return is_first


def _unlock_after_fork() -> None:
    global _opening
    _opening = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)
