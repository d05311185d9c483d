"""Recognises a user's request, in English or French, that what they say is not remembered.

A request is a clause with a word for keeping and a negation, or one of a few idioms. It is none if it reports
something ("I don't remember") or is about another thing ("don't store the milk in the door"). When in doubt
it counts: a wrong match loses a turn, while a miss stores what the user wanted kept out.
"""

import re
from functools import cache
from typing import Literal

from langgraph_souvenir.core.text.terms import fold, terms

# What a request covers. Each includes the turn that holds it.
Reach = Literal["turn", "previous_turn", "next_turn", "rest_of_thread", "thread"]

_SHORT_MESSAGE = 400  # characters; a longer one may be a pasted text, which must not erase anything
_QUOTED = re.compile(r'```.*?```|`[^`\n]*`|"[^"\n]{0,300}"|“[^“”\n]{0,300}”|«[^«»\n]{0,300}»', re.DOTALL)
_CLAUSE_END = re.compile(r"[.!?;:,()\[\]\n—–…]+| -+ | (?<!you )(?=(?:but|so|and|mais|donc|et) )")
_SPELLINGS = {
    "u": "you",
    "ur": "your",
    "dnt": "dont",
    "pls": "please",
    "plz": "please",
    "cela": "ca",
    "ceci": "ca",
}

# The patterns match within one clause of folded words, and name these parts in braces.
_PARTS = {
    "gap": r"(?:\w+ ){0,6}?",
    "chat": r"chat|conversation|convo|thread|session|discussion|exchange|conv|echange|fil|tchat",
    "this_chat": r"(?:(?:this|our|todays?|cette|cet|ce|notre) (?:whole |entire |current )?|whole |entire |"
    r"toute la |this is an? \w+ ){chat}",
    "part": r"part|bit|ones?|infos?|informations?|details?|fact|stuff|things?|message|number|figure|"
    r"question|topic|next|last|truc|partie|donnees?|sujet|{chat}",
    "this": r"this|that|thats|it|these|those|ca|ce|cet|cette|ces|c",
    "not": r"not|no|dont|never|none|nothing|without|(?:did|wo|should|must|need|does|is|would|ca)nt|stop|"
    r"avoid|skip|refrain|out of|off|exclude|omit|pas|jamais|rien|aucune?|nulle|sans|inutile|evite[sz]?|"
    r"arrete[sz]?|hors",
    # These need no object to be about memory.
    "remember": r"r[em]{3,6}b[er]{1,2}(?:s|ed|ing)?|memori[sz]\w+|retain\w*|reten(?:ir|ez|iez|ue?)|"
    r"retien(?:s|nes?)|souv(?:iens|enez|enir|iennes?)",
    "keep": r"sav(?:e|ed|ing)|stor(?:e|ed|ing|age)|keep(?:ing)?(?: track of)?|kept|record(?:ed|ing)?|"
    r"log(?:ged|ging)?|not(?:e|ed|ing)|(?:hold|hang)(?:ing)? on ?to|"
    r"(?:writ\w+|jot|file) (?:\w+ )?(?:down|away)|"
    r"persist(?:ed)?|learn(?: from)?|carr(?:y|ied)(?: \w+)? over|(?:bring|brought) (?:\w+ )?up(?! my )|"
    r"(?:gard|enregistr|conserv|stock|sauvegard|archiv|consign|not)(?:e|es|ez|er|iez|ee)",
    "memory": r"(?:your|ta|votre|tes|vos|long term) (?:\w+ ){0,2}?(?:memory|memories|notes|records?|files|"
    r"logs|database|history|profile|memoire)|(?:in|into|to|on|of|from|for|en|dans|a) (?:any |my |mon |"
    r"whatever )?"
    r"(?:memory|notes|profile?|memoire)|on (?:file|record)|(?:you know|you have|\w+ anything) about me|"
    r"(?:future|other|later|next) {chat}s?|the books|"
    r"(?:no|an?|any|take|make|aucune|de) (?:notes?|records?|trace|memory)",
    # What may follow a word for keeping, when the user's own words are meant.
    "object": r"(?:(?:pas|jamais|rien|surtout|down|any|none|of|de|le|la) )*"
    r"(?:(?:{this}|the|our|todays?) (?:\w+ )?{part} |{this} |anything |everything |nothing |the following )?",
    "end": r"$|(?:i|im|ive|my|mon|ma|mes|we|or|because|its|please|ok|okay|though|tho|btw|lol|thanks|anywhere|"
    r"ever|again|at all|down|away|around|here|today|after\w*|once|beyond|long term|permanently|during|what|"
    r"about (?:me|my|us)|for (?:later|next|future|the future)|(?:from|in|of) (?:this|our|here)|that (?:i|im|"
    r"my)|"
    r"stp|svp|s il|hein|merci|je|j|nulle part|apres|aujourd|qu|que) ",
    "private": r"(?:strictly |totally |strictement )?(?:privee?|private|confidenti[ae]l(?:le)?|secrete?)",
    "later": r"after(?:wards?)?|once|when|as soon as|apres|ensuite|des que|une fois|quand",
    "forget": r"forget|forgotten|discard|erase|wipe|delete|oublie[sz]?|efface[sz]?",
}
_PATTERNS = {
    "negation": r"{not}",
    "keeping": r"{remember} (?!(?:the|a|ta|ton|if|to|how|wh[oye]\w*|much|exactly) )|{keep} {object}(?={end})|"
    r"(?<!file ){memory} (?=$|please |stp |you |that you |of |on |for |from |de |during |about |ok |"
    r"{later} )",
    "wish": r"^(?:\w+ )?{not}|want|rather|prefer|like|appreciate|consent|sure|please|should\w*|must\w*|need|"
    r"allowed|"
    r"to be|for|something|can|could|veux|voudrais|prefere|souhaite|faut|doit|merci|a (?:ne )?\w+[ei]r",
    # Said of what someone does or did, or asked as a question, and so no request.
    "report": r"^(?:\w+ )?(?:why|how|what|where|when|who|does|did|pourquoi|comment)|dont you|(?:was|were|"
    r"has|have)(?:nt| not)|"
    r"(?:i|we|he|she|they) (?:\w+ )?(?:{not}|do not) (?!(?:really )?(?:(?:want|like|wish)(?! to )|consent|"
    r"need you))|"
    r"(?<!you )(?:cant|cannot|doesnt|does not|wont|didnt) (?:even )?(?:{remember}|{keep})|my memory|"
    r"^(?:\w+ )?you (?:dont|didnt|cant|never) (?!need)|"
    r"(?<!what )(?:i|you) (?:still |do )?(?:remember|recall)|not sure|cant wait|"
    r"(?:je|j|il|elle|on) (?:ne |n )?(?:me |m |se |s |le |l |en )*(?!veux|voudrais|prefere|souhaite|faut)\w+ "
    r"(?:pas|jamais|rien|plus)|ca (?:ne )?se",
    # A clause with a subject of its own is a request only if it also has a wish.
    "subject": r"(?:(?<!profile )you|youre|i|is|isnt|are|arent|s|thats|est|sont)|(?:ma|mon|le|la) \w+ (?:ne|"
    r"n)",
    "idiom": r"off (?:the )?record (?!means? )|^(?:in (?:strict )?confidence|confidentially)|"
    r"(?:you|{this}) in (?:strict )?confidence|your (?:ears|eyes) only|"
    r"(?:^|(?:just|{this}|is|s|stays?|strictly) )between (?:us|you and|ourselves)|"
    r"^(?:\w+ )?{this} (?:{part} )?(?:is|s|stays|est|reste) {private} (?={end})|"
    r"(?<!to )(?<!i )keep {this} (?:{private}|to yourself) (?={end})|not for later|"
    r"(?:forget|pretend|act like) (?:that )?i (?:ever |never |didnt |just )?(?:said|say|told you|mention\w*) "
    r"(?:{this} |anything |$)|(?<!dont )(?<!i ){forget} (?:about |toute? )?(?:{this} |"
    r"le )?(?:\w+ )?(?:{part} )?"
    r"(?:from your memory )?(?:right |straight |juste )?{later} (?=$|you|we |ta |on |this )|"
    r"then forget (?:{this} )?$|(?:slip|drop|fade) from (?:your )?memory|"
    r"(?:reste|rester|restera|garde[sz]? ca) entre nous|garde[sz]? (?:ca|le) pour (?:toi|vous)|"
    r"^(?:en off|en toute confidentialite|confidentiellement)|oublie[sz]? que je (?:\w+ ){1,3}(?:dit|dire)",
    "thread_idiom": r"{this_chat} (?:is|s|stays|remains|est|reste|(?:should|must|doit) \w+) {private}|"
    r"(?:keep|make|treat|consider) {this_chat} (?:as )?{private}|(?:like|as if|pretend) {this_chat} never|"
    r"(?:^|(?:this (?:\w+ ){0,2}|lets have |it ))(?:an? )?(?:{private}|temporary|throwaway|burner|incognito) "
    r"(?:chat|conversation|convo)|^{chat} {private}|"
    r"(?:^|(?:go|going|stay|to|on|enable|is|en|le) )(?:incognito(?: mode)?|private mode|mode (?:prive|"
    r"incognito)) "
    r"(?=$|for |please |on |now |here |pour |stp )|(?:^|your |turn |please )memory (?:off|disabled)|"
    r"(?:disable|pause|(?:turn|switch) off|desactive[sz]?|coupe[sz]?) (?:your memory|memory $|ta memoire)|"
    r"(?:say|said|tell you|discuss|talk about) {gap}stays? (?:here|in this|between)",
    # These widen a request, or say where it points.
    "this_chat": r"{this_chat}",
    "everything": r"(?:everything|anything|nothing|whatever|none of what) (?:i say|we|(?:said )?here|today)|"
    r"what we|tout ce qu|rien (?:de ce qu|aujourd)",
    "from_now": r"from (?:now|here|this point)|rest of|going forward|stop \w+ing (?=$|things|stuff|please)|"
    r"a partir de|desormais|la suite de",
    "back": r"{this}|said|told|above|last|le|la|l|en|dit|dire",
    "ahead": r"next|follow\w*|about to|going to|gonna|suit|suivre|vais|prochain\w*",
    # A message of only such words is a request on its own, and so is about another message.
    "empty": r"{not}|{remember}|{keep}|{memory}|{private}|{forget}|{part}|actually|please|oh|oops|wait|"
    r"sorry|thanks|ok|okay|hey|btw|told|tell|said|say|following|want|rather|need|stp|svp|merci|pardon|oups",
}


def opt_out_in(text: str) -> Reach | None:
    """Return how much a message asks to keep out of memory, or None if it asks for nothing."""
    clauses = _clauses(text)
    at = next((n for n, clause in enumerate(clauses) if _is_request(clause)), None)
    if at is None:
        return None
    is_short, around = len(text) <= _SHORT_MESSAGE, "".join(clauses[max(0, at - 1) : at + 2])
    if _has("from_now", around):
        return "rest_of_thread"
    if _has("this_chat", clauses[at]):
        return "thread" if is_short else "rest_of_thread"
    if _has("thread_idiom", clauses[at]) or _has("everything", around) or _has("this_chat", around):
        return "rest_of_thread"
    whole = "".join(clauses)
    if not is_short or terms(_pattern("empty").sub("", whole)):
        return "turn"
    points_ahead = _has("ahead", whole) or text.rstrip().endswith(":")
    return "previous_turn" if _has("back", whole) and not points_ahead else "next_turn"


def _is_request(clause: str) -> bool:
    if _has("idiom", clause) or _has("thread_idiom", clause):
        return True
    if not (_has("negation", clause) and _has("keeping", clause)) or _has("report", clause):
        return False
    return _has("wish", clause) or not _has("subject", clause)


def _clauses(text: str) -> list[str]:
    """Split a text into clauses of folded words, each followed by a space. Leave out code and quotations."""
    bare = fold(_QUOTED.sub(".", text)).replace("n't", "nt").replace("i'm", "im").replace("'ve", "ve")
    split = (re.findall(r"\w+", clause) for clause in _CLAUSE_END.split(bare))
    return ["".join(f"{_SPELLINGS.get(word, word)} " for word in words) for words in split if words]


def _has(name: str, words: str) -> bool:
    return _pattern(name).search(words) is not None


@cache
def _pattern(name: str) -> re.Pattern[str]:
    """Compile a pattern, with its parts filled in, to match whole words only."""
    pattern = _PATTERNS[name]
    while (filled := re.sub(r"\{([a-z_]+)\}", lambda part: f"(?:{_PARTS[part[1]]})", pattern)) != pattern:
        pattern = filled
    return re.compile(rf"(?<![^ ])(?:{pattern})(?:(?<= )|(?= ))")
