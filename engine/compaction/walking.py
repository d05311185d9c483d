"""Reads and changes many records in small batches, so that no turn waits for long."""

from collections.abc import Callable, Iterator, Sequence

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.engine.common.engine import Engine
from langgraph_souvenir.stores.queries import Form
from langgraph_souvenir.stores.transaction import Transaction

TRANSACTION_SIZE = 100


def hot_records(engine: Engine, owner: Owner, *forms: Form) -> Iterator[Record]:
    """Yield the active records of these forms (of any, by default), with their latest uses."""
    with engine.repository.read(owner) as stored:
        ids = stored.ids(*forms)
    return (engine.usage.current(each) for each in engine.repository.fetch(ids) if each.status == "active")


def revise(
    engine: Engine, owner: Owner, ids: Sequence[str], change: Callable[[Record, Transaction], Record]
) -> int:
    """Apply a change to each record as it now stands, if it is still active. Return how many changed."""
    changed = 0
    for batch in batches(ids, TRANSACTION_SIZE):
        with engine.repository.write(owner) as transaction:
            for record in engine.repository.fetch(filter(transaction.is_hot, batch)):
                if record.status == "active" and (new := change(record, transaction)) != record:
                    transaction.update(new, usage=new.used_with != record.used_with)
                    changed += 1
    return changed
