"""Findings, and the placeholders that stand for them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

TYPE_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,47}")
PLACEHOLDER = re.compile(rf"\[REDACTED:({TYPE_NAME.pattern})\]")


@dataclass(frozen=True, slots=True)
class Finding:
    """`text[start:end]` is a secret of this type. A finding never holds the secret, so it is safe to log."""

    type: str
    start: int
    end: int


def placeholder(type: str) -> str:
    return f"[REDACTED:{type}]"


def placeholder_types(text: str) -> list[str]:
    """Return the type of each placeholder in the text, in order."""
    return PLACEHOLDER.findall(text)


def replace(text: str, findings: Iterable[Finding]) -> str:
    """Return the text with a placeholder for each finding. The findings are in order and apart."""
    pieces, position = [], 0
    for finding in findings:
        pieces += [text[position : finding.start], placeholder(finding.type)]
        position = finding.end
    return "".join([*pieces, text[position:]]) if pieces else text


def merge(findings: Sequence[Finding]) -> list[Finding]:
    """Sort findings and join those that overlap. The one listed first gives its type."""
    merged: list[Finding] = []
    starts = [finding.start for finding in findings]
    first = 0
    for rank in sorted(range(len(findings)), key=starts.__getitem__):
        finding = findings[rank]
        if merged and finding.start < merged[-1].end:
            first = min(first, rank)
            merged[-1] = Finding(findings[first].type, merged[-1].start, max(finding.end, merged[-1].end))
        else:
            first = rank
            merged.append(finding)
    return merged


def outside_placeholders(text: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Return the parts of the findings that no placeholder covers yet."""
    spans = [match.span() for match in PLACEHOLDER.finditer(text)]
    ends = [end for _, end in spans]
    for finding in findings:
        start, index = finding.start, bisect_right(ends, finding.start)
        while index < len(spans) and spans[index][0] < finding.end:
            if start < spans[index][0]:
                yield Finding(finding.type, start, spans[index][0])
            start, index = spans[index][1], index + 1
        if start < finding.end:
            yield Finding(finding.type, start, finding.end)


def in_original(later: Iterable[Finding], replaced: Sequence[Finding]) -> Iterator[Finding]:
    """Move findings made in `replace(text, replaced)` back to their places in `text`."""
    ends, shifts = [], [0]
    for finding in replaced:
        shifts.append(shifts[-1] + len(placeholder(finding.type)) - (finding.end - finding.start))
        ends.append(finding.end + shifts[-1])
    for finding in later:
        shift = shifts[bisect_right(ends, finding.start)]
        yield Finding(finding.type, finding.start - shift, finding.end - shift)
