"""English clauses: who is spoken of, and what is said of them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from langgraph_souvenir.core.extraction.rules.english import past, present, things
from langgraph_souvenir.core.extraction.rules.english.terse import parse_terse
from langgraph_souvenir.core.extraction.rules.english.verbs import said_of
from langgraph_souvenir.core.extraction.rules.english.words import ADVERB, KIN, ONE_OF, PROJECT
from langgraph_souvenir.core.extraction.rules.grammar import Clause, Frame, any_of, plain

_SPEAKER = re.compile(r"(?:(?:my \w+|(?!s?he |you |they )[a-z]+) and i|i|we)(?= |')|i(?=m |ve )")
_EVERYONE = re.compile(
    r"we(?:'re|'ve| are| have)? (?:all|both|can|should|need|gotta|last)\b|i (?:are|were)\b"
)
_OWNER = r"(?:my|our|(?:the )?user's)"
_AGE = any_of(r"""
    best older younger little big eldest oldest youngest baby twin new close teenage \d+-year-old
""")
_RELATIVE = re.compile(
    rf"{_OWNER} (?:{_AGE} ){{0,2}}(?P<kin>{KIN}s?)(?![\w-])(?!'s (?!an? |\w+ing (?!is |was )|allergic))"
)
MENTIONED_RELATIVE = re.compile(rf"\b(?:my|our|an?) (?:{_AGE} )?(?P<kin>{KIN})\b(?!')")
_NAME = re.compile(r",? (?!I\b)([A-ZÀ-Ý][\w.-]+(?: [A-ZÀ-Ý][\w-]+)?),?(?= )")
_LINK = any_of("""
    is are was were owns? isn't aren't has have uses? runs? needs? requires? targets? supports? relies depends
    deploys? lives? starts? ends? expires? leaves? begins? stores? follows? must will doesn't does only
    died passed changed
""")
_THING = re.compile(
    rf"(?:{_OWNER} (?P<own>(?:[\w'-]+ ){{0,4}}?[\w-]+)|(?:the|this) (?P<shared>(?:[\w-]+ )?{PROJECT})"
    rf"|(?P<named>project [\w-]+))(?= {_LINK}\b|'s (?![\w ]+ (?:is|are|was)\b))"
)
_AGREED = re.compile(r"let'?s (?:go with|stick with|standardi[sz]e on) (?=.+ for )")

# Clauses that name the speaker last.
_CLEFT = re.compile(r"(?P<v>[^,]{2,60}?) (?:is|are) what i (?P<verb>(?:\w+ly )?[a-z]+)(?: best| most)?\W*$")
_INVERTED = re.compile(
    r"(?P<v>[^,]{2,50}?)(?: is| are|'s| has always been)(?P<no>n't| not| no longer)? "
    r"(?:\w+ly )?(?P<among>one of )?my "
    rf"(?P<own>(?:favou?rite|preferred|go-to) [a-z -]{{3,30}}?"
    rf"(?= of| to| for| now| these days|\W*$)|passion|hobby|{ONE_OF}"
    r"|(?P<best>favou?rite(?=\W*$)))\b(?!')"
)
_UNWELL = "sick|ill|anxious|nauseous|dizzy|uncomfortable|headaches?|migraines?|hives|rash|anxiety|nightmares"
_AFFECTS = re.compile(
    rf"(?P<v>[^,]{{2,100}}?) (?:\w+ly )?(?:(?P<bad>(?:gives?|makes?) me (?:\w+ )?(?:{_UNWELL})"
    r"|(?:annoys?|bores?|scares?|terrif\w+|irritates?|bothers?|disgusts?) me"
    r"|tastes? (?:like soap|awful|horrible|disgusting) to me"
    r"|do(?:es)?(?:n't| not) (?:agree with|appeal to|interest|suit) me"
    r"|(?:is|are)(?:n't| not| just not) (?:really )?(?:for me|my (?:thing|style|cup of tea))"
    r"|(?:is|are) (?:an? )?(?:\w+ )?(?:deal-?breaker|no-go|turn-?off)s? for me"
    r"|(?:is|are) (?:disgusting|gross|boring|unbearable|unappealing) to me)"
    r"|(?:is|are) (?:an? )?(?:must|non-negotiable|top priority) for me|works? best for me)\b"
)
_NOT_A_SUBJECT = re.compile(
    any_of("it its that this these those they he she there here what which who how where when why your and")
    + r"\b|.*\b(?:i|you|it)\b"
)


def parse(text: str) -> Clause | None:
    bare = plain(text)
    if match := _SPEAKER.match(bare):
        clause = None if _EVERYONE.match(bare) else said_of(text[match.end() :])
        return clause and replace(clause, plural=match[0] != "i")
    if match := _RELATIVE.match(bare):
        name = _NAME.match(text, match.end())
        clause = said_of(text[(name or match).end() :])
        subject = f"{match['kin']} {plain(name[1]) if name else ''}".strip()
        return clause and replace(clause, subject=subject, about="person")
    if (match := _THING.match(bare)) and (clause := said_of(text[match.end() :])):
        return _of_thing(match["own"] or match["shared"] or match["named"], clause)
    if match := _AGREED.match(bare):
        return Clause(f"go with {text[match.end() :]}", tense="future", plural=True)
    if terse := parse_terse(text):
        return terse
    return _parse_inverted(text, bare) if " me" in bare or " my " in bare or "what i " in bare else None


def _parse_inverted(text: str, bare: str) -> Clause | None:
    """Reads "Tabs are what I prefer", "Noise gives me headaches" and "Imani is my manager"."""
    match = _CLEFT.match(bare) or _AFFECTS.match(bare) or _INVERTED.match(bare)
    if not match or _NOT_A_SUBJECT.match(match["v"]):
        return None
    value = text[: match.end("v")]
    if match.re is _CLEFT:
        return said_of(f"{match['verb']} {value}")
    if match.re is _AFFECTS or match["among"] or match["best"]:
        return Clause(f"like {value}", negated=bool(match["bad" if match.re is _AFFECTS else "no"]))
    return _of_thing(match["own"], Clause(f"be {value}", negated=bool(match["no"])))


def _of_thing(noun: str, clause: Clause) -> Clause:
    owner, _, noun = noun.rpartition("'s ")
    predicate = re.sub("^changed to ", "be ", clause.predicate)
    return replace(clause, predicate=f"{noun}: {predicate}", subject=owner, about="thing")


_WRITTEN = re.compile(
    r"(?:[Tt]he )?[Uu]ser(?= )|(?!(?:Is|Has|Does|She|He|They|It|This"
    r"|That) )(?P<name>[A-ZÀ-Ý][\w-]+(?: [A-ZÀ-Ý][\w-]+)?)"
    rf"(?=['’]s | (?:{ADVERB} |never )?(?:[a-z]+(?:s|ed|n't)|can|cannot|will|no longer|quit|sold|left|got) )"
)


def parse_written(text: str) -> Clause | None:
    """Also reads the third person: "The user lives in Lyon", "Ann lives in Lyon", "Lives in Lyon"."""
    if clause := parse(text):
        return clause
    if re.match(f"{ONE_OF} is ", plain(text)):
        return parse(f"my {text}")
    if match := _WRITTEN.match(text):
        rest = text[match.end() :]
        if clause := parse(f"my{rest[2:]}") if rest[0] != " " else said_of(rest):
            return replace(clause, subject=f"{plain(match['name'] or '')} {clause.subject}".strip())
    return said_of(text) if re.match(r"\w+(?:s|ed|n't) ", text) else parse(f"my {text}")


_VERB = any_of("""
    am is do(?:es)?n'?t do_not can'?t cannot never only have has lives? works? prefers? loves? hates?
    dislikes? enjoys? avoids? speaks? drives? owns? uses? takes? refuse moved joined started switched adopted
    bought
""")
_CARRIED = re.compile(rf",? (?:and|but) (?:{ADVERB} )*(?:{_VERB}|(?P<be>allergic|based|married)) (?!of\b)")
_SUBJECT = re.compile(rf"(?:i|we)(?=[ 'mv])|{_RELATIVE.pattern}")


def carry_subject(first: str, rest: str) -> str | None:
    """Gives " and work at Acme" the subject of "I live in Lyon"."""
    subject, match = _SUBJECT.match(plain(first)), _CARRIED.match(plain(rest))
    if not subject or not match:
        return None
    be = "" if not match["be"] else {"i": "am ", "we": "are "}.get(subject[0], "is ")
    return f"{first[: subject.end()]} {be}{rest.lstrip(', ').partition(' ')[2]}"


_IS_NAME = re.compile(
    r": be (?:an? )?(?:[A-ZÀ-Ý]|[$€£#]?\d(?!\S* (?:years?|months?|days?|minutes?|hours?))|i[A-Z]|dr )"
)
_BARE_NAME = re.compile(
    r"be (?:(?:Dr|Mr|Mrs|Ms)\.? )?[A-ZÀ-Ý][a-zà-ÿ]+(?:[ -][A-ZÀ-Ý][a-zà-ÿ]+)?(?: now| btw)?(?:[,.!]|$)"
)


def frames_for(clause: Clause) -> Sequence[Frame]:
    if clause.about == "thing":
        return things.NAMED_THINGS if _IS_NAME.search(clause.predicate) else things.THINGS
    if clause.tense == "past":
        return past.ALWAYS if clause.habitual else past.OF_OTHERS if clause.about == "person" else past.PAST
    if clause.tense == "future":
        return past.FUTURE
    if _BARE_NAME.match(clause.predicate):
        return present.NAMING
    return present.HABITUAL if clause.habitual else present.NEGATED if clause.negated else present.PRESENT
