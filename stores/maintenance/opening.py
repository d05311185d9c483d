"""Ways into a store that need no embedder, and never create one."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma import internals
from langgraph_souvenir.stores.chroma.failures import explain
from langgraph_souvenir.stores.chroma.location import Access, Location, folder_of, is_path
from langgraph_souvenir.stores.chroma.manifest import Manifest
from langgraph_souvenir.stores.chroma.metadata import METADATA, MetadataStore
from langgraph_souvenir.stores.chroma.repair import connect
from langgraph_souvenir.stores.chroma.temporary import scratch_folder

FolderName = str | os.PathLike[str]


def path_of(folder: FolderName) -> Path:
    if not is_path(folder) or (path := folder_of(folder)) is None:
        raise ValueError("This needs a folder, not a URL or a client.")
    return path


def stored_folder(location: Location) -> Path | None:
    """Return the folder of a store that exists. None for a store that has no folder on this machine."""
    if (path := folder_of(location)) and not internals.has_store(path):
        raise StoreError(f"There is no store at {path}.")
    return path


@contextmanager
def snapshot(folder: FolderName) -> Iterator[Path]:
    """Yield a private copy of the folder as of one instant, whoever holds it. It is removed afterwards."""
    stored_folder(path := path_of(folder))
    with scratch_folder() as copy:
        try:
            internals.snapshot(path, copy)
        except (OSError, sqlite3.Error) as error:
            raise StoreError(f"The store at {path} could not be copied: {explain(error, copy)}.") from None
        yield copy


@contextmanager
def opened(location: Location, access: Access | None = None) -> Iterator[tuple[MetadataStore, Manifest]]:
    if is_path(location):
        stored_folder(location)
    with closing(connect(location, access)) as connection:
        metadata = MetadataStore(connection) if METADATA in connection.collections() else None
        if metadata is None or (manifest := Manifest.read(metadata)) is None:
            raise StoreError(f"There is no store at {connection.name}.")
        manifest.check_whole(connection.name)
        yield metadata, manifest


@contextmanager
def looked_at(location: Location, access: Access | None = None) -> Iterator[tuple[MetadataStore, Manifest]]:
    """Open a store for reading. Of a folder, open a snapshot."""
    if path := stored_folder(location):
        with snapshot(path) as copy:
            try:
                with opened(copy) as store:
                    yield store
            except StoreError as error:
                raise StoreError(str(error).replace(str(copy), f"{path} (read from a copy)")) from None
    else:
        with opened(location, access) as store:
            yield store
