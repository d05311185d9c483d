"""Whether a message ends a standing rule: it is on the rule's subject, and it turns against it.

The subject is found from the rule, by vector and shared words, so a withdrawal needs no set phrase.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.rules.filters import detail_words
from langgraph_souvenir.core.extraction.rules.own_words import own_sentences
from langgraph_souvenir.core.languages import fold_in_place, language_of
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.text.terms import fold, stem

_SHORT_WORDS = 30  # a message of this length has one subject, which its vector shows
_SHARED_WORDS_BONUS = 0.3
_NEEDED = {"withdraws": 0.3, "hints_at_change": 0.42}  # the nearness that each sign needs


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
        signs = [
            sign for sign in _NEEDED if language[sign].search(folded) and (is_short or sign == "withdraws")
        ]
        if not signs or language["exception"].search(folded) or len(words.split()) > _SHORT_WORDS:
            continue
        if signs == ["hints_at_change"] and language["asks"].search(folded):
            continue
        said = _subject(words)
        scored = [
            (_nearness(rule, said, cosine, is_short), rule)
            for rule, cosine in zip(rules, cosines, strict=True)
        ]
        nearness, rule = max(scored, key=lambda pair: pair[0])
        if nearness >= _NEEDED[signs[0]] and not _restates(rule, folded, said):
            found.append(Withdrawal(rule, words, bool(language["replaces"].search(folded))))
    return found


def _nearness(rule: Record, said: set[str], cosine: float, is_short: bool) -> float:
    wanted = _subject(rule.text)
    share = len(wanted & said) / min(len(wanted), 2) if wanted else 0.0
    return cosine * is_short + _SHARED_WORDS_BONUS * min(share, 1.0)


def _restates(rule: Record, folded: str, said: set[str]) -> bool:
    """Whether the words insist on the rule: "I said no emojis", "you forgot the linter again"."""
    language = language_of(folded)
    if language["insists"].search(folded):
        return True
    is_ban = rule.claim is not None and rule.claim.negated
    if is_ban:
        return (
            bool(language["forbids"].search(folded))
            and not language["permits"].search(folded)
            and bool(said & _subject(rule.text))
        )
    return _subject(rule.text) <= said and not (
        language["forbids"].search(folded) or language["withdraws"].search(folded)
    )


def _subject(text: str) -> set[str]:
    """The stems that say what an instruction is about, without those of its condition and its framing."""
    language = language_of(text)
    bare = language["framing"].sub(" ", language["condition_tail"].sub("", fold(text)))
    return {stem(word, "english") for word in detail_words(bare)}
