"""The facts and standing instructions in a user's message, and labels for a fact that someone wrote."""

import re
import unicodedata
from dataclasses import replace
from datetime import datetime
from difflib import SequenceMatcher
from itertools import islice

from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.extraction.rules.classify import classify, date_of
from langgraph_souvenir.core.extraction.rules.clauses import Clause, split_clauses
from langgraph_souvenir.core.extraction.rules.filters import detail_words, points_outside
from langgraph_souvenir.core.extraction.rules.health import might_state_health, states_health
from langgraph_souvenir.core.extraction.rules.instructions import find_instruction
from langgraph_souvenir.core.extraction.rules.labels import labelled
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.languages import LANGUAGES, found_in, language_of
from langgraph_souvenir.core.records import Claim
from langgraph_souvenir.core.text.exchanges import with_question
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.core.text.terms import fold_in_place

_ENDING = re.compile(r"(?:[^\w)\]\"”»'%+#`€$/?]|\b(?:lol|haha|btw|mdr)\b){1,40}$")
_LABEL = re.compile(r"(?P<label>[^\W\d][\w .'-]{0,40}): (?=\S)")
_AND = re.compile(r",? (?:and|et) ")
_NAMED = re.compile(r"(?P<name>[A-ZÀ-Ý][\w-]+)(?P<whose>['’]s)? ")
_READ = 700  # the start of a written fact says what kind it is
_LONGEST_CONTEXT = 240
_MOST_GUESSES = 6  # for a message: each costs an embedding
_CATEGORY_ASKED = {"name": "identity", "home": "home"}


def extract_facts(
    text: str, *, said_at: datetime, speaker: str | None = None, opens_thread: bool = False
) -> list[Candidate]:
    """Return the lasting facts and instructions in one message from a user, each in the user's words."""
    own = own_sentences(unicodedata.normalize("NFC", text))
    message, found = " ".join(own), list[Candidate]()
    is_prompt = False  # the orders after "You are a pirate" belong to a pasted prompt or to one scene
    for previous, sentence in zip(["", *own], own, strict=False):
        language = language_of(sentence)
        is_prompt = is_prompt or bool(language["persona"].match(fold_in_place(sentence)))
        instruction = find_instruction(
            sentence, language, message[:_READ], said_at, opens_thread=opens_thread
        )
        start, rule = instruction if instruction and not is_prompt else (None, None)
        found += [rule] if rule else []
        found += _statements(split_clauses(sentence, language), previous, start, said_at)
    return finished(found, speaker)


def guess_health(text: str, *, said_at: datetime, speaker: str | None = None) -> list[Candidate]:
    """Return the clauses that might tell of the user's health in unlisted words, to be confirmed."""
    clauses = (clause for each in own_sentences(text) for clause in split_clauses(each, language_of(each)))
    unexplained = (
        clause for clause in filter(might_state_health, clauses) if not _is_other_fact(clause, said_at)
    )
    found = [
        labelled(each.text, "health", None, "health_likeness") for each in islice(unexplained, _MOST_GUESSES)
    ]
    return finished(found, speaker)


def read_answer(answer: str, question: str) -> list[Candidate]:
    """Return the fact in a short answer, if the question was about health, name, home or work."""
    language, said = language_of(question), fold_in_place(answer.strip())
    asked = language.normalised(fold_in_place((sentences(question) or [""])[-1]))
    if not said or said.endswith("?") or any(each["no"].fullmatch(said) for each in LANGUAGES):
        return []
    text = with_question(question, answer.strip())
    is_asked = language["asks_health"].search(asked) and not language["offer"].search(asked)
    if is_asked or found_in("health", said):
        is_users = not language["about_other"].search(asked)
        return [labelled(text, "health" if is_users else "relation", None, "health_answer")]
    topic = language["asks_for"].search(fold_in_place(question))
    if not topic or not topic.lastgroup or len(said.split()) > 3 or not detail_words(said):
        return []
    claim = Claim("", topic.lastgroup, answer.strip(" .!"), single=True)
    return [labelled(text, _CATEGORY_ASKED.get(claim.attribute, "work"), claim, "answer")]


def read_correction(text: str, previous: str, *, said_at: datetime, speaker: str | None) -> list[Candidate]:
    """Return the previous message's fact with its value put right, after "oops, I meant ..."."""
    matches = (language["correction"].fullmatch(fold_in_place(text.strip())) for language in LANGUAGES)
    if not (match := next(filter(None, matches), None)):
        return []
    value = text.strip()[slice(*match.span("v"))]
    for fact in extract_facts(previous, said_at=said_at, speaker=speaker):
        old = fact.claim.value if fact.claim else ""
        is_alike = SequenceMatcher(None, old.lower(), value.lower()).ratio() >= 0.6 or (old + value).isdigit()
        if fact.claim and old in fact.text and is_alike:
            claim = replace(fact.claim, value=value)
            return [labelled(fact.text.replace(old, value), fact.category, claim, "correction")]
    return []


def describe(text: str, *, said_at: datetime) -> Candidate:
    """Return one candidate with these very words, in the first or third person, and their labels."""
    words = " ".join(text[:_READ].split())
    if label := _LABEL.match(words):
        said = words[label.end() :]  # "Ann: I live in Lyon", or "Name: Ann"
        words = (
            f"My {label['label'].lower()} is {said}" if said.istitle() and said[:2] not in "I I'" else said
        )
    language = language_of(words)
    clauses = split_clauses(words, language)
    whole = Clause(words, language, 0, 0, len(words))
    # One claim cannot stand for several statements: replacing it would retire them all.
    is_one = len(clauses) == len(sentences(words)) == 1 and len(_conjuncts(whole, said_at)) < 2
    if instruction := find_instruction(words, language, words, said_at):
        fact: Candidate | None = instruction[1]
    else:
        fact = _written(clauses[0], said_at) if clauses else None
    if found_in("health", language.normalised(fold_in_place(words))) and not (fact and is_one):
        fact = labelled(words, "health", None, "health_word")
    if not fact:
        date = date_of(words, language, said_at, "note")
        fact = replace(
            labelled(words, "fact" if not date else "plan" if date > said_at else "event", None, ""),
            occurred_at=date,
        )
    labels = labelled(words, fact.category, None, "")
    entities = tuple(dict.fromkeys(fact.entities + labels.entities))
    return replace(
        fact, text=text, themes=labels.themes, entities=entities, claim=fact.claim if is_one else None
    )


def finished(facts: list[Candidate], speaker: str | None) -> list[Candidate]:
    """Make each text a sentence, after its speaker's name. Drop repeats, and facts that held a secret."""
    found: dict[tuple[str, str], Candidate] = {}
    for fact in facts:
        text = _ENDING.sub("", re.sub(r',(?=["”]$)', "", fact.text.strip()))
        text = (
            text if fact.category in ("rule", "health") else text.rstrip("?")
        )  # the question came before it
        text = f"{text[:1].upper()}{text[1:]}" + ("" if text.endswith(('."', "?")) else ".")
        if "[REDACTED" not in text:
            found[text, fact.kind] = replace(fact, text=f"{speaker}: {text}" if speaker else text)
    return list(found.values())


def _in_context(clause: Clause, previous: str) -> str:
    """Return a clause's sentence if that is short, after the previous one if it points back at that."""
    text = clause.sentence if len(clause.sentence) <= _LONGEST_CONTEXT else clause.text
    points_back = points_outside(fold_in_place(text), clause.language) or len(text.split()) < 4
    return f"{previous} {text}".strip() if points_back and len(previous) <= _LONGEST_CONTEXT else text


def _statements(
    clauses: list[Clause], previous: str, rule_start: int | None, said_at: datetime
) -> list[Candidate]:
    found: list[Candidate] = []
    last: Clause | None = None  # the clause of the latest fact, while a reason may still join it
    for clause in clauses:
        is_statement = clause.is_asserted and (rule_start is None or clause.start < rule_start)
        facts = _conjuncts(clause, said_at) if clause.is_asserted else []
        # What follows an order is part of the rule, unless it can change on its own.
        facts = [fact for fact in facts if is_statement or (fact.claim and fact.claim.single)]
        if not any(fact.category == "health" for fact in facts) and states_health(clause):
            if facts and not points_outside(clause.folded, clause.language):
                facts[-1] = replace(
                    labelled(facts[-1].text, "health", None, "health_word"), claim=facts[-1].claim
                )
            else:
                facts = [labelled(_in_context(clause, previous), "health", None, "health_word")]
        elif not facts and clause.is_asserted and _is_relatives_allergy(clause, previous):
            facts = [labelled(_in_context(clause, previous), "health", None, "health_of_relative")]
        if last and clause.is_reason and is_statement and _explains(clause, facts):
            found[-1] = replace(found[-1], text=clause.sentence[last.start : clause.end])
            continue
        found = [
            fact for fact in found if fact.claim or not any(fact.text in new.text for new in facts)
        ] + facts
        takes_reason = len(facts) == 1 and facts[0].text == clause.text
        last = (
            clause if takes_reason and facts[0].category in ("preference", "constraint", "health") else None
        )
    # In "Sold the Corolla, I drive a Kona now", the new car already says that the old one is gone.
    has_new_car = any(fact.rule == "car" and fact.claim and not fact.claim.negated for fact in found)
    return [fact for fact in found if not (has_new_car and fact.rule == "ending")]


def _is_other_fact(clause: Clause, said_at: datetime) -> bool:
    fact = classify(clause, said_at)
    if fact is None or fact.rule == "trade":  # "a stroke survivor" only ends like a job
        return False
    return fact.category not in ("constraint", "habit", "possession", "identity")


def _is_relatives_allergy(clause: Clause, previous: str) -> bool:
    """Tell whether a clause gives a relative's allergy: "I have a son. He's allergic to eggs"."""
    before = fold_in_place(f"{previous} {clause.sentence[: clause.start]}")
    return bool(
        clause.language["their_allergy"].match(clause.folded) and clause.language["kin"].search(before)
    )


def _explains(reason: Clause, facts: list[Candidate]) -> bool:
    """Tell whether a clause after "because" or "so" belongs to the taste or limit before it."""
    language, folded = reason.language, reason.folded
    is_apart = language["request"].match(folded) or language["listener"].search(folded)
    return not is_apart and all(fact.category in ("preference", "constraint", "habit") for fact in facts)


def _conjuncts(clause: Clause, said_at: datetime) -> list[Candidate]:
    """Return a clause's fact, or two if each half can change alone: "I'm 34 and live in Lyon"."""
    subject = clause.language.words("speaker")[0] + " "
    for joint in _AND.finditer(clause.sentence, clause.body, clause.end):
        rest = replace(clause, start=joint.end(), body=joint.end())
        second = classify(rest, said_at, subject=subject)
        if second and second.claim and (second.claim.single or second.vital):
            head = replace(clause, end=joint.start())
            first = classify(head, said_at) or _written(head, said_at)
            if first and not (first.claim and first.claim.subject) and first.category != "relation":
                return [first, replace(second, text=subject + rest.text)]
    return [fact] if (fact := classify(clause, said_at)) else []


def _written(clause: Clause, said_at: datetime) -> Candidate | None:
    """Read "The user lives in Lyon", "Lives in Lyon" or "Ann lives in Lyon"."""
    speaker, owner = (f"{word} " for word in clause.language.words("speaker"))
    for subject in ("", speaker):
        if (fact := classify(clause, said_at, subject=subject, lenient=True)) and (not subject or fact.claim):
            return fact
    named = _NAMED.match(clause.text)
    if not named or clause.language["pointer"].match(clause.folded):
        return None
    rest = replace(clause, body=clause.start + named.end())
    fact = classify(rest, said_at, subject=owner if named["whose"] else speaker, lenient=True)
    if not fact or not fact.claim:
        return None
    claim = replace(fact.claim, subject=f"{fold_in_place(named['name'])} {fact.claim.subject}".strip())
    return replace(fact, claim=claim, entities=(named["name"], *fact.entities))
