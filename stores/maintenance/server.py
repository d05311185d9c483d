"""Chroma's server on a folder, under a supervisor that holds the lock, repairs and scrubs."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httpx

from langgraph_souvenir.core.errors import StoreError, StoreLockedError
from langgraph_souvenir.stores.chroma.failures import explain, is_nearly_full
from langgraph_souvenir.stores.chroma.folder import SERVER_LOCK, Address, Folder
from langgraph_souvenir.stores.chroma.manifest import Manifest
from langgraph_souvenir.stores.chroma.metadata import MetadataStore
from langgraph_souvenir.stores.chroma.migrations import migrated
from langgraph_souvenir.stores.chroma.repair import connect, tidy
from langgraph_souvenir.stores.maintenance.opening import FolderName, path_of

logger = logging.getLogger("langgraph_souvenir")
_HOST = "127.0.0.1"
_TICK = 0.1
_START_SECONDS = 60.0
_STOP_SECONDS = 15.0


def serve(folder: FolderName, *, port: int = 0, on_ready: Callable[[str], None] | None = None) -> None:
    """Serve the folder on loopback until a signal ends it. `on_ready` gets the URL; port 0 is any."""
    supervise(path_of(folder), port, on_ready, linger=None)


def supervise(path: Path, port: int, on_ready: Callable[[str], None] | None, linger: float | None) -> None:
    """Serve a folder. With `linger`, also stop once there has been no client for that many seconds."""
    if isinstance(port, bool) or not isinstance(port, int) or not 0 <= port <= 65_535:
        raise ValueError(f"port must be a whole number from 0 to 65,535, not {port!r}.")
    with _signalled() as stopping, closing(_locked(path)) as folder, ExitStack() as cleanup:
        cleanup.callback(folder.announce, None)
        try:
            folder.announce(Address())
            any_port, port = port == 0, _free(port)
            check_room(path)
            _prepare(folder, upgrade=any_port)
            while not stopping:
                folder.needs_scrub = True  # clients erase without telling us
                try:
                    with _server(path, port) as process:
                        address = Address(f"http://{_HOST}:{port}", uuid.uuid4().hex, os.getpid())
                        folder.announce(address)
                        if on_ready:
                            on_ready(address.url)
                        on_ready = None
                        _watch(folder, address, process, stopping, linger)
                finally:
                    tidy(connect(folder))
        except OSError as error:
            raise StoreError(f"Serving {path} failed: {explain(error, path)}.") from error


def _prepare(folder: Folder, *, upgrade: bool) -> None:
    """Repair and scrub the folder. Upgrade it only if no older worker can be waiting at a known port."""
    connection = connect(folder)
    try:
        metadata = MetadataStore(connection)
        if upgrade and not folder.has_older_clients() and (manifest := Manifest.read(metadata)):
            migrated(metadata, manifest)
    finally:
        tidy(connection)


def check_room(path: Path) -> None:
    """Raise if the disk is nearly full. After a failed write, Chroma's server may hang or lose writes."""
    if is_nearly_full(path):
        raise StoreError(f"The disk is full, so {path} cannot be served. All that was stored is safe.")


def _locked(path: Path) -> Folder:
    try:
        return Folder(path)
    except StoreLockedError:
        address = Address.of(path)
        held = (
            f"is served already, at {address.url}"
            if address and address.url
            else "is open in another process"
        )
        raise StoreLockedError(f"{path} {held}. Stop that first.") from None


def _watch(
    folder: Folder,
    address: Address,
    process: subprocess.Popen[bytes],
    stopping: list[int],
    linger: float | None,
) -> None:
    needed_at = time.monotonic()
    while not stopping and process.poll() is None:
        time.sleep(_TICK)
        check_room(folder.path)
        if linger is None or folder.has_clients():
            needed_at = time.monotonic()
        elif time.monotonic() - needed_at > linger:
            folder.announce(Address())
            if not folder.has_clients():
                stopping.append(0)
                return
            folder.announce(address)
    folder.announce(Address())
    if not stopping:
        logger.warning("Chroma's server ended with status %s, and is started again.", process.returncode)


@contextmanager
def _server(path: Path, port: int) -> Iterator[subprocess.Popen[bytes]]:
    configuration = path / "souvenir.server.yaml"
    settings = {"listen_address": _HOST, "port": port, "persist_path": str(path), "allow_reset": False}
    configuration.write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
    script = Path(__file__).with_name("server_process.py")
    with subprocess.Popen(
        [sys.executable, "-P", script, path / SERVER_LOCK, configuration],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        bufsize=0,
        env={name: value for name, value in os.environ.items() if not name.startswith("CHROMA_")},
        start_new_session=True,  # Ctrl-C is for the supervisor
    ) as process:
        try:
            _await_ready(process, port)
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
            process.kill()


def _await_ready(process: subprocess.Popen[bytes], port: int) -> None:
    assert process.stdin and process.stderr
    said = deque[bytes](maxlen=5)
    while (line := process.stderr.readline()) and line.strip() != b"locked":
        said.append(line)
    with suppress(BrokenPipeError):
        process.stdin.write(b"!")
    threading.Thread(target=_drain, args=[process.stderr, said], daemon=True).start()
    deadline = time.monotonic() + _START_SECONDS
    with httpx.Client(trust_env=False, verify=False, timeout=1) as http:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if http.get(f"http://{_HOST}:{port}/api/v2/heartbeat").is_success:
                    return
            time.sleep(0.02)
    raise StoreError(f"Chroma's server did not start. {b''.join(said).decode(errors='replace').strip()}")


def _drain(lines: Iterator[bytes], last: deque[bytes]) -> None:
    with suppress(ValueError, OSError):  # the pipe is closed under it
        for line in lines:
            last.append(line)


def _free(port: int) -> int:
    try:
        with socket.create_server((_HOST, port)) as listener:
            return int(listener.getsockname()[1])
    except OSError as error:
        raise StoreError(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.") from None


@contextmanager
def _signalled() -> Iterator[list[int]]:
    """Yield a list that is empty until a signal comes. An event would take a lock in the handler."""
    received: list[int] = []
    names = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        names.append(signal.SIGHUP)
    earlier = {name: signal.signal(name, lambda number, _: received.append(number)) for name in names}
    try:
        yield received
    finally:
        for name, handler in earlier.items():
            signal.signal(name, handler)
