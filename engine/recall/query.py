"""What a query asks for, beyond its vector."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Self

from langgraph_souvenir.core.redaction.detectors.findings import PLACEHOLDER
from langgraph_souvenir.core.text import cues
from langgraph_souvenir.core.text.dates import find_periods
from langgraph_souvenir.core.text.followups import leans_on_earlier
from langgraph_souvenir.core.text.sentences import sentences, shortened
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import spellings, words
from langgraph_souvenir.engine.recall.intent import Intent
from langgraph_souvenir.stores.index.index import attribute_tag

_READ = 2_000  # of a longer message, the start and the end say what it wants
MOST_TERMS = 48
_INNER_STOP = re.compile(r"[.!?…。！？\n].", re.DOTALL)


@dataclass(slots=True)
class Query:
    text: str  # what gets embedded
    question: str  # its last question, when that is only a part of it
    terms: list[tuple[str, ...]]
    speakers: list[str]
    periods: list[tuple[float, float]]
    intent: Intent

    @property
    def is_exact(self) -> bool:
        """Whether it names an identifier or a date."""
        return bool(self.periods) or any(is_identifier(forms[0]) for forms in self.terms)

    @classmethod
    def of_terms(cls, texts: Iterable[str]) -> Self:
        """Make a query that only looks for the words of these texts."""
        return cls("", "", spellings(" ".join(texts))[:MOST_TERMS], [], [], Intent())

    @classmethod
    def read(cls, text: str, speakers: Iterable[str | None], now: datetime) -> Self:
        text = shortened(PLACEHOLDER.sub("", text).strip() or text, _READ)
        lowered = text.lower()
        named = [
            name for name in speakers if name and name[:3].lower() in lowered and _name(name).search(text)
        ]
        # A speaker's name says whose words are wanted. Left in, it would find those who address them.
        subject = text
        for name in named:
            subject = _name(name).sub(lambda found: "" if found[0][0].isupper() else found[0], subject)
        terms = spellings(subject)
        if named and not terms:
            subject, terms = text, spellings(text)
        if len(terms) > MOST_TERMS:
            terms = terms[: MOST_TERMS // 2] + terms[-MOST_TERMS // 2 :]
        said = words(subject)
        return cls(
            text=" ".join(subject.split()),
            question=_last_question(subject),
            terms=_with_attributes(terms, said),
            speakers=named,
            periods=[
                (p.start.timestamp(), p.end.timestamp()) for p in find_periods(text, relative_to=now)[:4]
            ],
            intent=Intent.of(subject, said, len(terms), names_speaker=bool(named)),
        )


def _with_attributes(terms: list[tuple[str, ...]], said: list[str]) -> list[tuple[str, ...]]:
    """Let "live" also find a home that was stated as "I moved to Lyon"."""
    for attribute, hints in cues.ATTRIBUTES.items():
        for forms in spellings(" ".join(hints.intersection(said))) if not hints.isdisjoint(said) else ():
            terms = [(*each, attribute_tag(attribute)) if each[0] == forms[0] else each for each in terms]
    return terms


def _last_question(text: str) -> str:
    """Return the question that ends a longer message, whose other sentences would drown it; or ""."""
    if "?" not in text or not _INNER_STOP.search(text):
        return ""
    asked = next((part for part in reversed(sentences(text)) if part.endswith("?")), "")
    return (
        asked
        if len(asked) < 0.75 * len(text) and not is_small_talk(asked) and not leans_on_earlier(asked)
        else ""
    )


@lru_cache(maxsize=1_024)
def _name(speaker: str) -> re.Pattern[str]:
    """Build a pattern for a speaker's whole name, or their first name."""
    whole = speaker.replace("_", " ").strip() or speaker
    forms = dict.fromkeys([speaker, whole, *(first for first in whole.split()[:1] if len(first) > 2)])
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, forms))})(?:['’]s)?(?!\w)", re.IGNORECASE)


def is_identifier(term: str) -> bool:
    """Tell whether a term is like PAY-2217, src/app.ts or 88412, and not "well-known", a day or a year."""
    if term.isalpha():
        return False
    if term.isdigit():
        return len(term) > 4 or (len(term) > 2 and not 1900 <= int(term) <= 2100) if term.isascii() else False
    return not term.replace("-", "").isalpha() and not (
        term[0].isdigit() and term[-2:].isalpha() and len(term) < 5
    )
