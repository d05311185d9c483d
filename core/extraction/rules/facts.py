"""From statements to candidates: which of them are worth keeping."""

import re
from dataclasses import replace
from datetime import datetime

from langgraph_souvenir.core.extraction.candidates import Candidate
from langgraph_souvenir.core.extraction.rules.dating import with_absolute_dates
from langgraph_souvenir.core.extraction.rules.grammar import Language, plain
from langgraph_souvenir.core.extraction.rules.instructions import standing_instruction
from langgraph_souvenir.core.extraction.rules.labels import entities_in
from langgraph_souvenir.core.extraction.rules.languages import language_of
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.extraction.rules.reading import Reading, dangles
from langgraph_souvenir.core.extraction.rules.statements import Statement, statements
from langgraph_souvenir.core.extraction.rules.weighing import candidate, labelled, periods_of, scoped
from langgraph_souvenir.core.text.dates import Period

_ENDING = re.compile(r"(?:[^\w)\]\"”»'%+#`€$/]|\b(?:lol|haha|btw|though|too|as well|mdr)\b){1,40}$")
# The orders that follow this belong to a pasted prompt or to one scene, not to every later conversation.
_PERSONA = re.compile(r"(?:you are|you're|act as|tu es|vous etes|agis comme) (?:now )?(?:an?|the|une?) ")
_VOCATIVE = re.compile(r", [A-Z][a-z]+!+$")


def extract_facts(text: str, *, said_at: datetime, speaker: str | None = None) -> list[Candidate]:
    """The lasting facts and standing instructions in one message from a user."""
    found: dict[str, Candidate] = {}
    antecedent, cast = "", False
    for sentence in own_sentences(text):
        language = language_of(sentence)
        facts: list[Candidate] = []
        cast = cast or bool(_PERSONA.match(plain(sentence)))
        if not cast and (instruction := standing_instruction(sentence, language)):
            sentence, words, claim = instruction
            facts.append(labelled(_tidy(words), "rule", claim))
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


def _fact(statement: Statement, language: Language, said_at: datetime) -> Candidate | None:
    reading = statement.reading(language)
    if not reading or reading.dangles or dangles(plain(statement.lead), language):
        return None
    body = _without_vocative(statement.body)
    periods = periods_of(statement.lead + body, reading, said_at)
    if not _is_proven(reading, periods, body, language):
        return None
    text = _tidy(with_absolute_dates(statement.lead + body, periods, language.code))
    fact = candidate(text, reading, periods)
    return replace(fact, claim=scoped(fact.claim, statement.lead, language))


def _is_proven(reading: Reading, periods: list[Period], body: str, language: Language) -> bool:
    clause, proof = reading.clause, reading.frame.proof
    if clause.negated and (clause.tense != "present" or reading.frame.category == "event"):
        return False  # what did not happen
    named = bool(entities_in(body))
    regular = bool(language.frequency.search(plain(body)))
    recurs = regular or clause.habitual or clause.negated
    if clause.plural and reading.claim and reading.claim.attribute in ("does", "is", "likes") and not recurs:
        return reading.has_object and (named or not reading.vague)  # "we" is often people at large
    if clause.plural and reading.frame.category in ("event", "possession") and not (named or periods):
        return proof in ("object", "word", "none") and reading.has_object and not reading.vague
    match proof:
        case "object":
            return reading.has_object
        case "routine":
            return regular or reading.substance >= (1 if recurs or not reading.vague else 2 if named else 5)
        case "anchor":
            return reading.has_object + named + bool(periods) >= 2
        case "date":
            return bool(periods) and (reading.has_object or named or not _needs_object(reading))
    return max(reading.substance, named or regular) >= {"none": 0, "word": 1, "words": 2}[proof]


def _needs_object(reading: Reading) -> bool:
    """ "My flight is on Friday" and "We marry in June" say enough; "I had a blast on Friday" does not."""
    return reading.clause.about != "thing" and (reading.clause.tense == "past" or not reading.substance)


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
