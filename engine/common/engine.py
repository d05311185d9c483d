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
from langgraph_souvenir.stores.database import Library
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.transaction import Draft, write_lease
from langgraph_souvenir.stores.usage import Usage

_PATIENCE = 30.0  # seconds to wait for another worker's write


@dataclass(frozen=True, slots=True, kw_only=True)
class Engine:
    library: Library
    embedder: Embedder
    redactor: Redactor
    weights: Weights
    model: Model | None
    clock: Callable[[], datetime]
    usage: Usage
    affect: bool = False

    def now(self) -> datetime:
        return instant("The clock's value", self.clock())

    def tally_model_usage(self) -> None:
        """Adds what the model has spent since the last time to the store's tallies."""
        if self.model is not None:
            self.usage.tally_totals({f"model:{name}": n for name, n in asdict(self.model.usage).items()})

    @contextmanager
    def writing(self, owner: Owner) -> Iterator[Draft]:
        """A draft that is committed when the block ends. One at a time for an owner, across all workers.

        Call no model inside it: the owner's recall waits.
        """
        with self.library.leases.hold(write_lease(owner), patience=_PATIENCE), self.drafting(owner) as draft:
            yield draft

    @contextmanager
    def drafting(self, owner: Owner) -> Iterator[Draft]:
        """The same, for a caller that already holds the owner's `write_lease`."""
        with self.library.at_rest(owner) as shelf:
            draft = Draft(self.library, shelf, self.redactor, self.embedder)
            try:
                yield draft
                draft.commit()
            except BaseException:
                if not draft.is_empty:
                    shelf.unload()  # it shows changes that Chroma may not have
                raise
