"""Words as the keyword index sees them, in any script."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from langgraph_souvenir.core.text.exchanges import unmarked
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH, MEANINGFUL_IN_ENGLISH

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_MARKS = re.compile("[\u0300-\u036f\u064b-\u0652]")
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])++")
_COMPOUND = re.compile(r"(?<![^\W_])[^\W_]++(?:[-_./:@#]{1,2}+[^\W_]++)++")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
# Most text has neither a compound nor a word in camel case, and this tells so sooner.
_JOINT = re.compile(r"[-_./:@#A-Z](?:(?<![A-Z])[^\W_]|(?<=[a-z][A-Z]))")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_PUNCTUATION = str.maketrans("‘“”«»–—", '\'""""--')
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae", "’": "'"})
_ONLY_ENGLISH, _ONLY_FRENCH = ENGLISH - FRENCH, FRENCH - ENGLISH - MEANINGFUL_IN_ENGLISH
_LONGEST = 80
_stemming = threading.Lock()  # Snowball stemmers keep state


def fold(text: str) -> str:
    """Lower case without accents, so that "deploiement" finds "Déploiement"."""
    if text.isascii():
        return text.lower()
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold().translate(_LIGATURES)


def fold_in_place(text: str) -> str:
    """Fold a text one character for one, so that a match also locates the original words."""
    if text.isascii():
        return text.lower()
    return "".join(each if len(each := fold(letter)) == 1 else letter for letter in text).translate(
        _PUNCTUATION
    )


def words(text: str) -> list[str]:
    """Split a text into folded words, in order. Scripts without spaces come as character pairs."""
    folded = fold(text)
    if folded.isascii():
        return _ASCII_WORD.findall(folded)
    return _WORD.findall(_UNSPACED_RUN.sub(_pairs, folded))


def is_french(text: str) -> bool:
    return _language(words(text)) == "french"


def terms(text: str) -> list[str]:
    """Return the stems of the words that carry meaning, and identifiers whole as well as split."""
    found, language, whole = _telling(text)
    return [stem(word, language) for word in found] + whole


def spellings(text: str) -> list[tuple[str, ...]]:
    """List each term of a query with its stem in each language, since a few words do not tell which."""
    found, _, whole = _telling(text)
    return list(dict.fromkeys([*map(_forms, found), *zip(whole)]))


def identifiers(text: str) -> list[str]:
    """Find compounds such as ERR_QUEUE_17, src/app.ts or useEffect, whole."""
    whole = [name[:_LONGEST] for name in _COMPOUND.findall(fold(text))]
    if _CAMEL.search(text):
        whole += [stem(fold(word), "english") for word in _WORD.findall(text) if _CAMEL.search(word)]
    return whole


@lru_cache(maxsize=20_000)
def stem(word: str, language: str) -> str:
    """Return the stem of a folded word. Cyrillic and Arabic script choose their own stemmer."""
    if "\u0400" <= word[0] <= "\u04ff":
        language = "russian"
    elif "\u0600" <= word[0] <= "\u06ff":
        language = "arabic"
    with _stemming:
        return str(_stemmer(language).stemWord(word[:_LONGEST]))


def _telling(text: str) -> tuple[list[str], str, list[str]]:
    """Return the words that are no stop words, their language, and the identifiers."""
    text = unmarked(text)
    is_plain = text.isascii() and not _JOINT.search(text)
    found = words(text if is_plain else _CAMEL.sub(" ", text))
    language = _language(found)
    stop = FRENCH if language == "french" else ENGLISH
    return [word for word in found if word not in stop], language, [] if is_plain else identifiers(text)


@lru_cache(maxsize=5_000)
def _forms(word: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([stem(word, "english"), stem(word, "french")]))


@cache
def _stemmer(language: str) -> Any:
    import Stemmer

    return Stemmer.Stemmer(language)


def _language(found: list[str]) -> str:
    if _ONLY_FRENCH.isdisjoint(found):
        return "english"
    lead = sum((word in _ONLY_FRENCH) - (word in _ONLY_ENGLISH) for word in found)
    return "french" if lead > 0 else "english"


def _pairs(run: re.Match[str]) -> str:
    # Thai and its neighbours write vowels as marks, which would split a pair in two.
    letters = [letter for letter in run[0] if letter.isalnum()]
    pairs = [a + b for a, b in pairwise(letters)]
    ideographs = [letter for letter in letters if "\u3400" <= letter <= "\u9fff"]
    return f" {' '.join((pairs + ideographs) or letters)} "
