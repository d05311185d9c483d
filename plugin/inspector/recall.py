"""What the first turn of a new thread would be given. Looking does not count as use."""

from langchain_core.messages import HumanMessage

from langgraph_souvenir.core.limits import check_names
from langgraph_souvenir.core.records import Record
from langgraph_souvenir.core.scoring import tokens
from langgraph_souvenir.core.section import Group, Item
from langgraph_souvenir.engine.recall.options import Search, token_budget
from langgraph_souvenir.engine.recall.search import recall
from langgraph_souvenir.inspector.request import Json, Request, brief
from langgraph_souvenir.nodes.identity import RunIdentity
from langgraph_souvenir.nodes.recaller import Recaller

_NOBODY = "\0nobody"  # a space is shown as to a user who has no memory of their own


def explain(request: Request) -> Json:
    engine, owner, k = request.engine, request.owner, request.number("k", 8)
    scope = request.scope or None
    spaces = tuple(check_names("spaces", request.arguments.get("spaces", ())))
    identity = (
        RunIdentity(owner.name, spaces, None, scope)
        if owner.type == "user"
        else RunIdentity(_NOBODY, (owner.name,), None, scope)
    )
    if any([engine.repository.is_warming(each) for each in identity.owners]):  # noqa: C419 - starts them all
        return {"waiting": True}
    message = request.text("message")
    recaller = Recaller(request.memory, k, None)
    items = recaller.items(identity, [HumanMessage(message)])
    section = recaller.worded(identity, items).text if items else ""
    # Items have no scores, so the turn's search runs once more.
    search = Search(k=k, max_tokens=token_budget(k, None), track=False, for_model=True, scope=scope)
    hits = recall(engine, message, identity.owners, search)
    return {
        "hits": [{**_as_recalled(hit.record), "score": hit.score, "parts": dict(hit.parts)} for hit in hits],
        "profile": _group(items, "profile"),
        "rules": _group(items, "rules"),
        "section": section,
        "tokens": tokens(section) if section else 0,
    }


def profile(request: Request) -> Json:
    found = request.memory.profile(user_id=request.owner.name, scope=request.scope or None)
    return {"records": [*map(brief, found)]}


def _group(items: list[Item], group: Group) -> list[Json]:
    """List a group's own records, without the later words that come with them."""
    return [_as_recalled(item.record) for item in items if item.group == group and not item.remark]


def _as_recalled(record: Record) -> Json:
    """Recall has already cut the outdated sentences out of the text, so none is left to strike out."""
    return brief(record) | {"outdated": []}
