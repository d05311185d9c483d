"""Finding the sentences that state a fact, so that they can be retired or erased with it."""

from collections.abc import Iterable
from datetime import datetime

from langgraph_souvenir.core.records import Outdated, Record
from langgraph_souvenir.core.text.sentences import sentence_spans
from langgraph_souvenir.core.text.terms import spellings, terms

Span = tuple[int, int]
Forms = list[tuple[str, ...]]
_GAP = "[…]"


class Statement:
    """A fact's telling words, ready to be looked for in other texts."""

    def __init__(self, fact: Record) -> None:
        subject = {form for forms in spellings(f"{fact.speaker or ''} user utilisateur") for form in forms}
        self.words: Forms = [forms for forms in spellings(fact.text) if subject.isdisjoint(forms)]
        self.value: Forms = (spellings(fact.claim.value) if fact.claim else []) or self.words
        self._names: Forms = [forms for forms in spellings(" ".join(fact.entities)) if forms in self.value]

    def in_evidence(self, text: str) -> list[Span]:
        """In a text that the fact came from, or the reply to it, half of its value gives it away."""
        return [
            span
            for span, found in _sentence_terms(text)
            if max(_share(self.value, found), _share(self.words, found)) >= 0.5 or _share(self._names, found)
        ]

    def in_any(self, text: str) -> list[Span]:
        """Anywhere else, only a sentence that repeats nearly all of it."""
        if len(self.words) < 2:
            return []
        return [span for span, found in _sentence_terms(text) if _share(self.words, found) >= 0.8]

    def is_restated_by(self, fact: Record) -> bool:
        """Whether another fact says all of this one, and little else."""
        found = set(terms(fact.text))
        return _share(self.words, found) == 1 and len(found) <= 2 * len(self.words) + 1


def cut(record: Record, spans: Iterable[Span]) -> tuple[str, tuple[Outdated, ...]]:
    """A record's text without these stretches, and where its outdated sentences then are."""
    text = without(record.text, spans)
    moved = ((text.find(record.text[old.start : old.end]), old) for old in record.outdated)
    return text, tuple(Outdated(at, at + old.end - old.start, old.since) for at, old in moved if at >= 0)


def without(text: str, spans: Iterable[Span]) -> str:
    """The text with a mark in place of each stretch; empty if nothing else is left."""
    kept, end = [], 0
    for start, stop in sorted(spans):
        kept.append(text[end:start])
        end = max(end, stop)
    if not kept:
        return text
    rest = [part.strip() for part in (*kept, text[end:])]
    return f" {_GAP} ".join(part for part in rest if any(character.isalnum() for character in part))


def text_at(record: Record, when: datetime | None = None) -> str:
    """What of a record still held at that time; by default, what holds now."""
    spans = [(old.start, old.end) for old in record.outdated if when is None or old.since <= when]
    return without(record.text, spans)


def _sentence_terms(text: str) -> list[tuple[Span, set[str]]]:
    return [(span, set(terms(text[span[0] : span[1]]))) for span in sentence_spans(text)]


def _share(wanted: Forms, found: set[str]) -> float:
    return sum(not found.isdisjoint(forms) for forms in wanted) / len(wanted) if wanted else 0.0
