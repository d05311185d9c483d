"""The text as detectors read it: normalised, with every character still at its own offset."""

import re

from langgraph_souvenir.core.redaction.findings import PLACEHOLDER

MASK = "\ue000"  # Covers placeholders, whose own words must not set a detector off.

_PLAIN = str.maketrans("\u00a0\u202f\u2009’‘“”„：＝İ\0", "   ''\"\"\":=I ")
_NOT_PLAIN = re.compile("[\u00a0\u202f\u2009’‘“”„：＝İ\0]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")
_ESCAPED_LINE_BREAK = re.compile(r"(?:\\{1,2}r)?\\{1,2}n")
_LONG_RUN = re.compile(r"[!-~]{15,}")


class View:
    __slots__ = ("long_runs", "lower", "name", "text")

    def __init__(self, text: str, name: str = "") -> None:
        if "[REDACTED:" in text:
            text = PLACEHOLDER.sub(lambda match: MASK * len(match[0]), text)
        if _NOT_PLAIN.search(text):
            text = text.translate(_PLAIN)
        if "\x1b" in text:
            text = _TERMINAL_COLOUR.sub(lambda match: " " * len(match[0]), text)
        if "\\n" in text:  # Tools print files inside JSON strings.
            text = _ESCAPED_LINE_BREAK.sub(lambda match: "\n".ljust(len(match[0])), text)
        self.text = text
        self.lower = text.lower()
        self.name = name  # Of the field that holds the text, if any.
        self.long_runs = [match.span() for match in _LONG_RUN.finditer(text)]  # Few, in prose.

    def before(self, position: int, width: int) -> str:
        """The lower-cased text that leads up to a position."""
        if position < width and self.name:
            return f"{self.name.lower()}: {self.lower[:position]}"
        return self.lower[max(0, position - width) : position]
