"""One owner's records in memory: the search index, and the records that were read last."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from cachetools import LRUCache

from langgraph_souvenir.core.records import Owner, Record, in_order
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.rows import Tier
from langgraph_souvenir.stores.chroma.table import Row, Table
from langgraph_souvenir.stores.embedding.embedder import Vector
from langgraph_souvenir.stores.index.index import Index

logger = logging.getLogger("langgraph_souvenir")
_CACHED_RECORDS, _BYTES_PER_RECORD = 4_000, 1_500
_CACHED_CHAINS, _BYTES_PER_CHAIN = 500, 10_000


class OwnerCache:
    """Holds the index of an owner's hot records, and fetches records from Chroma as they are asked for.

    It is not thread-safe: hold the lock of its `Replica`.
    """

    def __init__(self, owner: Owner, table: Table, capacity: int = 8) -> None:
        self.owner = owner
        self.index = Index(table.dimensions, capacity=capacity)
        self.erased: set[str] = set()
        self.changes = 0  # grows with every write and erasure
        self.touched: set[str] | None = None  # set by a watcher, to collect the ids that change
        self._table = table
        self._records: LRUCache[str, Record] = LRUCache(_CACHED_RECORDS)
        self._chains: LRUCache[str, Index] = LRUCache(_CACHED_CHAINS)

    @property
    def nbytes(self) -> int:
        caches = _BYTES_PER_RECORD * len(self._records) + _BYTES_PER_CHAIN * len(self._chains)
        return self.index.nbytes + caches + 100 * len(self.erased)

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

    def known(self, ids: Sequence[str]) -> set[str]:
        """Return those of the ids that are stored, or were and have been erased."""
        known = {record_id for record_id in ids if record_id in self.index.rows or record_id in self.erased}
        return known | self._table.existing(record_id for record_id in ids if record_id not in known)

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
        for record in self.own(stored):
            index.put(record, vectors[record.id])
            self._records[record.id] = record

    def apply(self, record: Record, vector: Vector | None) -> None:
        """Reflect a written record in the index and the caches."""
        self._note_change([record.id])
        self._records[record.id] = record
        self._chains.pop(record.parent or "", None)
        self._chains.pop(record.id, None)
        if rows.tier_of(record) == "cold":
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
        for row in stored:
            if rows.is_record(row) and rows.belongs_to(row, self.owner) and row.id not in self.erased:
                if record := rows.readable(row):
                    yield record
                else:  # one bad row must not cost the owner the rest
                    logger.warning(
                        "The record %s is unreadable, and was skipped. See `souvenir doctor`.", row.id
                    )

    def _note_change(self, ids: Iterable[str]) -> None:
        self.changes += 1
        if self.touched is not None:
            self.touched.update(ids)
