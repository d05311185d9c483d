"""Reading a file, a folder or a zip, and checking all of it before anything is stored."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from langgraph_souvenir.core.messages import role_of
from langgraph_souvenir.core.records import digest
from langgraph_souvenir.core.text.smalltalk import is_small_talk
from langgraph_souvenir.core.text.terms import words
from langgraph_souvenir.files.archive import Archive, is_archive, read_archive
from langgraph_souvenir.files.readers import notes, tables
from langgraph_souvenir.files.readers.agents import Reader, transcript_reader
from langgraph_souvenir.files.readers.found import (
    ChatLog,
    Fact,
    Fields,
    FileError,
    Found,
    Page,
    Place,
    Tally,
    TooLarge,
    Values,
)
from langgraph_souvenir.files.readers.json_stream import JsonStream
from langgraph_souvenir.files.readers.logs import items_of, read_values
from langgraph_souvenir.files.readers.mem0 import missing_pages
from langgraph_souvenir.files.readers.sources import NOTES, Listing, Source, file_source, list_files
from langgraph_souvenir.files.views import is_markdown_export

_NAMES_SHOWN = 12
_START = 2**16  # characters that tell a file's format
_FIRST_VALUES = 30  # lines that tell which agent wrote a transcript


@dataclass(slots=True)
class Contents:
    """What an import found."""

    conversations: list[ChatLog] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    pages: list[Page] = field(default_factory=list)
    archive: Archive | None = None
    others: int = 0  # messages and facts that were left out, as other people's
    fault: FileError | None = None  # a broken line, before which the rest was read
    tally: Tally = field(default_factory=Tally)

    @property
    def size(self) -> int:
        """How many messages, facts and records there are. A field of a profile counts as its message."""
        messages = sum(len(conversation.messages) for conversation in self.conversations)
        facts = sum(fact.note_id is None for fact in self.facts)
        return messages + facts + len(self.archive.records if self.archive else ())

    def add(self, found: Found) -> None:
        for each in found:
            if isinstance(each, ChatLog):
                self.conversations += [each] if each.messages else []
            elif isinstance(each, Fact):
                self.facts += [each] if each.text else []
            else:
                self.pages.append(each)


def read_file(
    path: Path,
    redact: Callable[[str], str],
    *,
    owner: str | None = None,
    pick: str | None = None,
    day_first: bool | None = None,
) -> Contents:
    """Read what is at `path`. Of several people's histories, keep that of `pick`, or else of `owner`."""
    contents = Contents()
    place = Place(path.name or str(path), redact, day_first, contents.tally)
    try:
        with ExitStack() as open_zips:
            if listing := list_files(path, place, open_zips):
                _read_listing(contents, listing, place)
            else:
                _read_source(contents, file_source(path, path.name), place)
        _keep_one_group(contents, place, owner, pick)
        if not contents.size and contents.archive is None:
            skipped = f" Skipped: {describe(contents.tally.skipped)}." if contents.tally.skipped else ""
            raise contents.fault or FileError(f"{place.label} holds no messages, memories or notes.{skipped}")
    except OSError as error:
        cause = f"Cannot read {error.filename or path}: {error.strerror or error}. Check the path."
        raise FileError(f"{cause} Nothing was imported.") from None
    except ValueError as error:
        raise FileError(f"{error} Nothing was imported.") from None
    contents.tally.warnings += filter(None, [missing_pages(contents.pages)])
    for conversation in contents.conversations:
        _date_messages(conversation)
        conversation.thread_id = conversation.thread_id or _thread_id(conversation, redact)
        _tell_messages_apart(conversation)
    return contents


def describe(skipped: Mapping[str, int]) -> str:
    """Put the counts of what was skipped in words."""
    return ", ".join(f"{what} ({count:,})" for what, count in skipped.items())


def _read_listing(contents: Contents, listing: Listing, place: Place) -> None:
    """Read a data export, or else transcripts, or else notes: a model wrote the Markdown of the first two."""
    read = 0
    if not listing.is_export:
        read = sum(
            _read_transcript(contents, source, place.at(source.name)) for source in listing.transcripts
        )
        _name_local_sender(contents)
    if not read:
        for source in listing.history if listing.is_export else listing.notes:
            if contents.fault is None:
                _read_source(contents, source, place.at(source.name))
                read += 1
    if not read and not listing.artifacts:
        raise place.error("it holds no conversations.json, transcripts or Markdown notes. Name a file in it.")
    if any(fact.scope for fact in contents.facts):
        names = dict(chain.from_iterable(_project_names(source, place) for source in listing.projects))
        for fact in contents.facts:
            fact.scope = names.get(fact.scope, fact.scope)
    place.skip("artifacts", listing.artifacts)
    place.skip("other files", listing.size - listing.artifacts - read)


def _read_source(contents: Contents, source: Source, place: Place) -> None:
    """Read one file. Only notes and tables are told by their names."""
    with source.text(place) as text:
        start = text.read(_START)
        text.seek(0)
        is_json = start.lstrip().startswith(("{", "[{", "[\n"))
        is_markdown = source.suffix in NOTES and source.suffix != ".txt"
        is_table = source.suffix in tables.TABLES and not is_json
        if not (is_json or is_markdown) and (header := tables.find_header(start, is_table=is_table)):
            contents.add(read_values(tables.read_rows(text, header, place)))
        elif is_table:
            raise place.error('no line names the columns of a log, such as "role,content" or "user,ai".')
        elif is_markdown or (source.suffix == ".txt" and not is_json):
            if is_markdown_export(start):  # as notes, its outdated facts and replies would be the user's
                raise place.error("a Markdown export is only for reading. Export as .json, and import that.")
            contents.add(notes.read_notes(text.read(notes.MAX_CHARACTERS + 1), source.name, place))
        else:
            reader, values = _recognise(JsonStream(text, place).values())
            contents.add(iter(reader(values, source)) if reader else read_values(_plain(contents, values)))


def _read_transcript(contents: Contents, source: Source, place: Place) -> bool:
    """Read a file if it is an agent's transcript, and return whether it is."""
    place.tally.empty_entries = 0
    try:
        with source.text(place) as text:
            reader, values = _recognise(JsonStream(text, place).values())
            contents.add(iter(reader(values, source) if reader else ()))
    except TooLarge:
        raise
    except FileError as error:  # one damaged session must not hold up months of others
        place.tally.warnings.append(f"Skipped {error}")
        return False
    return reader is not None


def _recognise(values: Values) -> tuple[Reader | None, Values]:
    """Look at the first values for the marks of an agent's transcript. Return its reader, and all values."""
    first: list[tuple[object, Place]] = []
    for value, place in values:
        if isinstance(value, list | Iterator):
            if first:
                return transcript_reader([seen for seen, _ in first]), chain(first, [(value, place)], values)
            if isinstance(value, list) and not all(isinstance(item, dict) for item in value[:1]):
                return None, chain([(value, place)], values)
            reader, items = _recognise(items_of(value, place))  # the lines, saved as one list
            return reader, chain([(items, place)], values)
        first.append((value, place))
        if len(first) == _FIRST_VALUES or is_archive(value):
            break
    return transcript_reader([seen for seen, _ in first]), chain(first, values)


def _plain(contents: Contents, values: Values) -> Values:
    """Pass on the values of a log up to its first broken line. Souvenir's own export is taken out."""
    for number, (value, place) in enumerate(values):
        if isinstance(value, FileError):
            contents.fault = value
            return
        if contents.archive or (number and is_archive(value)):
            raise place.error("a Souvenir export must be alone in its file.")
        if is_archive(value):
            contents.archive = read_archive(value, place)
        else:
            yield value, place


def _project_names(source: Source, place: Place) -> Iterator[tuple[str | None, str]]:
    """Yield the id and name of each Claude project in a file. Without them, the ids name the scopes."""
    with suppress(FileError), source.text(place) as text:
        for value, _ in JsonStream(text, place).values():
            for item, _ in items_of(value if isinstance(value, list | Iterator) else [value], place):
                if (project := Fields(item)).name("uuid") and (name := project.name("name")):
                    yield project.name("uuid"), name


def _name_local_sender(contents: Contents) -> None:
    """Among the transcripts of several senders, let those typed on the machine itself be picked too."""
    if len({each.group for each in contents.conversations} - {None}) > 1:
        for conversation in contents.conversations:
            conversation.group = conversation.group or "local"


def _keep_one_group(contents: Contents, place: Place, owner: str | None, pick: str | None) -> None:
    """Keep one person's history, since several must never be pooled in one memory by accident."""
    found: list[ChatLog | Fact] = [*contents.conversations, *contents.facts]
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


def _date_messages(conversation: ChatLog) -> None:
    """Give a message without a time that of the one before it, or of its conversation."""
    at = conversation.at or next((message.at for message in conversation.messages if message.at), None)
    for message in conversation.messages:
        if not (message.id or "").startswith("note-"):  # a note's date comes from its own headings
            at = message.at = message.at or at


def _thread_id(conversation: ChatLog, redact: Callable[[str], str]) -> str:
    """Name a thread by how it opens, so that a renamed, re-encoded or longer copy is the same thread."""
    said = (message for message in conversation.messages if role_of(message.to_langchain()) == "user")
    opening = next((message for message in said if not is_small_talk(message.text)), None)
    if opening is None:
        return "import"
    name = digest(words(redact(opening.text)), opening.name, opening.at and int(opening.at.timestamp()))
    return f"import-{name[:12]}"


def _tell_messages_apart(conversation: ChatLog) -> None:
    """Mend ids for `observe`: to it, an id used again is an edit, and words said again are a replay."""
    texts: dict[str, str] = {}
    first_said: dict[tuple[str, str], object] = {}
    for message in conversation.messages:
        text, at = message.text, message.at
        if message.id and texts.setdefault(message.id, text) != text:
            message.id = None
        if not message.id and first_said.setdefault((message.role, text), at) != at and at:
            message.id = f"{conversation.thread_id}-{len(first_said)}-{int(at.timestamp())}"
