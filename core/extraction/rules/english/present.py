"""The ways English says what is so now. The first frame that fits a predicate decides."""

from langgraph_souvenir.core.extraction.rules.english.words import (
    ACTIVITY,
    BE,
    CONDITION,
    DIET,
    FEW,
    KIN,
    MODIFIERS,
    NOUN_END,
    NUMBER,
    OCCUPATION,
    PET,
    PROPER,
)
from langgraph_souvenir.core.extraction.rules.grammar import Frame, any_of, chatter

_AILING = any_of(r"""
    diabetic asthmatic epileptic autistic dyslexic co?eliac pregnant deaf blind colou?r-?blind hard_of_hearing
    disabled an[ae]+mic bipolar immunocompromised breastfeeding sober \w+phobic \w+_impaired
""")
_DRUG = any_of(r"""
    medications? meds pills insulin antidepressants blood_thinners \d+_?mg.*
    \w{3,}(?:formin|farin|statin|pril|olol|oxine|azole|aline|pram|cillin|sartan|dipine|oxetine)
""")
_SEVERE = "(?:(?:severe|mild|serious|bad|life-threatening) )?"
_HEALTH = [
    Frame("health", "allergy", f"{BE} {FEW}allergic to|have {FEW}allerg(?:y|ies) to"),
    Frame("health", "allergy", "have(?: an?)?", rf"{_SEVERE}(?P<v>[\w -]{{2,30}}) allerg(?:y|ies)"),
    Frame("health", "intolerance", f"{BE} {FEW}(?:intolerant|sensitive) (?:to|of)"),
    Frame("health", "intolerance", f"{BE}|have(?: an?)?", rf"{_SEVERE}(?P<v>\w+)[ -]intoleran(?:t|ce)"),
    Frame(
        "health",
        "condition",
        f"have|get|(?:live|struggle) with|{BE} (?:recovering from|prone to)",
        rf"(?!an? (?:race|if|where)\b){MODIFIERS}{CONDITION}",
        "none",
    ),
    Frame("health", "condition", f"suffer from|{BE} diagnosed with"),
    Frame("health", "condition", BE, f"{MODIFIERS}{_AILING}", "none"),
    Frame(
        "health", "condition", f"use|{BE} in|wear|need", "(?:an? )?(?:wheelchair|hearing aid|screen reader).*"
    ),
    Frame("health", "medication", f"take|{BE} (?:on|taking)", f"{MODIFIERS}{_DRUG}"),
]

_TRAIT = any_of(r"""
    retired unemployed self-employed freelance left-handed right-handed gay lesbian bisexual trans(?:gender)?
    non-?binary muslim jewish christian catholic hindu buddhist atheist introverted bilingual \w+-free english
    french spanish german italian portuguese dutch polish russian chinese japanese korean american british
    canadian indian irish asian greek thai czech welsh swiss filipin[oa] israeli pakistani latin[oa] black white
    \d[\d'.,]*_?(?:cm|m|ft|feet|kg|lbs)
""")
_IDENTITY = [
    Frame("identity", "name", f"{BE} (?:called|named)|go by", PROPER, single=True),
    Frame(
        "identity", "age", "be", r"\d{1,3}(?= ?(?:years?[ -]old|yo|y/o)|[,.!](?!\d)| and| now|$)", single=True
    ),
    Frame(
        "home",
        "home",
        f"(?:live|reside|{BE} (?:living|based|located|settled)) (?:in|near|outside)",
        PROPER,
        single=True,
    ),
    Frame("home", "dwelling", f"live|{BE} living", r"(?:in|on|with|alone|near|by|at|off|abroad|close)\b.*"),
    Frame("identity", "origin", "(?:be|come) from", PROPER, single=True),
    Frame("identity", "speaks", f"speak|{BE} fluent in", r"(?!(?:to|with|up|for|at|about)\b).+"),
    Frame("constraint", "diet", f"{BE}(?: an?)?(?: strict| committed)?", f"{DIET}(?! food)", single=True),
    Frame(
        "constraint",
        "eats",
        f"follow|{BE} (?:on|following)|eat|keep|maintain|(?:adhere|stick) to",
        f"{FEW}(?:diet|kosher|halal|keto)",
        "none",
    ),
    Frame(
        "relation",
        "marital status",
        BE,
        "(?:married|single|divorced|engaged|widowed)(?! in| with)",
        single=True,
    ),
    Frame("identity", "is", BE, _TRAIT),
]

_WORKS = rf"(?:work|{BE} (?:working|employed))(?: \w+(?:ly|-time))?"
_WRITING = f"writing(?= (?:an?|my) {FEW}(?:book|novel|thesis|paper|app|library|blog|screenplay|dissertation))"
_MAKING = "building|developing|creating|designing|launching|migrating|porting|organi[sz]ing|renovating"
_WORK = [
    Frame("work", "employer", f"{_WORKS} (?:at|for|by)", PROPER, single=True),
    Frame("work", "occupation", f"{_WORKS} as", f".+?{NOUN_END}", single=True),
    Frame("work", "occupation", f"{BE} (?:an?|the)", f"{MODIFIERS}{OCCUPATION}{NOUN_END}", single=True),
    Frame("relation", "manager", "report to", PROPER, "anchor", single=True),
    chatter(
        f"{BE} (?:working on|creating|building) (?:an?|my) (?:function|class|file|table|list|query|loop)"
    ),
    Frame("project", "works on", f"{_WORKS} on|maintain|{BE} (?:{_MAKING}|{_WRITING})", proof="object"),
    Frame("preference", "", "(?:learn|work|study|focus|think|sleep) (?:best|better|well|most)"),
    Frame("work", "does", "", f"(?:work|teach|manage|lead|study|run an?|{BE} (?:studying|majoring)) .+"),
    Frame("work", "", f"{BE} in", f"{FEW}(?:grade|school|college|university|year (?:of|at)).*", "none"),
    Frame("work", "does", "", f"{BE} (?:in charge of|responsible for) .+", "words"),
]

_FAN = any_of("fan lover enthusiast buff addict")
_LIKES = any_of(rf"""
    like love enjoy adore value prioriti[sz]e prefer favou?r opt_for (?:lean|gravitate)_towards? care_(?:for|about)
    can_(?:stand|bear|tolerate|handle|stomach|abide)
    {BE}_(?:(?:big_)?into|fond_of|keen_on|interested_in|(?:passionate|crazy)_about|obsessed_with|drawn_to)
    {BE}_(?:comfortable|hooked_on|partial_to|fascinated_(?:by|with)|(?:much_of_)?an?_(?:\w+_){{0,2}}{_FAN}_of)
""")
_DISLIKES = any_of(f"""
    hate dislike detest loathe despise abhor dread oppose object_to prefer_(?:not_to|to_not|to_avoid)
    have_(?:absolutely_)?(?:no|zero|little)_(?:interest_in|desire|(?:patience|tolerance|taste)_for)
    {BE}_(?:(?:averse|opposed)_to|(?:afraid|scared|terrified|wary)_of|against|(?:un|dis)interested_in)
    {BE}_(?:uncomfortable|(?:put_off|turned_off|bored|annoyed|bothered)_by)
""")
_AVERSION = (
    "(?:aversion|dislike|distaste|disdain|hatred|objection|fear|phobia) (?:to|for|of|towards?|against)"
)
_FONDNESS = "(?:preference|passion|fondness|soft spot|weakness|love|affinity|interest) (?:for|in|towards?)"
_AVOIDS = "(?:avoid|stay away from|steer clear of)"
_IN_GENERAL = (
    r"(?:outdoors|ocean|sea|beach|mountains|countryside|gym|rain|snow|theat(?:er|re)|\w+ of (?!th|it))"
)
_TASTES = [
    chatter(
        "(?:like|love|enjoy|adore) (?:how|that|what|i|we|the (?:way|idea|sound|look|fact)|hearing|seeing)"
    ),
    chatter(r"(?:like|love) to (?:hear|see|know)|(?:like|love|hate)(?: it)? when (?:that|this)"),
    chatter(r"(?:like|love|prefer) (?:option|version|number|choice|variant|draft) \w{1,2}|be against the"),
    # "I love the colours" is about what is being shown.
    Frame(
        "preference",
        "likes",
        "(?:like|love|adore|enjoy)(?: all)?",
        rf"the (?!{_IN_GENERAL}|colou?r \w+\W*$).+",
        "anchor",
    ),
    Frame("preference", "likes", f"{_DISLIKES}|have {FEW}{_AVERSION}", negates=True),
    Frame("preference", "likes", f"{_LIKES}|have {FEW}{_FONDNESS}"),
    Frame(
        "preference", "likes", f"{BE} an?(?: big| huge| avid| total)?", rf"(?P<v>[\w-]+(?: [\w-]+)?) {_FAN}"
    ),
    Frame("preference", "likes", "believe in", "(?!my|you).+", "words"),
    Frame(
        "preference",
        "",
        "find",
        r"(?!out|that|myself).+ (?:too|hard|\w+(?:ing|ful|ive|ous|able|ant|ial|ult))\b.*",
        "words",
    ),
    Frame(
        "constraint",
        "does",
        f"(?:{_AVOIDS}|refuse|boycott|shun|reject|(?:abstain|refrain) from"
        f"|{BE} (?:avoiding|unwilling)|(?:try|need|have|want|tend|choose|aim|strive) to (?:{_AVOIDS}|limit)"
        f"|must {_AVOIDS})(?: to)?",
        negates=True,
    ),
    Frame("constraint", "does", "can", r"(?:eat|drink|swim|drive|digest)\b.*", "none"),
    Frame("constraint", "needs", f"require|insist on|{BE} committed to"),
    Frame("constraint", "", f"{BE} on|have", f"an? {FEW}budget.*"),
]

_AIM = any_of("""
    become lose quit run_an? retire learn(?!_more|_about|_how) pursue save_(?:up|for) get_(?:fit|in_shape)
    cut_(?:down|back|out) (?:eat|drink|sleep|read|exercise|spend)_(?:less|more|fewer|better|healthier) gain
""")
_APPOINTMENT = any_of("""
    meeting appointment interview exam flight deadline call presentation party wedding surgery trip test game
    show demo tournament race concert class date
""")
_AIMS = [
    Frame(
        "goal",
        "pursues",
        f"{BE} (?:learning|(?:training|preparing|saving(?: up)?) (?:for|to)|practi[sc]ing)",
        "(?!that|how much|a lot|so much|to be).+",
    ),
    Frame("goal", "pursues", f"(?:want|aim|{BE} (?:trying|aiming|determined)) to", rf"{_AIM}\b.+"),
    Frame("plan", "", f"plan|intend|{BE} planning", proof="words"),
    Frame(
        "plan", "", BE, r"(?:moving|relocating|flying|travell?ing|going|heading|visiting|off) .+", "anchor"
    ),
    Frame("plan", "", "start|begin|turn|leave|arrive|graduate|move|retire|come", proof="date"),
    Frame("plan", "", "have", f"(?:an?|my|our) {FEW}{_APPOINTMENT}.*", "date"),
]

# What people "have" for the length of one request.
_AT_HAND = any_of("""
    question problem issue error bug idea feeling doubt request list file function table string array class
    script column variable look row pic picture photo lot few couple dataframe query headache cold csv json
    spreadsheet dict dictionary object loop component method form button folder branch test task dataset text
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
    Frame("possession", "has", "have", rf"(?:{NUMBER} .+|{FEW}(?:skin|hair|eyes|feet)\b.*)", "object"),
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

_SKILL = f"new to|an? {FEW}(?:beginner|expert|novice) (?:in|at|with|to)|familiar with|(?:good|great|bad|terrible) (?:at|with)"
_MUSING = (
    "thinking|feeling|trying|wondering|looking|meaning|wanting|getting|having|going through|keeping|seeing"
)
# Verbs of talking, thinking and working a computer: they report the moment.
_TALK = any_of("""
    think guess hope wish agree disagree see know mean appreciate bet understand believe suppose wonder feel
    remember forget recall promise swear admit apologi[sz]e thank say tell ask hear get assume expect doubt
    suspect imagine reali[sz]e notice figure reckon mind care admire miss look sound seem want need would could
    should might may must shall can will let keep gotta be been have dunno cherish owe recommend suggest give
    take make find try wait love like stand second last dream start stay click press type open receive select
    enter call pass add
""")
_THE_REST = [
    Frame("identity", "", f"{BE} (?:{_SKILL})"),
    Frame("identity", "is", "be (?:more of )?an?", r"(?!good|bad|nice|real)\w+ person", "none"),
    chatter(r"be an? (?:bit|little|lot|tad|mess|mix|idiot|(?:\w+ )?(?:fan|believer)\W*$)"),
    Frame(
        "identity",
        "is",
        rf"{BE} (?:an?|part of|the (?:\w+ )?(?:founder|owner|head|maintainer|author) of)",
        proof="object",
    ),
    Frame("identity", "is", f"{BE} someone who", proof="words"),
    chatter(f"been (?:{_MUSING}|hoping|dealing|struggling|waiting|doing my|putting|chasing|working hard)"),
    Frame("habit", "does", "been", r"(?P<v>\w+ing (?P<o>.+))", "object"),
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
    Frame("habit", "does", "", rf"(?:play|{ACTIVITY}(?! the )|do(?! the | what| my best)) .+"),
    Frame("habit", "does", "", rf"(?!{_TALK}\b)[a-z]+ .+", "routine"),
]

PRESENT = [*_HEALTH, *_IDENTITY, *_WORK, *_TASTES, *_AIMS, *_BELONGINGS, *_THE_REST]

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
        "(?:want|need|take|get|make|keep|look|try|stay|be (?:looking|willing|open))(?: to)?",
        "(?!forward).+",
        "words",
    ),
]
NEGATED = [
    Frame("preference", "likes", "(?:like|enjoy) the(?= \\w+ \\w+)", proof="words"),
    *PRESENT,
    _CAN,
    Frame("preference", "likes", "(?:want|wish|be (?:willing|open))(?: to)?", proof="words"),
]
_MOOD = "sorry|fine|good|back|here|done|ready|sure|happy|glad|okay|tired|confused|lost|stuck"
# "I'm Priya", but "I'm Dutch".
NAMING = [
    *_HEALTH,
    *_IDENTITY,
    Frame("identity", "is", "be", r"\w{3,}(?:ish|ese|ian|[cey]an)"),
    Frame("identity", "name", "be", rf"(?!(?:{_MOOD})\b)[^,]+", single=True),
]
