"""A Chroma collection as a table of rows, read and written within Chroma's limits."""

import json
import math
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma.connection import Connection
from langgraph_souvenir.stores.chroma.internals import Scope
from langgraph_souvenir.stores.embedding.embedder import Vector, unit

Where = Mapping[str, Any]
_VALUE_BYTES = 8_000  # Chroma Cloud allows 8,182 bytes a value
_MAX_PARTS = 24  # and 32 keys a row
_ID_PAGE = 30_000  # an embedded `get` fails at 32,766 ids
_FEW_IDS = 800
_ERASE_BATCH = 100  # in a folder, where other callers wait for each
_OVERLAP = 10


@dataclass(frozen=True, slots=True)
class Row:
    """Scalar keys to filter on, and a JSON body spread over keys of its own (see `packed`)."""

    id: str
    keys: Mapping[str, Any]
    vector: Vector | None = None

    @property
    def body(self) -> Any:
        return json.loads("".join(self.keys[f"body{n}"] for n in range(self.keys["parts"])))

    def with_kept_vector(self) -> "Row":
        """Return the row with the rounded copy of its vector that it keeps in its keys."""
        if not (kept := self.keys.get("vector")):
            return self
        vector = np.frombuffer(b64decode(kept), np.int8).astype(np.float32)
        return Row(self.id, self.keys, vector / (np.sqrt(vector @ vector) or np.float32(1)))


def packed(body: Any) -> dict[str, Any]:
    """Spread a JSON value over keys. Unlike a document, they reach no full-text index and may hold NUL."""
    text = json.dumps(body, separators=(",", ":"))
    if len(text) > _VALUE_BYTES * _MAX_PARTS:
        raise ValueError(f"A record of {len(text):,} bytes; the limit is {_VALUE_BYTES * _MAX_PARTS:,}.")
    parts = [text[start : start + _VALUE_BYTES] for start in range(0, len(text), _VALUE_BYTES)]
    return {"parts": len(parts), **{f"body{n}": part for n, part in enumerate(parts)}}


def matching(**keys: Any) -> Where:
    """Return a filter on all of these keys. A list stands for any of its values."""
    clauses = [{key: {"$in": value} if isinstance(value, list) else value} for key, value in keys.items()]
    return clauses[0] if len(clauses) == 1 else {"$and": clauses}


class Table:
    def __init__(
        self, connection: Connection, name: str, dimensions: int, scope: Scope | None = None
    ) -> None:
        self.connection = connection
        self.collection = connection.collection(name, dimensions, scope)
        self.dimensions = dimensions

    def get(self, ids: Iterable[str], *, vectors: bool = False) -> Iterator[Row]:
        """Yield the rows that exist among these, in no set order."""
        include = ["metadatas", "embeddings"] if vectors else ["metadatas"]
        for batch in batches(list(dict.fromkeys(ids)), self.connection.batch_size):
            found = self.connection.call(self.collection.get, ids=list(batch), include=include)
            yield from _rows(found["ids"], found["metadatas"], found["embeddings"] if vectors else None)

    def rounded(self, ids: Iterable[str]) -> Iterator[Row]:
        """Get rows with the rounded vector that each keeps. That is quicker than Chroma's, and within 1%."""
        return (row.with_kept_vector() for row in self.get(ids))

    def existing(self, ids: Iterable[str]) -> set[str]:
        return {
            found
            for batch in batches(list(dict.fromkeys(ids)), self.connection.batch_size)
            for found in self.connection.call(self.collection.get, ids=list(batch), include=[])["ids"]
        }

    def ids(self, where: Where | None = None, *, enough: float = math.inf) -> list[str]:
        """List the ids that match, missing none while others write. Stop early once there are `enough`."""
        size = self.connection.batch_size if self.connection.shared else int(min(_ID_PAGE, enough))
        may_grow = self.connection.shared and not self.connection.has_quotas
        ids: dict[str, None] = {}
        offset = 0
        while True:
            page = None
            # A small page costs a server as much as a large one, so a long listing asks for more.
            if may_grow and len(ids) > _FEW_IDS:
                may_grow = False
                with suppress(StoreError):  # then it has a quota
                    page = self._page(where, offset, int(min(_ID_PAGE, max(enough, size))))
                    size = max(size, len(page))
            if page is None:
                page = self._page(where, offset, size)
            # Pages overlap. One that starts with a new id has slid past others, as earlier rows went.
            if offset and not (page and page[0] in ids):
                offset = max(0, offset - size // 2)
                continue
            ids |= dict.fromkeys(page)
            if len(page) < size or len(ids) >= enough:
                return list(ids)
            offset += size - _OVERLAP

    def scan(self, where: Where | None = None, *, vectors: bool = False) -> Iterator[Row]:
        return self.get(self.ids(where), vectors=vectors)

    def unembedded(self) -> Iterator[Row]:
        """Yield the rows whose vector is all zeros, which stands for one that is still to come."""
        return self.scan(matching(vector=_kept(np.zeros(self.dimensions, np.float32))))

    def nearest(self, vector: Vector, where: Where | None, count: int) -> Iterator[Row]:
        """Yield the `count` rows nearest to a vector, or as many as the server's quota allows."""
        connection = self.connection
        query = partial(connection.call, self.collection.query, query_embeddings=[vector], where=where)
        include, most = ["metadatas", "embeddings"], connection.batch_size
        try:
            found = query(n_results=min(count, most) if connection.has_quotas else count, include=include)
        except StoreError:
            if count <= most or connection.has_quotas or not connection.shared:
                raise
            found = query(n_results=most, include=include)
            connection.has_quotas = True
        return _rows(found["ids"][0], found["metadatas"][0], found["embeddings"][0])

    def upsert(self, rows: Sequence[Row]) -> None:
        """Write rows, atomically up to the batch size. Keys that a row leaves out keep their value."""
        self._write(self.collection.upsert, rows)

    def add(self, rows: Sequence[Row]) -> None:
        """Write the rows that do not exist yet. The others stay as they are."""
        self._write(self.collection.add, rows)

    def update(self, rows: Sequence[Row]) -> None:
        """Change keys, and leave vectors alone. It never brings a deleted row back."""
        for batch in batches(rows, self.connection.batch_size):
            self.connection.call(
                self.collection.update, ids=[row.id for row in batch], metadatas=[row.keys for row in batch]
            )

    def update_vectors(self, rows: Sequence[Row]) -> None:
        """Write rows that exist. Unlike `upsert`, it never brings a deleted row back."""
        self._write(self.collection.update, rows)

    def reindex(self, rows: Sequence[Row]) -> None:
        """Write the vectors of stored rows, and leave their keys alone."""
        for batch in batches(rows, self.connection.batch_size):
            ids = [row.id for row in batch]
            self.connection.call(self.collection.upsert, ids=ids, embeddings=self._vectors(batch))

    def delete(self, ids: Sequence[str], where: Where | None = None) -> None:
        for batch in batches(ids, self.connection.batch_size):
            self.connection.call(self.collection.delete, ids=list(batch), where=where)

    def erase(self, ids: Sequence[str]) -> None:
        """Delete for good. A deleted vector stays in the index file, so it is overwritten, now or later."""
        if ids:
            self.connection.note_erasure()
        for batch in batches(ids, self.connection.batch_size if self.connection.shared else _ERASE_BATCH):
            if self.dimensions > 1 and not self.connection.scrubs_vectors:
                blanks = [self._filler(row_id) for row_id in batch]
                self.connection.call(self.collection.update, ids=list(batch), embeddings=blanks)
            self.delete(batch)

    def _page(self, where: Where | None, offset: int, size: int) -> list[str]:
        found = self.connection.call(self.collection.get, where=where, limit=size, offset=offset, include=[])
        return found["ids"]  # type: ignore[no-any-return]

    def _write(self, operation: Any, rows: Sequence[Row]) -> None:
        for batch in batches(rows, self.connection.batch_size):
            self.connection.call(
                operation,
                ids=[row.id for row in batch],
                metadatas=[{**row.keys, "vector": _kept(row.vector)} for row in batch],
                embeddings=self._vectors(batch),
            )

    def _vectors(self, rows: Sequence[Row]) -> list[Vector]:
        return [self._filler(r.id) if r.vector is None or not r.vector.any() else r.vector for r in rows]

    def _filler(self, row_id: str) -> Vector:
        """Return a random vector for a row that has none. Equal ones would ruin Chroma's graph."""
        random = np.random.default_rng(zlib.crc32(row_id.encode()))
        return unit(random.standard_normal(self.dimensions, dtype=np.float32))


def _kept(vector: Vector | None) -> str:
    if vector is None:
        return ""
    scale = float(np.abs(vector).max()) / 127 or 1.0
    return b64encode(np.rint(vector / scale).astype(np.int8).tobytes()).decode()


def _rows(ids: list[str], keys: list[Any], vectors: Any) -> Iterator[Row]:
    matrix = None if vectors is None else np.asarray(vectors, dtype=np.float32)
    return (Row(ids[n], keys[n], None if matrix is None else matrix[n]) for n in range(len(ids)))
