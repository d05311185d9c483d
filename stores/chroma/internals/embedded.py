"""Chroma inside this process, on a folder that it has locked."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma.internals import files
from langgraph_souvenir.stores.chroma.internals.files import Files, Scope, UnfitIndex

SYNC_THRESHOLD = 100
_PRIMER = "primer:"
_forked_after_use = False


class EmbeddedChroma:
    """A Chroma client on a folder. Opening discards unfit vector indexes, before Chroma can crash on them.

    Args:
        client: A caller's own client, which stays open.
        check_format: Called with the store's format before anything is discarded. It may raise.

    Attributes:
        discarded: The indexes that the caller must rebuild from the rows.
    """

    def __init__(self, path: Path, client: Any, check_format: Callable[[int], None]) -> None:
        import chromadb

        files.has_store(path)  # raises if the database is lost
        self._check_format = check_format
        running = _settings_in_use(path)
        self.in_use = client is not None or running is not None  # by a client that is not ours to close
        self._files = Files(path, in_use=self.in_use)
        self.discarded: list[UnfitIndex] = []
        self._path = path
        self._discard_unfit(self._files)
        self._prepared: dict[object, tuple[Any, int]] = {}
        self._owns_client = client is None
        needs_hint = not self.in_use and not self._files.has_statistics()
        if running:
            self.client: Any = client or chromadb.Client(running)
        else:
            settings = chromadb.config.Settings(
                anonymized_telemetry=False, chroma_api_impl="chromadb.api.rust.RustBindingsAPI"
            )
            self.client = client or _new_client(path, settings)
        if needs_hint:
            self._files.add_statistics()

    def collections_in(self, scope: Scope) -> dict[str, Any]:
        from chromadb.api.models.Collection import Collection

        engine = self.client._server
        found = engine.list_collections(tenant=scope[0], database=scope[1])
        return {
            each.name: Collection(engine, each, None) for each in found if each.name.startswith(files.PREFIX)
        }

    def prepare(self, collection: Any, dimensions: int) -> None:
        if collection.id not in self._prepared:
            self._load(collection, dimensions)

    def restart(self) -> None:
        """Restart the engine. A failed write can leave it in a transaction, where later ones hang."""
        engine = self.client._server
        if hasattr(engine, "bindings"):
            engine.stop()
        try:
            self._discard_unfit(Files(self._path, in_use=True))
        finally:
            engine.start()
        for collection in self.client.list_collections():
            if collection.id in self._prepared:
                self._load(*self._prepared[collection.id])

    def close(self, *, scrub: bool) -> None:
        """Close the client. With `scrub`, also remove every trace of deleted rows from the files."""
        try:
            if scrub:
                self._flush_logs()
        finally:
            if self._owns_client:
                vars(self.client._server).setdefault("bindings", None)  # a failed restart leaves none
                self.client.close()
        if scrub:
            self._files.scrub()

    def _load(self, collection: Any, dimensions: int) -> None:
        """Make Chroma create or load the index now, so that what it leaks into the files can be blanked."""
        if collection.get_model().dimension is None:
            collection.add(ids=[_PRIMER], embeddings=[[dimensions**-0.5] * dimensions])
        if collection.get(ids=[_PRIMER], include=[])["ids"]:
            collection.delete(ids=[_PRIMER])
        self._files.blank_unused(str(collection.id), dimensions)
        self._prepared[collection.id] = (collection, dimensions)

    def _discard_unfit(self, stored: Files) -> None:
        self.discarded = stored.unfit_indexes()
        if self.discarded:
            self._check_format(stored.stored_format())
        for index in self.discarded:
            files.discard(index.folder)

    def _flush_logs(self) -> None:
        """Make Chroma drop its log, which holds every text. It does once enough operations have piled up."""
        for scope in self._files.scopes | {(self.client.tenant, self.client.database)}:
            for collection in self.collections_in(scope).values():
                collection.delete(ids=[f"none-{n}" for n in range(SYNC_THRESHOLD + 1)])


def refuse_after_fork() -> None:
    if _forked_after_use:
        raise StoreError(
            "Chroma was used before this process forked, and would hang here. Open the memory only after "
            'the fork, start workers with multiprocessing\'s "spawn", or run `souvenir serve` on the folder.'
        )


def is_engine_failure(error: BaseException) -> bool:
    return type(error).__name__ in ("InternalError", "PanicException")


def _new_client(path: Path, settings: Any) -> Any:
    import chromadb

    try:
        return chromadb.PersistentClient(str(path), settings)
    except BaseException:
        # Chroma keeps a system that failed to start, and would hand it to the next client.
        _systems().pop(str(path), None)
        raise


def _settings_in_use(path: Path) -> Any:
    """Return the settings of a client that the application has open on this folder, if there is one."""
    known = (system.settings for system in list(_systems().values()))
    return next((s for s in known if s.is_persistent and Path(s.persist_directory).resolve() == path), None)


def _systems() -> dict[str, Any]:
    from chromadb.api.shared_system_client import SharedSystemClient

    return SharedSystemClient._identifier_to_system


def _note_fork() -> None:
    """Note whether Chroma was used. Its threads do not survive a fork, even if its client was closed."""
    global _forked_after_use
    _forked_after_use = "chromadb.api.rust" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
