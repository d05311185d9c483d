"""The parts that a `Memory`'s operations share."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime

from langgraph_souvenir.core.limits import instant
from langgraph_souvenir.core.llm import Model
from langgraph_souvenir.core.profile import PROFILE_TOKENS
from langgraph_souvenir.core.redaction import Redactor
from langgraph_souvenir.core.scoring import Weights
from langgraph_souvenir.stores.deferred_vectors import DeferredVectors
from langgraph_souvenir.stores.embedding.embedder import Embedder
from langgraph_souvenir.stores.repository import Repository
from langgraph_souvenir.stores.usage import UsageCounter


@dataclass(frozen=True, slots=True, kw_only=True)
class Engine:
    repository: Repository
    embedder: Embedder
    redactor: Redactor
    weights: Weights
    model: Model | None
    clock: Callable[[], datetime]
    usage: UsageCounter
    vectors: DeferredVectors
    affect: bool = False
    profile_tokens: int = PROFILE_TOKENS
    private_tools: frozenset[str] = frozenset()
    approve_rules: bool = False

    def now(self) -> datetime:
        return instant("The clock's value", self.clock())

    def tally_model_usage(self) -> None:
        """Add what the model has spent since the last time to the store's tallies."""
        if self.model is not None:
            self.usage.tally_totals({f"model:{name}": n for name, n in asdict(self.model.usage).items()})
