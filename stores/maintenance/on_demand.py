"""A folder's server that nobody has to start or stop."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

from filelock import FileLock

from langgraph_souvenir.core.errors import StoreError, StoreLockedError
from langgraph_souvenir.stores.chroma.folder import SERVER_TIMEOUT, Address, Folder, Ticket, reserved
from langgraph_souvenir.stores.maintenance.opening import FolderName, path_of
from langgraph_souvenir.stores.maintenance.server import check_room, supervise

_LINGER = 3.0  # seconds without a client, after which the server stops


def ensure_served(folder: FolderName) -> None:
    """Start a detached server unless somebody holds the folder. Then open the folder as usual.

    The server stays until this process has opened and closed the folder, or has ended, and so have the
    others. If it dies before that, one of them starts it again.
    """
    path = path_of(folder)
    key = (os.getpid(), path)
    if key not in reserved:
        reserved[key] = Ticket(path, revive=partial(_start, path))
    _start(path)


def _start(path: Path) -> None:
    deadline = time.monotonic() + SERVER_TIMEOUT
    with FileLock(path / "souvenir.start.lock"):
        while time.monotonic() < deadline:
            try:
                Folder(path).close()
            except StoreLockedError:
                if (address := Address.of(path)) is None or address.url:
                    return
                time.sleep(0.05)  # its server is starting or stopping
            else:
                return _spawn(path, deadline)
    raise StoreError(f"The server of {path} is still starting or stopping after {SERVER_TIMEOUT:g} seconds.")


def _spawn(path: Path, deadline: float) -> None:
    check_room(path)
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import run; run()", path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
        threading.Thread(target=process.wait, name="souvenir-reaper", daemon=True).start()
        while not (address := Address.of(path)) or not address.url:
            if process.returncode is not None or time.monotonic() > deadline:
                errors.seek(0)
                said = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise StoreError(f"No server could be started for {path}. {said}")
            time.sleep(0.02)


def run() -> None:
    """Serve the folder that the command line names. This is the detached process."""
    try:
        supervise(Path(sys.argv[1]), 0, None, _LINGER)
    except StoreError as error:
        sys.exit(str(error))
