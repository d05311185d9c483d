"""English: where its sentences divide, and which words lean on the conversation."""

import re

from langgraph_souvenir.core.extraction.rules.english import clauses, terse
from langgraph_souvenir.core.extraction.rules.english.words import (
    DIET,
    EMPTY,
    MODIFIERS,
    NOUNS,
    OCCUPATION,
    PROJECT,
    TIME,
)
from langgraph_souvenir.core.extraction.rules.grammar import Language, any_of

_FILLER = any_of(r"""
    oh ah hey hi hello well so and but also plus yes yeah yep yup no nope ok okay um hmm haha lol wow btw fyi
    ps actually honestly anyways? basically personally frankly unfortunately sadly luckily fortunately
    thankfully thanks sorry please however besides meanwhile as_for_me now_that given_that
    considering(?:_that)? because by_the_way to_be_(?:honest|clear) tbh
    for_(?:the_record|context|reference|me) in_fact of_course guess_what turns_out
    on_(?:a_different|another|a_side|a_related)_note in_the_meantime in_other_news (?:big|good|great)_news
    important fun_fact heads[_-]up (?:just_)?so_you_know as_you_know (?:remember|note|knowing)(?:_that)?
    (?:keep|bear)(?:ing)?_in_mind(?:_that)? don'?t_forget(?:_that)? you_should_know(?:_that)?
    did_i_(?:mention|tell_you)(?:_that)? i_forgot_to_(?:mention|say)(?:_that)?
    (?:as|like)_i_(?:said|mentioned) i_(?:already_)?told_you(?:_that)?
    i_(?:should|must|have_to)_(?:mention|say|admit)(?:_that)?
    (?:since_|after_)?we_(?:last_)?(?:spoke|talked|chatted)(?:_last)?
    (?:just_)?(?:i_)?wanted_to_(?:let_you_know|tell_you)(?:_that)? (?:since|as|though|although)(?=_(?:i|my)\b)
""")
_HEADING = any_of("""
    update correction context background intro about_(?:me|myself|us) reminder note info thing setup news
    profile preference constraint situation question detail fact problem know in_mind remember(?:_this)?
    mention have_(?:said|mentioned) for_later to_self
""")
_REQUEST = any_of("""
    what whats who why how any anything please pls plz thanks thank suggest recommend explain let lets here
    hope (?:where|when)_(?:is|do|can|should|to) check_(?:it|this|out) take_a_look
    (?:tell|give|show|help|find|write|make|list|plan|send|get|book|draft|create)_(?:me|us|an?|the|some|my)
    (?:can|could|would|will|do|does|did|is|are|should|have)_(?:i|you|u|we|it|there|that|they)
""")
_COMMENT = any_of(r"""
    i we it its that this they there he she such so lol haha btw right just can'?t_wait need gonna super
    pretty definitely really which(?!_(?:i|means|makes)\b) '?cause \w+'s_(?:gonna|so|a)
""")
_QUALIFIER = "that|which|who|whose|where|when|especially|particularly|or|even|including|like|such|any|those"
_FAILS = "fails|crashes|throws|returns|says|keeps|doesn't|won't|isn't"
_OWN_CLAUSE = (
    rf"(?!(?:{_QUALIFIER})\b)(?:(?!that |which |who )[\w'-]+ ){{1,5}}(?:is|are|was|were|ha(?:s|ve) been"
    rf"|w\w+ be|{_FAILS})"
)
_REASON = (
    r"because|(?:since|as)(?= (?:i|it|they|my|we)\b)"
    r"|so(?= i (?:\w+ly )?(?:avoid|prefer|can|don|do |never|only|need to|must))"
)
_CALENDAR = (
    r"year|month|week|weekend|morning|afternoon|evening|summer|winter|spring|fall|autumn|past|coming|\w*days?"
)
_ROLE = (
    r"(?!result|rule|matter|side|reminder|follow|user|kid|child|teen|first step|last|test|start|bonus|way"
    r"|note)"
)

ENGLISH = Language(
    code="en",
    parse=clauses.parse,
    parse_written=clauses.parse_written,
    frames=clauses.frames_for,
    carry_subject=clauses.carry_subject,
    restatements=[
        # Each turns a phrasing into one that the frames know, or one clause with two facts into two.
        (re.compile(r"^(?:(?:[Pp]eople|[Ee]veryone|(?:[Mm]y )?friends) calls? me) (?=[A-Z])"), "I go by "),
        (re.compile(r"^(?:[Hh](?:i|ello),? t|T)his is ([A-Z]\w+) (from [A-Z])"), r"I'm \1, \2"),
        (re.compile(r"(?:^|(?<=, ))[Mm]e and (my \w+)(?= [a-z])"), r"\1 and I"),
        (re.compile(r"^[Aa]ll (?:of )?(?=our )"), ""),
        (re.compile(r"\b((?:[Ii]['’]?m|I am|[Mm]y name is) [A-Z]\w+), (?=an? )"), r"\1; I'm "),
        (
            re.compile(
                rf"^(?:(?:speaking )?as|being) (an? {_ROLE}[^,]{{2,60}}),(?=.*\b(?:i|my|me)\b)"
                r"(?! i want| you| please| write| review| give| tell)",
                re.IGNORECASE,
            ),
            r"I am \1;",
        ),
        (re.compile(rf"^(?=[aeio])({MODIFIERS}{OCCUPATION}) here[,.:!]", re.IGNORECASE), r"I am an \1;"),
        (re.compile(rf"^({MODIFIERS}(?:{OCCUPATION}|{DIET})) here[,.:!]", re.IGNORECASE), r"I am a \1;"),
        (
            re.compile(
                rf"\b(i(?: work as|['’]?m| am) an? {MODIFIERS}(?!student){OCCUPATION}) (at (?!an? |the |my "
                r"|heart))",
                re.IGNORECASE,
            ),
            r"\1; I work \2",
        ),
        (
            re.compile(r"\b(i work (?:at|for) [\w.&-]+(?: [\w.&-]+)?) (as an? )", re.IGNORECASE),
            r"\1; I work \2",
        ),
        (re.compile(r"^((?:type [12] )?diabetic|asthmatic|co?eliac) here\b", re.IGNORECASE), r"I am \1"),
        (re.compile(r"^[Hh]ome is (?=[A-Z])"), "I live in "),
        (re.compile(r"\b(I['’]m|I am) in (?=[A-Z][\w ]+ now, (?:I |we )?(?:just )?moved)"), r"\1 living in "),
        (
            re.compile(r"^(\w+) (?:isn['’]?t|is not) my (?:first|native) language"),
            r"I am a non-native \1 speaker",
        ),
        (re.compile(r"^[Nn]othing beats ([^,.]{2,40}) for me\b"), r"I love \1"),
        (re.compile(r"^(s?he)['’]s ", re.IGNORECASE), r"\1 is "),
        (re.compile(r"\b[Ii](m|ve)(?= \w)"), r"I'\1"),
    ],
    personal=re.compile(rf"\b(?:i|im|ive|me|my|we|our|s?he|here|home|user|let|{PROJECT}|{terse.OPENING})\b"),
    joint=re.compile(
        r"(?P<bound>(?:^\w+|(?:^|(?<=, )|(?<=day )|(?<=week )|(?<=end )|(?<=ago ))my \w+(?: \w+)?) and i\b)|"
        rf"(?:[,;:]| -+|-(?= )|\.\.\.|…)? (?:(?P<reason>{_REASON})|and|but|so(?= (?!much|many|far|that))) "
        r"|[,;:] | -+ |(?<=\w)- (?!and|or)|--|\.\.\. ?|… ?"
        r"| (?=(?:what|how|which) (?:should|can|do|would|could) (?:i|you|we)\b|(?:can|could) (?:you|u)\b"
        r"|(?:given|knowing|considering) that (?:i|my)\b)"
    ),
    filler=re.compile(rf"(?:{_FILLER}(?:[ ,!.]+|$))+"),
    heading=re.compile(rf"\b{_HEADING}s?$|^{_FILLER}$"),
    lead=re.compile(
        rf"(?!(?:(?!i |we |my )\S+ ){{1,3}}(?:was|is|were)\b)(?:{TIME}|due to|because of|owing to|while|for"
        r"|in|at|on|when(?:ever)?(?! (?:is|do|can|should|will)\b)|after|before|during|since|every|having"
        r"|being|as(?! for)|with|given)\b"
    ),
    inline_lead=re.compile(
        rf"(?:{TIME}|(?:for|at|in|on|every) [\w-]+(?: [\w-]+)?|now|then) (?=(?:i|we|my|our)\b)"
    ),
    unscoped=re.compile(rf"(?:{TIME}|now|then|due to|because|owing|after|since|having|being|as|given)\b"),
    unreal=re.compile(
        r"(?:if|what if|unless|even if|in case|say|maybe|perhaps|one day|someday|for (?:example|instance)"
        r"|e\.g|assuming|in (?:my|a) dream|i wish|i dream(?:ed|t)|according to)\b"
        r"|.*\b(?:(?<!have )said|says|wrote|claims?|asked|told (?!you)\w+|was like|goes)$"
        r"|.*\b(?:says?|said|saying|thinks?|claims?|believes?|stating) (?:that )?i\b"
    ),
    aside=re.compile(rf"(?:{_REQUEST}|{_COMMENT}|{_OWN_CLAUSE})\b"),
    listener=re.compile(r"\b(?:you|your|yours|ya|u|ur|y'all)\b"),
    pointer=re.compile(
        rf"\b(?:this|these|those)\b(?! (?:{_CALENDAR}|quarter|project|repo|codebase|with|who|that)\b)"
        r"|\bthere\b(?! (?:is|are|was)\b|'s)|^that\b|^(?:an? )?similar\b|^(?:ones?|some|both)\W*(?:$|too\b)"
        r"|^one (?:with|that|of th)"
        r"|\b(?:of|to|for|with|on|in|at|about|like|from|do|doing|did|off|up|out) that\b"
        r"|\bthe (?:same|other|one|former|latter)\b|\b(?:another|first|second|new|favou?rite) one\b"
        r"|\b(?:pic|picture|photo)s?\W*$|\bany(?:,|\W*$)|\b(?:each other|one another)\b"
        r"|^another (?!(?:dog|cat|pup|kit|baby|child|kid))|^(?:\w+ ){0,2}together\W*$"
    ),
    pronoun=re.compile(
        r"\b(?:it(?! (?:\w+ )?(?:hard|difficult|easier|easy|challenging|helpful|impossible|when|if"
        r"|a point)\b)"
        r"|them|they|their|he|she|him|her|his|here|ones|one(?= (?:in|at|last|for|when|of my own)\b|\W*$))\b"
    ),
    person=re.compile(r"s?he(?= )"),
    relative=clauses.MENTIONED_RELATIVE,
    refer=lambda match: f"my {match['kin']}",
    frequency=re.compile(
        r"\b(?:(?:every|each) (?:\w+ )?(?:\w*days?|week\w*|month|year|morning|evening|night|summer|winter"
        r"|sprint)|daily|weekly|(?:once|twice|times) a|on \w+days|weekends|mornings|evenings)\b"
    ),
    object_end=re.compile(
        r"[,;:]| - |(?<!^)(?<!^up )(?<!^out )(?<!^back )(?<!^off )(?<!^down )\b(?:for|with|at|in|on|to|that"
        r"|where|when|which|who|but|because|since|from|about|as|so|while|after|during|i)\b"
        r"|^(?:since|as|so|when|for)\b|^(?:on|in|at) (?:the )?\d"
    ),
    value_end=re.compile(
        r"[;(!?]|: |(?<!\b[dms][rst])(?<!\bmrs)\.(?: |$)| - |, not "
        r"|,?(?<!every) (?:because|since|due to|but|so|though|instead|rather than|over"
        r"|as (?:i|it|they)|and (?:i|\w+ly|prefer|avoid|dislike)|now|any ?more|any longer|again|too|as well"
        r"|here|a lot|very much|at all|btw|lol|please"
        rf"|for (?:\w+ ){{1,2}}(?:years?|months?|weeks?)|{TIME})\b"
    ),
    empty_words=EMPTY,
    nouns=NOUNS,
)
