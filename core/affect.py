"""Three decaying signals, fed by how the work goes, and the mode that they give.

A mode is a small bias on importance and recall. It holds numbers and never a word that was said.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, Self

from langgraph_souvenir.core.extraction.actions import Action, failed, only_reads
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.terms import fold

Outcome = Literal["success", "failure", "praise", "frustration"]
Mode = Literal["neutral", "urgency", "flow", "caution", "curiosity"]

# reward, stability, stress
_EFFECTS: Mapping[Outcome, tuple[float, float, float]] = {
    "success": (0.12, 0.22, -0.12),
    "failure": (-0.1, -0.25, 0.14),
    "praise": (0.4, 0.05, -0.2),
    "frustration": (-0.25, -0.15, 0.4),
}
_HALF_LIVES = (timedelta(hours=2), timedelta(hours=6), timedelta(hours=1))
_REACH: Mapping[Mode, float] = {"urgency": 0.0, "caution": 1.0, "neutral": 1.0, "flow": 1.0, "curiosity": 1.5}
_READ = 2_000

_PRAISE = re.compile(
    r"^\W*(?:(?:oh|wow|ok|yes|oui|thanks|merci)\W+)?(?:(?:that|this|it)(?:'s| is| was| looks) |c'est )?"
    r"(?:perfect|excellent|brilliant|awesome|amazing|fantastic|great|parfait|genial|super|nickel|impeccable|top)"
    r"\s*(?:[,.!]|$|thank|merci)"
    r"|\b(?:well done|(?:good|great|nice|excellent) (?:job|work|catch)\s*(?:[,.!]|$|on\b)|you nailed it"
    r"|(?:that|it|this) (?:works|worked)(?: now| great| perfectly| well)?\s*(?:[,.!]|$)|that (?:fixed|did) it"
    r"|(?:exactly|just) what i (?:wanted|needed)|you(?:'re| are) (?:the best|a lifesaver|brilliant|a genius)"
    r"|thanks? (?:you )?(?:so much|a lot)|bravo|bien joue|(?:bon|beau) (?:travail|boulot)|merci beaucoup"
    r"|ca (?:marche|fonctionne)\b|exactement ce qu)"
)
_FRUSTRATION = re.compile(
    r"\b(?:still (?:not working|broken|fail\w*|wrong|crash\w*|does ?n[o']t|is ?n[o']t)|wtf|ffs|a+r+gh+|u+gh+"
    r"|(?:it|this|that) (?:does ?n[o']t|did ?n[o']t|won't) work"
    r"|(?:broke\w*|fail\w*|wrong|crash\w*)(?: it)? again"
    r"|you (?:broke|ruined|ignored|keep \w+ing (?:the same|it wrong))"
    r"|you(?:'re| are) (?:not listening|useless)"
    r"|i (?:already|just) (?:told you|said)|how many times (?:do|have|must)|not what i (?:asked|wanted|said)"
    r"|(?:this|that|it)(?:'s| is) (?:so |really |getting )?(?:useless|ridiculous|frustrating|annoying|wrong)"
    r"|i(?:'m| am) (?:so |really |getting )?(?:frustrated|fed up|annoyed)|waste of (?:my )?time"
    r"|(?:marche|fonctionne) (?:toujours |encore )?(?:pas|plus)|j'en ai (?:marre|assez)|n'importe quoi\s*[.!]"
    r"|je (?:te |vous )?l'ai deja dit|pas (?:du tout )?ce que j'ai demande|ca m'(?:enerve|agace)|ras le bol"
    r"|c'est (?:encore |toujours )?(?:nul|faux|casse|penible|agacant)\b|tu as (?:tout )?casse)"
)
_UNMEANT = re.compile(
    r"\b(?:if|unless|whether|suppose|how|until|sure|not|never|hardly|comment|que|si|s'il|pas|jamais)\b|n't\b"
)


@dataclass(frozen=True, slots=True)
class Affect:
    """Each signal lies between -1 and 1 (stress from 0), and decays towards 0."""

    at: datetime
    reward: float = 0.0
    stability: float = 0.0
    stress: float = 0.0

    @property
    def mode(self) -> Mode:
        if self.stress >= 0.55:
            return "urgency"
        if self.stability <= -0.3 or self.stress >= 0.3:
            return "caution"
        if self.stability >= 0.5 and self.reward >= 0.2:
            return "flow"
        return "curiosity" if self.reward >= 0.3 else "neutral"

    def decayed(self, now: datetime) -> Self:
        if now <= self.at:
            return self
        left = _left_after(now - self.at)
        reward, stability, stress = self.reward * left[0], self.stability * left[1], self.stress * left[2]
        return replace(self, at=now, reward=reward, stability=stability, stress=stress)

    def after(self, outcome: Outcome, at: datetime) -> Self:
        """Return the state after an outcome. A past one, as in an import, counts for what is left of it."""
        state = self.decayed(at)
        pushes = [
            push * left for push, left in zip(_EFFECTS[outcome], _left_after(state.at - at), strict=True)
        ]
        reward, stability, stress = map(_pushed, (state.reward, state.stability, state.stress), pushes)
        return replace(state, reward=reward, stability=stability, stress=max(0.0, stress))


def outcome_of_run(action: Action) -> Outcome | None:
    """Judge a tool run as a failure or a success. One that only reads is no success."""
    return "failure" if failed(action) else None if only_reads(action) else "success"


def outcome_of_words(text: str) -> Outcome | None:
    """Praise or frustration in a user's own words, English or French: not quoted, supposed or denied."""
    said = [fold(sentence) for sentence in own_sentences(text[:_READ])]
    if any(_is_meant(_FRUSTRATION, sentence) for sentence in said):
        return "frustration"
    praised = any(_is_meant(_PRAISE, sentence) for sentence in said if not sentence.endswith("?"))
    return "praise" if praised else None


def shift(mode: Mode, record: Record) -> float:
    """Return what the mode adds to a hit's score, and to a new record's importance."""
    is_failure = record.category == "action" and ", which failed" in record.text
    if mode == "caution":
        return 0.15 if record.category == "lesson" else 0.1 * (is_failure or record.category == "constraint")
    if mode == "urgency":  # what can be acted on
        return 0.1 if record.kind == "procedural" or record.category == "decision" else 0.05 * is_failure
    if mode == "flow":  # what is under way, and what worked
        worked = record.category == "action" and not is_failure
        return 0.05 * (worked or record.category in ("decision", "project", "plan"))
    if mode == "curiosity":  # what is open, or was never looked at
        return 0.1 if record.category in ("hypothesis", "finding") else 0.03 * (record.uses == 0)
    return 0.0


def weighed(mode: Mode, record: Record) -> Record:
    """Return a new record with the importance that it has in this mode."""
    return replace(record, importance=min(1.0, round(record.importance + shift(mode, record), 3)))


def reach(mode: Mode) -> float:
    """Return how far recall spreads along links: not at all in urgency, furthest in curiosity."""
    return _REACH[mode]


def _is_meant(pattern: re.Pattern[str], sentence: str) -> bool:
    found = pattern.search(sentence)
    return found is not None and not _UNMEANT.search(sentence[: found.start()].rpartition(",")[2])


def _left_after(elapsed: timedelta) -> list[float]:
    return [0.5 ** (elapsed / half_life) for half_life in _HALF_LIVES]


def _pushed(signal: float, push: float) -> float:
    """Move a signal towards its bound, which it never passes."""
    return signal + push * (1 - signal if push > 0 else 1 + signal)
