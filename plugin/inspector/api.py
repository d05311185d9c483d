"""The requests that the page can make, by name. Each change calls a method of `Memory`."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

from langgraph_souvenir.core.records import Record
from langgraph_souvenir.engine.memory import Memory
from langgraph_souvenir.inspector import charts, links, lists, recall, retention
from langgraph_souvenir.inspector.request import Json, Request, brief


class ReadOnlyError(Exception):
    """A read-only inspector was asked for a change."""


def _edit(request: Request) -> Json:
    return {"id": request.memory.correct(request.record().id, request.text("text"), **request.whose).id}


def _pin(request: Request) -> Json:
    pinned = request.arguments.get("pinned") is not False
    return {"id": request.memory.pin(request.record().id, pinned=pinned, **request.whose).id}


def _approve(request: Request) -> Json:
    return {"id": request.memory.approve(request.record().id, **request.whose).id}


def _preview(request: Request) -> Json:
    preview = request.memory.preview_forget(request.record().id, **request.whose)
    return {
        "owner": request.owner._asdict(),
        "erased": [brief(record) | {"changes": [("del", _wording(record))]} for record in preview.erased],
        "edited": [brief(old) | {"changes": _changes(old, new)} for old, new in preview.edited],
        "token": preview.token,
    }


def _changes(old: Record, new: Record) -> list[tuple[str, str]]:
    """Compare two records word by word. Each piece is kept ("span"), removed ("del") or added ("ins")."""
    before, after = (re.findall(r"\S+\s*", f"{_wording(record)} ") for record in (old, new))
    pieces = []
    for change, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        tagged = [("span", before[a:b])] if change == "equal" else [("del", before[a:b]), ("ins", after[c:d])]
        pieces += [(tag, "".join(words)) for tag, words in tagged if words]
    return pieces


def _wording(record: Record) -> str:
    return "\n".join([record.text, *(f"{key}={value}" for key, value in record.metadata.items())])


def _erase(request: Request) -> Json:
    """Erase exactly what the preview with the token `expect` showed."""
    erased = request.memory.forget(request.record().id, expect=request.text("expect"), **request.whose)
    return {"erased": erased}


def _grade(request: Request) -> Json:
    card = request.memory.review(request.text("card"), request.number("grade", -1), **request.whose)
    return {"due_at": card.due_at}


def _read_more(request: Request) -> Json:
    with request.catalogue():
        return {}


_Routes = dict[str, Callable[[Request], Json]]
_CHANGES: _Routes = {"edit": _edit, "pin": _pin, "approve": _approve, "erase": _erase, "grade": _grade}
_QUESTIONS: _Routes = {
    "owners": lists.owners,
    "progress": _read_more,
    "records": lists.records,
    "themes": lists.themes,
    "speakers": lists.speakers,
    "scopes": lists.scopes,
    "profile": recall.profile,
    "preview": _preview,
    "record": links.detail,
    "graph": links.graph,
    "tree": links.tree,
    "explain": recall.explain,
    "timeline": charts.timeline,
    "dashboard": charts.dashboard,
    "forgetting": retention.curves,
    "reviews": retention.reviews,
}


def answer(memory: Memory, name: str, arguments: Any, *, read_only: bool) -> Json:
    if not isinstance(arguments, dict):
        raise TypeError("Send the arguments as a JSON object.")
    if read_only and name in _CHANGES:
        raise ReadOnlyError("This inspector is read-only.")
    if not (route := _QUESTIONS.get(name) or _CHANGES.get(name)):
        raise LookupError("The inspector knows no such request.")
    reply = route(request := Request(memory, arguments, read_only))
    return reply if request.progress is None else reply | {"progress": request.progress}
