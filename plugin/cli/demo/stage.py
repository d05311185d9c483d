"""How the demo prints."""

import textwrap
from collections.abc import Iterable, Sequence

from langgraph_souvenir.cli import terminal
from langgraph_souvenir.cli.render import sort_of
from langgraph_souvenir.core.records import Hit

_WIDTH = 100
_MARGIN = 12


class Stage:
    def __init__(self) -> None:
        self.checks: list[bool] = []
        self._out = terminal.console()
        self._width = max(40, min(self._out.width, _WIDTH))
        self._scenes = 0

    def say(self, message: str = "", style: str = "") -> None:
        for line in textwrap.wrap(message, self._width) or [""]:
            terminal.say(line, style)

    def scene(self, title: str) -> None:
        self._scenes += 1
        self.say()
        self.say(f"{self._scenes}. {title}", "bold")
        self.say()

    def lines(self, label: str, texts: Iterable[str], colour: str, style: str = "") -> None:
        """The label stands in the margin, beside the first line."""
        paragraphs = (paragraph for text in texts for paragraph in text.split("\n"))
        for line in (line for each in paragraphs for line in textwrap.wrap(each, self._width - _MARGIN)):
            margin = terminal.text(f"{label:>{_MARGIN - 2}}  ", colour)
            self._out.print(margin + terminal.text(line, style), soft_wrap=True)
            label = ""

    def hits(self, hits: Sequence[Hit]) -> None:
        for hit in hits:
            record, (score, terms) = hit.record, hit.explain().split(" ", 1)
            self.lines("recalled", [f"{record.text} ({sort_of(record)}, {record.said_at:%d %b})"], "magenta")
            self.lines(score, [terms], "dim", "dim")
        if not hits:
            self.lines("recalled", ["nothing"], "magenta")

    def check(self, claim: str, holds: bool) -> None:
        self.checks.append(holds)
        self.lines("checked" if holds else "FAILED", [claim], "green" if holds else "bold red")
