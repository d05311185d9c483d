"""Files in and out of a memory."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from langgraph_souvenir.engine.memory import Memory
    from langgraph_souvenir.files.importing import Imported

__all__ = ["export_file", "import_file"]
logger = logging.getLogger("langgraph_souvenir")


def import_file(
    memory: "Memory",
    path: str | Path,
    *,
    user_id: str | None = None,
    space: str | None = None,
    scope: str | None = None,
    pick: str | None = None,
    day_first: bool | None = None,
) -> "Imported":
    """Store a chat log, agents' transcripts, notes, or a ChatGPT, Claude, mem0 or Souvenir export.

    Importing the same file again adds nothing, and completes an import that was interrupted.

    Args:
        memory: Where to store it.
        path: A file, a zip or a folder.
        user_id: Whose memory it becomes. A Souvenir export names its own owner, which this replaces.
        space: A shared space, in place of a user.
        scope: The scope for everything in the file. By default a coding agent's transcript goes into the
            scope of its project, a Souvenir export keeps its scopes, and the rest has none.
        pick: In a file with several people's histories, the name or number of the one to take.
        day_first: How to read a date such as 01/02/2024, which is refused otherwise.

    Returns:
        How much was read, stored and skipped. Its warnings are logged too.

    Raises:
        ValueError: The file cannot be read. The message says where, why, and what was imported.

    Example:
        >>> import_file(memory, "~/.claude/projects", user_id="ann").scopes
        ('blog', 'shop')
    """
    from langgraph_souvenir.core.limits import check_scope
    from langgraph_souvenir.engine.memory import engine_of
    from langgraph_souvenir.files.importing import store
    from langgraph_souvenir.files.reading import read_file

    redact, scope = engine_of(memory).redactor.redact, check_scope(scope)
    contents = read_file(
        Path(path).expanduser(), redact, owner=user_id or space, pick=pick, day_first=day_first
    )
    imported = store(memory, contents, user_id, space, scope)
    for warning in imported.warnings:
        logger.warning("%s: %s", Path(path).name, warning)
    return imported


def export_file(
    memory: "Memory",
    path: str | Path,
    *,
    user_id: str | None = None,
    space: str | None = None,
    scope: str | None = None,
    format: str | None = None,
) -> int:
    """Write the records of a user or a space to a file, whatever their status.

    Args:
        memory: Where they are.
        path: The file to write. One that exists is replaced.
        user_id: Whose records to write.
        space: A shared space, in place of a user.
        scope: Write only the records of this scope. By default, all of them.
        format: "json", which `import_file` reads back whole, "graphml" or "markdown". By default the
            file's extension says which.

    Returns:
        How many records were written.

    Raises:
        ValueError: No owner is named, or the format is unknown.
        OSError: The file cannot be written.

    Example:
        >>> export_file(memory, "ann.json", user_id="ann")
        42
    """
    from langgraph_souvenir.files.exporting import exported, format_of, write_whole

    target = Path(path).expanduser()
    lines, count = exported(memory, user_id, space, format_of(target, format), scope)
    write_whole(target, lines)
    return count
