"""A text as verification reads it: word by word, with what each word may stand for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.verification import lexicon
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.core.text.terms import stem, words

_TOKEN = re.compile(
    r"\d+(?:[.:]\d+)*|(?:[^\W\d_]|[\u0900-\u0dff\u0e31-\u0e4e\u0300-\u036f])+|[,;:()—–，、]| - "
)
_CONTRACTED = re.compile(r"(?i)\b(do|does|did|is|are|was|were|has|have|had|would|could|should|ca|wo)n'?t\b")
_AUXILIARY = {"ca": "can", "wo": "will"}
# Turns of phrase that deny nothing.
_IDIOM = re.compile(
    r"(?i)\b(?:(?:can|could|will) ?not (?:wait|believe|help but|resist|stop|get enough|agree more|be more"
    r"|be \w+ier|\w+ (?:\w+ )?without|go wrong|beat)|long time,? no \w+|why not|or not|who does not"
    r"|no (?:matter|doubt|worries|problem|wonder)|nothing (?:like|beats|better|but)|non-?stop"
    r"|not (?:only|just|bad|to mention|forget to|(?:\w+ )?long ago)|stop(?:s|ped)? (?:by|at|and|for|to)"
    r"|(?:oublie|hesite)z? pas|pas mal)\b|^(?:no|non)[,!]"
)
_IDLE = re.compile(r"(?i)not\b|\b(?:no|non|nothing|without|stop\w*|pas)\b")
_GIVING_UP = "(?:give|gives|gave|giving|given) up"  # it denies its object, if it has one
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"(?<=\d)[, \u00a0\u202f](?=\d{3}\b)", ""),
        (r"(?<=\d)k\b", "000"),
        (r"\bn'(?=\w)", "ne "),
        (r"\bcan not (?:stand|bear)\b", "hate"),
        (r"\bno longer\b|(?<=decided )against\b|(?:(?<=have )|(?<=has )|(?<='ve ))yet to\b", "not"),
        (rf"\b(?:{_GIVING_UP}|quit\w*)\b(?=\W*$|[,;]| (?:and|on|though|even|when|despite)\b)", "surrender"),
        (rf"\b{_GIVING_UP}\b", "quit"),
        (r"(\bprefer\w* (?:\w+ ){1,3})(?:over|to)\b", r"\1than"),
        (r"\bused to\b", "formerly"),
        (r"\b(\w+)-free\b", r"free \1"),
        (r"(?<=\w)-(?=so-)", " "),
        ("该?用户|用戶|使用者|ユーザー[はのが]?|사용자[는의가]?|ผู้ใช้", " user "),
        ("不(?![错过仅但])|没|沒|ない|ません|なかっ|않|못 |(?<![^ ])안 |없|ไม่", " not "),
    ]
]
_FRAMING = frozenset(stem(word, "english") for word in lexicon.FRAMING)
_SENSES = {stem(word, "english"): sense for word, sense in lexicon.SYNONYMS.items()}
_PREFIX = 6  # words that start with this many of the same letters are one word, in any language


@dataclass(frozen=True, slots=True, eq=False)
class Word:
    text: str  # folded
    forms: frozenset[str]  # two words that share a form are the same word
    sense: str | None  # two words that share a sense are synonyms
    capital: bool
    empty: bool  # a function word, a negation or a mark
    framing: bool
    number: str | None

    def same(self, others: Iterable["Word"]) -> bool:
        return any(not self.forms.isdisjoint(other.forms) for other in others)

    def among(self, others: Iterable["Word"]) -> bool:
        """Whether this word, or a synonym, is one of the others."""
        return any(
            not self.forms.isdisjoint(other.forms) or (self.sense and self.sense == other.sense)
            for other in others
        )


Sentence = list[Word]


def read(text: str) -> list[Sentence]:
    return [found for sentence in sentences(text) if (found := _sentence(sentence))]


def flat(text: Iterable[Sentence]) -> list[Word]:
    return [word for sentence in text for word in sentence]


def substance(sentence: Iterable[Word]) -> list[Word]:
    """The words that need evidence."""
    return [word for word in sentence if not word.empty and not word.framing]


def _sentence(sentence: str) -> Sentence:
    sentence = _CONTRACTED.sub(
        lambda m: f"{_AUXILIARY.get(m[1].lower(), m[1])} not", sentence.replace("’", "'")
    )
    sentence = _IDIOM.sub(lambda idiom: _IDLE.sub("", idiom[0]), sentence)
    for pattern, replacement in _REWRITES:
        sentence = pattern.sub(replacement, sentence)
    found: Sentence = []
    for token in _TOKEN.findall(sentence):
        for text in words(token) if token[0].isalpha() else [token.strip()]:
            number = None if token.lower() == "très" else _number(text)
            if number and len(number) == 1 and found and found[-1].text in lexicon.TENS:
                number = str(lexicon.TENS[found.pop().text] + int(number))
            root = stem(text, "english")
            forms = frozenset([number] if number else [text, root, stem(text, "french"), text[:_PREFIX]])
            empty = (
                (text in lexicon.FUNCTION_WORDS and not number)
                or text in lexicon.NEGATIONS
                or not text[0].isalnum()
            )
            found.append(
                Word(text, forms, _SENSES.get(root), token[0].isupper(), empty, root in _FRAMING, number)
            )
    return found


def _number(word: str) -> str | None:
    if word[0].isdigit():
        return word.removesuffix(":00").removesuffix(".00").lstrip("0") or "0"
    return str(lexicon.TENS[word]) if word in lexicon.TENS else lexicon.NUMBERS.get(word)
