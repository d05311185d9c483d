"""Named locks that hold across threads and, on a server, across machines."""

import math
import random
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.records import digest
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.table import Row, matching

LIFETIME = 10.0
_TRUSTED = 0.7  # the share of it that a holder relies on; the rest allows for clocks and slow requests
_TAKEOVER_KEPT = 24 * 3600  # seconds for which the row that elected a successor stays


def write_lease(owner_key: str) -> str:
    """Return the name of the lease that every writer of an owner's records holds."""
    return f"write:{owner_key}"


class _Mutex:
    def __init__(self) -> None:
        self.lock = threading.Lock()


@dataclass(slots=True, eq=False)
class _Claim:
    name: str
    holder: str = field(default_factory=lambda: uuid.uuid4().hex)
    made_at: float = -math.inf  # when the server was last told, by this machine's steady clock
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def id(self) -> str:
        return f"lease:{digest(self.name)}"

    @property
    def age(self) -> float:
        """The time since the claim was made or renewed, in lifetimes."""
        return (time.monotonic() - self.made_at) / LIFETIME

    def row(self, row_id: str) -> Row:
        keys = {"topic": "lease", "holder": self.holder, "until": time.time() + LIFETIME}
        return Row(row_id, keys if row_id == self.id else keys | {"expires": time.time() + _TAKEOVER_KEPT})


class Leases:
    """A holder renews its lease while it lives; a dead holder's lease expires.

    Chroma's `add` keeps the first of several rows with one id, so adding and reading back elects a holder.
    """

    def __init__(self, metadata: MetadataStore) -> None:
        self._table = metadata.table
        self._connection = metadata.table.connection
        self._mutexes: WeakValueDictionary[str, _Mutex] = WeakValueDictionary()
        self._guard = threading.Lock()
        self._held: dict[str, _Claim] = {}
        self._unreleased: set[_Claim] = set()  # given up, but the server has not been told yet
        self._work = threading.Event()
        if self._connection.shared:
            threading.Thread(target=self._keep, name="souvenir-leases", daemon=True).start()

    @contextmanager
    def hold(
        self, name: str, *, wait: bool = True, timeout: float = math.inf, release_later: bool = False
    ) -> Iterator[bool]:
        """Take a lease, and yield whether it is held, which it always is with `wait`. Not re-entrant.

        With `release_later` a background thread tells the server, so that the caller waits for one
        request less.
        """
        self._connection.check_usable()
        with self._guard:
            mutex = self._mutexes.setdefault(name, _Mutex())
        if not mutex.lock.acquire(blocking=wait):
            yield False
            return
        try:
            if self._connection.shared:
                with self._claiming(_Claim(name), wait, timeout, release_later) as held:
                    yield held
            else:
                yield True
        finally:
            mutex.lock.release()

    def confirm(self, name: str) -> None:
        """Raise if the lease is lost, as after a pause or an outage. Call it before each write."""
        claim = self._held.get(name)
        if claim and claim.age > _TRUSTED and not self._renew(claim):
            raise StoreError("This worker was stalled, and another took its turn to write. Try again.")

    def release_pending(self) -> None:
        """Tell the server of every lease that has been given up."""
        for claim in self._unreleased.copy():
            self._release(claim)

    @contextmanager
    def _claiming(self, claim: _Claim, wait: bool, timeout: float, release_later: bool) -> Iterator[bool]:
        deadline = time.monotonic() + timeout
        for earlier in self._unreleased.copy():
            if earlier.name == claim.name:
                self._release(earlier)
        try:
            held = self._take(claim, free=True)
            while wait and not held:
                if time.monotonic() > deadline:
                    raise StoreError(f"Another worker has been writing this memory for {timeout:g} seconds.")
                time.sleep(random.SystemRandom().uniform(0.005, 0.03))
                held = self._take(claim, free=False)
        except BaseException:
            self._unreleased.add(claim)  # the request may have arrived all the same
            raise
        if not held:
            yield False
            return
        self._held[claim.name] = claim
        try:
            yield True
        finally:
            del self._held[claim.name]
            self._unreleased.add(claim)
            if release_later:
                self._work.set()
            else:
                self._release(claim)

    def _take(self, claim: _Claim, *, free: bool) -> bool:
        """Try once to take the lease. `free` is a guess that nobody holds it, which saves a request."""
        lease = None if free else self._read(claim.id)
        if lease is None:
            claim.made_at = time.monotonic()
            lease = self._elect(claim, claim.id)
        if lease and lease.keys["holder"] == claim.holder:
            return True
        return lease is not None and lease.keys["until"] < time.time() and self._take_over(claim, lease)

    def _take_over(self, claim: _Claim, lease: Row) -> bool:
        """Take over an expired lease. Return True if this worker won."""
        started, heir = time.monotonic(), self._elect(claim, f"lease:after:{lease.keys['holder']}")
        while heir and heir.keys["until"] < time.time() and heir.keys["holder"] != claim.holder:
            heir = self._elect(claim, f"lease:after:{heir.keys['holder']}")
        if not heir or heir.keys["holder"] != claim.holder:
            return False
        # It may have been released, and taken afresh, since it was read.
        standing = self._read(claim.id)
        if not standing or standing.keys["holder"] != lease.keys["holder"]:
            claim.holder = uuid.uuid4().hex
            return False
        claim.made_at = started
        self._table.upsert([claim.row(claim.id)])
        return True

    def _renew(self, claim: _Claim) -> bool:
        with claim.lock:
            started = time.monotonic()
            if claim.age <= _TRUSTED:
                self._table.update([Row(claim.id, {"until": time.time() + LIFETIME})])
                claim.made_at = started
                return True
            lease, heir = self._read(claim.id), _Claim(claim.name)
            if not lease or lease.keys["holder"] != claim.holder or not self._take_over(heir, lease):
                return False
            claim.holder, claim.made_at = heir.holder, heir.made_at
            return True

    def _release(self, claim: _Claim) -> None:
        """Delete a claim's row. An old one is left to expire: deleting it could race with its successor."""
        with claim.lock, suppress(StoreError):  # if the server is away, `_keep` tries again
            if claim in self._unreleased and claim.age <= _TRUSTED:
                self._table.delete([claim.id], matching(holder=claim.holder))
            self._unreleased.discard(claim)

    def _keep(self) -> None:
        """Renew the leases that are held, and release those that were given up."""
        while not self._connection.closed.is_set():
            self._work.wait(LIFETIME / 40)
            self._work.clear()
            self.release_pending()
            for claim in list(self._held.values()):
                if claim.age > _TRUSTED / 3:
                    with suppress(StoreError):
                        self._renew(claim)

    def _elect(self, claim: _Claim, row_id: str) -> Row | None:
        self._table.add([claim.row(row_id)])
        return self._read(row_id)

    def _read(self, row_id: str) -> Row | None:
        return next(self._table.get([row_id]), None)
