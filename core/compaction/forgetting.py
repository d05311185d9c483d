"""How firmly a memory is held, and when it may fade to the archive."""

import math
from datetime import datetime, timedelta

from langgraph_souvenir.core.profile import is_in_profile
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.scoring import frequency

_DAY = timedelta(days=1)
_BASE_DAYS = 30
_LASTING = 12  # how much longer a standing truth lasts than a passing event
_IMPORTANT = 0.7
_FAINT, _CONSOLIDATED = 0.1, 0.3
_STANDING = frozenset({"preference", "constraint", "health", "habit", "lesson"})


def consolidation(record: Record, at: datetime) -> float:
    """Score from 0 to 1 how often and how lately a record was used, or if never, how lately it was said."""
    idle = _days(record.last_used_at or record.last_said_at, at)
    return 0.6 * frequency(record.uses) + 0.4 * math.exp(-idle / 30)


def retention(record: Record, at: datetime) -> float:
    """Return the forgetting curve's value: 1 when the memory was last rehearsed, then falling towards 0."""
    return math.exp(-_days(last_rehearsed(record), at) / stability_days(record))


def stability_days(record: Record) -> float:
    """Return how long retention takes to fall to 37%. Each use, mention and passed review adds to it."""
    reviews = max((schedule.repetitions for schedule in record.schedules), default=0)
    rehearsals = record.uses + 2 * (record.mentions - 1) + 3 * reviews
    lasting = _LASTING if _stands(record) else 1
    return _BASE_DAYS * lasting * (0.5 + record.importance) * math.sqrt(1 + rehearsals)


def last_rehearsed(record: Record) -> datetime:
    """Return when a record was last said, recalled, reviewed or handled, or the date of its plan."""
    times = [record.last_said_at, record.occurred_at, record.last_used_at]
    times += [schedule.due_at - schedule.interval_days * _DAY for schedule in record.schedules]
    times += [event.at for event in record.trace[1:] if event.actor == "user"]
    times += [record.trace[0].at] if _was_asked_for(record) else []
    return max(filter(None, times))


def can_fade(record: Record) -> bool:
    """Tell whether a record could ever fade. Only facts do: episodes are summarised instead."""
    # A one-valued fact (home, employer) has to be at hand on the day that another value replaces it.
    kept = (
        is_in_profile(record)
        or record.pinned
        or record.category == "rule"
        or (record.claim and record.claim.single)
    )
    return record.is_fact and not kept and record.importance < _IMPORTANT


def fades(record: Record, at: datetime) -> bool:
    if record.status != "active" or not can_fade(record):
        return False
    return retention(record, at) < _FAINT and consolidation(record, at) < _CONSOLIDATED


def _stands(record: Record) -> bool:
    return record.claim is not None or record.category in _STANDING or _was_asked_for(record)


def _was_asked_for(record: Record) -> bool:
    return bool(record.trace) and record.trace[0].action == "remembered"


def _days(start: datetime, end: datetime) -> float:
    return max(0.0, (end - start) / _DAY)
