"""Set phrases that give away a plain word as a password, although it does not follow "the password is"."""

import re

from langgraph_souvenir.core.redaction.detectors import shapes
from langgraph_souvenir.core.redaction.detectors.sentence import Span
from langgraph_souvenir.core.redaction.detectors.view import TextView
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS, is_ordinary_word

_WORD = "([a-zà-ÿ]{4,30})"  # In lower case only: with a capital, it is more often a name.
_END = r"(?=[.,;!]?(?:\n|$)|[.,;!] | (?:and|but|now|today|yesterday|last|btw|lol)\b)"
_DETERMINER = re.compile("the |my |our ")
_FIELD = " (?:field|box|prompt)"


class _Phrasing:
    """What stands before and after the word "password". Its groups are the passwords."""

    def __init__(self, before: str, after: str) -> None:
        self.before, self.after = re.compile(f"(?:{before})$"), re.compile(after)


_OWN = r"\b(?i:my|our) (?:[\w-]+ )?"
_THE = r" (?:the|my|our) (?:[\w-]+ )?"
_PHRASINGS = [
    _Phrasing(_OWN, rf", {_WORD}, (?!(?:and|or|then)\b|\w+(?:,| and | or ))"),
    _Phrasing(_OWN, rf" \({_WORD}\)(?! ?[:=]| is\b)"),
    _Phrasing(rf"\b(?i:chang|reset|updat)\w*{_THE}", rf" from (?:{_WORD}|\S+) to {_WORD}{_END}"),
    _Phrasing("", rf" (?:is|was) (?:[\w']+ ){{1,3}}(?:name|usual one|default), {_WORD}{_END}"),
    _Phrasing(
        "", rf" (?:is|was) \S+ (?:(?:and|but) )?(?:the (?:new|old) one (?:is|was)|now it's) {_WORD}{_END}"
    ),
    _Phrasing("", rf" (?:is|was|has been) (?:(?:re)?set|changed) to {_WORD} by "),
    _Phrasing(r"\b(?i:g[ai]ve|given) (?:\w+ ){0,2}the ", rf" {_WORD}(?:{_END}| (?:when|by|if)\b)"),
    _Phrasing(r"\b(?i:what)(?:'s| is| was) (?:[\w'-]+ ){1,3}", rf"\?\s{{1,4}}\w{{1,20}}: {_WORD}\.?(?=\n|$)"),
    _Phrasing(rf"(?:^|[.,!?] |\n|\b(?:and|but|think) ){_WORD} (?:is|was){_THE}", _END),
    _Phrasing(rf"\b(?:typed|entered) {_WORD} (?:in|into|at){_THE}", _FIELD),
    _Phrasing(rf"\b(?:typed|entered|put) {_WORD} in as{_THE}", r"(?! is\b)"),
]


def passwords(view: TextView, cue: re.Match[str]) -> list[Span]:
    if not _DETERMINER.search(view.lower, max(0, cue.start() - 40), cue.start()):
        return []  # As in logs and tables, which may hold the word on every line.
    spans = []
    for phrasing in _PHRASINGS:
        after = phrasing.after.match(view.text, cue.end(), cue.end() + 100)
        before = after and phrasing.before.search(view.text, max(0, cue.start() - 70), cue.start())
        for match in (before, after) if before and after else ():
            spans += [match.span(n) for n, word in enumerate(match.groups(), 1) if word and _is_odd(word)]
    return spans


def _is_odd(word: str) -> bool:
    return not (is_ordinary_word(word) or shapes.is_stand_in(word) or word in WORDS["remarks"])
