"""Reading times, however a program wrote them. One without a zone is UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

from langgraph_souvenir.core.limits import instant
from langgraph_souvenir.files.readers.found import Fields, Place

NUMERIC_DAY = re.compile(r"\d\d?[./-]\d\d?[./-]\d{4}")
_KEYS = (
    *("at", "timestamp", "created_at", "create_time", "created", "sent_at"),
    *("date_time", "ts", "time", "date"),
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"\d{9,19}(\.\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = re.compile(r"4\d{4}([.,]\d+)?")  # from 2009 to 2036
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d)?\s*([ap]m)?", re.IGNORECASE)
# dateutil reads "GMT+1" as POSIX does, an hour behind. Programs that write logs mean an hour ahead.
_ZONE_NOISE = re.compile(r"\b(?:GMT|UTC)(?=[+-]\d)|\([^()]*\)$")
_HOURS = {
    "UTC": 0,
    "GMT": 0,
    "Z": 0,
    "CET": 1,
    "CEST": 2,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "PST": -8,
    "PDT": -7,
}
_YEARS = range(1900, 3000)


def time_in(fields: Fields, place: Place) -> datetime | None:
    """Return the time of a message or a conversation, under any of its usual keys."""
    date, time = fields.get("date"), fields.get("time")
    if isinstance(date, str) and isinstance(time, str) and _CLOCK.fullmatch(time.strip()):
        return read_time(f"{date} {time}", place)
    return read_time(fields.get(*_KEYS), place)


def read_time(value: object, place: Place) -> datetime | None:
    """Read text or a count since 1970. Return None for an empty value, and refuse an ambiguous one."""
    if isinstance(value, dict) and len(value) == 1:  # as databases dump it: {"$date": ...}
        [value] = value.values()
    value = value.strip() if isinstance(value, str) else value
    if value is None or value in ("", 0):
        return None
    found = None
    if isinstance(value, str | int | float):
        text = str(value)
        if _SPREADSHEET_DAYS.fullmatch(text):
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
        found = _from_epoch(float(text)) if _NUMBER.fullmatch(text) else _from_text(text, place)
    if found is None or found.year not in _YEARS:
        raise place.error(
            f"{place.quoted(value)} is not a time that can be read. Write it as 2024-03-05T14:30:00Z, "
            "or as seconds or milliseconds since 1970."
        )
    return found


def _from_epoch(number: float) -> datetime:
    while number >= 1e11:  # as seconds this would be past the year 5000
        number /= 1000
    return _EPOCH + timedelta(seconds=number)


def _from_text(text: str, place: Place) -> datetime | None:
    with suppress(ValueError):
        return instant("time", datetime.fromisoformat(text))
    text = _ZONE_NOISE.sub("", text[:100])
    year_first = bool(re.match(r"\d{4}\D", text))
    orders = [False] if year_first else [True, False] if place.day_first is None else [place.day_first]
    readings = {_parsed(text, day_first) for day_first in orders} - {None}
    if len(readings) > 1:
        raise place.error(
            f"{place.quoted(text)} could have its day or its month first. Say which with --day-first or "
            "--month-first (day_first= in Python)."
        )
    return next(iter(readings), None)


def _parsed(text: str, day_first: bool) -> datetime | None:
    """Return None unless the text gives a year, a month and a day: dateutil would fill in the rest."""
    try:
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=_offset)
            for default in (datetime(2004, 1, 1, tzinfo=UTC), datetime(2008, 3, 3, tzinfo=UTC))
        )
        return (
            instant("time", one)
            if instant("time", one).timestamp() == instant("time", other).timestamp()
            else None
        )
    except (ValueError, ArithmeticError, LookupError, TypeError):
        return None


def _offset(name: str | None, seconds: int | None) -> int:
    return seconds if seconds is not None else 3600 * _HOURS[name or "UTC"]
