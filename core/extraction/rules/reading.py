"""What a clause says: the frame it fits, its claim, and whether it makes sense alone."""

import re
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.rules.grammar import Clause, Frame, Language, plain
from langgraph_souvenir.core.extraction.rules.names import ONE_OF_A_KIND, RELATIVES
from langgraph_souvenir.core.extraction.rules.own_words import without_quotes
from langgraph_souvenir.core.records import Claim
from langgraph_souvenir.core.text import stopwords

_WORD = re.compile(r"[^\W_][\w+#]*|\x01+")
_ARTICLE = re.compile(
    r"(?:(?:an?|the|my|our|his|her|their|any|une?|l[ea]s?|d[eu]s?|m[oae][ns]?|notre) |[ld]')*"
)


_STOP_WORDS = stopwords.ENGLISH | stopwords.FRENCH
_EXPLAINS = re.compile(
    r"\b(?:because|as|since|so|and (?:find|avoid|prefer)|car|parce)\b"
)  # what follows may point back


@dataclass(frozen=True, slots=True)
class Reading:
    """A clause as one frame understands it."""

    clause: Clause
    frame: Frame
    claim: Claim | None
    substance: int  # how many concrete words follow the verb
    has_object: bool  # one of them is the verb's own object
    vague: int  # how many of the others could be said of anything
    dangles: bool  # it points at something that was said before

    @property
    def negated(self) -> bool:
        return self.clause.negated != self.frame.negates


def read(clause: Clause, language: Language) -> Reading | None:
    """The first frame that fits decides. None if there is none, or if it is chatter."""
    bare = plain(clause.predicate)
    match, frame = next(((m, f) for f in language.frames(clause) if (m := f.regex.match(bare))), (None, None))
    if not match or not frame or frame.proof == "never":
        return None
    start = match.start("o") if "o" in match.re.groupindex else match.start("v") or bare.find(" ") + 1
    rest = plain(without_quotes(clause.predicate))[start:]
    end = language.object_end.search(rest)
    thing = rest[: end.start() if end else None]
    return Reading(
        clause,
        frame,
        _claim(clause, frame, match, language),
        substance=len(concrete_words(rest, language)),
        has_object=any(not word.endswith("ally") for word in concrete_words(thing, language)),
        vague=sum(word in language.empty_words and word not in _STOP_WORDS for word in _WORD.findall(rest)),
        dangles=dangles(rest, language) and not (clause.about == "thing" and frame.proof == "none"),
    )


def _claim(clause: Clause, frame: Frame, match: re.Match[str], language: Language) -> Claim | None:
    value = _value(clause.predicate, match.span("v"), language)
    if not value or not frame.attribute:
        return None
    subject, negated = _in_english(clause.subject, language), clause.negated != frame.negates
    attribute = f"{frame.attribute} {_in_english(match.groupdict().get('a') or '', language)}".strip("= ")
    owner, _, relative = subject.rpartition(" ")
    if attribute == "name" and relative in RELATIVES:  # "My manager is Imani" says who the manager is
        return Claim(owner, relative, value, relative in ONE_OF_A_KIND, negated)
    return Claim(subject, attribute, value, frame.single, negated)


def concrete_words(bare: str, language: Language) -> list[str]:
    empty = language.empty_words
    return [word for word in _WORD.findall(bare) if word not in empty and word.removesuffix("s") not in empty]


def dangles(bare: str, language: Language) -> bool:
    """Whether these words lean on something outside them."""
    if language.listener.search(bare):
        return True
    if (pointer := language.pointer.search(bare)) and not _EXPLAINS.search(bare, 0, pointer.start()):
        return True
    pronoun = language.pronoun.search(bare)
    if not pronoun:
        return False
    return all(word.endswith("ing") for word in concrete_words(bare[: pronoun.start()], language))


def _value(predicate: str, span: tuple[int, int], language: Language) -> str:
    value = predicate[span[0] : span[1]]
    bare = plain(value)
    start = match.end() if (match := _ARTICLE.match(bare)) else 0
    end = language.value_end.search(bare, start + 1)
    return value[start : end.start() if end else None].strip(" .,!?;:…")


def _in_english(words: str, language: Language) -> str:
    return language.nouns.get(words) or " ".join(language.nouns.get(word, word) for word in words.split())
