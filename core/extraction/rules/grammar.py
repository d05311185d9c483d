"""What the rules need to know of a language. Patterns are written for `plain` text."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Tense = Literal["present", "past", "future"]
# What a statement must hold to be worth keeping: nothing more, a concrete word, two of them, a concrete
# object, one with few vague words around it, a sign that it recurs, how often, a date or a name, or a date.
Proof = Literal["none", "word", "words", "object", "precise", "routine", "often", "anchor", "date", "never"]

_BARE = {code: ord(unicodedata.normalize("NFD", chr(code).lower())[0]) for code in range(65, 0x180)}
_BARE |= str.maketrans("’‘\u00a0\u202f“”«»–—", '\'\'  """"--')


def plain(text: str) -> str:
    """Lower case without accents, and of the same length, so that a match also locates the original."""
    return text.lower() if text.isascii() else text.translate(_BARE)


def any_of(words: str) -> str:
    """A pattern for any of these words. An underscore stands for a space."""
    return f"(?:{'|'.join(words.split()).replace('_', ' ')})"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


@dataclass(frozen=True, slots=True)
class Clause:
    """Who does what. The predicate starts with its verb, without negation or adverbs: "live in Lyon"."""

    predicate: str
    subject: str = ""  # as in Claim
    about: Literal["speaker", "person", "thing"] = "speaker"
    tense: Tense = "present"
    negated: bool = False
    habitual: bool = False  # "always", "never", "only"
    plural: bool = False  # "we"
    implied: bool = False  # the subject was left out


@dataclass(frozen=True)
class Frame:
    """One way to say one kind of thing: an opening, then the claim's value.

    Group `a` completes the attribute, or is the whole of an attribute written "=". Group `v` narrows the
    value, and group `o` marks its object if the value starts with a verb.
    """

    category: str
    attribute: str  # empty if the statement makes no claim that could be compared
    opening: str
    value: str = ".+"
    proof: Proof = "word"
    single: bool = False
    negates: bool = False  # "hate" is "like", negated

    @cached_property
    def regex(self) -> re.Pattern[str]:
        opening = f"(?:{self.opening})(?: |(?<='))" if self.opening else ""
        value = self.value if "(?P<v>" in self.value else f"(?P<v>{self.value})"
        return re.compile(f"{opening}{value}(?![a-z])")


def chatter(pattern: str) -> Frame:
    """Words that look like a later frame's, but state nothing lasting."""
    return Frame("", "", "", pattern, "never")


@dataclass(frozen=True, kw_only=True)
class Language:
    """One language's grammar."""

    code: Literal["en", "fr"]
    parse: Callable[[str], Clause | None]
    parse_written: Callable[[str], Clause | None]  # also "The user lives", "Ann lives", "Lives"
    frames: Callable[[Clause], Sequence[Frame]]
    carry_subject: Callable[[str, str], str | None]  # "I live here", "work there" -> "I work there"
    restatements: Sequence[tuple[re.Pattern[str], str]]  # "As a nurse, I..." -> "I am a nurse; I..."
    personal: re.Pattern[str]  # a quick test that most sentences without a fact fail
    # Where a clause may end. Group `reason`: what follows explains it. Group `bound`: it does not end here.
    joint: re.Pattern[str]
    filler: re.Pattern[str]
    heading: re.Pattern[str]  # before a colon, it announces the speaker's own words: "Some context:"
    lead: re.Pattern[str]  # a setting that belongs to the next clause: "When I travel"
    inline_lead: re.Pattern[str]  # one that needs no comma: "Last week"
    unscoped: re.Pattern[str]  # a lead that gives a date or a cause, and so sets no limit
    unreal: re.Pattern[str]  # nothing after this is asserted
    aside: re.Pattern[str]  # a request or a comment starts here
    listener: re.Pattern[str]
    pointer: re.Pattern[str]  # means nothing without the conversation
    pronoun: re.Pattern[str]  # needs a noun before it
    person: re.Pattern[str]  # "she", at the start of a clause
    relative: re.Pattern[str]
    refer: Callable[[re.Match[str]], str]  # a match of `relative` as a subject: "my daughter"
    frequency: re.Pattern[str]  # "every morning"
    object_end: re.Pattern[str]
    value_end: re.Pattern[str]
    empty_words: frozenset[str]
    nouns: Mapping[str, str]  # to English, so that attributes compare across languages
