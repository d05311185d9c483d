"""Standing instructions to the assistant. They reach every later turn, so doubt means no."""

import re

from langgraph_souvenir.core.extraction.rules.grammar import Language, any_of, plain
from langgraph_souvenir.core.extraction.rules.own_words import without_quotes
from langgraph_souvenir.core.extraction.rules.reading import concrete_words
from langgraph_souvenir.core.records import Claim

# What an assistant can be told to do. "Never give up" and "always believe in yourself" are not among it.
_ENGLISH_VERB = (
    any_of(
        "answer reply respond write speak talk use include add put show cite ask suggest recommend explain "
        "format give provide list mention send run commit push merge delete remove call address refer translate "
        "summari[sz]e start begin end finish sign check confirm verify test keep make avoid prefer assume "
        "convert wrap indent name output return print generate create edit modify change touch install deploy "
        "apologi[sz]e warn remind tell quote link log store save share book schedule order spell round sort "
        "default stick skip omit cc follow treat propose offer correct bring_up greet force-push update "
        "document comment import hardcode mock lint rebase squash display highlight double-check number"
    )
    + r"|be(?= (?:more |very )?(?:concise|brief|short|direct|formal|informal|polite|blunt|terse|detailed|verbose))"
)
_GERUND = (
    any_of("answer reply respond writ speak us includ add putt show cit ask suggest recommend explain giv list "
    "mention send call translat summari[sz] apologi[sz] remind tell start end sign runn committ push") + "ing"
)
_FRENCH_VERB = (
    any_of(
        "repond ecri redig parl utilis inclu ajout met mett montr cit demand sugger propos recommand expliqu "
        "format donn fourni list mentionn envoi envoy lanc commit pouss supprim appell appel tradui resum commenc "
        "termin sign verifi confirm test gard evit privilegi converti indent nomm affich gener cre modifi touch "
        "install deploi excus previen rappell tutoi tutoy vouvoi vouvoy indiqu precis fai employ emploi corrig"
    )
    + "(?:s|e|es|ez|er|re|ir|vez|sez|ssez|tes)"
    + r"|(?:sois|soyez)(?= (?:toujours |plus )?(?:concis|bref|direct|formel|poli|precis))"
)
_STANDING = any_of(
    "from_(?:now|here|today)_on(?:wards?|_out)? going_forward moving_forward in_(?:the_)?future henceforth by_default "
    "at_all_times as_a_rule (?:in|for)_(?:all|every)_(?:(?:of_)?your_|future_|our_)*(?:answers?|repl(?:y|ies)|responses?|conversations?|messages?) "
    "desormais dorenavant a_partir_d(?:e_maintenant|'aujourd'hui) a_l'avenir par_defaut systematiquement"
)
_WHENEVER = (
    r"(?:whenever|every time|each time|any ?time|when(?= (?:you|i ask|i say|\w+ing)\b)|(?:a )?chaque fois qu"
    r"|quand(?= (?:tu|vous|je te|je vous)\b))[^,]{3,120},"
)
_POLITE = any_of(
    "please pls also and but so ok okay oh btw actually just hey remember(?:_to)? make_sure(?:_to|_you|_that_you)? be_sure_to "
    "(?:new_)?rule important note (?:can|could|would|will)_you i(?:_want|_need|'d_like|_would_like)_you_to "
    "i(?:'d|_would)?_prefer_(?:that_|if_)?you you_(?:should|must|need_to|have_to|are_to) "
    "et mais aussi stp svp s'il_(?:te|vous)_plait merci_de (?:peux|pourrais)-tu (?:pouvez|pourriez)-vous "
    "tu_dois vous_devez veuillez pense_a je_(?:veux|voudrais|prefere)_que_(?:tu|vous) finalement"
)
_INSTRUCTION = re.compile(
    rf"(?:{_POLITE}[,:]? )*(?P<words>(?:(?P<standing>{_STANDING}[,:]?|{_WHENEVER}) |(?:for|in|on|when|if|pour|dans|en) [^,]{{2,60}}, )?"
    rf"(?:{_POLITE},? )*(?P<again>you (?:can|may) (?:now )?|tu peux (?:de|a) nouveau |feel free to )?"
    r"(?P<how>always |only |never(?: ever)? |do(?:n'?t| not)(?: ever)? |(?:you can )?(?:stop|quit) |no more |no need to "
    r"|you (?:no longer|don'?t) (?:need|have) to |toujours |ne jamais |ne plus |plus besoin d[e']\s?|arrete[sz]? d[e']\s?|ne |n')?"
    rf"(?:me |m'|t'|te )?(?P<verb>{_ENGLISH_VERB}|{_GERUND}|{_FRENCH_VERB})(?:-(?:moi|nous))?(?![\w'-])(?P<rest>.*))"
)
_LASTING_REST = re.compile(rf"\b{_STANDING}\b|^ (?:toujours|jamais|plus)\b|\b(?:every time|whenever|always)\b(?! \w+s\b)")
_OVER = re.compile(r"\b(?:any ?more|again|any longer)\W*$")
_ONE_OFF = re.compile(
    r"\b(?:this time|for now|today|right now|just this|cette fois|pour l'instant|aujourd'hui|yourself|your (?!answer|repl|respon|code|source|reason|message|commit|output|work|change|suggest)|before\W*$"
    r"|tes reves|ton coeur|espoir)"
    r"|^ (?:up|in\W*$|going|on\W*$|it\b|that\b|this\b|them\b|trying|pushing|believing|smiling|me (?:smile|happy|laugh|feel)"
    r"|in mind|the faith|hope|a difference|time|sense|me (?:posted|updated|later|back|when|if|at|on|tomorrow))"
)
_LANGUAGES = {
    name: names.split("/")[0]
    for names in "english/anglais french/francais spanish/espagnol german/allemand italian/italien "
    "portuguese/portugais dutch/neerlandais polish/polonais russian/russe arabic/arabe chinese/chinois "
    "japanese/japonais korean/coreen hindi turkish/turc swedish/suedois".split()
    for name in names.split("/")
}
_NOISE = re.compile(
    rf"\b(?:{_STANDING}|always|toujours|jamais|plus|pas|please|pls|stp|svp|any ?more|again|ever|only|to me|thanks|merci)\b|[.,!?]"
)
_SPEAKING = re.compile("answer|repl|respond|speak|talk|writ|repond|parl|ecri")
_LIGHT_VERB = re.compile("us(?:e|ing)$|includ|add|put|utilis|met|ajout|inclu|emplo")
_LENGTH = re.compile(
    r"(?:(?:your |the |tes |des |de facon )?(?:answers?|replies|responses?|reponses?) )?(?:more |very |in )?"
    r"(?:(?P<short>short|brief|concise?|terse|bref|courte|brieve)|long|detail|verbose)\w*(?: (?:answers|replies|responses))?"
)
_CUE = re.compile(
    r"\b(?:always|n?ever|stop|quit|more|longer|again|call|when\w*|time|toujours|jamais|plus|arrete\w*|nouveau"
    rf"|quand|fois|tuto\w+|vouvo\w+|appel\w+|anymore|{_STANDING})\b"
)
_CLAUSE_START = re.compile(r"(?:[,;]| -) (?:so |and |donc |alors |et )?| (?:so|donc|alors) ")


def standing_instruction(sentence: str, language: Language) -> tuple[str, str, Claim] | None:
    """What comes before the instruction in the sentence, the instruction, and its claim."""
    bare = plain(without_quotes(sentence))
    if not _CUE.search(bare):
        return None
    for start in [0, *(match.end() for match in _CLAUSE_START.finditer(bare))][:6]:
        if language.unreal.match(bare[:start].rstrip(", ")) and not bare.startswith(("if ", "si ")):
            break
        match = _INSTRUCTION.match(bare, start)
        if match and (claim := _claim(match, sentence, language)):
            return sentence[:start].rstrip(",;- "), sentence[match.start("words") :], claim
    return None


def _claim(match: re.Match[str], sentence: str, language: Language) -> Claim | None:
    how, verb, rest = match["how"] or "", match["verb"], match["rest"]
    stops = any(word in how for word in ("stop", "quit", "no more", "arrete"))
    if _ONE_OFF.search(rest) or (verb.endswith("ing") and verb != "bring" and not stops):
        return None
    if rest.endswith("?") and not re.search(r"\byou\b|-tu|-vous", match.string[: match.start("verb")]):
        return None
    negated = bool(how) and how not in ("always ", "only ", "toujours ")
    said = " ".join(_NOISE.sub(" ", plain(sentence[match.start("rest") :])).split())
    if verb.startswith(("tuto", "vouvo")):
        return Claim("", "form of address", "tu" if verb[0] == "t" else "vous", True, negated)
    if verb.startswith(("call", "appel")) and (name := re.fullmatch(r"(?:me )?(\S+(?: \S+)?)", said)):
        if said.startswith("me ") or re.search(r"-moi|m'", match["words"]):
            start = plain(sentence).find(name[1], match.start("rest"))
            called = sentence[start : start + len(name[1])]
            return None if re.match("an? |un |une |crazy|old|demain", name[1]) else Claim("", "nickname", called, True, negated)
    lasting = (
        match["standing"]
        or stops
        or re.search("always|ever|toujours|jamais|plus|no longer", how)
        or _LASTING_REST.search(rest)
        or ((negated or match["again"]) and _OVER.search(rest))
        or "nouveau" in (match["again"] or "")
    )
    if not lasting or not (concrete_words(said, language) or verb.startswith(("apolog", "excus"))):
        return None
    scoped = match.start("verb") > match.start("words") and re.match(r"(?:for|in|on|when|whenever|if|pour|dans|quand|en) (?!(?:the )?future|all)|every|each", match["words"])
    scope = match["words"].partition(",")[0] + " " if scoped else ""
    if not scope and _SPEAKING.match(verb) and (spoken := _LANGUAGES.get(re.sub("^(?:me |with me )?(?:in|en) ", "", said))):
        return Claim("", "reply language", spoken, True, negated)
    if not scope and (length := _LENGTH.fullmatch(said)):
        return Claim("", "reply length", "short" if length["short"] else "long", True, negated)
    return Claim("", "rule", scope + (said if _LIGHT_VERB.match(verb) else f"{verb} {said}"), False, negated)
