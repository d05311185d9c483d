"""Standing instructions to the assistant. They reach every later turn, so doubt means no."""

import re
from typing import NamedTuple

from langgraph_souvenir.core.extraction.rules.grammar import Language, plain
from langgraph_souvenir.core.extraction.rules.instruction_words import (
    ALWAYS,
    DO_NOT,
    LANGUAGES,
    NEVER,
    ONE_OFF,
    POLITE,
    STANDING,
    STOP,
    VERB,
    WHENEVER,
)
from langgraph_souvenir.core.extraction.rules.own_words import without_quotes
from langgraph_souvenir.core.extraction.rules.reading import concrete_words
from langgraph_souvenir.core.records import Claim

# A quick test that most sentences fail.
_CUE = re.compile(
    r"\b(?:always|n?ever|stop|quit|(?:any)?more|longer|again|call|when\w*|(?:any)?time|toujours|jamais|plus"
    rf"|arrete\w*|nouveau|quand|fois|tuto\w+|vouvo\w+|appel\w+|{STANDING})\b"
)
_INSTRUCTION = re.compile(
    rf"(?:{POLITE}[,:]? ){{0,4}}(?P<words>(?:(?P<standing>{STANDING})[,:]? "
    rf"|(?P<whenever>{WHENEVER}[^,]{{3,120}}), "
    rf"|(?P<scope>(?:for|in|on|when|if|pour|dans|en|si) [^,]{{2,60}}), )?(?:{POLITE},? ){{0,3}}"
    r"(?P<allowed>you (?:can|may) (?:now )?|feel free to |tu peux (?P<anew>(?:de|a) nouveau )?)?"
    rf"(?:(?P<always>{ALWAYS}) |(?P<never>{NEVER}) |(?P<stop>{STOP} |arretez? d')|(?P<not>{DO_NOT} |n'))?"
    rf"(?P<me>me |m')?(?:t'|te )?(?P<verb>{VERB})(?P<moi>-moi|-nous)?(?![\w'-])(?P<rest>.*))"
)
_ONE_OFF = re.compile(rf"(?:^|\b){ONE_OFF}")
_LASTING = re.compile(
    rf"\b{STANDING}\b(?<!ing forward)|\w \w+ing forward\W*$|^ (?:toujours|jamais)\b"
    r"|\b(?:every time|whenever|(?:always|ever)\W*$)"
)
_OVER = re.compile(r"\b(?:any ?more|any longer)\W*$|^ plus\b|^(?! the ).* again\W*$")
_BAN = re.compile(
    rf"(?P<first>{STANDING},? )?(?:no(?: more)?|p(?:lu|a)s d[e'])\s?(?P<banned>[\w -]{{3,40}}?)(?(first)"
    rf"|,? (?:{STANDING}|ever(?: again)?))(?:,? please)?\W*"
)
_WANTED = re.compile(
    rf"(?:{STANDING},? |(?=.* {STANDING}\W*$))(?:i want|i'd like|je veux) "
    r"(?!to |you |qu|\w+(?:er|ir|re)\b)(?P<wanted>.+)"
)
_ADDRESSED = re.compile(r"\byou\b|-tu|-vous")
_NOISE = re.compile(
    rf"\b(?:{STANDING}|always|toujours|jamais|plus|pas|please|pls|stp|svp|any ?more|again|ever|only|to me"
    r"|thanks|merci|(?:instead of|rather than|au lieu d)\b.*|instead)\b|[.,!?](?!\w)"
)
_CALLED = re.compile(
    r"(?: me)? (?!an? |une? |crazy|old|demain|plus tard|when|if|at |on |tomorrow)(\S+?(?: \S+?)?)"
)
_SPEAKING = re.compile("answer|repl|respond|speak|talk|writ|repond|parl|ecri|us")
_LIGHT_VERB = re.compile("us(?:e|ing)$|includ|add|put|utilis|met|ajout|inclu|emplo")
_LENGTH = re.compile(
    r"(?:(?:your |the |tes |des |de facon )?(?:answers?|replies|responses?|reponses?) )?(?:me |more |very "
    r"|in )*"
    r"(?:(?P<short>short|brief|concis|terse|bref|courte|brieve)|long|detail|verbose)\w*"
    r"(?: (?:answers|replies|responses))?"
)
_CLAUSE_START = re.compile(
    r"(?:[,;]| -) (?:so |and |donc |alors |et )?| (?:so|donc|alors|and(?= (?:always|never))) "
)


class Instruction(NamedTuple):
    before: str  # the sentence up to the instruction, which may state a fact
    words: str
    claim: Claim


def standing_instruction(sentence: str, language: Language) -> Instruction | None:
    bare = plain(without_quotes(sentence))
    if not _CUE.search(bare):
        return None
    if (ban := _BAN.fullmatch(bare)) and concrete_words(ban["banned"], language):  # "No emojis from now on"
        return Instruction("", sentence, Claim("", "rule", ban["banned"], negated=True))
    if (wanted := _WANTED.match(bare)) and concrete_words(wanted["wanted"], language):
        return Instruction("", sentence, Claim("", "rule", _NOISE.sub("", wanted["wanted"]).strip()))
    for start in [0, *(match.end() for match in _CLAUSE_START.finditer(bare))][:6]:
        if language.unreal.match(bare[:start].rstrip(", ")):
            break
        match = _INSTRUCTION.match(bare, start)
        if match and _is_order(match) and (claim := _claim(match, sentence, language)):
            return Instruction(sentence[:start].rstrip(",;- "), sentence[match.start("words") :], claim)
    return None


def _is_order(match: re.Match[str]) -> bool:
    if _ONE_OFF.search(match["rest"]) or (match["gerund"] and not match["stop"]):
        return False
    return not match["rest"].endswith("?") or bool(_ADDRESSED.search(match.string, 0, match.start("verb")))


def _lasts(match: re.Match[str]) -> bool:
    if any(match[sign] for sign in ("standing", "whenever", "never", "stop", "anew")):
        return True
    if match["always"] in ("always", "toujours") or _LASTING.search(match["rest"]):
        return True
    return bool((match["not"] or match["allowed"]) and _OVER.search(match["rest"]))


def _claim(match: re.Match[str], sentence: str, language: Language) -> Claim | None:
    verb, negated = match["verb"], bool(match["never"] or match["stop"] or match["not"])
    rest = sentence[match.start("rest") :]
    said = " ".join(_NOISE.sub(" ", plain(rest)).split())
    # How to address someone holds until they say otherwise, with no need of an "always".
    if verb.startswith(("tuto", "vouvo")):
        return Claim("", "form of address", "tu" if verb[0] == "t" else "vous", True, negated)
    if verb.startswith(("call", "appel")) and (match["me"] or match["moi"] or said.startswith("me ")):
        called = _CALLED.fullmatch(f" {said}")
        return called and Claim("", "nickname", called[1].title(), True, negated)
    if not _lasts(match) or not (concrete_words(said, language) or verb.startswith(("apolog", "excus"))):
        return None
    if scope := match["whenever"] or match["scope"]:
        return Claim("", f"rule {scope}", _deed(verb, said), False, negated)
    spoken = LANGUAGES.get(re.sub("^(?:me |with me )?(?:in|en) ", "", said))
    if spoken and _SPEAKING.match(verb):
        return Claim("", "reply language", spoken, True, negated)
    if length := _LENGTH.fullmatch(said):
        return Claim("", "reply length", "short" if length["short"] else "long", True, negated)
    if units := re.fullmatch(r"(?:the |in )?(metric|imperial)(?: units| system)?", said):
        return Claim("", "units", units[1], True, negated)
    return Claim("", "rule", _deed(verb, said), False, negated)


def _deed(verb: str, said: str) -> str:
    """What is asked for. The verb adds nothing in "use emojis" or "add emojis"."""
    return said if _LIGHT_VERB.match(verb) else f"{verb} {said}".strip()
