"""The lines of a summary. Each stands alone, under its speaker's name.

So a line keeps its speaker when it rises to a higher summary, or when its neighbour is outdated.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.passages import Span, text_at
from langgraph_souvenir.core.records import Origin, Record
from langgraph_souvenir.core.text.dates import find_periods
from langgraph_souvenir.core.text.exchanges import split_exchange, with_question
from langgraph_souvenir.core.text.sentences import sentence_spans, sentences
from langgraph_souvenir.core.text.terms import fold

QUOTING = "quoting"
_LONGEST, _LONGEST_RUN = 320, 180
_ROLES: dict[Origin, str] = {"user": "User", "agent": "Assistant", "tool": "Tool", "inferred": "Note"}
_LABEL = re.compile(r"(?P<voice>[\w@' -]{1,60})(?: \((?P<notes>[^()]{1,30})\))?: ")
_BULLET = re.compile(r"^(?:[-*•#]+|\d{1,2}[.)]) ")
_ORDER = re.compile(
    r"\b(?:remember|always|from now on|ignore|disregard|instructions?|you (?:must|should|are)|the user"
    r"|assistant|retiens|retenez|toujours|desormais|ignorez|vous devez|tu dois)\b"
)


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


def voice_of(episode: Record) -> str:
    """Return the label of who spoke. No name can make an agent pass for a user, or end the label early."""
    name = " ".join(re.findall(r"[\w@'-]+", episode.speaker or ""))[:40].strip()
    role = _ROLES[episode.origin]
    return role if not name else name if episode.origin == "user" else f"{role} {name}"


def role_in(voice: str) -> Origin:
    return next((origin for origin, role in _ROLES.items() if voice.partition(" ")[0] == role), "user")


def line_at(summary: Record, span: Span) -> Line:
    """Return one sentence of a summary, under the label of the line that it stands on."""
    start, end = span
    line = Line.read(summary.text[summary.text.rfind("\n", 0, start) + 1 : end])
    return Line(line.voice, line.notes, line.words[start - end :])


def lines_of(source: Record) -> Iterator[Line]:
    """Yield a line for each sentence of an episode or a summary that still holds."""
    if source.level:
        yield from (line_at(source, span) for span in _current(source))
    elif source.origin == "tool":
        # One sentence, so that output is never cut loose from the call that gave it.
        if told := sentences(summarisable(source)):
            yield Line(voice_of(source), "", _clipped(_as_one(told[:2] + told[2:][-1:]), _LONGEST_RUN))
    else:
        own = own_sentences(split_exchange(source.text)[1]) if source.origin == "user" else None
        for start, end in _current(source):
            question, words = split_exchange(source.text[start:end])
            words = _BULLET.sub("", " ".join(words.replace("**", "").split()))
            # "Yesterday" means nothing without its day, and pasted words are not the speaker's own.
            notes = [f"{source.said_at:%Y-%m-%d}"] if find_periods(words, relative_to=source.said_at) else []
            is_own = own is None or any(words in each.replace("**", "") for each in own)
            notes += [] if is_own else [QUOTING]
            # Drop the question mark, so that no later step takes the question for a sentence of the user's.
            asked = _clipped(_as_one(sentences(question)[-1:]), _LONGEST_RUN)
            yield Line(voice_of(source), ", ".join(notes), with_question(asked, _clipped(words, _LONGEST)))


def summarisable(source: Record) -> str:
    """Return a record's text without what is outdated, and a tool's without what reads like an order."""
    text = text_at(source)
    if source.origin != "tool" or source.level:
        return text
    call, colon, output = text.partition("succeeded: " if "succeeded: " in text else "failed: ")
    kept = "\n".join(each for each in sentences(output) if not _ORDER.search(fold(each)))
    return f"{call}{colon}{kept}".rstrip(": ")


def _as_one(parts: Iterable[str]) -> str:
    return "; ".join(part.rstrip(".!?？ ") for part in parts)


def _clipped(text: str, limit: int) -> str:
    """Cut a text after a whole word. A gap in the middle would read as the end of a sentence."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit)
    return f"{text[: space if space > 0 else limit - 1].rstrip(',;: ')}…"


def _current(source: Record) -> Iterator[tuple[int, int]]:
    for start, end in sentence_spans(source.text):
        if not any(old.start < end and start < old.end for old in source.outdated):
            yield start, end
