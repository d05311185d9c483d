"""Finds what a speaker keeps saying, in words that no rule made a fact of."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from langgraph_souvenir.core.compaction.salience import telling_terms, worth
from langgraph_souvenir.core.extraction.rules import entities_in
from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.extraction.verify import check_grounding
from langgraph_souvenir.core.pacing import paced
from langgraph_souvenir.core.passages import text_at
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.exchanges import split_exchange
from langgraph_souvenir.core.text.terms import fold, is_french, terms

CATEGORY = "recurring"
_OCCASIONS = 3
_FEWEST_TERMS, _LONGEST = 3, 240
_ALIKE = 0.5  # the share of their terms that two sentences must have in common
_SUPPORT = 0.7  # the share of a fact's terms that each episode it cites must hold
_LEAST_WORTH = 0.75  # below it lie compliments, and sentences that need their context
_CANDIDATES = 40  # groups tried for each term, so that the work stays linear
_DAY = re.compile(
    r"(?i),? ?\b(?:today|tonight|yesterday|(?:this|last) (?:morning|afternoon|evening|night|week(?:end)?)"
    r"|aujourd.hui|hier(?: soir| matin)?|ce (?:matin|soir)|cette (?:nuit|semaine))\b,?"
)
_NUMBER = re.compile(r"[\w-]*\d(?:[\w:./-]*\w)?|\b(?:first|second|third|fourth|premi[eè]re?|\w+ième)\b")
_DENIES = re.compile(r"\b(?:no|not|never|cannot|pas|jamais|nicht|kein\w*)\b|n't\b")


@dataclass(frozen=True, slots=True)
class Saying:
    record: Record
    sentence: str  # without the day that it names
    terms: frozenset[str]
    voice: tuple[object, ...]  # whose it is, in which scope, and whether it denies

    @classmethod
    def of(cls, record: Record, sentence: str) -> "Saying":
        sentence = _DAY.sub("", sentence).strip()
        voice = (record.user_id, record.speaker, record.scope, _DENIES.search(fold(sentence)) is not None)
        return cls(record, sentence, telling_terms(_NUMBER.sub("", sentence)), voice)

    def likeness(self, other: "Saying") -> float:
        shared = len(self.terms & other.terms)
        if shared < _FEWEST_TERMS or self.voice != other.voice:
            return 0.0
        return 2 * shared / (len(self.terms) + len(other.terms))


def recurring(
    episodes: Sequence[Record], earlier: Sequence[Record], known: Sequence[Record]
) -> Iterator[Candidate]:
    """Yield a fact for each thing said on three occasions, and each `known` one that has new evidence."""
    quotes = [Saying.of(fact, re.split("[“«]", fact.text, maxsplit=1)[-1][:-1]) for fact in known]
    new = [each for episode in paced(episodes) for each in _sayings(episode)]
    old = [each for episode in _echoing(earlier, new) for each in _sayings(episode)]
    for first, *others in paced(_groups([*quotes, *old, *new])):
        said = [each for each in (first, *others) if each.record.kind == "episodic"]
        if first.record.kind == "episodic":
            yield from _new_fact(said)
        elif first.record.status == "active" and (agreeing := _supporting(said, first.sentence)):
            yield Candidate(text=first.record.text, category=CATEGORY, sources=_ids(agreeing))


def _echoing(earlier: Sequence[Record], new: Sequence[Saying]) -> Iterator[Record]:
    """Yield the earlier episodes that share enough terms with a new saying to be read closely."""
    by_term = defaultdict(list)
    for number, saying in enumerate(new):
        for term in saying.terms:
            by_term[term].append(number)
    for episode in earlier:
        shared = Counter(n for term in set(terms(episode.text)) for n in by_term.get(term, [])[-_CANDIDATES:])
        if any(count >= max(_FEWEST_TERMS, len(new[n].terms) / 3) for n, count in shared.items()):
            yield episode


def _sayings(episode: Record) -> Iterator[Saying]:
    """Yield the statements that a user makes in their own words, and that still hold."""
    # Skip what will expire, or it would live on in a fact.
    if episode.origin != "user" or episode.expires_at is not None:
        return
    for sentence in own_sentences(split_exchange(text_at(episode))[1]):
        is_statement = not sentence.endswith(("?", "？", "]")) and worth(sentence) >= _LEAST_WORTH
        if is_statement and len(sentence) <= _LONGEST and "[REDACTED" not in sentence:
            yield Saying.of(episode, sentence)


def _groups(sayings: Iterable[Saying]) -> list[list[Saying]]:
    """Group the sayings. Each joins the group whose first member it is most like."""
    groups: list[list[Saying]] = []
    by_term: dict[str, list[int]] = defaultdict(list)
    for saying in paced(sayings):
        shared = Counter(n for term in saying.terms for n in by_term[term][-_CANDIDATES:])
        near = sorted(n for n, count in shared.items() if count >= _FEWEST_TERMS)
        best = max((groups[n] for n in near), key=lambda group: saying.likeness(group[0]), default=None)
        if best and saying.likeness(best[0]) >= _ALIKE:
            best.append(saying)
        elif len(saying.terms) >= _FEWEST_TERMS:
            for term in saying.terms:
                by_term[term].append(len(groups))
            groups.append([saying])
    return groups


def _new_fact(said: Sequence[Saying]) -> Iterator[Candidate]:
    """Yield a fact if the group has enough occasions, in the wording that most of its episodes support."""
    if _occasions(said) < _OCCASIONS:
        return
    sample = said[:20]
    typical = sorted(sample, key=lambda one: -sum(map(one.likeness, sample)))[:4]
    quoted = max(
        (_shared_wording(each, sample) for each in typical), key=lambda s: len(_supporting(sample, s))
    )
    if _occasions(agreeing := _supporting(said, quoted)) >= _OCCASIONS:
        text = f"Revient souvent : « {quoted} »" if is_french(quoted) else f"Comes up repeatedly: “{quoted}”"
        speaker = said[0].record.speaker
        yield Candidate(
            text=f"{speaker}: {text}" if speaker else text,
            category=CATEGORY,
            entities=entities_in(quoted),
            sources=_ids(agreeing),
        )


def _shared_wording(saying: Saying, group: Sequence[Saying]) -> str:
    """Return the sentence without the numbers that differ within its group."""
    common = set.intersection(*(set(_NUMBER.findall(each.sentence)) for each in group))
    return _NUMBER.sub(lambda number: number[0] if number[0] in common else "[…]", saying.sentence)


def _supporting(said: Sequence[Saying], sentence: str) -> list[Saying]:
    wanted = telling_terms(_NUMBER.sub("", sentence))
    return [
        each
        for each in said
        if len(wanted.intersection(terms(each.sentence))) >= _SUPPORT * len(wanted)
        and not check_grounding(
            sentence, [replace(each.record, text=each.sentence)], participants=[each.record.speaker or ""]
        )
    ]


def _ids(said: Sequence[Saying]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.record.id for each in said))


def _occasions(said: Sequence[Saying]) -> int:
    return len({(each.record.thread_id, each.record.said_at.date()) for each in said})
