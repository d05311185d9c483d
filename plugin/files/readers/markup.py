"""What Markdown says beyond its words: who speaks, what is quoted, and where a note ends."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

_USER = "user|you|me|human"
_ASSISTANT = "assistant|ai|bot|chatgpt|claude|gemini|copilot"
# "User: ...", "**User:** ...", "**User**: ..." or "## User"
_TURN = re.compile(
    rf"^(?P<heading>#{{1,6}} +)?(?:\*\*)?(?:(?P<user>{_USER})|{_ASSISTANT})(?: said)?"
    r"(?::\*\*|\*\*:|:|(?(heading)|\*\*) *$)",
    re.IGNORECASE | re.MULTILINE,
)
_WIKI_LINK = re.compile(r"\[\[(?:[^\[\]|]*+\|)?([^\[\]|]++)\]\]")
_WRAPPED = 50  # a line shorter than this was ended on purpose
BLOCKS = MarkdownIt("commonmark").disable("inline")
_INLINE = MarkdownIt("zero").enable(["backticks", "emphasis", "strikethrough", "link", "image"])


def split_transcript(text: str) -> tuple[str, list[tuple[bool, str]]]:
    """What stands before any dialogue, then each turn: whether the user speaks, and the words."""
    code = [token.map for token in BLOCKS.parse(text) if token.type == "fence" and token.map]
    lines = text.split("\n")
    for start, end in code:  # blanked, since a setting may be called "user"
        lines[start:end] = [" " * len(line) for line in lines[start:end]]
    labels = list(_TURN.finditer("\n".join(lines)))
    if len({bool(label["user"]) for label in labels}) < 2:
        return text, []
    ends = [label.start() for label in labels[1:]] + [len(text)]
    return text[: labels[0].start()], [
        (bool(label["user"]), text[label.end() : end].strip().removesuffix("\n---").strip())
        for label, end in zip(labels, ends, strict=True)
    ]


def set_apart(text: str) -> str:
    """Notes that were typed one a line become paragraphs, and a quotation gets quotation marks."""
    lines = text.split("\n")
    for token in BLOCKS.parse(text):
        if token.level or not token.map:
            continue
        start, end = token.map
        if token.type == "blockquote_open":
            quoted = " ".join(line.lstrip("> ") for line in lines[start:end]).strip()
            lines[start:end] = [f"\n“{quoted}”\n", *[""] * (end - start - 1)]
        elif token.type == "paragraph_open":
            for number, (line, following) in enumerate(pairwise(lines[start:end]), start):
                if len(line) < _WRAPPED and not line.rstrip().endswith((":", ",")):
                    lines[number] += "\n" * (following[:1].isupper() and "|" not in line)
    return "\n".join(lines)


def unmarked(note: str) -> str:
    """As a reader sees it, but for code and addresses. What is struck out is no longer said."""
    prose, newline, code = note.partition("\n")
    if prose.startswith(("```", "~~~")):
        return note
    pieces: list[str] = []
    struck, address = 0, ""
    for token in _INLINE.parseInline(prose)[0].children or ():
        struck += {"s_open": 1, "s_close": -1}.get(token.type, 0)
        address = str(token.attrs.get("href", address))
        if token.type == "code_inline":
            piece = f"{token.markup}{token.content}{token.markup}"
        elif token.type == "link_close":
            piece = f" ({address})" * ("://" in address and address not in pieces[-1:])
        elif token.markup.startswith("_"):  # more often part of a name, such as __init__.py
            piece = token.markup
        else:
            piece = _WIKI_LINK.sub(r"\1", token.content)
        pieces.append("" if struck else piece)
    return ("".join(pieces) + newline + code).strip()
