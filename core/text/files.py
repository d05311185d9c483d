"""Reading text files."""

import io
import json
from pathlib import Path
from typing import IO, TextIO

NOT_UNICODE = "this is not UTF-8 or UTF-16 text. Save the file as UTF-8."


def as_text(stream: IO[bytes]) -> TextIO:
    """Wrap a seekable stream of UTF-8, UTF-16 or UTF-32, with any byte order mark and line ending."""
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding)


def read_text(path: Path) -> str:
    """Return a file's text. Raise `ValueError` if it is not Unicode."""
    try:
        return as_text(io.BytesIO(path.read_bytes())).read()
    except UnicodeError:
        raise ValueError(f"{path.name}: {NOT_UNICODE}") from None
