"""Statements that leave out their "I": "moved to Lisbon", "hate mushrooms"."""

import re
from dataclasses import replace

from langgraph_souvenir.core.extraction.rules.english.verbs import said_of
from langgraph_souvenir.core.extraction.rules.english.words import ADVERB, DIET, KIN, NUMBER, OCCUPATION
from langgraph_souvenir.core.extraction.rules.grammar import Clause, any_of, plain

# No verb follows, as one does in "Living in Osaka is costly".
_FINITE = any_of("is was are has can will must would makes? made helps? gives? brings? takes? feels? sounds")
_ALONE = rf"(?![^,]*\b{_FINITE}\b)"
# A name and little else, unlike the search terms "live in concert albums" or the advice "work as a team".
_JUST_A_NAME = r"(?= (?!(?:an?|the|your)\b)[\w-]+(?: (?:as an?|atm|now|since)\b|[.,!]|$))"
_NOT_A_TASTE = any_of(r"""
    the to an? all how what when ya and of for from \w+ing songs? poems? letters? stor(?:y|ies) quotes? speech
    crimes? mail languages?
""")

_WITH_VERB = (
    "(?:moved|relocated|switched|migrated) (?:to|from)|(?:sold|quit|adopted|bought) (?:an?|my|the)"
    "|got (?:married|engaged|promoted|divorced)|started (?:at|working|a new job)|ended up choosing"
    rf"|been(?= (?:{DIET}|sober|living|working|using|learning|an? {OCCUPATION}|at \w+ for \w+ years) ?\b)"
    rf"|got(?= {NUMBER} {KIN}s?\b(?!'))|(?:work (?:at|for)|live in){_JUST_A_NAME}"
    r"|(?:love|hate|(?<=really )(?:enjoy|like)|do(?:n'?t| not) like|can'?t (?:stand|eat))"
    rf"(?= (?!{_NOT_A_TASTE}\b)\w){_ALONE}"
    r"|can'?t have(?= (?:gluten|dairy|nuts|lactose|sugar|caffeine|alcohol))"
)
_WITHOUT_BE = (
    "allergic to|based in|diagnosed with|not a (?:big |huge )?fan of|big into|unemployed"
    f"|(?:living in|working at|(?<=originally )from){_JUST_A_NAME}"
    f"|(?:working on(?= (?:an?|my) )|(?:saving|training|studying) for|trying to (?:lose|quit)){_ALONE}"
)
# Each group names the words that were left out with the subject.
OPENING = (
    rf"{_WITH_VERB}|(?P<am>{_WITHOUT_BE})|(?P<am_a>(?:big|huge) fan of)"
    rf"|(?P<was>born in(?= \d{{4}}|{_JUST_A_NAME}))"
)
_TERSE = re.compile(rf"(?:{ADVERB} )?(?:{OPENING})\b")
_MOTTO = re.compile(r"Love \w+\W*")


def parse_terse(text: str) -> Clause | None:
    if not (match := _TERSE.match(plain(text))) or _MOTTO.fullmatch(text):
        return None
    clause = said_of(f"{(match.lastgroup or '').replace('_', ' ')} {text}".lstrip())
    return clause and replace(clause, implied=True)
