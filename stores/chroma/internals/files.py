"""Checks and scrubs the files of a folder that this process has locked."""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma.internals import index_files, sql
from langgraph_souvenir.stores.chroma.internals.index_files import DamagedIndexError

PREFIX = "souvenir-"  # of our collections; a caller's own are left alone
RESTORE = "Restore a backup into a new folder with `souvenir restore`"
Scope = tuple[str, str]  # a tenant and a database; a folder may hold a store in each
_INDEX_FOLDER = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_UPDATE, _DELETE = 1, 3  # operations in Chroma's log
_TOLERATED_DELETIONS = 2_000
_INDEXES = f"""
    SELECT c.name, c.dimension, c.id, v.id, m.id, d.tenant_id, d.name FROM collections c
    JOIN databases d ON d.id = c.database_id
    JOIN segments v ON v.collection = c.id AND v.scope = 'VECTOR'
    JOIN segments m ON m.collection = c.id AND m.scope = 'METADATA'
    WHERE c.name LIKE '{PREFIX}%' AND c.dimension IS NOT NULL"""
_MANIFEST = """
    SELECT string_value FROM embedding_metadata WHERE key LIKE 'body%'
    AND id = (SELECT min(id) FROM embedding_metadata WHERE key = 'topic' AND string_value = 'manifest')
    ORDER BY length(key), key"""


@dataclass(frozen=True, slots=True)
class Unfit:
    """A vector index to build again."""

    collection: str
    scope: Scope
    dimensions: int
    folder: Path
    fault: str | None  # None if it is sound, and only slow with deleted vectors


class Files:
    """With `in_use`, a caller's own Chroma client has the folder open."""

    def __init__(self, path: Path, *, in_use: bool = False) -> None:
        self._path = path
        self._in_use = in_use
        self.scopes: set[Scope] = set()  # as of the last check
        self._segments: dict[str, str] = {}

    def unfit_indexes(self) -> list[Unfit]:
        found = []
        for name, dimensions, collection, vectors, keys, tenant, database in self._indexes():
            self.scopes.add(scope := (tenant, database))
            self._segments[collection] = vectors
            try:
                indexed, deleted = index_files.check(self._path / vectors, dimensions)
                self._check_complete(indexed, collection, vectors, keys)
            except DamagedIndexError as fault:
                found.append(Unfit(name, scope, dimensions, self._path / vectors, str(fault)))
            else:
                if deleted > max(len(indexed), _TOLERATED_DELETIONS) and not self._in_use:
                    found.append(Unfit(name, scope, dimensions, self._path / vectors, None))
        return found

    def stored_format(self) -> int:
        """Read without Chroma, which cannot answer while the metadata store's index is damaged."""
        parts = self._query(_MANIFEST)
        return int(json.JSONDecoder().raw_decode("".join(p for (p,) in parts))[0]["format"]) if parts else 0

    def database_fault(self) -> str | None:
        [[verdict]] = self._query("PRAGMA quick_check(1)")
        return None if verdict == "ok" else " ".join(verdict.split())

    def blank_unused(self, collection_id: str, dimensions: int) -> None:
        """Called while Chroma is open, and nothing writes to this collection yet."""
        if (segment := self._segments.get(collection_id)) is None:
            query = (
                f"SELECT id FROM segments WHERE scope = 'VECTOR' AND collection = {_quoted(collection_id)}"
            )
            [[[segment]]] = sql.run(self._path, query, apart=True)
        with suppress(DamagedIndexError, FileNotFoundError):  # then there is nothing in it
            index_files.blank_unused(self._path / segment, dimensions)

    def scrub(self) -> None:
        """Removes every trace of deleted rows. Chroma must have flushed its log first."""
        folders = [each for each in self._path.iterdir() if _INDEX_FOLDER.fullmatch(each.name)]
        segments = {segment for (segment,) in self._query("SELECT id FROM segments")}
        for folder in folders:
            if folder.name not in segments:  # Chroma leaves a deleted collection's vectors behind
                discard(folder)
        for _, dimensions, _, vectors, *_ in self._indexes():
            try:
                index_files.wipe(self._path / vectors, dimensions)
            except (DamagedIndexError, FileNotFoundError):
                discard(self._path / vectors)  # the next opening builds it again
        sql.run(
            self._path,
            "DELETE FROM embeddings_queue WHERE substr(topic, -36) NOT IN (SELECT id FROM collections)",
            "VACUUM",
            apart=self._in_use,
        )

    def _indexes(self) -> list[tuple[str, int, str, str, str, str, str]]:
        if not (self._path / sql.DATABASE).exists():
            return []
        # A kill during the first opening leaves a part of the schema, which Chroma completes.
        has_schema = self._query("SELECT 1 FROM pragma_table_info('collections') WHERE name = 'dimension'")
        is_used = has_schema and self._query("SELECT 1 FROM collections LIMIT 1")
        return self._query(_INDEXES) if is_used else []

    def _check_complete(self, indexed: set[str], collection: str, vectors: str, keys: str) -> None:
        """Once each has caught up with Chroma's log, the index and the database must hold the same ids."""
        topic = _quoted(f"%{collection}")
        stored, log, marks = sql.run(
            self._path,
            f"SELECT embedding_id FROM embeddings WHERE segment_id = {_quoted(keys)}",
            f"SELECT seq_id, operation, id FROM embeddings_queue WHERE topic LIKE {topic}",
            "SELECT segment_id, seq_id FROM max_seq_id",
            apart=self._in_use,
        )
        listed, reached = {row_id for (row_id,) in stored}, dict(marks)
        for ids, segment in ((indexed, vectors), (listed, keys)):
            for number, operation, row_id in sorted(log):
                if number > reached.get(segment, 0) and operation != _UPDATE:
                    (ids.discard if operation == _DELETE else ids.add)(row_id)
        if indexed != listed:
            raise DamagedIndexError("it is out of step with the records")

    def _query(self, statement: str) -> list:  # type: ignore[type-arg]
        return sql.run(self._path, statement, apart=self._in_use)[0]


def refuse_lost_database(path: Path) -> None:
    """Chroma would start a new one, and the store would seem empty."""
    database = path / sql.DATABASE
    is_lost = not database.exists() or not database.stat().st_size
    if is_lost and any(_INDEX_FOLDER.fullmatch(each.parent.name) for each in path.glob("*/header.bin")):
        raise StoreError(
            f"The store at {path} has lost its database: {sql.DATABASE} is missing or empty. {RESTORE}, "
            "or delete the folder to start afresh."
        )


def discard(index: Path) -> None:
    if index.exists():
        shutil.rmtree(index)


def copy(source: Path, target: Path) -> None:
    """The database as of one instant, and the indexes, which opening checks against it."""
    sql.run(source, apart=True, copy_to=target)
    for folder in source.iterdir():
        if _INDEX_FOLDER.fullmatch(folder.name):
            try:
                shutil.copytree(folder, target / folder.name)
            except (shutil.Error, FileNotFoundError):  # it changed meanwhile
                discard(target / folder.name)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
