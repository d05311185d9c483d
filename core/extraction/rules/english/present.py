"""The ways English says what is so now. The first frame that fits a predicate decides."""

from langgraph_souvenir.core.extraction.rules.english.person import HEALTH, IDENTITY, WORK
from langgraph_souvenir.core.extraction.rules.english.tastes import AIMS, TASTES
from langgraph_souvenir.core.extraction.rules.english.words import (
    ACTIVITY,
    ACTIVITY_ING,
    BE,
    FEW,
    KIN,
    MODIFIERS,
    NOUN_END,
    NUMBER,
    PET,
    TIME,
)
from langgraph_souvenir.core.extraction.rules.grammar import Frame, any_of, chatter

# What people "have" for the length of one request.
_AT_HAND = any_of("""
    question problem issue error bug idea feeling doubt request list file function table string array class
    script column variable look row screenshot pic picture photo lot few couple dataframe query headache cold
    csv json spreadsheet dict dictionary object loop component method form button folder branch test task
    dataset text plan
""")
_BELONGINGS = [
    Frame(
        "relation",
        "has",
        "have",
        f"(?:{NUMBER} {MODIFIERS})?(?:{KIN}|{PET})s?(?:{NOUN_END}| named| called).*",
        "none",
    ),
    Frame("relation", "has", "have no", f"(?:{KIN}|{PET}|car)s?", "none", negates=True),
    Frame(
        "possession",
        "car",
        f"drive|{BE} driving",
        r"(?:an?|the) (?!lot|hard|bus|kids|truck for).+",
        single=True,
    ),
    Frame("possession", "has", "own"),
    chatter(f"have (?:to|no|this|some|so|such|been|{FEW}{_AT_HAND}s?)"),
    Frame("possession", "has", "have", rf"(?:{NUMBER} .+|{FEW}(?:skin|hair|eyes|feet)\b.*)", "precise"),
    Frame("possession", "has", "have", "(?!the ).+", "routine"),
    chatter(r"use my|go (?:often|a few|once|twice)"),
    chatter(f"(?:use|be using) (?:an?|the) {FEW}(?:{_AT_HAND}|code|command|one)s?"),
    Frame(
        "habit",
        "uses",
        f"use|{BE} using|(?:code|program|develop|write) in|rely on|(?:deploy|host) (?:on|to|with)",
    ),
    Frame(
        "habit",
        "uses",
        "be (?:on|running)",
        r"(?!(?:my|it|page|line|step|vacation|holiday|call)\b).+",
        "anchor",
    ),
]

_SKILL = (
    f"new to|an? {FEW}(?:beginner|expert|novice) (?:in|at|with|to)|familiar with"
    "|(?:good|great|bad|terrible) (?:at|with)"
)
_MUSING = (
    "thinking|feeling|trying|wondering|looking|meaning|wanting|getting|having|going through|keeping|seeing"
)
# Verbs of talking, thinking and working a computer: they report the moment.
_TALK = any_of("""
    think guess hope wish agree disagree see know mean appreciate bet understand believe suppose wonder feel
    remember forget recall promise swear admit apologi[sz]e thank say tell ask hear get assume expect doubt
    suspect imagine reali[sz]e notice figure reckon mind care admire miss look sound seem want need would
    could should might may must shall can will let keep gotta be been have dunno cherish owe recommend suggest
    give take make find try wait love like stand second last dream start stay click press type open receive
    select plan intend enter call pass add import return define declare loop print create set put check save
    load
""")
_THE_REST = [
    Frame("habit", "does", "be back to", f"{ACTIVITY_ING}.*", "none"),
    Frame("habit", "does", BE, f"{ACTIVITY_ING}.*(?= again(?! {TIME}))", "none"),
    Frame("identity", "", f"{BE} (?:{_SKILL})"),
    Frame("identity", "is", "be (?:more of )?an?", r"(?!good|bad|nice|real)\w+ person", "none"),
    chatter(rf"{BE} an? (?:bit|little|lot|tad|mess|mix|idiot|(?:\w+ )?(?:fan|believer)\W*$)"),
    Frame(
        "identity",
        "is",
        rf"{BE} (?:an?|part of|the (?:\w+ )?(?:founder|owner|head|maintainer|author) of)",
        proof="object",
    ),
    Frame("identity", "is", f"{BE} someone who", proof="words"),
    chatter(
        f"been (?:{_MUSING}|hoping|finding|adding|spending|dealing|struggling|waiting|doing my|putting"
        "|chasing|working hard|focusing|exploring|reflecting)"
    ),
    chatter(r"been \w+ing (?:more|some) \w+(?: about .*|\W*$)"),
    Frame("habit", "does", "been", r"(?P<v>\w+ing (?P<o>.+))", "precise"),
    Frame("event", "", "been to", proof="anchor"),
    Frame("plan", "", r"be \w+ing", proof="date"),
    Frame(
        "habit",
        "",
        r"tend to(?! just)|struggle (?:with|to)|make (?:it a point|sure) to|take the",
        proof="words",
    ),
    Frame(
        "habit",
        "",
        "get|feel",
        r"(?:up at|\w*sick|bored|anxious|overwhelmed|distracted|uncomfortable) .*",
        "words",
    ),
    Frame(
        "habit",
        "does",
        "",
        rf"(?!use|follow|watch|play|read){ACTIVITY}(?= any ?more| now| again|\W*$)",
        "none",
    ),
    Frame(
        "habit", "does", "", r"(?:cycle|bike|walk|drive|commute|run) to (?:work|school|the office).*", "none"
    ),
    Frame("habit", "does", "", rf"(?:call|see|visit) my {KIN}.*", "often"),
    chatter(r"go (?:for|on) an? \w+(?: sometimes)?\W*$"),
    Frame("habit", "does", "", rf"(?:play|{ACTIVITY}(?! the )|do(?! the | what| my best)) .+"),
    Frame("habit", "does", "", rf"(?!{_TALK}\b)[a-z]+ (?!the (?!.*\b(?:every|on \w+days)\b)).+", "routine"),
]

PRESENT = [*HEALTH, *IDENTITY, *WORK, *TASTES, *AIMS, *_BELONGINGS, *_THE_REST]

_CAN = Frame(
    "constraint",
    "does",
    "can",
    rf"(?:{ACTIVITY}|have|do|afford|lift|take|participate|engage|go|work"
    r"|be (?:around|near|in|exposed)) (?P<o>.+)",
)
# "I only want...", "I never take...": the adverb makes a habit of a verb that is otherwise just talk.
HABITUAL = [
    *PRESENT,
    _CAN,
    Frame(
        "preference",
        "likes",
        "(?:want|need|take|make|keep|look for|stay|be (?:looking|willing|open))(?: to)?",
        "(?!forward).+",
        "words",
    ),
]
_UNWANTED = r"(?!(?:to|hurt|bother|sound|seem|lose|miss|break|waste|disappoint|mess|let)\b).+"
NEGATED = [
    Frame("preference", "likes", r"(?:like|enjoy) the(?= \w+ \w+)", proof="words"),
    Frame("constraint", "does", "can", r"work (?:on )?(?:\w+days|weekends|nights|evenings).*", "none"),
    Frame("constraint", "uses", "can use", r"any .+", "anchor"),
    *PRESENT,
    _CAN,
    Frame("preference", "likes", "(?:want|wish|be (?:willing|open))(?: to)?", _UNWANTED, "words"),
]
_MOOD = "sorry|fine|good|back|here|done|ready|sure|happy|glad|okay|tired|confused|lost|stuck"
# "I'm Priya", but "I'm Dutch".
NAMING = [
    *HEALTH,
    *IDENTITY,
    Frame("identity", "is", "be", r"\w{3,}(?:ish|ese|ian|[cey]an)"),
    Frame("identity", "name", "be", rf"(?!(?:{_MOOD})\b)[^,]+", single=True),
]
