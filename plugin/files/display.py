"""Stored text, made harmless to show."""

import re

# Controls but tab and newline, surrogates, direction overrides, invisible tags, and what XML forbids.
UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069\ufffe\uffff\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    """Spell out, as Python does, each character that could steer a terminal or break a document."""
    return UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
