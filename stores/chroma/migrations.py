"""Brings a store of an older format up to date, in place."""

import logging
from collections.abc import Callable
from dataclasses import replace

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma import formats, rows
from langgraph_souvenir.stores.chroma.manifest import Manifest
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.table import Row, Table

logger = logging.getLogger("langgraph_souvenir")


def _add_groups(table: Table) -> None:
    """Give the key `group` to the few rows that are in one. No record is rewritten."""
    for ids in batches(list(filter(rows.is_record, table.ids())), 2_000):
        records = filter(None, map(rows.readable, table.get(ids)))
        table.update([Row(r.id, {"group": group}) for r in records if (group := rows.group_of(r))])


# The step from each format to the next. A step only adds, so it needs no backup and can run again.
STEPS: dict[int, Callable[[Table], None]] = {1: _add_groups}


def migrated(metadata: MetadataStore, manifest: Manifest, *, alone: bool = False) -> Manifest:
    """Bring the store up to date, and return its new manifest.

    Args:
        alone: The operator's word that no worker of an older version still runs.

    Raises:
        StoreError: If such a worker may be using the store. It would go on writing the older format.
    """
    connection = metadata.table.connection
    if manifest.format == formats.FORMAT:
        return manifest
    if not alone and (connection.shared or (connection.folder and connection.folder.has_older_clients())):
        raise StoreError(
            f"The store at {connection.name} has the older format {manifest.format}. Stop every worker, then "
            "run `souvenir doctor --repair`. Nothing was changed."
        )
    logger.info("Upgrading the store at %s to format %d.", connection.name, formats.FORMAT)
    while manifest.format < formats.FORMAT:
        STEPS[manifest.format](Table(connection, manifest.collection, manifest.embedder.dimensions))
        manifest = replace(manifest, format=manifest.format + 1)
        manifest.write(metadata)
    return manifest
