"""The `souvenir` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import os
import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line. An error becomes a message and an exit code, without a traceback."""
    from langgraph_souvenir.cli import terminal
    from langgraph_souvenir.cli.app import app
    from langgraph_souvenir.core.errors import StoreLockedError

    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a terminal that lacks a character must not stop a listing
            stream.reconfigure(errors="backslashreplace")
    try:
        app(args=arguments, prog_name="souvenir")
    except Exception as error:
        if os.environ.get("SOUVENIR_DEBUG"):
            raise
        terminal.complain(_describe(error))
        sys.exit(terminal.BUSY if isinstance(error, StoreLockedError) else terminal.FAILED)


def _describe(error: Exception) -> str:
    from langgraph_souvenir.core.errors import SouvenirError

    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    ours = (ValueError, TypeError, LookupError, ImportError, ModuleNotFoundError, FileExistsError)
    if (
        isinstance(error, SouvenirError)
        or type(error) in ours
        or type(error).__module__.startswith("langgraph_s")
    ):
        return str(error)
    from langgraph_souvenir.core.redaction import Redactor

    cause = Redactor().redact(str(error)[:10_000])[:500]  # a provider may echo a key
    return f"{type(error).__name__}: {cause}\nFor a traceback, run it again with SOUVENIR_DEBUG=1."
