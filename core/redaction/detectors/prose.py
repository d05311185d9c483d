"""Passwords and PINs in English and French sentences."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

from langgraph_souvenir.core.redaction.detectors import cues, phrasings, sentence, shapes
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.reader import TAKES_PLAIN_WORDS, CueReader
from langgraph_souvenir.core.redaction.detectors.screen import any_of
from langgraph_souvenir.core.redaction.detectors.sentence import ProseWord, Span
from langgraph_souvenir.core.redaction.detectors.view import MASK, TextView
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS, is_ordinary_word

# Each of `cues.CUE`'s phrases holds one of these.
TRIGGERS = """pass pasw pw p/w psw p-word mdp pin nip puk code combi combo log sign cred cvv cvc crypt phrase
cle clé key ident conne otp wifi wi-fi token mnemonic authent acces accès secr secur sésame words mots
maiden""".split()  # noqa: SIM905

_GATE = re.compile(any_of(TRIGGERS))
_AFTER, _BEFORE = 220, 120
_TYPES = {"pin": "PIN", "cvv": "PIN", "key": "SECRET"}
_MAY_HOLD_A_VALUE = re.compile(rf"[^\s{MASK}]{{4}}|\d")


def find(view: TextView) -> Iterator[Finding]:
    floor = 0
    for cue, following in pairwise(chain(_cues(view.lower), [None])):
        assert cue is not None
        # A cue reads no further than its neighbours, which keeps time linear.
        start, (position, floor) = floor, cue.span()
        limit = following.start() if following else len(view.text)
        if limit - floor < 3 and position - start < 3:
            continue
        start, limit = max(start, position - _BEFORE), min(floor + _AFTER, limit)
        if _MAY_HOLD_A_VALUE.search(view.text, floor, limit) or _MAY_HOLD_A_VALUE.search(
            view.text, start, position
        ):
            read = partial(_read, view, cue, start, limit)
            yield from view.decide(position, _BEFORE, limit - position + 100, read)


def _cues(lower: str) -> Iterator[re.Match[str]]:
    """Yield the cues in order. Their pattern is slow, so it reads only the lines that hold a trigger."""
    end = 0
    while trigger := _GATE.search(lower, end):
        start = lower.rfind("\n", 0, trigger.start()) + 1
        end = lower.find("\n", trigger.end()) + 1 or len(lower)
        yield from cues.CUE.finditer(lower, start, end)


def _read(view: TextView, cue: re.Match[str], start: int, limit: int) -> list[Finding]:
    kind = str(cue.lastgroup)
    if kind == "login":
        spans = _login_pair(view, cue, limit)
    else:
        spans = CueReader(view, cue, limit).read() or ([] if kind == "key" else _before(view, cue, start))
    if kind == "password":
        spans += phrasings.passwords(view, cue)
    return [Finding(_TYPES.get(kind, "PASSWORD"), *span) for span in spans]


def _before(view: TextView, cue: re.Match[str], start: int) -> list[Span]:
    """Find a value that comes before its cue: "use hunter2 as the password"."""
    link = cues.BEFORE_CUE.search(view.lower, max(start, cue.start() - 60), cue.start())
    following = view.lower[cue.end() : cue.end() + 20].split()
    if not link or (following and following[0].rstrip(".,") in WORDS["compounds"]):
        return []
    words = sentence.split(view.text[start : link.start()], 0, link.start() - start)
    if not words or not _is_named_after(words, str(cue.lastgroup), is_mine=bool(link["mine"])):
        return []
    is_another = len(words) > 1 and words[-2].folded in WORDS["names_another"] and " as " not in link[0]
    return [] if is_another else [(start + words[-1].start, start + words[-1].span[1])]


def _is_named_after(words: list[ProseWord], kind: str, *, is_mine: bool) -> bool:
    word = words[-1]
    if sentence.strength(words, len(words) - 1, kind, equated=True):
        return True
    earlier = [other for other in words[:-1] if other.folded not in WORDS["fillers"]]
    previous = earlier[-1].folded if earlier and not earlier[-1].closing else ""
    is_offered = (
        word.quoted or previous in WORDS["typed"] or (is_mine and previous in ("", "but", "that", "mais"))
    )
    return (
        is_offered and kind in TAKES_PLAIN_WORDS and bool(sentence.plain_value(words, len(words) - 1, kind))
    )


def _login_pair(view: TextView, cue: re.Match[str], limit: int) -> list[Span]:
    """Find a password that follows a user name: "log in with admin / hunter2"."""
    for pair in cues.LOGIN_PAIR.finditer(view.text[cue.end() : limit].partition("\n")[0]):
        value = pair["s"].rstrip(".,;?)")
        is_plain = pair["slash"] and pair["user"] in ("admin", "root", "guest", "pi") and value.isalnum()
        if (shapes.password_strength(value) and not value.rstrip("!").isalpha()) or (
            is_plain and not is_ordinary_word(value)
        ):
            return [(cue.end() + pair.start("s"), cue.end() + pair.start("s") + len(value))]
    return []
