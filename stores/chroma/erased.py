"""Removes the rows that should be gone: those of an erasure that was cut short, and late writes.

A late write is one that timed out, or whose worker was paused, and that reached a server after an erasure.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import nullcontext

from langgraph_souvenir.core.pacing import long_job
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.heads import HEADS, Head
from langgraph_souvenir.stores.chroma.leases import Leases, write_lease
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.table import Row, Table, matching


class Erased:
    """What the heads and tombstones among some rows say is erased."""

    def __init__(self, stored: Iterable[Row] = ()) -> None:
        self.heads: dict[str, Head] = defaultdict(Head)  # by the owner's key
        self._ids: dict[str, set[str]] = defaultdict(set)
        for row in stored:
            self.note(row)

    @classmethod
    def among(cls, table: Table, ids: Iterable[str]) -> "Erased":
        return cls(table.get(row_id for row_id in ids if not rows.is_record(row_id)))

    def note(self, row: Row) -> None:
        if rows.is_head(row.id):
            self.heads[rows.owner_key(row)] = Head.of(row)
        elif rows.is_tombstone(row.id):
            self._ids[rows.owner_key(row)].update(row.body)

    def covers(self, row: Row) -> bool:
        """Tell whether this is a record's row, and should be gone."""
        if not rows.is_record(row.id):
            return False
        key = rows.owner_key(row)
        return self.heads[key].voids(row, self._ids[key])

    def covers_note(self, note: Row) -> bool:
        """Tell whether a row of the metadata store was written for an owner who has been erased since."""
        head = self.heads.get(note.keys.get("owner", ""))
        if head is None or head.listed or not head.erased_through:
            return False
        return bool(note.keys.get("at", 0) < head.erased_at)


def finish_erasures(table: Table, tombstones: Sequence[Row] | None = None) -> None:
    """Remove the rows that these tombstones name. By default, those of every erasure that was cut short."""
    tombstones = list(table.scan(rows.ERASING)) if tombstones is None else tombstones
    ids = [erased for tombstone in tombstones for erased in tombstone.body]
    with long_job() if len(ids) > table.connection.batch_size else nullcontext():
        table.erase(ids)
    table.update([Row(tombstone.id, {"queue": ""}) for tombstone in tombstones])


def remove_late_writes(table: Table, metadata: MetadataStore, owner_key: str) -> None:
    """Remove an owner's rows and notes that should be gone, and mend their head. Hold their write lease."""
    ids = table.ids(rows.of_owner(owner_key))
    head_row = next(table.get([Head.id_of(owner_key)]), None)
    erased = Erased.among(table, ids)
    head = erased.heads[owner_key] = Head.of(head_row) if head_row else Head()
    records = list(filter(rows.is_record, ids))
    late = [row.id for row in table.get(records) if erased.covers(row)]
    table.erase(late)
    kept = set(records).difference(late)
    # A late head may have brought an erased name back, or hidden an owner who has returned.
    if head_row and (head.is_late or (kept and not head.listed)):
        head = erased.heads[owner_key] = head.next(listed=bool(kept))
        owner = next((r.owner for row in table.get(list(kept)[:10]) if (r := rows.readable(row))), None)
        table.connection.note_erasure()
        table.upsert([head.row_named(owner_key, owner and list(owner))])
    if head.erased_through and not head.listed:
        notes = metadata.table.scan(matching(owner=owner_key))
        metadata.table.erase([note.id for note in notes if erased.covers_note(note)])


def remove_late_writes_since(table: Table, metadata: MetadataStore, leases: Leases, since: float) -> None:
    """Do the same for each owner who has had an erasure on a server since a timestamp."""
    for row in list(table.scan({"$and": [HEADS, {"erased_at": {"$gte": since}}]})):
        with leases.hold(write_lease(key := rows.owner_key(row))):
            remove_late_writes(table, metadata, key)
