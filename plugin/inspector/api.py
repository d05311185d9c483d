"""What the page may ask for, by name. The changes are those of `Memory`."""

from collections.abc import Callable
from typing import Any

from langgraph_souvenir.engine.memory import Memory
from langgraph_souvenir.inspector import charts, links, lists, recall, retention
from langgraph_souvenir.inspector.request import Json, Request


class ReadOnlyError(Exception):
    """A change was asked of an inspector that only looks."""


def _edit(request: Request) -> Json:
    return {"id": request.memory.correct(request.record().id, request.text("text"), **request.whose).id}


def _pin(request: Request) -> Json:
    pinned = request.arguments.get("pinned") is not False
    return {"id": request.memory.pin(request.record().id, pinned=pinned, **request.whose).id}


def _approve(request: Request) -> Json:
    return {"id": request.memory.approve(request.record().id, **request.whose).id}


def _erase(request: Request) -> Json:
    return {"erased": request.memory.forget(request.record().id, **request.whose)}


def _grade(request: Request) -> Json:
    card = request.memory.review(request.text("card"), request.number("grade", -1), **request.whose)
    return {"due_at": card.due_at}


def _read_on(request: Request) -> Json:
    with request.catalogue():
        return {}


_Routes = dict[str, Callable[[Request], Json]]
_CHANGES: _Routes = {"edit": _edit, "pin": _pin, "approve": _approve, "erase": _erase, "grade": _grade}
_QUESTIONS: _Routes = {
    "owners": lists.owners,
    "progress": _read_on,
    "records": lists.records,
    "themes": lists.themes,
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
