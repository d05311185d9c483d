"""Checks and scrubs the files of a folder that this process has locked."""

import json
import re
import shutil
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma.internals import index_files, sql
from langgraph_souvenir.stores.chroma.internals.index_files import DamagedIndexError
from langgraph_souvenir.stores.chroma.internals.version import require_known_chroma

PREFIX = "souvenir-"  # of our collections; a caller's own are left alone
RESTORE = "Restore a backup into a new folder with `souvenir restore`"
Scope = tuple[str, str]  # a tenant and a database; a folder may hold a store in each
_INDEX_FOLDER = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_UPDATE, _DELETE = 1, 3  # operations in Chroma's log
_TOLERATED_DELETIONS = 2_000
_BY_SEGMENT = "sqlite_autoindex_embeddings_1"
_STATISTICS = "1000000 500000 1"  # rows in all, in a segment, and with one id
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
class UnfitIndex:
    """A vector index to build again."""

    collection: str
    scope: Scope
    dimensions: int
    folder: Path
    fault: str | None  # None if it is sound, and only slow with deleted vectors


class Files:
    """The files of one folder. With `in_use`, a caller's own Chroma client has the folder open."""

    def __init__(self, path: Path, *, in_use: bool = False) -> None:
        require_known_chroma()
        self._path = path
        self._in_use = in_use
        self.scopes: set[Scope] = set()  # as of the last check
        self._segments: dict[str, str] = {}

    def unfit_indexes(self) -> list[UnfitIndex]:
        found = []
        for name, dimensions, collection, vectors, keys, tenant, database in self._indexes():
            self.scopes.add(scope := (tenant, database))
            self._segments[collection] = vectors
            try:
                indexed, deleted = index_files.check(self._path / vectors, dimensions)
                self._check_complete(indexed, collection, vectors, keys)
            except DamagedIndexError as fault:
                found.append(UnfitIndex(name, scope, dimensions, self._path / vectors, str(fault)))
            else:
                if deleted > max(len(indexed), _TOLERATED_DELETIONS) and not self._in_use:
                    found.append(UnfitIndex(name, scope, dimensions, self._path / vectors, None))
        return found

    def stored_format(self) -> int:
        """Read the store's format without Chroma, which cannot answer while an index is damaged."""
        parts = self._query(_MANIFEST)
        return int(json.JSONDecoder().raw_decode("".join(p for (p,) in parts))[0]["format"]) if parts else 0

    def has_statistics(self) -> bool:
        """Tell whether `add_statistics` has run. Call it before Chroma opens the folder."""
        with suppress(sqlite3.Error):
            return bool(self._query(f"SELECT 1 FROM sqlite_stat1 WHERE idx = '{_BY_SEGMENT}'"))
        return False

    def add_statistics(self) -> None:
        """Give SQLite the statistics without which each of Chroma's filters reads the whole collection.

        The figures are fixed: a real ANALYZE would go stale, and some builds copy stored text into its
        samples. A store works without them, so a failure waits for the next opening.
        """
        with suppress(sqlite3.Error, OSError):
            sql.run(
                self._path,
                "BEGIN IMMEDIATE",
                "ANALYZE sqlite_master",  # only creates the table, which makes open connections read it
                f"INSERT INTO sqlite_stat1 VALUES ('embeddings', '{_BY_SEGMENT}', '{_STATISTICS}')",
                "COMMIT",
                apart=True,
            )

    def blank_unused(self, collection_id: str, dimensions: int) -> None:
        """Zero the unused part of an index. Call it while Chroma is open, before anything is written."""
        if (segment := self._segments.get(collection_id)) is None:
            query = (
                f"SELECT id FROM segments WHERE scope = 'VECTOR' AND collection = {_quoted(collection_id)}"
            )
            [[[segment]]] = sql.run(self._path, query, apart=True)
        with suppress(DamagedIndexError, FileNotFoundError):  # then there is nothing in it
            index_files.blank_unused(self._path / segment, dimensions)

    def scrub(self) -> None:
        """Remove every trace of deleted rows. Chroma must have flushed its log first."""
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
        """Check that the index and the database hold the same ids, once each has replayed Chroma's log."""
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


def check_database(path: Path) -> str | None:
    """Return what is wrong with the database of a folder that nobody has open, if anything is."""
    [[[verdict]]] = sql.run(path, "PRAGMA quick_check(1)", apart=False)
    return None if verdict == "ok" else " ".join(verdict.split())


def check_indexes(path: Path) -> list[UnfitIndex]:
    """Return the damaged vector indexes of a folder that this process has locked."""
    return [index for index in Files(path, in_use=True).unfit_indexes() if index.fault]


def has_store(path: Path) -> bool:
    """Tell whether a folder holds a database. Raise if it has lost it: Chroma would start an empty one."""
    database = path / sql.DATABASE
    is_lost = not database.exists() or not database.stat().st_size
    if is_lost and any(_INDEX_FOLDER.fullmatch(each.parent.name) for each in path.glob("*/header.bin")):
        raise StoreError(
            f"The store at {path} has lost its database: {sql.DATABASE} is missing or empty. {RESTORE}, "
            "or delete the folder to start afresh."
        )
    return database.is_file()


def discard(index: Path) -> None:
    if index.exists():
        shutil.rmtree(index)


def snapshot(source: Path, target: Path) -> None:
    """Copy a folder that may be in use: the database as of one instant, and the indexes as they come.

    Opening the copy checks the indexes against the database.
    """
    require_known_chroma()
    sql.run(source, apart=True, copy_to=target)
    for folder in source.iterdir():
        if _INDEX_FOLDER.fullmatch(folder.name):
            try:
                shutil.copytree(folder, target / folder.name)
            except (shutil.Error, FileNotFoundError):  # it changed meanwhile
                discard(target / folder.name)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
