"""A text as verification reads it: words, with their stems, their polarity and whom they are about."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files

from langgraph_souvenir.core.languages import word_set
from langgraph_souvenir.core.text.sentences import sentences
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH, MEANINGFUL_IN_ENGLISH
from langgraph_souvenir.core.text.terms import is_french, stem, words

_DATA = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
LISTS = {name: frozenset(value.split()) for name, value in _DATA.items() if isinstance(value, str)}
_EMPTY = ENGLISH.union(FRENCH, *(LISTS[name] for name in ("user", "self", "function", "negations")))
_FRAMING, _AVERSIONS = ({stem(word, "english") for word in LISTS[name]} for name in ("framing", "aversions"))
_LISTED = {word: group.split("/")[0] for group in LISTS["synonyms"] for word in group.split("/")}
_SENSES = {stem(word, "english"): sense for word, sense in sorted(_LISTED.items())} | _LISTED
_NUMBERS = {
    w: str(first + n * step) for first, step, row in _DATA["numbers"] for n, w in enumerate(row.split())
}
_TOKEN = re.compile(
    r"\d+(?:[.:]\d+)*|(?:[^\W\d_]|[\u0900-\u0dff\u0e31-\u0e4e\u0300-\u036f])+|[,;:()—–，、]| - "
)
_TRAILING_NEGATIONS = ("nicht", "nie", "niet")
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\bcannot\b|\b(?:ca|wo|do|does|did|is|are|was|were|has|have|had|would|could|should)n'?t\b", "not"),
        (r"\bnot wait\b", "want"),
        (r"\b(?:not|never) (?=only|just|forget)|\bnothing (?=like|beats)|(?<=\bnon)-", ""),
        (r"\b(?:no|not) (?:doubt|worries|problem|matter)\b|\bor not\b", ""),
        (r"\bnot (?:stand|bear)\b", "hate"),
        (r"\bno longer\b|(?<=decided )against\b|\byet to\b|\bn'|\b(?:gave|given) up\b", "not "),
        (r"(\bprefer\w* (?:\w+ ){1,3})(?:over|to)\b", r"\1than"),
        (r"\b(?:might|(?<=user )may|considering|thinking (?:of|about))\b", "hope"),
        (r"\bused to\b", "formerly"),
        (r"\b(\w+)-free\b", r"hardly \1"),
        (r"(?<=\d)[, \u00a0\u202f](?=\d{3}\b)", ""),
        (r"(?<=\d)k\b", "000"),
        ("该?用户|用戶|使用者|ユーザー[はのが]?|사용자[는의가]?|ผู้ใช้", " user "),
        ("不(?![错过仅但])|没|沒|ない|ません|なかっ|않|못 |(?<![^ ])안 |없|ไม่", " not "),
    ]
]


@dataclass(slots=True, eq=False)
class Term:
    """A word that carries meaning. Stop words and negations only set the fields of their neighbours."""

    text: str  # folded; a number is in digits
    stems: frozenset[str]
    sense: str | None  # shared by synonyms
    is_name: bool  # capitalised, and not the first of its sentence
    is_framing: bool
    negated: bool | None  # None where a restatement may go either way
    about: str  # "self", "listener", "relative", or "" where the sentence does not say
    after: str  # the token before it

    @property
    def is_number(self) -> bool:
        return self.text[0].isdigit()

    @property
    def is_relative(self) -> bool:
        return (self.sense or self.text.removesuffix("s")) in word_set("kin")

    def matches(self, other: "Term") -> bool:
        """Tell whether the two are forms of one word, or listed synonyms."""
        if self.stems & other.stems or (self.sense and self.sense == other.sense):
            return True
        start = max(5, len(self.text) - 3, len(other.text) - 3)  # "allergy" and "allergic"
        return not self.is_number and self.text[:start] == other.text[:start]

    def among(self, others: Iterable["Term"]) -> bool:
        return any(map(self.matches, others))


Clause = list[Term]


def read_clauses(text: str) -> list[Clause]:
    """Split a text into clauses, each with its words in order."""
    return [clause for sentence in sentences(text) for clause in _clauses(sentence) if clause]


def _clauses(sentence: str) -> list[Clause]:
    sentence, french = sentence.replace("’", "'"), is_french(sentence)
    for pattern, replacement in _REWRITES:
        sentence = pattern.sub(replacement, sentence)
    clauses: list[Clause] = [[]]
    negated: bool | None = False
    about = before = ""
    for token in _TOKEN.findall(sentence):
        for text in words(token) if token[0].isalpha() else [token.strip()]:
            root = stem(text, "english")
            if text in LISTS["clause_breaks"] or not text[0].isalnum():
                clauses.append([])
                # "I don't eat nuts and eggs": the negation may reach past the break.
                negated = None if negated is not False and text in (",", "and", "et") else False
            elif text in _TRAILING_NEGATIONS or (text == "not" and not sentence[0].isascii()):
                negated = True
                for word in clauses[-1]:
                    word.negated = True
            elif text in LISTS["negations"] or root in _AVERSIONS:
                negated = text in LISTS["negations"] or not negated
                if len(clauses[-1]) == 1 and not about:  # the subject of "English isn't my language"
                    clauses[-1][0].negated = None
            elif text in LISTS["self"] or text in LISTS["listener"]:
                about = "self" if text in LISTS["self"] else "listener"
                negated = False if text in ("i", "je") or (negated is None and not clauses[-1]) else negated
            elif _carries_meaning(token, text, french):
                text = _in_digits(text, clauses[-1], before)
                stems = frozenset([text, root, stem(text, "french")] if french else [text, root])
                is_name = bool(before) and token[0].isupper() and not text.endswith(("day", "days"))
                word = Term(
                    text,
                    stems,
                    _SENSES.get(text) or _SENSES.get(root),
                    is_name,
                    root in _FRAMING,
                    negated,
                    about,
                    before,
                )
                about = "relative" if word.is_relative and len(clauses[-1]) < 2 else about
                clauses[-1].append(word)
            if text in LISTS["hedges"] and not negated:
                negated = None
            before = text
    return clauses


def _carries_meaning(token: str, text: str, french: bool) -> bool:
    return text not in _EMPTY or token == "tres" or (not french and text in MEANINGFUL_IN_ENGLISH)


def _in_digits(text: str, clause: Clause, before: str) -> str:
    """Write a number in digits, and join "twenty" to the "five" after it."""
    if text[0].isdigit():
        return text.removesuffix(":00").removesuffix(".00").lstrip("0") or "0"
    digits = "1" if text == "one" and before.isdigit() else _NUMBERS.get(text, text)
    if len(digits) == 1 and digits.isdigit() and re.fullmatch("[2-9]0", before) and clause:
        return clause.pop().text[0] + digits
    return digits
