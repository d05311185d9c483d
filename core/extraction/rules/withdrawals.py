"""Whether a message ends a standing rule: it is on the rule's subject, and it turns against it.

The subject is found from the rule, by vector and shared words, so a withdrawal need not name the rule.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.rules.instructions import CHOICES
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.languages import Language, language_of
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.terms import fold, fold_in_place, terms

_PHRASE_END = re.compile(r"(?:[.,;:!?]+| -)? (?:so|and|but|donc|et|mais) |[.,;:!?]+ | - ")
_SHORT_WORDS = 30  # a message of this length has one subject, which its vector shows
_SHARED_WORD = 0.15  # added to the cosine, for each of up to two words
# The nearness to a rule that a message needs. Another instruction is often near by its form alone.
_IF_IT_WITHDRAWS, _IF_IT_INSTRUCTS, _IF_IT_DIRECTS = 0.25, 0.38, 0.45
_IN_DOUBT = 0.27  # so far below that nearness, the rule may still be meant
_LITTLE_NOISE = 0.08


@dataclass(frozen=True, slots=True)
class Withdrawal:
    rule: Record
    words: str  # the user's words that end it
    is_sure: bool  # if not, the rule stays, and is shown with these words
    replaces: bool  # they also say what to do instead


def find_withdrawals(
    message: str, rules: Sequence[Record], cosines: Sequence[float], noise: float = 0.0
) -> list[Withdrawal]:
    """Return the rules that a message ends, or may end.

    `cosines` are on the default embedder's scale, and `noise` is how much they overstate in this language.
    """
    own = own_sentences(message)
    is_short = len(" ".join(own).split()) <= _SHORT_WORDS
    found = []
    for words in [" ".join(own)] if is_short else own:
        language, folded = language_of(words), fold_in_place(words)
        if language["exception"].search(folded) or language["insists"].search(folded):
            continue
        needed, said = _nearness_needed(folded, language), _subject(words)
        shared = [_shared(_subject(rule.text), said) for rule in rules]
        # A long message's vector says little about one sentence, so there the words must decide.
        nearness = [
            _SHARED_WORD * min(count, 2) + (cosine - noise) * is_short
            for count, cosine in zip(shared, cosines, strict=True)
        ]
        best = nearness.index(max(nearness))
        if (
            needed
            and nearness[best] >= max(needed - _IN_DOUBT, 0.1)
            and not _agrees(rules[best], folded, shared[best])
        ):
            # Where the vectors say little, words must back them: one word, or two after a weaker sign.
            is_backed = noise < _LITTLE_NOISE or shared[best] > (needed > _IF_IT_WITHDRAWS)
            is_sure = nearness[best] >= needed and is_backed
            found.append(Withdrawal(rules[best], words, is_sure, bool(language["replaces"].search(folded))))
    return found


def _nearness_needed(folded: str, language: Language) -> float | None:
    """Return how near a rule these words must be to end it. The plainer they withdraw it, the less."""
    if len(folded.split()) > _SHORT_WORDS:
        return None
    phrases = [phrase for phrase in _PHRASE_END.split(folded) if not language["question"].match(phrase)]
    if any(language["withdraws"].search(phrase) for phrase in phrases):
        return _IF_IT_WITHDRAWS
    # "I'm not sure" and "we go there now" tell the assistant nothing.
    orders = [phrase for phrase in phrases if not language["narrates"].match(phrase)]
    if any(language["reverses"].search(phrase) for phrase in orders):
        return _IF_IT_INSTRUCTS
    if "?" in folded or language["once"].search(folded):
        return None
    is_directed = any(
        language["directs"].search(each) and not language["acts"].match(each) for each in orders
    )
    return _IF_IT_DIRECTS if is_directed else None


def _agrees(rule: Record, folded: str, shared: int) -> bool:
    """Tell whether the words ask for what the rule does: "no emojis" after "never use emojis"."""
    language = language_of(folded)
    if language["permits"].search(folded) or language["cancels"].search(folded):
        return False
    forbids = bool(language["forbids"].search(folded))
    if rule.claim is not None and rule.claim.negated:
        return forbids and shared > 0
    return not forbids and shared > 0 and _subject(folded) <= _subject(rule.text)


def _subject(text: str) -> set[str]:
    """Return the terms that say what an instruction is about, and the choices it touches, such as "units"."""
    language = language_of(text)
    folded = language["condition_tail"].sub("", fold(text))
    choices = {name for name in (*CHOICES, "spoken", "form_of_address") if language[name].search(folded)}
    return choices | set(terms(language["light_words"].sub(" ", folded)))


def _shared(wanted: set[str], said: set[str]) -> int:
    """Count the rule's terms that the message has, also within a longer word: "cards", "flashcards"."""
    return sum(
        any(
            one == other or (min(len(one), len(other)) > 3 and (one in other or other in one))
            for other in said
        )
        for one in wanted
    )
