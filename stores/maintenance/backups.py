"""Backup and restore, between any two kinds of location."""

import os
from contextlib import closing
from pathlib import Path

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma.backup_file import BackupFile, dump
from langgraph_souvenir.stores.chroma.location import Access, Location
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.repair import connect
from langgraph_souvenir.stores.maintenance.opening import looked_at


def backup(location: Location, target: str | os.PathLike[str], *, access: Access | None = None) -> int:
    """Write the whole store to one new file, even while it is in use. Return the number of rows."""
    path = Path(target).expanduser()
    if path.exists():
        raise StoreError(f"{path} exists already. Name a new file, such as memory.jsonl.gz.")
    with looked_at(location, access) as (metadata, manifest):
        return dump(metadata, manifest, path)


def restore(source: str | os.PathLike[str], location: Location, *, access: Access | None = None) -> int:
    """Fill a new store from a backup, and return the number of rows. If interrupted, run it again."""
    archive = BackupFile(Path(source).expanduser())
    with closing(connect(location, access)) as connection:
        return archive.load(MetadataStore(connection))
