"""Use counts and tallies, written behind so that recall never waits for the disk."""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.database import Database
from langgraph_souvenir.stores.replica import Replica

_COMPANIONS = 3  # only the best hits of a recall count as used together
_MOST_COMPANIONS = 24


@dataclass(slots=True)
class _Uses:
    owner: Owner
    last: datetime
    count: int
    companions: list[str]

    def added_to(self, record: Record) -> Record:
        used_with = (*record.used_with, *self.companions)[-_MOST_COMPANIONS:]
        return replace(record, uses=record.uses + self.count, last_used_at=self.last, used_with=used_with)


class UsageCounter:
    """Counts in memory, and writes on `flush`. A crash loses the last few seconds of counts."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._unwritten: dict[str, _Uses] = {}
        self._tallies: Counter[str] = Counter()
        self._totals: Counter[str] = Counter()

    def note(self, records: Sequence[Record], now: datetime) -> None:
        """Note that these records were recalled together, best first."""
        best = records[:_COMPANIONS]
        with self._lock:
            for record in records:
                if uses := self._unwritten.get(record.id):
                    uses.count, uses.last = uses.count + 1, now
                else:
                    self._unwritten[record.id] = _Uses(record.owner, now, 1, [])
            for record in best:
                companions = self._unwritten[record.id].companions
                companions += [r.id for r in best if r is not record and r.space == record.space]
                del companions[:-_MOST_COMPANIONS]

    def count(self, record: Record) -> int:
        """Return how often the record has been used, written or not."""
        uses = self._unwritten.get(record.id)
        return record.uses + (uses.count if uses else 0)

    def current(self, record: Record) -> Record:
        """Return the record with the uses that are not written yet."""
        uses = self._unwritten.get(record.id)
        return uses.added_to(record) if uses else record

    def tally(self, name: str, amount: int = 1) -> None:
        """Add to a count for the whole store, such as "redacted:OPENAI_KEY"."""
        with self._lock:
            self._tallies[name] += amount

    def tally_totals(self, totals: dict[str, int]) -> None:
        """Tally what each of this process's running totals has grown by."""
        with self._lock:
            self._tallies += Counter(totals) - self._totals
            self._totals |= Counter(totals)

    def tallies(self) -> dict[str, int]:
        with self._lock:
            unwritten = self._tallies.copy()
        return dict(Counter(self._database.metadata.get("tallies")) + unwritten)

    def flush(self, *, wait: bool = True) -> None:
        """Write the counts. Without `wait`, those of an owner who is being written stay for later."""
        by_owner = defaultdict(list)
        for record_id, uses in self._unwritten.copy().items():
            by_owner[uses.owner].append(record_id)
        for owner, ids in by_owner.items():
            replica = self._database.replica(owner)
            if (wait or not replica.warming) and replica.write_lock.acquire(blocking=wait):
                try:
                    self._flush_uses(replica, ids)
                finally:
                    replica.write_lock.release()
        if self._tallies:
            with self._database.leases.hold("tallies"):
                added = self._tallies.copy()
                self._database.metadata.put(
                    "tallies", Counter(self._database.metadata.get("tallies")) + added
                )
                with self._lock:
                    self._tallies -= added

    def _flush_uses(self, replica: Replica, ids: list[str]) -> None:
        if self._unwritten.keys().isdisjoint(ids):  # another thread has written them
            return
        # Read again, since other workers count too. If the store is away, the counts wait.
        stored = list(filter(None, map(rows.readable, self._database.table.get(ids))))
        with replica.lock, self._lock:
            unwritten = {i: self._unwritten.pop(i) for i in ids if i in self._unwritten}
            used = [unwritten[r.id].added_to(r) for r in stored if r.id in unwritten]
            replica.cache.apply_uses(used)
        self._database.table.update([rows.usage_row(record) for record in used])
