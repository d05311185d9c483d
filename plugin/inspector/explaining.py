"""What the first turn of a new thread would be given. Looking does not count as use."""

from langgraph_souvenir.core.limits import check_names
from langgraph_souvenir.core.scoring import tokens
from langgraph_souvenir.core.section import Section
from langgraph_souvenir.inspector.asking import Json, Request, brief
from langgraph_souvenir.inspector.consulting import read
from langgraph_souvenir.nodes.callers import Caller
from langgraph_souvenir.nodes.turns import Recaller, settled
from langgraph_souvenir.stores.operations.feeling import feeling_of

_NOBODY = "\0nobody"  # a space is shown as to a user who has no memory of their own


def explain(request: Request) -> Json:
    engine, owner, k = request.engine, request.owner, request.number("k", 8)
    spaces = tuple(check_names("spaces", request.arguments.get("spaces", ())))
    caller = (
        Caller(owner.name, spaces, None) if owner.type == "user" else Caller(_NOBODY, (owner.name,), None)
    )
    if any([engine.library.is_warming(each) for each in caller.owners]):  # noqa: C419 - starts them all
        return {"waiting": True}
    message = request.text("message")
    hits = request.memory.recall(message, user_id=caller.user_id, spaces=caller.spaces, k=k, track=False)
    standing = Recaller(request.memory, k, None).section(caller, [], ())  # without a message: the rules
    entries = standing.entries if standing else ()
    rules = [rule for home, rule_id in entries for rule in read(engine, home, [rule_id])]
    injected = list({record.id: record for record in [*rules, *(hit.record for hit in hits)]}.values())
    note = feeling_of(engine, caller.owners).note if engine.affect else ""
    section = settled(engine, Section.of(injected, engine.now(), note)).text if injected else ""
    return {
        "hits": [{**brief(hit.record), "score": hit.score, "parts": dict(hit.parts)} for hit in hits],
        "rules": [*map(brief, rules)],
        "section": section,
        "tokens": tokens(section) if section else 0,
    }
