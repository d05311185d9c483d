"""An open store, shared by every `Memory` and `ChromaStore` of this process that names it."""

import logging
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.connection import Connection
from langgraph_souvenir.stores.chroma.leases import Leases
from langgraph_souvenir.stores.chroma.location import Access, Location, identity
from langgraph_souvenir.stores.chroma.manifest import REEMBEDDING, drop_copies, open_manifest
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.migrations import migrated
from langgraph_souvenir.stores.chroma.repair import connect
from langgraph_souvenir.stores.chroma.table import Table
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.replica import Replica
from langgraph_souvenir.stores.scratch import ScratchCache

logger = logging.getLogger("langgraph_souvenir")
CACHE_BYTES = 256 * 2**20
_LARGE = 20_000  # records; more than this take seconds to load

_open: dict[object, "Database"] = {}
_opening = threading.RLock()  # Chroma cannot build two clients at once


class Database:
    """The connection, its tables, and a cache of replicas within a budget."""

    @classmethod
    def open(cls, location: Location, embedder: Embedder, access: Access | None = None) -> "Database":
        """Each call needs one `release`."""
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
        self.cache_bytes = CACHE_BYTES
        self.scratch = ScratchCache(CACHE_BYTES // 8)
        self._key = key
        self._users = 0
        self._replicas: WeakValueDictionary[Owner, Replica] = WeakValueDictionary()
        self._recent: OrderedDict[Replica, int] = OrderedDict()  # keeps replicas alive, with their sizes
        self._cached = 0
        self._guard = threading.Lock()
        try:
            self.metadata = MetadataStore(connection)
            self.leases = Leases(self.metadata)
            self.manifest = migrated(self.metadata, open_manifest(self.metadata, embedder))
            self.table = Table(connection, self.manifest.collection, self.manifest.embedder.dimensions)
            if self.metadata.get(REEMBEDDING):
                connection.before_erasure = self._drop_copies
            rows.finish_erasures(self.table)
        except BaseException:
            connection.close()
            raise

    def release(self) -> None:
        with _opening:
            self._users -= 1
            if not self._users:
                del _open[self._key]
                self._recent.clear()
                self.connection.close()

    def table_named(self, collection: str) -> Table:
        """Another collection with vectors of this store's embedder."""
        return Table(self.connection, self.manifest.named(collection), self.table.dimensions)

    @contextmanager
    def reading(self, owner: Owner) -> Iterator[Replica]:
        """Lock the owner's replica, and bring it up to date."""
        replica = self.replica(owner)
        with replica.lock:
            replica.refresh()
            try:
                yield replica
            finally:
                self._account(replica)

    @contextmanager
    def at_rest(self, owner: Owner) -> Iterator[Replica]:
        """Lock the owner's replica as `reading` does, and block flushes of use counts."""
        replica = self.replica(owner)
        with replica.write_lock, self.reading(owner):
            yield replica

    def replica(self, owner: Owner) -> Replica:
        """Return the owner's one replica, which may not be loaded yet."""
        self.connection.check_usable()
        with self._guard:
            return self._replicas.get(owner) or self._replicas.setdefault(
                owner, Replica(owner, self.table, self.scratch.clear)
            )

    def ready(self, owner: Owner, *, refresh: bool = True) -> Replica | None:
        """Return the owner's replica, up to date but not locked. None while it loads in the background."""
        replica = self.replica(owner)
        if not replica.loaded and not replica.warming and not replica.load_if_small(_LARGE):
            replica.warming = True
            threading.Thread(target=self._warm, args=[replica], name="souvenir-warm", daemon=True).start()
        if replica.warming:
            return None
        if refresh and self.connection.shared:
            with replica.lock:
                replica.refresh()
        self._account(replica)
        return replica

    def _drop_copies(self) -> None:
        """An interrupted re-embedding holds a copy of the text that is being erased, so it starts again."""
        with self.leases.hold(REEMBEDDING, wait=False) as held:
            if held:
                drop_copies(self.metadata)
                self.connection.before_erasure = None

    def _warm(self, replica: Replica) -> None:
        try:
            with self.reading(replica.owner):
                pass
        except StoreError as error:
            if not self.connection.closed.is_set():
                logger.warning("An index could not be loaded: %s", error)
        finally:
            replica.warming = False

    def _account(self, replica: Replica) -> None:
        size = replica.cache.nbytes
        with self._guard:
            self._cached += size - self._recent.pop(replica, 0)
            self._recent[replica] = size
            while self._cached > self.cache_bytes and len(self._recent) > 1:
                self._cached -= self._recent.popitem(last=False)[1]


def _unlock_after_fork() -> None:
    global _opening
    _opening = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)
