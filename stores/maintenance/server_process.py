"""A script: Chroma's server, which ends with the supervisor that holds the other end of its input."""

import os
import sys
import threading

import chromadb_rust_bindings  # type: ignore[import-untyped]
from filelock import FileLock


def main(lock: str, configuration: str) -> None:
    # Whoever takes the folder from a killed supervisor waits for this lock.
    with FileLock(lock, timeout=10):
        print("locked", file=sys.stderr, flush=True)
        if not os.read(0, 1):  # the supervisor died before the lock was taken
            return
        threading.Thread(target=_end_with_supervisor, daemon=True).start()
        chromadb_rust_bindings.cli(["chroma", "run", configuration])


def _end_with_supervisor() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
