"""A hint for SQLite, without which every one of Chroma's filters reads the whole collection.

The figures are fixed: a real ANALYZE would go stale, and some builds copy stored text into its samples.
"""

import sqlite3
from contextlib import suppress
from pathlib import Path

from langgraph_souvenir.stores.chroma.internals import sql

_INDEX = "sqlite_autoindex_embeddings_1"  # by segment, then id
_STATISTICS = "1000000 500000 1"  # rows in all, in a segment, and with one id


def has_hint(folder: Path) -> bool:
    """Call it before Chroma opens the folder."""
    with suppress(sqlite3.Error):
        return bool(sql.run(folder, f"SELECT 1 FROM sqlite_stat1 WHERE idx = '{_INDEX}'", apart=False)[0])
    return False


def add_hint(folder: Path) -> None:
    """Call it once Chroma has made its tables. A store works without it, so a failure can wait."""
    with suppress(sqlite3.Error, OSError):
        sql.run(
            folder,
            "BEGIN IMMEDIATE",
            "ANALYZE sqlite_master",  # only creates the table, which makes open connections read it
            f"INSERT INTO sqlite_stat1 VALUES ('embeddings', '{_INDEX}', '{_STATISTICS}')",
            "COMMIT",
            apart=True,
        )
