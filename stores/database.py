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
from langgraph_souvenir.stores.chroma.metadata import Ledger
from langgraph_souvenir.stores.chroma.migrations import migrated
from langgraph_souvenir.stores.chroma.repair import connect
from langgraph_souvenir.stores.chroma.table import Table
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.owner_cache import Shelf

logger = logging.getLogger("langgraph_souvenir")
CACHE_BYTES = 256 * 2**20
_LARGE = 20_000  # records; more than this take seconds to load

_open: dict[object, "Library"] = {}
_opening = threading.RLock()  # Chroma cannot build two clients at once


class Library:
    """The connection, its tables, and a cache of shelves within a budget."""

    @classmethod
    def open(cls, location: Location, embedder: Embedder, access: Access | None = None) -> "Library":
        """Each call needs one `release`."""
        key = (os.getpid(), identity(location, access or Access()))
        with _opening:
            if library := _open.get(key):
                library.manifest.check(embedder, library.connection.name)
            else:
                library = _open[key] = cls(key, connect(location, access), embedder)
            library._users += 1
            return library

    def __init__(self, key: object, connection: Connection, embedder: Embedder) -> None:
        self.connection = connection
        self.cache_bytes = CACHE_BYTES
        self._key = key
        self._users = 0
        self._shelves: WeakValueDictionary[Owner, Shelf] = WeakValueDictionary()
        self._recent: OrderedDict[Shelf, int] = OrderedDict()  # keeps shelves alive, with their sizes
        self._cached = 0
        self._guard = threading.Lock()
        try:
            self.ledger = Ledger(connection)
            self.leases = Leases(self.ledger)
            self.manifest = migrated(self.ledger, open_manifest(self.ledger, embedder))
            self.table = Table(connection, self.manifest.collection, self.manifest.embedder.dimensions)
            if self.ledger.get(REEMBEDDING):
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
    def reading(self, owner: Owner) -> Iterator[Shelf]:
        """The owner's shelf, locked and up to date. Keep it briefly: recall waits for it."""
        shelf = self.shelf(owner)
        with shelf.lock:
            shelf.refresh()
            try:
                yield shelf
            finally:
                self._account(shelf)

    @contextmanager
    def at_rest(self, owner: Owner) -> Iterator[Shelf]:
        """Like `reading`, and no use counts are on their way to Chroma meanwhile."""
        shelf = self.shelf(owner)
        with shelf.write_lock, self.reading(owner):
            yield shelf

    def shelf(self, owner: Owner) -> Shelf:
        """The owner's one shelf, which may not be loaded yet."""
        self.connection.check_usable()
        with self._guard:
            return self._shelves.get(owner) or self._shelves.setdefault(owner, Shelf(owner, self.table))

    def is_warming(self, owner: Owner) -> bool:
        """Loads the owner's index. True if it is too large to wait for, and loads in the background."""
        return self.ready(owner, refresh=False) is None

    def ready(self, owner: Owner, *, refresh: bool = True) -> Shelf | None:
        """The owner's shelf, up to date but not locked. None while it `is_warming`."""
        shelf = self.shelf(owner)
        if not shelf.loaded and not shelf.warming and not shelf.load_if_small(_LARGE):
            shelf.warming = True
            threading.Thread(target=self._warm, args=[shelf], name="souvenir-warm", daemon=True).start()
        if shelf.warming:
            return None
        if refresh and self.connection.shared:
            with shelf.lock:
                shelf.refresh()
        self._account(shelf)
        return shelf

    def erased_among(self, owner: Owner, ids: Iterable[str]) -> set[str]:
        if self.is_warming(owner):
            stand_in = Shelf(owner, self.table)
            stand_in.load_erasures()
            return stand_in.erased.intersection(ids)
        with self.reading(owner) as shelf:
            return shelf.erased.intersection(ids)

    def owners(self) -> list[Owner]:
        named = (row.body for row in self.table.scan(rows.HEADS))
        return sorted(Owner(*body) for body in named if body)

    def _drop_copies(self) -> None:
        """An interrupted re-embedding holds a copy of the text that is being erased, so it starts again."""
        with self.leases.hold(REEMBEDDING, wait=False) as held:
            if held:
                drop_copies(self.ledger)
                self.connection.before_erasure = None

    def _warm(self, shelf: Shelf) -> None:
        try:
            with self.reading(shelf.owner):
                pass
        except StoreError as error:
            if not self.connection.closed.is_set():
                logger.warning("An index could not be loaded: %s", error)
        finally:
            shelf.warming = False

    def _account(self, shelf: Shelf) -> None:
        size = shelf.nbytes
        with self._guard:
            self._cached += size - self._recent.pop(shelf, 0)
            self._recent[shelf] = size
            while self._cached > self.cache_bytes and len(self._recent) > 1:
                self._cached -= self._recent.popitem(last=False)[1]


def _unlock_after_fork() -> None:
    global _opening
    _opening = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)
