"""What the first turn of a new thread would be given. Looking does not count as use."""

from langgraph_souvenir.core.limits import check_names
from langgraph_souvenir.core.scoring import tokens
from langgraph_souvenir.core.section import Item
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
    hits = request.memory.recall(
        message, user_id=identity.user_id, spaces=identity.spaces, k=k, track=False, scope=scope
    )
    recaller = Recaller(request.memory, k, None)
    standing = recaller.standing(identity)
    rules = [item.record for item in standing if item.group == "rules"]
    injected = list(
        {item.record.id: item for item in [*(Item(hit.record) for hit in hits), *standing]}.values()
    )
    section = recaller.worded(identity, injected).text if injected else ""
    return {
        "hits": [{**brief(hit.record), "score": hit.score, "parts": dict(hit.parts)} for hit in hits],
        "profile": [brief(item.record) for item in standing if item.group == "profile"],
        "rules": [*map(brief, rules)],
        "section": section,
        "tokens": tokens(section) if section else 0,
    }


def profile(request: Request) -> Json:
    found = request.memory.profile(user_id=request.owner.name, scope=request.scope or None)
    return {"records": [*map(brief, found)]}
