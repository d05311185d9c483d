"""Opens a connection, and mends what a crash has left: unfit vector indexes, and erased text."""

import logging
from contextlib import closing
from functools import partial

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma import formats, rows
from langgraph_souvenir.stores.chroma.connection import Connection
from langgraph_souvenir.stores.chroma.location import Access, Location, is_path
from langgraph_souvenir.stores.chroma.manifest import Manifest
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.table import Table

logger = logging.getLogger("langgraph_souvenir")


def connect(location: Location, access: Access | None = None) -> Connection:
    """A service that is always stopped by a signal never closes its folder, so opening scrubs too."""
    connection = _rebuilt(location, access)
    if is_path(location) and connection.folder and connection.folder.needs_scrub:
        try:
            tidy(connection)
        except StoreError as error:
            logger.warning("The store could not be tidied, and is opened as it is. %s", error)
        return _rebuilt(location, access)
    return connection


def tidy(connection: Connection) -> None:
    """Finishes the erasures that were cut short, and closes the connection, which scrubs its folder."""
    with closing(connection):
        manifest = Manifest.read(MetadataStore(connection))
        if manifest and manifest.format == formats.FORMAT:
            rows.finish_erasures(Table(connection, manifest.collection, manifest.embedder.dimensions))


def _rebuilt(location: Location, access: Access | None) -> Connection:
    """A kill during the rebuilding leaves an incomplete index, which the next opening finds in its turn."""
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
