"""`ChromaStore`: opens and closes the store, and hands each operation to the part that does it."""

import asyncio
import atexit
import logging
import os
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, Self, cast

from langchain_core.embeddings import Embeddings
from langgraph.store.base import (
    BaseStore,
    GetOp,
    IndexConfig,
    Op,
    PutOp,
    Result,
    SearchOp,
    TTLConfig,
    ensure_embeddings,
)

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.stores.chroma.location import Location
from langgraph_souvenir.stores.chroma_store import checks, layout
from langgraph_souvenir.stores.chroma_store.awaited import AwaitedEmbeddings, callers_loop, is_async
from langgraph_souvenir.stores.chroma_store.items import Items
from langgraph_souvenir.stores.chroma_store.searching import ItemReader
from langgraph_souvenir.stores.database import Database
from langgraph_souvenir.stores.embedding.embedder import Embedder

logger = logging.getLogger("langgraph_souvenir")
_SWEEP_MINUTES = 5
_TTL_OPTIONS = ("default_ttl", "refresh_on_read", "omit_expired", "sweep_interval_minutes")


class ChromaStore(BaseStore):
    """A LangGraph store that redacts, searches by meaning and persists. Thread-safe, and a context manager.

    Args:
        location: A folder, the URL of a Chroma server, or a Chroma client. A `Memory` may share it.
        index: LangGraph's `embed`, `dims` and `fields`, each optional. By default whole values are
            embedded with a small local model.
        ttl: LangGraph's `default_ttl`, `refresh_on_read`, `omit_expired` and `sweep_interval_minutes`.
        redactor: What removes secrets from values and queries before they are embedded or stored.
        redact: False keeps values as they are given.

    Raises:
        StoreError: If the store cannot be opened, or was built with another embedder.

    Example:
        with ChromaStore("./memory") as store:
            store.put(("users", "ann"), "diet", {"text": "Cannot eat shellfish."})
            store.search(("users", "ann"), query="What should I order?")
    """

    supports_ttl = True

    def __init__(
        self,
        location: Location,
        *,
        index: IndexConfig | None = None,
        ttl: TTLConfig | None = None,
        redactor: Redactor | None = None,
        redact: bool = True,
    ) -> None:
        self.index_config = checks.check_options("index", index, ("embed", "dims", "fields"))
        expiry = checks.check_options("ttl", ttl, _TTL_OPTIONS)
        checks.check_fields('index["fields"]', self.index_config.get("fields"))
        for option in ("default_ttl", "sweep_interval_minutes"):
            checks.check_minutes(option, expiry.get(option))
        if not isinstance(redactor, Redactor | None):
            raise TypeError(f"redactor must be a Redactor, not {type(redactor).__name__}.")
        if redactor is not None and not redact:
            raise ValueError("Pass a redactor or redact=False, not both.")
        embed = _as_embeddings(self.index_config.get("embed"))
        self.ttl_config = cast(TTLConfig, expiry) or None
        self._location = location
        self._embedder = Embedder(embed)
        self._redactor = (redactor or Redactor()) if redact else None
        self._omit_expired = expiry.get("omit_expired", True)
        self._sweep_seconds = 60 * (expiry.get("sweep_interval_minutes") or _SWEEP_MINUTES)
        self._items: Items | None = None
        self._process = os.getpid()
        self._opening = threading.Lock()
        self._closed = threading.Event()
        self._sweeper = threading.Thread(target=self._keep_sweeping, name="souvenir-ttl", daemon=True)
        # Not the loop's own threads: an async embedder may need those while ours wait for it.
        self._threads = ThreadPoolExecutor(8, thread_name_prefix="souvenir-store")
        if not isinstance(embed, AwaitedEmbeddings):  # that one is first called on its caller's loop
            self._open()

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run operations. As in LangGraph's stores, reads see no put of the batch, and the last put wins."""
        ops = list(ops)
        for op in ops:
            checks.check_op(op)
        items = self._open()
        puts = {layout.item_id(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        fields = list(self.index_config.get("fields") or ["$"])
        prepared = items.prepare([op for op in puts.values() if op.value is not None], fields)
        reader = ItemReader(items, omit_expired=self._omit_expired)
        results = [_answer(reader, op) for op in ops]
        items.write(prepared)
        items.delete([item for item, op in puts.items() if op.value is None])
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        self._check_usable()
        loop, context = asyncio.get_running_loop(), copy_context()
        context.run(callers_loop.set, loop)
        return await loop.run_in_executor(self._threads, context.run, self.batch, list(ops))

    def sweep_ttl(self) -> int:
        """Erase the expired items now, and return how many. The store also does it by itself."""
        return self._open().sweep()

    def close(self) -> None:
        """Close the store. The last to close a folder scrubs deleted and replaced values from its files."""
        if self._process != os.getpid():
            return
        self._threads.shutdown()
        with self._opening:
            items, self._items = self._items, None
            self._closed.set()
        if items is not None:
            atexit.unregister(self._close_at_exit)
            self._sweeper.join()
            try:
                _try_sweeping(items)
            finally:
                items.database.release()

    async def aclose(self) -> None:
        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def _check_usable(self) -> None:
        if self._process != os.getpid():
            raise StoreError("This store was opened before a fork. Open it in each worker, after the fork.")
        if self._closed.is_set():
            raise StoreError("This store is closed. Open it again with ChromaStore(...).")

    def _open(self) -> Items:
        self._check_usable()
        with self._opening:
            self._check_usable()
            if self._items is None:
                self._check_dimensions()
                database = Database.open(self._location, self._embedder)
                try:
                    self._items = Items(database, self._embedder, self._redactor)
                except BaseException:
                    database.release()
                    raise
                self._sweeper.start()
                atexit.register(self._close_at_exit)
            return self._items

    def _check_dimensions(self) -> None:
        stated = self.index_config.get("dims")
        if stated is not None and stated != (found := len(self._embedder.query("dimensions"))):
            raise ValueError(f'index["dims"] is {stated!r}, but {self._embedder.name} gives {found} numbers.')

    def _keep_sweeping(self) -> None:
        while not self._closed.wait(self._sweep_seconds):
            if items := self._items:
                _try_sweeping(items)

    def _close_at_exit(self) -> None:
        try:
            self.close()
        except StoreError as error:
            logger.warning("The store was not closed cleanly: %s", error)


def _try_sweeping(items: Items) -> None:
    try:
        items.sweep()
    except StoreError as error:
        logger.warning("Expired items could not be swept, and will be later: %s", error)


def _as_embeddings(embed: Any) -> Embeddings | str | None:
    if is_async(embed):
        return AwaitedEmbeddings(embed)
    return ensure_embeddings(embed) if callable(embed) else embed


def _answer(reader: ItemReader, op: Op) -> Result:
    if isinstance(op, PutOp):
        return None
    if isinstance(op, GetOp):
        return reader.get(op)
    return reader.search(op) if isinstance(op, SearchOp) else reader.namespaces(op)
