"""An embedded store's folder: one process at a time."""

import os
from pathlib import Path

from filelock import FileLock, Timeout

from langgraph_souvenir.core.errors import StoreError, StoreLockedError


class Folder:
    """Holds the exclusive lock. Two processes writing one Chroma folder would corrupt it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / "souvenir.lock", thread_local=False)
        self._scrub_marker = path / "souvenir.scrub"
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not os.access(path, os.W_OK):
                raise PermissionError(13, "Permission denied")
            self._lock.acquire(timeout=0)
        except Timeout:
            raise StoreLockedError(
                f"Another process has {path} open. Close it, or share the folder: "
                f"run `souvenir serve --store {path}` first, and every process will use that server."
            ) from None
        except OSError as error:
            raise StoreError(
                f"Cannot keep a memory in {path}: {error.strerror}. Choose a folder that you can write to."
            ) from error

    @property
    def needs_scrub(self) -> bool:
        """Whether erased text may linger in the files. Kept on disk, so that a crash does not lose it."""
        return self._scrub_marker.exists()

    @needs_scrub.setter
    def needs_scrub(self, needed: bool) -> None:
        if needed:
            self._scrub_marker.touch()
        else:
            self._scrub_marker.unlink(missing_ok=True)

    def release(self) -> None:
        self._lock.release()
