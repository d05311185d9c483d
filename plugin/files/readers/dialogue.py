"""Splitting a Markdown or plain-text transcript into its speakers' turns."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from langgraph_souvenir.files.readers.found import FileError, Message, Place
from langgraph_souvenir.files.readers.harness import typed_words
from langgraph_souvenir.files.readers.messages import role_named
from langgraph_souvenir.files.readers.times import NUMERIC_DAY, read_time

_ROLES = {
    **dict.fromkeys(("you", "me", "prompt", "vous", "moi", "utilisateur", "用户"), "user"),
    **dict.fromkeys(("response", "助手"), "assistant"),
}
# These are also ordinary headings of notes, so alone they do not make a transcript.
_AMBIGUOUS = {"me", "moi", "prompt", "customer", "ai", "agent", "model", "response"}
_FENCE = re.compile(
    r"^ {0,3}(`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:(?P<end>^ {0,3}\1[`~]*+[ \t]*+$)|\Z)", re.MULTILINE | re.DOTALL
)
# A name, with whatever exporters put around it: "## 👤 User", "_**Agent (12:30)**_", "[12:30] You said:".
_LABEL = re.compile(
    r"""^(?:>[ ]?)?(?P<heading>\#{1,6}[ ]+)?
    (?P<before>(?:
        [^\w\n\[#>|`+"'“-] | _ | \[(?=\w+\])            # an icon, emphasis, or a bracket around the name
        | \[[\d :/.TZ+-]{1,30}\]                        # a time
        | (?i:message|turn)?[ ]?\d{1,5}[ .):–-]++       # the turn's number
    ){0,12}+)
    (?P<name>[^\W\d_][^\W_]*+(?:[.-][^\W_]++){0,3}+(?:[ ][^\W_][\w.]{0,20}+){0,2}?)
    (?:[ ](?:said|a(?:vez)?[ ]dit))?
    (?P<after>(?:
        [*_\] ] | [^\w\x00-\x7f：]                      # emphasis, or an icon
        | \([^()\n]{0,100}\) | \[[^\[\]\n]{0,60}\]      # a remark
        | (?<=[ ])[-|]?[ ]?\d[\d :/.,TZ+-]{3,40}(?:[AP]M)?  # a time
    ){0,12}+)
    (?:(?P<colon>[:：])(?:\*\*|__)?_?|$)""",
    re.MULTILINE | re.VERBOSE,
)
_TERMINAL_LABEL = re.compile(r"^(?:(?P<user>[>❯])|[⏺●]) ", re.MULTILINE)
_TIME = re.compile(r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[./-]\d\d?[./-]\d{4})(?:[ ,T]+[\d:.]+ ?(?:[AP]M|Z)?)?")
_FOLDED = re.compile(r"<(details|think)\b.*?(?:</\1>|\Z)", re.DOTALL)  # reasoning and tool calls


@dataclass(slots=True)
class _Label:
    start: int
    end: int
    name: str
    role: str | None
    style: str = "plain"  # or "bold", or a heading's "##"
    has_icon: bool = False
    remark: str = ""


def split_transcript(text: str, place: Place) -> tuple[str, list[Message]]:
    """Return what stands before the dialogue, and the turns. A text that is no transcript has none."""
    prose = _FENCE.sub(lambda code: " " * len(code[0]) if code["end"] else code[0], text)
    # In code, a setting may be called "user". But a fence that the user left open must not hide the reply.
    found = [
        label
        for label in _labels(text)
        if not prose[label.start : label.end].isspace()
        or (label.role == "assistant" and label.style != "plain")
    ]
    labels = _terminal_labels(prose) or _speakers(found)
    turns = []
    for label, end in zip(labels, [*(label.start for label in labels[1:]), len(text)], strict=False):
        words = text[label.end : end].strip().removesuffix("---").strip()
        at = _time_in(label.remark, place)
        if label.role == "user" and (typed := typed_words(words)):
            turns.append(Message("user", typed, at=at))
        elif label.role in ("assistant", None):
            name = None if label.role else label.name
            turns.append(Message("agent", _FOLDED.sub("", words).strip(), name=name, at=at))
        elif words:
            place.skip(
                "system prompts" if label.role == "system" else "messages written by the agent's program"
            )
    return text[: labels[0].start] if labels else text, turns


def _labels(text: str) -> Iterator[_Label]:
    """Yield everything that has the form of a speaker's label."""
    for match in _LABEL.finditer(text):
        before, name = match["before"], match["name"]
        has_icon = not before.isascii() and "•" not in before
        is_bold = "**" in before or "__" in before
        if not (match["heading"] or match["colon"] or is_bold or has_icon or "[" in before):
            continue
        if before.startswith(("* ", "  ")):  # an item of a list
            continue
        style = (match["heading"] or "").strip() or ("bold" if is_bold else "plain")
        role = _role(name) or ("assistant" if "🤖" in before and name.count(" ") == 0 else None)
        yield _Label(match.start(), match.end(), name, role, style, has_icon, before + match["after"])


def _role(name: str) -> str | None:
    """Return a label's role. A model's name or a noun may follow it: "Claude Opus 4", "Tool result"."""
    first, *rest = re.split(r"[ -]", name.lower())
    role = _ROLES.get(first) or role_named(first)
    is_whole = not rest or rest[-1] in ("message", "response", "result", "output", "call", "prompt", "code")
    return role if is_whole or (role == "assistant" and any(map(str.isdigit, name))) else None


def _speakers(labels: list[_Label]) -> list[_Label]:
    """Choose the labels that start turns: those in the style of the first, since a reply may quote others."""
    opening = next((label.start for label in labels if label.role == "user"), 0)
    # Above the dialogue, "Model: Opus" is a caption.
    labels = [
        label for label in labels if label.start > opening or label.name.lower() not in ("model", "agent")
    ]
    for style in dict.fromkeys(label.style for label in labels if label.role in ("user", "assistant")):
        alike = [label for label in labels if label.style == style]
        _infer_other_side(alike)
        if {"user", "assistant"} <= {label.role for label in alike}:
            return list(_with_third_speakers(alike))
    known = [label for label in labels if label.role and label.name.lower() not in _AMBIGUOUS - {"me", "ai"}]
    if {"user", "assistant"} <= {label.role for label in known}:  # in a mix of styles
        return known
    # A reply that was saved alone.
    return [
        label
        for label in known
        if "🤖" in label.remark and label.name.lower() not in _AMBIGUOUS and _role(label.name)
    ]


def _infer_other_side(labels: list[_Label]) -> None:
    """Give the missing role to the name that takes turns with the one side whose name is known."""
    sides = {label.role for label in labels} & {"user", "assistant"}
    if len(sides) != 1:
        return
    pairs = pairwise(labels) if sides == {"user"} else pairwise(reversed(labels))
    votes = Counter[str]()
    for known, other in pairs:
        if known.role in sides and not other.role and known.name.lower() not in _AMBIGUOUS:
            votes[other.name] += 2 if known.has_icon and other.has_icon else 1
    for name, count in votes.most_common(1):
        for label in labels:
            if label.name == name and count > 1:
                label.role = "assistant" if sides == {"user"} else "user"


def _with_third_speakers(labels: list[_Label]) -> Iterator[_Label]:
    """Yield the known labels, and the unknown ones that interrupt the user and look like a speaker's."""
    counts = Counter(label.name for label in labels)
    speaking = None
    for label in labels:
        stands_out = label.has_icon or label.style == "bold" or counts[label.name] > 1
        is_third = speaking == "user" and stands_out
        if is_third or label.role in ("user", "assistant") or (label.role and speaking != "assistant"):
            speaking = label.role or "other"
            yield label


def _terminal_labels(text: str) -> list[_Label]:
    """Claude Code's `/export` leads the user's turns with ">" and its own with a dot."""
    if "\n⏺ " not in text and not ("\n● " in text and "Claude Code" in text[:1000]):
        return []
    marks = _TERMINAL_LABEL.finditer(text)
    return [_Label(mark.start(), mark.end(), "", "user" if mark["user"] else "assistant") for mark in marks]


def _time_in(remark: str, place: Place) -> datetime | None:
    if not (found := _TIME.search(remark)):
        return None
    if NUMERIC_DAY.match(found[0]):  # it may be ambiguous, which the user must settle
        return read_time(found[0], place)
    with suppress(FileError):
        return read_time(found[0], place)
    return None
