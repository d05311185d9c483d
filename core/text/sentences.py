"""Cutting text at the places where a reader would."""

import re

from langgraph_souvenir.core.text.exchanges import split_exchange

_BOUNDARY = re.compile(r"""(?<![.!?…])[.!?…]++["'”»)\]]*+(?=\s)|[。！？]++|\n""")
_ABBREVIATION = re.compile(r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mme|Mlle|Jr|vs|cf|e\.g|i\.e|[A-HJ-Z]))\.$")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return where each sentence or line starts and ends, without the space around it."""
    asked = len(text) - len(split_exchange(text)[1])  # a question and its answer are one sentence
    ends = [
        match.end()
        for match in _BOUNDARY.finditer(text, asked)
        if not _ABBREVIATION.search(text, max(0, match.end() - 6), match.end())
    ]
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        stretch = text[start:end]
        if stretch.strip():
            spans.append((end - len(stretch.lstrip()), start + len(stretch.rstrip())))
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def pieces(text: str, limit: int) -> list[str]:
    """Split the text into runs of whole sentences, each of at most `limit` characters."""
    runs: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        if runs and end - runs[-1][0] <= limit:
            runs[-1] = (runs[-1][0], end)
            continue
        while end - start > limit:
            space = text.rfind(" ", start + limit // 2, start + limit)
            cut = space if space > 0 else start + limit
            runs.append((start, cut))
            start = cut
        runs.append((start, end))
    return [piece for start, end in runs if (piece := text[start:end].strip())]


def shortened(text: str, limit: int) -> str:
    """Cut the middle out of a long text. Its start and end say what ran and how it went."""
    if len(text) <= limit:
        return text
    half = (limit - 3) // 2
    return f"{text[:half].rstrip()} … {text[-half:].lstrip()}"
