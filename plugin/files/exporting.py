"""Writing an owner's memory out."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from langgraph_souvenir.core.records import Owner, Record
from langgraph_souvenir.engine.memory import Memory, engine_of
from langgraph_souvenir.engine.write.restore import lone_centroids
from langgraph_souvenir.files.archive import Archive, archive_lines
from langgraph_souvenir.files.views import graphml_lines, markdown_lines

_FORMATS = {"json": "json", "graphml": "graphml", "markdown": "markdown", "md": "markdown"}


def format_of(path: Path, named: str | None) -> str:
    """Return the format that was named, or else the one that the file's name ends in."""
    format = _FORMATS.get((named or path.suffix).lower().removeprefix("."))
    if format is None:
        raise ValueError(
            f"There is no export format {named!r}. Choose json, graphml or markdown."
            if named
            else f"Cannot tell a format from the name {path.name}. End it in .json, .graphml or .md."
        )
    return format


def exported(
    memory: Memory, user_id: str | None, space: str | None, format: str, scope: str | None = None
) -> tuple[Iterator[str], int]:
    """Return the lines of an export, and how many records it holds."""
    engine, owner = engine_of(memory), Owner.of(user_id, space)
    records: list[Record] = memory.records(user_id=user_id, space=space, status=None, scope=scope)
    if format == "json":
        archive = Archive(owner, records, lone_centroids(engine, owner, records))
        return archive_lines(archive, engine.now()), len(records)
    return graphml_lines(records) if format == "graphml" else markdown_lines(owner, records), len(records)


def write_whole(path: Path, lines: Iterable[str]) -> None:
    """Write a file that only its owner can read. A failure leaves the file that was there."""
    if path.exists() and not path.is_file() and not path.is_dir():  # a pipe or a device is not replaced
        return _write(path, lines)
    try:
        handle, name = tempfile.mkstemp(dir=path.resolve().parent, prefix=".souvenir-")
        os.close(handle)
        try:
            _write(Path(name), lines)
            Path(name).replace(path.resolve())
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _write(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
