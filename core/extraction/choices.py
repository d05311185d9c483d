"""The choices that a request makes: not what is asked for, but how. English and French."""

import re
from dataclasses import dataclass, field

from langgraph_souvenir.core.languages import word_set
from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import fold

_MAKING = word_set("making_verbs")  # after one of these, "in X" is a medium rather than a place
VERBS = _MAKING | word_set("request_verbs")
FILLER = word_set("request_filler")
_OPTIONS = word_set("manners")  # these name a manner wherever they stand
_SLOTS = word_set("choice_nouns")  # their modifier is the choice: "window seat", "oat milk"
_MEDIA = word_set("media")
_COMPANY = word_set("company")  # "with" after these names a companion or a subject, and "as" a role
_ARTICLES, _NEGATIONS, _NOT = word_set("indefinite"), word_set("refusals"), word_set("nots")
_ENDS = ENGLISH | FRENCH | FILLER | _NEGATIONS | word_set("times")
_LEADS = _NEGATIONS | word_set("choice_leads")
_NO_CHOICE = word_set("no_choice")
_KNOWN = _OPTIONS | _SLOTS | _MEDIA
_CUES = _LEADS | _KNOWN
_SHORT_FORMS = {"TS": "TypeScript", "JS": "JavaScript"}
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\w))+")
_TELLING = re.compile(
    r"\W*(?:(?:yeah|yes|wow|oh|well|so|and|but|also|yesterday|last \w+),? )?"
    r"(?:i|we|you|he|she|it|they|my|our|your|that|this|there|the|je|j|nous|il|elle|on|mon|ma|mes|c)\b"
)
_ORDER = re.compile(r"\W*(?:[a-z]+(?<!ing)(?<!ed)(?<!s) (?:me|the|an?|this|these|my)|don.t \w+|never \w+)\b")
_ASKING = re.compile(
    r"\b(?:(?:can|could|would|will) you|please|pls|how (?:do|can|would|should) i|(?:can|could) i (?:get|have)"
    r"|(?:i|we)(?: need| want|'d like| would like)(?! to\b)|looking for"
    r"|(?:peux|pourrais)-tu|(?:pouvez|pourriez)-vous"
    r"|tu peux|je (?:veux|voudrais|cherche)|j'(?:aimerais|ai besoin)|il me faut|stp|svp|s'il (?:te|vous) pla)"
)
_TOKEN = re.compile(r"\w+(?:(?:-(?!moi|nous|le\b|la\b)|\.(?=js))\w+)*[+#]*|[,.;:!?()\n]")
_QUOTED = re.compile(r'```.*?(?:```|$)|"[^"]*"|“[^”]*”|«[^»]*»|\[[^][\n]*\]', re.DOTALL)
_FREE = re.compile(r"(\w+)[- ]free\b(?<!feel free)", re.IGNORECASE)
_LIGHT = re.compile(r"(?:low|high)-\w+|\w+-friendly")


@dataclass(frozen=True, slots=True)
class Choice:
    words: tuple[str, ...]  # as they were written
    refused: bool = False  # "without nuts"
    article: str = field(default="", compare=False)


def find_choices(text: str) -> list[Choice]:
    """List a request's choices in order. A sentence that only tells something makes none."""
    text = _QUOTED.sub(".", text[:20_000]).replace("’", "'")
    if len(text) > 400:  # a request stands before or after what is pasted
        text = f"{text[:250]}.{text[-150:]}"
    found: list[Choice] = []
    making = False
    for sentence in _SENTENCE.findall(text):
        plain = fold(sentence)
        if _TELLING.match(plain) and not _ASKING.search(plain):
            continue
        written = _TOKEN.findall(_FREE.sub(r"without \1,", sentence) if "free" in plain else sentence)
        written = [_SHORT_FORMS.get(token, token) for token in written]
        tokens = [fold(token) for token in written]
        making = making or not _MAKING.isdisjoint(tokens)
        asks = not VERBS.isdisjoint(tokens[:3]) or bool(_ORDER.match(plain) or _ASKING.search(plain))
        found += _in_sentence(tokens, written, asks, making)
    return list(dict.fromkeys(found))


def _in_sentence(tokens: list[str], written: list[str], asks: bool, making: bool) -> list[Choice]:
    """Known manners count in any question or fragment; other words only where the sentence `asks`."""
    found, end = [], 0
    asks_or_short = asks or len(tokens) <= 5
    for index, token in enumerate(tokens):
        if index < end or not (token in _CUES or "-" in token):
            continue
        before = tokens[max(0, index - 3) : index]
        start = index
        if token in _LEADS:
            start += 1
            while start < len(tokens) and tokens[start] in _ARTICLES:
                start += 1
            phrase = tokens[start : _phrase_end(tokens, start)]
            if not phrase or "help" in before[-2:]:
                continue
            known = _KNOWN if asks_or_short else _OPTIONS | _MEDIA
            if known.isdisjoint(phrase) and not (asks and _is_manner(token, before, written[start], making)):
                continue
            end = start + len(phrase)
        elif (
            asks_or_short
            and token in _SLOTS
            and before
            and _is_content(before[-1])
            and before[-1] not in VERBS
        ):
            start, end = index - 1, index + 1
        elif token in _OPTIONS or _LIGHT.fullmatch(token) or (token in _MEDIA and _stands_out(tokens, index)):
            if before[-1:] in (["the"], ["my"], ["your"]):
                continue
            end = index + 1
            while end < len(tokens) and tokens[end] in _KNOWN:
                end += 1
        else:
            continue
        refused = token in _NEGATIONS or not _NOT.isdisjoint(before[-2:])
        article = tokens[start - 1] if start and tokens[start - 1] in ("a", "an", "un", "une") else ""
        countable = tokens[start] not in _OPTIONS or tokens[end - 1] in _SLOTS
        found.append(Choice(tuple(written[start:end]), refused, article if countable else ""))
    return found


def _phrase_end(tokens: list[str], start: int) -> int:
    end = start
    while end < min(len(tokens), start + 3) and _is_content(tokens[end]):
        end += 1
    return end


def _is_content(token: str) -> bool:
    return token[0].isalnum() and (token not in _ENDS or token == "ton")


def _stands_out(tokens: list[str], index: int) -> bool:
    """Tell whether a format is an aside (", TypeScript please") or what is wanted ("give me a table")."""
    before = tokens[index - 1] if index else ","
    after = tokens[index + 1] if index + 1 < len(tokens) else ","
    if tokens[index] in ("table", "tableau", "bullet", "checklist"):
        return before in ("a", "un", "me", ",") and after not in ("for", "at", "pour")
    aside = before in (",", "(", ":") and after in (",", ")", "please", "only") and len(tokens) > 1
    return tokens[index] not in VERBS and (aside or after in _OPTIONS)


def _is_manner(lead: str, before: list[str], word: str, making: bool) -> bool:
    """Tell whether an unknown word after `lead` is a tool or an ingredient, not a place or a person."""
    if word[0].isdigit() or (word.endswith("ing") and word.islower()) or word.lower() in _NO_CHOICE:
        return False
    if lead in ("in", "into", "en"):
        return making
    if lead in ("with", "avec", "as"):
        return bool(before) and _COMPANY.isdisjoint(before) and (making or word.islower())
    return lead != "by" and (lead != "use" or "to" not in before)
