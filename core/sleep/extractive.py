"""A summary without a model: the sentences that say the most, one a line, each under its speaker's name.

A line stands alone, so it keeps its speaker when it rises to a higher summary or its neighbour is outdated.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.records import Origin, Record
from langgraph_souvenir.core.sleep.salience import term_weights, worth
from langgraph_souvenir.core.text.dates import find_periods
from langgraph_souvenir.core.text.sentences import sentence_spans, sentences, shortened

NOTHING = "[…]"  # the summary of a chain that is all outdated, and kept only to answer for the past
_SHARE, _LEAST_ROOM = 0.36, 240
_MOST_ROOM = (600, 1_000, 1_200)  # by level
_LONGEST_LINE = 320
_BREVITY = 0.4  # how much a line's length counts against it
_SUBJECT, _SAID = 0.5, 0.5  # a term counts for more if several sources have it, and for less once it is in
_WORTH_A_LINE = 0.2  # of the best line's value; room is left empty rather than filled with less
_ROLES: dict[Origin, str] = {"user": "User", "agent": "Assistant", "tool": "Tool", "inferred": "Note"}
_PRIORS = {"user": 1.0, "agent": 0.6, "tool": 0.6, "inferred": 1.0}
_QUOTING = "quoting"
_LABEL = re.compile(r"(?P<voice>[\w@' -]{1,60})(?: \((?P<notes>[^()]{1,30})\))?: ")


@dataclass(frozen=True, slots=True)
class Line:
    voice: str  # empty in a model's prose, which names its speakers itself
    notes: str
    words: str

    @classmethod
    def read(cls, text: str) -> "Line":
        label = _LABEL.match(text)
        return cls(label["voice"], label["notes"] or "", text[label.end() :]) if label else cls("", "", text)

    def __str__(self) -> str:
        notes = f" ({self.notes})" if self.notes else ""
        return f"{self.voice}{notes}: {self.words}" if self.voice else self.words


def extract_summary(sources: Sequence[Record]) -> str:
    """Whole sentences in their order, each chosen for what it adds."""
    said = [(number, line) for number, source in enumerate(sources) for line in lines_of(source)]
    texts = [str(line) for _, line in said]
    weights = [term_weights(line.words) for _, line in said]
    values: list[float] = [_value(line, sources[n]) / (len(str(line)) + 30) ** _BREVITY for n, line in said]
    # What several sources speak of is the subject. A name that is only called out is not.
    spread = Counter(term for _, term in {(n, t) for (n, _), w in zip(said, weights, strict=True) for t in w})
    fresh = {term: 1 + _SUBJECT * math.log(count) for term, count in spread.items()}
    fresh |= {term: 0.0 for voice in {line.voice for _, line in said} for term in term_weights(voice)}

    def gain(n: int) -> float:
        return values[n] * sum(weight * fresh[term] for term, weight in weights[n].items())

    room, left, least = room_for(sources), list(range(len(said))), 0.0
    chosen: list[int] = []
    while left and (gain(best := max(left, key=gain)) > least or not chosen):
        least = least or _WORTH_A_LINE * gain(best)
        chosen.append(best)
        fresh |= {term: _SAID * fresh[term] for term in weights[best]}
        room -= len(texts[best]) + 1
        left = [n for n in left if len(texts[n]) <= room and said[n][1].words != said[best][1].words]
    return "\n".join(texts[n] for n in sorted(chosen)) or NOTHING


def room_for(sources: Sequence[Record]) -> int:
    """How many characters a summary of these may have."""
    level = max((source.level for source in sources), default=0)
    most = _MOST_ROOM[min(level, len(_MOST_ROOM) - 1)]
    return int(min(most, max(_LEAST_ROOM, _SHARE * sum(len(source.text) for source in sources))))


def voice_of(episode: Record) -> str:
    """Who spoke. No name can make an agent pass for a user, or end the label early."""
    name = " ".join(re.findall(r"[\w@'-]+", episode.speaker or ""))[:40].strip()
    role = _ROLES[episode.origin]
    return role if not name else name if episode.origin == "user" else f"{role} {name}"


def role_in(voice: str) -> Origin:
    return next((origin for origin, role in _ROLES.items() if voice.partition(" ")[0] == role), "user")


def lines_of(source: Record) -> Iterator[Line]:
    """What still holds of an episode or a summary."""
    if source.origin == "tool" and not source.level:
        # Output is never cut loose from the call that gave it.
        if run := " ".join(sentences(text_at(source))[:1]):
            yield Line(voice_of(source), "", shortened(run, _LONGEST_LINE))
        return
    own = own_sentences(source.text) if source.origin == "user" and not source.level else None
    for start, end in sentence_spans(source.text):
        if any(old.start < end and start < old.end for old in source.outdated):
            continue
        words = " ".join(source.text[start:end].split())
        if source.level:
            label = Line.read(source.text[source.text.rfind("\n", 0, start) + 1 : end])
            yield label if label.words == Line.read(words).words else Line(label.voice, label.notes, words)
            continue
        # "Yesterday" means nothing without its day, and pasted words are not the speaker's own.
        notes = [f"{source.said_at:%Y-%m-%d}"] if find_periods(words, relative_to=source.said_at) else []
        notes += [_QUOTING] if own is not None and not any(s in words for s in own) else []
        yield Line(voice_of(source), ", ".join(notes), shortened(words, _LONGEST_LINE))


def _value(line: Line, source: Record) -> float:
    prior = _PRIORS[role_in(line.voice)] * (0.5 if _QUOTING in line.notes else 1.0)
    return prior * worth(line.words) * (0.5 + source.importance)
