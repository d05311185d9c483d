"""Whether the dates in a statement follow from its evidence and from when that was said."""

import re
from collections.abc import Sequence
from datetime import timedelta

from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.dates import Period, find_periods
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import fold, words

_LASTING = re.compile(r"(?i)\b(?:for|depuis) (\w+ (?:years?|months?|weeks?|ans?|mois|semaines?))\b")
_ANY_LANGUAGE = re.compile(
    r"(?:\b\d\d?\.? (?:de )?[^\W\d]+ (?:de )?|\b\d\d?[./]\d\d?[./])(20\d\d)\b(?: года)?"
    r"|(20\d\d)(?:-\d\d-\d\d|[年년] ?\d\d?[月월](?: ?\d\d?[日일])?)"
)


def without_dates(text: str, evidence: Sequence[Record]) -> tuple[str, bool]:
    """Return the statement with its dates blanked, and whether the evidence leads to each of them."""
    said_at = max(record.said_at for record in evidence)
    if _ANY_LANGUAGE.search(text) and not any(_is_readable(record.text) for record in evidence):
        # "Gestern" cannot be resolved here, so any date near the message's own passes.
        text = _ANY_LANGUAGE.sub(lambda m: " " if abs(int(m[1] or m[2]) - said_at.year) <= 1 else m[0], text)
    stated = find_periods(text, relative_to=said_at)
    allowed = [period for record in evidence for period in _periods(record)] if stated else []
    agree = True
    for period in stated:
        left, right = period.span
        readings = [period, *find_periods(text[left:right], relative_to=said_at, ahead=True)]
        meets = any(one.start < other.end and other.start < one.end for one in readings for other in allowed)
        agree &= meets or any(fold(text[left:right]) in fold(record.text) for record in evidence)
        text = text[:left] + " " * (right - left) + text[right:]
    return text, agree


def _periods(record: Record) -> list[Period]:
    """Return the times that a message names, read both ways; else the time it was said."""
    text = _LASTING.sub(r"\1 ago, il y a \1", record.text)
    named = [
        p for ahead in (False, True) for p in find_periods(text, relative_to=record.said_at, ahead=ahead)
    ]
    return named or [Period(record.said_at, record.said_at + timedelta(seconds=1), (0, 0))]


def _is_readable(text: str) -> bool:
    """Tell whether the text looks English or French, the languages whose dates can be resolved."""
    found = words(text)
    return sum(word in ENGLISH or word in FRENCH for word in found) >= max(1, len(found) / 5)
