"""What a clause says: the frame it fits, its claim, and whether it makes sense alone."""

import re
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.rules.grammar import Clause, Frame, Language, plain
from langgraph_souvenir.core.extraction.rules.own_words import without_quotes
from langgraph_souvenir.core.records import Claim

_WORD = re.compile(r"[^\W_][\w+#]*|\x01+")
_ARTICLE = re.compile(r"(?:(?:an?|the|my|our|his|her|their|any|une?|l[ea]s?|d[eu]s?|m[oae][ns]?|notre) |[ld]')*")


@dataclass(frozen=True, slots=True)
class Reading:
    """A clause as one frame understands it."""

    clause: Clause
    frame: Frame
    claim: Claim | None
    negated: bool
    substance: int  # how many concrete words follow the verb
    dangles: bool  # it points at something that was said before


def read(clause: Clause, language: Language) -> Reading | None:
    """The first frame that fits decides."""
    bare = plain(clause.predicate)
    for frame in language.frames(clause):
        if match := frame.regex.match(bare):
            break
    else:
        return None
    negated = clause.negated != frame.negates
    parts = match.groupdict()
    start = match.start("v") if parts.get("v") else match.end()
    if frame.attribute == "does" or (not parts.get("v") and not frame.value):
        start = bare.find(" ") + 1 or len(bare)
    rest = plain(without_quotes(clause.predicate))[start:]
    value = frame.value or (_value(clause.predicate, match.span("v"), language) if parts.get("v") else "")
    claim = None
    if value and frame.attribute:
        attribute = f"{frame.attribute} {_in_english(parts.get('a') or '', language)}".strip("= ")
        claim = Claim(_in_english(clause.subject, language), attribute, value, frame.single, negated)
    return Reading(clause, frame, claim, negated, len(concrete_words(rest, language)), dangles(rest, language))


def concrete_words(bare: str, language: Language) -> list[str]:
    empty = language.empty_words
    return [
        word
        for word in _WORD.findall(bare)
        if word not in empty and word.removesuffix("s") not in empty and not word.endswith(("ally", "ely"))
    ]


def dangles(bare: str, language: Language) -> bool:
    """Whether these words lean on something outside them."""
    if language.listener.search(bare):
        return True
    if (pointer := language.pointer.search(bare)) and len(concrete_words(bare[: pointer.start()], language)) < 4:
        return True
    pronoun = language.pronoun.search(bare)
    return bool(pronoun and not concrete_words(bare[: pronoun.start()], language))


def _value(predicate: str, span: tuple[int, int], language: Language) -> str:
    value = predicate[span[0] : span[1]]
    bare = plain(value)
    start = match.end() if (match := _ARTICLE.match(bare)) else 0
    end = language.value_end.search(bare, start + 1)
    return value[start : end.start() if end else None].strip(" .,!?;:…")


def _in_english(words: str, language: Language) -> str:
    return language.nouns.get(words) or " ".join(language.nouns.get(word, word) for word in words.split())
