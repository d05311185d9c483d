"""What a query asks for, beyond its vector."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Self

from langgraph_souvenir.core.redaction.findings import PLACEHOLDER
from langgraph_souvenir.core.text.dates import find_periods
from langgraph_souvenir.core.text.followups import leans_on_earlier
from langgraph_souvenir.core.text.sentences import sentences, shortened
from langgraph_souvenir.core.text.smalltalk import asks_about_self, is_small_talk
from langgraph_souvenir.core.text.terms import spellings

_READ = 2_000  # of a longer message, the start and the end say what it wants
MOST_TERMS = 48
_WHEN = re.compile(
    r"^\W*(?:when|quand)\b|\b(?:how long|(?:what|which) (?:year|month|day|date|time)|(?:depuis|c'est) quand"
    r"|combien de temps|quel(?:le)? (?:jour|date|année|mois|heure))\b"
)
_WHO_OR_WHERE = re.compile(r"\b(?:where|who|which|names?|called|où|qui|quel(?:le)?s?|nom|appelle)\b")
_ADVICE = re.compile(
    r"\b(?:recommend\w*|suggest\w*|advi[sc]e|best|good|great|some|should|must|top|ideas?|tips?|ways?|options?"
    r"|plan|find|choose|help|how (?:can|do|to)|(?:can|could) i|looking for|i (?:want|need|would|['’]d)"
    r"|conseil\w*|recommand\w*|sugg[eè]r\w*|propos\w*|meilleur\w*|idées?|bons?|bonnes?"
    r"|choisir|devrais|cherche|aide\w*)\b"
)
_ORDER = re.compile(
    r"\W*(?:(?:please|(?:can|could|would) you|let['’]s|(?:peux-tu|pouvez-vous)(?: me)?) )*"
    r"(?:add|book|build|buy|code|cook|create|design|draft|generate|get|give|implement|list|make|order|organi[sz]e"
    r"|pick|prepare|refactor|schedule|set|show|start|write|(?:ach[eè]t|ajout|command|cré|donn|organis|prépar|réserv"
    r"|trouv)e[rz]?|écri\w+|fai\w+)\b"
)
_OF_THE_PAST = re.compile(r"\W*(?:(?:when|where|who|what|which|why|how)(?: \w+){0,2} )?(?:did|was|were)\b")
_INNER_STOP = re.compile(r"[.!?…。！？\n].", re.DOTALL)
_PERSONAL = re.compile(r"\b(?:i|me|my|we|our|je|j|m|moi|mon|ma|mes|nous|notre|nos)\b")


@dataclass(slots=True)
class Query:
    text: str  # what gets embedded
    question: str  # its last question, when that is only a part of it
    terms: list[tuple[str, ...]]
    speakers: list[str]
    periods: list[tuple[float, float]]
    asks_when: bool
    asks_name: bool
    asks_about_self: bool
    asks_advice: bool
    is_personal: bool  # speaks of "I" or "my", so it is hardly general knowledge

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
        return cls(
            text=" ".join(subject.split()),
            question=_last_question(subject),
            terms=terms,
            speakers=named,
            periods=[
                (p.start.timestamp(), p.end.timestamp()) for p in find_periods(text, relative_to=now)[:4]
            ],
            asks_when=_WHEN.search(lowered) is not None,
            asks_name=_WHO_OR_WHERE.search(lowered) is not None,
            asks_advice=not named and _asks_advice(lowered, len(terms)),
            is_personal=_PERSONAL.search(lowered) is not None,
            asks_about_self=len(terms) < 4 and asks_about_self(text),
        )


def _last_question(text: str) -> str:
    """In "Thanks for the recipe. Where do I live?", the first sentence would drown the second."""
    if "?" not in text or not _INNER_STOP.search(text):
        return ""
    asked = next((part for part in reversed(sentences(text)) if part.endswith("?")), "")
    return (
        asked
        if len(asked) < 0.75 * len(text) and not is_small_talk(asked) and not leans_on_earlier(asked)
        else ""
    )


def _asks_advice(lowered: str, terms: int) -> bool:
    """Whether tastes and constraints may bear on it, as on an order or a long request."""
    if not terms or _OF_THE_PAST.match(lowered):
        return False
    return terms > 5 or _ADVICE.search(lowered) is not None or _ORDER.match(lowered) is not None


@lru_cache(maxsize=1_024)
def _name(speaker: str) -> re.Pattern[str]:
    """A speaker's whole name, or their first name."""
    whole = speaker.replace("_", " ").strip() or speaker
    forms = dict.fromkeys([speaker, whole, *(first for first in whole.split()[:1] if len(first) > 2)])
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, forms))})(?:['’]s)?(?!\w)", re.IGNORECASE)
