"""Whether a message ends a standing rule: it is on the rule's subject, and it turns against it.

The subject is found from the rule, by vector and shared words, so a withdrawal need not name the rule.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from langgraph_souvenir.core.extraction.rules.instructions import CHOICES
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences, without_quotes
from langgraph_souvenir.core.languages import Language, language_of
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.terms import fold, fold_in_place, terms

_PHRASE_END = re.compile(r"(?:[.,;:!?]+| -)? (?:so|and|but|donc|et|mais) |[.,;:!?]+ | - ")
_SHORT_WORDS = 30  # a message of this length has one subject, which its vector shows
_SHARED_WORD = 0.15  # added to the cosine, for each of up to two words
_IN_DOUBT = 0.27  # so far below a sign's nearness, the rule may still be meant
_CLEAR_LEAD = 0.05  # over the next rule; with less, either may be meant
_ASIDE_TERMS = 3  # more new terms than this make a message more than a repeat of the rule
_LITTLE_NOISE = 0.08


class _Sign(float, Enum):
    """How plainly words turn against a rule. The value is the nearness to the rule that they need."""

    WITHDRAWS = 0.25  # "forget the ...", "no more ..."
    REVERSES = 0.32  # "stop ...", "... instead"
    HENCEFORTH = 0.38  # "... from now on"
    DIRECTS = 0.45  # "just ...", "... again"
    ORDERS = 0.7  # "never ...", which is more often a second rule
    TELLS = 0.71  # any other statement, which can only cast doubt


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
        language, folded = language_of(words), fold_in_place(without_quotes(words))
        if language["exception"].search(folded) or language["insists"].search(folded):
            continue
        if (sign := _sign(folded, language)) is None:
            continue
        said = _subject(words)
        shared = [_shared(_subject(rule.text), said) for rule in rules]
        # A long message's vector says little about one sentence, so there the words must decide.
        nearness = [
            _SHARED_WORD * min(count, 2) + (cosine - noise) * is_short
            for count, cosine in zip(shared, cosines, strict=True)
        ]
        best, *others = sorted(range(len(rules)), key=lambda at: -nearness[at])
        rivals = [at for at in others[:1] if nearness[best] - nearness[at] < _CLEAR_LEAD]
        # Where the vectors say little, words must back them: one word, or two after a weaker sign.
        is_backed = noise < _LITTLE_NOISE or shared[best] > (sign is not _Sign.WITHDRAWS)
        is_near = cosines[best] >= _least_cosine(sign, shared[best]) or not is_short
        is_clear = is_near and (shared[best] or not rivals)
        is_sure = bool(sign is not _Sign.TELLS and nearness[best] >= sign and is_backed and is_clear)
        # "Booked Valencia instead" tells what happened, and asks for nothing.
        phrases = (each for each in _PHRASE_END.split(folded) if not language["happened"].match(each))
        replaces = any(map(language["replaces"].search, phrases))
        found += [
            Withdrawal(rules[at], words, is_sure, replaces)
            for at in ([best] if is_sure else [best, *rivals])
            if nearness[at] >= max(sign - _IN_DOUBT, 0.1) and not _agrees(rules[at], folded, shared[at])
        ]
    return found


def _least_cosine(sign: _Sign, shared: int) -> float:
    """Return the cosine below which shared words are taken for chance, and end no rule."""
    if sign is _Sign.ORDERS:  # two rules often share words, and both hold
        return 0.6
    return 0.15 if shared else 0.33


def _sign(folded: str, language: Language) -> _Sign | None:
    """Return the plainest sign of a withdrawal in these words, or None for a question or a task."""
    if len(folded.split()) > _SHORT_WORDS:
        return None
    phrases = [phrase for phrase in _PHRASE_END.split(folded) if not language["asks"].match(phrase)]
    if any(language["withdraws"].search(phrase) for phrase in phrases):
        return _Sign.WITHDRAWS
    # "I'm not sure" and "we go there now" tell the assistant nothing.
    orders = [phrase for phrase in phrases if not language["narrates"].match(phrase)]
    if any(language["reverses"].search(phrase) for phrase in orders):
        return _Sign.REVERSES
    if any(language["henceforth"].search(phrase) for phrase in phrases):
        return _Sign.HENCEFORTH
    if "?" in folded or language["once"].search(folded):
        return None
    is_directed = any(
        language["directs"].search(each) and not language["acts"].match(each) for each in orders
    )
    if is_directed or any(language["concludes"].search(each) for each in phrases[1:] if each in orders):
        return _Sign.DIRECTS
    if any(language[name].search(each) for each in orders for name in ("forbids", "standing", "only")):
        return _Sign.ORDERS
    tells = any(not language["order"].match(each) and not language["request"].match(each) for each in phrases)
    return _Sign.TELLS if tells else None


def _agrees(rule: Record, folded: str, shared: int) -> bool:
    """Tell whether the words ask for what the rule does: "no emojis" after "never use emojis"."""
    language = language_of(folded)
    if language["permits"].search(folded) or language["cancels"].search(folded):
        return False
    forbids = bool(language["forbids"].search(folded))
    if rule.claim is not None and rule.claim.negated:
        return forbids and shared > 0 and len(_subject(folded) - _subject(rule.text)) <= _ASIDE_TERMS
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
