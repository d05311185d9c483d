"""Writing "yesterday" as the date it meant, so that a fact stays true when it is read later."""

import re
from datetime import timedelta

from langgraph_souvenir.core.extraction.rules.grammar import plain
from langgraph_souvenir.core.text.dates import Period

_MONTHS = {
    "en": "January February March April May June July August September October November December",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
}
_SEASONS = {
    "en": ["spring", "summer", "autumn", "winter"],
    "fr": ["printemps", "été", "automne", "hiver"],
}
# The preposition to add when the sentence has none, and the date.
_WORDING = {
    "en": {
        "day": ("on ", "{day}"),
        "weekend": ("on ", "the weekend of {day}"),
        "week": ("in ", "the week of {day}"),
        "month": ("in ", "{month}"),
        "season": ("in ", "{season}"),
        "year": ("in ", "{year}"),
        "stretch": ("", "around {middle}"),
    },
    "fr": {
        "day": ("", "le {day}"),
        "weekend": ("", "le week-end du {day}"),
        "week": ("", "la semaine du {day}"),
        "month": ("en ", "{month}"),
        "season": ("en ", "{season}"),
        "year": ("en ", "{year}"),
        "stretch": ("", "vers {middle}"),
    },
}
_PREPOSITION = re.compile(
    r"\b(?:on|in|since|until|till|by|from|for|of|before|after|during|early|late|mid|is|en|depuis|pour|de|des"
    r"|avant|apres|debut|fin)[ -]$"
)
_ROUGHLY = re.compile(r"\b(?:about|around|almost|nearly|roughly|just) $")
_FRENCH_ARTICLE = re.compile(r"\b(?:le|du|au) $")


def with_absolute_dates(text: str, periods: list[Period], code: str) -> str:
    for period in reversed(periods):
        if not period.relative:
            continue
        start, end = period.span
        before = plain(text[max(0, start - 12) : start])
        if rough := _ROUGHLY.search(before):
            start -= len(rough[0])
            before = before[: rough.start()]
        preposition, wording = _WORDING[code][period.grain]
        if _PREPOSITION.search(before) or text[end : end + 2] in ("'s", "’s"):
            preposition = ""
        if _FRENCH_ARTICLE.search(before):
            wording = wording.removeprefix("le ")
        text = f"{text[:start]}{preposition}{_filled(wording, period, code)}{text[end:]}"
    return text


def _filled(wording: str, period: Period, code: str) -> str:
    first, length = period.start, period.end - period.start
    middle, months = first + length / 2, _MONTHS[code].split()
    month = f"{months[first.month - 1]} {first.year}"
    return wording.format(
        day=f"{'1er' if code == 'fr' and first.day == 1 else first.day} {month}",
        month=month,
        season=f"{_SEASONS[code][first.month // 3 - 1]} {first.year}",
        year=first.year,
        middle=middle.year if length > timedelta(400) else f"{months[middle.month - 1]} {middle.year}",
    )
