"""What an extractor proposes, before it is verified and reconciled."""

from dataclasses import dataclass
from datetime import datetime

from langgraph_souvenir.core.records import Claim, Kind


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """A proposed fact or rule."""

    text: str
    kind: Kind = "semantic"
    category: str = "fact"
    importance: float = 0.5
    themes: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    occurred_at: datetime | None = None  # only when the words name a date
    vital: bool = False
    claim: Claim | None = None
    sources: tuple[str, ...] = ()  # ids of the episodes that it cites
    replaces: tuple[str, ...] = ()  # ids of stored facts that a model says it changes
