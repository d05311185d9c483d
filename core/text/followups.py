"""A message such as "and the other one?" is searched for together with the turn that it leans on."""

import re
from collections.abc import Sequence

from langgraph_souvenir.core.text.sentences import shortened
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import terms, words

_LEANS = re.compile(
    r"^(?:and|but|so|also|why|et|mais|alors|pourquoi)\b|\b(?:what|how) about\b|\b(?:other|another|ones?"
    r"|that|this|those|these|its?|them|they|their|he|she|him|his|her|there|same|else|more|again|former|latter|too"
    r"|autres?|celui|celle|ceux|ca|cela|lui|elles?|ils?|meme|encore|aussi)\b"
)
_MOST_TERMS = 4
_BORROWED = 300


def leans_on_earlier(text: str) -> bool:
    if len(text) > 200 or len(terms(text)) > _MOST_TERMS or (is_small_talk(text) and "?" not in text):
        return False
    return _LEANS.search(" ".join(words(text))) is not None


def with_subject(text: str, earlier: Sequence[str]) -> str:
    """Put earlier texts (given newest first) before this one, back to one that stands on its own."""
    borrowed = []
    for before in earlier:
        if not is_small_talk(before):
            borrowed.append(shortened(before, _BORROWED))
            if not leans_on_earlier(before):
                break
    return "\n".join([*reversed(borrowed), text])
