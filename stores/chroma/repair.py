"""Opens a connection, and mends what a crash has left: unfit vector indexes, and erased text."""

import logging
from contextlib import closing
from functools import partial

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma.connection import Connection
from langgraph_souvenir.stores.chroma.erased import finish_erasures, remove_late_writes_since
from langgraph_souvenir.stores.chroma.leases import Leases
from langgraph_souvenir.stores.chroma.location import Access, Location, is_path
from langgraph_souvenir.stores.chroma.manifest import Manifest
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.table import Table

logger = logging.getLogger("langgraph_souvenir")


def connect(location: Location, access: Access | None = None) -> Connection:
    """Open a connection. A folder that was not closed after an erasure is scrubbed first."""
    connection = _rebuilt(location, access)
    if is_path(location) and connection.folder and connection.folder.needs_scrub:
        try:
            tidy(connection)
        except StoreError as error:
            logger.warning("The store could not be tidied, and is opened as it is. %s", error)
        return _rebuilt(location, access)
    return connection


def tidy(connection: Connection) -> None:
    """Remove the rows that should be gone, and close the connection, which scrubs its folder."""
    with closing(connection):
        metadata, folder = MetadataStore(connection), connection.folder
        if manifest := Manifest.read(metadata):
            table = Table(connection, manifest.collection, manifest.embedder.dimensions)
            finish_erasures(table)
            if folder and folder.needs_scrub:  # a server marks its folder as it starts
                remove_late_writes_since(table, metadata, Leases(metadata), folder.needs_scrub_since - 1)


def _rebuilt(location: Location, access: Access | None) -> Connection:
    """Open a connection and rebuild its unfit indexes. After a kill, the next opening starts again."""
    connection = Connection(location, access or Access())
    try:
        connection.after_restart = partial(_rebuild, connection)
        _rebuild(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def _rebuild(connection: Connection) -> None:
    for index in connection.embedded.discarded if connection.embedded else ():
        logger.log(
            logging.WARNING if index.fault else logging.INFO,
            "Rebuilding the vector index of %s at %s, since %s. No record is lost.",
            index.collection,
            connection.name,
            index.fault or "most of its vectors are deleted",
        )
        table = Table(connection, index.collection, index.dimensions, index.scope)
        for ids in batches(table.ids(), 1_000):
            table.reindex(list(table.rounded(ids)))
