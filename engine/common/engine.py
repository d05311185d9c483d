"""The parts that a `Memory`'s operations share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime

from langgraph_souvenir.core.limits import instant
from langgraph_souvenir.core.llm import Model
from langgraph_souvenir.core.records import Owner
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.scoring import Weights
from langgraph_souvenir.stores.database import Database
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.transaction import Transaction, write_lease
from langgraph_souvenir.stores.usage import UsageCounter

_TIMEOUT = 30.0  # seconds to wait for another worker's write


@dataclass(frozen=True, slots=True, kw_only=True)
class Engine:
    database: Database
    embedder: Embedder
    redactor: Redactor
    weights: Weights
    model: Model | None
    clock: Callable[[], datetime]
    usage: UsageCounter
    affect: bool = False

    def now(self) -> datetime:
        return instant("The clock's value", self.clock())

    def tally_model_usage(self) -> None:
        """Adds what the model has spent since the last time to the store's tallies."""
        if self.model is not None:
            self.usage.tally_totals({f"model:{name}": n for name, n in asdict(self.model.usage).items()})

    @contextmanager
    def writing(self, owner: Owner) -> Iterator[Transaction]:
        """A transaction that is committed when the block ends. One at a time for an owner, across all workers.

        Call no model inside it: the owner's recall waits.
        """
        with (
            self.database.leases.hold(write_lease(owner), timeout=_TIMEOUT),
            self.transaction(owner) as transaction,
        ):
            yield transaction

    @contextmanager
    def transaction(self, owner: Owner) -> Iterator[Transaction]:
        """The same, for a caller that already holds the owner's `write_lease`."""
        with self.database.at_rest(owner) as cache:
            transaction = Transaction(self.database, cache, self.redactor, self.embedder)
            try:
                yield transaction
                transaction.commit()
            except BaseException:
                if not transaction.is_empty:
                    cache.unload()  # it shows changes that Chroma may not have
                raise
