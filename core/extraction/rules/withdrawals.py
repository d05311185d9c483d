"""Whether a message ends a standing rule: it is on the rule's subject, and it turns against it.

The subject is found from the rule, by vector and shared words, so a withdrawal need not name the rule.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.rules.instructions import CHOICES
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.languages import Language, fold_in_place, language_of
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.terms import fold, terms

_PHRASE_END = re.compile(r"(?:[.,;:!?]+| -)? (?:so|and|but|donc|et|mais) |[.,;:!?]+ | - ")
_SHORT_WORDS = 30  # a message of this length has one subject, which its vector shows
_SHARED_WORD = 0.15  # added to the cosine, for each of up to two words
# The nearness to a rule that a message needs. Another instruction is often near by its form alone.
_IF_IT_WITHDRAWS, _IF_IT_INSTRUCTS, _IF_IT_DIRECTS = 0.22, 0.38, 0.45


@dataclass(frozen=True, slots=True)
class Withdrawal:
    rule: Record
    words: str  # the user's words that end it
    replaces: bool  # they also say what to do instead


def find_withdrawals(message: str, rules: Sequence[Record], cosines: Sequence[float]) -> list[Withdrawal]:
    """Return the rules that a message ends. `cosines` are on the default embedder's scale."""
    own = own_sentences(message)
    is_short = len(" ".join(own).split()) <= _SHORT_WORDS
    found = []
    for words in [" ".join(own)] if is_short else own:
        language, folded = language_of(words), fold_in_place(words)
        needed = _nearness_needed(folded, language)
        if needed is None:
            continue
        said = _subject(words)
        shared = [_shared(_subject(rule.text), said) for rule in rules]
        # A long message's vector says little about one sentence, so there the words must decide.
        nearness = [
            _SHARED_WORD * min(count, 2) + (cosine if is_short else 0)
            for count, cosine in zip(shared, cosines, strict=True)
        ]
        best = nearness.index(max(nearness))
        if nearness[best] >= needed and not _agrees(rules[best], folded, shared[best]):
            found.append(Withdrawal(rules[best], words, bool(language["replaces"].search(folded))))
    return found


def _nearness_needed(folded: str, language: Language) -> float | None:
    """How near a rule these words must be to end it: the plainer their sign, the less. None if they cannot."""
    is_apart = language["exception"].search(folded) or language["insists"].search(folded)
    if is_apart or len(folded.split()) > _SHORT_WORDS:
        return None
    phrases = [phrase for phrase in _PHRASE_END.split(folded) if not language["question"].match(phrase)]
    if any(language["withdraws"].search(phrase) for phrase in phrases):
        return _IF_IT_WITHDRAWS
    if language["once"].search(folded):
        return None
    # "I'm not sure" and "we go there now" tell the assistant nothing.
    orders = [phrase for phrase in phrases if not language["narrates"].match(phrase)]
    if any(language["reverses"].search(phrase) for phrase in orders):
        return _IF_IT_INSTRUCTS
    is_directed = "?" not in folded and any(language["directs"].search(phrase) for phrase in orders)
    return _IF_IT_DIRECTS if is_directed else None


def _agrees(rule: Record, folded: str, shared: int) -> bool:
    """Whether the words ask for what the rule does: "no emojis" after "never use emojis"."""
    language = language_of(folded)
    if language["permits"].search(folded) or language["cancels"].search(folded):
        return False
    forbids = bool(language["forbids"].search(folded))
    if rule.claim is not None and rule.claim.negated:
        return forbids and shared > 0
    return not forbids and shared > 0 and _subject(folded) <= _subject(rule.text)


def _subject(text: str) -> set[str]:
    """The terms that say what an instruction is about, and the choices that it touches, such as "units"."""
    language = language_of(text)
    folded = language["condition_tail"].sub("", fold(text))
    choices = {name for name in (*CHOICES, "spoken", "form_of_address") if language[name].search(folded)}
    return choices | set(terms(language["light_words"].sub(" ", folded)))


def _shared(wanted: set[str], said: set[str]) -> int:
    """Count the rule's terms that the message has, also within a longer word: "cards", "flashcards"."""
    return sum(
        any(one == other or (min(len(one), len(other)) > 3 and (one in other or other in one)) for other in said)
        for one in wanted
    )
