"""A file's contents, read whole and checked before anything is stored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from langgraph_souvenir.core.messages import role_of, text_of, time_of
from langgraph_souvenir.core.records import digest
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import words
from langgraph_souvenir.files.archive import Archive, is_archive, read_archive
from langgraph_souvenir.files.readers.documents import NOTES, json_values, texts_in
from langgraph_souvenir.files.readers.found import Conversation, Fact, FileError, Place
from langgraph_souvenir.files.readers.logs import read_values
from langgraph_souvenir.files.readers.notes import read_notes
from langgraph_souvenir.files.views import is_markdown_export

_NAMES_SHOWN = 12


@dataclass(slots=True)
class Contents:
    conversations: list[Conversation] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    archive: Archive | None = None
    others: int = 0  # messages and facts that were left out, as other people's
    fault: FileError | None = None  # a broken line, before which the rest was read

    @property
    def size(self) -> int:
        """How many messages, facts and records there are."""
        messages = sum(len(conversation.messages) for conversation in self.conversations)
        return messages + len(self.facts) + len(self.archive.records if self.archive else ())


def read_file(
    path: Path,
    redact: Callable[[str], str],
    *,
    owner: str | None = None,
    pick: str | None = None,
    day_first: bool | None = None,
) -> Contents:
    """Of a file with several people's conversations, those of `pick`, or else those of `owner`."""
    contents = Contents()
    try:
        for name, text in texts_in(path):
            if contents.fault is None:
                _read(contents, name, text, Place(name, redact, day_first))
        _keep_one_group(contents, Place(path.name, redact), owner, pick)
        if not contents.size and contents.archive is None:
            raise contents.fault or FileError(f"{path.name} holds no messages, memories or notes.")
    except ValueError as error:
        raise FileError(f"{error} Nothing was imported.") from None
    for conversation in contents.conversations:
        _date_messages(conversation)
        conversation.thread_id = conversation.thread_id or _thread_id(conversation, redact)
        _tell_messages_apart(conversation)
    return contents


def _read(contents: Contents, name: str, text: str, place: Place) -> None:
    suffix = Path(name).suffix.lower()
    if suffix in NOTES and not (suffix == ".txt" and text.lstrip().startswith(("{", "[{", "[\n"))):
        if is_markdown_export(text):  # as notes, its outdated facts and replies would be the user's words
            raise place.error("a Markdown export is only for reading. Export as .json, and import that.")
        contents.conversations.append(read_notes(text, name, place))
        return
    values, contents.fault = json_values(text, place)
    if len(values) == 1 and is_archive(values[0][0]):
        contents.archive = read_archive(values[0][0], place)
        return
    for found in read_values(values):
        if isinstance(found, Conversation):
            contents.conversations += [found] if found.messages else []
        elif found.text:
            contents.facts.append(found)


def _keep_one_group(contents: Contents, place: Place, owner: str | None, pick: str | None) -> None:
    """Several people's words must never be pooled in one memory by accident."""
    found: list[Conversation | Fact] = [*contents.conversations, *contents.facts]
    keys = {each.key for each in contents.conversations if each.key is not None and each.group is None}
    if (pick or owner) in keys:  # so the keys name people, not threads
        for conversation in contents.conversations:
            conversation.group = conversation.group or conversation.key
    groups = list(dict.fromkeys(each.group for each in found if each.group is not None))
    if pick is None and len(groups) < 2:
        return
    chosen = owner if pick is None else pick
    if pick is not None and pick not in groups and pick.isdecimal() and 1 <= int(pick) <= len(groups):
        chosen = groups[int(pick) - 1]
    if chosen not in groups:
        names = ", ".join(map(place.quoted, groups[:_NAMES_SHOWN])) + ", ..." * (len(groups) > _NAMES_SHOWN)
        if not groups:
            raise place.error("it names no users or samples to pick from. Leave out --pick.")
        problem = f"it has no {place.quoted(pick)}, but" if pick else "it holds"
        raise place.error(
            f"{problem} {len(groups)} separate histories: {names}. Choose one by its name or number with "
            "--pick (pick= in Python)."
        )
    size = contents.size
    contents.conversations = [each for each in contents.conversations if each.group == chosen]
    contents.facts = [each for each in contents.facts if each.group == chosen]
    contents.others = size - contents.size


def _date_messages(conversation: Conversation) -> None:
    """A message without a time takes that of the one before it, or of its conversation."""
    at = conversation.at or next(filter(None, map(time_of, conversation.messages)), None)
    for message in conversation.messages:
        if "at" not in message.additional_kwargs:
            message.additional_kwargs["at"] = at
        at = time_of(message) or at


def _thread_id(conversation: Conversation, redact: Callable[[str], str]) -> str:
    """From how it opens, so that a renamed, re-encoded or longer copy of a log is the same thread."""
    said = (message for message in conversation.messages if role_of(message) == "user")
    opening = next((m for m in said if not is_small_talk(text_of(m))), None)
    if opening is None:
        return "import"
    at = time_of(opening)
    name = digest(words(redact(text_of(opening))), opening.name, at and int(at.timestamp()))
    return f"import-{name[:12]}"


def _tell_messages_apart(conversation: Conversation) -> None:
    """To `observe`, an id used again is an edit, and words used again without an id are a replay."""
    texts: dict[str, str] = {}
    first_said: dict[tuple[str, str], object] = {}
    for message in conversation.messages:
        text, at = text_of(message), time_of(message)
        if message.id and texts.setdefault(message.id, text) != text:
            message.id = None
        if not message.id and first_said.setdefault((message.type, text), at) != at and at:
            message.id = f"{conversation.thread_id}-{len(first_said)}-{int(at.timestamp())}"
