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
from langgraph_souvenir.core.extraction.rules.names import MEN, WOMEN
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.extraction.rules.statements import Statement, statements
from langgraph_souvenir.core.extraction.rules.weighing import candidate, labelled, periods_of, scoped
from langgraph_souvenir.core.extraction.rules.worth import is_worth_keeping

_ENDING = re.compile(r"(?:[^\w)\]\"”»'%+#`€$/]|\b(?:lol|haha|btw|though|mdr)\b){1,40}$")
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
        for statement in statements(sentence, language, _agreeing(antecedent, sentence, language)):
            if fact := _fact(statement, language, said_at):
                facts.append(fact)
        found |= {fact.text: fact for fact in _without_overtaken(facts) if "[REDACTED" not in fact.text}
        if not language.person.match(plain(sentence)):
            antecedent = _only_relative(sentence, language)
    if not speaker:
        return list(found.values())
    return [replace(fact, text=f"{speaker}: {fact.text}") for fact in found.values()]


def _only_relative(sentence: str, language: Language) -> str:
    """Whom "she" or "he" would mean in the next sentence, if it can only be one relative."""
    matches = list(language.relative.finditer(plain(sentence)))
    if len(matches) != 1:
        return ""
    names = entities_in(sentence)
    after = sentence[matches[0].end() :].lstrip(", ").removeprefix("named ").removeprefix("called ")
    return language.refer(matches[0]) if all(after.startswith(name) for name in names) else ""


def _agreeing(antecedent: str, sentence: str, language: Language) -> str:
    relative = antecedent.partition(" ")[2]
    feminine = plain(sentence).startswith(("she", "elle"))
    return "" if language.nouns.get(relative, relative) in (MEN if feminine else WOMEN) else antecedent


def _fact(statement: Statement, language: Language, said_at: datetime) -> Candidate | None:
    if not (reading := statement.reading(language)):
        return None
    statement = Statement(statement.lead, _without_vocative(statement.body))
    said = statement.lead + statement.body
    periods = periods_of(said, reading, said_at)
    if not is_worth_keeping(statement, reading, periods, said_at, language):
        return None
    fact = candidate(_tidy(with_absolute_dates(said, periods, language.code)), reading, periods, said_at)
    return replace(fact, claim=scoped(fact.claim, statement.lead, language))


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
