"""Reading many records, and changing some, without keeping the owner's recall waiting."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.stores.chroma import rows
from langgraph_souvenir.stores.chroma.table import batches
from langgraph_souvenir.stores.transaction import Transaction

TRANSACTION_SIZE = 100


def hot_records(engine: Engine, owner: Owner, trait: int) -> Iterator[Record]:
    """The active records with a trait, with their latest uses."""
    with engine.database.reading(owner) as cache:
        ids = cache.index.ids_at(cache.index.having(trait))
    return (engine.usage.current(record) for record in stored(engine, ids) if record.status == "active")


def cold_records(engine: Engine, owner: Owner) -> Iterator[Record]:
    """The archived and quarantined records, in no set order."""
    return filter(None, map(rows.readable, engine.database.table.scan(rows.in_tiers(owner, "cold"))))


def stored(engine: Engine, ids: Iterable[str]) -> Iterator[Record]:
    """Straight from Chroma: a cache's cache misses the uses that other workers have counted."""
    return map(rows.record_of, engine.database.table.get(ids))


def revise(
    engine: Engine, owner: Owner, ids: Sequence[str], change: Callable[[Record, Transaction], Record]
) -> int:
    """Applies a change to each record as it now stands, if it is still active. Returns how many changed."""
    changed = 0
    for batch in batches(ids, TRANSACTION_SIZE):
        with engine.writing(owner) as transaction:
            for record in stored(engine, (i for i in batch if i in transaction.cache.index.rows)):
                if record.status == "active" and (new := change(record, transaction)) != record:
                    transaction.update(new, usage=new.used_with != record.used_with)
                    changed += 1
    return changed
