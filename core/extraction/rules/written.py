"""Labels for a text that is already a fact, such as one that a developer or a model wrote."""

import re
from dataclasses import replace
from datetime import datetime

from langgraph_souvenir.core.extraction.candidates import Candidate
from langgraph_souvenir.core.extraction.rules.grammar import Language, plain
from langgraph_souvenir.core.extraction.rules.instructions import standing_instruction
from langgraph_souvenir.core.extraction.rules.languages import language_of
from langgraph_souvenir.core.extraction.rules.reading import Reading, read
from langgraph_souvenir.core.extraction.rules.statements import Statement, statements
from langgraph_souvenir.core.extraction.rules.weighing import candidate, labelled, periods_of, scoped
from langgraph_souvenir.core.text.dates import find_periods
from langgraph_souvenir.core.text.sentences import sentences

_READ = 700  # the start of a text says what kind of fact it is
_LABEL = re.compile(r"(?P<label>[^\W\d][\w .'-]{0,40}): (?=\S)")
_VITAL = re.compile(r"\b(?:allerg|anaphyla|diabet|epilep|asthm)")


def describe(text: str, *, said_at: datetime) -> Candidate:
    """One candidate with these very words, in the first or third person, labelled as far as they allow."""
    words = " ".join(text[:_READ].split())
    if label := _LABEL.match(words):
        said = words[label.end() :]  # "Ann: I live in Lyon", or "Name: Ann"
        lone = said[0].isupper() and said.istitle() and not said.startswith(("I ", "I'"))
        words = f"My {label['label'].lower()} is {said}" if lone else said
    language = language_of(words)
    if instruction := standing_instruction(words, language):
        whole = not instruction.before and len(sentences(words)) == 1
        return replace(labelled(words, "rule", instruction.claim if whole else None), text=text)
    found = statements(words, language)
    statement = found[0] if len(found) == 1 else Statement("", words)
    clause = language.parse_written(statement.body)
    if not clause or not (reading := read(clause, language)):
        return replace(_unread(words, said_at), text=text)
    fact = candidate(words, reading, periods_of(words, reading, said_at), said_at)
    if len(found) > 1 or len(sentences(words)) > 1 or _says_more(reading, language):
        # One claim cannot stand for several statements: replacing it would retire them all.
        return replace(fact, text=text, claim=None, vital=fact.vital or bool(_VITAL.search(plain(words))))
    name = words[: len(clause.subject)]
    named = (name,) if clause.about == "speaker" and name and plain(name) == clause.subject else ()
    entities = tuple(dict.fromkeys([*named, *fact.entities]))
    return replace(fact, text=text, entities=entities, claim=scoped(fact.claim, statement.lead, language))


def _says_more(reading: Reading, language: Language) -> bool:
    pronoun = "je" if language.code == "fr" else "I"
    return len(statements(f"{pronoun} {reading.clause.predicate}", language)) > 1


def _unread(words: str, said_at: datetime) -> Candidate:
    if _VITAL.search(plain(words)):
        return labelled(words, "health", None)
    periods = find_periods(words, relative_to=said_at)
    when = periods[0].start if periods else None
    ahead = when is not None and when.date() > said_at.date()
    return replace(labelled(words, "plan" if ahead else "fact", None), occurred_at=when)
