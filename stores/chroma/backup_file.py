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
from langgraph_souvenir.stores.chroma.manifest import ITEMS, RECORDS, REEMBEDDING, Manifest
from langgraph_souvenir.stores.chroma.metadata import METADATA, MetadataStore
from langgraph_souvenir.stores.chroma.table import Row, Table
from langgraph_souvenir.stores.chroma.temporary import scratch_folder

_PASSES = 5
_BATCH = 1_000


def dump(metadata: MetadataStore, manifest: Manifest, target: Path) -> int:
    """Returns the number of rows. The file appears whole or not at all, and only its owner can read it."""
    count = 0
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(target.parent) as scratch:
            draft = scratch / target.name
            draft.touch(0o600)
            with draft.open("wb") as file:
                with gzip.open(file, "wt", compresslevel=4) as lines:
                    print(json.dumps({"souvenir": asdict(manifest)}), file=lines)
                    for collection, row in _rows(metadata, manifest):
                        print(json.dumps([collection, row.id, row.keys], sort_keys=True), file=lines)
                        count += 1
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise StoreError(f"Cannot write the backup {target}: {error.strerror}.") from error
    return count


class BackupFile:
    """A backup that has been read to its end, so that a damaged one is refused before anything is written."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._erased: set[str] = set()
        fingerprint = blake2b(digest_size=10)
        try:
            lines = self._lines()
            self._manifest = Manifest.of(next(lines)["souvenir"], str(path))
            for collection, row_id, keys in lines:
                if collection not in (METADATA, RECORDS, ITEMS) or not isinstance(keys, dict):
                    raise ValueError("Not a row.")
                fingerprint.update(row_id.encode())
                if collection == RECORDS and rows.is_tombstone(row_id):
                    self._erased.update(Row(row_id, keys).body)
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise StoreError(f"Cannot read the backup {path}: {error.strerror}.") from None
        except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, StopIteration):
            raise StoreError(
                f"{path} is no backup, or is damaged or cut short. Nothing was changed."
            ) from None
        self._fingerprint = fingerprint.hexdigest()

    def load(self, metadata: MetadataStore) -> int:
        """Fills an empty store, or one in which loading this backup was interrupted."""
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
        manifest.write(metadata)
        return count

    def _batches(self) -> Iterator[tuple[str, list[Row]]]:
        lines, batch, last = self._lines(), list[Row](), ""
        next(lines)
        for collection, row_id, keys in lines:
            if batch and (collection != last or len(batch) == _BATCH):
                yield last, batch
                batch = []
            last = collection
            if collection != RECORDS or row_id not in self._erased:
                batch.append(Row(row_id, keys))
        if batch:
            yield last, batch

    def _lines(self) -> Iterator[Any]:
        with gzip.open(self._path, "rt") as lines:
            yield from map(json.loads, lines)


def _rows(metadata: MetadataStore, manifest: Manifest) -> Iterator[tuple[str, Row]]:
    connection = metadata.table.connection
    present = connection.collections()
    for collection in (RECORDS, ITEMS):
        if (name := manifest.named(collection)) in present:
            table = Table(connection, name, manifest.embedder.dimensions)
            done = {erased for tombstone in table.scan(rows.ERASING) for erased in tombstone.body}
            # On a server, a row that was read late may name one that was written after the listing.
            for _ in range(_PASSES if connection.shared else 1):
                if not (new := [row_id for row_id in table.ids() if row_id not in done]):
                    break
                yield from ((collection, row) for row in table.get(new))
                done.update(new)
    passing = ("manifest", "lease", REEMBEDDING)
    yield from ((METADATA, row) for row in metadata.table.scan() if row.keys["topic"] not in passing)
