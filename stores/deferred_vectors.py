"""Embeds, in the background, the records that a turn stored without a vector.

Such a record is stored with a vector of zeros. It is durable and found by its words, and any worker can
find it again, so this process's list of them need not outlive it.
"""

import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice

import numpy as np

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import cause_of
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.stores.embedding.embedder import Embedder, Vector, unit
from langgraph_souvenir.stores.repository import Repository

logger = logging.getLogger("langgraph_souvenir")
MAX_WAITING = 2_000  # records; beyond this, turns embed their own text until the thread has caught up
_BATCH = 32
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 30.0  # seconds; the first lets the turn end undisturbed
_deferring: ContextVar[bool] = ContextVar("deferring", default=False)


class DeferredVectors:
    """The ids of the records that wait for a vector. While there are any, a thread embeds them."""

    def __init__(self, repository: Repository, embedder: Embedder) -> None:
        self._repository = repository
        self._embedder = embedder
        self._waiting: dict[str, Owner] = {}  # by the record's id, oldest first
        self._lock = threading.Lock()
        self._embedding = threading.Lock()  # held for one batch, so that `finish` does not repeat it
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    @contextmanager
    def deferring(self) -> Iterator[None]:
        """Within the block, let `observe` leave vectors for later."""
        token = _deferring.set(True)
        try:
            yield
        finally:
            _deferring.reset(token)

    @property
    def may_defer(self) -> bool:
        return _deferring.get() and len(self._waiting) < MAX_WAITING

    @property
    def placeholder(self) -> Vector:
        """The vector to store a record with, before passing it to `add`."""
        return np.zeros(self._repository.embedder_profile.dimensions, np.float32)

    def add(self, records: Iterable[Record]) -> None:
        """Have the thread embed these stored records."""
        owners = {record.id: record.owner for record in records}
        with self._lock:
            self._waiting |= owners
            if self._waiting and self._thread is None and not self._stopping.is_set():
                self._thread = threading.Thread(target=self._run, name="souvenir-vectors", daemon=True)
                self._thread.start()

    def find(self) -> None:
        """Add the records that any worker has left without a vector, as after a kill."""
        self.add(self._repository.unembedded())

    def finish(self) -> None:
        """Embed all that waits now. After a failure, log it and leave the rest waiting."""
        by_owner: dict[Owner, list[str]] = {}
        with self._lock:
            for record_id, owner in self._waiting.items():
                by_owner.setdefault(owner, []).append(record_id)
        try:
            for owner, ids in by_owner.items():
                self._embed(owner, ids)
        except Exception as error:  # noqa: BLE001  The store, the embedder and their clients can raise anything.
            self._report(error)

    def finish_for(self, owner: Owner, ids: Sequence[str] | None = None) -> None:
        """Embed an owner's records, or these among them, whichever worker left them waiting. It may raise."""
        with self._repository.read(owner) as stored:
            waiting = stored.unembedded(ids)
        self._embed(owner, waiting)

    def close(self, timeout: float | None) -> None:
        """Finish and stop the thread. What takes longer than `timeout` is left to the next worker."""
        if timeout is None:
            self.finish()
        elif thread := self._thread:
            thread.join(timeout)
        self._stopping.set()

    def _run(self) -> None:
        pause, size = _FIRST_PAUSE, _BATCH
        while not self._stopping.wait(pause):
            with self._lock:
                if not self._waiting:
                    self._thread = None
                    return
                owner = next(iter(self._waiting.values()))
                ids = list(islice((i for i, whose in self._waiting.items() if whose == owner), size))
            try:
                self._embed(owner, ids)
                pause, size = 0.0, min(2 * size, _BATCH)
            except Exception as error:  # noqa: BLE001  The thread must outlive any one failure.
                self._report(error)
                # One at a time and to the back, so that a text which the embedder refuses blocks no other.
                pause, size = min(max(2 * pause, 0.5), _LONGEST_PAUSE), 1
                with self._lock:
                    self._waiting |= {i: self._waiting.pop(i) for i in ids if i in self._waiting}

    def _embed(self, owner: Owner, ids: Sequence[str]) -> None:
        for batch in batches(ids, _BATCH):
            with self._embedding:
                with self._repository.read(owner) as stored:  # so that no erased text goes to the embedder
                    records = stored.get(stored.unembedded(batch))
                embedded = self._embedder.documents([record.text for record in records.values()])
                if records:
                    with self._repository.write(owner) as transaction:
                        transaction.set_vectors(dict(zip(records, map(_not_zero, embedded), strict=True)))
                with self._lock:
                    for record_id in batch:
                        self._waiting.pop(record_id, None)

    def _report(self, error: Exception) -> None:
        if not self._stopping.is_set():
            message = "%d records are found only by their words until they can be embedded: %s"
            logger.warning(message, len(self._waiting), cause_of(error))


def _not_zero(vector: Vector) -> Vector:
    """Replace the zeros that some embedders give for unknown words: the record would wait for ever."""
    return vector if vector.any() else unit(np.ones_like(vector))
