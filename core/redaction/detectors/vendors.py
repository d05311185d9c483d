"""Vendors' keys, as `vendors.toml` lists them."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from langgraph_souvenir.core.redaction.detectors import shapes
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.view import TextView


class _Vendors:
    def __init__(self) -> None:
        data = tomllib.loads(Path(__file__).with_name("vendors.toml").read_text(encoding="utf-8"))
        self.formats: list[tuple[str, str]] = [
            (type, pattern)
            for type, patterns in data["formats"].items()
            for pattern in ([patterns] if isinstance(patterns, str) else patterns)
        ]
        # The group that tells formats apart comes last: `re` skips a branch quickly on its first literal.
        branches = "|".join(
            f"{pattern.replace('(?P<s>', f'(?P<s{index}>')}(?P<f{index}>)"
            for index, (_, pattern) in enumerate(self.formats)
        )
        start = r"(?:(?<![A-Za-z0-9])|(?<=%[23][0-9A-F])|(?<=\\t))(?=[A-Za-z0-9][!-~]{14})"
        self.any_format = re.compile(rf"{start}(?:{branches})[A-Za-z0-9]*", re.ASCII)
        self.types: dict[str, str] = {name: type for type, names in data["names"].items() for name in names}
        self.any_name = re.compile(rf"(?<![a-z])(?:{'|'.join(self.types)})(?:(?<=_)|(?![a-z]))")


_vendors = cache(_Vendors)


def find(view: TextView) -> Iterator[Finding]:
    for run in view.long_runs:
        vendors = _vendors()
        for match in vendors.any_format.finditer(view.text, *run):
            index = int(str(match.lastgroup)[1:])
            start, end = match.span(f"s{index}" if f"s{index}" in match.re.groupindex else 0)
            if not shapes.is_masked(view.text[start:end]):
                yield Finding(vendors.formats[index][0], start, end)


def named_in(context: str) -> str | None:
    """Return the key type of the last vendor that this lower-case text names."""
    names = _vendors().any_name.findall(context)
    return _vendors().types[names[-1]] if names else None
