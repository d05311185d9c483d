"""Opens a connection, and builds again the vector indexes that were found unfit."""

import logging
from functools import partial

from langgraph_souvenir.stores.chroma.connection import Connection
from langgraph_souvenir.stores.chroma.location import Access, Location
from langgraph_souvenir.stores.chroma.table import Table, batches

logger = logging.getLogger("langgraph_souvenir")


def connect(location: Location, access: Access | None = None) -> Connection:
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
