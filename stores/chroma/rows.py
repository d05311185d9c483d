"""How records lie in the one collection that all owners share, and the filters that find them."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal, get_args

from langgraph_souvenir.core.profile import is_in_profile
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.core.serial import from_json, to_json
from langgraph_souvenir.stores.chroma.table import Row, Where, matching, packed
from langgraph_souvenir.stores.embedding.embedder import Vector

Tier = Literal["hot", "cold", "erased"]
Group = Literal["standing", "unsummarised"]
PENDING = matching(queue="pending")
ERASING = matching(queue="erasing")
_USAGE = ("uses", "last_used_at", "used_with")


def tier_of(record: Record) -> Tier:
    """Return where a record is kept. Superseded ones stay hot, to answer for a past date."""
    return "hot" if record.status in ("active", "superseded") else "cold"


def group_of(record: Record) -> str:
    """Return the value by which `in_group` finds a record. Most are in no group."""
    if record.status == "active" and (record.category == "rule" or is_in_profile(record)):
        return f"{record.owner.key}:standing"
    return f"{record.owner.key}:unsummarised" if tier_of(record) == "cold" and not record.parent else ""


def in_group(owner: Owner, group: Group) -> Where:
    return matching(group=f"{owner.key}:{group}")


def of_owner(owner_key: str) -> Where:
    """Return a filter for an owner's records and tombstones."""
    return matching(shelf=[f"{owner_key}:{tier}" for tier in get_args(Tier)])


def tombstones_of(owner_key: str) -> Where:
    return matching(shelf=f"{owner_key}:erased")


def in_tiers(owner: Owner, *tiers: Tier) -> Where:
    return matching(shelf=[f"{owner.key}:{tier}" for tier in tiers])


def changed_in(owner: Owner, versions: Sequence[int]) -> Where:
    return matching(change=[f"{owner.key}:{version}" for version in versions])


def written_for(user: Owner) -> Where:
    """Return a filter for a user's records in spaces."""
    return matching(subject=user.key)


def owner_key(row: Row) -> str:
    """Return the key of the owner of a record, a tombstone or a head."""
    return row.id.partition(":")[2] if is_head(row.id) else str(row.keys["shelf"].partition(":")[0])


def is_hot_record_of(row: Row, owner: Owner) -> bool:
    return bool(row.keys["shelf"] == f"{owner.key}:hot")


def record_row(record: Record, vector: Vector | None, *, with_usage: bool) -> Row:
    """Return a record's row. Usage has a key of its own, so that counting never races with other writes."""
    body = {name: value for name, value in to_json(record).items() if name not in _USAGE}
    keys = {
        "shelf": f"{record.owner.key}:{tier_of(record)}",
        "queue": "pending" if record.pending else "",
        "group": group_of(record),
    }
    if record.space is not None and record.user_id is not None:
        keys["subject"] = Owner.of(record.user_id).key
    return Row(record.id, {**keys, **packed(body), **(usage_row(record).keys if with_usage else {})}, vector)


def usage_row(record: Record) -> Row:
    last = record.last_used_at and record.last_used_at.isoformat()
    return Row(record.id, {"usage": json.dumps([record.uses, last, record.used_with])})


def record_of(row: Row) -> Record:
    record = from_json(row.body)
    if "usage" not in row.keys:
        return record
    uses, last, used_with = json.loads(row.keys["usage"])
    return replace(
        record, uses=uses, last_used_at=last and datetime.fromisoformat(last), used_with=tuple(used_with)
    )


def readable(row: Row) -> Record | None:
    """Return the record in a row, or None if the row is corrupt."""
    try:
        return record_of(row)
    except (ValueError, LookupError, TypeError, AttributeError):
        return None


def is_head(row_id: str) -> bool:
    return row_id.startswith("head:")


def is_tombstone(row_id: str) -> bool:
    return row_id.startswith("erased:")


def is_record(row_id: str) -> bool:
    return ":" not in row_id


def stamped(row: Row, owner: Owner, version: int) -> Row:
    """Return the row with the version of the head that it is written with."""
    return replace(row, keys={**row.keys, "change": f"{owner.key}:{version}"})


def version_of(row: Row) -> int | None:
    """Return a row's stamp. One that was never written through a server has none."""
    return int(row.keys["change"].partition(":")[2]) if "change" in row.keys else None
