"""Three decaying signals, fed by how the work goes, and the mode that they give.

A mode is a small bias on importance and recall. It holds numbers and never a word that was said.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, Self

from langgraph_souvenir.core.records import Record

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


def _left_after(elapsed: timedelta) -> list[float]:
    return [0.5 ** (elapsed / half_life) for half_life in _HALF_LIVES]


def _pushed(signal: float, push: float) -> float:
    """Move a signal towards its bound, which it never passes."""
    return signal + push * (1 - signal if push > 0 else 1 + signal)
