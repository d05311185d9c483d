"""From a reading to a candidate: its category, its dates, and how much it matters."""

import re
from dataclasses import replace
from datetime import datetime

from langgraph_souvenir.core.extraction.candidates import Candidate
from langgraph_souvenir.core.extraction.rules.grammar import Language, plain
from langgraph_souvenir.core.extraction.rules.labels import entities_in, themes_in
from langgraph_souvenir.core.extraction.rules.reading import Reading
from langgraph_souvenir.core.records import Claim
from langgraph_souvenir.core.text.dates import Period, find_periods

_IMPORTANCE = {
    "health": 0.9,
    "rule": 0.9,
    "identity": 0.8,
    "constraint": 0.8,
    "home": 0.75,
    "work": 0.75,
    "relation": 0.7,
    "decision": 0.7,
    "preference": 0.65,
    "project": 0.65,
    "goal": 0.65,
    "plan": 0.6,
    "possession": 0.55,
    "habit": 0.55,
}
_CATEGORY_OF = {
    attribute: category
    for category, attributes in {
        "relation": "manager doctor dentist landlord wife husband partner",
        "work": "occupation employer salary",
        "identity": "birthday age pronouns nickname surname timezone hometown",
        "home": "address",
        "possession": "car phone laptop",
        "constraint": "budget",
    }.items()
    for attribute in attributes.split()
}
_YOUTH = re.compile(r"\b(?:when i was|as a (?:kid|child|teen)|years ago|quand j'(?:etais|avais))")
_FROM_NOW = re.compile("last|next|ago|yesterday|tomorrow|dernier|prochain|hier|demain|il y a")
_BOUND = re.compile(r"\b(?:at least|(?:more|less) than|the (?:last|past)|au moins|plus de)\b")
_ALLERGY = re.compile(r"\b(?:allerg|anaphyla)")
_SINCE, _UNTIL = re.compile(r"\b(?:since|depuis)\b"), re.compile(r"\b(?:until|jusqu)\b")


def candidate(text: str, reading: Reading, periods: list[Period], said_at: datetime) -> Candidate:
    clause, category, claim = reading.clause, reading.frame.category, reading.claim
    if clause.tense == "past" and clause.negated:
        claim = None  # "I didn't sell the car" ends nothing
    elif claim and clause.tense == "past" and _is_long_ago(text, periods, said_at):
        # "I moved to Texas in 1999" need not say where I live, and the cat that died then was another.
        claim = None if claim.attribute == "died" else replace(claim, single=False)
    if claim and category == "fact":
        category = _CATEGORY_OF.get(claim.attribute, category)
    if clause.subject and clause.about != "speaker" and category not in ("health", "plan", "event"):
        category = "relation"
    return replace(labelled(text, category, claim), occurred_at=periods[0].start if periods else None)


def _is_long_ago(text: str, periods: list[Period], said_at: datetime) -> bool:
    return bool(_YOUTH.search(plain(text)) or (periods and periods[0].end.year < said_at.year - 1))


def labelled(text: str, category: str, claim: Claim | None) -> Candidate:
    own_name = claim is not None and claim.attribute == "name" and not claim.subject
    vital = (category == "health" or own_name) and not (claim and claim.negated)
    vital = vital or (
        category in ("constraint", "habit", "preference") and bool(_ALLERGY.search(plain(text)))
    )
    return Candidate(
        text=text,
        kind="procedural" if category == "rule" else "semantic",
        category=category,
        importance=0.95 if vital else _IMPORTANCE.get(category, 0.5),
        themes=themes_in(text, category),
        entities=entities_in(text),
        vital=vital,
        claim=claim,
    )


def scoped(claim: Claim | None, lead: str, language: Language) -> Claim | None:
    """What holds "at work" or "in summer" neither repeats nor undoes what holds in general."""
    setting = plain(lead).strip(", ")
    if not claim or not setting or language.unscoped.match(setting):
        return claim
    return replace(claim, attribute=f"{claim.attribute} ({setting})")


def periods_of(text: str, reading: Reading, said_at: datetime) -> list[Period]:
    """The dates of the statement. In "I like Paris in June" there is none."""
    bare = plain(text)
    looks_back = _SINCE.search(bare)
    ahead = reading.frame.category in ("plan", "goal") or _UNTIL.search(bare)
    periods = find_periods(text, relative_to=said_at, ahead=bool(ahead and not looks_back))
    if ahead or looks_back or reading.frame.category == "event" or reading.clause.tense != "present":
        return periods
    if _BOUND.search(bare):  # "films made at least 20 years ago" moves with the calendar
        return []
    return [period for period in periods if _FROM_NOW.search(bare, *period.span)]
