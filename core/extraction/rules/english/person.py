"""The ways English tells of someone's health, identity, home and work."""

from langgraph_souvenir.core.extraction.rules.english.words import (
    BE,
    CONDITION,
    DIET,
    FEW,
    MODIFIERS,
    NOUN_END,
    OCCUPATION,
    PROPER,
)
from langgraph_souvenir.core.extraction.rules.grammar import Frame, any_of, chatter

_AILING = any_of(r"""
    diabetic asthmatic epileptic autistic dyslexic co?eliac pregnant deaf blind colou?r-?blind hard_of_hearing
    disabled an[ae]+mic bipolar immunocompromised breastfeeding sober \w+phobic \w+_impaired
""")
_DRUG = any_of(r"""
    medications? meds pills insulin antidepressants blood_thinners aspirin paracetamol \d+_?mg.*
    \w{3,}(?:formin|farin|statin|pril|olol|oxine|azole|aline|pram|cillin|sartan|dipine|oxetine|profen|azepam)
""")
_SEVERE = "(?:(?:severe|mild|serious|bad|life-threatening) )?"
HEALTH = [
    Frame("health", "allergy", f"{BE} {FEW}allergic to|have {FEW}allerg(?:y|ies) to"),
    Frame("health", "allergy", "have(?: an?)?", rf"{_SEVERE}(?P<v>[\w -]{{2,30}}) allerg(?:y|ies)"),
    Frame("health", "intolerance", f"{BE} {FEW}(?:intolerant|sensitive) (?:to|of)"),
    Frame("health", "intolerance", f"{BE}|have(?: an?)?", rf"{_SEVERE}(?P<v>\w+)[ -]intoleran(?:t|ce)"),
    Frame(
        "health",
        "condition",
        f"have|get|(?:live|struggle) with|{BE} prone to",
        rf"(?!an? (?:race|if|where)\b){MODIFIERS}{CONDITION}",
        "none",
    ),
    Frame("health", "condition", f"suffer from|{BE} (?:diagnosed with|recovering from)"),
    Frame("health", "condition", BE, f"{MODIFIERS}{_AILING}", "none"),
    Frame(
        "health", "condition", f"use|{BE} in|wear|need", "(?:an? )?(?:wheelchair|hearing aid|screen reader).*"
    ),
    Frame("health", "medication", f"take|{BE} (?:on|taking)", f"{MODIFIERS}{_DRUG}"),
    Frame("health", "medication", f"{BE} off", f"{MODIFIERS}{_DRUG}", negates=True),
]

_TRAIT = any_of(r"""
    retired unemployed self-employed freelance (?:left|right)[_-]handed gay lesbian bisexual trans(?:gender)?
    non-?binary muslim jewish christian catholic hindu buddhist atheist introverted bilingual \w+-free english
    french spanish german italian portuguese dutch polish russian chinese japanese korean american british
    canadian indian irish asian greek thai czech welsh swiss filipin[oa] israeli pakistani latin[oa] black
    white \d[\d'.,]*_?(?:cm|m|ft|feet|kg|lbs)
""")
IDENTITY = [
    Frame("identity", "name", f"{BE} (?:called|named)|go by", PROPER, single=True),
    Frame(
        "identity", "age", "be", r"\d{1,3}(?= ?(?:years?[ -]old|yo|y/o)|[,.!](?!\d)| and| now|$)", single=True
    ),
    Frame(
        "home",
        "home",
        f"(?:live|reside|{BE} (?:living|based|located|settled))(?: alone| with my \\w+)? in",
        PROPER,
        single=True,
    ),
    Frame(
        "home",
        "dwelling",
        f"live|{BE} living",
        r"(?:in|on|with|alone|near|outside|by|at|off|abroad|close)\b.*",
    ),
    Frame("identity", "timezone", "be (?:in|on)(?: the)?", r"[\w+/-]+(?: \w+)?(?= time ?zone)", single=True),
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
    Frame("constraint", "ended", "be (?:done with|off)", f"keto|paleo|(?:the|my) {FEW}diet", negates=True),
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
_MAKING = (
    "building|developing|creating|designing|launching|migrating|rewriting|porting|organi[sz]ing|renovating"
)
WORK = [
    chatter(r"work (?:in|at|on) the \w+\W*$"),
    Frame("work", "employer", "been (?:at|with)", rf"{PROPER}(?= for \w+ years)", single=True),
    Frame("work", "employer", f"{_WORKS} (?:at|for|by)", PROPER, single=True),
    Frame("work", "occupation", f"(?:{_WORKS}|{BE} freelancing) as", f".+?{NOUN_END}", single=True),
    Frame("identity", "is", f"{BE} an?", "(?:amateur|aspiring|hobby(?:ist)?|keen|avid|former|ex)[ -].+"),
    Frame("work", "occupation", f"{BE} (?:an?|the)", f"{MODIFIERS}{OCCUPATION}{NOUN_END}", single=True),
    Frame("relation", "manager", "report to", PROPER, "anchor", single=True),
    chatter(
        f"{BE} (?:working on|creating|building) (?:an?|my) (?:function|class|file|table|list|query|loop|fix)"
    ),
    Frame("project", "works on", f"{_WORKS} on|maintain|{BE} (?:{_MAKING}|{_WRITING})", proof="precise"),
    Frame("preference", "", "(?:learn|work|study|focus|think|sleep) (?:best|better|well|most)"),
    Frame("work", "does", "", f"(?:work|teach|manage|lead|study|run an?|{BE} (?:studying|majoring)) .+"),
    Frame("work", "", f"{BE} in", f"{FEW}(?:grade|school|college|university|year (?:of|at)).*", "none"),
    Frame("work", "does", "", f"{BE} (?:in charge of|responsible for) .+", "words"),
]
