"""Private folders for copies of a store. Erasure does not reach them, so none may be left lying."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".souvenir-scratch-"
_LOCK, _WORK = "lock", "work"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a private folder, and remove it afterwards. First remove those of killed processes."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    for work in parent.glob(f"{_PREFIX}*/{_WORK}"):
        with suppress(OSError):  # it is in use, or another account's
            if not work.parent.is_symlink():
                with FileLock(work.with_name(_LOCK), timeout=0):
                    shutil.rmtree(work)
                shutil.rmtree(work.parent)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as home,
        FileLock(Path(home, _LOCK), thread_local=False),
    ):
        work = Path(home, _WORK)
        work.mkdir()  # only now, so that nobody takes a new folder for an abandoned one
        yield work
