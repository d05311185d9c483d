"""The forms of the values in a text. A new price, date or rate is written like the one that it replaces."""

import re

from langgraph_souvenir.core.text.dates import MONTHS, WEEKDAYS
from langgraph_souvenir.core.text.terms import fold, words

_NUMBER = re.compile(r"(?:([$£€¥₹])|\b([a-z]))?(\d+(?:[.,:]\d+)*)( ?[%€]|[a-z]{1,3}\b)?")
_DIGIT = re.compile(r"\d")
# Short names, such as "may" and "sat", are also ordinary words.
_CALENDAR = {
    name + plural: form
    for form, names in (("month", MONTHS), ("weekday", WEEKDAYS))
    for name in names
    if len(name) > 3
    for plural in ("", "s")
}
_READ = 400


def value_forms(text: str) -> set[str]:
    """Return forms such as "£9" for £45, "9%" for 2.1%, "99,999" for 62,000, and "month" for April."""
    text = text[:_READ]
    forms = {_CALENDAR[word] for word in words(text) if word in _CALENDAR}
    for currency, letter, digits, unit in _NUMBER.findall(fold(text)):
        is_marked = currency or letter or unit
        forms.add(f"{currency or (letter and 'a')}9{unit.strip()}" if is_marked else _DIGIT.sub("9", digits))
    return forms
