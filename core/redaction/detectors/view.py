"""The text as detectors read it: normalised, with every character still at its own offset."""

import re
from functools import partial

from langgraph_souvenir.core.redaction.detectors.findings import PLACEHOLDER, Finding

MASK = "\ue000"  # Covers placeholders, whose own words must not set a detector off.

_PLAIN = str.maketrans("\u00a0\u202f\u2009’‘“”„：＝İ\0", '   \'\'""":=I ')
_NOT_PLAIN = re.compile("[\u00a0\u202f\u2009’‘“”„：＝İ\0]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")
_ESCAPED_LINE_BREAK = re.compile(r"(?:\\{1,2}r)?\\{1,2}n")
LONG_RUN = re.compile(r"[!-~]{15,}")


def normalise(text: str) -> str:
    if "[REDACTED:" in text:
        text = PLACEHOLDER.sub(lambda match: MASK * len(match[0]), text)
    if "\0" in text or (not text.isascii() and _NOT_PLAIN.search(text)):
        text = text.translate(_PLAIN)
    if "\x1b" in text:
        text = _TERMINAL_COLOUR.sub(lambda match: " " * len(match[0]), text)
    if "\\n" in text:  # Tools print files inside JSON strings.
        text = _ESCAPED_LINE_BREAK.sub(lambda match: "\n".ljust(len(match[0])), text)
    return text


class TextView:
    __slots__ = ("_decided", "has_digits", "long_runs", "lower", "name", "taken", "text")

    def __init__(self, text: str, name: str = "") -> None:
        text = normalise(text)
        self.text = text
        self.lower = text.lower()
        self.name = name  # Of the field that holds the text, if any.
        self.has_digits = any(digit in text for digit in "0123456789")
        self.long_runs = [match.span() for match in LONG_RUN.finditer(text)]  # Few, in prose.
        self.taken: set[tuple[int, int]] = set()  # Spans that an earlier detector has found.
        self._decided: dict[tuple[object, int, str], tuple[int, list[Finding]]] = {}

    def before(self, position: int, width: int) -> str:
        """Return the lower-cased text that leads up to a position."""
        if position < width and self.name:
            return f"{self.name.lower()}: {self.lower[:position]}"
        return self.lower[max(0, position - width) : position]

    def decide(self, position: int, before: int, after: int, read: partial[list[Finding]]) -> list[Finding]:
        """Return what `read` finds around a position, cached by the text there, since logs repeat."""
        if position < before:
            return read()
        key = read.func, before, self.text[position - before : position + after]
        if known := self._decided.get(key):
            shift = position - known[0]
            return [Finding(f.type, f.start + shift, f.end + shift) for f in known[1]]
        findings = read()
        # A value that runs on past the stretch may end elsewhere next time.
        if len(self._decided) < 1000 and all(finding.end < position + after - 8 for finding in findings):
            self._decided[key] = position, findings
        return findings
