"""Markdown notes: each paragraph, list item or table row is something that the user said."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from langgraph_souvenir.core.extraction.rule_files import parse_rules
from langgraph_souvenir.core.limits import MAX_MESSAGE_CHARACTERS
from langgraph_souvenir.core.records import digest
from langgraph_souvenir.files.readers.found import Conversation, FileError, Place, tidied
from langgraph_souvenir.files.readers.markup import BLOCKS, set_apart, split_transcript, unmarked
from langgraph_souvenir.files.readers.times import read_time

_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+)[ \t]*\n(?=[\w\"' -]+[:=])(.*?)^\1[ \t]*$", re.DOTALL | re.MULTILINE
)
_DATED = re.compile(r"^(?:date|created(?:_at)?)[ \t]*[:=](.*)$", re.IGNORECASE | re.MULTILINE)
_ISO_DAY = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_NUMERIC_DAY = re.compile(r"\d\d?[./-]\d\d?[./-]\d{4}")


def read_notes(text: str, name: str, place: Place) -> Conversation:
    """A note takes the date of its heading, else of the front matter, else of the file's name."""
    text = place.redact(tidied(text))  # first, since a secret may span what becomes two notes
    at = _day_in(name, place)
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
        if dated := _DATED.search(front[2]):
            at = read_time(dated[1].strip(" \t\"'"), place.at("front matter")) or at
    text, turns = split_transcript(text)
    said = [(True, note, day) for note, day in _notes(text, at, place)]
    messages: list[BaseMessage] = []
    for is_users, words, day in [*said, *((*turn, at) for turn in turns if turn[1])]:
        if len(words) > MAX_MESSAGE_CHARACTERS:
            raise place.error(f"a paragraph is over the limit of {MAX_MESSAGE_CHARACTERS:,} characters.")
        note_id = f"note-{digest(words, day and day.timestamp())}"
        message = HumanMessage if is_users else AIMessage
        messages.append(message(words, id=note_id, additional_kwargs={"at": day}))
    return Conversation(messages)


def _notes(text: str, at: datetime | None, place: Place) -> Iterator[tuple[str, datetime | None]]:
    for subject, section, day in _sections(text, at, place):
        # On the note's own line, "Food:" would be read as the name of who speaks.
        lead = f"{unmarked(subject).rstrip(':')}:\n" if subject else ""
        notes = map(unmarked, parse_rules("\n" + set_apart(section)))
        yield from ((lead + note, day) for note in notes if note)


def _sections(text: str, at: datetime | None, place: Place) -> Iterator[tuple[str, str, datetime | None]]:
    """Each stretch between two headings, after the headings that it belongs to, and its date."""
    lines, tokens = text.split("\n"), BLOCKS.parse(text)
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
    """Its words without the date, and the date."""
    if day := _day_in(title, place):
        return _ISO_DAY.sub("", title).strip(" -–—:,[]()"), day
    if _NUMERIC_DAY.fullmatch(title):
        return "", read_time(title, place)
    if re.search(r"\b\d{4}\b", title) and re.search(r"[A-Za-z]{3}", title):
        with suppress(FileError):  # then it is an ordinary heading
            return "", read_time(title, place)
    return title, None


def _day_in(text: str, place: Place) -> datetime | None:
    with suppress(FileError):
        return read_time(day[0], place) if (day := _ISO_DAY.search(text)) else None
    return None
