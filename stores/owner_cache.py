"""One owner's records in memory: the search index, and the records that were read last."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from cachetools import LRUCache

from langgraph_souvenir.core.records import Owner, Record, in_order
from langgraph_souvenir.stores.caches import sized_cache
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.heads import Head
from langgraph_souvenir.stores.chroma.rows import Tier
from langgraph_souvenir.stores.chroma.table import Row, Table
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.index.index import Index

logger = logging.getLogger("langgraph_souvenir")
RECORD_CACHE_BYTES = 16 * 2**20
_FEW_COLD = 5_000  # up to here the ids of an owner's cold records are kept, which spares each write a request


class OwnerCache:
    """Holds the index of an owner's hot records, and fetches records from Chroma as they are asked for.

    It is not thread-safe: hold the lock of its `Replica`.

    Args:
        budget: The bytes for records and for the indexes of opened summaries.
    """

    def __init__(
        self, owner: Owner, table: Table, capacity: int = 8, budget: int = RECORD_CACHE_BYTES
    ) -> None:
        self.owner = owner
        self.index = Index(table.dimensions, capacity=capacity)
        self.head = Head()
        self.erased: set[str] = set()
        self.met_void_rows = False  # whether Chroma has given a row that should be gone
        self.changes = 0  # grows with every write and erasure
        self.touched: set[str] | None = None  # set by a watcher, to collect the ids that change
        self._table = table
        self._records: LRUCache[str, Record] = sized_cache(budget // 2, _record_bytes)
        self._chains: LRUCache[str, Index] = sized_cache(budget // 2, lambda index: index.nbytes)
        self._cold: set[str] | None = None  # their ids, once listed; more than `_FEW_COLD` means some of them

    @property
    def nbytes(self) -> int:
        ids = len(self.erased) + len(self._cold or ()) + len(self.touched or ())
        return self.index.nbytes + int(self._records.currsize + self._chains.currsize) + 120 * ids

    def get(self, ids: Iterable[str]) -> dict[str, Record]:
        """Return the records among these ids that exist and are this owner's, in the order asked."""
        wanted = [record_id for record_id in ids if record_id not in self.erased]
        found = {record_id: self._records[record_id] for record_id in wanted if record_id in self._records}
        if len(found) == len(wanted):
            return found
        fetched = {record.id: record for record in self.own(self._table.get(set(wanted) - found.keys()))}
        self._records.update(fetched)
        found |= fetched
        return {record_id: found[record_id] for record_id in wanted if record_id in found}

    def vectors(self, ids: Iterable[str]) -> dict[str, Vector]:
        return {row.id: row.vector for row in self._table.rounded(ids) if row.vector is not None}

    def all(self, *tiers: Tier) -> list[Record]:
        """Read every record of these tiers (both by default) from Chroma, oldest first."""
        return in_order(self.own(self._table.scan(rows.in_tiers(self.owner, *(tiers or ("hot", "cold"))))))

    def group(self, group: rows.Group) -> list[Record]:
        """Read the records of a group from Chroma, oldest first."""
        return in_order(self.own(self._table.scan(rows.in_group(self.owner, group))))

    def known(self, ids: Sequence[str]) -> set[str]:
        """Return those of the ids that are stored, or were and have been erased."""
        known = {record_id for record_id in ids if record_id in self.index.rows or record_id in self.erased}
        unknown = [record_id for record_id in ids if record_id not in known]
        if unknown and self._table.connection.shared and len(cold := self._cold_ids()) <= _FEW_COLD:
            unknown = [record_id for record_id in unknown if record_id in cold]
        return known | self._table.existing(unknown)

    def chains(self, summary_ids: Sequence[str]) -> list[Index]:
        """Return an index of each summary's sources."""
        indexes = {i: self._chains[i] for i in summary_ids if i in self._chains}
        closed = self.get(i for i in summary_ids if i not in indexes).values()
        found = {row.id: row for row in self._table.rounded(s for summary in closed for s in summary.sources)}
        for summary in closed:
            sources = [found[source] for source in summary.sources if source in found]
            indexes[summary.id] = self._chains[summary.id] = self.index_of(sources)
        return [indexes.get(summary_id) or self.index_of([]) for summary_id in summary_ids]

    def descend(self, choose: Callable[[list[Index]], Sequence[str]]) -> Iterator[Index]:
        """Walk down the summary tree: yield the hot index, then the sources of summaries, level by level.

        `choose` is given the indexes of one level, and names the summaries in them to open next.
        """
        indexes = [self.index]
        while indexes:
            yield from indexes
            above = [index for index in indexes if index.top_level]
            indexes = self.chains(choose(above)) if above else []

    def index_of(self, stored: Sequence[Row]) -> Index:
        """Build a small index beside the hot one."""
        index = Index(self._table.dimensions, capacity=len(stored), like=self.index)
        self.fill(index, stored)
        index.link_turns()
        return index

    def fill(self, index: Index, stored: Sequence[Row]) -> None:
        vectors = {row.id: row.vector for row in stored}
        for record in self.own(stored):  # a cached one may be newer: its transaction has not committed yet
            index.put(self._records.setdefault(record.id, record), vectors[record.id])

    def restore(self, committed: Iterable[Record]) -> None:
        """Cache these records again. Their old rows may have been read while they were not committed."""
        for record in committed:
            self._records[record.id] = record
            self._chains.pop(record.parent or "", None)

    def apply(self, record: Record, vector: Vector | None) -> None:
        """Reflect a written record in the index and the caches."""
        self._note_change([record.id])
        self._records[record.id] = record
        self._chains.pop(record.parent or "", None)
        self._chains.pop(record.id, None)
        if rows.tier_of(record) == "cold":
            if self._cold is not None and len(self._cold) <= _FEW_COLD:
                self._cold.add(record.id)
            return self.index.remove([record.id])
        is_new = record.id not in self.index.rows
        self.index.put(record, vector)
        if is_new and record.kind == "episodic":
            self.index.link_turn(record)
        return None

    def drop(self, ids: Sequence[str]) -> None:
        """Reflect an erasure in the index and the caches."""
        self._note_change(ids)
        self.erased.update(ids)
        self.index.remove(ids)
        for record_id in ids:
            self._records.pop(record_id, None)
        self._chains.clear()

    def apply_uses(self, used: Iterable[Record]) -> None:
        """Copy the use counts of these records. Their other fields may have changed since they were read."""
        for new in used:
            if old := self._records.get(new.id):
                self._records[new.id] = replace(
                    old, uses=new.uses, last_used_at=new.last_used_at, used_with=new.used_with
                )

    def own(self, stored: Iterable[Row]) -> Iterator[Record]:
        """Yield the records in these rows that are this owner's, readable and not erased."""
        key = self.owner.key
        for row in stored:
            if not rows.is_record(row.id) or rows.owner_key(row) != key:
                continue
            if self.head.voids(row, self.erased):
                self.met_void_rows = True
            elif record := read_or_report(row):
                yield record

    def _cold_ids(self) -> set[str]:
        if self._cold is None:
            where = rows.in_tiers(self.owner, "cold")
            self._cold = set(self._table.ids(where, enough=_FEW_COLD + 1) if self.head.version else ())
        return self._cold

    def _note_change(self, ids: Iterable[str]) -> None:
        self.changes += 1
        if self.touched is not None:
            self.touched.update(ids)


def read_or_report(row: Row) -> Record | None:
    """Return the record in a row. Log a corrupt row and return None, so that it costs no other."""
    if (record := rows.readable(row)) is None:
        _report_once(row.id)
    return record


@lru_cache(maxsize=1_000)
def _report_once(record_id: str) -> None:
    logger.warning("The record %s is unreadable, and was skipped. See `souvenir doctor`.", record_id)


def _record_bytes(record: Record) -> int:
    parts = len(record.links) + len(record.trace) + len(record.key_terms) + len(record.metadata)
    return 1_000 + sys.getsizeof(record.text) + 150 * parts
