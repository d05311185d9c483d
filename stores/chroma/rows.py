"""How records, tombstones and heads lie in the one collection that all owners share."""

import json
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from langgraph_souvenir.core.records import Owner, Record, digest
from langgraph_souvenir.core.serial import from_json, to_json
from langgraph_souvenir.stores.chroma.table import Row, Table, Where, matching, packed
from langgraph_souvenir.stores.embedding.embedder import Vector

Tier = Literal["hot", "cold", "erased"]
HEADS = matching(shelf="heads")
PENDING = matching(queue="pending")
ERASING = matching(queue="erasing")
IDS_PER_TOMBSTONE = 2_000
_MARK, _MARKS = 4, 64  # the length of a version's random mark, and how many a head keeps
_USAGE = ("uses", "last_used_at", "used_with")


def tier_of(record: Record) -> Tier:
    """Superseded records stay hot, to answer for a past date."""
    return "hot" if record.status in ("active", "superseded") else "cold"


def in_tiers(owner: Owner, *tiers: Tier) -> Where:
    return matching(shelf=[f"{owner.key}:{tier}" for tier in tiers])


def changed_in(owner: Owner, versions: Sequence[int]) -> Where:
    return matching(change=[f"{owner.key}:{version}" for version in versions])


def written_for(user: Owner) -> Where:
    """A user's records in spaces."""
    return matching(subject=user.key)


def belongs_to(row: Row, owner: Owner) -> bool:
    return bool(row.keys["shelf"].startswith(f"{owner.key}:"))


def record_row(record: Record, vector: Vector | None, *, with_usage: bool) -> Row:
    """Usage has a key of its own, which other writes leave alone, so that the two never race."""
    body = {name: value for name, value in to_json(record).items() if name not in _USAGE}
    keys = {
        "shelf": f"{record.owner.key}:{tier_of(record)}",
        "queue": "pending" if record.pending else "",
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
    try:
        return record_of(row)
    except (ValueError, LookupError, TypeError):
        return None


def is_head(row: Row) -> bool:
    return row.id.startswith("head:")


def is_tombstone(row_id: str) -> bool:
    return row_id.startswith("erased:")


def is_record(row: Row) -> bool:
    return ":" not in row.id


def tombstone_row(owner: Owner, ids: Sequence[str]) -> Row:
    """The ids of erased records, and no text. It stays queued until their rows are gone."""
    return Row(f"erased:{digest(*ids)}", {"shelf": f"{owner.key}:erased", "queue": "erasing", **packed(ids)})


def erased_ids(tombstones: Iterable[Row]) -> set[str]:
    return {erased for tombstone in tombstones for erased in tombstone.body}


def finish_erasures(table: Table, tombstones: Sequence[Row] | None = None) -> None:
    """Removes the rows that these tombstones name. By default, those of every erasure that was cut short."""
    tombstones = list(table.scan(ERASING)) if tombstones is None else tombstones
    table.erase([erased for tombstone in tombstones for erased in tombstone.body])
    table.update([Row(tombstone.id, {"queue": ""}) for tombstone in tombstones])


def stamped(row: Row, owner: Owner, version: int) -> Row:
    return replace(row, keys={**row.keys, "change": f"{owner.key}:{version}"})


@dataclass(frozen=True, slots=True)
class Head:
    """An owner's entry in the directory. On a server, its version tells workers what they have missed."""

    version: int = 0
    token: str = ""  # the marks of the latest versions
    listed: bool = False  # False before the first write, and once the owner is erased

    @staticmethod
    def id_of(owner: Owner) -> str:
        return f"head:{owner.key}"

    @classmethod
    def of(cls, row: Row) -> "Head":
        return cls(row.keys["version"], row.keys["token"], row.body is not None)

    def next(self, *, listed: bool) -> "Head":
        return Head(self.version + 1, (self.token + uuid.uuid4().hex[:_MARK])[-_MARK * _MARKS :], listed)

    def follows(self, earlier: "Head") -> bool:
        """False if history has forked: a write that timed out came in late, or a backup was restored."""
        steps = self.version - earlier.version
        return steps > 0 and earlier.token.endswith(self.token[: -_MARK * steps])

    def row(self, owner: Owner) -> Row:
        keys = {"shelf": "heads", "version": self.version, "token": self.token}
        return Row(self.id_of(owner), keys | packed([owner.type, owner.name] if self.listed else None))
