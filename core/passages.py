"""Finding the sentences that state a fact, so that they can be retired or erased with it."""

import re
from collections.abc import Iterable
from datetime import datetime
from itertools import chain, takewhile

from langgraph_souvenir.core.languages import word_set
from langgraph_souvenir.core.records import Outdated, Record
from langgraph_souvenir.core.text.sentences import sentence_spans
from langgraph_souvenir.core.text.terms import spellings, terms, words

Span = tuple[int, int]
Forms = list[tuple[str, ...]]
_GAP = "[…]"
NEARLY_ALL = 0.8
_LABEL = re.compile(r"^[\w@' -]{1,60}(?: \([^()]{1,30}\))?: (?=[A-Z])")  # who speaks, in a summary
_SELF = frozenset({"i", "me", "we", "you", "user", "je", "j", "moi", "nous", "tu", "vous", "utilisateur"})
_OTHERS = word_set("kin") | {"people", "gens"}


class Statement:
    """A fact's telling words, ready to be looked for in other texts."""

    def __init__(self, fact: Record) -> None:
        subject = {form for forms in spellings(f"{fact.speaker or ''} user utilisateur") for form in forms}
        self.fact = fact
        self.words: Forms = [forms for forms in spellings(fact.text) if subject.isdisjoint(forms)]
        self.value: Forms = (spellings(fact.claim.value) if fact.claim else []) or self.words
        self._names: Forms = [forms for forms in spellings(" ".join(fact.entities)) if forms in self.value]
        # With another name or number, the same words state another fact.
        self.essential = self._names + [forms for forms in self.value if any(map(str.isdigit, forms[0]))]
        self._self = _SELF.union(words(fact.speaker or ""))
        self._others = _OTHERS.difference(words(fact.text))

    def concerns(self, record: Record) -> bool:
        """Tell whether the record may be repeating this fact. Another person's "I" is not the same "I"."""
        fact = self.fact
        if None not in (fact.user_id, record.user_id) and fact.user_id != record.user_id:
            return False
        return record.origin != "user" or fact.origin != "user" or record.speaker in (fact.speaker, None)

    def in_evidence(self, text: str) -> list[Span]:
        """Find the sentences that state the fact, or come close, in a text that it came from."""
        return self.in_context(text) or [
            span
            for span, _, found in _sentences(text)
            if max(_share(self.value, found), _share(self.words, found)) >= 0.5
        ]

    def in_context(self, text: str) -> list[Span]:
        """Find the sentences with one of its names or most of its value, in a text near where it was said."""
        return [
            span
            for span, sentence, found in _sentences(text)
            if max(_share(self.value, found), _share(self.words, found)) > 0.5 or _share(self._names, found)
            if not self._is_of_another(sentence)
        ]

    def in_reply(self, text: str, rest: str) -> list[Span]:
        """Find what `in_context` does, and sentences with a word of its value that the `rest` lacks."""
        innocent = set(terms(rest))
        telling = [forms for forms in self.value if len(forms[0]) > 1 and innocent.isdisjoint(forms)]
        hinting = [span for span, _, found in _sentences(text) if _share(telling, found)]
        return sorted({*hinting, *self.in_context(text)})

    def in_any(self, text: str, least: float = NEARLY_ALL) -> list[Span]:
        """Find the sentences that repeat nearly all of the fact, about the same person, in any text."""
        return [
            span
            for span, sentence, found in _sentences(text)
            if _share(self.words, found) >= least and not any(map(found.isdisjoint, self.essential))
            if not self._is_of_another(sentence) and self._reads_as_it(sentence)
        ]

    def is_restated_by(self, fact: Record) -> bool:
        """Tell whether another fact says all of this one, and little else."""
        found = set(terms(fact.text))
        return _share(self.words, found) == 1 and len(found) <= 2 * len(self.words) + 1

    def _is_of_another(self, sentence: str) -> bool:
        """Tell whether the sentence is about someone else: "My brother lives in Lyon"."""
        said = words(_LABEL.sub("", sentence))
        return self._self.isdisjoint(said) and not self._others.isdisjoint(self._lead_in(said))

    def _reads_as_it(self, sentence: str) -> bool:
        """Tell whether a short fact's words are in order: "the Acme app works" is not "I work at Acme"."""
        if len(self.words) == 1:  # "you are diabetic"
            return not self._self.isdisjoint(self._lead_in(words(sentence))[-2:])
        if len(self.words) == 2:
            said = terms(sentence)
            first, second = ([n for n, term in enumerate(said) if term in forms] for forms in self.words)
            return any(other >= one - 1 for one in first for other in second)
        return True

    def _lead_in(self, said: list[str]) -> list[str]:
        own = {form for forms in self.words for form in forms}
        return list(takewhile(lambda word: own.isdisjoint(chain(*spellings(word))), said))


def cut(record: Record, spans: Iterable[Span]) -> tuple[str, tuple[Outdated, ...]]:
    """Remove these stretches from a record's text. Return the rest, and where its outdated parts now are."""
    text = without(record.text, spans)
    moved = ((text.find(record.text[old.start : old.end]), old) for old in record.outdated)
    return text, tuple(Outdated(at, at + old.end - old.start, old.since) for at, old in moved if at >= 0)


def without(text: str, spans: Iterable[Span]) -> str:
    """Replace each stretch of the text with a mark. Return "" if nothing else is left."""
    if not (stretches := sorted(spans)):
        return text
    kept, end, last = "", 0, 0
    for start, stop in [*stretches, (len(text), len(text))]:
        if any(character.isalnum() for character in text[end:start]):
            part = text[end:start].strip()
            # A line stays a line: in a summary it begins with its speaker's name.
            gap = "\n" if "\n" in text[last : text.index(part, end)] else " "
            kept += f" {_GAP}{gap}{part}" if kept else part
            last = text.index(part, end) + len(part)
        end = max(end, stop)
    return kept


def text_at(record: Record, when: datetime | None = None) -> str:
    """Return the part of a record's text that still held at that time; by default, now."""
    spans = [(old.start, old.end) for old in record.outdated if when is None or old.since <= when]
    return without(record.text, spans)


def _sentences(text: str) -> list[tuple[Span, str, set[str]]]:
    return [((a, b), text[a:b], set(terms(text[a:b]))) for a, b in sentence_spans(text)]


def _share(wanted: Forms, found: set[str]) -> float:
    return sum(not found.isdisjoint(forms) for forms in wanted) / len(wanted) if wanted else 0.0
