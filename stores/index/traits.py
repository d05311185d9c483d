"""What the index notes about each record, one bit a trait."""

import re
from itertools import count, islice, pairwise

from langgraph_souvenir.core.languages import word_set
from langgraph_souvenir.core.profile import is_in_profile
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text import cues
from langgraph_souvenir.core.text.exchanges import split_exchange
from langgraph_souvenir.core.text.smalltalk import has_courtesy
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import words

_BITS = (1 << bit for bit in count())
# What the record is
EPISODE, FACT, SUMMARY, RULE, LESSON, PREFERENCE, VITAL, EXCERPT, PROFILE, BY_USER, BY_ASSISTANT = islice(
    _BITS, 11
)
# What its words hold
ASKS, ENDS_ASKING, TELLS_TIME, NAMES, NUMBER, OF_SELF, OF_RELATIVE, TELLS_CHANGE, NOT_ENGLISH = islice(
    _BITS, 9
)
# "i downgraded to basic": it names a new value, but not of what
BARE_CHANGE = next(_BITS)
# Messages that say little: a question and no more, a pleasantry or a brief remark, a reply that knew nothing
MERE_QUESTION, SLIGHT, KNEW_NOTHING = islice(_BITS, 3)
ANY = EPISODE | FACT | SUMMARY  # a row without any of these is dead

_NAME = re.compile(r"(?<=[a-zà-ÿ] )[\"“«]?[A-ZÀ-Þ][^\W\d]")
_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"\b\d{4}\b")
_TWO_CLAUSES = re.compile(r"[.!;,:\n]\s+\S")
# What a person wants or must avoid bears on requests that share no word with it.
_STANDING = frozenset({"preference", "constraint", "health", "habit"})
_BARE_WORDS = 6
_QUESTION_WORDS, _PLEASANTRY_WORDS, _REMARK_WORDS, _EMPTY_REPLY_WORDS = 14, 8, 20, 50


def traits(record: Record) -> int:
    form = SUMMARY if record.level else EPISODE if record.kind == "episodic" else FACT
    question, text = split_exchange(record.text)
    said = words(text)
    found = (
        form
        | RULE * (record.category == "rule")
        | LESSON * (record.category == "lesson")
        | PREFERENCE * (form == FACT and record.category in _STANDING)
        | VITAL * (record.vital or record.pinned)
        | EXCERPT * is_excerpt(record)
        | PROFILE * is_in_profile(record)
        | BY_USER * (record.origin == "user")
        | BY_ASSISTANT * (form == EPISODE and record.origin == "agent")
        | OF_SELF * bool(question)
        | _of_words(text, said)
    )
    return found | _of_message(text, said, found) if record.category == "message" and not question else found


def is_excerpt(record: Record) -> bool:
    """Tell whether the rules cut this fact from an episode, so that it says nothing more than that does."""
    by_rules = any((event.action, event.actor) == ("extracted", "rules") for event in record.trace[:1])
    return by_rules and record.kind == "semantic" and record.is_fact


def _of_words(text: str, said: list[str]) -> int:
    held, has_digit = set(said), _DIGIT.search(text) is not None
    return (
        ASKS * ("?" in text)
        | ENDS_ASKING * text.endswith("?")
        | TELLS_TIME * (not held.isdisjoint(cues.TIME) or (has_digit and _YEAR.search(text) is not None))
        | NAMES * (_NAME.search(text) is not None)
        | NUMBER * (has_digit or not held.isdisjoint(cues.NUMBER))
        | OF_SELF * (not held.isdisjoint(cues.SELF))
        | OF_RELATIVE * (not word_set("kin").isdisjoint(said[:3]) and "i" not in said[:5])
        | TELLS_CHANGE * (not held.isdisjoint(cues.CHANGE))
        | BARE_CHANGE
        * (
            len(said) <= _BARE_WORDS
            and any(a in cues.CHANGE and b in ("to", "a", "au") for a, b in pairwise(said))
        )
        | NOT_ENGLISH * (len(held & ENGLISH) <= max(len(held & FRENCH) - 1, len(held) // 10))
    )


def _of_message(text: str, said: list[str], found: int) -> int:
    if len(said) > _EMPTY_REPLY_WORDS or found & NUMBER:
        return 0
    if found & BY_ASSISTANT:
        knew_nothing = not cues.NEGATION.isdisjoint(said[:8]) and not cues.KNOWING.isdisjoint(said[:16])
        is_slight = len(said) <= _REMARK_WORDS and not found & NAMES
        only_asks = found & ENDS_ASKING and not _TWO_CLAUSES.search(text)
        return KNEW_NOTHING * knew_nothing | SLIGHT * is_slight | MERE_QUESTION * bool(only_asks)
    asks = found & ENDS_ASKING or not cues.INTERROGATIVE.isdisjoint(said[:1])
    only_asks = asks and len(said) <= _QUESTION_WORDS and not _TWO_CLAUSES.search(text)
    is_pleasantry = len(said) <= _PLEASANTRY_WORDS and has_courtesy(said) and not found & (NAMES | OF_SELF)
    return MERE_QUESTION * bool(only_asks) | SLIGHT * is_pleasantry
