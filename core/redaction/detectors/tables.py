"""Secrets that share one name: a table's column, or the items of a list."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from langgraph_souvenir.core.redaction.detectors import names, values
from langgraph_souvenir.core.redaction.detectors.findings import Finding
from langgraph_souvenir.core.redaction.detectors.screen import any_of
from langgraph_souvenir.core.redaction.detectors.view import MASK, TextView

_NAMES = ("pass", "pw", "mdp", "secret", "token", "key", "pin", "cvv", "cvc", "clé")
TRIGGERS = (*_NAMES, "code")

_GATE = re.compile(any_of(TRIGGERS))
_HEADER = re.compile(rf"\n(?=([\w |,;\t\"*-]{{5,300}}+)\r?\n)[^\n]*?{any_of(_NAMES)}")
_CELLS = {
    "|": re.compile(r"[^|]+"),
    "\t": re.compile(r"[^\t]+"),
    ";": re.compile(r"[^;]+|(?<=;)(?=;|$)"),
    ",": re.compile(r'"[^"]*"|[^,]+|(?<=,)(?=,|$)'),
    "  ": re.compile(r"\S+(?: \S+)*"),
}
_ROW = re.compile(r"\r?\n([^\r\n]{1,2000})")
_RULE = re.compile(r"[ |:+=-]+")
_PADDING = " \"'`*"

_LIST = re.compile(
    r"""(?=[bcrsktp])(?:(?P<codes>(?:backup|recovery|scratch) (?:codes?|key)"""
    r"""|codes de (?:secours|récupération))"""
    r"""(?:[^\n:\d]{0,30}:| are| is| sont)?|(?:keys|tokens|secrets|passwords)["']? ?[:=])"""
)
_ITEM = re.compile(r"""(?:[\s,;\["'`*•-]|\d\d?[.)] |and |et ){1,40}+([^\s,;\]"'`]{4,200}+)(?<!:)""")
_RECOVERY_CODE = re.compile(r"(?=.*\d|[a-f-]{11}$)[A-Za-z0-9]{4,16}(?:-[A-Za-z0-9]{4,8})*")


def find(view: TextView) -> Iterator[Finding]:
    if not _GATE.search(view.lower):
        return
    is_secret = cache(values.is_secret)
    if "\n" in view.text:
        yield from _columns(view, is_secret)
    resume = 0
    for heading in _LIST.finditer(view.lower):
        if heading.start() >= resume:
            for finding in _items(view.text, heading, is_secret):
                resume = finding.end
                yield finding


def _columns(view: TextView, is_secret: Callable[..., bool]) -> Iterator[Finding]:
    resume = 0
    for header in _HEADER.finditer("\n" + view.lower):
        separator = next((separator for separator in _CELLS if separator in header[1].strip()), None)
        if header.start() < resume or separator is None or ", " in header[1]:
            continue
        cells = _CELLS[separator]
        titles = [title.strip(_PADDING) for title in cells.findall(header[1].strip())]
        if not all(titles):  # A line of arguments, with its trailing comma.
            continue
        secret = [(n, title, holds) for n, title in enumerate(titles) if (holds := names.classify(title))]
        resume = header.end(1) - 1
        while secret and len(titles) > 1 and (line := _ROW.match(view.text, resume)):
            if not _RULE.fullmatch(line[1]):
                start = line.end() - len(line[1].lstrip())
                row = list(cells.finditer(view.text, start, start + len(line[1].strip())))
                if len(row) != len(titles):
                    break
                for column, title, holds in secret:
                    value = row[column][0].strip(_PADDING)
                    is_a_value = title != "key" and " " not in value  # Not a row's key, nor a remark.
                    if is_a_value and is_secret(value, holds, title, literal=separator != "  "):
                        start = row[column].start() + row[column][0].index(value)
                        yield Finding(names.placeholder_type(title, holds), start, start + len(value))
            resume = line.end()


def _items(text: str, heading: re.Match[str], is_secret: Callable[..., bool]) -> Iterator[Finding]:
    position = heading.end()
    if not _ITEM.match(text, position):
        return
    lead = text[max(0, heading.start() - 20) : position]
    title = lead.rpartition("\n")[2].rstrip("\"' :=")[:-1]  # In the singular.
    holds = names.Holds.PIN if heading["codes"] else names.classify(title)
    if holds is None or (holds is names.Holds.MAYBE and "token" not in title.lower()):
        return
    while item := _ITEM.match(text, position):
        value, position = item[1].rstrip("."), item.end()
        if not value.strip(MASK):
            continue
        if heading["codes"]:
            belongs = bool(_RECOVERY_CODE.fullmatch(value))
        else:
            runs_on = item.start() > heading.end() and item[0] == f" {item[1]}"
            belongs = not runs_on and is_secret(value, holds, title, literal=False)
        if not belongs:
            return
        yield Finding(names.placeholder_type(title, holds), item.start(1), item.start(1) + len(value))
