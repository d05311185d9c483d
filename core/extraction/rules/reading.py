"""What a clause says: the frame it fits, its claim, and whether it makes sense alone."""

import re
from dataclasses import dataclass

from langgraph_souvenir.core.extraction.rules.grammar import Clause, Frame, Language, plain, word_set
from langgraph_souvenir.core.extraction.rules.names import ONE_OF_A_KIND, RELATIVES
from langgraph_souvenir.core.extraction.rules.own_words import without_quotes
from langgraph_souvenir.core.records import Claim
from langgraph_souvenir.core.text import stopwords

_WORD = re.compile(r"[^\W_][\w+#]*|\x01+")
_ARTICLE = re.compile(
    r"(?:(?:an?|the|my|our|his|her|their|any|une?|l[ea]s?|d[eu]s?|m[oae][ns]?|notre) |[ld]')*"
)
_NEXT_CLAUSE = re.compile(
    r"[,;]|\b(?:because|as|since|so|and|but|that|which|who|if|when|unless|due|with|car|parce|et|qui|quand)\b"
)
_WHEN = word_set("""
    lately recently currently today yesterday tomorrow last next ago day days week weekend month year night
    morning january february march april june july august september october november december monday tuesday
    wednesday thursday friday saturday sunday hier demain jour semaine mois an annee dernier derniere prochain
    prochaine matin soir
""")
_NEUTRAL = stopwords.ENGLISH | stopwords.FRENCH | _WHEN
# What follows one of these may point back at the same sentence.
_EXPLAINS = re.compile(r"\b(?:because|as|since|so|and (?:find|avoid|prefer)|car|parce)\b")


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
    rest = plain(without_quotes(clause.predicate))[_after_verb(match, frame) :]
    end = language.object_end.search(rest)
    thing = rest[: end.start() if end else None]
    # A matter of health is too costly to lose over a stray word, and "they/them" is no reference.
    health = frame.category == "health" and concrete_words(rest.partition(" ")[0], language)
    sure = health or (frame.proof == "none" and clause.about == "thing")
    return Reading(
        clause,
        frame,
        _claim(clause, frame, match, language),
        substance=len(concrete_words(rest, language)),
        has_object=any(not word.endswith("ally") for word in concrete_words(thing, language)),
        vague=sum(word in language.empty_words and word not in _NEUTRAL for word in _WORD.findall(rest)),
        dangles=dangles(rest, language) and not sure,
    )


def _after_verb(match: re.Match[str], frame: Frame) -> int:
    if "o" in match.re.groupindex:
        return match.start("o")
    bare = match.string
    second_word = bare.find(" ") + 1
    if frame.attribute == "does" and bare.startswith(("be ", "been ")):  # "be studying law"
        return max(match.start("v"), bare.find(" ", second_word) + 1)
    return match.start("v") or second_word


def _claim(clause: Clause, frame: Frame, match: re.Match[str], language: Language) -> Claim | None:
    value = _value(clause.predicate, match.span("v"), language)
    if not value or not frame.attribute:
        return None
    subject, negated = _in_english(clause.subject, language), clause.negated != frame.negates
    attribute = f"{frame.attribute} {_in_english(match.groupdict().get('a') or '', language)}".strip("= ")
    if attribute == "died" and clause.about == "person":  # as in "we put our cat down", the value says who
        return Claim("", attribute, clause.subject, negated=negated)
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
    if pronoun[0] in ("ones", "their", "his", "her", "here", "leur", "sa", "ses"):
        return not concrete_words(bare[: pronoun.start()], language)
    # Its noun must be in an earlier clause: "I avoid wool as it itches", not "I bought beds for them".
    starts = [match.start() for match in _NEXT_CLAUSE.finditer(bare, 0, pronoun.start())]
    earlier = concrete_words(bare[: starts[-1]], language) if starts else []
    if pronoun[0] == "them" and not _EXPLAINS.search(bare):
        return not any(word.endswith("s") for word in earlier)
    return not earlier


def _value(predicate: str, span: tuple[int, int], language: Language) -> str:
    value = predicate[span[0] : span[1]]
    bare = plain(value)
    start = match.end() if (match := _ARTICLE.match(bare)) else 0
    end = language.value_end.search(bare, start + 1)
    return value[start : end.start() if end else None].strip(" .,!?;:…")


def _in_english(words: str, language: Language) -> str:
    return language.nouns.get(words) or " ".join(language.nouns.get(word, word) for word in words.split())
