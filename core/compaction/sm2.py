"""SM-2: when to review a card again."""

from dataclasses import replace
from datetime import datetime, timedelta

from langgraph_souvenir.core.records import Schedule

_LEAST_EASE = 1.3
_PASS = 3
_LONGEST_DAYS = 36_500  # intervals grow without end, and dates do not


def graded(schedule: Schedule, grade: int, now: datetime) -> Schedule:
    """The schedule after a grade from 0 (forgotten) to 5 (perfect)."""
    if isinstance(grade, bool) or not isinstance(grade, int) or not 0 <= grade <= 5:
        raise ValueError(f"grade must be a whole number from 0 to 5, not {grade!r}.")
    repetitions = schedule.repetitions + 1 if grade >= _PASS else 0
    days = {0: 1, 1: 1, 2: 6}.get(repetitions) or round(schedule.interval_days * schedule.ease)
    days = min(days, _LONGEST_DAYS)
    ease = schedule.ease + 0.1 - (5 - grade) * (0.08 + (5 - grade) * 0.02)
    return replace(
        schedule,
        due_at=now + timedelta(days=days),
        ease=max(_LEAST_EASE, round(ease, 2)),
        interval_days=days,
        repetitions=repetitions,
    )
