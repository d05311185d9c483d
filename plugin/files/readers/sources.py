"""Choosing the files to read in a folder or a zip, and opening them as text."""

import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TextIO

from langgraph_souvenir.core.text.files import NOT_UNICODE, as_text, read_text
from langgraph_souvenir.files.readers.found import Fields, FileError, Place

MAX_FILE_BYTES = 4 * 2**30
NOTES = (".md", ".markdown", ".mdown", ".txt")
_MAX_RATIO = 300  # chats compress about tenfold
_SMALL = 2**20
_MAX_NESTING = 2
_GZIP = b"\x1f\x8b"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def _named(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{pattern})$", re.IGNORECASE)


_HISTORY = _named(r"conversations(-\d+)?\.json|memories\.json|memories/[^/]+\.json")
_PROJECTS = _named(r"projects\.json|projects/[^/]+\.json")
_MANIFEST = _named(r"manifest[^/]*\.json")
# The other zips of an export hold uploads and artifacts, which may look like anything.
_PART = _named(r"(conversations|memories|projects)[^/]*\.zip")
_ARTIFACT = _named(r"(artifacts/[0-9a-f-]{36}|(frames|design_chats)-\d{3})(/.+|\.zip)")
_INDEX = "/artifact.json"  # in the folder of each artifact
_TRANSCRIPT = _named(r"[^/]+\.jsonl(\.reset\.[^/]+)?|session-[^/]+\.json")


@dataclass(frozen=True, slots=True)
class Source:
    """A file on disk or in a zip."""

    name: str  # with forward slashes, below the folder or the zip that was given
    size: int
    open: Callable[[], IO[bytes]]
    path: Path | None = None

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @contextmanager
    def text(self, place: Place) -> Iterator[TextIO]:
        """Open it as text. Whatever goes wrong while it is read becomes a `FileError`."""
        if self.size > MAX_FILE_BYTES:
            raise place.too_large(f"it has {self.size:,} bytes; the limit is {MAX_FILE_BYTES:,}. Split it.")
        try:
            with self.open() as stream:
                if stream.read(2) == _GZIP:
                    raise place.error("it is compressed. Unpack a log; give a backup to `souvenir restore`.")
                stream.seek(0)
                with as_text(stream) as text:
                    yield text
        except UnicodeError:
            raise place.error(NOT_UNICODE) from None
        except (zipfile.BadZipFile, zlib.error, EOFError):
            raise _damaged(place) from None


@dataclass(frozen=True, slots=True)
class Listing:
    """The files of a folder or a zip, by what their names suggest."""

    size: int
    is_export: bool  # of ChatGPT or Claude: then no other file in it is the user's words
    history: list[Source]
    projects: list[Source]
    transcripts: list[Source]
    notes: list[Source]
    artifacts: int


def file_source(path: Path, name: str) -> Source:
    return Source(name, path.stat().st_size, lambda: path.open("rb"), path)


def list_files(path: Path, place: Place, stack: ExitStack) -> Listing | None:
    """List a folder, a zip, or the downloads beside Claude's manifest. Return None for any other file."""
    if path.is_dir():
        files = _in_folder(path, "")
    elif path.is_file() and (zipfile.is_zipfile(path) or path.suffix.lower() == ".zip"):
        files = _in_zip(file_source(path, ""), place, stack)
    elif parts := _manifest_parts(file_source(path, path.name)):
        files = [file_source(path, path.name), *_beside(path, parts)]
    else:
        return None
    parts = [part for file in files for part in _manifest_parts(file)]
    files = list(_with_inner_zips(files, place, stack, _MAX_NESTING))
    folders = tuple(file.name.removesuffix("artifact.json") for file in files if file.name.endswith(_INDEX))
    artifacts = {file.name for file in files if _ARTIFACT.search(file.name) or file.name.startswith(folders)}
    others = [file for file in files if file.name not in artifacts]
    history = [file for file in others if _HISTORY.search(file.name)]
    _check_parts(parts, history, place)
    return Listing(
        size=len(files),
        is_export=bool(history or artifacts or parts),
        history=history,
        projects=[file for file in others if _PROJECTS.search(file.name)],
        transcripts=[file for file in others if _TRANSCRIPT.search(file.name)],
        notes=[file for file in others if file.suffix in NOTES],
        artifacts=len(artifacts),
    )


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in PurePosixPath(name).parts)


def _in_folder(folder: Path, prefix: str) -> list[Source]:
    named = ((prefix + file.relative_to(folder).as_posix(), file) for file in sorted(folder.rglob("*")))
    return [file_source(file, name) for name, file in named if not _is_hidden(name) and file.is_file()]


def _in_zip(source: Source, place: Place, stack: ExitStack) -> list[Source]:
    place = place.at(source.name) if source.name else place
    try:
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(source.open())))
    except _DAMAGE:
        raise _damaged(place) from None

    def open_member(member: zipfile.ZipInfo) -> IO[bytes]:
        if member.file_size > max(_SMALL, _MAX_RATIO * member.compress_size):
            raise place.too_large(
                f"a file in it grows from {member.compress_size:,} to {member.file_size:,} bytes, which no "
                "real export does. If you trust it, unpack it and import the folder."
            )
        try:
            return archive.open(member)
        except _DAMAGE:
            raise _damaged(place) from None

    prefix = f"{source.name}/" if source.name else ""
    named = ((m.filename.replace("\\", "/"), m) for m in archive.infolist() if not m.is_dir())
    return [
        Source(prefix + name, member.file_size, partial(open_member, member))
        for name, member in named
        # A zip of ~/.claude starts with a hidden folder.
        if not _is_hidden(name.removeprefix("."))
    ]


def _with_inner_zips(files: list[Source], place: Place, stack: ExitStack, depth: int) -> Iterator[Source]:
    names = {file.name for file in files}
    for file in files:
        is_part = _PART.search(file.name) or (len(files) == 1 and file.suffix == ".zip")
        if not (depth and is_part and not _ARTIFACT.search(file.name)):
            yield file
            continue
        for inner in _with_inner_zips(_in_zip(file, place, stack), place, stack, depth - 1):
            if inner.name.replace(".zip/", "/") not in names:  # else it lies unpacked beside its zip
                yield inner


def _manifest_parts(file: Source) -> list[str]:
    """Return the names of the zips that Claude's manifest lists; none if the file is something else."""
    if _MANIFEST.search(file.name) and file.size < _SMALL:
        with suppress(ValueError, *_DAMAGE), as_text(file.open()) as text:
            names = (Fields(part).name("filename") for part in Fields(json.load(text)).items("data_files"))
            return [name for name in names if name and re.fullmatch(r"[\w-]+\.zip", name)]
    return []


def _beside(manifest: Path, parts: list[str]) -> Iterator[Source]:
    """Find the parts of an export next to its manifest, zipped or unpacked."""
    for name in [*parts, *(part.removesuffix(".zip") for part in parts), "conversations.json", "memories"]:
        if (path := manifest.with_name(name)).is_dir():
            yield from _in_folder(path, f"{name}/")
        elif path.is_file():
            yield file_source(path, name)


def _check_parts(parts: list[str], history: list[Source], place: Place) -> None:
    """Warn of conversations or memories that the manifest lists, and that were not downloaded."""
    wanted = [part for part in parts if part.startswith(("conversations", "memories"))]
    if wanted and not history:
        raise place.error(
            f"the manifest only lists downloads. Download {' and '.join(wanted)} from the links in it, "
            "into the same folder."
        )
    for category in ("conversations", "memories"):
        listed = [part for part in wanted if part.startswith(category)]
        if len(listed) > sum(category in file.name.lower() for file in history):
            absent = [p for p in listed if not any(p.removesuffix(".zip") in file.name for file in history)]
            place.tally.warnings.append(
                f"The manifest lists {', '.join(absent)}, which is missing. Download it into the same "
                "folder, and import again."
            )


def text_beside(source: Source, relative: str) -> str | None:
    """Return the text of a small file near this one on disk, if there is one."""
    with suppress(OSError, ValueError):
        path = source.path and source.path.resolve().parent / relative
        if path and path.is_file() and path.stat().st_size < _SMALL:
            return read_text(path)
    return None


def _damaged(place: Place) -> FileError:
    return place.error("the zip is damaged or encrypted. Download it again, or unpack it.")
