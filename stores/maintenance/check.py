"""The doctor: finds what is wrong with a store, and repairs what can be without losing anything."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from langchain_core.embeddings import Embeddings

from langgraph_souvenir.core.errors import SouvenirError, StoreError, StoreLockedError
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.stores.chroma import formats, rows
from langgraph_souvenir.stores.chroma.erased import Erased, finish_erasures, remove_late_writes
from langgraph_souvenir.stores.chroma.folder import Folder
from langgraph_souvenir.stores.chroma.internals import RESTORE, check_database, check_indexes
from langgraph_souvenir.stores.chroma.leases import Leases, write_lease
from langgraph_souvenir.stores.chroma.location import Access, Location, is_path
from langgraph_souvenir.stores.chroma.manifest import REEMBEDDING, Manifest
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.migrations import migrated
from langgraph_souvenir.stores.chroma.table import Table
from langgraph_souvenir.stores.chroma.tombstones import erased_ids
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.embedding.languages import in_unknown_language
from langgraph_souvenir.stores.maintenance.opening import looked_at, opened, snapshot, stored_folder
from langgraph_souvenir.stores.replica import Replica

_REPAIR = "Run `souvenir doctor --repair`."
_RESTORE = f"{RESTORE}."
_LANGUAGE_SAMPLE = 500


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that `doctor` found. It holds no memory text, and no user's id."""

    problem: str
    remedy: str = _REPAIR
    repaired: bool = False


_Fault = tuple[Problem, Callable[[], object] | None]  # with what repairs it


def doctor(
    location: Location,
    *,
    embeddings: Embeddings | str | None = None,
    repair: bool = False,
    access: Access | None = None,
) -> list[Problem]:
    """Check a store. Without `repair` nothing changes, and the store may be in use.

    Args:
        location: A folder, the URL of a Chroma server, or a Chroma client.
        embeddings: Also check that the store was built with these.
        repair: Mend what can be mended without loss. This also upgrades an older format.
        access: How to reach a server.

    Returns:
        The problems found: none for a healthy store.

    Raises:
        StoreError: If there is no store, or it cannot be reached.
    """
    path, findings = stored_folder(location), []
    if path and (fault := _database_fault(path)):
        return [Problem(f"The database file is damaged: {fault}.", _RESTORE)]
    if path and is_path(location):
        findings = [replace(each, repaired=repair) for each in _in_files(path)]  # opening repairs these
    with (opened if repair else looked_at)(location, access) as (metadata, manifest):
        for finding, mend in _in_rows(metadata, manifest):
            if repair and mend:
                mend()
            findings.append(replace(finding, repaired=repair and mend is not None))
    if embeddings is not None and not (embedder := Embedder(embeddings)).matches(manifest.embedder):
        problem = (
            f"The store was built with {manifest.embedder.name}, and {embedder.name} gives other vectors."
        )
        findings.append(Problem(problem, "Open it with the first, or run `souvenir reembed`."))
    return findings


def _database_fault(path: Path) -> str | None:
    """Check a copy, since the check is slow and would hold up whoever is writing."""
    try:
        with snapshot(path) as copy:
            return check_database(copy)
    except sqlite3.DatabaseError as error:
        return str(error)
    except StoreError as error:
        if "damaged" not in str(error):
            raise
        return "it cannot be read"


def _in_files(path: Path) -> list[Problem]:
    """Check the files, unless another process holds the folder: it has, and is changing them."""
    try:
        folder = Folder(path)
    except StoreLockedError:
        return []
    with closing(folder):
        unfit = check_indexes(path)
        found = [
            Problem(f"The vector index of {index.collection} is damaged: {index.fault}.") for index in unfit
        ]
        return found + [Problem("Erased text may still be in the files.")] * folder.needs_scrub


def _in_rows(metadata: MetadataStore, manifest: Manifest) -> Iterator[_Fault]:
    if manifest.format < formats.FORMAT:
        finding = Problem(
            f"The store has the older format {manifest.format}.", f"Stop every worker. {_REPAIR}"
        )
        yield finding, partial(migrated, metadata, manifest, alone=True)
    if metadata.get(REEMBEDDING):
        yield Problem("A re-embedding is unfinished.", "Run `souvenir reembed` again."), None
    table = Table(metadata.table.connection, manifest.collection, manifest.embedder.dimensions)
    if cut_short := table.ids(rows.ERASING):
        yield Problem(f"Unfinished erasures: {len(cut_short)}."), partial(finish_erasures, table)
    yield from _in_records(table, metadata, manifest)


def _in_records(table: Table, metadata: MetadataStore, manifest: Manifest) -> Iterator[_Fault]:
    ids, leases = table.ids(), Leases(metadata)
    erased, erasing = Erased.among(table, ids), erased_ids(table.scan(rows.ERASING))
    late = {key for key, head in erased.heads.items() if head.is_late}
    late |= {note.keys["owner"] for note in metadata.table.scan() if erased.covers_note(note)}
    parents: dict[Owner, dict[str, str | None]] = defaultdict(dict)
    said: list[str] = []
    stride = len(ids) // _LANGUAGE_SAMPLE + 1
    for number, row in enumerate(table.get(i for i in ids if rows.is_record(i) and i not in erasing)):
        if erased.covers(row):
            late.add(rows.owner_key(row))
        elif record := rows.readable(row):
            parents[record.owner][record.id] = record.parent if record.status == "archived" else None
            if record.origin == "user" and not record.level and len(said) * stride <= number:
                said.append(record.text)
        else:
            yield Problem(f"The record {row.id} is unreadable.", _RESTORE), None
    if late:
        problem = Problem(f"Users or spaces with writes that landed after their erasure: {len(late)}.")
        yield problem, partial(_remove_late_writes, table, metadata, leases, late)
    yield from _in_language(said, manifest)
    for owner, records in parents.items():
        orphans = [record_id for record_id, parent in records.items() if parent and parent not in records]
        mend = partial(_reactivate, Replica(owner, table), leases, orphans)
        if not erased.heads[owner.key].listed and owner.key not in late:
            yield (
                Problem(f"Records of a {owner.type} who is missing from the directory: {len(records)}."),
                mend,
            )
        if orphans:
            yield Problem(f"Archived records whose summary is missing: {len(orphans)}."), mend


def _in_language(said: list[str], manifest: Manifest) -> Iterator[_Fault]:
    with suppress(SouvenirError):  # the test needs a tokenizer, which an offline machine may lack
        if in_unknown_language(said, manifest.embedder):
            problem = "Most of what users said is not in English, the only language that the embedder knows."
            remedy = "Stop every worker, and run `souvenir reembed --embeddings multilingual`."
            yield Problem(problem, remedy), None


def _remove_late_writes(table: Table, metadata: MetadataStore, leases: Leases, owner_keys: set[str]) -> None:
    for key in owner_keys:
        with leases.hold(write_lease(key)):
            remove_late_writes(table, metadata, key)


def _reactivate(replica: Replica, leases: Leases, orphans: list[str]) -> None:
    """List the owner, and make active again what recall could no longer reach."""
    with leases.hold(write_lease(replica.owner.key)):
        replica.unload()
        replica.refresh()
        cache = replica.cache
        found = cache.get(orphans).values()
        summaries = cache.get(record.parent for record in found if record.parent)
        lost = [record for record in found if record.parent and record.parent not in summaries]
        revived = [replace(record, status="active", parent=None) for record in lost]
        vectors = cache.vectors(record.id for record in revived)
        replica.publish([rows.record_row(record, vectors[record.id], with_usage=False) for record in revived])
