"""Card, account and social security numbers. Presidio validates them, so only a candidate imports it."""

import re
import string
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import Any

from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.view import TextView

ENTITIES = ("CREDIT_CARD", "IBAN_CODE", "US_SSN", "FR_NIR")
TRIGGERS = tuple(string.digits)

_GATE = re.compile(r"\d\d[ .-]?[\dA-Za-z]")
# Checked after the first digit, as `re` skips quickly to a pattern that starts with one.
_START, _END = r"(?<![\w+].)(?<!\d[.,-].)(?<![A-Za-z]-.)", r"(?![\w])(?![.-]\d)"
_CARD = re.compile(
    rf"[2-6]{_START}(?=(?P<n>\d{{3}}(?:\d{{9,15}}|(?P<g>[ .-]|  | - )(?:\d{{6}}(?P=g)\d{{4,5}}"
    rf"|\d{{4}}(?P=g)\d{{4}}(?P=g)\d{{1,4}}(?P<more>(?P=g)\d{{3}})?))){_END})"
)
_ISSUER = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7]|35)\d{14}|3[47]\d{13}|3[0689]\d{12}(?:\d\d)?|6\d{15}(?:\d{3})?"
)
_IBAN = re.compile(r"[0-9](?<=[A-Za-z]{2}.)(?<![A-Za-z0-9]...)[0-9](?=((?:[ -]?[A-Za-z0-9]){11,30}))")
_SSN = re.compile(rf"[0-9]{_START}\d\d(?P<g>[ .-]?)\d\d(?P=g)\d{{4}}{_END}")
_NIR = re.compile(
    rf"(?P<n>[1-478]{_START}(?!\.\d{{3}})[ .-]?\d\d[ .-]?\d\d[ .-]?(?:\d\d"
    rf"|2[ABab])[ .-]?\d{{3}}[ .-]?\d{{3}})"
    rf"(?:(?:[ .-]?| ?[/|] ?| cl[eé] )(?P<key>\d\d))?{_END}"
)
_OTHER_NUMBER = re.compile(
    r"(?<![a-z])(?<!for the )(?<!for my )(?<!pour l[ae] )(?:order|commande"
    r"|tracking|suivi|colis|invoice|facture|ref|reference|r[eé]f[eé]rence|id"
    r"|imei|serial"
    r"|s[eé]rie|sku|part|ticket|case|isbn|ean|siret|transaction|timestamp|seed|phone|tel|call"
    r"|booking|confirmation"
    r"|usps|fedex|shipment|parcel|model|item|lot|batch|dossier)"
    r"(?![a-z])(?:(?!use|with|avec|to |, )[^\d\n]){0,16}$"
)
_CARD_WORD = re.compile(r"card|carte|visa|amex|\bc[bc]\b|\bpan\b")
_SSN_WORD = re.compile(
    r"(?<![a-z])ssn|social(?:[ _-]?sec| is| ?[:#])|(?:my|his|her) social|\bss ?[#:]|tax ?(?:payer)? ?id"
)
_NIR_WORD = re.compile(r"s[eé]cu\b|\bnir\b|insee|vitale|social|n° ?ss|\bss ?:|ameli")


def finder(entities: Collection[str]) -> Callable[[TextView], Iterator[Finding]]:
    finders = {"IBAN_CODE": _ibans, "FR_NIR": _nirs, "CREDIT_CARD": _cards, "US_SSN": _ssns}
    wanted = {entity: spans for entity, spans in finders.items() if entity in entities}

    def find(view: TextView) -> Iterator[Finding]:
        if _GATE.search(view.text):
            for entity, spans in wanted.items():
                for start, end in spans(view):
                    yield Finding(entity, start, end)

    return find


@cache
def _recognizer(name: str) -> Any:
    from presidio_analyzer import predefined_recognizers

    return getattr(predefined_recognizers, name)()


def _cards(view: TextView) -> Iterator[tuple[int, int]]:
    # Presidio's own pattern lacks Mastercard's 2-series and 19-digit cards, so only its checksum is used.
    resume = 0
    is_card = cache(_is_card)
    for match in _CARD.finditer(view.text):
        start = match.start()
        if start < resume:
            continue
        for end in (match.end("n"), match.start("more")):  # Three more digits may be the security code.
            if end > start and is_card(view.text[start:end]):
                context, resume = view.before(start, 60), end
                is_usual = not view.text[start:end].isdigit() or end - start < 17  # Seeds and ids are longer.
                if _CARD_WORD.search(context) or (is_usual and not _is_other_number(context)):
                    yield start, end
                break


def _is_card(written: str) -> bool:
    digits = re.sub(r"\D", "", written)
    return bool(_ISSUER.fullmatch(digits) and _recognizer("CreditCardRecognizer").validate_result(digits))


def _ibans(view: TextView) -> Iterator[tuple[int, int]]:
    iban_length = cache(_iban_length)
    for match in _IBAN.finditer(view.text):
        start = match.start() - 2
        written = view.text[start : match.end(1)]
        if written[:2].isupper() or _is_grouped(written) or "iban" in view.before(start, 60):
            end = start + iban_length(written)
            if end > start and not view.text[end : end + 1].isalnum():
                yield start, end


def _iban_length(written: str) -> int:
    """Return the length of the IBAN that the text starts with, or 0. Each space may be its end."""
    for gap in re.finditer(r"[ -]|$", written[14:]):
        if _is_iban(written[: 14 + gap.start()].replace(" ", "").replace("-", "").upper()):
            return 14 + gap.start()
    return 0


def _is_grouped(written: str) -> bool:
    return written[4:5] == written[9:10] == " " or written[4:].partition(" ")[0].isdigit()


def _is_iban(compact: str) -> bool:
    # The checksum comes first, so that a random token does not cost the import of Presidio.
    if len(compact) < 15 or int((compact[4:] + compact[:4]).translate(_LETTER_VALUES)) % 97 != 1:
        return False
    return bool(_recognizer("IbanRecognizer").validate_result(compact))


_LETTER_VALUES = {ord("A") + index: str(10 + index) for index in range(26)}


def _ssns(view: TextView) -> Iterator[tuple[int, int]]:
    is_named = cache(lambda: _SSN_WORD.search(view.name.lower()) or _SSN_WORD.search(view.lower))
    is_valid = cache(lambda number: not _recognizer("UsSsnRecognizer").invalidate_result(number))
    for match in _SSN.finditer(view.text):
        context = view.before(match.start(), 50)
        if is_named() and _SSN_WORD.search(f"{context} {view.lower[match.end() : match.end() + 20]}"):
            # Said to be one: even the well-known sample numbers go.
            if match["g"] or not _is_other_number(context):
                yield match.span()
        elif (
            match["g"] == "-" and match[0][0] != "9" and not _is_other_number(context) and is_valid(match[0])
        ):
            yield match.span()


def _nirs(view: TextView) -> Iterator[tuple[int, int]]:
    """Find French social security numbers. The key is 97 less the number modulo 97; 2A is 19, 2B is 18."""
    for match in _NIR.finditer(view.text):
        number = re.sub(r"[ .-]", "", match["n"]).upper().replace("2A", "19").replace("2B", "18")
        context = view.before(match.start(), 60)
        is_valid = match["key"] and int(match["key"]) == 97 - int(number) % 97 and number[3:5] != "00"
        if (is_valid or _NIR_WORD.search(context)) and (
            _NIR_WORD.search(context[-30:]) or not _is_other_number(context)
        ):
            yield match.span()


def _is_other_number(context: str) -> bool:
    return context.islower() and bool(_OTHER_NUMBER.search(context[-30:]))
