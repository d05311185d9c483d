"""Instructions to the assistant that outlast the task in hand, and how long they last."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from langgraph_souvenir.core.extraction.rules.candidates import Candidate
from langgraph_souvenir.core.extraction.rules.clauses import skip_filler
from langgraph_souvenir.core.extraction.rules.filters import detail_words
from langgraph_souvenir.core.extraction.rules.labels import labelled
from langgraph_souvenir.core.extraction.rules.own_words import without_quotes
from langgraph_souvenir.core.languages import Language
from langgraph_souvenir.core.records import Claim
from langgraph_souvenir.core.text.dates import find_duration, find_periods
from langgraph_souvenir.core.text.terms import fold_in_place

CHOICES = ("reply_length", "units", "indentation", "tone", "package_manager")
_CLAUSE_START = re.compile(r"(?:^|[,;:] | - | (?:so|and|but|donc|alors|et|mais) )")
_TERSE_WORDS = 16
_USUAL_LIMIT = timedelta(days=14)


def find_instruction(
    sentence: str, language: Language, message: str, said_at: datetime, *, opens_thread: bool = False
) -> tuple[int, Candidate] | None:
    """Return a sentence's lasting instruction, and where in the sentence it starts.

    `message` is all of the user's own words. One that `opens_thread` has no task in hand to be about.
    """
    folded, context = (fold_in_place(without_quotes(text)) for text in (sentence, message))
    if language["only_once"].search(context) or language["idiom"].search(folded):
        return None
    for joint in list(_CLAUSE_START.finditer(folded))[:8]:
        start = skip_filler(folded, joint.end(), language)
        if language["states"].match(folded, start):
            continue
        order = language["order"].match(folded, start)
        is_question = folded.endswith("?") or language["question"].match(folded, start)
        if is_question and len(folded[start:].split()) > _TERSE_WORDS:
            continue
        if folded.endswith("?") and not (order and language["polite"].search(order[0])):
            continue
        reason = _why_it_lasts(order, context, language, opens_thread) if order else ""
        if not reason and not is_question and _is_general_order(folded, joint, context, language):
            reason = "general_order"
        if reason:
            # A limit in another sentence is the rule's only if the rule does not say that it is for good.
            until = _expiry(
                sentence if reason in ("standing_instruction", "release") else message, language, said_at
            )
            if until or reason != "limited_instruction":
                rule = labelled(
                    sentence[0 if until else start :], "rule", _claim(sentence[start:], language), reason
                )
                return start, replace(rule, expires_at=until)
    return None


def _is_general_order(folded: str, joint: re.Match[str], context: str, language: Language) -> bool:
    """Tell whether a short message orders something for every case, with whatever verb or none."""
    if len(context.split()) > _TERSE_WORDS or language["once"].search(context):
        return False
    start = skip_filler(folded, joint.end(), language)
    # After "I work late and", the subject is still the user.
    is_continued = joint.start() > 0 and joint[0].strip() not in ("so", "donc")
    if is_continued or language["acts"].match(folded, start):
        return False
    return bool(language["open_order"].match(folded[start:]))


def _why_it_lasts(order: re.Match[str], context: str, language: Language, opens_thread: bool) -> str:
    """Name the rule by which an order outlasts its task, or return "" if none does."""
    said = order.string[order.start() :]
    if language["nickname"].search(said):
        return "nickname"
    is_style = language["style"].search(said)
    if language["once"].search(said) or not (
        is_style or len(said.split()) > 2 or detail_words(said[len(order[0]) :])
    ):
        return ""
    is_lack = order["bare"] and language["lacks"].match(order["bare"]) and not is_style
    if is_lack and not (language["about_replies"].search(said) or language["limit"].search(context)):
        return ""  # "no offers in a month" tells of the user's life
    if language["standing"].search(said) or language["condition_lead"].search(said) or order["stop"]:
        return "release" if language["releases"].search(order[0]) else "standing_instruction"
    is_terse = len(context.split()) <= _TERSE_WORDS
    verb = order.start("verb") if order["verb"] else order.start()
    if language["acts"].match(order.string, verb) or not (is_terse or language["all_replies"].search(said)):
        return ""
    is_manner = (
        order["bare"] or language["forbids"].search(order[0]) or language["manner"].match(order.string, verb)
    )
    if language["limit"].search(context):
        return (
            "limited_instruction" if is_style or is_manner or language["lasts_days"].search(context) else ""
        )
    is_generic = language["general"].search(said)
    if language["once"].search(context) or (language["definite"].search(said) and not is_generic):
        return ""
    if is_style:
        return "terse_wish"
    is_general = (is_manner or is_generic) and not language["pointer"].search(order[0])
    return "opening_wish" if opens_thread and is_general and (is_manner or not order.start()) else ""


def _expiry(text: str, language: Language, said_at: datetime) -> datetime | None:
    """Return the end of the period after a word such as "until". "Until the tests pass" names none."""
    folded = fold_in_place(text)
    if not (limit := language["limit"].search(folded)):
        return None
    periods = find_periods(text, relative_to=said_at, ahead=True)
    if ends := [period.end for period in periods if period.span[1] > limit.start() and period.end > said_at]:
        return max(ends)
    is_vague = language["vague_limit"].match(folded, limit.start())
    length = find_duration(text[limit.start() :]) or (is_vague and (find_duration(text) or _USUAL_LIMIT))
    return said_at + length if length else None


def _claim(text: str, language: Language) -> Claim:
    """Return what is asked for, in a form that tells a repeat from a reversal."""
    folded = fold_in_place(text)
    negated = bool(
        language["forbids"].search(" ".join(language["standing_lead"].sub("", folded).split()[:6]))
    )
    if not language["condition_lead"].search(folded):
        if match := language["nickname"].search(folded):
            return Claim("", "nickname", text[slice(*match.span("v"))].strip("."), True, negated)
        if match := language["reply_language"].search(folded):
            return Claim("", "reply language", language.synonyms.get(match["v"], match["v"]), True, negated)
        if match := language["form_of_address"].search(folded):
            return Claim("", "form of address", match[0][:4], True, negated)
    unframed = language["framing"].sub(" ", folded)
    asked = detail_words(unframed)
    for choice in CHOICES:
        if len(asked) == 1 and language[choice].fullmatch(asked[0]):
            return Claim("", choice.replace("_", " "), asked[0], True, negated)
    return Claim("", "rule", " ".join(unframed.split()).strip(" .,!?"), negated=negated)
