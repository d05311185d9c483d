"""What an extractor proposes, before it is verified and reconciled."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from langgraph_souvenir.core.records import Claim, Kind, Record
from langgraph_souvenir.core.text.terms import terms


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
    expires_at: datetime | None = None  # for an instruction with a time limit
    rule: str = ""  # the name of the rule that found it, for the trace
    sources: tuple[str, ...] = ()  # ids of the episodes that it cites
    replaces: tuple[str, ...] = ()  # ids of stored facts that a model says it changes


def likeliest_source(text: str, episodes: Sequence[Record]) -> Record:
    """Pick the episode that shares most words with a fact that cites none. Its speaker's name counts."""
    if len(episodes) == 1:
        return episodes[0]
    wanted = set(terms(text))
    return max(
        episodes, key=lambda each: len(wanted.intersection(terms(f"{each.speaker or ''} {each.text}")))
    )
