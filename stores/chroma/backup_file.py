"""A store's rows as one file of gzipped JSON lines: a manifest, then each row's `[collection, id, keys]`."""

import gzip
import json
import os
import zlib
from collections.abc import Iterator
from dataclasses import asdict, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.erased import Erased
from langgraph_souvenir.stores.chroma.manifest import ITEMS, RECORDS, REEMBEDDING, Manifest
from langgraph_souvenir.stores.chroma.metadata import METADATA, MetadataStore
from langgraph_souvenir.stores.chroma.migrations import migrated
from langgraph_souvenir.stores.chroma.table import Row, Table
from langgraph_souvenir.stores.chroma.temporary import scratch_folder

_PASSES = 5
_BATCH = 300
_MAX_KEYS = 32
_LONGEST_LINE = 2**20  # characters; over twice the largest row that can be stored
_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    StopIteration,
)


def dump(metadata: MetadataStore, manifest: Manifest, target: Path) -> int:
    """Write a backup, and return its number of rows. It appears whole or not at all, with mode 0600."""
    count = 0
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(target.parent) as scratch:
            partial = scratch / target.name
            partial.touch(0o600)
            with partial.open("wb") as file:
                with gzip.open(file, "wt", compresslevel=4) as lines:
                    print(json.dumps({"souvenir": asdict(manifest)}), file=lines)
                    for collection, row in _rows(metadata, manifest):
                        print(json.dumps([collection, row.id, row.keys], sort_keys=True), file=lines)
                        count += 1
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
    except OSError as error:
        raise StoreError(f"Cannot write the backup {target}: {error.strerror}.") from error
    return count


class BackupFile:
    """A backup that has been read to its end, so that a damaged one is refused before anything is written."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._erased = Erased()
        fingerprint = blake2b(digest_size=10)
        try:
            lines = self._lines()
            self._manifest = Manifest.of(next(lines)["souvenir"], str(path))
            for collection, row_id, keys in lines:
                if collection not in (METADATA, RECORDS, ITEMS) or not _are_keys(keys):
                    raise ValueError("Not a row.")
                fingerprint.update(row_id.encode())
                if collection == RECORDS:
                    rows.owner_key(row := Row(row_id, keys))
                    self._erased.note(row)
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise StoreError(f"Cannot read the backup {path}: {error.strerror}.") from None
        except _DAMAGE:
            raise StoreError(
                f"{path} is no backup, or is damaged or cut short. Nothing was changed."
            ) from None
        self._fingerprint = fingerprint.hexdigest()

    def load(self, metadata: MetadataStore) -> int:
        """Fill an empty store, or one in which loading this backup was interrupted."""
        connection, manifest = metadata.table.connection, self._manifest
        if (present := Manifest.read(metadata)) and present.restoring != self._fingerprint:
            raise StoreError(
                f"There is already a store at {connection.name}. Restore into a new folder or database. "
                "Nothing was changed."
            )
        replace(manifest, restoring=self._fingerprint).write(metadata)
        count = 0
        for collection, batch in self._batches():
            name, dimensions = manifest.named(collection), manifest.embedder.dimensions
            table = metadata.table if collection == METADATA else Table(connection, name, dimensions)
            table.upsert([row.with_kept_vector() for row in batch])
            count += len(batch)
        restored = migrated(metadata, replace(manifest, restoring=self._fingerprint), alone=True)
        replace(restored, restoring="").write(metadata)
        return count

    def _batches(self) -> Iterator[tuple[str, list[Row]]]:
        lines, batch, last = self._lines(), list[Row](), ""
        next(lines)
        for collection, row_id, keys in lines:
            if batch and (collection != last or len(batch) == _BATCH):
                yield last, batch
                batch = []
            last = collection
            if collection != RECORDS or not self._erased.covers(Row(row_id, keys)):
                batch.append(Row(row_id, keys))
        if batch:
            yield last, batch

    def _lines(self) -> Iterator[Any]:
        with gzip.open(self._path, "rt") as lines:
            while line := lines.readline(_LONGEST_LINE):
                yield json.loads(line)  # a longer one is cut, and so is no JSON


def _are_keys(keys: object) -> bool:
    if not isinstance(keys, dict) or not 0 < len(keys) <= _MAX_KEYS:
        return False
    return all(isinstance(value, str | int | float) for value in keys.values())


def _rows(metadata: MetadataStore, manifest: Manifest) -> Iterator[tuple[str, Row]]:
    """Yield every row with its collection, but for what is erased and what only a running store needs."""
    connection, dimensions = metadata.table.connection, manifest.embedder.dimensions
    present, erased = connection.collections(), Erased()
    if manifest.collection in present:
        yield from (
            (RECORDS, row) for row in _records(Table(connection, manifest.collection, dimensions), erased)
        )
    if manifest.named(ITEMS) in present:
        items = Table(connection, manifest.named(ITEMS), dimensions)
        yield from ((ITEMS, row) for ids in _listings(items) for row in items.get(ids))
    for note in metadata.table.scan():
        if note.keys["topic"] not in ("manifest", "lease", REEMBEDDING) and not erased.covers_note(note):
            yield METADATA, note


def _records(table: Table, erased: Erased) -> Iterator[Row]:
    """Yield the rows of the records' collection, and tell `erased` of its heads and tombstones."""
    heads, owners = [], {}
    for ids in _listings(table):
        for row in table.get(row_id for row_id in ids if not rows.is_record(row_id)):
            erased.note(row)
            if rows.is_head(row.id):
                heads.append(row)
            else:
                yield row
        for row in table.get(filter(rows.is_record, ids)):
            if not erased.covers(row):
                yield row
                if (key := rows.owner_key(row)) not in owners and (record := rows.readable(row)):
                    owners[key] = list(record.owner)
    for row in heads:
        head = erased.heads[key := rows.owner_key(row)]
        if head.is_late:  # it may hold the name of an owner who was erased
            head = erased.heads[key] = head.next(listed=key in owners)
            yield Row(row.id, {**row.keys, **head.row_named(key, owners.get(key)).keys})
        else:
            yield row


def _listings(table: Table) -> Iterator[list[str]]:
    """Yield the ids in a table. On a server, a row that was read late may name one that is newer still."""
    done: set[str] = set()
    for _ in range(_PASSES if table.connection.shared else 1):
        if not (new := [row_id for row_id in table.ids() if row_id not in done]):
            return
        yield new
        done.update(new)
