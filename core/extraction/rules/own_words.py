"""The sentences of a message in which users speak for themselves: not what they paste, quote or play."""

import re
from collections.abc import Iterable

from langgraph_souvenir.core.languages import LANGUAGES, found_in
from langgraph_souvenir.core.text.sentences import sentence_spans
from langgraph_souvenir.core.text.terms import fold_in_place

_READ = 20_000  # a longer message is a document; its episodes still hold all of it
_LONGEST_SENTENCE = 700

_BLOCK = re.compile(
    r"(```|~~~|\"\"\"|''').*?(?:\1|\Z)|<([a-zA-Z][\w-]{0,40})(?: [^<>\n]{0,200})?>.*?(?:</\2>|\Z)"
    r"|^[ \t]*(?:>|#|//|/\*|\$ |\|)[^\n]*|^(?: {4}|\t)(?![ \t]*+[-*•])[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_QUOTE = re.compile(
    r"\"[^\"]*+(?:\"|\Z)|“[^”]*+(?:”|\Z)|«[^»]*+(?:»|\Z)|`[^`\n]*+`"
    r"|(?<![\w'’])['‘](?=\w)(?:[^'’\n]|(?<=\w)['’](?=\w)){1,400}+['’]"
)
_INCHES = re.compile(r"(?<=\d)\"")
_TIMESTAMP = re.compile(r"\A\s*\[[^\]\n]{0,40}\d:\d\d[^\]\n]{0,20}\]")  # put there by a chat gateway
_LETTER_NAME = re.compile(r"(?<=[a-z] [A-Z]\.) (?=(?:I|My|We|Je|Mon|Ma)\b|J')")  # "vitamin D. I live"
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")
_CODE = re.compile(r"[{}]|\w\(.*\)[;:]$|^\S+ ?= ?(?!\w+ \w+ \w)\S|^\[?\d[\d:/ .-]{7}")
_HIDDEN = "\x01"


def own_sentences(text: str) -> list[str]:
    """Return the user's own sentences, each on one line."""
    text = _LETTER_NAME.sub(" \n", _BLOCK.sub("\n", _TIMESTAMP.sub("", text[:_READ])))
    masked = without_quotes(text)
    folded = fold_in_place(masked)
    found: list[str] = []
    for start, end in sentence_spans(masked[: _first(["letter"], folded)]):
        sentence, bare = text[start:end], folded[start:end]
        opens = any(language["opens_material"].match(bare) for language in LANGUAGES)
        if found_in("takes_back", bare) and not bare.endswith(":") and (found or not opens):
            found.clear()  # what came before was material, or a joke
        elif (handover := 0 if opens else _first(["handover", "make_believe"], bare)) is not None:
            # A comma may part a true statement from the request: "I'm a nurse, fix this: ..."
            found.append(sentence[: max(0, bare.rfind(",", 0, handover + 1))])
            break
        elif len(sentence) <= _LONGEST_SENTENCE and not _CODE.search(bare):
            found.append(sentence)
    return [" ".join(_BULLET.sub("", sentence).split()) for sentence in found if sentence]


def is_make_believe(messages: Iterable[str]) -> bool:
    """Tell whether a user's messages, oldest first, leave a role-play or a ghost-written text under way."""
    playing = False
    for message in messages:
        folded = fold_in_place(without_quotes(message[:_LONGEST_SENTENCE]))
        playing = (playing or found_in("game", folded)) and not found_in("back_to_life", folded)
    return playing


def without_quotes(text: str) -> str:
    """Return the text at the same length, with what stands in quotation marks blanked out."""
    if text.count('"') % 2:
        text = _INCHES.sub("_", text)
    return _QUOTE.sub(_blanked, text)


def _first(patterns: list[str], folded: str) -> int | None:
    matches = (language[name].search(folded) for language in LANGUAGES for name in patterns)
    return min((match.start() for match in matches if match), default=None)


def _blanked(quote: re.Match[str]) -> str:
    after = quote.string[quote.end() : quote.end() + 2]
    ends_sentence = quote[0][-2:-1] in (".", "!", "?") and after[:1] == " " and after[1:].isupper()
    return _HIDDEN * (len(quote[0]) - 1) + ("." if ends_sentence else _HIDDEN)
