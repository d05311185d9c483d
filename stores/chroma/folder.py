"""A store's folder: one process holds it, and may serve it to the others."""

import json
import os
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from langgraph_souvenir.core.errors import StoreError, StoreLockedError
from langgraph_souvenir.stores.chroma import formats

SERVER_LOCK = "souvenir.server.lock"
SERVER_TIMEOUT = 300.0  # seconds to wait for a server that is repairing or scrubbing its folder
_ADDRESS = "souvenir.server"
_CLIENTS = "souvenir.clients"


@dataclass(frozen=True, slots=True)
class Address:
    """Where a folder is served. Without a URL, the server is starting or stopping."""

    url: str = ""
    run: str = ""  # differs after each restart
    pid: int = 0  # the supervisor, for whoever wants to stop it

    @classmethod
    def of(cls, path: Path) -> "Address | None":
        try:
            return cls(**json.loads((path / _ADDRESS).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None


class Folder:
    """Holds the exclusive lock. Two processes writing one Chroma folder would corrupt it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / "souvenir.lock", thread_local=False)
        self._scrub_marker = path / "souvenir.scrub"
        try:
            make(path)
            self._lock.acquire(timeout=0)
        except Timeout:
            raise StoreLockedError(
                f"Another process has {path} open. Close it, or share the folder: "
                f"run `souvenir serve --store {path}` first, and every process will use that server."
            ) from None
        except OSError as error:
            raise _unwritable(path, error) from error
        try:
            self.announce(None)
            self._outwait_server()
        except BaseException:
            self.close()
            raise

    @property
    def needs_scrub(self) -> bool:
        """Whether erased text may linger in the files. Kept on disk, so that a crash does not lose it."""
        return self._scrub_marker.exists()

    @needs_scrub.setter
    def needs_scrub(self, needed: bool) -> None:
        if not needed:
            self._scrub_marker.unlink(missing_ok=True)
        elif not self.needs_scrub:
            self._scrub_marker.touch()

    @property
    def needs_scrub_since(self) -> float:
        return self._scrub_marker.stat().st_mtime

    def announce(self, address: Address | None) -> None:
        if address is None:
            return (self.path / _ADDRESS).unlink(missing_ok=True)
        partial = self.path / f"{_ADDRESS}.new"
        partial.write_text(json.dumps(asdict(address)))
        partial.replace(self.path / _ADDRESS)
        return None

    def has_clients(self) -> bool:
        """Tell whether a living process holds a `Ticket`."""
        return any(self._live_tickets())

    def has_older_clients(self) -> bool:
        """Tell whether a process that writes an older format waits for this folder's server."""
        return any(not ticket.endswith(f"-format{formats.FORMAT}") for ticket in self._live_tickets())

    def close(self) -> None:
        self._lock.release()

    def _live_tickets(self) -> Iterator[str]:
        """Yield the names of the tickets that are held, and remove those of dead processes."""
        for ticket in (self.path / _CLIENTS).glob("[0-9]*-*"):
            try:
                with FileLock(ticket, timeout=0):
                    pass
            except Timeout:
                yield ticket.name
                continue
            if time.time() - int(ticket.name.partition("-")[0]) > 60:  # a new one is about to be locked
                ticket.unlink(missing_ok=True)

    def _outwait_server(self) -> None:
        """Wait for a server whose supervisor was killed. It stops by itself in a moment."""
        if (self.path / SERVER_LOCK).exists():
            try:
                with FileLock(self.path / SERVER_LOCK, timeout=10):
                    pass
            except Timeout:
                raise StoreLockedError(f"A Chroma server is still running on {self.path}.") from None


class Ticket:
    """Tells a folder's server that this process needs it. `revive` starts one again if it has died."""

    def __init__(self, path: Path, revive: Callable[[], None] | None = None) -> None:
        self.path = path
        self.revive = revive
        self._file = path / _CLIENTS / f"{time.time():.0f}-{uuid.uuid4().hex}-format{formats.FORMAT}"
        self._lock = FileLock(self._file, thread_local=False)
        try:
            make(path)
            self._file.parent.mkdir(exist_ok=True)
            self._lock.acquire()
        except OSError as error:
            raise _unwritable(path, error) from error

    def close(self) -> None:
        self._lock.release()
        self._file.unlink(missing_ok=True)


reserved: dict[tuple[int, Path], Ticket] = {}  # by process and folder, for the next `enter`


def enter(path: Path) -> Folder | Ticket:
    """Lock the folder, or if it is served, return a ticket for its server."""
    ticket, deadline = reserved.pop((os.getpid(), path), None), time.monotonic() + SERVER_TIMEOUT
    try:
        while True:
            try:
                return Folder(path)
            except StoreLockedError:
                if Address.of(path) is None or time.monotonic() > deadline:
                    raise
            # The ticket comes first: an idle server withdraws its address, then looks for tickets.
            ticket = ticket or Ticket(path)
            if (address := Address.of(path)) and address.url:
                granted, ticket = ticket, None
                return granted
            time.sleep(0.05)
    finally:
        if ticket:
            ticket.close()


def make(path: Path) -> None:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(path, os.W_OK):
        raise PermissionError(13, "Permission denied")


def _unwritable(path: Path, error: OSError) -> StoreError:
    return StoreError(
        f"Cannot keep a memory in {path}: {error.strerror}. Choose a folder that you can write to."
    )
