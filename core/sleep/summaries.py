"""The record that stands for a chain of others."""

from collections.abc import Sequence

from langgraph_souvenir.core.records import Event, Record, citing, digest
from langgraph_souvenir.core.text.terms import terms


def summary_of(sources: Sequence[Record], text: str, event: Event) -> Record:
    """Its id follows from its sources, which must be in order and of one owner and user."""
    first, last = sources[0], sources[-1]
    origins = {source.origin for source in sources}
    return Record(
        id=digest("summary", *(source.id for source in sources)),
        text=text,
        kind="semantic",
        origin=first.origin if len(origins) == 1 else "inferred",
        category="summary",
        level=1 + max(source.level for source in sources),
        importance=max(source.importance for source in sources),
        occurred_at=first.occurred_at,
        said_at=first.said_at,
        last_said_at=max(source.last_said_at for source in sources),
        user_id=first.user_id,
        space=first.space,
        thread_id=first.thread_id if len({source.thread_id for source in sources}) == 1 else None,
        position=last.position,
        links=citing(source.id for source in sources),
        key_terms=tuple(
            dict.fromkeys(t for source in sources for t in source.key_terms or terms(source.text))
        ),
        trace=(event,),
    )
