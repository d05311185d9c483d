"""Fill an owner's catalogue, newest records first, and keep it in step with the store."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from weakref import WeakKeyDictionary

from langgraph_souvenir.core.errors import StoreError
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.engine.catalogue import Catalogue
from langgraph_souvenir.engine.common.engine import Engine

_READ_AT_ONCE = 250
_SECONDS_A_REQUEST = 0.3
_WORTH_WAITING_FOR = 2_000  # records; the index of more loads behind the first page

# A catalogue lives as long as its cache, so the store's cache bounds both.
_catalogues: WeakKeyDictionary[object, Catalogue] = WeakKeyDictionary()


@contextmanager
def open_catalogue(engine: Engine, owner: Owner) -> Iterator[Catalogue]:
    """Lock the owner's catalogue, and read some more of its unread records into it."""
    handle = engine.repository.cache_handle(owner)
    catalogue = _catalogues.setdefault(handle, Catalogue())
    with catalogue.lock:
        is_loaded = engine.repository.revision(owner) is not None
        if is_loaded or not (catalogue.is_preview or _start_preview(engine, owner, catalogue)):
            _catch_up(engine, owner, catalogue)
        yield catalogue


def read(engine: Engine, owner: Owner, ids: Iterable[str]) -> list[Record]:
    """Read records in the order given. They come straight from the store, so that recall is not held up."""
    wanted = list(dict.fromkeys(ids))
    found = {record.id: record for record in engine.repository.fetch(wanted) if record.owner == owner}
    return [engine.usage.current(found[i]) for i in wanted if i in found]


def _start_preview(engine: Engine, owner: Owner, catalogue: Catalogue) -> bool:
    """For a large owner, read the newest records and load the index in the background. False if small."""
    catalogue.expect(engine.repository.ids(owner))
    if len(catalogue.unread) <= _WORTH_WAITING_FOR:
        return False
    _read_some(engine, owner, catalogue)

    def load() -> None:
        try:
            with suppress(StoreError), engine.repository.read(owner):  # the next request reports it
                pass
        finally:
            catalogue.is_preview = False

    catalogue.is_preview = True
    threading.Thread(target=load, name="souvenir-inspector-index", daemon=True).start()
    return True


def _catch_up(engine: Engine, owner: Owner, catalogue: Catalogue) -> None:
    with engine.repository.read(owner) as stored:
        touched = stored.take_changes()
    if touched is None or not catalogue.is_listed:
        catalogue.is_listed = False  # in case the listing fails
        catalogue.expect(engine.repository.ids(owner))
        catalogue.is_listed = True
    for record_id in touched or ():  # to the end, so that a change shows at once
        catalogue.unread[record_id] = catalogue.unread.pop(record_id, None)
    _read_some(engine, owner, catalogue)


def _read_some(engine: Engine, owner: Owner, catalogue: Catalogue) -> None:
    deadline = time.monotonic() + _SECONDS_A_REQUEST
    while batch := list(islice(reversed(catalogue.unread), _READ_AT_ONCE)):
        catalogue.replace(batch, read(engine, owner, batch))
        if time.monotonic() > deadline:
            break
