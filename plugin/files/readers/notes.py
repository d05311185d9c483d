"""Reading Markdown notes: each paragraph, list item, table row or field is something that the user said."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from markdown_it import MarkdownIt

from langgraph_souvenir.core.extraction.rule_files import parse_rules
from langgraph_souvenir.core.limits import MAX_FACT_CHARACTERS, MAX_MESSAGE_CHARACTERS
from langgraph_souvenir.core.records import digest
from langgraph_souvenir.files.readers.dialogue import split_transcript
from langgraph_souvenir.files.readers.found import (
    ChatLog,
    Fact,
    FileError,
    Found,
    Message,
    Place,
    tidied,
)
from langgraph_souvenir.files.readers.times import NUMERIC_DAY, read_time

# Parsed Markdown takes many times the memory of its text.
MAX_CHARACTERS = 16 * 2**20
MAX_LINES = 100_000
_FRONT_MATTER = re.compile(
    r"\A\s*+(---|\+\+\+)[ \t]*\n(?=[\w\"' -]+[:=])(.*?)^\1[ \t]*$", re.DOTALL | re.MULTILINE
)
_DATED = re.compile(r"^(?:date|created(?:_at)?)[ \t]*[:=](.*)$", re.IGNORECASE | re.MULTILINE)
_ISO_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_FIELD = re.compile(r"(?:\*\*|__)?(?P<label>[^\W\d_][\w '’/()-]{0,40}?)(?:\*\*|__)? ?:(?:\*\*|__)?(?:\s+|$)")
_ITALIC = r"(?:_[^_\n]+_|\*[^*\n]+\*)"
# What a template leaves in a profile: hints in italics, and fields that were never filled in.
_HINT = re.compile(rf"^{_ITALIC}[ \t]*$|(?<=\*\* )[_*]\([^()\n]*\)[_*][ \t]*$", re.MULTILINE)
# What an exporter writes above a transcript.
_CAPTION = re.compile(
    rf"^(?:{_ITALIC}|(?:[-*] )?{_FIELD.pattern}.*|>.*|[*_# ]*+Exported .*)[ \t]*$", re.MULTILINE
)
_PROFILE_FILES = ("user", "memory", "profile")
_PROFILE_TITLE = re.compile(r"(?:USER|MEMORY)\.md\b")
_ABOUT_THE_USER = re.compile(
    r"(?:\b(?:about|the|your|my|me|user|human|profile|basics?|personal|info|information|details|identity|facts"
    r"|key|core|preferences|long-term|memory|context)\b|\W)*+",
    re.IGNORECASE,
)
_PRIVATE = re.compile(r"<private\s*>.*?(?:</private\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_WIKI_LINK = re.compile(r"\[\[(?:[^\[\]|]*+\|)?([^\[\]|]++)\]\]")
_WRAPPED = 50  # a line shorter than this was ended on purpose
_BLOCKS = MarkdownIt("commonmark").disable("inline")
_INLINE = MarkdownIt("zero").enable(["backticks", "emphasis", "strikethrough", "link", "image"])


class Note(NamedTuple):
    subject: str  # the headings above it
    words: str
    at: datetime | None

    @property
    def text(self) -> str:
        # On the note's own line, "Food:" would be read as the name of who speaks.
        return f"{self.subject}:\n{self.words}" if self.subject else self.words


def read_notes(text: str, name: str, place: Place) -> Found:
    """Yield a file's notes or turns as one conversation. The fields of a profile are facts as well."""
    _check_size(text, place)
    text = place.redact(tidied(text))  # first, since a secret may span what becomes two notes
    path = PurePosixPath(name)
    at = _day_in(path.name, place)
    if (front := _FRONT_MATTER.match(text)) and (dated := _DATED.search(front[2])):
        at = read_time(dated[1].strip(" \t\"'"), place.at("front matter")) or at
    text = _without_front_matter(text)
    is_profile = path.stem.lower() in _PROFILE_FILES or bool(_PROFILE_TITLE.match(text.lstrip("# \n")))
    preamble, turns = split_transcript(text, place)
    if is_profile and len(turns) <= 2:  # it may name both sides: "User: Ines", "Assistant: Claw"
        text, turns = _HINT.sub("", text), []
    elif preamble != text:
        text, captions = _CAPTION.subn("", preamble)
        place.skip("lines above a transcript", captions)
    text, private = _PRIVATE.subn("", text)  # here, since the tags may span several notes
    place.skip("private passages", private)
    messages = []
    for note in split_notes(text, at, place):
        field = _FIELD.match(note.words) if is_profile else None
        if field and field.end() == len(note.words):
            place.skip("empty fields")
            continue
        messages.append(_named(Message("user", note.text, at=note.at), place))
        if field and len(note.text) <= MAX_FACT_CHARACTERS:
            yield _field_fact(note, field, messages[-1].id)
    for turn in turns:
        at = turn.at = turn.at or at
        messages += [_named(turn, place)] if turn.text else []
    yield ChatLog(messages)


def split_notes(text: str, at: datetime | None, place: Place) -> Iterator[Note]:
    """Split Markdown into notes. Each takes the date in its headings, or else `at`."""
    _check_size(text, place)
    for subject, section, day in _sections(_without_front_matter(text), at, place):
        notes = map(_unmarked, parse_rules("\n" + _set_apart(section)))
        yield from (Note(_unmarked(subject).rstrip(":"), note, day) for note in notes if note)


def _check_size(text: str, place: Place) -> None:
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        raise place.too_large(
            f"Markdown may have {MAX_CHARACTERS >> 20} MiB and {MAX_LINES:,} lines. Split it."
        )


def _without_front_matter(text: str) -> str:
    return _FRONT_MATTER.sub(lambda front: "\n" * front[0].count("\n"), text)


def _named(message: Message, place: Place) -> Message:
    """Give a message an id from its words and date, so that it is the same in an edited file."""
    if len(message.text) > MAX_MESSAGE_CHARACTERS:
        raise place.error(f"a paragraph is over the limit of {MAX_MESSAGE_CHARACTERS:,} characters.")
    place.keep(message.text)
    message.id = f"note-{digest(message.text, message.at and message.at.timestamp())}"
    return message


def _field_fact(note: Note, field: re.Match[str], note_id: str | None) -> Fact:
    """Under a heading such as "Leila", a field is about someone else, and keeps that heading."""
    if not _ABOUT_THE_USER.fullmatch(note.subject):
        return Fact(f"{note.subject}, {note.words}", note.at, note_id=note_id)
    sentence = f"My {field['label'].lower()} is {note.words[field.end() :]}"
    return Fact(note.words, note.at, note_id=note_id, sentence=sentence)


def _sections(text: str, at: datetime | None, place: Place) -> Iterator[tuple[str, str, datetime | None]]:
    """Yield each stretch between two headings, as its subject, its text and its date."""
    lines, tokens = text.split("\n"), _BLOCKS.parse(text)
    above: dict[str, tuple[str, datetime | None]] = {}
    start = 0

    def section(end: int) -> tuple[str, str, datetime | None]:
        subject = ", ".join(title for title, _ in above.values() if title)
        days = [day for _, day in above.values() if day]
        return subject, "\n".join(lines[start:end]), days[-1] if days else at

    for token, inline in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield section(token.map[0])
            start = token.map[1]
            above = {tag: heading for tag, heading in above.items() if tag < token.tag}
            above[token.tag] = _heading(
                " ".join(inline.content.split()), place.at(f"line {token.map[0] + 1}")
            )
    yield section(len(lines))


def _heading(title: str, place: Place) -> tuple[str, datetime | None]:
    """Return a heading's words without its date, and the date."""
    if _PROFILE_TITLE.match(title):
        return "", None
    if day := _day_in(title, place):
        return _ISO_DAY.sub("", title).strip(" -–—:,[]()"), day
    if NUMERIC_DAY.fullmatch(title):
        return "", read_time(title, place)
    if re.search(r"\b\d{4}\b", title) and re.search(r"[A-Za-z]{3}", title):
        with suppress(FileError):  # then it is an ordinary heading
            return "", read_time(title, place)
    return title, None


def _day_in(text: str, place: Place) -> datetime | None:
    with suppress(FileError):
        return read_time(day[0], place) if (day := _ISO_DAY.search(text)) else None
    return None


def _set_apart(text: str) -> str:
    """Make paragraphs of notes that were typed one a line, and put a quotation in quotation marks."""
    lines = text.split("\n")
    for token in _BLOCKS.parse(text):
        if token.level or not token.map:
            continue
        start, end = token.map
        if token.type == "blockquote_open":
            quoted = " ".join(line.lstrip("> ") for line in lines[start:end]).strip()
            lines[start:end] = [f"\n“{quoted}”\n", *[""] * (end - start - 1)]
        elif token.type == "paragraph_open":
            for number, (line, following) in enumerate(pairwise(lines[start:end]), start):
                lines[number] += "\n" * _is_new_note(line.strip(), following.strip())
    return "\n".join(lines)


def _is_new_note(previous: str, line: str) -> bool:
    """Tell a line that starts a note from one that only wraps."""
    is_wrapped = line[:1].islower() and line.endswith(":")
    if _FIELD.match(line) and not is_wrapped and (line.startswith(("**", "__")) or _FIELD.match(previous)):
        return True
    was_ended = len(previous) < _WRAPPED and not previous.endswith((":", ",", ":**")) and "|" not in previous
    return was_ended and line.lstrip("*_")[:1].isupper()


def _unmarked(note: str) -> str:
    """Remove Markdown's marks and struck-out words. Code and the addresses of links stay."""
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
