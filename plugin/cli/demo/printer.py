"""Prints the demo's lines, and keeps the results of its checks."""

import textwrap
from collections.abc import Iterable

from langgraph_souvenir.cli import terminal

_WIDTH = 100
_MARGIN = 12


class Printer:
    def __init__(self) -> None:
        self.checks: list[bool] = []
        self._out = terminal.console()
        self._width = max(40, min(self._out.width, _WIDTH))
        self._headings = 0

    def say(self, message: str = "", style: str = "") -> None:
        for line in textwrap.wrap(message, self._width) or [""]:
            terminal.say(line, style)

    def heading(self, title: str) -> None:
        self._headings += 1
        self.say()
        self.say(f"{self._headings}. {title}", "bold")
        self.say()

    def lines(self, label: str, texts: Iterable[str], colour: str, style: str = "") -> None:
        """Print wrapped paragraphs, with the label in the margin beside the first line."""
        paragraphs = (paragraph for text in texts for paragraph in text.split("\n"))
        for line in (line for each in paragraphs for line in textwrap.wrap(each, self._width - _MARGIN)):
            margin = terminal.text(f"{label:>{_MARGIN - 2}}  ", colour)
            self._out.print(margin + terminal.text(line, style), soft_wrap=True)
            label = ""

    def check(self, claim: str, holds: bool) -> None:
        self.checks.append(holds)
        self.lines("checked" if holds else "FAILED", [claim], "green" if holds else "bold red")
