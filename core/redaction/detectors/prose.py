"""Passwords and PINs in English and French sentences."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

from langgraph_souvenir.core.redaction.detectors import cues, sentence, shapes
from langgraph_souvenir.core.redaction.detectors.reader import SYMBOL, TAKES_PLAIN_WORDS, WEAK_CUES, Reader
from langgraph_souvenir.core.redaction.detectors.sentence import Span, Word
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS, is_ordinary_word
from langgraph_souvenir.core.redaction.findings import Finding
from langgraph_souvenir.core.redaction.view import MASK, View

_AFTER, _BEFORE = 220, 120
_TYPES = {"pin": "PIN", "cvv": "PIN", "key": "SECRET"}
_MAY_HOLD_A_VALUE = re.compile(r"\S{4}|\d")


def find(view: View) -> Iterator[Finding]:
    if cues.KEYING.search(view.lower):
        for match in cues.KEYED_IN.finditer(view.lower):
            yield Finding("PIN", *match.span(match.lastindex or 0))
    if not cues.GATE.search(view.lower):
        return
    floor = 0
    for cue, following in pairwise(chain(cues.CUE.finditer(view.lower), [None])):
        assert cue is not None
        # A cue reads no further than its neighbours, which keeps time linear.
        start = max(floor, cue.start() - _BEFORE)
        limit = min(cue.end() + _AFTER, following.start() if following else len(view.text))
        floor = cue.end()
        if _MAY_HOLD_A_VALUE.search(view.text, floor, limit) or cue.start() - start > 6:
            yield from view.decide(
                cue.start(), _BEFORE, limit - cue.start() + 100, partial(_read, view, cue, start, limit)
            )


def _read(view: View, cue: re.Match[str], start: int, limit: int) -> list[Finding]:
    kind = str(cue.lastgroup)
    spans = _login_pair(view, cue, limit) if kind == "login" else []
    spans = spans or Reader(view, cue, limit).read()
    if not spans and kind == "login":
        pair = cues.PAIR_BEFORE_LOGIN.search(view.text, start, cue.start())
        spans = [pair.span(1)] if pair and shapes.password_strength(pair[1]) else []
    elif not spans and kind not in WEAK_CUES:
        spans = _before(view, cue, start)
    return [Finding(_TYPES.get(kind, "PASSWORD"), *span) for span in spans]


def _before(view: View, cue: re.Match[str], start: int) -> list[Span]:
    """The value may come first: "use hunter2 as the password", "I typed hunter2: wrong password"."""
    kind = str(cue.lastgroup)
    following = view.lower[cue.end() : cue.end() + 20].split()
    if following and following[0].rstrip(".,") in WORDS["compounds"]:
        return []
    link = cues.BEFORE_CUE.search(view.lower, start, cue.start())
    stretch = view.text[start : link.start() if link else cue.start()]
    if not link and not re.search(r"\d", stretch):
        return []
    words = sentence.split(stretch, 0, len(stretch))
    for index in reversed(range(len(words))):
        word, previous = words[index], words[index - 1].folded if index else ""
        if link and index == len(words) - 1:
            is_value = _is_named_after(words, kind, is_mine=bool(link["mine"]))
        elif word.text == "\n" or word.closing[:1] == "." or MASK in word.text:
            break
        else:
            is_odd = SYMBOL.search(word.text) or previous in ("is", "it's", "est", "c'est")
            needed = 1 if previous in WORDS["typed"] else 2 if is_odd and not word.closing else 3
            is_value = needed < 3 and sentence.strength(words, index, kind, equated=False) >= needed
        if is_value and (previous not in WORDS["names_another"] or (link and " as " in link[0])):
            return [(start + word.start, start + word.span[1])]
    return []


def _is_named_after(words: list[Word], kind: str, *, is_mine: bool) -> bool:
    word = words[-1]
    if sentence.strength(words, len(words) - 1, kind, equated=True):
        return True
    earlier = [other for other in words[:-1] if other.folded not in WORDS["fillers"]]
    previous = earlier[-1].folded if earlier and not earlier[-1].closing else ""
    is_offered = word.quoted or previous in WORDS["typed"] or (is_mine and not previous)
    return (
        is_offered and kind in TAKES_PLAIN_WORDS and bool(sentence.plain_value(words, len(words) - 1, kind))
    )


def _login_pair(view: View, cue: re.Match[str], limit: int) -> list[Span]:
    """A user name, then its password: "log in with admin / hunter2"."""
    for pair in cues.LOGIN_PAIR.finditer(view.text[cue.end() : limit].partition("\n")[0]):
        value = pair["s"].rstrip(".,;?)")
        is_plain = pair["slash"] and pair["user"] in ("admin", "root", "guest") and value.isalnum()
        if (shapes.password_strength(value) and not value.rstrip("!").isalpha()) or (
            is_plain and not is_ordinary_word(value)
        ):
            return [(cue.end() + pair.start("s"), cue.end() + pair.start("s") + len(value))]
    return []
