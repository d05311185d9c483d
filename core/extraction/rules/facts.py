"""From statements to candidates: which are worth keeping, and how much each matters."""

import re
from dataclasses import replace
from datetime import datetime

from langgraph_souvenir.core.extraction.candidates import Candidate
from langgraph_souvenir.core.extraction.rules.dating import with_absolute_dates
from langgraph_souvenir.core.extraction.rules.english import ENGLISH
from langgraph_souvenir.core.extraction.rules.french import FRENCH
from langgraph_souvenir.core.extraction.rules.grammar import Language, plain
from langgraph_souvenir.core.extraction.rules.instructions import standing_instruction
from langgraph_souvenir.core.extraction.rules.labels import entities_in, themes_in
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.extraction.rules.reading import Reading, dangles, read
from langgraph_souvenir.core.extraction.rules.statements import Statement, statements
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
_DESCRIBED = 2_000  # the start of a text says what kind of fact it is
_SPEAKER = re.compile(r"[^\W\d][\w .'-]{0,40}: (?=\S)")
_ENDING = re.compile(r"(?:[^\w)\]\"”»'%+#`€$]|\b(?:lol|haha|btw|though|too|as well|mdr)\b){1,40}$")
# The orders that follow this belong to a pasted prompt or to one scene, not to every later conversation.
_PERSONA = re.compile(r"(?:you are|you're|act as|tu es|vous etes|agis comme) (?:now )?(?:an?|the|une?) ")
_VOCATIVE = re.compile(r", [A-Z][a-z]+!+$")
_FRENCH = re.compile(
    r"\b(?:[jlcdnm]'|qu'|j |on a |(?:je|moi|mon|ma|mes|notre|nos|nous|tu|vous|est|suis|le|la|les|des|du|de|une?|et|en"
    r"|ne|pas|plus|au|aux|avec|chez|sur|pour|elle|il|toujours|jamais|desormais|dorenavant|utilise|habite|aime)\b)"
)
_ENGLISH = re.compile(r"\b(?:i|im|my|we|our|you|the|is|are|to|of|and|in|with|for|at|user|always|never)\b")
_STATED = re.compile(r"\b(?:since|depuis|until|jusqu)\b")


def extract_facts(text: str, *, said_at: datetime, speaker: str | None = None) -> list[Candidate]:
    """The lasting facts and standing instructions in one message from a user."""
    found: dict[str, Candidate] = {}
    antecedent, cast = "", False
    for sentence in own_sentences(text):
        language = _language(sentence)
        facts: list[Candidate] = []
        cast = cast or bool(_PERSONA.match(plain(sentence)))
        if not cast and (instruction := standing_instruction(sentence, language)):
            sentence, words, claim = instruction
            facts.append(_labelled(_tidy(words), "rule", claim))
        for statement in statements(sentence, language, antecedent):
            if fact := _fact(statement, language, said_at):
                facts.append(fact)
        found |= {fact.text: fact for fact in _without_overtaken(facts) if "[REDACTED" not in fact.text}
        relatives = {language.refer(match) for match in language.relative.finditer(plain(sentence))}
        if relatives or not language.person.match(plain(sentence)):
            antecedent = relatives.pop() if len(relatives) == 1 else ""
    if not speaker:
        return list(found.values())
    return [replace(fact, text=f"{speaker}: {fact.text}") for fact in found.values()]


def describe(text: str, *, said_at: datetime) -> Candidate:
    """Labels a text that is already a fact, in the first or third person. Its words stay as they are."""
    words = " ".join(text[:_DESCRIBED].split())
    if prefix := _SPEAKER.match(words):
        words = words[prefix.end() :]
    language = _language(words)
    if instruction := standing_instruction(words, language):
        return replace(_labelled(words, "rule", instruction.claim), text=text)
    found = statements(words, language)
    only = found[0] if len(found) == 1 else Statement("", words)
    clause = language.parse_written(only.body)
    reading = read(clause, language) if clause else None
    if not reading:
        periods = find_periods(words, relative_to=said_at)
        when = periods[0].start if periods else None
        category = "plan" if when and when > said_at else "fact"
        return replace(_labelled(words, category, None), text=text, occurred_at=when)
    fact = _candidate(words, reading, _periods(words, reading, said_at))
    # One claim cannot stand for several statements: replacing it would retire them all.
    several = len(found) > 1 or len(own_sentences(words)) > 1
    return replace(fact, text=text, claim=None if several else _scoped(fact.claim, only.lead, language))


def _language(text: str) -> Language:
    bare = plain(text)
    return FRENCH if len(_FRENCH.findall(bare)) > len(_ENGLISH.findall(bare)) else ENGLISH


def _fact(statement: Statement, language: Language, said_at: datetime) -> Candidate | None:
    reading = statement.reading(language)
    if not reading or reading.dangles or dangles(plain(statement.lead), language):
        return None
    body = _without_vocative(statement.body)
    periods = _periods(statement.lead + body, reading, said_at)
    if not _is_proven(reading, periods, body, language):
        return None
    text = _tidy(with_absolute_dates(statement.lead + body, periods, language.code))
    fact = _candidate(text, reading, periods)
    return replace(fact, claim=_scoped(fact.claim, statement.lead, language))


def _scoped(claim: Claim | None, lead: str, language: Language) -> Claim | None:
    """What holds "at work" or "in summer" neither repeats nor undoes what holds in general."""
    setting = plain(lead).strip(", ")
    if not claim or not setting or language.unscoped.match(setting):
        return claim
    return replace(claim, attribute=f"{claim.attribute} ({setting})")


def _periods(text: str, reading: Reading, said_at: datetime) -> list[Period]:
    """The dates of the statement. In "I like Paris in June" there is none."""
    ahead = reading.frame.category in ("plan", "goal")
    if ahead or reading.frame.category == "event" or reading.clause.tense != "present" or _STATED.search(plain(text)):
        return find_periods(text, relative_to=said_at, ahead=ahead and not _STATED.search(plain(text)))
    return []


def _is_proven(reading: Reading, periods: list[Period], body: str, language: Language) -> bool:
    clause, proof = reading.clause, reading.frame.proof
    if clause.negated and (clause.tense != "present" or reading.frame.category == "event"):
        return False  # what did not happen
    named = bool(entities_in(body))
    regular = bool(language.frequency.search(plain(body)))
    recurs = regular or clause.habitual or clause.negated
    if clause.plural and reading.claim and reading.claim.attribute in ("does", "is", "likes") and not recurs:
        return reading.has_object and named  # "we" is often people at large
    match proof:
        case "object":
            return reading.has_object
        case "routine":
            return regular or reading.substance >= (1 if recurs else 2 if named else 5)
        case "anchor":
            return reading.has_object + named + bool(periods) >= 2
        case "date":
            return bool(periods) and (reading.has_object or named or not _needs_object(reading))
    return max(reading.substance, named or regular) >= {"none": 0, "word": 1, "words": 2}[proof]


def _needs_object(reading: Reading) -> bool:
    """ "My flight is on Friday" and "We marry in June" say enough; "I had a blast on Friday" does not."""
    return reading.clause.about != "thing" and (reading.clause.tense == "past" or not reading.substance)


def _candidate(text: str, reading: Reading, periods: list[Period]) -> Candidate:
    clause, category, claim = reading.clause, reading.frame.category, reading.claim
    if clause.tense == "past" and clause.negated:
        claim = None  # "I didn't sell the car" ends nothing
    if claim and category == "fact":
        category = _CATEGORY_OF.get(claim.attribute, category)
    if clause.subject and clause.about != "speaker" and category not in ("health", "plan", "event"):
        category = "relation"
    return replace(_labelled(text, category, claim), occurred_at=periods[0].start if periods else None)


def _labelled(text: str, category: str, claim: Claim | None) -> Candidate:
    own_name = claim is not None and claim.attribute == "name" and not claim.subject
    vital = (category == "health" or own_name) and not (claim and claim.negated)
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


def _without_overtaken(facts: list[Candidate]) -> list[Candidate]:
    """In "I sold the Corolla, I drive a Kona now", the new car already says that the old one is gone."""
    if any(fact.claim and fact.claim.attribute == "car" and not fact.claim.negated for fact in facts):
        return [fact for fact in facts if not (fact.claim and fact.claim.attribute == "ended")]
    return facts


def _without_vocative(text: str) -> str:
    """Ann is spoken to in "I bought a bike, Ann!", but France is not in "I live in Lyon, France!"."""
    match = _VOCATIVE.search(text)
    before = text[: match.start()] if match else text
    return text if "," in before or entities_in(before) else before


def _tidy(text: str) -> str:
    text = _ENDING.sub("", text.strip())
    return f"{text[:1].upper()}{text[1:]}" + ("" if plain(text).endswith('."') else ".")
