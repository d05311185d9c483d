"""English clauses: who is spoken of, and what is said of them."""

import re
from dataclasses import replace

from langgraph_souvenir.core.extraction.rules import english_frames as frames
from langgraph_souvenir.core.extraction.rules.english_words import (
    ADVERB,
    EMPTY,
    HABITUAL,
    KIN,
    PAST,
    PROJECT,
    TIME,
)
from langgraph_souvenir.core.extraction.rules.grammar import Clause, Language, Tense, any_of, plain

_SPEAKER = re.compile(r"(?:(?:my \w+|[a-z]+) and i|i|we)(?= |'|m |ve )|(?:im|ive)(?= )")
_OWNER = r"(?:my|our|(?:the )?user's)"
_AGE = any_of(r"best older younger little big eldest oldest youngest baby twin new close teenage \d+-year-old")
_RELATIVE = re.compile(rf"{_OWNER} (?:{_AGE} ){{0,2}}(?P<kin>{KIN}s?)(?![\w-])(?!'s [a-z]+ (?:is|was)\b)")
_NAME = re.compile(r",? (?!I\b)([A-ZÀ-Ý][\w.-]+(?: [A-ZÀ-Ý][\w-]+)?),?(?= )")
_LINK = any_of(
    "is are was were isn't aren't has have uses? runs? needs? requires? targets? supports? relies depends "
    "deploys? lives? starts? ends? expires? leaves? begins? stores? follows? must will doesn't does only"
)
_THING = re.compile(
    rf"(?:{_OWNER} (?P<own>(?:[\w'-]+ ){{0,4}}?[\w-]+)|(?:the|this) (?P<shared>(?:[\w-]+ )?{PROJECT})"
    rf"|(?P<named>project [\w-]+))(?= {_LINK}\b|'s (?![\w ]+ (?:is|are|was)\b))"
)
_CLEFT = re.compile(r"(?P<v>[^,]{2,60}?) (?:is|are) (?:what|the ones?|something) i (?P<verb>[a-z' ]+)")
_INVERTED = re.compile(
    r"(?P<v>[^,]{2,50}?)(?: is| are|'s| has always been) (?:\w+ly )?(?:one of )?my (?P<own>[a-z -]{3,40})"
)
_AFFECTS = re.compile(
    r"(?P<v>[^,]{2,80}?) (?:\w+ly )?(?:(?P<bad>(?:gives?|makes?) me (?:\w+ )?(?:sick|ill|anxious|nauseous|dizzy"
    r"|uncomfortable|headaches?|migraines?|hives|rash|anxiety|nightmares)|(?:annoys?|bores?|scares?|terrif\w+"
    r"|irritates?|bothers?|disgusts?) me|do(?:es)?(?:n't| not) (?:agree with|appeal to|interest|work for|suit) me"
    r"|(?:is|are)(?:n't| not| just not) (?:really )?(?:for me|my (?:thing|style|cup of tea))"
    r"|(?:is|are) (?:an? )?(?:deal-?breaker|no-go|turn-?off) for me)"
    r"|(?:is|are) (?:an? )?(?:must|non-negotiable|top priority) for me|works? best for me)\b"
)
_NOT_A_SUBJECT = re.compile(
    any_of("it its that this these those they he she there here what which who how where when why you your and")
    + r"\b|.*\b(?:i|you)\b"
)
_WRITTEN = re.compile(r"(?:[Tt]he )?[Uu]ser(?= )|(?P<name>[A-ZÀ-Ý][\w-]+(?: [A-ZÀ-Ý][\w-]+)?)(?= [a-z]|'s )")
_TERSE = re.compile(
    rf"(?:{ADVERB} )?(?:(?:moved|relocated|switched|migrated) (?:to|from)|(?:sold|quit|adopted|bought|joined) "
    r"(?!it\b|out\b)|got (?:married|engaged|promoted|divorced|a new)|started (?:at|working|a new job)"
    r"|(?P<be>allergic to|based in|born in|diagnosed with|living in|not a fan of)\b)"
)
_SHORT = {"'m": "am", "m": "am", "'re": "are", "'ve": "have", "ve": "have", "'ll": "will", "'d": "would"}
_SHORT |= {"'s": "is", "cannot": "can not", "gonna": "going to", "wanna": "want to"}
_NEGATIVE = re.compile(r"(do|does|did|is|are|was|were|have|has|had|would|could|should|must|ca|wo)n'?t")
_HEAD_WORD = re.compile(r" ?([a-z']+)(?![\w-])")
_ADVERB, _HABITUAL, _PAST = re.compile(ADVERB), re.compile(HABITUAL), re.compile(PAST)
_AUXILIARIES = frozenset("am is are was were do does did have has had been will would can going to used".split())
_VERB_PHRASE = re.compile(
    r"(?P<prefer>would (?=rather|prefer)(?:rather )?)|(?P<future>will |(?:am|is|are) going to (?=[a-z])"
    r"(?!(?:the|an?|my|our|school|college)\b))|(?P<ended>(?:did )?used? to )|(?P<be>(?:am|is|are) )"
    r"|(?P<been>(?:ha(?:ve|s)|is) been )|(?P<got>ha(?:ve|s) got )"
    rf"|(?P<past>did (?=[a-z])(?!(?:an?|the|my|some)\b)|ha(?:ve|s|d) (?={PAST} ))"
    r"|(?P<do>do(?:es)? (?=(?:not|like|love|enjoy|have|prefer)\b))"
)


def _parse(text: str) -> Clause | None:
    bare = plain(text)
    if match := _SPEAKER.match(bare):
        clause = _said_of(text[1 if match[0] in ("im", "ive") else match.end() :])
        return clause and replace(clause, plural=match[0] not in ("i", "im", "ive"))
    if (match := _RELATIVE.match(bare)) and not re.match(r"'s (?!an? |\w+ing )", bare[match.end() :]):
        name = _NAME.match(text, match.end())
        if clause := _said_of(text[(name or match).end() :]):
            return replace(clause, subject=f"{match['kin']} {plain(name[1]) if name else ''}".strip(), about="person")
    if (match := _THING.match(bare)) and (clause := _said_of(text[match.end() :])):
        return _of_thing(match["own"] or match["shared"] or match["named"], clause)
    if match := _TERSE.match(bare):
        clause = _said_of(f"am {text}" if match["be"] else text)
        return clause and replace(clause, implied=True)
    return _parse_inverted(text, bare) if " m" in bare or " i " in bare else None


def _parse_inverted(text: str, bare: str) -> Clause | None:
    """Clauses that name the speaker last: "Tabs are what I prefer", "Imani is my manager"."""
    match = _CLEFT.match(bare) or _AFFECTS.match(bare) or _INVERTED.match(bare)
    if not match or _NOT_A_SUBJECT.match(match["v"]):
        return None
    value = text[: match.end("v")]
    if match.re is _CLEFT:
        return _said_of(f"{match['verb']} {value}")
    if match.re is _AFFECTS:
        return Clause(f"like {value}", negated=bool(match["bad"]))
    return _of_thing(match["own"].strip(), Clause(f"be {value}"))


def _of_thing(noun: str, clause: Clause) -> Clause:
    """The noun leads the predicate, where a frame can see it: "editor: be Vim"."""
    owner, _, noun = noun.rpartition("'s ")
    return replace(clause, predicate=f"{noun}: {clause.predicate}", subject=owner, about="thing")


def _parse_written(text: str) -> Clause | None:
    if clause := _parse(text):
        return clause
    if (match := _WRITTEN.match(text)) and (name := plain(match["name"] or "")) not in ("is", "has", "does"):
        rest = text[match.end() :]
        clause = _parse(f"my{rest[2:]}") if rest.startswith("'s ") else _said_of(rest)
        verb = rest.split()[0]
        if clause and (not name or verb.endswith(("s", "n't")) or clause.tense != "present" or clause.negated or verb in ("can", "cannot") or _ADVERB.fullmatch(verb)):
            return replace(clause, subject=f"{name} {clause.subject}".strip())
    return _parse(f"I {text[:1].lower()}{text[1:]}")


def _said_of(text: str) -> Clause | None:
    """Reads what follows a subject, leaving out auxiliaries, negation and adverbs."""
    bare, position = plain(text), 0
    helpers: list[str] = []
    negated = habitual = False
    while match := _HEAD_WORD.match(bare, position):
        word = match[1]
        if short := _NEGATIVE.fullmatch(word):
            helpers.append({"ca": "can", "wo": "will"}.get(short[1], short[1]))
            negated = True
        elif word in ("not", "never", "cannot") or bare.startswith("no longer", match.start(1)):
            helpers += ["can"] * (word == "cannot")
            negated, habitual = True, habitual or word == "never"
        elif word in _SHORT or word in _AUXILIARIES:
            helpers.append(_SHORT.get(word, word))
        elif _ADVERB.fullmatch(word) or (word == "longer" and negated):
            habitual = habitual or bool(_HABITUAL.fullmatch(word))
        else:
            break
        position = match.end()
    phrase = " ".join([*helpers, text[position:].strip()]).strip()
    if not phrase[:1].isalpha():
        return None
    if negated and helpers in (["do"], ["does"]):
        phrase = phrase.partition(" ")[2]
    elif negated and habitual and helpers in (["would"], ["will"]):
        return Clause("refuse to " + phrase.partition(" ")[2])
    predicate, tense, ended = _without_auxiliaries(phrase, negated)
    return Clause(predicate, tense=tense, negated=negated or ended, habitual=habitual)


def _without_auxiliaries(phrase: str, negated: bool) -> tuple[str, Tense, bool]:
    """The predicate, its tense, and whether it is said to be over."""
    verb, _, rest = phrase.partition(" ")
    verb = plain(verb)
    match = _VERB_PHRASE.match(f"{verb} {rest}")
    if not match:
        if _PAST.fullmatch(verb):
            return f"{verb} {rest}", "past", False
        if verb.endswith("s") and not verb.endswith(("ss", "us")):
            verb = "have" if verb == "has" else re.sub(r"(?:(?<=ch|sh|ss)|(?<=[ox]))es$|s$", "", verb)
            verb = re.sub(r"(?<=\w\w)ie$", "y", verb)
        return f"{verb} {rest}".strip(), "present", False
    rest = phrase[match.end() :]
    match match.lastgroup:
        case "prefer":
            return rest if rest.startswith("prefer") else f"prefer to {rest}", "present", False
        case "future":
            return rest, "future", False
        case "be":
            return re.sub("^be been ", "been ", f"be {rest}"), "present", False
        case "been":
            return f"been {rest}", "present", False
        case "got":
            return f"have {rest}", "present", False
        case "past":
            return rest, "past", False
    return rest, "present", match.lastgroup == "ended"


_CARRIED = re.compile(
    rf",? (?:and|but) (?P<verb>(?:{ADVERB} )*(?:(?P<be>am|allergic|based|married)|don'?t|do not|can'?t|cannot|never|"
    + any_of(
        "have has live lives work works prefer prefers love loves hate hates dislike enjoy avoid speak speaks "
        "drive own use like refuse only moved joined started switched adopted bought"
    )
    + r") (?!of\b|to (?:be|get)\b))"
)
_SUBJECT = re.compile(rf"(?:i|we)(?=[ 'mv])|{_RELATIVE.pattern}")


def _carry_subject(first: str, rest: str) -> str | None:
    subject, match = _SUBJECT.match(plain(first)), _CARRIED.match(plain(rest))
    if not subject or not match:
        return None
    be = "am " if match["be"] not in (None, "am") and subject[0] == "i" else ""
    return f"{first[: subject.end()]} {be}{rest[match.start('verb') :]}"


_ROLE = re.compile(
    r"(?:(?:speaking )?as|being) (?P<role>an? (?!result|rule|matter|side|reminder|follow|user|kid|child|teen|"
    r"first step|last|test|start|joke|bonus|way|note|general|next|family)[^,]{2,60}),(?=.*\b(?:i|my|me)\b)"
    r"(?! i want| you| please| write| review| give| tell)|(?P<here>[a-z][a-z -]{2,30}) here[,.:!]"
)


def _role(sentence: str) -> str | None:
    match = _ROLE.match(plain(sentence))
    if not match:
        return None
    if match["role"]:
        return f"I am {sentence[slice(*match.span('role'))]}"
    role = sentence[0].lower() + sentence[1 : match.end("here")]
    return f"I am {'an' if role[0] in 'aeiou' else 'a'} {role}" if frames.is_role(match["here"]) else None


_FILLER = any_of(
    "oh ah hey hi hello well so and but also plus yes yeah yep yup no nope ok okay um hmm haha lol wow btw fyi "
    "ps actually honestly anyways? basically personally frankly unfortunately sadly luckily fortunately "
    "thankfully thanks sorry please however besides now_that given_that considering(?:_that)? because "
    "by_the_way to_be_(?:honest|clear) tbh for_(?:the_record|context|reference|me) in_fact of_course "
    "guess_what (?:big|good|great)_news (?:quick_)?update correction context background about_me important "
    "reminder fun_fact heads[_-]up (?:just_)?so_you_know as_you_know (?:remember|note)(?:_that)? "
    "(?:keep|bear)_in_mind(?:_that)? don'?t_forget(?:_that)? you_should_know(?:_that)? "
    "did_i_(?:mention|tell_you)(?:_that)? i_forgot_to_(?:mention|say)(?:_that)? (?:as|like)_i_(?:said|mentioned) "
    "i_(?:should|must|have_to)_(?:mention|say|admit)(?:_that)? (?:just_)?(?:i_)?wanted_to_(?:let_you_know|tell_you)(?:_that)? "
    r"since_we_(?:last_)?(?:spoke|talked|chatted)(?:_last)? (?:since|as|though|although)(?=_(?:i|my)\b) turns_out"
)
_REQUEST = any_of(
    "what what's whats which who where when why how any anything please pls thanks thank tell give show help "
    "suggest recommend find write make explain list let let's lets check look take here here's keep plan hope"
)

ENGLISH = Language(
    code="en",
    parse=_parse,
    parse_written=_parse_written,
    frames=frames.for_clause,
    carry_subject=_carry_subject,
    role=_role,
    joint=re.compile(
        r"(?:[,;:]| -+|-(?= )|\.\.\.|…)? (?:(?P<reason>because|since(?= (?:i|it|they|my|we)\b)"
        r"|as(?= (?:i|it|they|my|we)\b)|so(?= i (?:\w+ly )?(?:avoid|prefer|can|don|do |never|only|need to|must)))"
        r"|and|but|so(?= (?!much|many|far|that)))(?: )|[,;:] | -+ |- |--|\.\.\. ?|… ?"
        r"| (?=(?:what|how|which) (?:should|can|do|would|could) (?:i|you|we)\b|(?:can|could) (?:you|u)\b)"
    ),
    filler=re.compile(rf"(?:{_FILLER}(?:[ ,!.]+|$))+"),
    lead=re.compile(
        rf"(?:{TIME}|due to|because of|owing to|when(?:ever)?(?! (?:is|do|can|should|will)\b)|while|for|in|at|on|"
        r"after|before|during|since|every|having|being|as an?|with|given)\b"
    ),
    inline_lead=re.compile(rf"(?:{TIME}|(?:for|at|in|on) [\w-]+(?: [\w-]+)?|now|then) (?=(?:i|we|my|our)\b)"),
    unreal=re.compile(
        r"(?:if|what if|unless|even if|in case|say|maybe|perhaps|one day|someday|in (?:my|a) dream|i wish"
        r"|i dream(?:ed|t)|according to)\b|.*\b(?:said|says|wrote|claims?|asked|told \w+|was like|goes)$"
    ),
    aside=re.compile(
        rf"(?:{_REQUEST}|(?:can|could|would|will|do|does|did|is|are|should|have) (?:i|you|u|we|it|there|that|they)"
        r"|i|we|i'm|it|its|it's|that|that's|this|they|there|he|she|such|so|lol|haha|btw|right|just|can'?t wait"
        r"|need|gonna|super|pretty|definitely|really|which)\b"
    ),
    listener=re.compile(r"\b(?:you|your|yours|ya|u|ur|y'all)\b"),
    pointer=re.compile(
        r"\b(?:this|these|those)\b(?! (?:year|month|week|weekend|morning|afternoon|evening|summer|winter|spring"
        r"|fall|autumn|past|coming|days|quarter|\w+day|project|repo|codebase|app|with|who|that)\b)"
        r"|\b(?:here|there)\b(?! (?:is|are|was)\b|'s| in [a-z])|^(?:that|one|ones|some|both)\W*(?:$|too\b)|^that\b"
        r"|\b(?:of|to|for|with|on|in|at|about|like|from|do|doing|did) that\b|\bthe (?:same|other one|one)\b"
        r"|\b(?:pic|picture|photo)s?\W*$"
    ),
    pronoun=re.compile(
        r"\b(?:it(?! (?:\w+ )?(?:hard|difficult|easier|easy|challenging|helpful|impossible|when|if|a point)\b)"
        r"|them|they|their|he|she|him|her|his|ones?(?! of|-| [a-z]+s?\b))\b|\bone (?:in|at|last|for|when)\b"
    ),
    person=re.compile(r"s?he(?=[ '])"),
    relative=re.compile(rf"\b(?:my|our|an?) (?:{_AGE} )?(?P<kin>{KIN})\b(?!')"),
    refer=lambda match: f"my {match['kin']}",
    value_end=re.compile(
        rf"[;:(!?]|\.(?: |$)| - |,? (?:because|since|due to|but|so|though|instead|rather than|over|as (?:i|it|they)"
        r"|and (?:i|\w+ly|prefer|avoid|dislike)|now|any ?more|any longer|these days|nowadays|again|too|as well"
        r"|a lot|very much|at all|btw|lol|please|for (?:\w+ ){1,2}(?:years?|months?|weeks?)"
        rf"|{TIME})\b"
    ),
    empty_words=EMPTY,
    nouns={"color": "colour", "mom": "mother", "mum": "mother", "dad": "father", "boss": "manager", "ide": "editor", "db": "database", "time zone": "timezone", "first name": "name", "job": "occupation", "company": "employer"},
)
