"""Tombstones: rows with the ids of erased records, which keep a resent message from being stored again."""

import time
from collections.abc import Iterable, Sequence

from langgraph_souvenir.core.records import Owner, digest
from langgraph_souvenir.stores.chroma.table import Row, packed

IDS_PER_ROW = 2_000
KEPT_IDS = 100_000  # for each owner, beside those of the last `_KEPT_SECONDS`
_KEPT_SECONDS = 30 * 24 * 3600
_SPARE_ROWS = 32


def tombstone(owner: Owner, ids: Sequence[str], at: float, *, queued: bool) -> Row:
    """Return a tombstone. It holds no text, and stays `queued` until the rows that it names are gone."""
    keys = {"shelf": f"{owner.key}:erased", "queue": "erasing" if queued else "", "at": at}
    return Row(f"erased:{digest(owner.key, *ids)}", keys | packed(ids))


def erased_ids(tombstones: Iterable[Row]) -> set[str]:
    return {erased for each in tombstones for erased in each.body}


def need_merging(row_count: int, id_count: int) -> bool:
    return row_count > _SPARE_ROWS + 2 * id_count // IDS_PER_ROW or id_count > 1.1 * KEPT_IDS


def merged(owner: Owner, tombstones: Iterable[Row]) -> list[Row]:
    """Return the same tombstones in fewer rows, without the oldest ids past the limit."""
    groups: list[tuple[float, list[str]]] = []
    count, recent = 0, time.time() - _KEPT_SECONDS
    for row in sorted(tombstones, key=lambda row: (-row.keys.get("at", 0), row.id)):
        at, ids = row.keys.get("at", 0), row.body
        if count >= KEPT_IDS and at < recent:
            break
        count += len(ids)
        if groups and len(groups[-1][1]) + len(ids) <= IDS_PER_ROW:
            groups[-1][1].extend(ids)
        else:
            groups.append((at, ids))
    return [tombstone(owner, ids, at, queued=False) for at, ids in groups]
