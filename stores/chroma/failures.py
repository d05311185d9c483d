"""Says why a call to Chroma failed, without quoting what was stored."""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

from langgraph_souvenir.stores.chroma.internals import RESTORE

_LITTLE_ROOM = 8 * 2**20


def is_nearly_full(path: Path) -> bool:
    return shutil.disk_usage(path).free < _LITTLE_ROOM


def explain(error: BaseException, path: Path | None) -> str:
    """Return the cause of a failure. Of an error that may quote its arguments, only the type."""
    text = str(error)
    if path and _lacks_room(path, text):
        return "the disk is full, or a limit on file size is reached. All that was stored is safe"
    if "malformed" in text or "not a database" in text:
        return f"its database file is damaged. {RESTORE}"
    quotable = isinstance(error, OSError) or type(error).__name__ in ("InternalError", "OperationalError")
    return text if quotable else type(error).__name__


def _lacks_room(path: Path, message: str) -> bool:
    if any(sign in message for sign in ("disk is full", "No space left", "File too large", "quota exceeded")):
        return True
    with suppress(OSError):
        if is_nearly_full(path):
            return True
        if sys.platform != "win32":
            import resource

            most = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
            largest = max((each.stat().st_size for each in path.rglob("*")), default=0)
            return most != resource.RLIM_INFINITY and most - largest < _LITTLE_ROOM
    return False
