"""Distinctive values: phone numbers, email and street addresses, and ids. Nobody repeats one by chance."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH
from langgraph_souvenir.core.text.terms import fold, spellings, words
from langgraph_souvenir.engine.erasure.finder import Lookup

MASK = "[…]"
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++")
_GAP = r"[ .\-/()\u00a0\u202f]{0,2}"
_NUMBER = re.compile(rf"(?<![\w.,$€£+-])\+?\(?\d(?:{_GAP}\d){{6,18}}(?![\w%]|[.,:]\d)")
_NOT_A_PHONE = re.compile(
    r".*\b(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d)\b(?!\.\d).*"  # a date
    r"|(?:19|20)\d\d ?[-/] ?(?:19|20)\d\d|\d+\.\d+|[1-9][\d .]*000"  # years, a decimal, a round sum
)
_ID = re.compile(r"(?<![\w.,$€£-])[A-Za-z0-9]++(?:[-_][A-Za-z0-9]++)*+(?![\w%]|[.,]\d)")
_NOT_AN_ID = re.compile(
    r"(?i)[1-9]\d*00|\d+[a-z]{1,3}|(?:\d{1,4}[-_]){1,2}\d{1,4}(?:t\d\d)?|(?:iso|rfc|cve|ieee)\W?\d.*"
)
_POSTCODE = re.compile(
    r"(?i)\b(?:[a-z]{1,2}\d[a-z\d]? \d(?![ap]m|st|nd|rd|th|[kmgt]b)[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d)\b"
)
_STREET = (
    "street|st|road|rd|avenue|ave|lane|ln|drive|dr|close|court|ct|crescent|way|place|pl|square|sq|terrace"
    "|gardens|grove|row|mews|hill|boulevard|blvd|parkway|highway|circle|trail"
)
_VOIE = "rue|avenue|av|boulevard|bd|chemin|impasse|all[ée]e|place|quai|route|cours|calle|via"
_NAME = r"[^\W_][\w'’-]*"
_ADDRESS = re.compile(
    rf"\b\d{{1,5}}[A-Za-z]?,? (?P<name>{_NAME}(?: {_NAME}){{0,2}}?) (?P<kind>(?i:{_STREET}))\b"
    rf"|\b\d{{1,5}}(?: ?(?:bis|ter))?,? (?i:{_VOIE})\.? (?:(?:de|du|des|la|le) |[dl]['’])*"
    rf"(?P<nom>{_NAME}(?: [A-ZÀ-Þ][\w-]+){{0,2}})"
)
_SURELY_A_STREET = re.compile(
    r"(?i)\b(?:(?:at|is|au|habite) \d|(?:street|road|rd|avenue|ave|rue|boulevard)\b)"
)
_MEASURES = frozenset(
    {"min", "mins", "minute", "minutes", "hour", "hours", "mile", "miles", "km", "gb", "tb"}
)
_NAMED = re.compile(r"(?i)(?:\b(?:is|was|est|était|sont)|['’]s|[:=])\W{0,3}$")
_NATIONAL_DIGITS = 9  # the last digits of a phone number, which no prefix changes


@dataclass(frozen=True, slots=True)
class Value:
    """A distinctive value, and how to find it however it is written."""

    pattern: re.Pattern[str]
    lookup: Lookup
    is_personal: bool  # a way to reach someone, or what its sentence is there to state ("my id is ...")

    def mask(self, text: str) -> str:
        return self.pattern.sub(MASK, text)


def values_in(text: str) -> Iterator[Value]:
    """Yield the distinctive values of a text. Dates, sums, measures and versions are not among them."""
    for found in _EMAIL.finditer(text):
        yield Value(
            _whole(re.escape(found[0]).replace("@", "(?:@|%40)")), _all_words(found[0].split("@")[0]), True
        )
    text = _EMAIL.sub(MASK, text)
    for found in _ADDRESS.finditer(text):
        if address := _address(found):
            yield address
    for found in _POSTCODE.finditer(text):
        yield Value(_whole(found[0].replace(" ", " ?")), _joined_or_not(found[0]), True)
    for found in _NUMBER.finditer(text):
        if not _NOT_A_PHONE.fullmatch(found[0]):
            yield _number(found[0])
    for found in _ID.finditer(_NUMBER.sub(lambda number: " " * len(number[0]), text)):
        if _is_id(found[0]):
            pattern = _whole("[-_ ]?".join(re.split("[-_]", found[0])))
            is_named = _NAMED.search(text, max(0, found.start() - 12), found.start()) is not None
            yield Value(pattern, _joined_or_not(found[0]), is_named)


def _is_id(token: str) -> bool:
    digits = sum(map(str.isdigit, token))
    is_random = len(re.findall(r"\d+", token)) >= 3 and token.isalnum()
    return len(token) >= 5 and (digits >= 4 or is_random) and not _NOT_AN_ID.fullmatch(token)


def _number(written: str) -> Value:
    """Match the same digits in any grouping, and a phone number with or without its country code."""
    digits = re.sub(r"\D", "", written)
    has_prefix = len(digits) > _NATIONAL_DIGITS and (len(digits) <= 12 or written.startswith(("+", "00")))
    core = digits[-_NATIONAL_DIGITS:] if has_prefix else digits
    own_prefix = "".join(digit + _GAP for digit in digits[: -len(core)])
    prefix = rf"(?:{own_prefix}|(?:\+|00)\d{{1,3}}{_GAP}(?:0{_GAP})?(?:\d{_GAP})?|\d{{0,4}}{_GAP[:-5]}??)"
    pattern = rf"(?<![\d+])\+?(?:\((?=\d+\)))?{prefix if has_prefix else ''}{_GAP.join(core)}(?!\d)"
    # The index knows each group of digits as a word. Any way to write it ends in one of these.
    endings = {digits[n:] for n in range(len(digits) - 2)}
    if has_prefix:
        nationals = {core, digits[-_NATIONAL_DIGITS - 1 :]}
        codes = ["0", *(f"{zeros}{code}" for code in range(1, 1_000) for zeros in ("", "00"))]
        endings |= {code + national for national in nationals for code in codes}
    last_groups = set(re.findall(r"\d+", written)[-2:])
    before_a_pair = {digits[n:-2] for n in range(len(digits) - 3)}
    lookup = Lookup(
        [endings | last_groups | {digits[-2:]}, endings | before_a_pair | (last_groups - {digits[-2:]})]
    )
    return Value(re.compile(pattern), lookup, True)


def _address(found: re.Match[str]) -> Value | None:
    """Match the street with or without its number, and the number and name without the kind of street."""
    name = found["name"] or found["nom"]
    said = set(words(name))
    if (
        not spellings(name)
        or not said.isdisjoint(_MEASURES)
        or (name.islower() and said & (ENGLISH | FRENCH))
    ):
        return None
    before = found.string[max(0, found.start() - 8) : found.start()]
    if name.islower() and not _SURELY_A_STREET.search(f"{before}{found[0]}"):  # as in "3 kids close by"
        return None
    number, escaped = r"\d{1,5}(?:[a-z]| ?bis| ?ter)?,? ", f"(?:{re.escape(name)}|{re.escape(fold(name))})"
    if found["name"]:
        own_number = found[0].partition(" ")[0].rstrip(",")
        pattern = rf"{own_number},? {escaped}(?: (?:{_STREET})\b)?|(?:{number})?{escaped} {found['kind']}"
    else:
        pattern = rf"(?:{number})?(?:{_VOIE})\.? (?:(?:de|du|des|la|le) |[dl]['’])*{escaped}"
    return Value(_whole(pattern), _all_words(name), True)


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)


def _all_words(text: str) -> Lookup:
    return Lookup([spellings(word)[0] for word in words(text) if word not in ENGLISH and word not in FRENCH])


def _joined_or_not(text: str) -> Lookup:
    """Look for the most telling part of an id, or for all its parts run together."""
    parts = words(text)
    telling = max(parts, key=lambda part: sum(map(str.isdigit, part)))
    return Lookup([{form for word in (text, telling, "".join(parts)) for form in spellings(word)[-1]}])
