"""An open store, shared by every `Memory` and `ChromaStore` of this process that names it."""

import logging
import os
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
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
from langgraph_souvenir.stores.owner_cache import OwnerCache

logger = logging.getLogger("langgraph_souvenir")
CACHE_BYTES = 256 * 2**20
_LARGE = 20_000  # records; more than this take seconds to load

_open: dict[object, "Database"] = {}
_opening = threading.RLock()  # Chroma cannot build two clients at once


class Database:
    """The connection, its tables, and a cache of caches within a budget."""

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
        self._key = key
        self._users = 0
        self._caches: WeakValueDictionary[Owner, OwnerCache] = WeakValueDictionary()
        self._recent: OrderedDict[OwnerCache, int] = OrderedDict()  # keeps caches alive, with their sizes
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
    def reading(self, owner: Owner) -> Iterator[OwnerCache]:
        """The owner's cache, locked and up to date. Keep it briefly: recall waits for it."""
        cache = self.cache(owner)
        with cache.lock:
            cache.refresh()
            try:
                yield cache
            finally:
                self._account(cache)

    @contextmanager
    def at_rest(self, owner: Owner) -> Iterator[OwnerCache]:
        """Like `reading`, and no use counts are on their way to Chroma meanwhile."""
        cache = self.cache(owner)
        with cache.write_lock, self.reading(owner):
            yield cache

    def cache(self, owner: Owner) -> OwnerCache:
        """The owner's one cache, which may not be loaded yet."""
        self.connection.check_usable()
        with self._guard:
            return self._caches.get(owner) or self._caches.setdefault(owner, OwnerCache(owner, self.table))

    def is_warming(self, owner: Owner) -> bool:
        """Loads the owner's index. True if it is too large to wait for, and loads in the background."""
        return self.ready(owner, refresh=False) is None

    def ready(self, owner: Owner, *, refresh: bool = True) -> OwnerCache | None:
        """The owner's cache, up to date but not locked. None while it `is_warming`."""
        cache = self.cache(owner)
        if not cache.loaded and not cache.warming and not cache.load_if_small(_LARGE):
            cache.warming = True
            threading.Thread(target=self._warm, args=[cache], name="souvenir-warm", daemon=True).start()
        if cache.warming:
            return None
        if refresh and self.connection.shared:
            with cache.lock:
                cache.refresh()
        self._account(cache)
        return cache

    def erased_among(self, owner: Owner, ids: Iterable[str]) -> set[str]:
        if self.is_warming(owner):
            stand_in = OwnerCache(owner, self.table)
            stand_in.load_erasures()
            return stand_in.erased.intersection(ids)
        with self.reading(owner) as cache:
            return cache.erased.intersection(ids)

    def owners(self) -> list[Owner]:
        named = (row.body for row in self.table.scan(rows.HEADS))
        return sorted(Owner(*body) for body in named if body)

    def _drop_copies(self) -> None:
        """An interrupted re-embedding holds a copy of the text that is being erased, so it starts again."""
        with self.leases.hold(REEMBEDDING, wait=False) as held:
            if held:
                drop_copies(self.metadata)
                self.connection.before_erasure = None

    def _warm(self, cache: OwnerCache) -> None:
        try:
            with self.reading(cache.owner):
                pass
        except StoreError as error:
            if not self.connection.closed.is_set():
                logger.warning("An index could not be loaded: %s", error)
        finally:
            cache.warming = False

    def _account(self, cache: OwnerCache) -> None:
        size = cache.nbytes
        with self._guard:
            self._cached += size - self._recent.pop(cache, 0)
            self._recent[cache] = size
            while self._cached > self.cache_bytes and len(self._recent) > 1:
                self._cached -= self._recent.popitem(last=False)[1]


def _unlock_after_fork() -> None:
    global _opening
    _opening = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)
