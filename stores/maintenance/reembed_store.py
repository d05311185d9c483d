"""Copies a store's rows into new collections with another embedder's vectors, then switches to those."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace

from langchain_core.embeddings import Embeddings

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.erased import finish_erasures
from langgraph_souvenir.stores.chroma.heads import HEADS
from langgraph_souvenir.stores.chroma.leases import Leases
from langgraph_souvenir.stores.chroma.location import Access, Location
from langgraph_souvenir.stores.chroma.manifest import ITEMS, RECORDS, REEMBEDDING, Manifest, drop_copies
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.migrations import migrated
from langgraph_souvenir.stores.chroma.table import Row, Table
from langgraph_souvenir.stores.chroma_store import layout
from langgraph_souvenir.stores.embedding.embedder import Embedder, Vector, centroid
from langgraph_souvenir.stores.maintenance.opening import opened

_BATCH = 100
_PASSES = 3


def reembed(
    location: Location,
    embeddings: Embeddings | str | None,
    *,
    progress: Callable[[int, int], None] | None = None,
    access: Access | None = None,
) -> int:
    """Convert a store to another embedder.

    The store keeps its old embedder until this has finished. After an interruption, a second call
    continues where the first stopped.

    Args:
        location: The store's folder, URL or Chroma client.
        embeddings: The new embedder, as `Memory` takes it. None is the default one.
        progress: Called with the number of rows done and the total.
        access: How to reach a server.

    Returns:
        The number of rows written, which is 0 if the store has this embedder already.

    Raises:
        StoreError: The store is missing or locked, or workers keep writing to it.

    Example:
        reembed("./memory", "multilingual")
    """
    embedder = Embedder(embeddings)
    with opened(location, access) as (metadata, old), Leases(metadata).hold(REEMBEDDING):
        old = migrated(metadata, Manifest.read(metadata) or old)
        written = 0
        if not embedder.matches(old.embedder):
            new = _planned(metadata, old, embedder)
            written = _copy(metadata, old, new, embedder, progress)
            new.write(metadata)
        drop_copies(metadata)
        return written


def _planned(metadata: MetadataStore, old: Manifest, embedder: Embedder) -> Manifest:
    """Return the manifest that the store will have. An interrupted run's is reused if it still fits."""
    begun = metadata.get(REEMBEDDING)
    new = begun and Manifest.of(begun, metadata.table.connection.name)
    if not new or not embedder.matches(new.embedder):
        new = replace(old, embedder=embedder.profile(), collection=f"{RECORDS}-{secrets.token_hex(4)}")
        metadata.put(REEMBEDDING, asdict(new))
    drop_copies(metadata, but=new)
    return new


def _copy(
    metadata: MetadataStore,
    old: Manifest,
    new: Manifest,
    embedder: Embedder,
    progress: Callable[[int, int], None] | None,
) -> int:
    """Copy every row with a new vector. On a server, repeat until a pass finds nothing changed."""
    connection = metadata.table.connection

    def table(manifest: Manifest, kind: str) -> Table:
        return Table(connection, manifest.named(kind), manifest.embedder.dimensions)

    kinds = [RECORDS, ITEMS] if old.named(ITEMS) in connection.collections() else [RECORDS]
    copies = [_Copy(table(old, kind), table(new, kind), embedder) for kind in kinds]
    finish_erasures(copies[0].source)
    total, written = sum(len(copy.source.ids()) for copy in copies), 0
    for _ in range(_PASSES):
        before, done, state = written, 0, _state(copies)
        for seen, changed in (step for copy in copies for step in copy.steps()):
            done, written = done + seen, written + changed
            if progress and not before:
                progress(min(done, total), total)
        if not connection.shared or (written == before and state == _state(copies)):
            return written
    raise StoreError("Workers are still writing to this store. Stop them, and run this again to finish.")


def _state(copies: Sequence["_Copy"]) -> object:
    """Return a value that any write or erasure changes, to detect those that a pass has missed."""
    records, *items = (copy.source for copy in copies)
    return {row.id: row.keys for row in records.scan(HEADS)}, [set(table.ids()) for table in items]


class _Copy:
    """Copies one collection."""

    def __init__(self, source: Table, target: Table, embedder: Embedder) -> None:
        self.source = source
        self._target = target
        self._embedder = embedder

    def steps(self) -> Iterator[tuple[int, int]]:
        """Bring the target up to date. Yield, for each batch, the number of rows done and written."""
        ids = self.source.ids()
        self._target.erase(sorted(set(self._target.ids()) - set(ids)))
        summaries: dict[int, list[str]] = {}
        for batch in batches(ids, _BATCH):
            copied = {row.id: {**row.keys, "vector": ""} for row in self._target.get(batch)}
            stale, waiting = [], 0
            for row in self.source.get(batch):
                if copied.get(row.id) == {**row.keys, "vector": ""}:
                    continue
                if (record := _record(row)) and record.level:
                    summaries.setdefault(record.level, []).append(row.id)
                    waiting += 1
                else:
                    stale.append(row)
            self._write(stale)
            yield len(batch) - waiting, len(stale)
        for level in sorted(summaries):  # each needs the new vectors of the level beneath
            for batch in batches(summaries[level], _BATCH):
                self._write(list(self.source.get(batch)))
                yield len(batch), len(batch)

    def _write(self, stale: Sequence[Row]) -> None:
        centroids = {row.id: vector for row in stale if (vector := self._centroid(row)) is not None}
        texts = {row.id: text for row in stale if row.id not in centroids and (text := _text(row))}
        embedded = self._embedder.by_text(list(texts.values()))
        vectors = centroids | {row_id: embedded[text] for row_id, text in texts.items()}
        self._target.upsert([Row(row.id, row.keys, vectors.get(row.id)) for row in stale])

    def _centroid(self, row: Row) -> Vector | None:
        if not (record := _record(row)) or not record.level:
            return None
        return centroid(
            [row.vector for row in self._target.rounded(record.sources) if row.vector is not None]
        )


def _record(row: Row) -> Record | None:
    return rows.readable(row) if "shelf" in row.keys and rows.is_record(row.id) else None


def _text(row: Row) -> str | None:
    return record.text if (record := _record(row)) else layout.text_of(row)
