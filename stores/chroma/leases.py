"""Named locks that hold across threads and, on a server, across machines."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakValueDictionary

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma.ledger import Ledger

LIFETIME = 15.0
_PATIENCE = 2 * LIFETIME


class _Mutex:
    def __init__(self) -> None:
        self.lock = threading.Lock()


class Leases:
    """A holder renews its lease while it lives; a dead holder's lease expires."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._connection = ledger.table.connection
        self._holder = uuid.uuid4().hex
        self._mutexes: WeakValueDictionary[str, _Mutex] = WeakValueDictionary()
        self._guard = threading.Lock()

    @contextmanager
    def hold(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        """Yields whether the lease is held, which it always is with `wait`. Not re-entrant."""
        self._connection.check_usable()
        with self._guard:
            mutex = self._mutexes.setdefault(name, _Mutex())
        if not mutex.lock.acquire(blocking=wait):
            yield False
            return
        try:
            if not self._connection.shared:
                yield True
            elif self._acquire(name, wait):
                with self._renewing(name):
                    yield True
            else:
                yield False
        finally:
            mutex.lock.release()

    def _acquire(self, name: str, wait: bool) -> bool:
        deadline = time.monotonic() + _PATIENCE
        while not self._try(name):
            if not wait:
                return False
            if time.monotonic() > deadline:
                raise StoreError(f"Another worker has been writing this memory for {_PATIENCE:.0f} seconds.")
            time.sleep(0.02)
        return True

    def _try(self, name: str) -> bool:
        lease, key = self._ledger.put_if_absent("lease", self._claim(), name), name
        # Of all who find a lease expired, only the first to say so takes it over.
        while lease and lease["holder"] != self._holder and lease["until"] < time.time():
            key = f"{name}/{lease['holder']}/{lease['until']}"
            lease = self._ledger.put_if_absent("lease", self._claim(), key)
        if not lease or lease["holder"] != self._holder:
            return False
        if key != name or lease["until"] < time.time() + LIFETIME / 2:
            self._ledger.put("lease", self._claim(), name)
        return True

    @contextmanager
    def _renewing(self, name: str) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(LIFETIME / 4):
                with suppress(StoreError):
                    self._ledger.put("lease", self._claim(), name)

        renewer = threading.Thread(target=renew, name="souvenir-lease", daemon=True)
        renewer.start()
        try:
            yield
        finally:
            done.set()
            renewer.join()
            with suppress(StoreError):  # then it expires by itself
                if (self._ledger.get("lease", name) or {}).get("holder") == self._holder:
                    self._ledger.remove("lease", name)

    def _claim(self) -> dict[str, object]:
        return {"holder": self._holder, "until": time.time() + LIFETIME}
