"""Passwords and PINs that no phrase announces: the value's shape and the words near it must agree.

`prose` starts from a cue and follows the grammar. This starts from the value, so word order does not matter.
"""

import re
import string
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, partial

from langgraph_souvenir.core.redaction.detectors import shapes
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.view import TextView
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS
from langgraph_souvenir.core.text.terms import fold

TRIGGERS = tuple(string.digits)

_REACH = 140
_SIGNS = {name: words for name, words in WORDS.items() if name.endswith("_signs")} | {
    "pin_signs": WORDS["code_signs"] | WORDS["opening_signs"] | WORDS["locks"],
    "secret_signs": WORDS["password_signs"] | WORDS["access_signs"],
}
_SIGNS_OF = {
    word.replace("-", " "): [sign for sign, words in _SIGNS.items() if word in words]
    for word in frozenset().union(*_SIGNS.values())
}
_HANDS_A_CODE = WORDS["hands_a_code"] | WORDS["locks"]
_FOLLOWS_A_CODE = WORDS["grammar"] | WORDS["opening_signs"] | {"puis"}
_LINKS = WORDS["copulas"] | {"set", "to", "which", "still", "now", "le"}
_WORD = re.compile(r"mots? de passe|code (?:for|to|du|pour)\b|[a-zà-ÿ]{3,}")

# A word with a digit in it, which is no part of a path, an address or an expression.
_CANDIDATE = re.compile(
    r"""(?<![^\s"'`(:/«*])(?<!\b\d{4}[ ](?=\d{3}))
    (?=[A-Za-zÀ-ÿ_!@#$%^&*+-]{0,30}+[0-9])[\w#*][\w!@#$%^&*+-]{2,31}+
    (?:(?<=\b\d{3})[ ]\d{3})?+
    (?=[.,;:?"'`)»]{0,4}+(?:\s|$)|["'][,)])""",
    re.VERBOSE,
)
_CODE = re.compile(r"[#*]?(?:(?=\D?\d)[\dA-D]{3,8}|\d{3} \d{3}|\d\d?(?:-\d\d?){2,3})[#*]?!?")
# Enough with a sign nearby: `Tiger17!`.
_UNMISTAKABLE = re.compile(
    r"(?=.*[A-Z])(?=.*[a-z])(?!.*%[23][\dA-F]|.*\*\*|[a-z]+@[A-Za-z-]+\d{1,2}$).+[!@#$%^&*].*"
)
# So unlike any name or formula that it needs no sign.
_SCRAMBLED = re.compile(
    r"(?=.{9})(?=.*\d[a-zA-Z])(?=.*[a-z]{3})[A-Za-z0-9]{2,}(?:[!@#$%&][A-Za-z0-9]{2,})+!?"
)
# Could be a user's or a host's name, so it must be offered too: `tiger17`.
_CHOSEN = re.compile(r"[A-Za-z_-]{4,}(?!(?<=-)0)\d{2,4}[!@#$*]*|(?=.*[a-z])(?![a-z]+[_-])\w*[A-Z]\w*")
_MAY_BE_A_PASSWORD = re.compile(f"(?=.{{7}})(?:{_UNMISTAKABLE.pattern}|{_CHOSEN.pattern})")
_OFFERED = re.compile(
    r"""(?:\b(?:with|using|uses?|used|try|tried|typ(?:ed?|ing)|enter(?:ed)?|says|remember|instead\ of|it's
        |password\ of|it\ (?:is|was|to)|(?:key|pass|secret|one)\ is|avec|utilise[sz]?|essa[iy]\w+|tap[eé]|mis
        |c'est|retiens|cl[eé]\ est|est-ce\ que|auth|secret|p:|key:|wi-?fi(?:\ to)?|saisi\w?
        |(?:agreed|settled)\ on)[ ]
      |(?:\b(?:admin|root)|@[\w.-]+)(?:[ ]?[:/][ ]?|\ et\ |\ and\ |,?\s+(?:[|-]\ )?))["'`]?$""",
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n")
_ON_A_CARD = re.compile(r"\b(?:back|dos|derrière)\b")


class _Signs:
    """Where the telling words of a text are."""

    def __init__(self, view: TextView) -> None:
        self._view = view

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {sign: [] for sign in _SIGNS}
        for word in _WORD.finditer(self._view.lower):
            if word[0] in _SIGNS_OF or not word[0].isascii():
                for sign in _SIGNS_OF.get(fold(word[0]), ()):
                    places[sign].append(word.start())
        return places

    def between(self, sign: str, start: int, end: int) -> bool:
        places = self._places[sign]
        index = bisect_left(places, start)
        return index < len(places) and places[index] < end

    def around(self, sign: str, value: re.Match[str], reach: int = _REACH) -> bool:
        start, end = value.span()
        places = self._places[sign]
        return bool(places) and (
            self.between(sign, start - reach, start) or self.between(sign, end, end + reach)
        )


def find(view: TextView) -> Iterator[Finding]:
    if not view.has_digits:
        return
    signs = _Signs(view)
    for value in _CANDIDATE.finditer(view.text):
        if value.span() in view.taken:
            continue
        if _CODE.fullmatch(value[0]):
            read = _pin if signs.around("pin_signs", value, 80) else None
        else:
            read = _password if _MAY_BE_A_PASSWORD.fullmatch(value[0]) else None
        if read:
            yield from view.decide(value.start(), _REACH + 20, _REACH + 60, partial(read, view, signs, value))


def _password(view: TextView, signs: _Signs, value: re.Match[str]) -> list[Finding]:
    return [Finding("PASSWORD", *value.span())] if _is_password(view, signs, value) else []


def _pin(view: TextView, signs: _Signs, value: re.Match[str]) -> list[Finding]:
    end = value.start() + len(value[0].rstrip("!"))
    return [Finding("PIN", value.start(), end)] if _is_pin(view, signs, value) else []


def _is_password(view: TextView, signs: _Signs, value: re.Match[str]) -> bool:
    word = value[0]
    is_all = len(view.text) < len(word) + 3 and not view.name  # The answer to a question, most likely.
    if not (is_all or signs.around("secret_signs", value) or _SCRAMBLED.fullmatch(word)):
        return False
    lead = view.before(value.start(), 30)
    if lead.endswith("/") and not _OFFERED.search(lead):
        return False
    if not _UNMISTAKABLE.fullmatch(word):
        is_argument = lead.endswith(('("', "('")) and signs.around("password_signs", value, 30)
        if len(word) > 26 or not (is_argument or _OFFERED.search(lead)):
            return False
    return shapes.password_strength(word) == 2 and not shapes.is_technical(word.rstrip("!"))


def _is_pin(view: TextView, signs: _Signs, value: re.Match[str]) -> bool:
    """Tell whether the number's sentence names two of these: a code, something locked, and opening it."""
    lead = _SENTENCE_END.split(view.lower[max(0, value.start() - 80) : value.start()])[-1]
    words = fold(lead).removesuffix("in ").split()
    previous = words[-1] if words else ":"
    if previous not in _HANDS_A_CODE and not previous.endswith((":", "'s")):
        return False
    rest = _SENTENCE_END.split(view.lower[value.end() : value.end() + 60], maxsplit=1)[0]
    following = fold("".join(rest.split(None, 1)[:1]))
    if following.isalpha() and following not in _FOLLOWS_A_CODE:
        return False  # It counts something.
    start, end = value.start() - len(lead), value.end() + len(rest)
    if signs.between("other_code_signs", start, end) or (len(value[0]) < 4 and not _ON_A_CARD.search(lead)):
        return False
    subject = next((word for word in reversed(words) if word not in _LINKS), "")
    if subject.rstrip(",:").rpartition("'")[2] in WORDS["locks"]:
        return True
    return sum(signs.between(sign, start, end) for sign in ("code_signs", "lock_signs", "opening_signs")) > 1
