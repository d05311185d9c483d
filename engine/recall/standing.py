"""Loading the standing rules and the profile."""

from langgraph_souvenir.core.profile import profile_of
from langgraph_souvenir.core.records import Owner, Record, in_order
from langgraph_souvenir.engine.common.engine import Engine


def standing_records(engine: Engine, owner: Owner, scope: str | None = None) -> list[Record]:
    """Return the rules in force in a scope, and the records that may be in its profile. Oldest first."""
    now = engine.now()
    if engine.repository.is_warming(owner):
        found = engine.repository.standing(owner)
    else:
        with engine.repository.read(owner) as stored:
            found = list(stored.get(stored.ids("rule", "profile")).values())
    return in_order(
        r for r in found if r.status == "active" and r.is_visible_in(scope) and not r.is_expired(now)
    )


def standing_rules(engine: Engine, owner: Owner, scope: str | None = None) -> list[Record]:
    """Return the rules in force in a scope, oldest first."""
    return [record for record in standing_records(engine, owner, scope) if record.category == "rule"]


def profile(engine: Engine, owner: Owner, scope: str | None = None) -> list[Record]:
    return profile_of(standing_records(engine, owner, scope), engine.profile_tokens)
