"""Whether the value under a secret's name is a secret, or only a setting, a reference or a remark."""

import re

from langgraph_souvenir.core.redaction.detectors import shapes
from langgraph_souvenir.core.redaction.detectors.names import Holds
from langgraph_souvenir.core.redaction.detectors.view import MASK
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS, is_ordinary_word
from langgraph_souvenir.core.text.terms import fold

SAMPLE = 200  # A long value is judged by its start.
SHORTEST_RANDOM_KEY = 16
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z_-]*\d?")
NAMES_A_SECRET = re.compile(r"pass(?!w0)|pwd|secret|token|key|cred|auth", re.IGNORECASE)
# Secrets that a developer makes up, as one does a password.
_CHOSEN_SECRET = re.compile(
    r"(?i)(?:jwt|session|cookie|signing|client|app|webhook|shared)_?secret$|secret_key$"
)


def is_secret(value: str, holds: Holds, name: str, *, literal: bool) -> bool:
    if len(value) < 3 or MASK in value or value.startswith(("{'", "(?", "([")):
        return False
    if holds is Holds.PIN:
        return value.isdigit() and len(value) <= 12
    if holds is Holds.MAYBE and (len(value) < SHORTEST_RANDOM_KEY or " " in value):
        return False
    sample = value[:SAMPLE]
    if (
        not any(map(str.isalnum, sample))
        or shapes.is_stand_in(sample.rstrip(":"))
        or shapes.is_location(sample)
    ):
        return False
    if shapes.is_code(sample) and (not literal or _is_a_reference(sample, holds)):
        return False
    if holds is Holds.MAYBE:
        return shapes.is_random(sample) and bool(re.fullmatch(r"[\w+/=.~%:|!@#$*-]+", sample, re.ASCII))
    if holds is Holds.SECRET and _CHOSEN_SECRET.search(name) and not NAMES_A_SECRET.search(sample):
        holds = Holds.PASSWORD if len(value) >= 8 else holds
    if " " in value:
        return holds is Holds.PASSWORD and _is_passphrase(sample)
    if holds is Holds.SECRET:
        return len(value) >= 8 and _is_key(sample, literal, name)
    if value.isdigit():
        return len(value) >= 4
    if shapes.WORD.fullmatch(value) or IDENTIFIER.fullmatch(value):
        is_word = len(value) < 4 or is_ordinary_word(value)
        return (literal and not is_word) or shapes.is_random(sample) or (value[-1].isdigit() and literal)
    return literal or bool(shapes.password_strength(sample)) or shapes.is_random(sample)


def _is_a_reference(expression: str, holds: Holds) -> bool:
    """Tell whether a literal that reads as code points elsewhere: `var.db_pass`, not `blue.falcon`."""
    if shapes.is_named_like_a_secret(expression) or "()" in expression or "[" in expression:
        return True
    words = expression.split(".")
    is_chosen = holds is Holds.PASSWORD and all(w.isalnum() and not is_ordinary_word(w) for w in words)
    return expression.islower() and not is_chosen


def _is_key(value: str, literal: bool, name: str) -> bool:
    if shapes.is_random(value) or (value.isdigit() and len(value) > 9):
        return not value.startswith("phc_")
    if IDENTIFIER.fullmatch(value):  # Often the name of a secret that is kept elsewhere.
        is_lazy = (
            value.isalpha() and value.islower() and (name.isupper() or "secret" in value)
        ) or "super" in value.lower()
        is_lazy = is_lazy or (name.isupper() and name.endswith(("SECRET", "SECRET_KEY")) and "_" not in value)
        return literal and is_lazy and not is_ordinary_word(value)
    is_class = bool(re.fullmatch(r"(?:[A-Z]+\d?[a-z]*){3,}", value)) and shapes.naturalness(value) > 0.8
    return bool(shapes.password_strength(value[:128])) and not is_class


def _is_passphrase(value: str) -> bool:
    """Tell whether these words are the password, and not a label or a message about it."""
    words = fold(value).split()
    is_about = re.search(r"pass(?:word|phrase|e\b)|[:.,]$|^[ ,)+]|[ (+]$", value, re.IGNORECASE)
    ordinary = sum(word in WORDS["grammar"] or word in WORDS["descriptions"] for word in words)
    return not is_about and len(words) <= 24 and ordinary * 2 <= len(words) - value[0].isupper()
