"""The days, weeks, months and years that English or French words name."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

from langgraph_souvenir.core.text.terms import fold, fold_in_place, is_french

Grain = Literal["day", "weekend", "week", "month", "season", "year", "stretch"]
_Days = tuple[date, date, Grain]


@dataclass(frozen=True, slots=True)
class Period:
    """A stretch of time, and where the text names it."""

    start: datetime
    end: datetime  # exclusive
    span: tuple[int, int]
    grain: Grain = "day"
    relative: bool = False  # the same words would mean another time on another day


def _numbered(*rows: str, first: int = 1) -> dict[str, int]:
    return {
        name: n for row in rows for n, names in enumerate(row.split(), first) for name in names.split("/")
    }


MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sept/sep "
    "october/oct november/nov december/dec",
    "janvier/janv fevrier/fevr mars avril/avr mai juin juillet/juil aout septembre octobre novembre decembre",
)
WEEKDAYS = _numbered(
    "monday/mon tuesday/tues/tue wednesday/wed thursday/thurs/thu friday/fri saturday/sat sunday/sun",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    first=0,
)
_SEASONS = _numbered("spring/printemps summer/ete autumn/fall/automne winter/hiver")  # northern
_COUNTS = _numbered(
    "a/an/one two/couple three/few/several four five six seven eight nine ten eleven twelve",
    "un/une deux trois/quelques quatre cinq six sept huit neuf dix onze douze treize quatorze quinze",
)
_UNITS = {
    name: grain
    for grain, names in {
        "day": "day days jour jours",
        "weekend": "weekend weekends week-end week-ends",
        "week": "week weeks wks semaine semaines",
        "month": "month months mois",
        "year": "year years an ans annee annees",
    }.items()
    for name in names.split()
}
_NEAR_DAYS = {
    "(?:the )?day before yesterday|avant[- ]hier": -2,
    "(?:the )?day after tomorrow|apres[- ]demain": 2,
    "yesterday(?: morning| afternoon| evening)?|last night|hier(?: matin| soir| apres-midi)?": -1,
    "tomorrow(?: morning| afternoon| evening| night)?|demain(?: matin| soir| apres-midi)?": 1,
    "(?:earlier )?today|tonight|this (?:morning|afternoon|evening)|aujourd'hui|ce (?:matin|soir)"
    "|cet apres-midi": 0,
}
_TOKEN = re.compile(r"[a-z]+|\d{4}")
_DAY_CUES = "yesterday today tomorrow tonight night morning afternoon evening hier demain hui matin soir midi"
_CUES = {*MONTHS, *WEEKDAYS, *_SEASONS, *_UNITS, *_DAY_CUES.split(), "st", "nd", "rd", "th"}
_CUES |= {str(year) for year in range(1900, 2100)}

_MONTH = f"(?P<month>{'|'.join(MONTHS)})"
_SHORT_NAMES = ("may", "june", "july", "mars", "mai", "juin", "aout")  # the others are abbreviations
_FULL_MONTH = f"(?P<month>{'|'.join(m for m in MONTHS if len(m) > 4 or m in _SHORT_NAMES)})"
_WEEKDAY = f"(?P<weekday>{'|'.join(WEEKDAYS)})"
_FULL_WEEKDAY = f"(?P<weekday>{'|'.join(day for day in WEEKDAYS if day.endswith(('day', 'di', 'che')))})"
_SEASON = f"(?P<season>{'|'.join(_SEASONS)})"
_UNIT = f"(?P<unit>{'|'.join(sorted(_UNITS, key=len, reverse=True))})"
_COUNT = rf"(?:a )?(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})(?: of)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ON = rf"(?:{_FULL_WEEKDAY},? )?"
_NAMED = f"(?:{_UNIT}|{_WEEKDAY}|{_SEASON}|{_FULL_MONTH})"
_DURATION = re.compile(rf"\b{_COUNT} (?:prochaine?s |more )?(?:{_UNIT}|hours?|hrs|heures?)\b")
_DAYS_IN = {"day": 1, "weekend": 7, "week": 7, "month": 31, "year": 366}
_RECURRING = re.compile(r"\b(?:every|each|chaque|tous les|my|our|his|her|their|your|the|mon|son|(?<!')a) $")
_NOT_A_YEAR = re.compile(r"(?:[-#$€£/.:=_]|\b(?:port|ticket|issue|number|room|error|code|id|numero|pr) )$")
_YEAR_LEAD = re.compile(r"\b(?:in|since|of|during|until|before|after|en|depuis|avant|apres|annee) $")


def find_periods(text: str, *, relative_to: datetime, ahead: bool = False) -> list[Period]:
    """List the periods that a text names, in order. "In June" is the latest, or with `ahead` the next."""
    plain = fold_in_place(text)
    if _CUES.isdisjoint(_TOKEN.findall(plain)):
        return []
    zone, taken, periods = relative_to.tzinfo or UTC, bytearray(len(plain)), []
    context = _Context(relative_to.date(), ahead, text)
    for pattern, resolve in _FORMS:
        for match in pattern.finditer(plain):
            left, right = match.span()
            if any(taken[left:right]):
                continue
            parts = {name: value for name, value in match.groupdict().items() if value}
            try:
                days = resolve(match, parts, context)
            except (ValueError, OverflowError):  # 31 February, or beyond the calendar
                taken[left:right] = b"\1" * (right - left)
                continue
            if days:
                taken[left:right] = b"\1" * (right - left)
                start, end = (datetime.combine(day, time.min, zone) for day in days[:2])
                periods.append(Period(start, end, (left, right), days[2], "year" not in parts))
    return sorted(periods, key=lambda period: period.span)


def find_duration(text: str) -> timedelta | None:
    """Return the first length of time that the text names: "two weeks", "les dix prochains jours"."""
    if not (match := _DURATION.search(fold(text))):
        return None
    count = _COUNTS.get(match["count"]) or int(match["count"])
    return timedelta(count * _DAYS_IN[_UNITS[match["unit"]]]) if match["unit"] else timedelta(hours=count)


@dataclass(frozen=True, slots=True)
class _Context:
    today: date
    ahead: bool
    text: str


_Parts = dict[str, str]


def _day(day: date) -> _Days:
    return day, day + timedelta(1), "day"


def _months(year: int, month: int, count: int, grain: Grain) -> _Days:
    start, end = (date(year + (m - 1) // 12, (m - 1) % 12 + 1, 1) for m in (month, month + count))
    return start, end, grain


def _shifted(today: date, unit: str, steps: int) -> _Days:
    if unit == "day":
        return _day(today + timedelta(steps))
    if unit == "month":
        return _months(today.year, today.month + steps, 1, "month")
    if unit == "year":
        return _months(today.year + steps, 1, 12, "year")
    monday = today + timedelta(7 * steps - today.weekday())
    if unit == "weekend":
        return monday + timedelta(5), monday + timedelta(7), "weekend"
    return monday, monday + timedelta(7), "week"


def _in_year(parts: _Parts, year: int) -> _Days:
    if "season" in parts:
        return _months(year, 3 * _SEASONS[parts["season"]], 3, "season")
    if "month" not in parts:
        return _months(year, 1, 12, "year")
    month = MONTHS.get(parts["month"]) or int(parts["month"])
    return _day(date(year, month, int(parts["day"]))) if "day" in parts else _months(year, month, 1, "month")


def _named(match: re.Match[str], parts: _Parts, context: _Context) -> _Days | None:
    """Resolve a date, or the nearest time of this name on the side that the words point to."""
    if "year" in parts:
        return _in_year(parts, int(parts["year"]))
    today, side = context.today, parts.get("side", "")
    if "day" not in parts and _RECURRING.search(match.string, max(0, match.start() - 9), match.start()):
        return None
    step = -1 if side.endswith(("last", "past")) or side.startswith(("dern", "pass")) else 0
    step = 1 if side.endswith(("next", "coming")) or side.startswith("proch") else step
    if "unit" in parts:
        unit = _UNITS[parts["unit"]]
        if unit == "weekend" and not step and not context.ahead and today.weekday() < 4:
            step = -1
        return None if unit == "day" else _shifted(today, unit, step)
    if "month" in parts or "season" in parts:
        reach = 4 if parts.get("day") == "29" and MONTHS[parts["month"]] == 2 else 1
        years = [y for y in range(today.year - reach - 1, today.year + reach + 1) if reach == 1 or y % 4 == 0]
        options = [_in_year(parts, year) for year in years]
        if side and not step:  # "this summer"
            return min(options, key=lambda days: max(days[0] - today, today - days[1]))
    else:
        first = today + timedelta(WEEKDAYS[parts["weekday"]] - today.weekday())
        options = [_day(first + timedelta(days)) for days in (-7, 0, 7)]
    if step > 0 or (not step and context.ahead):
        return next(days for days in options if (days[0] if step else days[1]) > today)
    return next(days for days in reversed(options) if (days[1] if step else days[0]) <= today)


def _day_of_month(match: re.Match[str], parts: _Parts, context: _Context) -> _Days:
    today, day = context.today, int(parts["day"])
    step = int(day < today.day) if context.ahead else -int(day > today.day)
    return _day(_shifted(today, "month", step)[0].replace(day=day))


def _slashed(match: re.Match[str], parts: _Parts, context: _Context) -> _Days:
    first, second = int(parts["first"]), int(parts["second"])
    around = context.text[max(0, match.start() - 80) : match.end() + 80]
    day_first = first > 12 or (second <= 12 and (parts["mark"] == "." or is_french(around)))
    return _day(date(int(parts["year"]), *((second, first) if day_first else (first, second))))


def _counted(sign: int) -> Callable[[re.Match[str], _Parts, _Context], _Days | None]:
    def resolve(match: re.Match[str], parts: _Parts, context: _Context) -> _Days | None:
        count = _COUNTS.get(parts.get("count", "a")) or int(parts["count"])
        unit = _UNITS[parts["unit"]]
        if "within" in parts:
            days = count * _DAYS_IN[unit]
            return context.today - timedelta(days), context.today + timedelta(1), "stretch"
        if sign > 0 and not context.ahead and match[0].startswith("in"):
            return None  # "I wrote it in two days"
        start, end, grain = _shifted(context.today, unit, sign * count)
        if parts["count"] in ("few", "several", "quelques"):
            earliest = _shifted(context.today, unit, sign * count - 2)[0]
            return earliest, _shifted(context.today, unit, sign * count + 1)[1], "stretch"
        return start, end, grain

    return resolve


def _near(offset: int) -> Callable[[re.Match[str], _Parts, _Context], _Days]:
    return lambda _match, _parts, context: _day(context.today + timedelta(offset))


def _bare_year(match: re.Match[str], parts: _Parts, context: _Context) -> _Days | None:
    plain, (left, right) = match.string, match.span()
    before, after = plain[max(0, left - 9) : left], plain[right : right + 2]
    if int(parts["year"]) > context.today.year + 30 or _NOT_A_YEAR.search(before):
        return None
    closes = after.strip() in ("", ".", "?", "!", ",", ")")
    near = abs(int(parts["year"]) - context.today.year) <= 10  # "my 2021 taxes", but not "2000 users"
    return _in_year(parts, int(parts["year"])) if closes or near or _YEAR_LEAD.search(before) else None


# The first form to claim a word keeps it, so the fuller forms come first.
_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str], _Parts, _Context], _Days | None]]] = [
    (re.compile(rf"\b(?:{pattern})\b"), resolve)
    for pattern, resolve in [
        (rf"(?<![-/]){_YEAR}[-/](?P<month>\d\d)[-/](?P<day>\d\d)(?:t[\d:]{{5,8}}z?)?", _named),
        (rf"(?<![./])(?P<first>\d\d?)(?P<mark>[/.])(?P<second>\d\d?)[/.]{_YEAR}", _slashed),
        (rf"{_ON}(?:the )?{_DAY} (?:of )?{_MONTH}(?:\.?,? ?{_YEAR})?(?! (?:be|have|not)\b)", _named),
        (rf"{_ON}{_MONTH}\.? (?:the )?{_DAY}(?:(?:, ?| ){_YEAR})?", _named),
        (rf"(?:{_MONTH}\.?|{_SEASON}),? (?:of |de )?{_YEAR}", _named),
        (rf"(?<![-/]){_YEAR}-(?P<month>0[1-9]|1[0-2])(?!-)", _named),
        *((pattern, _near(offset)) for pattern, offset in _NEAR_DAYS.items()),
        (rf"{_COUNT} {_UNIT} (?:ago|back)", _counted(-1)),
        (rf"il y a {_COUNT} {_UNIT}", _counted(-1)),
        (rf"(?P<within>the (?:last|past)) (?:{_COUNT} )?{_UNIT}(?! of\b)", _counted(-1)),
        (rf"(?P<within>[cl]es) (?:{_COUNT} )?dernie(?:rs|res) {_UNIT}", _counted(-1)),
        (rf"(?:in|dans|d'ici) {_COUNT} {_UNIT}", _counted(1)),
        (rf"(?P<side>(?:this )?(?:last|past|next|coming)|this) {_NAMED}(?! (?:of|be|have|not)\b)", _named),
        (rf"(?:l[ea] |l'|en )?{_NAMED} (?P<side>dernier|derniere|passee?|prochaine?)", _named),
        (rf"(?P<side>ce|cet|cette) {_NAMED}(?:-ci)?", _named),
        (
            r"(?:(?<=\bin )|(?<=\ben )|(?<=\bof )|(?<=\bsince )|(?<=\bduring )|(?<=\buntil )|(?<=\bdepuis )"
            r"|(?<=\bearly )|(?<=\blate )|(?<=\bmid[- ])|(?<=\bfin )|(?<=\bdebut )|(?<=\bmois de )"
            r"|(?<=\bby ))" + _FULL_MONTH,
            _named,
        ),
        (r"(?<=\bon )the (?P<day>\d\d?)(?:st|nd|rd|th)(?=[.,!?]| at | in | and |$)", _day_of_month),
        (rf"(?<!\ble ){_FULL_WEEKDAY}", _named),
        (rf"{_YEAR}(?![-/]\w|[.,]\d)", _bare_year),
    ]
]
