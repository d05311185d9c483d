"""What the index notes about each record, one bit a trait."""

import re
from itertools import count, islice

from langgraph_souvenir.core.profile import is_in_profile
from langgraph_souvenir.core.records import Record

_BITS = (1 << bit for bit in count())
EPISODE, FACT, SUMMARY, RULE, LESSON, PREFERENCE, VITAL, EXCERPT, PROFILE = islice(_BITS, 9)
BY_USER, ASKS, ENDS_ASKING, TELLS_TIME, NAMES = islice(_BITS, 5)
COMBINATIONS = next(_BITS)
ANY = EPISODE | FACT | SUMMARY  # a row without any of these is dead

_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|since|weekend|weeks?|months?|years?"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d{4}|hier|aujourd|demain|dernière|dernier|prochaine?"
    r"|depuis|récemment|semaines?|mois|ans|année|lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche)\b"
)
_NAME = re.compile(r"(?<=[a-zà-ÿ] )[\"“«]?[A-ZÀ-Þ][^\W\d]")
# What a person wants or must avoid bears on requests that share no word with it.
_STANDING = frozenset({"preference", "constraint", "health", "habit"})


def traits(record: Record) -> int:
    text = record.text
    form = SUMMARY if record.level else EPISODE if record.kind == "episodic" else FACT
    return (
        form
        | RULE * (record.category == "rule")
        | LESSON * (record.category == "lesson")
        | PREFERENCE * (form == FACT and record.category in _STANDING)
        | BY_USER * (record.origin == "user")
        | ASKS * ("?" in text)
        | ENDS_ASKING * text.endswith("?")
        | TELLS_TIME * (_TIME.search(text.lower()) is not None)
        | NAMES * (_NAME.search(text) is not None)
        | VITAL * (record.vital or record.pinned)
        | PROFILE * is_in_profile(record)
        | EXCERPT * is_excerpt(record)
    )


def is_excerpt(record: Record) -> bool:
    """Whether the rules cut this fact from an episode, so that it says nothing that the episode does not."""
    cut_by_rules = bool(record.trace) and (record.trace[0].action, record.trace[0].actor) == (
        "extracted",
        "rules",
    )
    return cut_by_rules and record.kind == "semantic" and not record.level
