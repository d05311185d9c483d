"""Runs SQL on Chroma's database file, for what Chroma's API cannot do. Also a script: see `run`."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

DATABASE = "chroma.sqlite3"


def run(folder: Path, *statements: str, apart: bool, copy_to: Path | None = None) -> list[list[Any]]:
    """Return the rows of each statement. With `copy_to`, also copy the database to that folder.

    Pass `apart` if a Chroma client of this process may have the file open. It has its own copy of
    SQLite, and two copies see each other's locks only from different processes.
    """
    job = [str(folder), statements, copy_to and str(copy_to)]
    if not apart:
        return _run(*job)
    command = [sys.executable, "-I", "-S", __file__]
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True, check=False)
    if done.returncode:
        raise sqlite3.OperationalError(done.stderr.strip())
    return json.loads(done.stdout)  # type: ignore[no-any-return]


def _run(folder: Any, statements: Any, copy_to: Any) -> list[list[Any]]:
    address = f"{Path(folder, DATABASE).as_uri()}?mode=rw"
    with closing(sqlite3.connect(address, uri=True, isolation_level=None, timeout=30)) as database:
        if copy_to:
            with closing(sqlite3.connect(Path(copy_to, DATABASE))) as copy:
                copy.execute("PRAGMA synchronous = OFF")
                database.backup(copy, sleep=0.005)
        return [database.execute(statement).fetchall() for statement in statements]


if __name__ == "__main__":
    try:
        json.dump(_run(*json.load(sys.stdin)), sys.stdout)
    except sqlite3.Error as error:
        sys.exit(str(error))
