"""Review cards: a question or a sentence with a gap for each thing that a record states, and its schedule."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.records import Claim, Record, Schedule, digest
from langgraph_souvenir.core.redaction.detectors.findings import PLACEHOLDER
from langgraph_souvenir.core.text.sentences import sentence_spans
from langgraph_souvenir.core.text.terms import is_french, terms

GAP = "____"
_MOST_OF_A_NOTE, _MOST_OF_A_SUMMARY = 8, 3
_LONGEST_STATEMENT, _LONGEST_ANSWER = 400, 60
_LEAST_EASE = 1.3
_PASS = 3
_LONGEST_DAYS = 36_500  # intervals grow without end, and dates do not
_QUESTIONS = {
    "home": ("Where do you live?", "Où habitez-vous ?"),
    "employer": ("Where do you work?", "Où travaillez-vous ?"),
    **dict.fromkeys(["job", "occupation"], ("What is your job?", "Quel est votre métier ?")),
    "name": ("What is your name?", "Comment vous appelez-vous ?"),
    "age": ("How old are you?", "Quel âge avez-vous ?"),
    "car": ("Which car do you drive?", "Quelle voiture conduisez-vous ?"),
    "manager": ("Who is your manager?", "Qui est votre responsable ?"),
}
_BULLET = re.compile(r"(?:[-*•] +|\d{1,2}[.)] +)?")
_SPEAKER = re.compile(r"[\w@' -]{1,60}(?: \([^()]{1,30}\))?: ")
_DATE = r"(?:\d{1,2}(?:er)? [^\W\d]{3,9}|[A-Z][a-z]{2,8}) (?:19|20)\d\d"
_NUMBER = re.compile(rf"(?<![\w.,:/-])(?:{_DATE}|[$€£]?\d+(?:[.,:/-]\d+)*%?)(?![\w/-])")
_WORD = re.compile(r"[^\W\d_]{3,}(?:-[^\W\d_]+)*")


@dataclass(frozen=True, slots=True)
class Card:
    """One thing to recall. If its answer is no longer true, correct or forget the record."""

    id: str
    record_id: str
    question: str
    answer: str
    due_at: datetime


def has_cards(record: Record) -> bool:
    return record.status == "active" and record.kind != "episodic"


def cards_of(record: Record) -> list[Card]:
    """Return a record's cards. One that was never graded is due from the day its record was said."""
    if not has_cards(record):
        return []
    cards = []
    for start, question, answer in _prompts(record):
        card_id = f"{record.id}-{digest(record.id, start)[:4]}"
        cards.append(Card(card_id, record.id, question, answer, schedule_of(record, card_id).due_at))
    return cards


def record_id_of(card_id: str) -> str:
    return card_id.rpartition("-")[0]


def schedule_of(record: Record, card_id: str) -> Schedule:
    return next((s for s in record.schedules if s.card == card_id), Schedule(card_id, record.said_at))


def graded(schedule: Schedule, grade: int, now: datetime) -> Schedule:
    """Return the SM-2 schedule after a grade from 0 (forgotten) to 5 (perfect)."""
    if isinstance(grade, bool) or not isinstance(grade, int) or not 0 <= grade <= 5:
        raise ValueError(f"grade must be a whole number from 0 to 5, not {grade!r}.")
    repetitions = schedule.repetitions + 1 if grade >= _PASS else 0
    days = {0: 1, 1: 1, 2: 6}.get(repetitions) or round(schedule.interval_days * schedule.ease)
    days = min(days, _LONGEST_DAYS)
    ease = schedule.ease + 0.1 - (5 - grade) * (0.08 + (5 - grade) * 0.02)
    return replace(
        schedule,
        due_at=now + timedelta(days=days),
        ease=max(_LEAST_EASE, round(ease, 2)),
        interval_days=days,
        repetitions=repetitions,
    )


def _prompts(record: Record) -> list[tuple[int, str, str]]:
    """Return each key statement's start, question and answer."""
    statements = list(_statements(record))
    if len(statements) == 1 and record.claim and (question := _question(record, record.claim)):
        return [(statements[0][0], question, record.claim.value)]
    found = []
    for start, lead, sentence in statements:
        rank, answer = _answer(sentence, record)
        # Chat is full of sentences that state nothing: a summary's must hold a name or a number.
        if answer and (rank < 3 or not record.level):
            # "I love ____" has many true answers, so such a gap shows its first letter.
            hint = answer[0] if rank == 0 and record.claim and not record.claim.single else ""
            gapped = (hint + GAP).join(_whole(answer).split(sentence))
            if terms(gapped) or not record.level:
                found.append((rank, start, lead + gapped, answer))
    best = sorted(found)[: _MOST_OF_A_SUMMARY if record.level else _MOST_OF_A_NOTE]
    return sorted(prompt[1:] for prompt in best)


def _statements(record: Record) -> Iterator[tuple[int, str, str]]:
    """Yield the sentences that still hold: where each starts, who says it, and its words."""
    text = record.text
    for start, end in sentence_spans(text):
        if any(old.start < end and start < old.end for old in record.outdated):
            continue
        named = record.level or (record.speaker and text.startswith(f"{record.speaker}: "))
        speaker = _SPEAKER.match(text, text.rfind("\n", 0, start) + 1) if named else None
        sentence = _BULLET.sub("", text[max(start, speaker.end() if speaker else 0) : end], count=1)
        if len(sentence) <= _LONGEST_STATEMENT and not sentence.endswith("?"):
            yield start, speaker[0] if speaker else "", sentence


def _question(record: Record, claim: Claim) -> str | None:
    """Return a plain question, if the fact is the owner's own and has a single answer."""
    own = record.origin == "user" and not record.speaker and record.space is None and not claim.subject
    if own and claim.single and not claim.negated and claim.attribute in _QUESTIONS:
        return (
            None if PLACEHOLDER.search(claim.value) else _QUESTIONS[claim.attribute][is_french(record.text)]
        )
    return None


def _answer(sentence: str, record: Record) -> tuple[int, str]:
    """Choose the answer, with its rank: the claim's value, else a name, a number or the longest word."""
    text = PLACEHOLDER.sub("[]", sentence)
    values = [record.claim.value] if record.claim and len(record.claim.value.split()) <= 4 else []
    names = [name for name in entities_in(text) if not (record.level and _is_addressed(name, text))]
    words = sorted((word for word in _WORD.findall(text) if terms(word)), key=len)
    for rank, candidates in enumerate([values, names, _NUMBER.findall(text), words]):
        # Prefer the last candidate: a sentence tends to end on its news.
        for candidate in reversed(candidates):
            found = _whole(candidate).search(text) if 0 < len(candidate) <= _LONGEST_ANSWER else None
            if found and _WORD.search(_whole(candidate).sub("", text)):
                return rank, found[0]
    return 0, ""


def _is_addressed(name: str, text: str) -> bool:
    """Tell whether the name is only called out, as in "Thanks, Ann!"."""
    return re.search(rf"(?:, |^\w+ ){re.escape(name)}[!,.]", text) is not None


def _whole(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(words)}(?!\w)", re.IGNORECASE)
