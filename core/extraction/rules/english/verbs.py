"""The English verb phrase: its tense and negation, and the bare predicate that is left."""

import re

from langgraph_souvenir.core.extraction.rules.english.words import ACTIVITY, ADVERB, HABITUAL, PAST
from langgraph_souvenir.core.extraction.rules.grammar import Clause, Tense, plain, word_set

_SHORT = {"'m": "am", "m": "am", "'re": "are", "'ve": "have", "ve": "have", "'ll": "will", "'d": "would"}
_SHORT |= {"'s": "is", "gonna": "going to", "wanna": "want to", "ca": "can", "wo": "will"}
_AUXILIARIES = word_set("am is are was were do does did have has had been will would can going to used")
_HEDGES = word_set("probably possibly hopefully supposedly apparently allegedly nearly almost ideally")
_NEGATIVE = re.compile(r"(do|does|did|is|are|was|were|have|has|had|would|could|should|ca|wo)n'?t|(can)not")
_WORD = re.compile(r" ?(no longer|[a-z']+)(?![\w-])")
_ADVERB, _HABITUAL, _PAST, _ACTIVITY = map(re.compile, (ADVERB, HABITUAL, PAST, ACTIVITY))
_RECENT = re.compile(r"\b(?:just|recently|finally|yesterday|ago|last|that)\b")  # "I read" may be either tense
_AUXILIARY = re.compile(
    r"(?P<prefer>would (?=rather|prefer)(?:rather )?)"
    r"|(?P<future>will |(?:am|is|are) going to (?=[a-z])(?!(?:the|an?|my|our|this|that|school|college)\b))"
    r"|(?P<ended>(?:did use|used) to )|(?P<been>(?:ha(?:ve|s) |is )?been |ha(?:ve|s) become )"
    r"|(?P<be>(?:am|is|are) )"
    r"|(?P<have>ha(?:ve|s) (?:got |had (?=.* since )))"
    r"|(?P<do>do(?:es)? (?=(?:like|love|enjoy|have|prefer)\b))"
    r"|(?P<past>did (?=[a-z])(?!(?:an?|the|my|some)\b)"
    rf"|ha(?:ve|s|d) (?=(?:{PAST}|come|put|read|run|cut|let|gotta)\b(?! (?:skin|hair|eyes|mobility))))"
)
_STILL = re.compile(r"(liv|work|us|play)ed(?=.* (?:since|for (?:\w+ ){0,2}(?:years?|months?))\b)")
_LEFT_AS = {"be": "be ", "been": "been ", "have": "have "}


def said_of(text: str) -> Clause | None:
    """Reads what follows a subject: "'m not really into jazz" is "be into jazz", negated."""
    bare, position = plain(text), 0
    helpers: list[str] = []
    negated = habitual = False
    while match := _WORD.match(bare, position):
        word = match[1]
        if short := _NEGATIVE.fullmatch(word):
            word, negated = short[1] or short[2], True
        if short or word in _SHORT or word in _AUXILIARIES:
            helpers.append(_SHORT.get(word, word))
        elif word == "almost" and bare.startswith((" never", " always"), match.end()):
            pass
        elif word in _HEDGES:
            return None
        elif word in ("not", "never", "no longer"):
            negated, habitual = True, habitual or word == "never"
        elif (
            _ADVERB.fullmatch(word)
            and bare[match.end() :].strip(" .!")
            and not _is_name(text, match.start(1))
        ):
            habitual = habitual or bool(_HABITUAL.fullmatch(word))
        else:
            break
        position = match.end()
    rest = text[position:].strip()
    if negated and helpers[:1] in (["do"], ["does"]):
        helpers = helpers[1:]
    elif negated and helpers in (["would"], ["will"]) and _ACTIVITY.fullmatch(rest.partition(" ")[0]):
        return Clause(f"refuse to {rest}")
    phrase = " ".join([*helpers, rest]).strip()
    if not phrase[:1].isalpha():
        return None
    predicate, tense, ended = _without_auxiliaries(phrase, bool(_RECENT.search(bare)))
    return Clause(predicate, tense=tense, negated=negated or ended, habitual=habitual)


def _is_name(text: str, start: int) -> bool:
    """Emily is no adverb."""
    return start > 0 and text[start].isupper() and text[start + 1].islower()


def _without_auxiliaries(phrase: str, recent: bool) -> tuple[str, Tense, bool]:
    """The predicate, its tense, and whether it is said to be over."""
    verb, _, rest = phrase.partition(" ")
    verb = plain(verb)
    match = _AUXILIARY.match(f"{verb} {rest}")
    if not match:
        reads_as_past = (recent and verb in ("read", "put", "cut")) or phrase.startswith("split up")
        if _PAST.fullmatch(verb.rstrip(".,!")) or reads_as_past:
            return f"{verb} {rest}", "past", False
        return f"{_base(verb)} {rest}".strip(), "present", False
    kind, rest = match.lastgroup or "", phrase[match.end() :]
    if kind == "past" and verb != "had" and (lasting := _STILL.match(rest)):
        return f"been {lasting[1]}ing{rest[lasting.end() :]}", "present", False
    if kind == "prefer" and not rest.startswith("prefer"):
        rest = f"prefer to {rest}"
    tense: Tense = "past" if kind == "past" else "future" if kind == "future" else "present"
    return _LEFT_AS.get(kind, "") + rest, tense, kind == "ended"


def _base(verb: str) -> str:
    if verb == "has":
        return "have"
    if not verb.endswith("s") or verb.endswith(("ss", "us")):
        return verb
    return re.sub(r"(?<=\w\w)ie$", "y", re.sub(r"(?:(?<=ch|sh|ss)|(?<=[ox]))es$|s$", "", verb))
