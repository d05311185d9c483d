"""Whether a statement is worth keeping: it must last, and tell something to a reader who has nothing else."""

import re
from datetime import datetime

from langgraph_souvenir.core.extraction.rules.grammar import Language, plain
from langgraph_souvenir.core.extraction.rules.labels import entities_in
from langgraph_souvenir.core.extraction.rules.reading import Reading, dangles
from langgraph_souvenir.core.extraction.rules.statements import Statement
from langgraph_souvenir.core.text.dates import Period

_OPEN = ("preference", "habit", "project", "goal", "possession")  # their frames take any words at all
_PASSING = re.compile(r"\b(?:right now|for now|today|at the moment|pour l'instant|aujourd'hui|la\W*$)")
_INDEFINITE = re.compile(
    r"\b(?:some(?:thing|where|one|body)|to a (?:place|cause)|quelque (?:chose|part)|quelqu'un)\b"
)
# Verbs that say nothing without their object.
_LIGHT = re.compile(r"(?:ha(?:d|ve)(?! \d)|got|did|made|took|started \w+ing|eu|fait)\b")
# What fills any day. It is news only with the name of a place or a work, and its episode keeps it anyway.
_EVERYDAY = re.compile(
    r"(?:had|did|made|took|take|went|found|spent|ate|cooked|walked|hung|played|saw|came|got back"
    r"|hiked|streamed|started (?:on|\w+ing)|mange|bu|pris|fait)\b"
)
_GUSHING = re.compile(r"(?:love|be(?:en)? passionate about) \w+ing\b")
_DID = re.compile(r"(?:i|we) did\b")
_OCCASION = re.compile(
    r"\b(?:wedding|funeral|interview|exam|accident|hospital|conference|concert|festival|marathon|job|baby)"
)
_NAMED_THING = re.compile(r"\b(?:to|in|at|from|an?|the|saw|played|à|au|en|chez) (?P<name>[A-ZÀ-Ý]\w+)")
_LOOSE_END = re.compile(r"\b(?:it|them)\W*$")


def is_worth_keeping(
    statement: Statement, reading: Reading, periods: list[Period], said_at: datetime, language: Language
) -> bool:
    if reading.dangles or dangles(plain(statement.lead), language) or _is_idle(statement, reading):
        return False
    today = any(period.grain == "day" and period.start <= said_at < period.end for period in periods)
    if today and reading.frame.category == "plan":
        return False  # over by the next conversation
    names = entities_in(statement.body)
    named = bool(names)
    if reading.frame.category == "event" and not reading.claim and _is_small_news(statement, reading, names):
        return False
    regular = bool(language.frequency.search(plain(statement.lead + statement.body)))
    if reading.clause.plural and _is_unknown_company(statement, reading):
        return False
    if not (named or regular or reading.clause.negated):
        if _is_hollow(reading):
            return False
        if _may_be_anyone(reading) and not periods:
            return _is_precise(reading) and reading.frame.proof not in ("anchor", "date")
    return _is_proven(reading, named=named, regular=regular, dated=bool(periods))


def _is_proven(reading: Reading, *, named: bool, regular: bool, dated: bool) -> bool:
    """Whether the statement holds what its frame asks for."""
    clause, substance, vague = reading.clause, reading.substance, reading.vague
    match reading.frame.proof:
        case "object":
            return reading.has_object
        case "precise":
            return reading.has_object and (named or regular or substance > 2 * vague)
        case "routine" if named or clause.negated:
            return regular or substance > 0
        case "routine":
            return regular or (substance > vague and (clause.habitual or not vague))
        case "often":
            return regular
        case "anchor":
            return reading.has_object + named + dated >= 2
        case "date" if clause.tense == "past" and _has_light_verb(reading):
            return dated and (named or (reading.has_object and substance > min(1, vague)))
        case "date":
            return dated and (reading.has_object or named or clause.about == "thing")
        case "word":
            return substance > 0 or named or regular
        case "words":
            return substance > 1
    return True


def _is_idle(statement: Statement, reading: Reading) -> bool:
    """Whether it tells of what did not happen, of this moment only, or of "something"."""
    category, bare = reading.frame.category, plain(statement.body)
    if reading.clause.negated and (reading.clause.tense != "present" or category == "event"):
        return True
    if category in ("habit", "possession") and _PASSING.search(bare):
        return True
    if reading.clause.negated and category != "health" and bare.rstrip(" .!").endswith(" yet"):
        return True
    if reading.negated:
        return "used to" in bare and bool(_INDEFINITE.search(bare))
    # An unknown verb after a setting is mostly musing: "When times are hard, I remind myself..."
    musing = bool(statement.lead) and reading.frame.proof == "routine"
    return musing or (category in ("event", "plan", *_OPEN) and bool(_INDEFINITE.search(bare)))


def _is_small_news(statement: Statement, reading: Reading, names: tuple[str, ...]) -> bool:
    if _LOOSE_END.search(plain(statement.body)):
        return True
    everyday = _EVERYDAY.match(plain(reading.clause.predicate)) or _DID.match(plain(statement.body))
    if reading.frame.proof not in ("date", "anchor") or not everyday:
        return False
    if _OCCASION.search(plain(statement.body)):
        return False
    placed = [match["name"] for match in _NAMED_THING.finditer(statement.body)]
    return not any(word in name for word in placed for name in names)


def _is_unknown_company(statement: Statement, reading: Reading) -> bool:
    """Whether a bare "we" tells of a pastime: only the conversation says who with."""
    said = plain(statement.body)
    pastime = reading.frame.category == "event" and _EVERYDAY.match(plain(reading.clause.predicate))
    routine = reading.frame.proof == "routine" and said.startswith(("we used to", "we also"))
    return said.startswith("we ") and bool(routine or (pastime and not _OCCASION.search(said)))


def _is_hollow(reading: Reading) -> bool:
    """Whether it is mostly made of words that fit anyone: "I love making a positive difference"."""
    enough = 2 if reading.frame.category == "preference" else 3
    if _GUSHING.match(plain(reading.clause.predicate)):
        enough = max(enough, reading.vague + 1)
    return reading.frame.category in _OPEN and reading.vague >= 2 and reading.substance < enough


def _may_be_anyone(reading: Reading) -> bool:
    """A "we" is often people at large, or a group that only the conversation names."""
    loose = reading.claim is not None and reading.claim.attribute in ("does", "is", "likes")
    return reading.clause.plural and (loose or reading.frame.category in ("event", "possession"))


def _is_precise(reading: Reading) -> bool:
    return reading.has_object and not reading.vague and not _has_light_verb(reading)


def _has_light_verb(reading: Reading) -> bool:
    return bool(_LIGHT.match(plain(reading.clause.predicate)))
