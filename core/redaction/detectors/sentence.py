"""Splits a stretch of prose into words, and judges whether some of them could be a password or a PIN."""

import re
from dataclasses import dataclass

from langgraph_souvenir.core.redaction.detectors import shapes
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS, is_ordinary_word
from langgraph_souvenir.core.text.terms import fold

Span = tuple[int, int]

_PIECE = re.compile(
    r"""(?<![\w!?])(?:"(?P<a>[^"\n]{3,120})"|'(?P<b>[^'\n]{3,120})'|`(?P<c>[^`\n]{3,120})`
      |\*\*(?P<d>[^*\s]{3,120})\*\*)(?!\w)|«\ ?(?P<e>[^»\n]{3,120}?)\ ?»
    |\d{1,4}(?:(?:[ -]|,\ (?=\d\b))\d{1,4}){1,7}(?![\w-])[.,]?|[-=]>|[:=(,—→]|\n|[^\s—]+""",
    re.VERBOSE,
)
# A word at either end of a phrase in bold, or at the end of a string in code.
_MARKED_UP = re.compile(r"""(?:\*\*)?(?P<word>[^\W_]+)(?P<closing>[.,:?]?)(?:\*\*[.,:]?|["'][)}\]]+[,;]?)?""")
_DIGITS = re.compile(r"[#*]?\d(?:(?:[ -]|, )?\d){2,19}[#*]?")
_DOOR_CODE = re.compile(r"(?=(?:\D*\d){2})[\dA-D#*]{4,8}|[A-Z0-9]{4,5}(?:-[A-Z0-9]{4,5}){1,5}")
_DATE_OR_RANGE = re.compile(r"\d{4}-\d\d-\d\d|\d{1,2}-\d{1,3}")
_DOTTED_WORDS = re.compile(r"(?!.*(?:pass|pwd|secret|conf|env|self))[a-z]{3,}(?:\.[a-z]{4,}){3,}")
# Elsewhere a date, a product or an address; but here it is all that follows "my password is".
_ODD_WORD = re.compile(
    r"(?i)(?!argon|pbkdf|sha|aes|1pass|\d+-[a-z]|\d{4}-\d\d-|.*(?://|[(\[]))(?=.*\d)\S{8,}"
)
_HASH_OR_SETTING = re.compile(r"[a-f0-9-]{7,}|\w+=.*|[\w-]+/[\w/-]+")


@dataclass(slots=True)
class ProseWord:
    text: str
    folded: str
    start: int
    quoted: bool = False
    closing: str = ""  # The punctuation that follows it.

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.text)


def split(text: str, start: int, limit: int) -> list[ProseWord]:
    """Return the words that start between two positions."""
    words = []
    for piece in _PIECE.finditer(text, start, limit + 100):
        if piece.start() >= limit:
            break
        if piece.lastgroup:
            words.append(ProseWord(piece[piece.lastgroup], "", piece.start(piece.lastgroup), quoted=True))
            continue
        raw, begin = piece[0], piece.start()
        if marked_up := _MARKED_UP.fullmatch(raw):
            raw, begin = marked_up["word"] + marked_up["closing"], begin + marked_up.start("word")
        bare = raw.rstrip(".,;:?\"'…" if "(" in raw else ".,;:?\"'…)") or raw
        if bare[-1] == "!" and (bare.rstrip("!").isalpha() or bare.rstrip("!").isdigit()):
            bare = bare.rstrip("!")
        words.append(ProseWord(bare, fold(bare) or bare, begin, False, raw[len(bare) :]))
    return words


def strength(words: list[ProseWord], index: int, kind: str, equated: bool) -> int:
    """Score a word in its sentence, like `shapes.password_strength`. `equated`: it follows "is"."""
    word = words[index]
    text = word.text
    if text.isalpha() and (len(text) < 8 or not equated):
        return 0
    if _DIGITS.fullmatch(text):
        digits = sum(map(str.isdigit, text))
        is_quantity = (
            not word.closing and index + 1 < len(words) and words[index + 1].folded in WORDS["units"]
        )
        is_year = digits == 4 and text[:2] in ("19", "20") and _dates_something(words, index, kind, equated)
        enough = digits >= (3 if kind == "cvv" or (kind == "pin" and equated) else 4)
        is_ticket = text[0] == "#" and (kind != "pin" or (index > 0 and not equated))
        is_other = is_quantity or is_year or is_ticket or _DATE_OR_RANGE.fullmatch(text)
        return int(enough and not is_other and kind != "key")
    if kind in ("pin", "cvv"):
        return int(bool(_DOOR_CODE.fullmatch(text)) or (equated and text.isalnum() and _is_mixed(text)))
    if " " in text or (not equated and _HASH_OR_SETTING.fullmatch(text)):
        return 0
    return shapes.password_strength(text)


def _dates_something(words: list[ProseWord], index: int, kind: str, equated: bool) -> bool:
    if index == 0:
        return kind != "pin"
    return words[index - 1].folded == "en" or not (
        equated or (kind == "pin" and words[index - 1].closing == "," and words[index - 1].text.islower())
    )


def plain_value(words: list[ProseWord], index: int, kind: str) -> Span | None:
    """Find a value made of words alone: quoted, or running to the end of its clause."""
    first = words[index]
    if first.quoted:
        is_talk = _is_pointer(first.text) or fold(first.text) in WORDS["descriptions"]
        is_talk = is_talk or bool(re.search(r"(?i)password|mot de passe", first.text))
        return None if is_talk or kind in ("pin", "cvv") or not first.text[0].isalnum() else first.span
    clause = _clause(words, index)
    if kind in ("pin", "cvv"):
        count = next((n for n, word in enumerate(clause) if not _is_spelt_number(word)), len(clause))
        enough = count > 3 or (count and sum(word.text.count("-") for word in clause[:count]) > 2)
        return _span(clause[:count]) if enough else None
    is_odd = len(clause) == 1 and _ODD_WORD.fullmatch(first.text) and not shapes.is_stand_in(first.text)
    if is_odd or _DOTTED_WORDS.fullmatch(first.text):
        return first.span
    if not clause or any(_is_pointer(word.text) for word in clause[:2] if not is_ordinary_word(word.text)):
        return None
    if kind == "phrase" and _is_a_saying(clause):
        return _span(clause)
    count = next((n for n, word in enumerate(clause) if _is_grammar(word)), len(clause))
    run = clause[:count]
    if not run or (count < len(clause) and clause[count].folded in WORDS["continuations"] and count < 3):
        return None
    if count == 1 < len(clause) and clause[1].folded in ("in", "dans") and is_ordinary_word(first.folded):
        return None  # "Password: Stored in the vault."
    ordinary = [is_ordinary_word(word.text) or word.text[0].isdigit() for word in run]
    if count >= 3:
        is_value = sum(ordinary) * 3 <= count or (
            count > 3 and sum(ordinary) * 2 <= count and not ordinary[-1]
        )
        return _span(run) if is_value else None
    if count == 2 and run[1].text.isdigit():  # "Tulip 1431."
        ordinary.pop()
    is_value = not any(ordinary) and len(first.text) * count > 3 and not shapes.is_technical(first.text)
    return _span(run) if is_value else None


def _clause(words: list[ProseWord], index: int) -> list[ProseWord]:
    clause = []
    for word in words[index : index + 25]:
        if word.quoted or not word.text[0].isalnum():
            break
        clause.append(word)
        if word.closing:
            break
    return clause


def _is_a_saying(clause: list[ProseWord]) -> bool:
    """Tell whether the clause is a sentence used as a passphrase: "the cat sleeps on the roof"."""
    opening = clause[1] if len(clause) > 1 and clause[0].folded in WORDS["determiners"] else clause[0]
    described = sum(word.folded in WORDS["descriptions"] for word in clause)
    return len(clause) > 3 and described * 4 <= len(clause) and not is_ordinary_word(opening.text)


def _is_grammar(word: ProseWord) -> bool:
    return word.folded in WORDS["grammar"] or "'" in word.text


def _is_spelt_number(word: ProseWord) -> bool:
    return WORDS["numbers"].issuperset(word.folded.split("-"))


def _is_mixed(text: str) -> bool:
    return not text.isalpha() and shapes.password_strength(text) > 0


def _is_pointer(text: str) -> bool:
    return shapes.is_stand_in(text) or shapes.is_location(text) or shapes.is_code(text)


def _span(words: list[ProseWord]) -> Span:
    """Return the words' span, with any exclamation mark, which may be part of the password."""
    closing = words[-1].closing
    return words[0].start, words[-1].span[1] + len(closing) - len(closing.lstrip("!"))
