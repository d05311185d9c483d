"""Tells in one search that a short, plain text needs no detector. This keeps a recall's query cheap.

Each detector lists its `TRIGGERS`: it finds nothing in a text whose lower case holds none of them. The
detectors of vendors' keys and of tokens have none, as they read only long runs of characters.
"""

import re
from collections.abc import Iterable
from itertools import groupby

from langgraph_souvenir.core.redaction.detectors.view import LONG_RUN, normalise

_LONGEST = 400  # A longer text seldom passes.


class Screen:
    def __init__(self, triggers: Iterable[str]) -> None:
        self._suspect = re.compile(f"{any_of(triggers)}|{LONG_RUN.pattern}")

    def clears(self, text: str) -> bool:
        return len(text) <= _LONGEST and not self._suspect.search(normalise(text).lower())


def any_of(strings: Iterable[str]) -> str:
    """Return a pattern that finds any of the strings. It is a prefix tree, twice as quick as a list."""
    ordered = sorted(strings)
    if not ordered[0]:
        return ""
    branches = [
        re.escape(first) + any_of(string[1:] for string in group)
        for first, group in groupby(ordered, lambda string: string[0])
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
