"""Files in and out of a memory."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from langgraph_souvenir.engine.memory import Memory
    from langgraph_souvenir.files.importing import Imported

__all__ = ["export_file", "import_file"]


def import_file(
    memory: "Memory",
    path: str | Path,
    *,
    user_id: str | None = None,
    space: str | None = None,
    pick: str | None = None,
    day_first: bool | None = None,
) -> "Imported":
    """Stores a chat log, a ChatGPT, Claude, mem0 or Souvenir export, or Markdown notes. Twice adds nothing.

    Args:
        user_id: Whose memory it becomes. A Souvenir export names its own owner, which this replaces.
        pick: In a file with several people's histories, the name or number of the one to take.
        day_first: How to read a date such as 01/02/2024, which is refused otherwise.

    Raises:
        ValueError: The file cannot be read. The message says where, why, and what was imported.
    """
    from langgraph_souvenir.engine.memory import engine_of
    from langgraph_souvenir.files.importing import store
    from langgraph_souvenir.files.reading import read_file

    redact = engine_of(memory).redactor.redact
    contents = read_file(
        Path(path).expanduser(), redact, owner=user_id or space, pick=pick, day_first=day_first
    )
    return store(memory, contents, user_id, space)


def export_file(
    memory: "Memory",
    path: str | Path,
    *,
    user_id: str | None = None,
    space: str | None = None,
    format: str | None = None,
) -> int:
    """Writes every record of a user or a space, and returns how many.

    Args:
        format: "json", which `import_file` reads back whole, "graphml" or "markdown". By default the
            file's extension says which.
    """
    from langgraph_souvenir.files.exporting import exported, format_of, write_whole

    target = Path(path).expanduser()
    lines, count = exported(memory, user_id, space, format_of(target, format))
    write_whole(target, lines)
    return count
