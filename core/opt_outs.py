"""Recognises a user's request, in English or French, that what they say is not remembered.

A request has a negation, a word for keeping, and an object that points at the user's own words. The patterns
lean towards a match: a wrong one loses a turn, while a miss stores what the user wanted kept out.
"""

import re
from functools import cache
from typing import Literal

from langgraph_souvenir.core.text.terms import fold, terms

# What a request covers. Each includes the turn that holds it.
Reach = Literal["turn", "previous_turn", "next_turn", "rest_of_thread", "thread"]

_SHORT_MESSAGE = 400  # characters; a longer one may be a pasted text, which must not erase anything
_QUOTED = re.compile(r'```.*?```|`[^`\n]*`|"[^"\n]{0,300}"|“[^“”\n]{0,300}”|«[^«»\n]{0,300}»', re.DOTALL)
_CLAUSE_END = re.compile(r"[.!?;:,()\[\]\n—–…]+| -+ ")
_SPELLINGS = {"u": "you", "ur": "your", "pls": "please", "plz": "please", "cela": "ca", "ceci": "ca"}

# The vocabulary. The patterns below name these in braces. Text is folded, with "|" between clauses.
_WORDS = {
    "gap": r"(?:\w+ ){0,4}?",
    "clause": r"(?:\w+ ){0,14}?",
    "start": r"(?:\| |(?:but|and|so|please|kindly|just|ok|okay|also|btw|"
    r"mais|et|donc|alors|stp|svp|surtout) )",
    "chat": r"(?:chat|conversation|convo|thread|session|discussion|exchange|talk|conv|echange|fil|tchat)",
    "part": r"(?:part|bit|one|ones|info|infos|informations?|details?|fact|stuff|things?|message|number|"
    r"figure|question|topic|passage|point|truc|partie|donnees?|sujet|{chat})",
    "which": r"(?:(?:next|last|whole|entire|particular|following|previous|current) )?",
    "this_chat": r"(?:(?:this|our|cette|cet|ce|notre) {which}|the (?:whole|entire) |toute la ){chat}",
    # English
    "dont": r"(?:(?<!\bi )(?<!\bwe )(?<!they )(?<!still )(?<!really )(?<!honestly )(?<!\bi just )"
    r"(?:dont|do not|never|stop|avoid|skip|refrain from|no need to|no)|without|"
    r"you (?:\w+ )?(?:not|didnt|wont|shouldnt|mustnt|neednt)|(?:please|better|best|try|rather) not|"
    r"(?:dont|do not|wouldnt) (?:\w+ )?(?:want|need|like) you)"
    r"(?: (?:to|ever|even|actually|please|bother|need|have|go|be|permanently))*",
    "remember": r"(?:rem+e?m?e?m?b\w+|memori[sz]\w+|retain\w*)",
    "keep": r"(?:{remember}|sav(?:e|ing)|stor(?:e|ing)|keep(?:ing)?(?: track of)?|record(?:ing)?|"
    r"log(?:ging)?|not(?:e|ing)(?: down)?|(?:hold|hang)(?:ing)? on ?to|(?:writ|jot|tak)\w* down|persist|"
    r"track|archive|file|learn(?: from)?|recall|carry(?: over)?|"
    r"(?:mak|tak|keep)\w* (?:a |any )?(?:notes?|records?) (?:of|on|about))",
    "kept": r"(?:remembered|memori[sz]ed|retained|saved|stored|kept|recorded|logged|noted|written down|"
    r"carried over|brought up)",
    "this": r"(?:(?:any|all|none) of )?(?:(?:this|that|these|those|the|our|my) {which}{part}|this|that|it|"
    r"the following|the above|anything|everything|a word|"
    r"what(?:ever)? (?:i|im|ive|we|follows|comes)(?: \w+)*)",
    # What may follow "this" when it means the user's words, and not "this file" or "it in the fridge".
    "end": r"(?=\||(?:i|im|ive|my|we|but|and|or|so|because|cause|its|please|ok|okay|though|tho|btw|lol|"
    r"thanks|anywhere|ever|at all|down|away|here|today|after\w*|once|beyond|past|long term|permanently|"
    r"about (?:me|my|us)|for (?:later|next|future|the future|other)|(?:from|in|of) (?:this|our|here)|"
    r"(?:to|in|into) (?:other|future|later)) )",
    "memory": r"(?:(?:your|long term|permanent) (?:\w+ )?(?:memory|memories|notes|records?|files|logs|"
    r"database|history|profile)|my (?:file|record|profile|memory|memories)(?= \|)|"
    r"(?:profile|notes|file) (?:that )?you (?:keep|have)|(?<=\bon )(?:file|record))",
    "private": r"(?:strictly |totally |completely |kinda |very )?(?:private|confidential|secret|off record)",
    "for_good": r"(?=\||things|stuff|for |please )",
    # French
    "retenir": r"(?:retiens?|retenez|retenir|retiennes?|reteniez|memoris\w+)",
    "garder": r"(?:{retenir}|(?:gard|enregistr|conserv|stock|sauvegard|archiv|consign|not)(?:es?|ez|er|iez)|"
    r"(?:souviens|souvenez|souvenir|souviennes?|rappell?e[srz]?))",
    "ca": r"(?:ca|ce(?:t|tte|s)? {part}|ce qu[ei]? (?:je|j|on|suit|vient))",
    "le": r"(?:le|la|l|les|(?:t|vous) en|en)",
    "tu": r"(?:{start}|tu |vous |ne |n )(?<!je ne )(?<!il ne )(?<!elle ne )(?<!on ne )(?<!je n )",
    "fin": r"(?=\||(?:stp|svp|s il|hein|merci|mais|ok|je|j|en memoire|nulle part|apres|quelque part) )",
    "prive": r"(?:strictement )?(?:privee?|confidentiel(?:le)?|secrete?|off)",
}

_THREAD = (
    r"{this_chat} (?:is|s|stays|remains|(?:should|must|to) (?:be|stay|remain)) {private}",
    r"(?:keep|make|treat|consider) {this_chat} (?:as )?{private}",
    r"(?:this (?:\w+ ){0,2}|lets have |it |\| )(?:an? )?(?:{private}|temporary|temp|throwaway|incognito|"
    r"ephemeral) (?:chat|conversation|convo)",
    r"(?:\| |(?:go|going|stay|switch to|turn on|enable|this is) )(?:incognito|private mode)(?: mode)? "
    r"(?=\||for |please |on |now |here )",
    r"(?:\| (?:please )?|your |turn )memory (?:off|disabled)|(?:turn|switch|shut) off (?:your )?memory {end}",
    r"(?:disable|pause|(?:turn|switch|shut) off|no|without) (?:your )?memory (?:for|in) (?:this|now|today)",
    r"(?:disable|pause|(?:turn|switch|shut) off) your memory",
    r"(?:say|said|tell you|discuss|talk about) {gap}stays? (?:here|in this {chat}|between)",
    r"(?:like|as if|pretend) (?:this|our) {chat} (?:never|didnt)",
    r"{start}stop (?:remembering|memori[sz]ing|taking notes|saving|recording) {for_good}",
    r"(?:cette|cet|ce|notre) {chat} (?:est|reste|doit (?:etre|rester)|soit) {prive}",
    r"(?:\| |(?:passe|passons|passer|passez|reste|restons|toi|est|active) (?:en |le )?)"
    r"mode (?:prive|incognito)|\| {chat} (?:privee?|confidentielle|temporaire|ephemere)",
    r"(?:desactive|coupe|suspends)[sz]? (?:ta|votre|la) memoire|sans memoire pour",
)
_REQUEST = (
    r"{dont} {keep} {this} {end}",
    r"{dont} {remember} (?!the |a |if |wh\w+ |how |to |much |exactly |\w+ing |\| )",
    r"{dont} (?:{keep}|put|add|write) {clause}about me",
    r"{dont} (?:write|jot|take|put) {this} down|{dont} (?:make|take|keep) (?:a |any )?notes? {end}",
    r"{dont} (?:bring|mention) {this} (?:up )?(?:again|later|in (?:other|future|another|later))",
    r"(?:{dont}|not|none|nothing|shouldnt|mustnt|(?:dont|do not) want) {clause}"
    r"(?:in|into|to|on|onto|for|part of) {memory}",
    r"(?:keep|leave|stays?|omit|exclude) {clause}(?:out of|off|off of|from) (?:\w+ )?{memory}",
    r"(?:keep|leave) {this} out of memory|{dont} (?:commit|add|save|put) {this} (?:to|in|into) memory",
    r"(?:this|that|it) (?:\w+ )?(?:not|shouldnt|doesnt) go (?:in|into|to) memory",
    r"(?:dont|do not|wouldnt) want {this} (?:to be |being |getting )?{kept}",
    r"(?:rather|prefer) (?:that |if )?{this} (?:wasnt|isnt|werent|(?:\w+ )?not) (?:to )?(?:be )?{kept}",
    r"(?:this|that|it|following)(?: {part})? (?:(?:should|must|need) ?(?:not|nt|never)|doesnt need to) "
    r"(?:be|get) {kept} {end}",
    r"(?:none of {gap}|nothing {gap})(?:should|must|is to|can) (?:be|get) {kept}|with nothing {kept}",
    r"not (?:to be {kept}|for (?:keeping|saving|remembering|storage|storing|the record|memory)) {end}",
    r"not (?:something|one) {gap}(?:to|you should) {keep} {end}",
    r"{start}(?:{keep}|make|take|leave) (?:nothing|none of|no (?:record|notes?|trace|memory|log))",
    r"\| no (?:notes|record|saving|memory)(?: (?:on|of) {this})? {end}",
    r"off (?:the )?record (?!means? )|{start}(?:in (?:strict )?confidence|confidentially)",
    r"(?:you|this|that) in (?:strict )?confidence|(?:for )?your (?:ears|eyes) only",
    r"(?:{start}|(?:this|that|it|is|s|thats|stays?|strictly) )between (?:us|you and me|you and i|ourselves)",
    r"{start}(?:this|that|the following)(?: {which}{part})? (?:is|s|stays) {private} {end}",
    r"(?<!\bto )(?<!\bi )keep {this} (?:{private}|to yourself) {end}",
    r"(?:forget|pretend|act like|unsee) (?:that )?(?:what )?i (?:ever |never |didnt |just )?"
    r"(?:said|say|told you|tell you|mention\w*) (?:this|that|it|anything|\|)",
    r"(?:forget|discard|erase|wipe|delete) (?:about )?{this} (?:right |straight |immediately )?"
    r"(?:after(?:wards?)? \||(?:after|once|when|as soon as) (?:you|youve|we|this|answering|replying))",
    r"(?:answer|reply|use it|help me) {clause}(?:\| )?(?:then|and) forget",
    r"you didnt hear (?:this|that|it)|for this {chat} only \| (?:i|im|my)",
    r"{tu}(?:te |vous )?{garder} (?:surtout )?(?:pas|jamais) (?:de )?{ca}",
    r"{tu}{le} {garder} (?:surtout )?(?:pas|jamais|nulle part) {fin}",
    r"{tu}{garder} (?:rien (?:{fin}|de (?:tout )?{ca}|de notre)|(?:aucune|pas de) trace)",
    r"{tu}(?:{le} )?(?:{garder}|mets|mettez|ajoutez?) (?:pas|rien|jamais) {gap}"
    r"(?:en memoire|dans (?:ta|votre) memoire|dans (?:tes|vos) notes|dans mon profil)",
    r"(?:ne (?:pas|jamais|rien)|pas (?:besoin|la peine) de?|inutile de?|evite[sz]? de?|sans|arrete[sz]? de?) "
    r"(?:{le} {garder} {fin}|{garder} (?:de )?{ca}|{retenir} {fin})|ne rien {garder}",
    r"a ne (?:pas )?{garder}|pas a {retenir}|pas que (?:tu|vous) (?:{le} )?{garder}",
    r"(?:ne (?:soit|doit|sera) (?:pas|jamais)|rien {gap}ne (?:soit|doit)|pas que {ca} soit) (?:etre )?"
    r"(?:conserve|enregistre|retenu|memorise|garde|stocke|sauvegarde|note)",
    r"oublie[sz]? (?:{ca}|le|tout) (?:juste |aussitot )?(?:apres|ensuite|des que|une fois)",
    r"oublie[sz]? (?:ce )?que je (?:viens de (?:te |vous )?dire|(?:t|te l|vous) ai dit) (?:ca|\|)",
    r"(?:reste|rester|restera|garde[sz]? ca) entre nous|garde[sz]? (?:{ca}|le) pour (?:toi|vous)",
    r"{start}(?:en off|en toute confidentialite|confidentiellement|hors micro)",
    r"(?:c est|ca reste) {prive} {fin}",
    r"hors de (?:ta|votre) memoire|pas pour (?:tes|vos) notes",
)
# Words that, beside a request, widen it.
_EVERYTHING = (
    r"(?:everything|anything|nothing|whatever|none of what) (?:i say|we|(?:said )?here|today)|what we|"
    r"tout ce qu|qu on se dit|rien de ce qu"
)
_FROM_NOW = (
    r"from (?:now|here|this point)|rest of|going forward|stop \w+ing {for_good}|a partir de|desormais|"
    r"la suite de"
)
_BACK = r"this|that|it|said|told|above|last|ca|le|la|l|en|dit|dire"
_AHEAD = r"next|follow\w*|about to|going to|gonna|suit|suivre|vais|prochain\w*"
# With only these beside it, a request stands alone, and so is about another message.
_FILLER = frozenset(
    terms("actually please oh oops wait sorry thanks ok okay hey btw way told tell said say last part bit")
    + terms("en fait au fait stp svp merci pardon oups attends, je viens de te le dire, s'il te plait")
)


def _compiled(*patterns: str) -> re.Pattern[str]:
    pattern = "|".join(patterns)
    while (filled := re.sub(r"\{([a-z_]+)\}", lambda name: _WORDS[name[1]], pattern)) != pattern:
        pattern = filled
    return re.compile(rf"(?<![^ ])(?:{pattern})(?:(?<= )|(?= ))")


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    named = {"thread": _THREAD, "request": _REQUEST, "everything": [_EVERYTHING], "now": [_FROM_NOW]}
    named |= {"chat": ["{this_chat}"], "back": [_BACK], "ahead": [_AHEAD]}
    return {name: _compiled(*patterns) for name, patterns in named.items()}


def opt_out_in(text: str) -> Reach | None:
    """Return how much a message asks to keep out of memory, or None if it asks for nothing."""
    patterns, clauses = _patterns(), _clauses(text)
    request = patterns["thread"].search(clauses)
    covers_thread = request is not None
    if not (request := request or patterns["request"].search(clauses)):
        return None
    is_short = len(text) <= _SHORT_MESSAGE
    start, end = clauses.rfind("|", 0, request.start() + 1), clauses.find("|", request.end() - 1)
    if patterns["now"].search(clauses, max(0, start - 40), end + 40):
        return "rest_of_thread"
    if patterns["chat"].search(clauses, start, end + 1):
        return "thread" if is_short else "rest_of_thread"
    if covers_thread or patterns["everything"].search(clauses, start, end + 1):
        return "rest_of_thread"
    if not is_short or set(terms(f"{clauses[: request.start()]} {clauses[request.end() :]}")) - _FILLER:
        return "turn"
    points_ahead = patterns["ahead"].search(clauses) or text.rstrip().endswith(":")
    return "previous_turn" if patterns["back"].search(clauses) and not points_ahead else "next_turn"


def _clauses(text: str) -> str:
    """Reduce a text to folded words, with "|" around each clause and without code or quotations."""
    bare = _CLAUSE_END.sub(" | ", fold(_QUOTED.sub(" | ", text)).replace("n't", "nt").replace("'ve", "ve"))
    found = re.findall(r"\w+|\|", bare.replace("i'm", "im"))
    return f"| {' '.join(_SPELLINGS.get(word, word) for word in found)} | "
