"""Reading many records, and changing some, without keeping the owner's recall waiting."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.table import batches
from langgraph_souvenir.stores.transaction import Draft

A_DRAFT = 100


def hot_records(engine: Engine, owner: Owner, trait: int) -> Iterator[Record]:
    """The active records with a trait, with their latest uses."""
    with engine.library.reading(owner) as shelf:
        ids = shelf.index.ids_at(shelf.index.having(trait))
    return (engine.usage.current(record) for record in stored(engine, ids) if record.status == "active")


def cold_records(engine: Engine, owner: Owner) -> Iterator[Record]:
    """The archived and quarantined records, in no set order."""
    return filter(None, map(rows.readable, engine.library.table.scan(rows.on_shelf(owner, "cold"))))


def stored(engine: Engine, ids: Iterable[str]) -> Iterator[Record]:
    """Straight from Chroma: a shelf's cache misses the uses that other workers have counted."""
    return map(rows.record_of, engine.library.table.get(ids))


def revise(
    engine: Engine, owner: Owner, ids: Sequence[str], change: Callable[[Record, Draft], Record]
) -> int:
    """Applies a change to each record as it now stands, if it is still active. Returns how many changed."""
    changed = 0
    for batch in batches(ids, A_DRAFT):
        with engine.writing(owner) as draft:
            for record in stored(engine, (i for i in batch if i in draft.shelf.index.rows)):
                if record.status == "active" and (new := change(record, draft)) != record:
                    draft.update(new, usage=new.used_with != record.used_with)
                    changed += 1
    return changed
