"""The ways English says what has changed, what happened and what will. The first frame that fits decides."""

from langgraph_souvenir.core.extraction.rules.english.words import (
    ACTIVITY_ING,
    CONDITION,
    DIED,
    DIET,
    FEW,
    KIN,
    MODIFIERS,
    NUMBER,
    OCCUPATION,
    ONLY_WHEN,
    PET,
    PROPER,
)
from langgraph_souvenir.core.extraction.rules.grammar import Frame, any_of, chatter
from langgraph_souvenir.core.extraction.rules.names import NOT_PLACES

_HIRED = (
    "(?:started|began)(?: working| work| a (?:new )?job)?"
    "|(?:got|took|landed|accepted|moved to) an? (?:new )?(?:job|role)"
)
_CHANGES = [
    Frame("decision", "uses", f"moved(?: over)?(?: {FEW}from .+?)? to", rf"{NOT_PLACES}\b.*"),
    Frame("home", "home", r"(?:moved|relocated)(?: back| house)?(?: from [\w -]+)? to", PROPER, single=True),
    Frame("home", "home", "moved (?:out of|away from)", PROPER, single=True, negates=True),
    Frame("identity", "roots", "(?:was born|grew up|was raised)(?: and raised)? (?:in|on)"),
    Frame("health", "condition", "had|developed", MODIFIERS + CONDITION, "none"),
    Frame("health", "condition", "(?:was|got)(?: just| recently)? diagnosed with"),
    Frame("work", "employer", f"(?:{_HIRED}|(?:got|was) hired) (?:at|for|by)", PROPER, single=True),
    Frame(
        "work",
        "occupation",
        "became|(?:got|was) promoted to|started(?: working)? as",
        MODIFIERS + OCCUPATION,
        single=True,
    ),
    Frame("constraint", "diet", "(?:went|became|turned|gone)(?: an?)?", DIET, single=True),
    Frame("relation", "is", "became an?", "(?:dad|father|mum|mom|mother|parent|grand\\w+)", "none"),
    Frame("health", "ended", "", "(?P<v>gave birth)", "none", negates=True),
    Frame(
        "identity",
        "age",
        "turned",
        r"\d\d?(?=\W*$| (?:years|today|yesterday|last|this|on|and)\b|,)",
        single=True,
    ),
    Frame("work", "employer", "joined", rf"{PROPER}(?=.* as an? {MODIFIERS}{OCCUPATION})", single=True),
    Frame(
        "work",
        "employer",
        "(?:got|was|been) (?:laid off|fired|let go) (?:from|by)",
        PROPER,
        single=True,
        negates=True,
    ),
    Frame(
        "work", "ended", "got|was|been", f"(?:laid off|fired|made redundant){ONLY_WHEN}", "none", negates=True
    ),
    Frame("event", "ended", "", f"graduated(?:{ONLY_WHEN}|(?= from ))", "none", negates=True),
    Frame("relation", "ended", "(?:broke|broken|split) up with", r"(?!\w+ over\b).+", negates=True),
    Frame("relation", "ended", "", f"(?:broke|split) up{ONLY_WHEN}", "none", negates=True),
    Frame(
        "relation",
        "died",
        "(?:had to )?put (?:my|our)",
        rf"(?P<v>{PET}(?: \w+)?) (?:down|to sleep){ONLY_WHEN}",
        "none",
        negates=True,
    ),
    Frame("habit", "does", "(?:went|gone|got) back to|resumed", f"{ACTIVITY_ING}.*", "none"),
    Frame("habit", "does", "started|began", f"{ACTIVITY_ING}.*(?= again)", "none"),
    Frame("work", "ended", "", r"(?P<v>retired)(?! (?:the|my|our|an?|to|for)\b)", "none", negates=True),
    Frame(
        "possession",
        "has",
        r"(?:replaced|swapped|traded(?: in)?) my [\w -]+? (?:in for|with|for)",
        "an? .+",
        "anchor",
    ),
    Frame("relation", "marital status", "got", "married|divorced|engaged", single=True),
    Frame(
        "work",
        "employer",
        "(?:quit|left|lost|resigned from) my job (?:at|with)",
        PROPER,
        single=True,
        negates=True,
    ),
    Frame(
        "event",
        "ended",
        "(?:quit|stopped|gave up(?: on)?|given up|resigned from)"
        "(?: using| taking| learning| working at| being)?",
        r"(?!(?:by|at|to|for|the)\b).+",
        negates=True,
    ),
    Frame(
        "event",
        "ended",
        "sold|got rid of|gave away|rehomed|cancell?ed|ditched",
        r"(?!\w+ job\b)(?P<v>.+?(?= for )|.+)",
        negates=True,
    ),
    Frame("event", "ended", "gave", f"(?:my|our) (?P<v>.+?) away{ONLY_WHEN}", negates=True),
    Frame("work", "ended", "", f"resigned{ONLY_WHEN}", "none", negates=True),
    Frame("work", "ended", "lost my", f"job{ONLY_WHEN}", "none", negates=True),
    Frame(
        "event",
        "ended",
        "dropped|moved off",
        r"(?!(?:the|my|our|an?|off|out|by|in)\b)[\w.]+(?=\W*$| last| for)",
        "anchor",
        negates=True,
    ),
    Frame(
        "event", "ended", "left", rf"(?!for\b|.* (?:for|at) (?:an?|the|\d+) ){PROPER}", "anchor", negates=True
    ),
    Frame("work", "joined", "joined", PROPER),
    Frame(
        "decision",
        "uses",
        f"(?:switched|migrated|upgraded)(?: over)?(?: {FEW}from .+?)? to",
        r"(?!another|the (?:\w+ )?(?:branch|tab|window|page|file|folder|view)).+",
    ),
    Frame(
        "decision",
        "chose",
        "(?:decided|picked(?! up)|chose|chosen|opted|settled on|agreed on|went with"
        "|ended up choosing|standardi[sz]ed on)"
        "(?: to use| to go with| on| for| to| that(?= we| i | the))?",
        proof="object",
    ),
    Frame("preference", "likes", "loved|liked|enjoyed|preferred", ".+(?= since)"),
    Frame("relation", "has", "bought|adopted|got", f"{NUMBER} (?!few){MODIFIERS}{PET}s?\\b.*"),
    Frame("relation", "has", "got", rf"(?:\d|two|three|four) {KIN}s?\b.*"),
]

# Talking, thinking, and the steps of work at a keyboard.
_PASSING = any_of(r"""
    said told asked thought felt knew meant wanted needed hoped wondered forgot noticed reali[sz]ed heard
    guessed figured tried ran_into clicked typed pasted attached checked mentioned loved liked enjoyed
    appreciated
    started_(?:thinking|wondering|feeling|focusing|\w+ing_more_(?:about|on))
    talked chatted discussed reflected
    (?:bought|got)_(?:some|a_(?:lot|few|bunch|couple))
    w(?:as|ere)(?!_(?:in|at|promoted|hired|accepted|laid)\b) got_(?:\w+_){0,3}\w*(?:error|exception|warning)
    changed updated added removed deleted restarted (?:re)?installed ran_the re-?ran pushed pulled merged
    edited copied imported
    (?:opened|started|stopped|joined)_the(?!_(?:\w+_)?(?:army|navy|team|board|club|gym))
""")
_IMPRESSION = (
    "great|good|nice|amazing|awesome|crazy|wild|real|tough|rough|quiet|fun|blast|huge|wonderful|cool|big"
    "|unexpected|interesting"
)
_LIFE_EVENT = any_of(r"""
    graduated retired married got_(?:promoted|accepted|hired|laid_off|fired)
    gave_birth was_(?:promoted|hired|accepted|laid_off)
""")
_MILESTONE = any_of("""
    adopted bought founded launched published opened won enrolled_in signed_up_for earned
    (?:started|began)(?!_with) took_up joined got_a_new hired inherited rented got_into
    lost_my(?=_(?:job|home|business|mo[mt]|mum|dad|father|wife|husband|dog|cat|grand)) passed_my studied
    majored_in served_in (?:lived|worked)_(?:in|at|for|as)
""")
PAST = [
    *_CHANGES,
    chatter(_PASSING),
    chatter(rf"had (?:such )?(?:an?|some) (?:\w+ly |super )?(?:{_IMPRESSION})"),
    Frame("event", "", "", _LIFE_EVENT, "none"),
    Frame(
        "event",
        "",
        "had",
        f"{MODIFIERS}(?:surgery|operation|(?:car|bike) accident|baby|stroke|heart attack).*",
    ),
    Frame("event", "", _MILESTONE, proof="object"),
    Frame(
        "event",
        "",
        "visited|met|read|watched|finished|attended|went to|travell?ed to|flew to",
        proof="anchor",
    ),
    Frame("event", "", r"\w+", ".+ (?:named|called) .+", "anchor"),
    Frame("event", "", r"\w+", proof="date"),
]
OF_OTHERS = [Frame("event", "died", "", DIED, "none", negates=True), *PAST]
ALWAYS = [
    Frame("preference", "likes", "loved|liked|enjoyed|preferred"),
    Frame("preference", "likes", "hated|disliked", negates=True),
    *PAST,
]
FUTURE = [
    chatter(r"let|check|try|keep|send|get back|look|see|think|tell|remember|come over|.* if"),
    Frame("decision", "chose", "use|go with", proof="anchor"),
    Frame("plan", "", r"\w+", proof="date"),
]
