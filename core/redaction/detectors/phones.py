"""Finds phone numbers.

Almost any run of digits is a valid number in some country, so validity proves little. A number counts if it
has a country code, if a word before it calls it a phone number, or if it is written as one and nothing calls
it something else.
"""

import re
from collections.abc import Iterator

from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.view import TextView
from langgraph_souvenir.core.redaction.detectors.vocabulary import WORDS
from langgraph_souvenir.core.text.terms import fold

_REGIONS = ("US", "GB", "FR", "DE", "IN", "BR", "IL", "AU")  # Their numbers need no telling word.
_NUMBER = re.compile(
    r"""(?=[+(\d])(?<![\w+#$€£@%])(?<!\w[.-])(?<![^\d\ ]/)
    (?:\+\ ?)?(?:\(\+?\d{1,5}\)|\d{1,15}+)
    (?:(?:[ .–-]|\ -\ )?\(\d{1,5}\)|(?:[ .–-]|(?<=\))|(?<=[^\d.-]0\d\d)/|(?<=[^\d.-]0\d{3})/)\d{1,12}+){0,7}
    (?![%@]|[.:-]\d|(?!x\d|ext)\w|-[A-Za-z])""",
    re.VERBOSE,
)
_DATE_OR_DECIMAL = re.compile(
    r"(?:19|20)\d\d([.-])\d\d?\1\d\d?\b.*|\d\d?([.-])\d\d?\2(?:19|20)\d\d\b.*|(?:19|20)\d\d[–-](?:19|20)\d\d"
    r"|(?!\d{3}\.\d{4}$|\+[1-9]\d?\.\d{9,}$)\+?\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}"
)
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]?)?(?:\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}")
_TRUNK_PREFIX = re.compile(r"\(?0\d")
_WORD = re.compile(r"WhatsApp|[A-ZÀ-Þ]?[a-zß-ÿ]+|[A-Z]+")
_SENTENCE_END = re.compile(r"[.!?] (?<!\bno\. )(?<![eé]l\. )", re.IGNORECASE)
_LINKS = WORDS["grammar"] | WORDS["copulas"] | WORDS["fillers"] | {"s", "d", "l", "new", "nouveau"}
_NUMBER_WORDS = {"number", "numbers", "numero", "nummer", "num", "nr"}


def find(view: TextView) -> Iterator[Finding]:
    for match in _NUMBER.finditer(view.text) if view.has_digits else ():
        if len(match[0]) >= 7:
            lead = view.text[max(0, match.start() - 50) : match.start()]
            label = _label(f"{view.name} {lead}" if match.start() < 50 else lead)
            following = view.lower[match.end() : match.end() + 20].split()
            is_quantity = following and following[0].strip(".,") in WORDS["units"]
            if not is_quantity and (number := _phone_number(match[0], label)):
                yield Finding("PHONE_NUMBER", match.start(), match.start() + len(number))


def _phone_number(written: str, label: str | None) -> str:
    """Return the phone number that these digits start with, or an empty string."""
    digits, is_international = sum(map(str.isdigit, written)), "+" in written
    if digits < 7 or _DATE_OR_DECIMAL.fullmatch(written):
        return ""
    if digits > 15:  # Another number may follow it, after a space.
        return (
            _phone_number(written.rpartition(" ")[0], label) if label == "phone" or is_international else ""
        )
    if label == "phone" or (is_international and digits > 8 and _is_valid(written, loosely=True)):
        return written
    if _NORTH_AMERICAN.fullmatch(written) and (label != "other" or " " not in written or "(" in written):
        return written
    if label == "other" or digits < 10:
        return ""
    if _TRUNK_PREFIX.match(written):
        return written if _is_valid(written, loosely=not written.isdigit()) else ""
    return written if (label is None or "(" in written) and _is_valid(written, loosely=False) else ""


def _label(lead: str) -> str | None:
    """Return what the words before a number call it: "phone", "other", "unknown", or None if nothing."""
    words = [fold(word) for word in _WORD.findall(_SENTENCE_END.split(lead)[-1])]
    named = [word for word in words if word not in _LINKS and word not in _NUMBER_WORDS]
    if not named:
        return None if _NUMBER_WORDS.isdisjoint(words) else "phone"  # "My number is ..."
    if named[-1] in WORDS["other_numbers"]:
        return "other"
    is_handed_over = words[-1] != named[-1] or lead.rstrip().endswith(":")  # "Call the plumber on ..."
    if not WORDS["phone_signs"].isdisjoint(named[-3:] if is_handed_over else named[-1:]):
        return "phone"
    return None if not _NUMBER_WORDS.isdisjoint(words[-2:]) else "unknown"


def _is_valid(written: str, *, loosely: bool) -> bool:
    """Ask libphonenumber. `loosely` checks only the length, as its list of assigned ranges ages."""
    import phonenumbers

    for region in _REGIONS:
        try:
            number = phonenumbers.parse(written, region)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_possible_number(number) if loosely else phonenumbers.is_valid_number(number):
            return True
    return False
