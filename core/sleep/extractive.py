"""A summary without a model: the sentences that say the most, one a line, each under its speaker's name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.sentences import sentence_spans, shortened
from langgraph_souvenir.core.text.terms import terms

_SHARE, _LEAST_ROOM, _ROOM_PER_LEVEL = 0.25, 200, 500
_LONGEST_LINE = 320
_ROLES = {"user": "User", "agent": "Assistant", "tool": "Tool", "inferred": "Note"}


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    terms: frozenset[str]


def extract_summary(sources: Sequence[Record]) -> str:
    """Whole sentences in their order, each chosen for what it adds. Empty if all are outdated."""
    lines = [line for source in sources for line in _lines(source)]
    room, chosen, covered = room_for(sources), [], set[str]()
    while fitting := [n for n, x in enumerate(lines) if x.terms - covered and (len(x.text) <= room or not chosen)]:
        best = max(fitting, key=lambda n: len(lines[n].terms - covered) / len(lines[n].text) ** 0.5)
        chosen.append(best)
        covered |= lines[best].terms
        room -= len(lines[best].text) + 1
    return "\n".join(lines[n].text for n in sorted(chosen))


def room_for(sources: Sequence[Record]) -> int:
    """How many characters a summary of these may have."""
    most = _ROOM_PER_LEVEL * min(3, 1 + max((source.level for source in sources), default=0))
    return int(min(most, max(_LEAST_ROOM, _SHARE * sum(len(source.text) for source in sources))))


def voice_of(episode: Record) -> str:
    """Who spoke. No name can make an agent pass for a user, or end the label early."""
    name = " ".join(re.findall(r"[\w@'-]+", episode.speaker or ""))[:40]
    role = _ROLES[episode.origin]
    return role if not name else name if episode.origin == "user" else f"{role} {name}"


def _lines(source: Record) -> Iterator[_Line]:
    for start, end in sentence_spans(source.text):
        if not any(old.start < end and start < old.end for old in source.outdated):
            text = shortened(source.text[start:end], _LONGEST_LINE)
            yield _Line(text if source.level else f"{voice_of(source)}: {text}", frozenset(terms(text)))
