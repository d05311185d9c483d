"""An owner's head: their entry in the directory, their version, and the fences that erasures have set."""

import json
import time
import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from langgraph_souvenir.core.records import Owner, Record, digest
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.table import Row, Table, matching, packed

HEADS = matching(shelf="heads")
_MARK, _MARKS = 4, 64  # the length of a version's random mark, and how many a head keeps
_FENCES = 50  # the most that fit in one of Chroma Cloud's values
_JUMP = 1_000  # versions; past any write that is still on its way, even if the head was set back


class Fence(NamedTuple):
    """What one erasure meant, so that a write which was sent before it and lands after it is void."""

    version: int  # the one that the erasure skipped: a late write has this one, or an earlier one
    fields: Mapping[str, str]  # digests of the thread, user or scope that was erased, if any was

    def voids(self, record: Record, version: int, erased: Collection[str]) -> bool:
        if version == self.version and record.sources:
            gone = [source in erased for source in record.sources]
            if any(gone) if record.level else all(gone):
                return True
        return (
            version <= self.version
            and bool(self.fields)
            and rows.tier_of(record) == "hot"
            and all(digest(getattr(record, name)) == value for name, value in self.fields.items())
        )


@dataclass(frozen=True, slots=True)
class Head:
    """On a server each write carries the next head, which tells other workers what they have missed.

    Only an erasure writes the last three fields. Chroma merges keys, so a late write cannot undo them.
    """

    version: int = 0
    token: str = ""  # the marks of the latest versions
    listed: bool = False  # False before the first write, and once the owner is erased
    erased_through: int = 0  # rows of this version or an earlier one went with the whole owner
    fences: tuple[Fence, ...] = ()
    erased_at: float = 0.0  # the time of the latest erasure

    @staticmethod
    def id_of(owner_key: str) -> str:
        return f"head:{owner_key}"

    @classmethod
    def of(cls, row: Row) -> "Head":
        keys = row.keys
        fences = tuple(Fence(*each) for each in json.loads(keys.get("fences", "[]")))
        through = keys.get("erased_through", 0)
        listed = row.body is not None and keys["version"] > through
        return cls(keys["version"], keys["token"], listed, through, fences, keys.get("erased_at", 0.0))

    @classmethod
    def read(cls, table: Table, owner_key: str) -> "Head":
        return next(map(cls.of, table.get([cls.id_of(owner_key)])), cls())

    @property
    def last_fence(self) -> int:
        """The highest version that a late write can have, or 0 if nothing was erased on a server."""
        return max([self.erased_through, *(fence.version for fence in self.fences)])

    @property
    def is_late(self) -> bool:
        """Whether this head came with a write that landed after an erasure."""
        return 0 < self.version <= self.last_fence

    def next(self, *, listed: bool) -> "Head":
        token = (self.token + uuid.uuid4().hex[:_MARK])[-_MARK * _MARKS :]
        return replace(self, version=max(self.version, self.last_fence) + 1, token=token, listed=listed)

    def fenced(self, fields: Mapping[str, str]) -> "Head":
        """Return this head, one version on, with a fence for an erasure of some of the owner's records."""
        skipped = self.next(listed=self.listed)
        fence = Fence(skipped.version, {name: digest(value) for name, value in fields.items()})
        return replace(skipped, fences=(*self.fences, fence)[-_FENCES:], erased_at=time.time())

    def fenced_whole(self) -> "Head":
        """Return this head with every version so far marked as erased."""
        through = max(self.version, self.last_fence) + _JUMP
        return replace(self, erased_through=through, fences=(), erased_at=time.time())

    def follows(self, earlier: "Head") -> bool:
        """Tell whether history runs on from an earlier head. A late write or a restore forks it."""
        steps = self.version - earlier.version
        is_same_life = self.erased_through == earlier.erased_through
        return is_same_life and steps > 0 and earlier.token.endswith(self.token[: -_MARK * steps])

    def voids(self, row: Row, erased: Collection[str]) -> bool:
        """Tell whether a record's row should be gone, given the ids in the owner's tombstones."""
        if row.id in erased:
            return True
        version = rows.version_of(row)
        if version is None or version > self.last_fence:
            return False
        if version <= self.erased_through:
            return True
        near = [f for f in self.fences if version == f.version or (f.fields and version < f.version)]
        record = rows.readable(row) if near else None
        return record is not None and any(fence.voids(record, version, erased) for fence in near)

    def row(self, owner: Owner, *, with_fences: bool = False) -> Row:
        return self.row_named(owner.key, list(owner), with_fences=with_fences)

    def row_named(self, owner_key: str, name: object, *, with_fences: bool = False) -> Row:
        """Return the row for an owner who may be known only by their key."""
        keys = {"shelf": "heads", "version": self.version, "token": self.token}
        if with_fences:
            keys |= {"fences": json.dumps(self.fences), "erased_at": self.erased_at}
            if not self.fences:  # a partial erasure may land late too, and must not lower this
                keys["erased_through"] = self.erased_through
        return Row(self.id_of(owner_key), keys | packed(name if self.listed else None))
