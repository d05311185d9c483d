"""Finds a password or a PIN that is given as the answer to the message before it.

A question that only mentions a password makes a value such as `sunflower77` suspect. A plain word goes only
if the question asks for the password itself, and the word is all that the answer says.
"""

import re
from dataclasses import dataclass

from langgraph_souvenir.core.redaction.detectors import cues, foreign, sentence, shapes
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.screen import any_of
from langgraph_souvenir.core.redaction.detectors.sentence import ProseWord
from langgraph_souvenir.core.redaction.detectors.view import MASK, normalise
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS, is_ordinary_word
from langgraph_souvenir.core.text.terms import fold

QUESTION_TAIL = 600  # A long reply asks its question at the end.
_ANSWER_HEAD = 240
_SENTENCE = re.compile(r"(?:[^.!?。？\n]|\.(?=\w))+[.!?。？]*")
_WORD = re.compile(r"[^\W\d_]+")
_FOREIGN_CUE = re.compile(any_of(foreign.TRIGGERS))
_TYPES = {"pin": "PIN", "cvv": "PIN", "key": "SECRET"}
_LEAD_INS = WORDS["grammar"] | WORDS["fillers"] | WORDS["copulas"] | WORDS["typed"] | WORDS["lead_ins"]


@dataclass(frozen=True, slots=True)
class SecretRequest:
    """A message's request for a secret."""

    kind: str  # a group of `cues.CUE`, such as "password" or "pin"
    is_direct: bool  # it asks for the value itself, and does not merely mention it


def requests_in(text: str) -> list[SecretRequest]:
    """Return what secrets the end of a message asks for."""
    tail = normalise(text[-QUESTION_TAIL:]).lower().replace("*", "").rstrip()
    requests = []
    for part in _SENTENCE.finditer(tail):
        line = part[0].strip()
        is_last = part.end() == len(tail)
        is_prompt = line.endswith(("?", "？")) or (is_last and not line.endswith((".", "!")))
        for cue in cues.CUE.finditer(line):
            before, after = _words(line[: cue.start()]), _words(line[cue.end() :])
            if after and after[0] in WORDS["compounds"] and line[cue.end()] == " ":
                continue  # "Which password manager?"
            if before and before[-1] in ("i", "we", "you", "to"):
                continue  # "Should I pin it?"
            is_asked = not WORDS["asking"].isdisjoint(before)
            # "To reset your password, what is your user name?" asks for something else.
            moves_on = not is_asked and not WORDS["asking"].isdisjoint(after) and "it" not in after
            is_listed = len(before) < 4 and len(line) < 40 and not part[0].endswith(".")
            if (is_asked or is_prompt or is_listed) and not moves_on:
                kind = str(cue.lastgroup)
                if kind != "login" or cue[0].startswith(("cred", "identifiants")):
                    requests.append(SecretRequest(kind, _is_direct(before, is_prompt and not after)))
        if (is_prompt or is_last) and _FOREIGN_CUE.search(line):
            requests.append(SecretRequest("password", is_direct=False))
    return list(dict.fromkeys(requests))


def find_answers(text: str, requests: list[SecretRequest]) -> list[Finding]:
    """Return the secrets at the start of a text that answers these requests."""
    words = sentence.split(normalise(text[: _ANSWER_HEAD + 100]), 0, _ANSWER_HEAD)
    said = [n for n, word in enumerate(words) if _says_something(word)]
    findings = []
    for request in requests:
        type = _TYPES.get(request.kind, "PASSWORD")
        spans = [words[n].span for n in said if _looks_like(request, words, n, is_all=len(said) == 1)]
        if not spans and request.is_direct and said and not text.rstrip().endswith("?"):
            spans = _plain_answer(request.kind, words, said)
        findings += [Finding(type, *span) for span in spans]
    return findings


def _words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def _is_direct(before: list[str], is_bare_prompt: bool) -> bool:
    """Tell whether the secret is what is asked for: "enter your password", "and the password?"."""
    if "never" in before:
        return False
    for word in reversed(before):
        if word in WORDS["asking"]:
            return True
        if word in WORDS["asks_about"]:
            return False
    return is_bare_prompt and len(before) < 4


def _says_something(word: ProseWord) -> bool:
    is_lead_in = word.folded in _LEAD_INS and word.folded not in WORDS["numbers"] - {"oh", "un"}
    return not is_lead_in and any(map(str.isalnum, word.text))


def _looks_like(request: SecretRequest, words: list[ProseWord], index: int, *, is_all: bool) -> bool:
    word = words[index]
    earlier = (other.folded for other in reversed(words[:index]) if other.folded not in WORDS["copulas"])
    previous = next(earlier, "")
    is_another = previous in WORDS["names_another"] - {"to"} or previous in WORDS["other_numbers"]
    if MASK in word.text or is_another or (request.kind == "key" and len(word.text) < 12):
        return False
    strength = sentence.strength(words, index, request.kind, equated=is_all)
    if strength and request.kind in ("pin", "cvv"):
        return request.is_direct or is_all
    if strength == 1:
        is_offered = is_all or (request.is_direct and bool(word.closing or index == len(words) - 1))
        return is_offered and (request.is_direct or not word.text.isalpha())
    return strength == 2


def _plain_answer(kind: str, words: list[ProseWord], said: list[int]) -> list[sentence.Span]:
    """Return the span of an answer that holds nothing but a word, a passphrase or spelt-out digits."""
    first, previous = words[said[0]], words[said[0] - 1].folded if said[0] else ""
    if kind in ("key", "login") or previous in ("i", "my", "je", "mon"):
        return []
    if len(said) == 1 and not first.quoted and kind not in ("pin", "cvv"):
        is_remark = is_ordinary_word(first.text) or first.folded in WORDS["remarks"]
        is_pointer = previous in WORDS["names_another"] - {"to"}  # "It is in Keeper."
        is_value = len(first.text) > 3 and not (is_remark or is_pointer or shapes.is_stand_in(first.text))
        return [first.span] if is_value else []
    span = sentence.plain_value(words, said[0], kind)
    is_all = span and span[1] >= words[said[-1]].span[1]
    return [span] if span and is_all and (first.quoted or len(said) > 2) else []
