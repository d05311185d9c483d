"""A Chroma client for a folder, a URL or a caller's own client, behind one error type."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma.folder import Folder

T = TypeVar("T")
Location = Any  # a folder, a URL or a Chroma client
SYNC_THRESHOLD = 100
_CLOUD_BATCH = 300


def identity(location: Location) -> object:
    """Equal for two locations that are one store."""
    if is_url(location):
        return location.rstrip("/")
    folder = _folder_of(location)
    return id(location) if folder is None else folder


def is_url(location: Location) -> bool:
    return isinstance(location, str) and "://" in location


class Connection:
    def __init__(self, location: Location) -> None:
        import chromadb

        self._process = os.getpid()
        self._closed = False
        self._owns_client = isinstance(location, str | os.PathLike)
        path = None if is_url(location) else _folder_of(location)
        self.folder = Folder(path) if path else None
        self.name = str(path or (urlsplit(location).hostname if is_url(location) else "the Chroma client"))
        self._collections: list[Any] = []
        try:
            settings = chromadb.config.Settings(anonymized_telemetry=False)
            if is_url(location):
                self.client: Any = self.call(chromadb.HttpClient, host=location, settings=settings)
            elif self._owns_client:
                self.client = self.call(chromadb.PersistentClient, path=str(path), settings=settings)
            else:
                self.client = location
            self.shared: bool = self.client.get_settings().chroma_server_host is not None
            self.batch_size: int = _CLOUD_BATCH if self.shared else self.call(self.client.get_max_batch_size)
        except BaseException:
            if self.folder:
                self.folder.release()
            raise

    def check_usable(self) -> None:
        """Called before any lock is taken: a lock that was held during a fork is never released."""
        if os.getpid() != self._process:
            raise StoreError("This memory was opened before a fork. Open it in each worker, after the fork.")
        if self._closed:
            raise StoreError("This memory is closed. Open it again with Memory(...).")

    def call(self, operation: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
        self.check_usable()
        try:
            return operation(*args, **kwargs)
        except Exception as error:  # Chroma raises its own errors, httpx's, ValueError and bare Exception
            raise StoreError(f"The store at {self.name} failed: {error}") from error

    def collection(self, name: str) -> Any:
        configuration = {"hnsw": {"space": "cosine", "sync_threshold": SYNC_THRESHOLD}}
        opened = self.call(
            self.client.get_or_create_collection, name, configuration=configuration, embedding_function=None
        )
        self._collections.append(opened)
        return opened

    def note_erasure(self) -> None:
        if self.folder:
            self.folder.needs_scrub = True

    def close(self) -> None:
        scrub = self.folder is not None and self.folder.needs_scrub
        try:
            if scrub:
                self._flush_logs()
        finally:
            self._closed = True
            if self._owns_client:
                self.client.close()
            if self.folder:
                try:
                    if scrub:
                        _vacuum(self.folder)
                finally:
                    self.folder.release()

    def _flush_logs(self) -> None:
        """Chroma drops its log, which holds every text, only once enough operations have piled up."""
        for collection in self._collections:
            self.call(collection.delete, ids=[f"none-{n}" for n in range(SYNC_THRESHOLD + 1)])


def _vacuum(folder: Folder) -> None:
    with closing(sqlite3.connect(folder.path / "chroma.sqlite3", isolation_level=None)) as database:
        database.execute("VACUUM")
    folder.needs_scrub = False


def _folder_of(location: Location) -> Path | None:
    if isinstance(location, str | os.PathLike):
        if not os.fspath(location).strip():
            raise ValueError('location is empty. Pass a folder, such as Memory("./memory").')
        return Path(location).expanduser().resolve()
    if not hasattr(location, "get_or_create_collection"):
        raise TypeError(
            f"location must be a folder, a URL or a Chroma client, not {type(location).__name__}."
        )
    settings = location.get_settings()
    embedded = settings.is_persistent and settings.chroma_server_host is None
    return Path(settings.persist_directory).resolve() if embedded else None
