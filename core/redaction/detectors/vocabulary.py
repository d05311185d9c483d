"""The word lists of `words.toml`."""

import re
import tomllib
from pathlib import Path

from langgraph_souvenir.core.text.terms import fold

WORDS: dict[str, frozenset[str]] = {
    name: frozenset(words.split())
    for name, words in tomllib.loads(
        Path(__file__).with_name("words.toml").read_text(encoding="utf-8")
    ).items()
}

_ORDINARY = (
    WORDS["grammar"] | WORDS["descriptions"] | WORDS["units"] | WORDS["stand_ins"] | WORDS["compounds"]
)
_INFLECTED = re.compile(
    r"(?!ilove)[a-z]{2,10}(?:[^e]ed|ing|[^f]ly|[ai]ble|less|ous|[st]ive|ful|ment|proof)"
    r"|[a-z]{6}ary|[a-z]{7,11}(?:al|ic|ary|ory|ent|ant|aire|ique)"
)


def is_ordinary_word(word: str) -> bool:
    """Tell whether a sentence could say this word of a password without giving it away."""
    folded = fold(word)
    is_other_script = not folded.encode("ascii", "ignore")  # The lists cannot judge it.
    if is_other_script or folded in _ORDINARY or "'" in folded:
        return True
    if "-" in folded:
        parts = folded.split("-")
        return len(parts) < 4 and (
            parts[0] in WORDS["grammar"] or (len(parts) == 2 and is_ordinary_word(parts[1]))
        )
    if folded in WORDS["nouns"]:
        return False
    is_french_form = (
        folded.rstrip("s") in WORDS["descriptions"] or folded.removesuffix("e") in WORDS["descriptions"]
    )
    return (
        is_french_form
        or bool(_INFLECTED.fullmatch(folded if word.islower() else word))
        or word.endswith(("é", "ée", "és"))
    )
