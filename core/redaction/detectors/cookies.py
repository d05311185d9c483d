"""Session cookies: in a header, on a command line, or in a client's mapping of names to values."""

import re
from collections.abc import Iterator

from langgraph_souvenir.core.redaction.detectors import shapes
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.view import TextView

TRIGGERS = ("cookie", " -b ")

_COOKIE_HEADER = re.compile(r"""(?:cookies?\\?["']?\]? ?[:=] ?|--cookie | -b )\\?["']?([^\n"']{1,8192})""")
_COOKIE = re.compile(r"(?:^|[; ])([\w.-]{1,80})=([^\s;,\\]{6,})")
_SESSION_NAME = re.compile(r"sess|sid|auth|token|jwt|login|remember|csrf|xsrf|identity")
_HARMLESS_COOKIE = re.compile(r"_ga\w*|_gid|_fbp|utm_\w+|expires|domain|path|samesite|max-age")
_JAR = re.compile(
    r"""cookies?(?:\\?["']? ?[:=] ?\{|\.update\(\{|\.set\(|\((?=["'])|(?=\[))([^{}()]{1,2000})"""
)
_JAR_ENTRY = re.compile(r"""["']([\w.-]{1,80}+)\\?["'](?:[:,]|\] ?=) ?\\?["']([^\s"'\\]{12,}+)""")


def find(view: TextView) -> Iterator[Finding]:
    if "cookie" in view.name.lower():
        yield from _sessions(_COOKIE, view.text, 0)
    if any(trigger in view.lower for trigger in TRIGGERS):
        for holder, entry in ((_COOKIE_HEADER, _COOKIE), (_JAR, _JAR_ENTRY)):
            for held in holder.finditer(view.lower):
                yield from _sessions(entry, view.text[held.start(1) : held.end(1)], held.start(1))


def _sessions(entry: re.Pattern[str], text: str, offset: int) -> Iterator[Finding]:
    for cookie in entry.finditer(text):
        name, value = cookie[1].lower(), cookie[2]
        if _HARMLESS_COOKIE.fullmatch(name):
            continue
        if shapes.is_token(value) and (_SESSION_NAME.search(name) or shapes.is_random(value)):
            yield Finding("COOKIE", offset + cookie.start(2), offset + cookie.end(2))
