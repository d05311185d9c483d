"""The doctor: finds what is wrong with a store, and repairs what can be without losing anything."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from langchain_core.embeddings import Embeddings

from langgraph_souvenir.core.errors import StoreError, StoreLockedError
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.stores.chroma import formats, rows
from langgraph_souvenir.stores.chroma.folder import Folder
from langgraph_souvenir.stores.chroma.internals import RESTORE, check_database, check_indexes
from langgraph_souvenir.stores.chroma.leases import Leases
from langgraph_souvenir.stores.chroma.location import Access, Location, is_path
from langgraph_souvenir.stores.chroma.manifest import REEMBEDDING, Manifest
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.migrations import migrated
from langgraph_souvenir.stores.chroma.table import Table
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.maintenance.opening import looked_at, opened, snapshot, stored_folder
from langgraph_souvenir.stores.replica import Replica
from langgraph_souvenir.stores.transaction import write_lease

_REPAIR = "Run `souvenir doctor --repair`."
_RESTORE = f"{RESTORE}."


@dataclass(frozen=True, slots=True)
class Problem:
    """It holds no memory text, and no user's id."""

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
    """An empty list for a healthy store. Without `repair` it changes nothing, and the store may be in use.

    Given `embeddings`, it also checks that the store was built with them.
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
    """On a copy, since the check is slow and would hold up whoever is writing."""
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
    """Nothing while another process holds the folder: it checked the files, and is changing them."""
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
        return
    if metadata.get(REEMBEDDING):
        yield Problem("A re-embedding is unfinished.", "Run `souvenir reembed` again."), None
    table = Table(metadata.table.connection, manifest.collection, manifest.embedder.dimensions)
    if cut_short := table.ids(rows.ERASING):
        yield Problem(f"Unfinished erasures: {len(cut_short)}."), partial(rows.finish_erasures, table)
    yield from _in_records(table, Leases(metadata))


def _in_records(table: Table, leases: Leases) -> Iterator[_Fault]:
    listed: set[Owner] = set()
    parents: dict[Owner, dict[str, str | None]] = defaultdict(dict)
    for row in table.scan():
        if rows.is_head(row) and row.body:
            listed.add(Owner(*row.body))
        elif rows.is_record(row) and (record := rows.readable(row)):
            parents[record.owner][record.id] = record.parent if record.status == "archived" else None
        elif rows.is_record(row):
            yield Problem(f"The record {row.id} is unreadable.", _RESTORE), None
    for owner, records in parents.items():
        orphans = [record_id for record_id, parent in records.items() if parent and parent not in records]
        mend = partial(_reactivate, Replica(owner, table), leases, orphans)
        if owner not in listed:
            yield (
                Problem(f"Records of a {owner.type} who is missing from the directory: {len(records)}."),
                mend,
            )
        if orphans:
            yield Problem(f"Archived records whose summary is missing: {len(orphans)}."), mend


def _reactivate(replica: Replica, leases: Leases, orphans: list[str]) -> None:
    """Lists the owner, and makes active again what recall could no longer reach."""
    with leases.hold(write_lease(replica.owner)):
        replica.unload()
        replica.refresh()
        cache = replica.cache
        found = cache.get(orphans).values()
        summaries = cache.get(record.parent for record in found if record.parent)
        lost = [record for record in found if record.parent and record.parent not in summaries]
        revived = [replace(record, status="active", parent=None) for record in lost]
        vectors = cache.vectors(record.id for record in revived)
        replica.publish([rows.record_row(record, vectors[record.id], with_usage=False) for record in revived])
