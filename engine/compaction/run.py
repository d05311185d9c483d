"""What the steps of one run share: its settings, its model budget, and its report."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Any

from langgraph_souvenir.core.batches import batches
from langgraph_souvenir.core.errors import cause_of
from langgraph_souvenir.core.llm import Model, ModelError, Usage
from langgraph_souvenir.core.records import Event, Owner, Record
from langgraph_souvenir.engine.common.engine import Engine

_COUNTS = (
    *("owners", "busy", "summaries", "facts", "archived", "deleted", "deferred", "levels"),
    *("links", "strengthened", "pruned", "themes", "suggested", "faded", "revived"),
)
_ERRORS_IN_A_ROW = 3
READ_AT_ONCE = 200


@dataclass(frozen=True, slots=True)
class Policy:
    """The settings of `compaction_graph`, checked."""

    older_than: timedelta
    retention: timedelta | None
    max_model_calls: int | None

    def __post_init__(self) -> None:
        check_period("older_than", self.older_than)
        if self.retention is not None:
            check_period("retention", self.retention)
        check_cap(self.max_model_calls)


def check_period(name: str, value: object) -> timedelta:
    if not isinstance(value, timedelta):
        raise TypeError(f"{name} must be a timedelta, such as timedelta(days=7), not {value!r}.")
    if value < timedelta(0):
        raise ValueError(f"{name} must not be negative.")
    return value


def check_cap(value: object) -> int | None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, int) or value < 0):
        raise ValueError(f"max_model_calls must be a whole number, 0 or more, not {value!r}.")
    return value


class Allowance(Model):
    """The memory's model, counted apart from live turns. Retries count against the cap too."""

    def __init__(self, model: Model, most_calls: int | None) -> None:
        vars(self).update(vars(model))
        self.usage = Usage()
        self.errors_in_a_row = 0
        self._most_calls = most_calls

    @property
    def spent(self) -> bool:
        """Whether the cap is reached, or the provider has failed too often for this run."""
        capped = self._most_calls is not None and self.usage.calls >= self._most_calls
        return capped or self.errors_in_a_row >= _ERRORS_IN_A_ROW

    def _attempt(self, messages: list[tuple[str, str]]) -> Any:
        if self.spent:
            raise ModelError("This run has no model calls left.")
        return super()._attempt(messages)


@dataclass(slots=True, kw_only=True)
class Run:
    """One run of compaction, over any number of owners."""

    engine: Engine
    now: datetime
    policy: Policy
    dry_run: bool
    model: Allowance | None
    progress: Callable[[str, int, int], None]
    stopping: Callable[[], bool]
    counts: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(_COUNTS, 0)))
    failures: list[dict[str, str]] = field(default_factory=list)

    @property
    def cutoff(self) -> float:
        """The timestamp up to which an episode is old enough to be compacted."""
        return self.now.timestamp() - self.policy.older_than.total_seconds()

    def read(self, owner: Owner, ids: Sequence[str]) -> list[Record]:
        """Read records a batch at a time, so that the owner's recall runs in between."""
        records: list[Record] = []
        for batch in batches(ids, READ_AT_ONCE):
            with self.engine.repository.read(owner) as stored:
                records += stored.get(batch).values()
        return records

    def is_expired(self, record: Record) -> bool:
        """Tell whether retention deletes this record, once it is archived."""
        retention = self.policy.retention
        is_old = retention is not None and self.now - record.last_said_at >= retention
        return is_old and record.kind == "episodic" and not record.pinned

    def event(self, action: str, reason: str) -> Event:
        return Event(self.now, action, "compaction", reason)

    def fail(self, owner: Owner, step: str, error: BaseException) -> None:
        whose = "user_id" if owner.type == "user" else "space"
        failure = {whose: owner.name, "step": step, "error": cause_of(error)}
        if failure not in self.failures[-10:]:  # many chains may fail for one cause
            self.failures.append(failure)

    def note(self, owner: Owner, topic: str, body: Any) -> None:
        """Keep a note for the next run, unless the owner has just been erased."""
        repository = self.engine.repository
        if not self.dry_run:
            with repository.write_lease(owner), repository.read(owner) as stored:
                if stored.exists:
                    repository.metadata.put(topic, body, owner=owner)

    def tally_model_usage(self) -> None:
        if self.model and not self.dry_run:
            for name, amount in asdict(self.model.usage).items():
                self.engine.usage.tally(f"model:{name}", amount)

    def report(self) -> dict[str, Any]:
        used = self.model.usage if self.model else Usage()
        return {
            "dry_run": self.dry_run,
            **self.counts,
            "model_calls": used.calls,
            "tokens": used.input_tokens + used.output_tokens,
            "failures": self.failures,
        }
