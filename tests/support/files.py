"""Writing files to import, and looking at what was read."""

import io
import json
import zipfile

from langgraph_souvenir import Redactor

REDACT = Redactor().redact


def lines(values, end="\n"):
    return "".join(json.dumps(value, ensure_ascii=False) + end for value in values)


def as_bytes(content):
    data = content if isinstance(content, str | bytes) else json.dumps(content)
    return data.encode() if isinstance(data, str) else data


def write_all(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def said(contents):
    return [
        (m.role, m.text) for conversation in contents.conversations for m in conversation.messages if m.text
    ]


def times(contents):
    return [message.at for conversation in contents.conversations for message in conversation.messages]
