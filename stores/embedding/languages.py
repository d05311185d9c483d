"""Tells when texts are in a language that a store's embedder does not know."""

import re
from collections.abc import Iterable

from langgraph_souvenir.core.text.stopwords import ENGLISH
from langgraph_souvenir.core.text.terms import fold, words
from langgraph_souvenir.stores.embedding.embedder import Profile
from langgraph_souvenir.stores.embedding.local import BUILT_IN

_FEWEST_WORDS = 3
_CHARACTERS_READ = 400
# English prose has about 40% stop words, and the English model has a token for 95% of its words.
_STOP_WORD_SHARE, _KNOWN_SHARE = 0.25, 0.75


def in_unknown_language(texts: Iterable[str], profile: Profile) -> bool:
    """Return whether most of the texts are in a language that the store's embedder does not know.

    If so, `embeddings="multilingual"` would serve the store better. Only the default embedder is
    known to lack languages, so for any other the answer is False.

    Raises:
        SouvenirError: The default embedder's tokenizer is needed, and cannot be downloaded.
    """
    if profile.name != BUILT_IN["local"].model:
        return False
    verdicts = [_is_english(text[:_CHARACTERS_READ]) for text in texts]
    return verdicts.count(False) > verdicts.count(True)


def _is_english(text: str) -> bool | None:
    """Return whether a text is English, or None if it is too short to tell.

    Stop words settle most texts. Terse notes and code have few, and are judged by their vocabulary.
    """
    sample = [word for word in words(text) if not word.isdigit()]
    if len(sample) < _FEWEST_WORDS:
        return None
    stop_words = sum(len(word) > 1 and word in ENGLISH for word in sample)  # "a" is in many languages
    if stop_words >= _STOP_WORD_SHARE * len(sample):
        return True
    accented = {fold(word) for word in re.findall(r"\w+", text) if not word.isascii()}
    known = sum(word.isascii() and word not in accented and _has_token(word) for word in sample)
    return known >= _KNOWN_SHARE * len(sample)


def _has_token(word: str) -> bool:
    """Return whether the English model has one token for the whole word, between its two marks."""
    return len(BUILT_IN["local"].tokens(word)) == 3
