"""Passwords and PINs in English and French sentences.

After a cue such as "password", the words that follow are read one by one. The odder a word looks, the less
grammar it needs: `Tr0ub4dor&3` may stand anywhere nearby, `hunter2` needs a word that hands it over, and
`sunshine` must complete "the password is".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from langgraph_souvenir.core.redaction.detectors import shapes
from langgraph_souvenir.core.redaction.detectors.cues import (
    BEFORE_CUE,
    CHANGE_VERB,
    COPULAS,
    CUE,
    ENDS_A_VALUE,
    GATE,
    HANDS_OVER,
    LOGIN_PAIR,
    NAMES_SOMETHING_ELSE,
    OPENS_COMPLEMENT,
    POINTS_BACK,
    TARGETS,
)
from langgraph_souvenir.core.redaction.findings import Finding
from langgraph_souvenir.core.redaction.view import MASK, View

_REACH = 220
_PIECE = re.compile(
    r"""(?<![\w!?])(?:"(?P<a>[^"\n]{3,120})"|'(?P<b>[^'\n]{3,120})'|`(?P<c>[^`\n]{3,120})`|\*\*(?P<d>[^*\s]{3,120})\*\*)
    (?!\w)|«\ ?(?P<e>[^»\n]{3,120}?)\ ?»|(?P<number>\d{1,4}(?:[ -]\d{1,4}){1,7}(?![\w-]))|[:=(,]|\n|\S+""",
    re.VERBOSE,
)
_DIGITS = re.compile(r"[#*]?\d(?:[ -]?\d){2,19}[#*]?")
_DOOR_CODE = re.compile(r"(?=(?:\D*\d){2})[\dA-D#*]{4,8}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{1,2}-\d{1,3}")
_SPELT_DIGITS = frozenset(
    "zero oh one two three four five six seven eight nine un deux trois quatre cinq sept huit neuf".split()
)


@dataclass(slots=True)
class _Word:
    text: str
    folded: str
    start: int
    quoted: bool = False
    closing: str = ""  # The punctuation that follows it.

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def find(view: View) -> Iterator[Finding]:
    if not GATE.search(view.lower):
        return
    cues = CUE.finditer(view.lower)
    floor = 0
    for cue, following in pairwise(chain(cues, [None])):
        assert cue is not None
        # Each stretch of text is read for one cue only, which keeps time linear.
        limit = min(cue.end() + _REACH, following.start() if following else len(view.text))
        type = "PIN" if cue.lastgroup == "pin" else "PASSWORD"
        span = None
        if limit - cue.end() > 3:
            span = _login_pair(view, cue, limit) if cue.lastgroup == "login" else None
            span = span or _after(view, cue, limit)
        if span is None and cue.start() - floor > 6 and cue.lastgroup != "login":
            span = _before(view, cue, max(floor, cue.start() - 120))
        if span:
            yield Finding(type, *span)
        floor = cue.end()


def _words(text: str, start: int, limit: int) -> list[_Word]:
    words = []
    for piece in _PIECE.finditer(text, start, min(limit + 100, len(text))):
        if piece.start() >= limit:
            break
        if piece.lastgroup and piece.lastgroup != "number":
            words.append(_Word(piece[piece.lastgroup], "", piece.start(piece.lastgroup), quoted=True))
            continue
        raw = piece[0]
        bare = raw.rstrip(".,;:?\"'…" if "(" in raw else ".,;:?\"'…)") or raw
        if bare.endswith("!") and (bare.rstrip("!").isalpha() or bare.rstrip("!").isdigit()):
            bare = bare.rstrip("!")
        words.append(_Word(bare, shapes.fold(bare) or bare, piece.start(), closing=raw[len(bare) :]))
    return words


def _after(view: View, cue: re.Match[str], limit: int) -> tuple[int, int] | None:
    words = _words(view.text, cue.end(), limit)
    kind = str(cue.lastgroup)
    lead = view.lower[max(0, cue.start() - 50) : cue.start()]
    # "subject": the cue is still what the sentence is about, so a plain word can be its value.
    subject = kind in ("password", "pin") and not (words and words[0].folded in shapes.COMPOUNDS)
    is_compound = kind in ("password", "pin") and not subject
    changed = bool(CHANGE_VERB.search(lead))
    previous, complement, fallback, sentences = "", False, None, 0
    for index, word in enumerate(words):
        if MASK in word.text:
            if previous in COPULAS or previous in TARGETS or index == 0:
                return None
            continue
        equated = previous in COPULAS or (changed and previous in TARGETS)
        handed = index == 0 or equated or previous in HANDS_OVER
        if previous not in NAMES_SOMETHING_ELSE or equated:
            strength = _strength(words, index, kind, equated)
            is_named = index == 0 and len(words) > 1 and words[1].folded in COPULAS and not word.closing
            if strength and handed and not is_named and (strength > 1 or not (is_compound or sentences and not equated)):
                if kind != "login" or strength > 1:
                    return word.start, word.end
            if strength > 1 and kind != "login" and not is_compound and not sentences:
                fallback = fallback or (word.start, word.end)
        if subject and (equated or (index == 0 and word.quoted)):
            if span := _plain_value(words, index, kind):
                return span
        if word.folded in shapes.FILLERS and handed:
            continue
        if CHANGE_VERB.fullmatch(word.folded):
            changed = True
        elif word.folded in OPENS_COMPLEMENT:
            complement = True
        elif word.folded not in COPULAS and word.folded not in ("has", "been", "a", "ete", "will", "should", ",", "?"):
            subject = subject and complement and not equated and index < 8
        previous = ":" if word.closing.endswith(":") else "," if word.closing == "," else word.folded
        if word.text == "\n" and index and (words[index - 1].folded in COPULAS or ":" in words[index - 1].closing):
            previous, subject = ":", False
        elif word.text in ("\n", ".", "?") or word.closing[:1] in (".", "?", "!"):
            sentences += 1
            following = view.lower[word.end : word.end + 40]
            if sentences > 1 or not (POINTS_BACK.match(following) or "?" in word.text + word.closing):
                break
            previous = "," if "?" in word.text + word.closing else previous
    return fallback


def _strength(words: list[_Word], index: int, kind: str, equated: bool) -> int:
    word = words[index]
    if _DIGITS.fullmatch(word.text):
        digits = sum(map(str.isdigit, word.text))
        following = words[index + 1].folded if index + 1 < len(words) and not word.closing else ""
        is_quantity = following in shapes.DESCRIPTIONS and following.endswith("s")
        is_year = digits == 4 and word.text[:2] in ("19", "20") and not equated and (index > 0 or kind != "pin")
        enough = digits >= (3 if kind == "pin" and equated else 4)
        return int(enough and not (is_quantity or is_year or _DATE.fullmatch(word.text)) and kind != "login")
    if kind == "pin":
        if _DOOR_CODE.fullmatch(word.text):
            return 1
        return int(equated and shapes.password_strength(word.text) > 0 and "==" not in word.text)
    if word.text.isascii() and word.text.isalpha() and (len(word.text) < 8 or not equated):
        return 0
    if not equated and (shapes.UUID.fullmatch(word.text) or re.fullmatch(r"[a-f0-9]{7,}|\w+=.*", word.text)):
        return 0
    return 0 if " " in word.text else shapes.password_strength(word.text)


def _plain_value(words: list[_Word], index: int, kind: str) -> tuple[int, int] | None:
    """A password made of words alone: quoted, or running to the end of the clause."""
    first = words[index]
    if first.quoted:
        is_talk = shapes.is_stand_in(first.text) or shapes.is_location(first.text) or shapes.is_code(first.text)
        is_talk = is_talk or shapes.fold(first.text) in shapes.DESCRIPTIONS or "passw" in first.text.lower()
        return None if is_talk or kind == "pin" or not first.text[0].isalnum() else (first.start, first.end)
    run: list[_Word] = []
    for word in words[index : index + 25]:
        spelt = word.folded in _SPELT_DIGITS
        if not spelt and (word.folded in shapes.GRAMMAR or not word.text[0].isalnum() or "'" in word.text):
            if word.folded not in ENDS_A_VALUE and word.text[0].isalnum():
                return None
            break
        run.append(word)
        if word.closing:
            break
    if not run:
        return None
    span = run[0].start, run[-1].end
    if kind == "pin":
        return span if len(run) > 3 and all(word.folded in _SPELT_DIGITS for word in run) else None
    if any(shapes.is_stand_in(w.text) or shapes.is_location(w.text) or shapes.is_code(w.text) for w in run):
        return None
    ordinary = sum(shapes.is_ordinary_word(word.text) or word.text[0].isdigit() for word in run)
    if len(run) >= 3:
        return span if ordinary * 3 <= len(run) else None
    if len(run) == 2 and run[1].folded in shapes.DESCRIPTIONS and not shapes.is_ordinary_word(run[0].text):
        return None
    return span if not ordinary and span[1] - span[0] >= 4 and not shapes.is_technical(run[0].text) else None


def _before(view: View, cue: re.Match[str], floor: int) -> tuple[int, int] | None:
    """The value may come first: "use hunter2 as the password"."""
    link = BEFORE_CUE.search(view.lower, floor, cue.start())
    if link is None or (following := _words(view.text, cue.end(), cue.end() + 2)) and following[0].folded in shapes.COMPOUNDS:
        return None
    words = _words(view.text[floor : link.start()], 0, link.start() - floor)
    if not words:
        return None
    word, kind = words[-1], str(cue.lastgroup)
    previous = words[-2].folded if len(words) > 1 and not words[-2].closing else ""
    is_plain = kind == "password" and (word.quoted or previous in HANDS_OVER or (not previous and link["mine"]))
    is_plain = is_plain and (word.quoted or word.text.islower() or len(word.text) > 9)
    if _strength(words, len(words) - 1, kind, equated=True) or (is_plain and _plain_value(words, len(words) - 1, kind)):
        return floor + word.start, floor + word.end
    return None


def _login_pair(view: View, cue: re.Match[str], limit: int) -> tuple[int, int] | None:
    """A user name, then its password: "log in with admin / hunter2"."""
    pair = LOGIN_PAIR.search(view.text[cue.end() : limit].partition("\n")[0])
    if pair is None:
        return None
    value = pair["s"].rstrip(".,;)")
    is_plain = pair["slash"] and pair["user"] in ("admin", "root", "guest") and not shapes.is_ordinary_word(value)
    if shapes.password_strength(value) or (is_plain and value.isalnum()):
        return cue.end() + pair.start("s"), cue.end() + pair.start("s") + len(value)
    return None
