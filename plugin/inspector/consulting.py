"""Filling an owner's catalogue, newest records first, and keeping it in step with the store."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from weakref import WeakKeyDictionary

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.inspector.catalogue import Catalogue
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.owner_cache import OwnerCache

_READ_AT_ONCE = 250
_SECONDS_A_REQUEST = 0.3
_WORTH_WAITING_FOR = 2_000  # records; the index of more loads behind the first page

# A catalogue lives as long as its cache, so the store's cache bounds both.
_catalogues: WeakKeyDictionary[OwnerCache, Catalogue] = WeakKeyDictionary()


@contextmanager
def consulting(engine: Engine, owner: Owner) -> Iterator[Catalogue]:
    """The owner's catalogue, locked. If it has `unread` records, each call reads some more of them."""
    cache = engine.database.cache(owner)
    catalogue = _catalogues.setdefault(cache, Catalogue())
    with catalogue.lock:
        if cache.loaded or not (catalogue.is_preview or _previewed(engine, cache, catalogue)):
            _catch_up(engine, owner, catalogue)
        yield catalogue


def read(engine: Engine, owner: Owner, ids: Iterable[str]) -> list[Record]:
    """In the order asked, and straight from the store: the cache's lock and cache are for recall."""
    wanted = list(dict.fromkeys(ids))
    stored = (rows.readable(row) for row in engine.database.table.get(wanted) if rows.is_record(row))
    found = {record.id: record for record in stored if record and rows.owner_of(record) == owner}
    return [engine.usage.current(found[i]) for i in wanted if i in found]


def _previewed(engine: Engine, cache: OwnerCache, catalogue: Catalogue) -> bool:
    """Only a loaded cache tells what changes. Until a large one is, the newest records stand for all."""
    catalogue.expect(_ids(engine, cache.owner))
    if len(catalogue.unread) <= _WORTH_WAITING_FOR:
        return False
    _read_some(engine, cache.owner, catalogue)

    def load() -> None:
        try:
            with suppress(StoreError), engine.database.reading(cache.owner):  # the next request reports it
                pass
        finally:
            catalogue.is_preview = False

    catalogue.is_preview = True
    threading.Thread(target=load, name="souvenir-inspector-index", daemon=True).start()
    return True


def _catch_up(engine: Engine, owner: Owner, catalogue: Catalogue) -> None:
    with engine.database.reading(owner) as cache:
        touched, cache.touched = cache.touched, set()
    if touched is None or not catalogue.is_listed:
        catalogue.is_listed = False  # in case the listing fails
        catalogue.expect(_ids(engine, owner))
        catalogue.is_listed = True
    for record_id in touched or ():  # to the end, so that a change shows at once
        catalogue.unread[record_id] = catalogue.unread.pop(record_id, None)
    _read_some(engine, owner, catalogue)


def _ids(engine: Engine, owner: Owner) -> list[str]:
    """Chroma lists them in the order in which they were stored."""
    return engine.database.table.ids(rows.in_tiers(owner, "hot", "cold"))


def _read_some(engine: Engine, owner: Owner, catalogue: Catalogue) -> None:
    deadline = time.monotonic() + _SECONDS_A_REQUEST
    while batch := list(islice(reversed(catalogue.unread), _READ_AT_ONCE)):
        catalogue.replace(batch, read(engine, owner, batch))
        if time.monotonic() > deadline:
            break
