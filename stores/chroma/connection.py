"""A connection to Chroma, in this process or on a server. Every failure becomes a StoreError."""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import partial
from typing import Any, TypeVar

from langgraph_souvenir.core import pacing
from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma import formats, internals
from langgraph_souvenir.stores.chroma.failures import explain
from langgraph_souvenir.stores.chroma.fair_lock import FairLock
from langgraph_souvenir.stores.chroma.folder import Folder, Ticket, enter
from langgraph_souvenir.stores.chroma.internals import PREFIX, SYNC_THRESHOLD, EmbeddedChroma, Scope
from langgraph_souvenir.stores.chroma.location import (
    Access,
    Location,
    folder_of,
    is_http_client,
    is_path,
    is_url,
)

T = TypeVar("T")
_BATCH = 300  # rows a request: Chroma Cloud allows no more, and other callers wait for a whole one
_CLOUD = ".trychroma.com"


class Connection:
    """Get one from `repair.connect`. As `location` it also takes a `Folder`, which then stays locked."""

    def __init__(self, location: Location, access: Access) -> None:
        self.folder: Folder | None = None
        self.embedded: EmbeddedChroma | None = None
        self.shared = False  # whether other processes write too
        self.scrubs_vectors = False  # whether deleted vectors are overwritten in the files later
        self.batch_size = _BATCH
        self.name = "the Chroma client"
        self.before_erasure: Callable[[], None] | None = None
        self.after_restart: Callable[[], None] = lambda: None
        self._location = location  # a client is known by its id, which must not pass to another
        self._process = os.getpid()
        self.closed = threading.Event()
        self._lock: AbstractContextManager[object] = nullcontext()
        self._remote: Any = None
        self._failed = self._recovering = False
        self._cleanup = ExitStack()
        try:
            self._client: Any = self._open(location, access)
            self.has_quotas = _CLOUD in self.name  # or a server has refused more than a batch of results
        except BaseException:
            self._cleanup.close()
            raise

    @property
    def run(self) -> str:
        """Changes when a folder's server restarts. Meanwhile, a process may have written unannounced."""
        return self._remote.run if self._remote else ""

    def check_usable(self) -> None:
        """Raise after a close or a fork. Call it before taking a lock, which a fork may have left held."""
        if os.getpid() != self._process:
            raise StoreError("This memory was opened before a fork. Open it in each worker, after the fork.")
        if self.closed.is_set():
            raise StoreError("This memory is closed. Open it again with Memory(...).")

    def call(self, operation: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
        self.check_usable()
        with pacing.step(), self._lock:
            self.check_usable()
            self._recover()
            try:
                return self._guarded(operation, *args, **kwargs)
            except StoreError:
                with suppress(StoreError):  # then the next call tries again
                    self._recover()
                raise

    def collection(self, name: str, dimensions: int, scope: Scope | None = None) -> Any:
        """Open or create a collection. With `scope`, open one in another database of the folder."""
        configuration = {"hnsw": {"space": "cosine", "sync_threshold": SYNC_THRESHOLD}}
        opener = self._client.get_or_create_collection
        if scope and self.embedded:
            opened = self.call(self.embedded.collections_in, scope)[name]
        else:
            opened = self.call(opener, name, configuration=configuration, embedding_function=None)
        if self.embedded:
            self.call(self.embedded.prepare, opened, dimensions)
        return opened

    def collections(self) -> list[str]:
        names = (collection.name for collection in self.call(self._client.list_collections))
        return sorted(name for name in names if name.startswith(PREFIX))

    def drop(self, name: str) -> None:
        if name in self.collections():
            self._ask_for_scrub()
            self.call(self._client.delete_collection, name)

    def note_erasure(self) -> None:
        """Prepare for an erasure: mark the folder for a scrub, and call `before_erasure`."""
        self._ask_for_scrub()
        if self.before_erasure:
            self.before_erasure()

    def close(self) -> None:
        self.closed.set()
        with self._lock:  # the files must be at rest before they are scrubbed
            self._cleanup.close()

    def _recover(self) -> None:
        if self._failed and self.embedded and not self._recovering:
            self._recovering = True
            try:
                self._guarded(self.embedded.restart)
                self.after_restart()
                self._failed = False
            finally:
                self._recovering = False

    def _open(self, location: Location, access: Access) -> Any:
        if isinstance(location, Folder):
            return self._embed(location, None)
        access.check(location)
        if is_url(location) or is_http_client(location):
            return self._reach(location, access)
        if (path := folder_of(location)) is None:
            internals.refuse_after_fork()
            return location
        entry = enter(path) if is_path(location) else Folder(path)
        if isinstance(entry, Ticket):
            self.scrubs_vectors = True
            return self._reach(entry, access)
        self._cleanup.callback(entry.close)
        return self._embed(entry, None if is_path(location) else location)

    def _reach(self, server: Any, access: Access) -> Any:
        from langgraph_souvenir.stores.chroma.remote import Remote

        self._remote = remote = Remote(server, access)
        self._cleanup.callback(remote.close)
        self.name, self.shared = remote.name, True
        return remote.api

    def _embed(self, folder: Folder, client: Any) -> Any:
        internals.refuse_after_fork()
        self.folder, self.name = folder, str(folder.path)
        self._lock = FairLock()  # a call must not start while another's failure is being mended
        check_format = partial(formats.refuse_newer, store=self.name)
        self.embedded = opened = self._guarded(EmbeddedChroma, folder.path, client, check_format)
        self.scrubs_vectors = not opened.in_use  # a client that stays open could write them back

        def close() -> None:
            if self._failed and folder.needs_scrub:
                with suppress(StoreError):
                    self._guarded(opened.restart)
            try:
                self._guarded(opened.close, scrub=folder.needs_scrub)
            except StoreError as error:
                if not folder.needs_scrub:
                    raise
                raise StoreError(f"Erased text is still in the files, until a later try. {error}") from None
            folder.needs_scrub = False

        self._cleanup.callback(close)
        return opened.client

    def _ask_for_scrub(self) -> None:
        if self.folder:
            self.call(setattr, self.folder, "needs_scrub", True)

    def _guarded(self, operation: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
        try:
            return operation(*args, **kwargs)
        except StoreError:
            raise
        except BaseException as error:
            # Chroma raises its own errors, built-in ones, and for a panic one that is no Exception.
            if not isinstance(error, Exception) and not internals.is_engine_failure(error):
                raise
            self._failed |= internals.is_engine_failure(error)
            cause = explain(error, self.folder.path if self.folder else None)
        raise StoreError(f"The store at {self.name} failed: {cause}.")
