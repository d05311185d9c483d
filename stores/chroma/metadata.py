"""Small JSON notes beside the records: the manifest, threads, counters, reports of runs."""

import time
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from langgraph_souvenir.core.records import Owner, digest
from langgraph_souvenir.stores.chroma.connection import Connection
from langgraph_souvenir.stores.chroma.table import Row, Table, matching, packed

METADATA = "souvenir-ledger"


class MetadataStore:
    """A note has a topic and a key. One that has an owner is erased with that owner.

    Notes hold no memory text: erasing a single record does not look here.
    """

    def __init__(self, connection: Connection) -> None:
        self.table = Table(connection, METADATA, dimensions=1)

    def get(self, topic: str, key: str = "", owner: Owner | None = None) -> Any:
        return next((row.body for row in self.table.get([_id(topic, key, owner)])), None)

    def put(
        self,
        topic: str,
        body: Any,
        key: str = "",
        owner: Owner | None = None,
        *,
        ttl: timedelta | None = None,
    ) -> None:
        """Write a note. Give a `ttl` if nothing else will remove it, and there can be any number like it."""
        self.table.upsert([_row(topic, body, key, owner, ttl)])

    def get_many(self, topic: str, keys: Iterable[str], owner: Owner | None = None) -> list[Any]:
        """Return the bodies of those of these notes that exist, in no set order."""
        return [row.body for row in self.table.get([_id(topic, key, owner) for key in keys])]

    def put_if_absent(self, topic: str, body: Any, key: str = "") -> Any:
        """Write a note unless it exists, and return what stands there: in a race, the first body."""
        self.table.add([_row(topic, body, key, None)])
        return self.get(topic, key)

    def find(self, topic: str, *, key: str | None = None, owner: Owner | None = None) -> list[Any]:
        """Return the bodies under a topic: all of them, or those of a key or an owner."""
        narrowed = {"key": key is not None and digest(key), "owner": owner and owner.key}
        where = matching(topic=topic, **{name: value for name, value in narrowed.items() if value})
        return [row.body for row in self.table.scan(where)]

    def remove(self, topic: str, key: str = "", owner: Owner | None = None) -> None:
        self.table.delete([_id(topic, key, owner)])

    def erase(self, owner: Owner) -> None:
        self.table.erase(self.table.ids(matching(owner=owner.key)))

    def expire(self) -> None:
        """Remove the notes whose `ttl` has passed."""
        expired = {"expires": {"$lt": time.time()}}
        self.table.delete(self.table.ids(expired), expired)


def _id(topic: str, key: str, owner: Owner | None) -> str:
    return f"{topic}:{digest(key, owner.key if owner else '')}"


def _row(topic: str, body: Any, key: str, owner: Owner | None, ttl: timedelta | None = None) -> Row:
    keys = {"topic": topic, "key": digest(key), "owner": owner.key if owner else "", "at": time.time()}
    if ttl is not None:
        keys["expires"] = time.time() + ttl.total_seconds()
    return Row(_id(topic, key, owner), keys | packed(body))
