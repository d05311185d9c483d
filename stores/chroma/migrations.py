"""Brings a store of an older format up to date, in place, after a backup."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.stores.chroma import backup_file, formats
from langgraph_souvenir.stores.chroma.manifest import Manifest
from langgraph_souvenir.stores.chroma.metadata import MetadataStore

logger = logging.getLogger("langgraph_souvenir")

# The step from each format to the next. After a crash it runs again, on what it has half done.
STEPS: dict[int, Callable[[MetadataStore, Manifest], None]] = {}


def migrated(metadata: MetadataStore, manifest: Manifest, *, alone: bool = False) -> Manifest:
    """On a server it takes the caller's word, in `alone`, that no worker of the old version is running."""
    connection = metadata.table.connection
    if manifest.format == formats.FORMAT:
        return manifest
    if connection.shared and not alone:
        raise StoreError(
            f"The store at {connection.name} has the older format {manifest.format}. Stop every worker, then "
            "run `souvenir doctor --repair`. Nothing was changed."
        )
    # The note keeps a second attempt from backing up a half-migrated store in place of the whole one.
    if (backup := metadata.get("migration", str(formats.FORMAT))) is None:
        backup = str(
            _unused(connection.folder.path if connection.folder else Path.cwd() / "souvenir", manifest)
        )
        backup_file.dump(metadata, manifest, Path(backup))
        metadata.put("migration", backup, str(formats.FORMAT))
    logger.warning(
        "Migrating the store. Its backup is %s: erasure does not reach it, so delete it soon.", backup
    )
    while manifest.format < formats.FORMAT:
        STEPS[manifest.format](metadata, manifest)
        manifest = replace(manifest, format=manifest.format + 1)
        manifest.write(metadata)
    metadata.remove("migration", str(formats.FORMAT))
    return manifest


def _unused(beside: Path, manifest: Manifest) -> Path:
    names = (f"{beside.name}.format-{manifest.format}{f'.{n}' if n else ''}.jsonl.gz" for n in range(10_000))
    return next(path for name in names if not (path := beside.with_name(name)).exists())
